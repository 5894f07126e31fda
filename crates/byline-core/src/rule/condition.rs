//! CEL conditions, with a bound on what one can cost.
//!
//! The interpreter cannot be interrupted. So only functions whose results are no larger than their
//! arguments are allowed, and a condition is not run on data that would take its loops too long.

use std::sync::{Arc, LazyLock};

use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use cel::{Context, Env, IdedExpr};
use regex_syntax::hir::literal::Extractor;
use serde_json::Value;

const LONGEST: usize = 2_000;
const DEEPEST: u16 = 24;
/// Roughly, in bytes touched.
const BUDGET: f64 = 5e8;
/// What compiling a pattern is counted as.
const PATTERN_COST: f64 = 1e6;
const ACCUMULATOR: &str = "@result";
const FUNCTIONS: [&str; 24] = [
    "bool",
    "contains",
    "double",
    "duration",
    "endsWith",
    "getDate",
    "getDayOfMonth",
    "getDayOfWeek",
    "getDayOfYear",
    "getFullYear",
    "getHours",
    "getMinutes",
    "getMonth",
    "getSeconds",
    "int",
    "lowerAscii",
    "matches",
    "size",
    "startsWith",
    "string",
    "timestamp",
    "trim",
    "uint",
    "upperAscii",
];

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    // Adding it fails only if it is already there.
    let _ = env.add_extension(cel::extensions::strings);
    Arc::new(env)
});

/// The variables of conditions and templates.
pub struct Scope {
    pub(super) json: Value,
    bytes: usize,
    longest_list: usize,
    context: Context<'static, 'static>,
}

impl Scope {
    /// `json` is an object with a field for each variable.
    pub fn new(json: Value) -> Self {
        let mut context = Context::with_env(Arc::clone(&ENV));
        for (name, value) in json.as_object().into_iter().flatten() {
            context.add_variable_from_value(name, to_cel(value));
        }
        let (bytes, longest_list) = measure(&json);
        Self { json, bytes, longest_list, context }
    }
}

/// Whole numbers become `int`, which is what a literal such as `5` is.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into)
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_cel).collect::<Vec<_>>().into(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| (name.clone(), to_cel(value)));
            fields.collect::<std::collections::HashMap<_, _>>().into()
        }
    }
}

fn measure(value: &Value) -> (usize, usize) {
    let add = |(bytes, longest): (usize, usize), item: &Value| {
        let (more, inner) = measure(item);
        (bytes + more, longest.max(inner))
    };
    match value {
        Value::String(text) => (text.len() + 16, 0),
        Value::Array(items) => items.iter().fold((16, items.len()), add),
        Value::Object(fields) => {
            fields.values().fold((fields.keys().map(String::len).sum(), fields.len()), add)
        }
        _ => (16, 0),
    }
}

#[derive(Debug)]
pub struct Condition {
    expression: IdedExpr,
    weight: Weight,
}

#[derive(Debug, Default)]
struct Weight {
    nodes: u32,
    sums: u32,
    patterns: u32,
    loop_depth: i32,
    longest_list: usize,
}

impl Condition {
    pub(super) fn new(source: &str, variables: &[&str]) -> Result<Self, String> {
        if source.len() > LONGEST {
            return Err(format!("a condition may be {LONGEST} bytes long"));
        }
        let parsed = ENV.parser().max_recursion_depth(DEEPEST).parse(source);
        let expression = parsed.map_err(|errors| match errors.errors.first() {
            Some(error) if error.msg.contains("Recursion limit") => {
                format!("a condition may nest {DEEPEST} deep")
            }
            Some(error) => {
                format!("at {}:{} of the condition, {}", error.pos.0, error.pos.1, error.msg)
            }
            None => "this is not CEL".into(),
        })?;
        let mut weight = Weight::default();
        weight.add(&expression, &mut variables.to_vec(), 0)?;
        Ok(Self { expression, weight })
    }

