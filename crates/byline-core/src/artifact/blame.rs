//! Who wrote each line. A line changes hands when its words do, and not when only its ending does.

use std::time::Instant;

use super::delta::{Delta, Piece};
use super::hunk::{kept_lines, lines, words};

/// The lines of a text, each with its credit, followed through a series of deltas.
pub struct Blame<C> {
    lines: Vec<(Box<str>, C)>,
    deadline: Instant,
}

impl<C: Copy + PartialEq> Blame<C> {
    pub fn new(deadline: Instant) -> Self {
        Self { lines: Vec::new(), deadline }
    }

    /// Takes in the next version, whose new lines go to `credit`. `None` if the delta does not fit.
    pub fn advance(&mut self, delta: &Delta, credit: C) -> Option<()> {
        let mut old = std::mem::take(&mut self.lines).into_iter().peekable();
        self.lines.reserve(old.len());
        // The old lines that are not kept whole, and the text that stands in their place.
        let (mut replaced, mut text) = (Vec::new(), String::new());
        let (mut line_at, mut added) = (0, delta.text.as_str());
        for (index, piece) in delta.pieces.iter().enumerate() {
            let (mut from, end) = match *piece {
                Piece::Kept(from, len) => (from, from + len),
                Piece::New(len) => {
                    let (new, rest) = added.split_at_checked(len)?;
                    text.push_str(new);
                    added = rest;
                    continue;
                }
            };
            let is_last = index + 1 == delta.pieces.len();
            while from < end {
                let (line, _) = old.peek()?;
                let line_end = line_at + line.len();
                let is_whole = from == line_at
                    && line_end <= end
                    && (text.is_empty() || text.ends_with('\n'))
                    && (is_last || line.ends_with('\n'));
                if !is_whole && from < line_end {
                    text.push_str(
                        line.get(from.checked_sub(line_at)?..end.min(line_end) - line_at)?,
                    );
                }
                if line_end > end {
                    break;
                }
                if is_whole {
                    self.rewrite(&mut replaced, &mut text, credit);
                    self.lines.extend(old.next());
                } else {
                    replaced.extend(old.next());
                }
                (from, line_at) = (from.max(line_end), line_end);
            }
        }
        replaced.extend(old);
        self.rewrite(&mut replaced, &mut text, credit);
        Some(())
    }

    /// Adds the lines of `text`, which stands in the place of `replaced`, and empties both.
    fn rewrite(&mut self, replaced: &mut Vec<(Box<str>, C)>, text: &mut String, credit: C) {
        if !text.is_empty() {
            let old: Vec<_> = replaced.iter().map(|(line, _)| words(line)).collect();
            let kept = kept_lines(&old, &text.lines().collect::<Vec<_>>(), self.deadline);
            let credits = kept.into_iter().map(|from| from.map_or(credit, |from| replaced[from].1));
            self.lines.extend(lines(text).into_iter().map(Box::from).zip(credits));
            text.clear();
        }
        replaced.clear();
    }

    /// For a version that someone changed while accepting it: of the lines that went to `proposer`,
    /// gives `accepter` those that the proposal, made from `base`, did not add in that place.
    pub fn amend(&mut self, [base, proposed]: [&str; 2], proposer: C, accepter: C) {
        let [base, proposed] = [base, proposed].map(|text| text.lines().collect::<Vec<_>>());
        let in_base = kept_lines(&base, &proposed, self.deadline);
        let accepted: Vec<_> = self.lines().map(|(line, _)| line).collect();
        let in_proposal = kept_lines(&proposed, &accepted, self.deadline);
        for ((_, credit), from) in self.lines.iter_mut().zip(in_proposal) {
            if *credit == proposer && from.is_none_or(|from| in_base[from].is_some()) {
                *credit = accepter;
            }
        }
    }

    /// Each line of the latest version, without its ending.
    pub fn lines(&self) -> impl Iterator<Item = (&str, C)> {
        self.lines.iter().map(|(line, credit)| (words(line), *credit))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use proptest::prelude::*;

    use super::*;

    fn blame(versions: &[&str]) -> Blame<usize> {
        let deadline = Instant::now() + Duration::from_secs(60);
        let mut blame = Blame::new(deadline);
        for (number, (old, new)) in [""].iter().chain(versions).zip(versions).enumerate() {
            blame.advance(&Delta::between(old, new, deadline), number).unwrap();
        }
        blame
    }

    fn credits(blame: &Blame<usize>) -> Vec<usize> {
        blame.lines().map(|(_, credit)| credit).collect()
    }

    #[test]
    fn a_line_belongs_to_the_last_version_that_changed_its_words() {
        let cases: &[(&[&str], &[usize])] = &[
            (&["a\nb\nc\n", "a\nB\nc\n", "z\na\nB\nc\n"], &[2, 0, 1, 0]),
            (&["a\nb\nc\n", "a\nc\n"], &[0, 0]),
            (&["x\ndo not ship\ny\n", "x\ndo ship\ny\n"], &[0, 1, 0]),
            (&["ship it not\n", "ship it\n"], &[1]),
            (&["not ok\n", "new\nok\n"], &[1, 1]),
            (&["ab\n", "a\nb\n"], &[1, 1]),
            (&["Deploy on Friday.", "Deploy on Friday.\nThen rest."], &[0, 1]),
            (&["Deploy on Friday.", "Deploy on Friday. Not."], &[1]),
            (&["a\nb\n", "a\nb"], &[0, 0]),
            (&["a\nb", "a"], &[0]),
            (&["a\r\nb\r\nc\r\n", "a\nB\nc\n", "a\r\nB\r\nc\r\nd"], &[0, 1, 0, 2]),
        ];
        for (versions, expected) in cases {
            assert_eq!(credits(&blame(versions)), *expected, "{versions:?}");
        }
    }

    #[test]
    fn an_accepter_has_the_lines_that_they_added_though_the_same_stand_elsewhere() {
        let (base, proposed) = ("TODO\nplan\n", "TODO\nplan\nship\nend\n");
        let mut blame = blame(&[base, "TODO\nplan\nship\nend\nTODO\nship\n"]);
        blame.amend([base, proposed], 1, 9);
        assert_eq!(credits(&blame), [0, 0, 1, 1, 9, 9]);
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn blame_holds_the_lines_of_the_latest_version(
            versions in prop::collection::vec("([aé😀]{0,2}(\n|\r\n)?){0,8}", 1..6),
        ) {
            let versions: Vec<_> = versions.iter().map(String::as_str).collect();
            let blame = blame(&versions);
            let lines: Vec<_> = blame.lines().map(|(line, _)| line).collect();
            prop_assert_eq!(lines, versions.last().unwrap().lines().collect::<Vec<_>>());
        }
    }
}
