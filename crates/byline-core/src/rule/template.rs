//! Templates: strict about what is undefined, and bounded in what they can cost.
//!
//! Fuel bounds the number of operations and the bytes that they touch. Whatever could make one
//! operation large (repeating, joining, keeping a result for reuse) is left out or capped.

use std::sync::Mutex;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, tests};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::Scope;
use super::filters::{self, as_text, capped};

/// One pays for an operation, or for 64 bytes. Large values add enough to go through them four times.
const FUEL: u64 = 100_000;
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

pub(super) fn syntax() -> SyntaxConfig {
    SyntaxConfig::builder().keep_trailing_newline(true).build().unwrap_or_default()
}

pub(super) fn environment() -> Environment<'static> {
    let mut environment = Environment::empty();
    environment.set_syntax(syntax());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    filters::add_to(&mut environment);
    environment.add_test("defined", tests::is_defined);
    environment.add_test("none", tests::is_none);
    environment
}

/// Whether it has no tags, and so always gives itself.
pub fn is_literal(source: &str) -> bool {
    !["{{", "{%", "{#"].iter().any(|tag| source.contains(tag))
}

pub(super) fn explain(source: &str, error: &Error) -> String {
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
            assert_eq!(render(&source, &scope()).as_deref(), Ok(expected));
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
    fn loops_run_out_of_fuel() {
        let loops = "{% for a in entry.list %}{% for b in entry.list %}.{% endfor %}{% endfor %}";
        assert_eq!(render(loops, &scope()).unwrap_err(), "the template takes too many steps");
    }
}
