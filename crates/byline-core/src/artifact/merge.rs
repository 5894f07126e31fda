//! Three-way merging. Both sides' changes are kept, and the places where they clash are listed.

use std::ops::Range;
use std::time::Instant;

use byline_types::api::{Choice, Conflict, Format};
use serde_json::{Map, Value};

use super::hunk::{Focus, count_lines, line_ending, lines, words};
use super::regions::{BASE, CURRENT, Region, YOURS, regions};

pub struct Merged {
    /// At each conflict it has what was chosen, or else your side.
    pub text: String,
    pub conflicts: Vec<Conflict>,
}

/// Merges `yours` into `current`, where both were made from `base`. `choices` settle the conflicts,
/// in their order.
pub fn merge(
    format: Format,
    [base, current, yours]: [&str; 3],
    choices: &[Choice],
    deadline: Instant,
) -> Merged {
    let mut merger = Merger { deadline, choices, conflicts: Vec::new() };
    let text = match format {
        _ if base == current || current == yours => yours.into(),
        Format::Json => {
            let sides = [base, current, yours].map(|text| serde_json::from_str::<Value>(text).ok());
            let merged = merger.value("", sides.each_ref().map(Option::as_ref));
            format!("{:#}\n", merged.unwrap_or_default())
        }
        _ => merger.text([base, current, yours]),
    };
    Merged { text, conflicts: merger.conflicts }
}

struct Merger<'a> {
    deadline: Instant,
    choices: &'a [Choice],
    conflicts: Vec<Conflict>,
}

/// A property of a whole text, as whichever side changed it has it.
fn changed<T: PartialEq>([base, current, yours]: [T; 3]) -> T {
    if yours == base { current } else { yours }
}

/// Joins clashes that follow each other, which a person settles as one.
fn joined(regions: Vec<Region>) -> Vec<Region> {
    let mut joined = Vec::new();
    for region in regions {
        match (joined.last_mut(), region) {
            (_, Region::Settled(_, range)) if range.is_empty() => {}
            (Some(Region::Clash(last)), Region::Clash(next)) => {
                last.iter_mut().zip(next).for_each(|(last, next)| last.end = next.end)
            }
            (_, region) => joined.push(region),
        }
    }
    joined
}

/// The stretches that a choice keeps. What both sides begin or end with is kept once.
fn chosen<T: PartialEq>(
    choice: Choice,
    sides: [&[T]; 3],
    [_, current, yours]: [Range<usize>; 3],
) -> Vec<(usize, Range<usize>)> {
    match choice {
        Choice::Current => vec![(CURRENT, current)],
        Choice::Yours => vec![(YOURS, yours)],
        Choice::Both => {
            let (theirs, own) = (&sides[CURRENT][current.clone()], &sides[YOURS][yours.clone()]);
            let first = theirs.iter().zip(own).take_while(|(a, b)| a == b).count();
            let ends = theirs[first..].iter().rev().zip(own[first..].iter().rev());
            let last = ends.take_while(|(a, b)| a == b).count();
            vec![
                (CURRENT, current.start..current.end - last),
                (YOURS, yours.start + first..yours.end),
            ]
        }
    }
}

/// Both sides' changes, if all of one side's lie before all of the other's.
fn spliced([base, current, yours]: [&str; 3]) -> Option<String> {
    let mut sides = [current, yours].map(|side| Focus::on([base, side]));
    sides.sort_by_key(|side| side.before.len());
    let [first, second] = sides;
    let between = base.get(base.len() - first.after.len()..second.before.len())?;
    Some([first.before, first.middles[1], between, second.middles[1], second.after].concat())
}

