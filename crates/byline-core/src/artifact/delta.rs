//! A version, as pieces of the one before it and pieces of new text.

use std::ops::Range;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::hunk::{hunks, lines};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Piece {
    /// A start and a length in the version before, in bytes. Starts only ever rise.
    Kept(usize, usize),
    /// This many bytes of new text.
    New(usize),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Delta {
    pub pieces: Vec<Piece>,
    /// All the new text, end to end.
    pub text: String,
}

impl Delta {
    pub fn between(old: &str, new: &str, deadline: Instant) -> Self {
        let (old_lines, new_lines) = (lines(old), lines(new));
        let (old_starts, new_starts) = (starts(&old_lines), starts(&new_lines));
        let mut delta = Self::default();
        let mut kept_from = 0;
        for hunk in hunks(&old_lines, &new_lines, deadline) {
            let removed = old_starts[hunk.old.start]..old_starts[hunk.old.end];
            let added = &new[new_starts[hunk.new.start]..new_starts[hunk.new.end]];
            let (before, after) = unchanged_ends(&old[removed.clone()], added);
            delta.keep(kept_from..removed.start + before);
            delta.add(&added[before..added.len() - after]);
            kept_from = removed.end - after;
        }
        delta.keep(kept_from..old.len());
        delta
    }

    fn keep(&mut self, range: Range<usize>) {
        self.pieces.extend((!range.is_empty()).then_some(Piece::Kept(range.start, range.len())));
    }

    fn add(&mut self, text: &str) {
        self.pieces.extend((!text.is_empty()).then_some(Piece::New(text.len())));
        self.text.push_str(text);
    }
}

fn starts(lines: &[&str]) -> Vec<usize> {
    let ends = lines.iter().scan(0, |at, line| {
        *at += line.len();
        Some(*at)
    });
    [0].into_iter().chain(ends).collect()
}

/// How many bytes at each end of changed lines need not be stored again, so that a small edit to
/// a very long line is small. The first and last line each keep some new text, for blame to find.
fn unchanged_ends(old: &str, new: &str) -> (usize, usize) {
    let new_lines = lines(new);
    let (Some(first), Some(last)) = (new_lines.first(), new_lines.last()) else { return (0, 0) };
    let before = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let before = new.floor_char_boundary(before.min(first.len() - 1));
    let after =
        old[before..].bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
    let after = after.min(last.len() - 1).min(new.len() - before - 1);
    (before, new.len() - new.ceil_char_boundary(new.len() - after))
}

/// A stretch of the text that one source contributed.
#[derive(Clone, Copy)]
struct Span {
    source: usize,
    start: usize,
    len: usize,
}

/// Follows where each byte of a text came from, through a series of deltas, without any text.
#[derive(Default)]
pub struct Blame {
    spans: Vec<Span>,
    sources: usize,
}

impl Blame {
    /// Takes in the next version. Versions are counted from 0.
    pub fn advance(&mut self, pieces: &[Piece]) {
        let mut old = std::mem::take(&mut self.spans).into_iter().peekable();
        let (mut old_at, mut new_at) = (0, 0);
        for piece in pieces {
            match *piece {
                Piece::New(len) => {
                    self.spans.push(Span { source: self.sources, start: new_at, len });
                    new_at += len;
                }
                Piece::Kept(from, len) => {
                    while let Some(span) = old.peek() {
                        let (start, end) = (from.max(old_at), (from + len).min(old_at + span.len));
                        if start < end {
                            self.spans.push(Span {
                                start: span.start + start - old_at,
                                len: end - start,
                                ..*span
                            });
                        }
                        if old_at + span.len > from + len {
                            break;
                        }
                        old_at += span.len;
                        old.next();
                    }
                }
            }
        }
        self.sources += 1;
    }

    /// Each line of the latest version, with the last version that touched it.
    pub fn lines<'a>(&self, text: &'a str) -> Vec<(usize, &'a str)> {
        let mut spans = self.spans.iter();
        let (mut source, mut covered, mut at) = (0, 0, 0);
        let blame_line = |line: &'a str| {
            let mut latest = if covered > at { source } else { 0 };
            at += line.len();
            while covered < at
                && let Some(span) = spans.next()
            {
                (source, covered) = (span.source, covered + span.len);
                latest = latest.max(source);
            }
            (latest, line)
        };
        lines(text).into_iter().map(blame_line).collect()
    }
}

/// Applies deltas to `base` in turn, copying the text only once. `None` if they do not fit it.
pub fn rebuild(base: &str, deltas: &[Delta]) -> Option<String> {
    let mut origins = Blame::default();
    origins.advance(&[Piece::New(base.len())]);
    deltas.iter().for_each(|delta| origins.advance(&delta.pieces));
    let text_of = |span: &Span| {
        let source = span.source.checked_sub(1).map_or(base, |index| &deltas[index].text);
        source.get(span.start..span.start + span.len)
    };
    Some(origins.spans.iter().map(text_of).collect::<Option<Vec<_>>>()?.concat())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;

    use super::*;

    fn deltas(versions: &[&str]) -> Vec<Delta> {
        let deadline = Instant::now() + Duration::from_secs(60);
        let before = [""].iter().chain(versions);
        before.zip(versions).map(|(old, new)| Delta::between(old, new, deadline)).collect()
    }

    fn blame(versions: &[&str]) -> Vec<usize> {
        let mut blame = Blame::default();
        deltas(versions).iter().for_each(|delta| blame.advance(&delta.pieces));
        blame.lines(versions.last().unwrap()).into_iter().map(|(version, _)| version).collect()
    }

    #[test]
    fn a_line_belongs_to_the_last_version_that_touched_it() {
        assert_eq!(blame(&["a\nb\nc\n", "a\nB\nc\n", "z\na\nB\nc\n"]), [2, 0, 1, 0]);
        assert_eq!(blame(&["a\nb\nc\n", "a\nc\n"]), [0, 0]);
        assert_eq!(blame(&["x\ndo not ship\ny\n", "x\ndo ship\ny\n"]), [0, 1, 0]);
        assert_eq!(blame(&["not ok\n", "new\nok\n"]), [1, 1]);
    }

    #[test]
    fn a_small_edit_to_one_long_line_is_small() {
        let long = "word ".repeat(10_000);
        assert_eq!(deltas(&[&format!("{long}a{long}"), &format!("{long}b{long}")])[1].text, "b");
    }

    #[test]
    fn past_the_deadline_a_delta_is_coarse_and_still_right() {
        let text =
            |step: usize| (0..20_000).map(|n| format!("{}\n", n * step % 997)).collect::<String>();
        let delta = Delta::between(&text(3), &text(7), Instant::now());
        assert_eq!(rebuild(&text(3), &[delta]), Some(text(7)));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn deltas_rebuild_every_version(versions in prop::collection::vec("[abéè😀😁\n\n]{0,24}", 1..8)) {
            let versions: Vec<_> = versions.iter().map(String::as_str).collect();
            let deltas = deltas(&versions);
            for (index, version) in versions.iter().enumerate() {
                prop_assert_eq!(rebuild("", &deltas[..=index]), Some(version.to_string()));
            }
        }
    }
}
