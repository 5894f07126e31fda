//! Charges a condition, as it runs, for what it reads and for what its loops range over.
//!
//! The interpreter cannot be interrupted, but a function can fail. So each read and each loop is
//! wrapped in a call that pays for it, from a budget.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString,
};
use cel::common::value::{BuiltinRef, CowVal, Val};
use cel::{Context, Env, ExecutionError, FunctionContext, IdedExpr};
use regex::Regex;
use serde_json::Value;

/// What any condition may cost. That takes some tens of milliseconds.
const BUDGET: Cost = Cost { bytes: 150_000_000, nodes: 250_000 };
/// What each byte of the data adds to a thorough one's bytes. It also adds one node.
const PASSES: usize = 64;
const VALUE_COST: usize = 16;
/// A value that is put in a list or a sum is copied, and takes memory too.
const COPY_FACTOR: usize = 8;
const PATTERN_COST: usize = 500_000;

pub(super) const ACCUMULATOR: &str = "@result";
/// No condition can spell these.
const READ: &str = "@read";
const RANGE: &str = "@range";
const MATCHES: &str = "@matches";

pub(super) static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    // Adding it fails only if it is already there.
    let _ = env.add_extension(cel::extensions::strings);
    Arc::new(env)
});

/// How long a condition may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Other writes wait for it.
    Quick,
    /// It runs on a snapshot, and may go through all of its data.
    Thorough,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    bytes: usize,
    /// The parts of a loop's body, once for each round.
    nodes: usize,
}

#[derive(Default)]
struct Meter {
    /// `None` once it has run out.
    left: Option<Cost>,
    patterns: HashMap<String, Regex>,
}

type Outcome<'a, 'v> = Result<CowVal<'a, 'v>, ExecutionError>;
type Charge = for<'a, 'v> fn(&mut Meter, CowVal<'a, 'v>, &dyn Val) -> Outcome<'a, 'v>;
type Function =
    Box<dyn for<'a, 'v> Fn(&mut FunctionContext<'a, 'v>) -> Outcome<'a, 'v> + Send + Sync>;

/// Variables, with the functions that [`instrument`] calls.
pub(super) struct Metered {
    context: Context<'static, 'static>,
    data_bytes: usize,
    meter: Arc<Mutex<Meter>>,
}

impl Metered {
    pub(super) fn new(variables: &Value) -> Self {
        let (mut context, mut data_bytes) = (Context::with_env(Arc::clone(&ENV)), 0);
        for (name, value) in variables.as_object().into_iter().flatten() {
            let value = to_cel(value);
            data_bytes += size(&*value);
            context.add_variable_as_val(name, value);
        }
        let meter = Arc::new(Mutex::new(Meter::default()));
        let charges: [(_, Charge); 3] = [(READ, read), (RANGE, range), (MATCHES, matches)];
        for (name, charge) in charges {
            let meter = Arc::clone(&meter);
            let function: Function = Box::new(move |call| {
                let Ok([value, more]) = <[_; 2]>::try_from(std::mem::take(&mut call.args)) else {
                    return Err(ExecutionError::function_error("matches", "it takes one pattern"));
                };
                charge(&mut locked(&meter), value, more.as_ref())
            });
            // That fails only for a name in the standard library.
            let _ = context.add_function(name, function);
        }
        Self { context, data_bytes, meter }
    }

    /// `None` if it has cost too much to tell.
    pub(super) fn run(
        &self,
        expression: &IdedExpr,
        effort: Effort,
    ) -> Option<Result<cel::Value, ExecutionError>> {
        let more = if effort == Effort::Thorough { self.data_bytes } else { 0 };
        let budget = Cost { bytes: BUDGET.bytes + PASSES * more, nodes: BUDGET.nodes + more };
        locked(&self.meter).left = Some(budget);
        let outcome = self.context.resolve(expression);
        (outcome.is_ok() || locked(&self.meter).left.is_some()).then_some(outcome)
    }
}

fn locked(meter: &Mutex<Meter>) -> MutexGuard<'_, Meter> {
    meter.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Meter {
    /// Measuring takes time too, so nothing is measured once the budget has run out.
    fn pay(&mut self, cost: impl FnOnce() -> Cost) -> Result<(), ExecutionError> {
        self.left = self.left.and_then(|left| {
            let Cost { bytes, nodes } = cost();
            Some(Cost {
                bytes: left.bytes.checked_sub(bytes)?,
                nodes: left.nodes.checked_sub(nodes)?,
            })
        });
        self.left.map(drop).ok_or_else(|| ExecutionError::function_error(READ, "out of budget"))
    }
}

fn factor(value: &dyn Val) -> usize {
    value.downcast_ref::<CelInt>().map_or(1, |factor| *factor.inner() as usize)
}

fn read<'a, 'v>(meter: &mut Meter, value: CowVal<'a, 'v>, times: &dyn Val) -> Outcome<'a, 'v> {
    meter.pay(|| Cost { bytes: size(value.as_ref()) * factor(times), nodes: 0 }).map(|()| value)
}

fn range<'a, 'v>(meter: &mut Meter, items: CowVal<'a, 'v>, nodes: &dyn Val) -> Outcome<'a, 'v> {
    let rounds = items.as_sizer().map_or(0, |items| *items.size().inner() as usize);
    meter.pay(|| Cost { bytes: 0, nodes: rounds * factor(nodes) }).map(|()| items)
}

