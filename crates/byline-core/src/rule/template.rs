//! Templates: strict about what is undefined, and bounded in what they can cost.
//!
//! Fuel bounds the number of operations and the bytes that they touch. Whatever could make one
//! operation large (repeating, joining, keeping a result for reuse) is left out or capped.

use std::sync::Mutex;

use minijinja::machinery::{Token, tokenize};
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, tests};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::Scope;
use super::filters::{self, FILTERS, as_text, capped};

/// One pays for an operation, or for 64 bytes. Large values add enough to go through them four times.
const FUEL: u64 = 100_000;
/// A chain such as `a.b.c` or of `elif`s becomes a tree as deep as it is long, which is then walked
/// by recursion.
const TOKENS_IN_A_TAG: usize = 100;
const BRANCHES: usize = 50;
const TAGS: [&str; 6] = ["if", "elif", "else", "endif", "for", "endfor"];
/// Sets each value apart from what the rule wrote. Neither can hold it.
const AROUND_A_VALUE: char = '\0';

/// A shell command, and the variables that hold the values that were put into it.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Script {
    pub text: String,
    pub variables: Vec<(String, String)>,
}

/// A piece of a filled template.
pub(super) enum Part {
    Written(String),
    Value(String),
}

impl Part {
    pub(super) fn text(&self) -> &str {
        let (Self::Written(text) | Self::Value(text)) = self;
        text
    }
}

fn syntax() -> SyntaxConfig {
    SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default()
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::empty();
    environment.set_syntax(syntax());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    filters::add_to(&mut environment);
    environment.add_test("defined", tests::is_defined);
    environment.add_test("none", tests::is_none);
    environment
}

fn tokens(source: &str) -> Vec<Token<'_>> {
    tokenize(source, false, syntax()).map_while(Result::ok).map(|(token, _)| token).collect()
}

/// Whether it has no tags, and so always gives itself.
pub fn is_literal(source: &str) -> bool {
    !["{{", "{%", "{#"].iter().any(|tag| source.contains(tag))
}

/// What it has outside its tags, with a letter in the place of each value.
pub(super) fn written(source: &str) -> String {
    let text = |token| match token {
        Token::TemplateData(text) => text,
        Token::VariableStart => "x",
        _ => "",
    };
    tokens(source).into_iter().map(text).collect()
}

/// Whether it is `{{ value }}` and nothing else.
pub(super) fn is_one_value(source: &str) -> bool {
    matches!(tokens(source.trim()).as_slice(), [Token::VariableStart, inner @ .., Token::VariableEnd]
        if !inner.iter().any(|token| matches!(token, Token::VariableEnd)))
}

/// The paths in a template that has a slice, such as `webhook.body.after[:7]`. [`check`] misses those.
pub(super) fn paths_near_slices(source: &str) -> Vec<String> {
    let tokens = tokens(source);
    if !tokens.iter().any(|token| matches!(token, Token::Colon)) {
        return Vec::new();
    }
    let (mut paths, mut own) = (Vec::<String>::new(), vec!["loop"]);
    let (mut is_path, mut is_declared) = (false, false);
    for pair in tokens.windows(2) {
        match pair {
            [_, Token::Ident(word @ ("for" | "in"))] => {
                (is_path, is_declared) = (false, *word == "for")
            }
            [_, Token::Ident(name)] if is_declared => own.push(name),
            [Token::Dot, Token::Ident(field)] => {
                paths
                    .last_mut()
                    .filter(|_| is_path)
                    .into_iter()
                    .for_each(|path| *path += &format!(".{field}"));
            }
            [before, Token::Ident(name)] => {
                is_path = !matches!(before, Token::Pipe) && !own.contains(name);
                paths.extend(is_path.then(|| name.to_string()));
            }
            [_, Token::Dot] => {}
            _ => is_path = false,
        }
    }
    paths
}

/// Tries each `date` filter with those of its arguments that are written out.
fn check_dates(tokens: &[Token]) -> Result<(), String> {
    let text = |token: &Token| match token {
        Token::Str(text) => Some(text.to_string()),
        Token::String(text) => Some(text.to_string()),
        _ => None,
    };
    for start in 0..tokens.len() {
        let [Token::Pipe, Token::Ident("date"), Token::ParenOpen, rest @ ..] = &tokens[start..]
        else {
            continue;
        };
        let given =
            rest.split(|token| matches!(token, Token::ParenOpen | Token::ParenClose)).next();
        let (mut format, mut zone) = (None, None);
        let arguments = given.unwrap_or_default().split(|token| matches!(token, Token::Comma));
        for argument in arguments.enumerate() {
            match argument {
                (0, [value]) | (_, [Token::Ident("format"), Token::Assign, value]) => {
                    format = text(value)
                }
                (1, [value]) | (_, [Token::Ident("time_zone"), Token::Assign, value]) => {
                    zone = text(value)
                }
                (_, [Token::Ident(name), Token::Assign, ..])
                    if !["format", "time_zone"].contains(name) =>
                {
                    return Err(format!("date takes format and time_zone, and no {name}"));
                }
                _ => {}
            }
        }
        if let Some(zone) = format.as_deref().filter(|format| !format.contains('%')) {
            return Err(format!(
                "date takes a format such as \"%H:%M\" first; for a zone alone, write date(time_zone={zone:?})"
            ));
        }
        filters::format_date("0", format.as_deref(), zone.as_deref())?;
    }
    Ok(())
}

