//! Templates: strict about what is undefined, and bounded in what they can cost.
//!
//! Fuel bounds the number of operations and the bytes that they touch. Whatever could make one
//! operation large (repeating, joining, keeping a result for reuse) is left out or capped.

use std::sync::{Arc, Mutex};

use byline_types::limits;
use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Serde, Value};
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, filters, tests};

use super::Scope;

/// One pays for an operation, or for 64 bytes.
const FUEL: u64 = 100_000;
const JOINED_ITEMS: usize = 1_000;
/// A chain such as `a.b.c` or of `elif`s becomes a tree as deep as it is long, which is then walked
/// by recursion.
const TOKENS_IN_A_TAG: usize = 100;
const BRANCHES: usize = 50;
const TAGS: [&str; 6] = ["if", "elif", "else", "endif", "for", "endfor"];
const FILTERS: [&str; 11] = [
    "default", "first", "int", "join", "last", "length", "lower", "tojson", "trim", "truncate",
    "upper",
];

/// A shell command, and the variables that hold the values that were put into it.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Script {
    pub text: String,
    pub variables: Vec<(String, String)>,
}

fn syntax() -> SyntaxConfig {
    SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default()
}

fn capped(bytes: usize) -> Result<(), Error> {
    let too_long = || Error::new(ErrorKind::InvalidOperation, "the result is over 1 MiB");
    if bytes > limits::ENTRY_BYTES { Err(too_long()) } else { Ok(()) }
}

fn join(list: Value, separator: Option<&str>) -> Result<String, Error> {
    let items: Vec<_> = defined(list)?.try_iter()?.take(JOINED_ITEMS + 1).collect();
    if items.len() > JOINED_ITEMS {
        return Err(Error::new(ErrorKind::InvalidOperation, "join takes up to 1000 items"));
    }
    let mut joined = String::new();
    for (index, item) in items.iter().enumerate() {
        joined += separator.filter(|_| index > 0).unwrap_or_default();
        joined += &as_text(item)?;
        capped(joined.len())?;
    }
    Ok(joined)
}

/// Text is itself, null is nothing, and anything else is JSON.
fn as_text(value: &Value) -> Result<String, Error> {
    match value.as_str() {
        Some(text) => Ok(text.into()),
        None if value.is_none() => Ok(String::new()),
        None => to_json(value.clone()),
    }
}

fn defined(value: Value) -> Result<Value, Error> {
    if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(value) }
}

fn to_json(value: Value) -> Result<String, Error> {
    let json = serde_json::to_string(&defined(value)?).unwrap_or_default();
    capped(json.len()).map(|()| json)
}

fn truncate(value: Value, characters: usize) -> Result<String, Error> {
    if value.as_object().is_some() {
        return Err(Error::new(
            ErrorKind::InvalidOperation,
            "truncate takes text; use tojson first",
        ));
    }
    let text = as_text(&value)?;
    let cut = text.char_indices().nth(characters).map(|(end, _)| format!("{}…", &text[..end]));
    Ok(cut.unwrap_or(text))
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::empty();
    environment.set_syntax(syntax());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("default", filters::default);
    environment.add_filter("first", |value: Value| filters::first(&defined(value)?));
    environment.add_filter("int", filters::int);
    environment.add_filter("join", join);
    environment.add_filter("last", |value: Value| filters::last(defined(value)?));
    environment.add_filter("length", |value: Value| filters::length(&defined(value)?));
    environment.add_filter("lower", filters::lower);
    environment.add_filter("tojson", to_json);
    environment.add_filter("trim", filters::trim);
    environment.add_filter("truncate", truncate);
    environment.add_filter("upper", filters::upper);
    environment.add_test("defined", tests::is_defined);
    environment.add_test("none", tests::is_none);
    environment
}

/// Checks a template, and gives the paths of the variables that it reads, such as `steps.a.text`.
pub(super) fn check(source: &str) -> Result<Vec<String>, String> {
    let tokens: Vec<_> =
        tokenize(source, false, syntax()).map_while(Result::ok).map(|(token, _)| token).collect();
    let mut tags = tokens.split(|token| matches!(token, Token::VariableEnd | Token::BlockEnd));
    if tags.any(|tag| tag.len() > TOKENS_IN_A_TAG) {
        return Err(format!("a tag may hold {TOKENS_IN_A_TAG} names, values and signs"));
    }
    if tokens.iter().filter(|token| matches!(token, Token::Ident("if" | "elif" | "for"))).count()
        > BRANCHES
    {
        return Err(format!("a template may have {BRANCHES} of if, elif and for"));
    }
    let environment = environment();
    let template =
        environment.template_from_str(source).map_err(|error| explain(source, &error))?;
    for pair in tokens.windows(2) {
        match pair {
            [Token::BlockStart, Token::Ident(tag)] if !TAGS.contains(tag) => {
                return Err(format!("a template has only `if` and `for`, and no `{tag}`"));
            }
            [Token::Pipe, Token::Ident(filter)] if !FILTERS.contains(filter) => {
                return Err(format!("there is no filter {filter}, only {}", FILTERS.join(", ")));
            }
            [_, Token::Plus | Token::Mul | Token::Pow | Token::Tilde | Token::Mod] => {
                return Err("a template has no +, *, % or ~; write values side by side".into());
            }
            [
                Token::Ident("in")
                | Token::Comma
                | Token::Colon
                | Token::BracketOpen
                | Token::ParenOpen
                | Token::VariableStart,
                Token::BracketOpen,
            ]
            | [_, Token::BraceOpen | Token::Ident("recursive")] => {
                return Err("a template builds no lists or tables of its own".into());
            }
            _ => {}
        }
    }
    let mut paths: Vec<_> = template.undeclared_variables(true).into_iter().collect();
    paths.sort();
    Ok(paths)
}

