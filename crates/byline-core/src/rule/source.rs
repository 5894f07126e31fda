//! Reads a rule's text, TOML or JSON, and says where in it each mistake is.

use byline_types::api::Mistake;
use serde_json::Value;
use sha2::{Digest, Sha256};
use toml::de::{DeTable, DeValue};

use super::check::{self, Fault};
use super::{Compiled, Definition};

const LONGEST: usize = 64 * 1024;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A mistake at the place of `path` in a rule's text.
pub fn mistake_at(source: &str, path: String, message: String) -> Mistake {
    locate(source.trim_start_matches(BYTE_ORDER_MARK), Fault { path, message })
}

impl Compiled {
    /// The steps that the allowlist does not cover. The rule can be installed, and they are refused.
    ///
    /// `is_outside` says whether a bot is known to act as itself, and so to need no `turns`.
    pub fn uncovered(&self, source: &str, is_outside: &dyn Fn(&str) -> bool) -> Vec<Mistake> {
        let faults = check::uncovered(&self.definition, is_outside).into_iter();
        faults.map(|fault| mistake_at(source, fault.path, fault.message)).collect()
    }
}

/// What a person who accepts a rule quotes, to show which text they saw.
pub fn digest(source: &str) -> String {
    hex::encode(Sha256::digest(source))
}

pub fn read(source: &str) -> Result<Compiled, Vec<Mistake>> {
    let source = source.trim_start_matches(BYTE_ORDER_MARK);
    let rule = Compiled::new(parse(source).map_err(|mistake| vec![mistake])?);
    rule.map_err(|faults| faults.into_iter().map(|fault| locate(source, fault)).collect())
}

fn parse(source: &str) -> Result<Definition, Mistake> {
    let unplaced = |message| Mistake { line: None, column: None, path: String::new(), message };
    if source.len() > LONGEST {
        return Err(unplaced("a rule may be 64 KiB long".into()));
    }
    // No TOML document begins with a brace.
    let value: Value = if source.trim_start().starts_with('{') {
        byline_types::json::parse(source.as_bytes()).map_err(|invalid| unplaced(invalid.message))?
    } else {
        let value: Value = toml::from_str(source).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            at(source, start, String::new(), error.message().into())
        })?;
        byline_types::json::parse(value.to_string().as_bytes())
            .map_err(|invalid| unplaced(invalid.message))?
    };
    serde_path_to_error::deserialize(value).map_err(|error| {
        let mut path = error.path().to_string().replace('[', ".").replace(']', "");
        let message: String = error.inner().to_string().chars().take(400).collect();
        // A step is read whole before its fields are, so serde's path stops at the step.
        let is_step = path.split('.').count() == 2 && path.starts_with("steps.");
        match message.split('`').collect::<Vec<_>>().as_slice() {
            ["unknown field ", field, ..] if is_step => path += &format!(".{field}"),
            ["unknown variant ", _, _, "notice", ..] if is_step => path += ".do",
            _ => {}
        }
        let message = byline_types::invalid::in_plain_words(&message);
        locate(source, Fault { path: path.trim_matches('.').into(), message })
    })
}

fn locate(source: &str, Fault { path, message }: Fault) -> Mistake {
    let Ok(table) = DeTable::parse(source) else {
        return Mistake { line: None, column: None, path, message };
    };
    let root = DeValue::Table(table.into_inner());
    let (mut value, mut start) = (&root, 0);
    for part in path.split('.') {
        let key = value.as_table().and_then(|table| table.get_key_value(part));
        let key = key.filter(|_| message.starts_with("unknown field")).map(|(key, _)| key.span());
        let inner =
            part.parse::<usize>().map_or_else(|_| value.get(part), |index| value.get(index));
        let Some(inner) = inner else { break };
        (value, start) = (inner.get_ref(), key.unwrap_or(inner.span()).start);
    }
    at(source, start, path, message)
}