/// Checks a template, and gives the paths of the variables that it reads, such as `steps.a.text`.
pub(super) fn check(source: &str) -> Result<Vec<String>, String> {
    let tokens = tokens(source);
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
    check_dates(&tokens)?;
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

/// With `decodes`, what `urlencode` has encoded is given as it was before.
pub(super) fn render_parts(
    source: &str,
    scope: &Scope,
    decodes: bool,
) -> Result<Vec<Part>, String> {
    if is_literal(source) {
        return Ok(vec![Part::Written(source.into())]);
    }
    let mut environment = environment();
    environment.set_fuel(Some(FUEL + scope.large_bytes as u64 / 16));
    let written = Mutex::new(0);
    environment.set_formatter(move |out, _, value| {
        let mut text = as_text(value)?;
        if decodes && value.is_safe() {
            text = percent_decode_str(&text).decode_utf8_lossy().into();
        }
        text.retain(|character| character != AROUND_A_VALUE);
        if let Ok(mut written) = written.lock() {
            *written += text.len();
            capped(*written)?;
        }
        Ok(write!(out, "{AROUND_A_VALUE}{text}{AROUND_A_VALUE}")?)
    });
    let text = environment.render_str(source, scope.for_templates());
    let text = text.map_err(|error| explain(source, &error))?;
    let pieces = text.split(AROUND_A_VALUE).map(String::from);
    let parts: Vec<_> = pieces
        .zip([Part::Written, Part::Value].iter().cycle())
        .map(|(text, part)| part(text))
        .collect();
    let bytes = parts.iter().map(|part| part.text().len()).sum();
    capped(bytes).map(|()| parts).map_err(|error| explain(source, &error))
}

pub fn render(source: &str, scope: &Scope) -> Result<String, String> {
    Ok(render_parts(source, scope, false)?.iter().map(Part::text).collect())
}

/// Renders each string in a value. What is put in stays inside its string.
pub fn render_json(value: &Value, scope: &Scope) -> Result<Value, String> {
    each_text(value, &|source| render(source, scope))
}

pub(super) fn each_text(
    value: &Value,
    fill: &dyn Fn(&str) -> Result<String, String>,
) -> Result<Value, String> {
    within_limit(match value {
        Value::String(source) => return fill(source).map(Value::String),
        Value::Array(items) => {
            items.iter().map(|item| each_text(item, fill)).collect::<Result<_, _>>()?
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| Ok((name.clone(), each_text(value, fill)?));
            fields.iter().map(field).collect::<Result<Map<_, _>, String>>()?.into()
        }
        other => return Ok(other.clone()),
    })
}

pub(super) fn within_limit(value: Value) -> Result<Value, String> {
    capped(value.to_string().len()).map(|()| value).map_err(|error| explain("", &error))
}

/// Renders a shell command. Each value becomes a variable, so the shell never parses any of it.
pub(super) fn render_script(source: &str, scope: &Scope) -> Result<Script, String> {
    let mut script = Script::default();
    for part in render_parts(source, scope, false)? {
        match part {
            Part::Written(text) => script.text += &text,
            Part::Value(value) => {
                let name = format!("BYLINE_VALUE_{}", script.variables.len() + 1);
                script.text += &format!("\"${{{name}}}\"");
                script.variables.push((name, value));
            }
        }
    }
    Ok(script)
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
            "{{ entry.txet | replace('a', 'b') }}",
            "{{ entry.txet | split }}",
            "{{ entry.txet | urlencode }}",
            "{{ entry.txet | date }}",
            "{% if entry.txet %}{% endif %}",
        ] {
            let fault = render(source, &scope()).unwrap_err();
            assert!(fault.contains("txet"), "{source}: {fault}");
        }
        assert_eq!(render("{{ entry.txet | default('-') }}\n", &scope()).unwrap(), "-\n");
    }

    #[test]
    fn filters_give_what_their_names_say() {
        for (source, expected) in [
            ("'a-b-c' | replace('-', '+')", "a+b+c"),
            ("'refs/heads/main' | split('/') | last", "main"),
            ("(' a  b ' | split)[1]", "b"),
            ("'a b/é&~' | urlencode", "a%20b%2F%C3%A9%26~"),
            ("'2030-07-01T22:30:00.123Z' | date('%a %H:%M', 'Europe/Berlin')", "Tue 00:30"),
            ("1893456000 | date(time_zone='America/New_York')", "2029-12-31 19:00 EST"),
            ("'2030-01-31' | date('%d %b', 'America/New_York')", "31 Jan"),
        ] {
            let source = format!("{{{{ {source} }}}}");
            assert_eq!(check(&source), Ok(Vec::new()));
            assert_eq!(render(&source, &scope()).as_deref(), Ok(expected));
        }
        for (arguments, cause) in [
            ("'%H', 'Mars'", "not a time zone"),
            ("tz='UTC'", "no tz"),
            ("'Europe/Berlin'", "for a zone alone"),
        ] {
            let fault = check(&format!("{{{{ now | date({arguments}) }}}}")).unwrap_err();
            assert!(fault.contains(cause), "{fault}");
        }
        let growing = format!("{{{{ entry.text{} }}}}", " | replace('1', entry.list)".repeat(3));
        assert!(render(&growing, &scope()).unwrap_err().contains("over 1 MiB"));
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
