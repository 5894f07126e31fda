//! Reads a rule's text, TOML or JSON, and says where in it each mistake is.

use byline_types::api::Mistake;
use serde_json::Value;
use sha2::{Digest, Sha256};
use toml::de::{DeTable, DeValue};

use super::Compiled;
use super::shape::{self, Fault};

const LONGEST: usize = 64 * 1024;
const MOST_PLACED: usize = 50;
const MOST_SYNTAX_ERRORS: usize = 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The first 50 of some faults, each a path and a message, at their places in a rule's text.
pub fn placed(source: &str, faults: impl IntoIterator<Item = (String, String)>) -> Vec<Mistake> {
    let source = source.trim_start_matches(BYTE_ORDER_MARK);
    let mut faults = faults.into_iter().take(MOST_PLACED).peekable();
    let table = faults.peek().and_then(|_| DeTable::parse(source).ok());
    let root = table.map(|table| DeValue::Table(table.into_inner()));
    let mut mistakes: Vec<_> = faults.map(|fault| locate(source, root.as_ref(), fault)).collect();
    mistakes.sort_by_key(|mistake| (mistake.line, mistake.column));
    mistakes
}

impl Compiled {
    /// What is sure or likely to go wrong, though the rule can be installed.
    ///
    /// `is_outside` says whether a bot is known to act as itself, and so to need no `turns`.
    pub fn warnings(&self, source: &str, is_outside: &dyn Fn(&str) -> bool) -> Vec<Mistake> {
        let faults = self.warning_faults(is_outside).into_iter();
        placed(source, faults.map(|Fault { path, message }| (path, message)))
    }
}

/// What a person who accepts a rule quotes, to show which text they saw.
pub fn digest(source: &str) -> String {
    hex::encode(Sha256::digest(source))
}

pub fn read(source: &str) -> Result<Compiled, Vec<Mistake>> {
    match inspect(source) {
        (Some(rule), mistakes) if mistakes.is_empty() => Ok(rule),
        (_, mistakes) => Err(mistakes),
    }
}

/// All of a rule's mistakes, and as much of it as can be read in spite of them.
pub fn inspect(source: &str) -> (Option<Compiled>, Vec<Mistake>) {
    let source = source.trim_start_matches(BYTE_ORDER_MARK);
    let (definition, mut faults, damage) = match parse(source) {
        Ok(value) => shape::read(value),
        Err(mistakes) => return (None, mistakes),
    };
    let (rule, more) = definition.map(|definition| Compiled::new(definition, damage)).unzip();
    faults.extend(more.into_iter().flatten());
    (rule, placed(source, faults.into_iter().map(|Fault { path, message }| (path, message))))
}

fn parse(source: &str) -> Result<Value, Vec<Mistake>> {
    let unplaced =
        |message| vec![Mistake { line: None, column: None, path: String::new(), message }];
    if source.len() > LONGEST {
        return Err(unplaced("a rule may be 64 KiB long".into()));
    }
    // No TOML document begins with a brace.
    let json = match source.trim_start().starts_with('{') {
        true => source.to_owned(),
        false => toml::from_str::<Value>(source)
            .map_err(|first| syntax_errors(source, first))?
            .to_string(),
    };
    byline_types::json::parse(json.as_bytes()).map_err(|invalid| unplaced(invalid.message))
}

/// The first on each line.
fn syntax_errors(source: &str, first: toml::de::Error) -> Vec<Mistake> {
    let errors = [first].into_iter().chain(DeTable::parse_recoverable(source).1);
    let placed = |error: toml::de::Error| {
        at(source, error.span().map_or(0, |span| span.start), String::new(), error.message().into())
    };
    let mut mistakes: Vec<_> = errors.take(MOST_SYNTAX_ERRORS).map(placed).collect();
    mistakes.sort_by_key(|mistake| mistake.line);
    mistakes.dedup_by_key(|mistake| mistake.line);
    mistakes
}