fn at(source: &str, offset: usize, path: String, message: String) -> Mistake {
    let before = &source[..source.floor_char_boundary(offset)];
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    let above = before.matches('\n').count();
    let message =
        message + hint(source.lines().nth(above).unwrap_or_default().trim_start_matches(' '));
    Mistake { line: Some(above + 1), column: Some(column), path, message }
}

/// What word processors and chat windows leave in a line.
fn hint(line: &str) -> &'static str {
    match line {
        _ if line.contains(['“', '”', '‘', '’']) => "; use straight quotes",
        _ if line.contains('\u{a0}') => "; replace the no-break space with a plain one",
        _ if line.starts_with("```") => "; remove the Markdown fence",
        _ if line.starts_with("//") => "; JSON has no comments, and TOML's begin with #",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rule::EXAMPLES;

    fn mistakes(source: &str) -> Vec<String> {
        let found = read(source)
            .map_or_else(|mistakes| mistakes, |rule| rule.uncovered(source, &|_| false));
        found.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn the_examples_have_no_mistakes_however_they_are_saved() {
        for (name, source) in EXAMPLES {
            assert_eq!(mistakes(source), [""; 0], "{name}");
            assert_eq!(mistakes(&format!("\u{feff}{}", source.replace('\n', "\r\n"))), [""; 0]);
        }
    }

    #[test]
    fn each_mistake_has_its_place_and_its_cause() {
        let cases = [
            ("do = 'notice'\ntxet = ''", "line 6, column 1: unknown field `txet`"),
            ("do = 'shout'", "line 5, column 6: unknown variant `shout`"),
            ("do = 'notice'\ntext = “a”", "use straight quotes"),
            ("do = 'notice'\ntext = '{{ entri }}'", "line 6, column 8: there is no variable entri"),
            ("do = 'notice'\ntext = '{{ steps.a.text }}'", "no earlier step has the id a"),
            ("do = 'notice'\ntext = ''\nif = '1 +'", "line 7, column 6: at 1:"),
            ("do = 'sleep'\nfor = 'soon'", "\"soon\" is not a time"),
            ("do = 'edit'\nartifact = 'a'", "give one of append"),
            ("do = 'message'\nto = 'b'\ntext = ''", "add `turns = true` under [allow]"),
            (
                "do = 'http'\ndestination = 'pager'",
                "add `destinations = [\"pager\"]` under [allow]",
            ),
        ];
        for (step, expected) in cases {
            let found = mistakes(&format!("name = 'r'\n[when]\non = 'chat'\n[[steps]]\n{step}"));
            assert!(found.len() == 1 && found[0].contains(expected), "{step}: {found:?}");
        }
    }

    #[test]
    fn a_kind_that_could_never_fire_is_a_mistake() {
        let with = |kind| {
            mistakes(&format!(
                "name = 'r'\nwhen.on = '{kind}'\nsteps = [{{do = 'sleep', for = '1s'}}]"
            ))
        };
        for kind in ["chat", "pi.mine", "signal.artifact.edited", "signal.thread.resolved"] {
            assert_eq!(with(kind), [""; 0]);
        }
        assert!(with("signal.artifact.editted")[0].contains("no entry has this kind"));
        assert!(with("signal.key.created")[0].contains("cannot see"));
    }

    proptest! {
        #![proptest_config(crate::seeded(400))]

        #[test]
        fn a_damaged_rule_is_read_or_refused_with_a_reason(
            example in 0..EXAMPLES.len(),
            damage in prop::collection::vec((0..900usize, 0..6usize, "[\\[\\]{}%'\"=.|()é\n a0]{0,3}"), 1..4),
        ) {
            let mut source = EXAMPLES[example].1.to_owned();
            for (start, length, text) in damage {
                let start = source.floor_char_boundary(start % source.len());
                source.replace_range(start..source.floor_char_boundary(start + length), &text);
            }
            if let Err(mistakes) = read(&source) {
                prop_assert!(!mistakes.is_empty() && mistakes.iter().all(|one| !one.message.is_empty()));
            }
        }
    }
}