    pub fn holds(&self, scope: &Scope) -> Result<bool, String> {
        let Weight { nodes, sums, patterns, loop_depth, longest_list } = self.weight;
        let rounds = (scope.longest_list.max(longest_list).max(1) as f64).powi(loop_depth);
        let bytes = scope.bytes as f64 * f64::from(sums + 1).powi(2 * loop_depth + 1);
        if rounds * (f64::from(nodes) * bytes + f64::from(patterns) * PATTERN_COST) > BUDGET {
            return Err("the condition would take too long on data of this size".into());
        }
        match scope.context.resolve(&self.expression) {
            Ok(cel::Value::Bool(holds)) => Ok(holds),
            Ok(_) => Err("the condition is neither true nor false".into()),
            Err(cel::ExecutionError::NoSuchKey(key)) => Err(format!(
                "the condition reads {key}, which is not there; test for it with has()"
            )),
            Err(error) => Err(error.to_string().chars().take(200).collect()),
        }
    }

    /// Texts of which an entry's JSON must hold at least one, in either case, for this to be true.
    pub(super) fn clues(&self) -> Option<Vec<String>> {
        let texts = clues(&self.expression)?.into_iter().map(|text| Value::from(text).to_string());
        Some(texts.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect())
    }
}

impl Weight {
    fn add<'e>(
        &mut self,
        node: &'e IdedExpr,
        known: &mut Vec<&'e str>,
        loops: i32,
    ) -> Result<(), String> {
        self.nodes += 1;
        let children: Vec<&IdedExpr> = match &node.expr {
            Expr::Ident(name) if name != ACCUMULATOR && !known.contains(&name.as_str()) => {
                return Err(format!("there is no variable {name} here, only {}", known.join(", ")));
            }
            Expr::Select(select) => vec![&select.operand],
            Expr::Call(call) => {
                self.add_call(call)?;
                call.target.as_deref().into_iter().chain(&call.args).collect()
            }
            Expr::List(list) => {
                self.longest_list = self.longest_list.max(list.elements.len());
                list.elements.iter().collect()
            }
            Expr::Map(map) => {
                self.longest_list = self.longest_list.max(map.entries.len());
                let pairs = map.entries.iter().filter_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(pair) => Some([&pair.key, &pair.value]),
                    EntryExpr::StructField(_) => None,
                });
                pairs.flatten().collect()
            }
            Expr::Comprehension(each) => {
                self.loop_depth = self.loop_depth.max(loops + 1);
                self.add(&each.iter_range, known, loops)?;
                let outside = known.len();
                known.extend(
                    [&each.iter_var].into_iter().chain(&each.iter_var2).map(String::as_str),
                );
                self.add(&each.loop_step, known, loops + 1)?;
                known.truncate(outside);
                Vec::new()
            }
            Expr::Struct(_) => return Err("a condition builds no messages".into()),
            _ => Vec::new(),
        };
        children.into_iter().try_for_each(|child| self.add(child, known, loops))
    }

    fn add_call(&mut self, call: &CallExpr) -> Result<(), String> {
        let parts: Vec<_> = call.args.iter().map(|argument| &argument.expr).collect();
        match (call.func_name.as_str(), parts.as_slice()) {
            (operators::ADD, [Expr::Ident(name), Expr::List(kept)]) if name == ACCUMULATOR => {
                let only_keeps =
                    kept.elements.iter().all(|item| matches!(item.expr, Expr::Ident(_)));
                only_keeps
                    .then_some(())
                    .ok_or("map() is not available; use exists(), all() or filter()")?;
            }
            (operators::ADD, [Expr::Ident(name), _]) if name == ACCUMULATOR => {}
            (operators::ADD, _) => self.sums += 1,
            ("matches", _) => {
                let pattern = call.args.last().and_then(text);
                let pattern = pattern.ok_or("matches() takes a pattern that is written out")?;
                regex_syntax::parse(pattern)
                    .map_err(|error| error.to_string().replace('\n', " "))?;
                self.patterns += 1;
            }
            (name, _) if name.starts_with(char::is_alphabetic) && !FUNCTIONS.contains(&name) => {
                return Err(format!("there is no function {name}, only {}", FUNCTIONS.join(", ")));
            }
            _ => {}
        }
        Ok(())
    }
}

fn text(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// Whether this is text of the entry, perhaps trimmed or in another case. Its kind tells nothing.
fn is_of_entry(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Ident(name) => name == "entry",
        Expr::Select(select) => {
            !select.test && select.field != "type" && is_of_entry(&select.operand)
        }
        Expr::Call(CallExpr { func_name, target: Some(target), .. }) => {
            ["lowerAscii", "upperAscii", "trim"].contains(&func_name.as_str())
                && is_of_entry(target)
        }
        _ => false,
    }
}