/// The library's own compiles the pattern again at each call.
fn matches<'a, 'v>(meter: &mut Meter, text: CowVal<'a, 'v>, pattern: &dyn Val) -> Outcome<'a, 'v> {
    let fault = |cause: String| ExecutionError::function_error("matches", cause);
    let texts = text.downcast_ref::<CelString>().zip(pattern.downcast_ref::<CelString>());
    let (text, pattern) = texts.ok_or_else(|| fault("it takes text".into()))?;
    if !meter.patterns.contains_key(pattern.inner()) {
        meter.pay(|| Cost { bytes: PATTERN_COST, nodes: 0 })?;
        let compiled = Regex::new(pattern.inner()).map_err(|error| fault(error.to_string()))?;
        meter.patterns.insert(pattern.inner().into(), compiled);
    }
    Ok(CowVal::owned(CelBool::from(meter.patterns[pattern.inner()].is_match(text.inner()))))
}

fn size(value: &dyn Val) -> usize {
    let key_size = |key: &CelMapKey| size(key.inner());
    VALUE_COST
        + match value.as_builtin() {
            BuiltinRef::String(text) => text.inner().len(),
            BuiltinRef::Bytes(bytes) => bytes.inner().len(),
            BuiltinRef::List(items) => items.inner().iter().map(|item| size(&**item)).sum(),
            BuiltinRef::Map(fields) => {
                fields.inner().iter().map(|(key, value)| key_size(key) + size(&**value)).sum()
            }
            BuiltinRef::Optional(optional) => optional.inner().map_or(0, size),
            _ => 0,
        }
}

/// Whole numbers become `int`, which is what a literal such as `5` is.
fn to_cel(value: &Value) -> Box<dyn Val> {
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(flag) => Box::new(CelBool::from(*flag)),
        Value::Number(number) => match number.as_i64() {
            Some(whole) => Box::new(CelInt::from(whole)),
            None => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
        },
        Value::String(text) => Box::new(CelString::from(text.clone())),
        Value::Array(items) => {
            Box::new(CelList::from(items.iter().map(to_cel).collect::<Vec<_>>()))
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                (CelMapKey::String(name.clone().into()), to_cel(value))
            };
            Box::new(CelMap::from(fields.iter().map(field).collect::<HashMap<_, _>>()))
        }
    }
}

/// Wraps the parts of an expression that cost something, and gives the number of its parts.
pub(super) fn instrument(node: &mut IdedExpr) -> usize {
    if !is_read(node) {
        return instrument_within(node);
    }
    let nodes = instrument_indexes(node);
    wrap(node, READ, 1);
    nodes
}

/// The same, for one whose value is copied.
fn instrument_copied(node: &mut IdedExpr) -> usize {
    let nodes = instrument_indexes(node);
    wrap(node, READ, COPY_FACTOR);
    nodes
}

/// Whether this is a variable, or a part of one. Only the part is paid for.
fn is_read(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Ident(name) => name != ACCUMULATOR,
        Expr::Select(select) => !select.test && is_read(&select.operand),
        Expr::Call(call) => {
            call.func_name == operators::INDEX && call.args.first().is_some_and(is_read)
        }
        _ => false,
    }
}

fn instrument_indexes(node: &mut IdedExpr) -> usize {
    if !is_read(node) {
        return instrument_within(node);
    }
    1 + match &mut node.expr {
        Expr::Select(select) => instrument_indexes(&mut select.operand),
        Expr::Call(CallExpr { args, .. }) => {
            instrument_indexes(&mut args[0]) + args[1..].iter_mut().map(instrument).sum::<usize>()
        }
        _ => 0,
    }
}

fn instrument_within(node: &mut IdedExpr) -> usize {
    1 + match &mut node.expr {
        Expr::Select(select) => instrument_indexes(&mut select.operand),
        Expr::Call(call) => {
            if call.func_name == "matches" {
                call.func_name = MATCHES.into();
                call.args.splice(0..0, call.target.take().map(|text| *text));
            }
            let accumulates =
                |first: &IdedExpr| matches!(&first.expr, Expr::Ident(name) if name == ACCUMULATOR);
            let is_sum =
                call.func_name == operators::ADD && !call.args.first().is_some_and(accumulates);
            let parts = call.target.as_deref_mut().into_iter().chain(&mut call.args);
            parts.map(if is_sum { instrument_copied } else { instrument }).sum()
        }
        Expr::List(list) => list.elements.iter_mut().map(instrument_copied).sum(),
        Expr::Map(map) => {
            let pairs = map.entries.iter_mut().filter_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(pair) => Some([&mut pair.key, &mut pair.value]),
                EntryExpr::StructField(_) => None,
            });
            pairs.flatten().map(instrument_copied).sum()
        }
        Expr::Comprehension(each) => {
            let (outside, inside) =
                (instrument(&mut each.iter_range), instrument(&mut each.loop_step));
            wrap(&mut each.iter_range, RANGE, inside);
            outside + inside
        }
        _ => 0,
    }
}

fn wrap(node: &mut IdedExpr, function: &str, factor: usize) {
    let id = node.id;
    let factor = IdedExpr { id, expr: Expr::Literal(LiteralValue::Int((factor as i64).into())) };
    let args = vec![std::mem::take(node), factor];
    let call = CallExpr { func_name: function.into(), target: None, args };
    *node = IdedExpr { id, expr: Expr::Call(call) };
}