fn explain(source: &str, error: &Error) -> String {
    // An error in a filter is placed at the filter, so this quotes from the start of its tag.
    let place = error.range().and_then(|range| {
        let start = source.get(..range.start)?.rfind('{').map_or(range.start, |open| open + 1);
        Some(source.get(start..range.end)?.trim_start_matches(['%', '-']).trim())
    });
    match (error.kind(), error.detail(), place) {
        (ErrorKind::UndefinedError, None, _) => {
            format!("`{}` is undefined", place.unwrap_or(source))
        }
        (ErrorKind::OutOfFuel, ..) => "the template takes too many steps".into(),
        (kind @ ErrorKind::UndefinedError, Some(detail), _) | (kind, Some(detail), None) => {
            format!("{kind}: {detail}")
        }
        (kind, Some(detail), Some(place)) => format!("{kind}: {detail}, in `{place}`"),
        (kind, None, _) => kind.to_string(),
    }
}

/// `show` is given each value, and returns what stands for it in the text.
fn fill(
    source: &str,
    scope: &Scope,
    show: impl Fn(String) -> String + Send + Sync + 'static,
) -> Result<String, String> {
    let mut environment = environment();
    environment.set_fuel(Some(FUEL));
    let written = Mutex::new(0);
    environment.set_formatter(move |out, _, value| {
        let text = as_text(value)?;
        if let Ok(mut written) = written.lock() {
            *written += text.len();
            capped(*written)?;
        }
        Ok(out.write_str(&show(text))?)
    });
    let text = environment.render_str(source, Serde(&scope.json));
    text.and_then(|text| capped(text.len()).map(|()| text)).map_err(|error| explain(source, &error))
}

pub fn render(source: &str, scope: &Scope) -> Result<String, String> {
    fill(source, scope, |text| text)
}

/// Renders each string in a value. What is put in stays inside its string.
pub fn render_json(value: &serde_json::Value, scope: &Scope) -> Result<serde_json::Value, String> {
    use serde_json::Value::{Array, Object, String};
    let rendered = match value {
        String(source) => return render(source, scope).map(String),
        Array(items) => {
            Array(items.iter().map(|item| render_json(item, scope)).collect::<Result<_, _>>()?)
        }
        Object(fields) => {
            let field = |(name, value): (&std::string::String, _)| {
                Ok((name.clone(), render_json(value, scope)?))
            };
            Object(fields.iter().map(field).collect::<Result<_, std::string::String>>()?)
        }
        other => return Ok(other.clone()),
    };
    capped(rendered.to_string().len()).map(|()| rendered).map_err(|error| explain("", &error))
}

/// Renders a shell command. Each value becomes a variable, so the shell never parses any of it.
pub fn render_script(source: &str, scope: &Scope) -> Result<Script, String> {
    let variables = Arc::new(Mutex::new(Vec::new()));
    let shared = Arc::clone(&variables);
    let text = fill(source, scope, move |value| {
        let Ok(mut variables) = shared.lock() else { return String::new() };
        let name = format!("BYLINE_VALUE_{}", variables.len() + 1);
        let reference = format!("\"${{{name}}}\"");
        variables.push((name, value));
        reference
    })?;
    Ok(Script { text, variables: variables.lock().map(|all| all.clone()).unwrap_or_default() })
}

#[cfg(test)]
mod test {
    use serde_json::json;

    use super::*;

    fn scope() -> Scope {
        Scope::new(json!({"entry": {"text": "a\"; $(id) {{ 1 }}", "list": vec![1; 400]}}))
    }

    #[test]
    fn an_undefined_value_is_named() {
        for source in [
            "{{ entry.txet }}",
            "{{ entry.txet | upper }}",
            "{{ entry.txet | length }}",
            "{{ entry.txet | int }}",
            "{{ entry.txet | join }}",
            "{{ entry.txet | last }}",
            "{{ entry.txet | truncate(5) }}",
            "{% if entry.txet %}{% endif %}",
        ] {
            let fault = render(source, &scope()).unwrap_err();
            assert!(fault.contains("txet"), "{source}: {fault}");
        }
        assert_eq!(render("{{ entry.txet | default('-') }}\n", &scope()).unwrap(), "-\n");
    }

    #[test]
    fn a_value_stays_a_value_in_json_and_in_a_shell() {
        let text = "a\"; $(id) {{ 1 }}";
        let body = render_json(&json!({"a": ["{{ entry.text }}", 1]}), &scope());
        assert_eq!(body, Ok(json!({"a": [text, 1]})));
        let script = render_script("echo {{ entry.text }}", &scope()).unwrap();
        assert_eq!(script.text, r#"echo "${BYLINE_VALUE_1}""#);
        assert_eq!(script.variables, [("BYLINE_VALUE_1".into(), text.into())]);
    }

    #[test]
    fn what_could_cost_without_bound_is_refused() {
        for source in ["{{ 'a' * 99999999 }}", "{% set a = 1 %}", "{{ a ~ a }}", "{{ a | format }}"]
        {
            assert!(check(source).is_err(), "{source}");
        }
        for chain in [".a", " | trim", " or a", "[0]"] {
            let fault = check(&format!("{{{{ a{} }}}}", chain.repeat(10_000))).unwrap_err();
            assert!(fault.contains("a tag may hold"), "{chain}: {fault}");
        }
        let branches = format!("{{% if a %}}{}{{% endif %}}", "{% elif a %}".repeat(5_000));
        assert!(check(&branches).unwrap_err().contains("may have 50"));
        let loops = "{% for a in entry.list %}{% for b in entry.list %}.{% endfor %}{% endfor %}";
        assert_eq!(render(loops, &scope()).unwrap_err(), "the template takes too many steps");
    }
}