fn clues(node: &IdedExpr) -> Option<Vec<String>> {
    let Expr::Call(CallExpr { func_name, target, args }) = &node.expr else { return None };
    let shortest = |texts: &Vec<String>| texts.iter().map(String::len).min();
    let on_entry = target.as_deref().is_some_and(is_of_entry);
    let found = match (func_name.as_str(), args.as_slice()) {
        (operators::LOGICAL_AND, _) => args.iter().filter_map(clues).max_by_key(shortest)?,
        (operators::LOGICAL_OR, _) => args.iter().map(clues).collect::<Option<Vec<_>>>()?.concat(),
        (operators::EQUALS, [a, b]) if is_of_entry(a) => vec![text(b)?.into()],
        (operators::EQUALS, [a, b]) if is_of_entry(b) => vec![text(a)?.into()],
        ("contains" | "startsWith" | "endsWith", [part]) if on_entry => vec![text(part)?.into()],
        ("matches", [pattern]) if on_entry => {
            let prefixes = Extractor::new().extract(&regex_syntax::parse(text(pattern)?).ok()?);
            let prefixes = prefixes.literals()?.iter();
            prefixes
                .map(|prefix| String::from_utf8(prefix.as_bytes().into()).ok())
                .collect::<Option<_>>()?
        }
        _ => return None,
    };
    (shortest(&found)? > 0).then_some(found)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn run(source: &str, entry: Value) -> Result<bool, String> {
        Condition::new(source, &["entry"])?.holds(&Scope::new(json!({"entry": entry})))
    }

    #[test]
    fn conditions_read_json_as_people_expect() {
        let entry = json!({"n": 5, "text": " Outage ", "tags": [{"name": "a"}]});
        for source in [
            "entry.n + 1 == 6 && entry.n > 4.5",
            "entry.text.trim().lowerAscii() == 'outage'",
            "entry.tags.exists(tag, tag.name == 'a') && !has(entry.other)",
            "entry.tags.filter(tag, tag.name.matches('^a')).size() == 1",
        ] {
            assert_eq!(run(source, entry.clone()), Ok(true), "{source}");
        }
    }

    #[test]
    fn what_could_cost_without_bound_is_refused() {
        let entry = json!({"list": vec![1; 5000], "text": "a"});

        for (source, cause) in [
            ("entry.list.all(a, entry.list.all(b, a == b))", "too long"),
            ("entry.list.map(a, a + a).size() > 0", "map()"),
            ("entry.text.replace('', entry.text) == ''", "no function replace"),
            ("entry.text.matches(entry.text)", "written out"),
            ("entri.text == ''", "no variable entri"),
        ] {
            let fault = run(source, entry.clone()).unwrap_err();
            assert!(fault.contains(cause), "{fault}");
        }
    }

    /// Unoptimized, the parser needs more stack than a test has. The threads that run it have more.
    #[test]
    fn deep_nesting_is_refused() {
        for (open, close) in [("(", ")"), ("[", "]"), ("1+", "")] {
            let deep = format!("{}true{}", open.repeat(900), close.repeat(900));
            let thread = std::thread::Builder::new().stack_size(8 << 20);
            let fault = thread.spawn(move || run(&deep, json!({}))).unwrap().join().unwrap();
            assert_eq!(fault.unwrap_err(), "a condition may nest 24 deep");
        }
    }

    #[test]
    fn a_clue_is_taken_only_where_the_condition_needs_it() {
        let cases: [(_, Option<&[&str]>); 7] = [
            ("entry.a.contains('x') && entry.b == 'longer'", Some(&["longer"])),
            ("entry.a.contains('x') || entry.b.startsWith('\"')", Some(&["x", "\\\""])),
            ("entry.a.matches('ab|cd+')", Some(&["ab", "cd"])),
            ("entry.a.contains('x') || entry.n > 1", None),
            ("!entry.a.contains('x')", None),
            ("entry.a.matches('x*')", None),
            ("entry.payload.type == 'chat'", None),
        ];
        for (source, expected) in cases {
            let expected =
                expected.map(|texts| texts.iter().map(|text| text.to_string()).collect());
            assert_eq!(Condition::new(source, &["entry"]).unwrap().clues(), expected, "{source}");
        }
    }
}
