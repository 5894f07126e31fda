//! CEL conditions. Only functions whose results are no larger than their arguments are allowed.

use cel::IdedExpr;
use cel::common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators};
use regex_syntax::hir::literal::Extractor;
use serde_json::Value;

use super::Scope;
use super::meter::{self, ACCUMULATOR, ENV, Effort};

const LONGEST: usize = 2_000;
const DEEPEST: u16 = 24;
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

#[derive(Debug)]
pub struct Condition {
    expression: IdedExpr,
    /// Texts of which an entry's JSON must hold at least one, in either case, for this to be true.
    pub(super) clues: Option<Vec<String>>,
    /// The paths of the variables that it reads, such as `steps.a.text`.
    pub(super) reads: Vec<String>,
    /// Its parts that can never be true.
    pub(super) warnings: Vec<String>,
    pub has_a_loop: bool,
}

impl Condition {
    pub(super) fn new(source: &str) -> Result<Self, String> {
        if source.len() > LONGEST {
            return Err(format!("a condition may be {LONGEST} bytes long"));
        }
        let parsed = ENV.parser().max_recursion_depth(DEEPEST).parse(source);
        let mut expression = parsed.map_err(|errors| match errors.errors.first() {
            Some(error) if error.msg.contains("Recursion limit") => {
                format!("a condition may nest {DEEPEST} deep")
            }
            Some(_) if source.contains("{{") => "a condition names its values with no {{ }}".into(),
            Some(error) => {
                format!("at {}:{} of the condition, {}", error.pos.0, error.pos.1, error.msg)
            }
            None => "this is not CEL".into(),
        })?;
        let mut found = Found::default();
        check(&expression, &mut vec![ACCUMULATOR], &mut found)?;
        let in_json = |text: String| {
            let quoted = Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        };
        let clues = clues(&expression).map(|texts| texts.into_iter().map(in_json).collect());
        meter::instrument(&mut expression);
        let Found { reads, warnings, has_a_loop } = found;
        Ok(Self { expression, clues, reads, warnings, has_a_loop })
    }

    pub fn holds(&self, scope: &Scope, effort: Effort) -> Result<bool, String> {
        match scope.for_conditions().run(&self.expression, effort) {
            None => Err("the condition would take too long on data of this size; does a loop \
                         read a whole list in each round?"
                .into()),
            Some(Ok(cel::Value::Bool(holds))) => Ok(holds),
            Some(Ok(_)) => Err("the condition is neither true nor false".into()),
            Some(Err(cel::ExecutionError::NoSuchKey(key))) => Err(format!(
                "the condition reads {key}, which is not there; test for it with has()"
            )),
            Some(Err(error)) => Err(error.to_string().chars().take(200).collect()),
        }
    }
}

/// The names along a chain such as `steps.a.text`.
fn path(node: &IdedExpr) -> Option<Vec<&str>> {
    match &node.expr {
        Expr::Ident(name) => Some(vec![name]),
        Expr::Select(select) => Some([path(&select.operand)?, vec![&select.field]].concat()),
        _ => None,
    }
}

#[derive(Default)]
struct Found {
    reads: Vec<String>,
    warnings: Vec<String>,
    has_a_loop: bool,
}

/// `own` are the variables of the loops that `node` is in.
fn check<'e>(node: &'e IdedExpr, own: &mut Vec<&'e str>, found: &mut Found) -> Result<(), String> {
    if let Some(path) = path(node) {
        found.reads.extend((!own.contains(&path[0])).then(|| path.join(".")));
        return Ok(());
    }
    let children: Vec<&IdedExpr> = match &node.expr {
        Expr::Select(select) => vec![&select.operand],
        Expr::Call(call) => {
            check_call(call)?;
            found.warnings.extend(misspelling(call));
            call.target.as_deref().into_iter().chain(&call.args).collect()
        }
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => {
            let pairs = map.entries.iter().filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(pair) => Some([&pair.key, &pair.value]),
                EntryExpr::StructField(_) => None,
            });
            pairs.flatten().collect()
        }
        Expr::Comprehension(each) => {
            found.has_a_loop = true;
            check(&each.iter_range, own, found)?;
            let outside = own.len();
            own.extend([&each.iter_var].into_iter().chain(&each.iter_var2).map(String::as_str));
            check(&each.loop_step, own, found)?;
            own.truncate(outside);
            Vec::new()
        }
        Expr::Struct(_) => return Err("a condition builds no messages".into()),
        _ => Vec::new(),
    };
    children.into_iter().try_for_each(|child| check(child, own, found))
}