impl Merger<'_> {
    fn text(&mut self, texts: [&str; 3]) -> String {
        let focus = Focus::on(texts);
        let skipped = count_lines(focus.before);
        let middle = match focus.is_too_wide() {
            true => {
                spliced(focus.middles).unwrap_or_else(|| self.as_one_clash(focus.middles, skipped))
            }
            false => self.lines(focus.middles, skipped),
        };
        [focus.before, &middle, focus.after].concat()
    }

    fn as_one_clash(&mut self, texts: [&str; 3], skipped: usize) -> String {
        let [base, current, yours] = texts.map(|text| Some(text.into()));
        let line = Some(skipped + 1);
        match self.clash(Conflict { line, path: None, base, current, yours, holds_one: false }) {
            Choice::Current => texts[CURRENT].into(),
            Choice::Yours => texts[YOURS].into(),
            Choice::Both => [texts[CURRENT], texts[YOURS]].concat(),
        }
    }

    /// Lines are compared without their endings, so that neither an editor's habit nor a missing
    /// final newline makes a change of them.
    fn lines(&mut self, texts: [&str; 3], skipped: usize) -> String {
        let whole = texts.map(lines);
        let bare = texts.map(|text| text.lines().collect::<Vec<_>>());
        let sides = bare.each_ref().map(Vec::as_slice);
        let endings = texts.map(line_ending);
        let ending = changed(endings);

        let mut kept = Vec::new();
        for region in joined(regions(sides, self.deadline)) {
            match region {
                Region::Settled(side, range) => kept.push((side, range)),
                Region::Clash(ranges) => {
                    let [base, current, yours] = [BASE, CURRENT, YOURS].map(|side| {
                        let lines = sides[side][ranges[side].clone()].iter();
                        Some(lines.flat_map(|line| [*line, "\n"]).collect::<String>().into())
                    });
                    let line = Some(skipped + ranges[CURRENT].start + 1);
                    let choice = self.clash(Conflict {
                        line,
                        path: None,
                        base,
                        current,
                        yours,
                        holds_one: false,
                    });
                    kept.extend(chosen(choice, sides, ranges));
                }
            }
        }

        let mut merged = String::new();
        for (side, range) in kept {
            for line in &whole[side][range] {
                let is_fit = endings[side] == ending && line.ends_with('\n');
                merged.extend(if is_fit { [line, ""] } else { [words(line), ending] });
            }
        }
        if !changed(texts.map(|text| text.ends_with('\n'))) {
            merged.truncate(words(&merged).len());
        }
        merged
    }

    /// `None` is a field that is absent.
    fn value(&mut self, path: &str, sides: [Option<&Value>; 3]) -> Option<Value> {
        match sides {
            [base, current, yours] if base == current || current == yours => yours.cloned(),
            [base, current, yours] if base == yours => current.cloned(),
            [
                Some(Value::Object(base)),
                Some(Value::Object(current)),
                Some(Value::Object(yours)),
            ] => Some(self.object(path, [base, current, yours])),
            [None, Some(Value::Object(current)), Some(Value::Object(yours))] => {
                Some(self.object(path, [&Map::new(), current, yours]))
            }
            [Some(Value::Array(base)), Some(Value::Array(current)), Some(Value::Array(yours))] => {
                Some(self.array(path, [base, current, yours]))
            }
            _ => match self.clash_at(path, sides.map(Option::<&Value>::cloned), true) {
                Choice::Current => sides[CURRENT].cloned(),
                Choice::Yours | Choice::Both => sides[YOURS].cloned(),
            },
        }
    }

    fn object(&mut self, path: &str, sides: [&Map<String, Value>; 3]) -> Value {
        let added = sides[YOURS].keys().filter(|name| !sides[CURRENT].contains_key(*name));
        let merge_field = |name: &String| {
            let path = format!("{path}/{}", name.replace('~', "~0").replace('/', "~1"));
            Some((name.clone(), self.value(&path, sides.map(|side| side.get(name)))?))
        };
        sides[CURRENT].keys().chain(added).filter_map(merge_field).collect()
    }

    fn array(&mut self, path: &str, sides: [&[Value]; 3]) -> Value {
        let mut merged = Vec::new();
        for region in regions(sides, self.deadline) {
            match region {
                Region::Settled(side, range) => merged.extend_from_slice(&sides[side][range]),
                Region::Clash(ranges) => {
                    let path = format!("{path}/{}", ranges[CURRENT].start);
                    match [BASE, CURRENT, YOURS].map(|side| &sides[side][ranges[side].clone()]) {
                        // Both changed one item in place, perhaps in different fields.
                        [[base], [current], [yours]] => {
                            merged.extend(self.value(&path, [base, current, yours].map(Some)))
                        }
                        stretches => {
                            let stretches = stretches.map(|items| Some(items.into()));
                            let choice = self.clash_at(&path, stretches, false);
                            for (side, range) in chosen(choice, sides, ranges) {
                                merged.extend_from_slice(&sides[side][range]);
                            }
                        }
                    }
                }
            }
        }
        merged.into()
    }

    fn clash_at(&mut self, path: &str, sides: [Option<Value>; 3], holds_one: bool) -> Choice {
        let ([base, current, yours], path) = (sides, Some(path.into()));
        self.clash(Conflict { line: None, path, base, current, yours, holds_one })
    }

    fn clash(&mut self, conflict: Conflict) -> Choice {
        self.conflicts.push(conflict);
        self.choices.get(self.conflicts.len() - 1).copied().unwrap_or(Choice::Yours)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use serde_json::json;

    use super::*;

    /// Merges both ways round, which must agree.
    fn check(format: Format, [base, a, b]: [Value; 3]) -> Option<Value> {
        let [base, a, b] = [base, a, b].map(|content| format.to_text(content).unwrap());
        let deadline = Instant::now() + Duration::from_secs(60);
        let [one, other] = [[&*base, &a, &b], [&base, &b, &a]].map(|sides| {
            let Merged { text, conflicts } = merge(format, sides, &[], deadline);
            conflicts.is_empty().then(|| format.to_value(text).unwrap())
        });
        assert_eq!(one, other);
        one
    }

    #[test]
    fn text_keeps_both_changes_or_clashes() {
        let cases = [
            (["a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n"], Some("A\nb\nC\n")),
            (["a\nb\n", "A\nb\n", "a\nB\n"], Some("A\nB\n")),
            (["a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n"], Some("A\nb\nC\n")),
            (["a\nb\n", "a\nx\nb\n", "a\nB\n"], Some("a\nx\nB\n")),
            (["a\nb", "a\nb\nc", "a\nB"], Some("a\nB\nc")),
            (["a\nb\nc\n", "a\nc\n", "a\nb\nc\nd\n"], Some("a\nc\nd\n")),
            (["a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "a\nb\nC\n"], Some("A\nb\nC\n")),
            (["a\r\nb", "A\r\nb", "a\r\nb\r\nc"], Some("A\r\nb\r\nc")),
            (["a\nb", "a\nb\n", "A\nb"], Some("A\nb\n")),
            (["a\nb\nc\n", "A\nB\nc\n", "a\nB\nC\n"], Some("A\nB\nC\n")),
            (["a\nb\n", "a\nx\n", "a\ny\n"], None),
            (["a\nb\nc\n", "a\nc\n", "a\nB\nc\n"], None),
            (["a\n", "a\nx\n", "a\ny\n"], None),
            (["a\nb\nc\nd\n", "a\nd\n", "a\nb\nx\nc\nd\n"], None),
        ];
        for (sides, merged) in cases {
            assert_eq!(
                check(Format::Text, sides.map(Value::from)),
                merged.map(Value::from),
                "{sides:?}"
            );
        }
    }

    /// The text for each of `current`, `yours` and `both`, at the one place that clashes.
    fn settled(format: Format, sides: [&str; 3]) -> [String; 3] {
        [Choice::Current, Choice::Yours, Choice::Both].map(|choice| {
            let merged = merge(format, sides, &[choice], Instant::now() + Duration::from_secs(60));
            assert_eq!(merged.conflicts.len(), 1, "{sides:?}");
            merged.text
        })
    }

    #[test]
    fn a_choice_keeps_every_change_that_did_not_clash() {
        let cases = [
            (
                ["milk\neggs", "milk\neggs\nbread", "milk\neggs\ntea"],
                ["milk\neggs\nbread", "milk\neggs\ntea", "milk\neggs\nbread\ntea"],
            ),
            (
                ["1\n2\n3\n", "1 A\n2 A\n3\n", "1\n2 B\n3 B\n"],
                ["1 A\n2 A\n3 B\n", "1 A\n2 B\n3 B\n", "1 A\n2 A\n2 B\n3 B\n"],
            ),
            (
                ["1\n2\n3\n", "new\n1 A\n2 A\n3\n", "1\n2 B\n"],
                ["new\n1 A\n2 A\n", "new\n1 A\n2 B\n", "new\n1 A\n2 A\n2 B\n"],
            ),
            (
                ["a\n", "a\n#\nx\n.\n", "a\n#\ny\n.\n"],
                ["a\n#\nx\n.\n", "a\n#\ny\n.\n", "a\n#\nx\ny\n.\n"],
            ),
        ];
        for (sides, expected) in cases {
            assert_eq!(settled(Format::Text, sides), expected);
        }
    }

    #[test]
    fn a_choice_in_a_long_text_keeps_a_distant_edit() {
        let base: String = (0..6_000).map(|number| format!("line {number}\n")).collect();
        let distant = base.replace("line 5900\n", "far\n");
        let [current, yours] = [&distant, &base].map(|text| text.replacen("line 9", "near", 1));
        let yours = yours.replace("near", "mine");
        let [_, kept, _] = settled(Format::Text, [&base, &current, &yours]);
        assert_eq!(kept, distant.replacen("line 9", "mine", 1));
    }

    #[test]
    fn json_keeps_both_only_as_items_of_a_list() {
        let values = |sides| {
            settled(Format::Json, sides).map(|text| serde_json::from_str::<Value>(&text).unwrap())
        };
        assert_eq!(
            values(["[1]", "[1,2]", "[1,3]"]),
            [json!([1, 2]), json!([1, 3]), json!([1, 2, 3])]
        );
        let sides = [r#"{"a":1}"#, r#"{"a":2,"b":1}"#, r#"{"a":3}"#];
        assert_eq!(values(sides)[..2], [json!({"a": 2, "b": 1}), json!({"a": 3, "b": 1})]);
        assert!(merge(Format::Json, sides, &[], Instant::now()).conflicts[0].holds_one);
    }

    #[test]
    fn json_merges_by_field_and_by_item() {
        let cases = [
            (
                json!([{"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 1, "b": 2}]),
                Some(json!({"a": 2, "b": 2})),
            ),
            (json!([{"a": 1}, {}, {"a": 1, "b": null}]), Some(json!({"b": null}))),
            (json!([[1, 2, 3], [0, 1, 2, 3], [1, 2, 4]]), Some(json!([0, 1, 2, 4]))),
            (
                json!([[{"a": 1, "b": 1}], [{"a": 2, "b": 1}], [{"a": 1, "b": 2}]]),
                Some(json!([{"a": 2, "b": 2}])),
            ),
            (json!([{"a": 1}, {"a": 2}, {"a": 3}]), None),
            (json!([{"a": {"b": 1}}, {}, {"a": {"b": 2}}]), None),
            (json!([{"a": 1}, {}, {"a": null}]), None),
            (json!([[1], [1, 2], [1, 3]]), None),
        ];
        for (sides, merged) in cases {
            assert_eq!(
                check(Format::Json, serde_json::from_value(sides.clone()).unwrap()),
                merged,
                "{sides}"
            );
        }
    }
}