/// A rule in JSON has no `root`.
fn locate(source: &str, root: Option<&DeValue>, (path, message): (String, String)) -> Mistake {
    let Some(mut value) = root else { return Mistake { line: None, column: None, path, message } };
    let mut start = 0;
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
        let (rule, mut found) = inspect(source);
        found.extend(rule.iter().flat_map(|rule| rule.warnings(source, &|_| false)));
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
            ("do = 'notice'\ntext = '{{ author.nmae }}'", "author has no nmae, only id, name"),
            ("do = 'notice'\ntext = '{{ entry.payload.emoji }}'", "entry.payload has no emoji"),
            ("do = 'notice'\ntext = '{{ entri.id[:7] }}'", "no variable entri"),
            (
                "do = 'notice'\ntext = '{% for a in entry %}{{ a.b[:1] }}{% endfor %}{{ now.a[1:] }}{{ run.di[1:] }}'",
                "run has no di",
            ),
            ("do = 'notice'\ntext = '{{ inputs.version }}'", "there is no input version"),
            ("do = 'notice'\ntext = ''\nif = 'has(steps.a)'", "no earlier step has the id a"),
            ("do = 'approval'\ntext = ''\nquorum = 0", "from 1 to 100"),
            ("do = 'approval'\ntext = ''\nquorom = 2", "unknown field `quorom`"),
            ("do = 'approval'\ntext = ''\non_error = 'continue'", "goes on unapproved"),
            ("do = 'tool'\ntool = 'a__b'", "add `connectors = [\"a\"]`"),
            ("do = 'approval'\ntext = ''\napprovers = ['{{ now }}']", "write the approvers out"),
            ("do = 'notice'\ntext = ''\nif = '{{ now }} == 1'", "no {{ }}"),
            ("do = 'sleep'", "missing field `for`"),
            ("do = 'sleep'\nfor = 'soon'", "line 6, column 7: \"soon\" is not a time"),
            ("do = 'approval'\ntext = ''\nquorum = '2'", "line 7, column 10"),
            ("do = 'notice'\ntext = 5", "line 6, column 8"),
            ("do = 'http'\ndestination = 'a'\nmethod = 'FETCH'", "line 7, column 10"),
            ("text = ''", "missing field `do`"),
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
    fn all_mistakes_are_reported_at_once_and_each_only_once() {
        let source = "name = 'r'
            when = { schedule = '0 9 * * *' }
            allow = { turns = 'yes' }
            [[steps]]
            do = 'shout'
            id = 'a'
            thread = 'Ops'
            [[steps]]
            do = 'http'
            destnation = 'pager'
            path = '../{{ entry.id }}/{{ steps.a.text }}'
            [[steps]]
            do = 'read'
            artifact = '{{ schedule.dew }}'";
        let expected = [
            "true or false",
            "unknown variant `shout`",
            "unknown field `destnation`",
            "no variable entry",
            "climb out",
            "schedule has no dew",
        ];
        let found = mistakes(source);
        assert_eq!(found.len(), expected.len(), "{found:#?}");
        assert!(found.iter().zip(expected).all(|(one, cause)| one.contains(cause)), "{found:#?}");

        assert_eq!(mistakes("name = r\n[when]\non = chat").len(), 2);
        let scheduled =
            "name = 'r'\nwhen.schedule = '0 9 * * *'\nsteps = [{do = 'notice', text = ''}]";
        assert!(mistakes(scheduled)[0].contains("no thread set this rule off"));
    }

    #[test]
    fn a_comparison_that_is_never_true_is_warned_of() {
        for (trigger, condition, expected) in [
            ("on = 'signal.reaction.added'", "entry.payload.emoji == ':ticket:'", "🎫"),
            ("webhook = true", "webhook.headers['X-GitHub-Event'] == 'push'", "x-github-event"),
        ] {
            let steps = "steps = [{do = 'sleep', for = '1s'}]";
            let found =
                mistakes(&format!("name = 'r'\n{steps}\n[when]\n{trigger}\nif = \"{condition}\""));
            assert!(found.len() == 1 && found[0].contains(expected), "{found:?}");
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
