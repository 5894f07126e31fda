//! Three-way merging. Both sides' changes are kept, or the places where they clash are returned.

use std::hash::Hash;
use std::ops::Range;
use std::time::Instant;

use byline_types::api::{Conflict, Format};
use serde_json::{Map, Value};

use super::hunk::{Hunk, hunks, lines};

/// Merges `yours` into `current`, where both were made from `base`.
pub fn merge(
    format: Format,
    [base, current, yours]: [&str; 3],
    deadline: Instant,
) -> Result<String, Vec<Conflict>> {
    if base == current || current == yours {
        return Ok(yours.into());
    }
    let mut merger = Merger { deadline, conflicts: Vec::new() };
    let as_json = |text| serde_json::from_str::<Value>(text).ok();
    let merged = match format {
        Format::Json => {
            let sides = [base, current, yours].map(as_json);
            format!(
                "{:#}\n",
                merger.value("", sides.each_ref().map(Option::as_ref)).unwrap_or_default()
            )
        }
        _ => merger.text([base, current, yours]),
    };
    if merger.conflicts.is_empty() { Ok(merged) } else { Err(merger.conflicts) }
}

struct Merger {
    deadline: Instant,
    conflicts: Vec<Conflict>,
}

const BASE: usize = 0;
const CURRENT: usize = 1;
const YOURS: usize = 2;

/// A stretch of a merged sequence.
enum Region {
    /// These items of one of the three sequences.
    Settled(usize, Range<usize>),
    /// What each of the three has at a place that both sides changed.
    Clash([Range<usize>; 3]),
}

impl Merger {
    fn text(&mut self, sides: [&str; 3]) -> String {
        // With every line ended, a last line is like any other, and cannot be joined to an insertion.
        let ended = sides.map(|text| format!("{text}\n"));
        let sides = ended.each_ref().map(|text| lines(text));
        let mut merged = String::new();
        for region in regions(sides.each_ref().map(Vec::as_slice), self.deadline) {
            match region {
                Region::Settled(side, range) => merged.extend(sides[side][range].iter().copied()),
                Region::Clash(ranges) => {
                    let [base, current, yours] = [BASE, CURRENT, YOURS]
                        .map(|side| Some(sides[side][ranges[side].clone()].concat().into()));
                    self.conflicts.push(Conflict {
                        line: Some(ranges[CURRENT].start + 1),
                        path: None,
                        base,
                        current,
                        yours,
                    });
                }
            }
        }
        merged.pop();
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
            _ => {
                self.clash(path, sides.map(Option::<&Value>::cloned));
                None
            }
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
                        stretches => self.clash(&path, stretches.map(|items| Some(items.into()))),
                    }
                }
            }
        }
        merged.into()
    }

    fn clash(&mut self, path: &str, [base, current, yours]: [Option<Value>; 3]) {
        self.conflicts.push(Conflict { line: None, path: Some(path.into()), base, current, yours });
    }
}

/// Lines up both sides' changes along the base.
fn regions<T: Eq + Hash>(sides: [&[T]; 3], deadline: Instant) -> Vec<Region> {
    let changes_of = |side: usize| {
        hunks(sides[BASE], sides[side], deadline).into_iter().map(move |hunk| (side, hunk))
    };
    let mut changes: Vec<_> = changes_of(CURRENT).chain(changes_of(YOURS)).collect();
    changes.sort_by_key(|(_, hunk)| (hunk.old.start, hunk.old.end));

    let mut regions = Vec::new();
    let mut changes = changes.into_iter().peekable();
    let mut at = 0;
    while let Some(first) = changes.next() {
        let mut span = first.1.old.clone();
        let mut group = vec![first];
        // Changes that only touch are independent, unless both insert at one point.
        while let Some(next) =
            changes.next_if(|(_, hunk)| hunk.old.start < span.end || hunk.old == span)
        {
            span.end = span.end.max(next.1.old.end);
            group.push(next);
        }
        regions.push(Region::Settled(BASE, at..span.start));
        at = span.end;
        regions.push(match [CURRENT, YOURS].map(|side| stretch(&group, side, &span)) {
            [Some(current), Some(yours)]
                if sides[CURRENT][current.clone()] != sides[YOURS][yours.clone()] =>
            {
                Region::Clash([span, current, yours])
            }
            [Some(current), _] => Region::Settled(CURRENT, current),
            [None, yours] => Region::Settled(YOURS, yours.unwrap_or_default()),
        });
    }
    regions.push(Region::Settled(BASE, at..sides[BASE].len()));
    regions
}

/// What `side` has in place of the base's `span`, if it changed anything there.
fn stretch(group: &[(usize, Hunk)], side: usize, span: &Range<usize>) -> Option<Range<usize>> {
    let own = || group.iter().filter(|(of, _)| *of == side).map(|(_, hunk)| hunk);
    let (first, last) = (own().next()?, own().next_back()?);
    Some(first.new.start - (first.old.start - span.start)..last.new.end + (span.end - last.old.end))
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
            merge(format, sides, deadline).ok().map(|text| format.to_value(text).unwrap())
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
