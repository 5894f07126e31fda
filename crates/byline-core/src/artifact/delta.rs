//! A version, as pieces of the one before it and pieces of new text.

use std::ops::Range;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::hunk::{Focus, hunks, lines};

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
        let focus = Focus::on([old, new]);
        let split = |middle| if focus.is_too_wide() { vec![middle] } else { lines(middle) };
        let [old_lines, new_lines] = focus.middles.map(split);
        let [old_starts, new_starts] =
            [&old_lines, &new_lines].map(|lines| starts(focus.before.len(), lines));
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

    /// The delta that these pieces describe, given the whole text that they make.
    pub fn within(whole: &str, pieces: Vec<Piece>) -> Option<Self> {
        let (mut text, mut at) = (String::new(), 0);
        for piece in &pieces {
            let (Piece::Kept(_, len) | Piece::New(len)) = *piece;
            if let Piece::New(_) = piece {
                text.push_str(whole.get(at..at + len)?);
            }
            at += len;
        }
        Some(Self { pieces, text })
    }

    fn keep(&mut self, range: Range<usize>) {
        self.pieces.extend((!range.is_empty()).then_some(Piece::Kept(range.start, range.len())));
    }

    fn add(&mut self, text: &str) {
        self.pieces.extend((!text.is_empty()).then_some(Piece::New(text.len())));
        self.text.push_str(text);
    }
}

fn starts(first: usize, lines: &[&str]) -> Vec<usize> {
    let ends = lines.iter().scan(first, |at, line| {
        *at += line.len();
        Some(*at)
    });
    [first].into_iter().chain(ends).collect()
}

/// How many bytes at each end of changed lines need not be stored again, so that a small edit to
/// a very long line is small.
fn unchanged_ends(old: &str, new: &str) -> (usize, usize) {
    let before = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let before = new.floor_char_boundary(before);
    let (old_rest, new_rest) = (old[before..].bytes().rev(), new[before..].bytes().rev());
    let after = old_rest.zip(new_rest).take_while(|(a, b)| a == b).count();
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
struct Origins {
    spans: Vec<Span>,
    sources: usize,
}

impl Origins {
    /// Takes in the next version. Versions are counted from 0.
    fn advance(&mut self, pieces: &[Piece]) {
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
}

/// Applies deltas to `base` in turn, copying the text only once. `None` if they do not fit it.
pub fn rebuild(base: &str, deltas: &[Delta]) -> Option<String> {
    let mut origins = Origins::default();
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

    #[test]
    fn a_small_edit_among_millions_of_lines_is_small() {
        let around = |word: &str| format!("{0}{word}\n{0}", "\n".repeat(1_200_000));
        let deltas = deltas(&[&around("a"), &around("b")]);
        assert_eq!((&*deltas[1].text, rebuild("", &deltas)), ("b", Some(around("b"))));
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