fn check_call(call: &CallExpr) -> Result<(), String> {
    let parts: Vec<_> = call.args.iter().map(|argument| &argument.expr).collect();
    match (call.func_name.as_str(), parts.as_slice()) {
        (operators::ADD, [Expr::Ident(name), Expr::List(kept)]) if name == ACCUMULATOR => {
            let only_keeps = kept.elements.iter().all(|item| matches!(item.expr, Expr::Ident(_)));
            let fault = || "map() is not available; use exists(), all() or filter()".into();
            only_keeps.then_some(()).ok_or_else(fault)
        }
        ("matches", _) => {
            let pattern = call.args.last().and_then(text);
            let pattern = pattern.ok_or("matches() takes a pattern that is written out")?;
            let parsed = regex_syntax::parse(pattern);
            parsed.map(drop).map_err(|error| error.to_string().replace('\n', " "))
        }
        (name, _) if name.starts_with(char::is_alphabetic) && !FUNCTIONS.contains(&name) => {
            Err(format!("there is no function {name}, only {}", FUNCTIONS.join(", ")))
        }
        _ => Ok(()),
    }
}

/// A header or an emoji that is written as people write it, and not as a rule gets it.
fn misspelling(call: &CallExpr) -> Option<String> {
    let [left, right] = call.args.as_slice() else { return None };
    let (variable, given) = path(left).zip(text(right)).or(path(right).zip(text(left)))?;
    let expected = match variable.as_slice() {
        ["webhook", "headers"] => given.to_lowercase(),
        ["entry" | "first", "payload", "emoji"] => crate::emoji::reaction(given).ok()?,
        _ => return None,
    };
    (expected != given).then(|| format!("{given:?} never matches here; write {expected:?}"))
}

fn text(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

/// Whether this is text of the entry, perhaps trimmed or in another case. Its kind tells nothing,
/// and its address is not stored with it.
fn is_of_entry(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Ident(name) => name == "entry",
        Expr::Select(select) => {
            !select.test
                && !["type", "url"].contains(&&*select.field)
                && is_of_entry(&select.operand)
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
        Condition::new(source)?.holds(&Scope::new(json!({"entry": entry})), Effort::Thorough)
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
            ("entry.list.exists(a, 2 in entry.list)", "too long"),
        ] {
            let fault = run(source, entry.clone()).unwrap_err();
            assert!(fault.contains(cause), "{fault}");
        }
    }

    #[test]
    fn a_loop_is_charged_for_what_it_ranges_over() {
        let commit = |file: &str| json!({"message": "m".repeat(2_000), "modified": vec![file; 40]});
        let commits = [vec![commit("docs/a.md"); 2_000], vec![commit("src/a.rs")]].concat();
        let scope = Scope::new(json!({"entry": {"commits": commits, "ref": "main"}}));
        for test in ["f.startsWith('src/')", "f.matches('^src/') && entry.ref == 'main'"] {
            let source = format!("entry.commits.exists(c, c.modified.exists(f, {test}))");
            let condition = Condition::new(&source).unwrap();
            assert_eq!(condition.holds(&scope, Effort::Thorough), Ok(true));
            assert!(condition.holds(&scope, Effort::Quick).unwrap_err().contains("too long"));
        }
    }

    #[test]
    fn a_value_cannot_be_doubled_without_end() {
        let doubling = |inner: String, _| format!("[a + a + a + a].all(a, {inner})");
        let source = format!("[entry].all(a, {})", (0..6).fold("true".into(), doubling));
        let thread = std::thread::Builder::new().stack_size(8 << 20);
        let running = thread.spawn(move || run(&source, json!("x".repeat(100_000))));
        assert!(running.unwrap().join().unwrap().unwrap_err().contains("too long"));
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
        let cases: [(_, Option<&[&str]>); 8] = [
            ("entry.a.contains('x') && entry.b == 'longer'", Some(&["longer"])),
            ("entry.a.contains('x') || entry.b.startsWith('\"')", Some(&["x", "\\\""])),
            ("entry.a.matches('ab|cd+')", Some(&["ab", "cd"])),
            ("entry.a.contains('x') || entry.n > 1", None),
            ("entry.url.contains('x')", None),
            ("!entry.a.contains('x')", None),
            ("entry.a.matches('x*')", None),
            ("entry.payload.type == 'chat'", None),
        ];
        for (source, expected) in cases {
            let expected =
                expected.map(|texts| texts.iter().map(|text| text.to_string()).collect());
            assert_eq!(Condition::new(source).unwrap().clues, expected, "{source}");
        }
    }
}
