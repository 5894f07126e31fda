//! Who wrote each line. A line changes hands when its words do, and not when only its ending does.

use std::ops::Range;
use std::rc::Rc;
use std::time::Instant;

use super::delta::{Delta, Piece};
use super::hunk::{has_too_many_lines, kept_lines};

/// The lines of a text, each with its credit, followed through a series of deltas. A delta costs as
/// much as the lines that it touches, however long the text is.
pub struct Blame<C> {
    blocks: Vec<Block<C>>,
    deadline: Instant,
}

/// Whole lines in a row that have one credit.
#[derive(Clone)]
struct Block<C> {
    source: Rc<str>,
    range: Range<usize>,
    credit: C,
}

impl<C: Copy> Block<C> {
    fn text(&self) -> &str {
        &self.source[self.range.clone()]
    }

    fn lines(&self) -> impl Iterator<Item = (&str, C)> {
        self.text().lines().map(|line| (line, self.credit))
    }

    /// Takes the first `len` bytes off.
    fn split_off(&mut self, len: usize) -> Option<Self> {
        let range = self.range.start..self.range.start + len;
        self.range.start = range.end;
        (len > 0).then(|| Self { range, ..self.clone() })
    }
}

/// Gives the lines of `text` these credits.
fn blocks<C: Copy + PartialEq>(text: &str, credits: impl Iterator<Item = C>) -> Vec<Block<C>> {
    let (source, mut blocks, mut at) = (Rc::<str>::from(text), Vec::<Block<C>>::new(), 0);
    for (line, credit) in text.split_inclusive('\n').zip(credits) {
        let range = at..at + line.len();
        at = range.end;
        match blocks.last_mut() {
            Some(last) if last.credit == credit => last.range.end = range.end,
            _ => blocks.push(Block { source: Rc::clone(&source), range, credit }),
        }
    }
    blocks
}

/// Makes each line in which a delta begins or ends keeping text a block of its own.
fn isolate<C: Copy>(blocks: Vec<Block<C>>, pieces: &[Piece]) -> Vec<Block<C>> {
    let cuts = pieces.iter().flat_map(|piece| match *piece {
        Piece::Kept(from, len) => vec![from, (from + len).saturating_sub(1)],
        Piece::New(_) => Vec::new(),
    });
    let (mut cuts, mut split, mut at) = (cuts.peekable(), Vec::with_capacity(blocks.len()), 0);
    for mut block in blocks {
        while let Some(cut) = cuts.next_if(|cut| *cut < at + block.range.len()) {
            let Some(cut) = cut.checked_sub(at) else { continue };
            let (before, after) = block.text().as_bytes().split_at(cut);
            let start = before.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            let rest =
                after.iter().position(|byte| *byte == b'\n').map_or(after.len(), |end| end + 1);
            split.extend(block.split_off(start));
            split.extend(block.split_off(cut + rest - start));
            at += cut + rest;
        }
        at += block.range.len();
        split.extend((!block.range.is_empty()).then_some(block));
    }
    split
}

impl<C: Copy + PartialEq> Blame<C> {
    pub fn new(deadline: Instant) -> Self {
        Self { blocks: Vec::new(), deadline }
    }

    /// Takes in the next version, whose new lines go to `credit`. `None` if the delta does not fit.
    pub fn advance(&mut self, delta: &Delta, credit: C) -> Option<()> {
        let mut old =
            isolate(std::mem::take(&mut self.blocks), &delta.pieces).into_iter().peekable();
        // The old blocks that are not kept whole, and the text that stands in their place.
        let (mut replaced, mut text) = (Vec::new(), String::new());
        let (mut block_at, mut added) = (0, delta.text.as_str());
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
                let block = old.peek()?.text();
                let block_end = block_at + block.len();
                let is_whole = from == block_at
                    && block_end <= end
                    && match block.ends_with('\n') {
                        true => text.is_empty() || text.ends_with('\n'),
                        // A delta matches an unended line only with the last, whichever it became.
                        false => text.is_empty() && is_last,
                    };
                if !is_whole && from < block_end {
                    text.push_str(
                        block.get(from.checked_sub(block_at)?..end.min(block_end) - block_at)?,
                    );
                }
                if block_end > end {
                    break;
                }
                if is_whole {
                    self.rewrite(&mut replaced, &mut text, credit);
                    self.blocks.extend(old.next());
                } else {
                    replaced.extend(old.next());
                }
                (from, block_at) = (from.max(block_end), block_end);
            }
        }
        replaced.extend(old);
        self.rewrite(&mut replaced, &mut text, credit);
        Some(())
    }

    /// Adds the lines of `text`, which stands in the place of `replaced`, and empties both.
    fn rewrite(&mut self, replaced: &mut Vec<Block<C>>, text: &mut String, credit: C) {
        let old_text = replaced.iter().map(Block::text).collect::<String>();
        if old_text.is_empty() || has_too_many_lines(&old_text) || has_too_many_lines(text) {
            self.blocks.extend(blocks(text, std::iter::repeat(credit)));
        } else if !text.is_empty() {
            let (old, credits): (Vec<_>, Vec<_>) = replaced.iter().flat_map(Block::lines).unzip();
            let kept = kept_lines(&old, &text.lines().collect::<Vec<_>>(), self.deadline);
            let credits = kept.into_iter().map(|from| from.map_or(credit, |from| credits[from]));
            self.blocks.extend(blocks(text, credits));
        }
        text.clear();
        replaced.clear();
    }

    /// For a version that someone changed while accepting it: of the lines that went to `proposer`,
    /// gives `accepter` those that the proposal, made from `base`, did not add in that place.
    pub fn amend(&mut self, [base, proposed]: [&str; 2], proposer: C, accepter: C) {
        let text: String = self.blocks.iter().map(Block::text).collect();
        if [base, proposed, &text].into_iter().any(has_too_many_lines) {
            let proposed = self.blocks.iter_mut().filter(|block| block.credit == proposer);
            return proposed.for_each(|block| block.credit = accepter);
        }
        let [base, proposed] = [base, proposed].map(|text| text.lines().collect::<Vec<_>>());
        let in_base = kept_lines(&base, &proposed, self.deadline);
        let (accepted, credits): (Vec<_>, Vec<_>) = self.lines().unzip();
        let in_proposal = kept_lines(&proposed, &accepted, self.deadline);
        let credits = credits.into_iter().zip(in_proposal).map(|(credit, from)| {
            let was_proposed = from.is_some_and(|from| in_base[from].is_none());
            if credit == proposer && !was_proposed { accepter } else { credit }
        });
        self.blocks = blocks(&text, credits);
    }

    /// The latest version, in stretches of whole lines.
    pub fn stretches(&self) -> impl Iterator<Item = (&str, C)> {
        self.blocks.iter().map(|block| (block.text(), block.credit))
    }

    /// Each line of the latest version, without its ending.
    fn lines(&self) -> impl Iterator<Item = (&str, C)> {
        self.blocks.iter().flat_map(Block::lines)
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
            (&["a\nend", "a\nend\nb\nend"], &[0, 0, 1, 1]),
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
