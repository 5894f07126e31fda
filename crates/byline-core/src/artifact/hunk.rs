//! Where two sequences differ.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::Hash;
use std::ops::Range;
use std::time::Instant;

use similar::{Algorithm, DiffTag, TextDiff};

/// The items at `old` became those at `new`.
#[derive(Clone, Debug)]
pub(super) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Comparing takes about 50 bytes for each line. Past this many, what lies between the first change
/// and the last is taken as one.
const MOST_LINES: usize = 1_100_000;
/// The unchanged lines that a diff shows around a change.
const CONTEXT: usize = 3;

pub(super) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub(super) fn count_lines(text: &str) -> usize {
    memchr::memchr_iter(b'\n', text.as_bytes()).count()
}

pub(super) fn has_too_many_lines(text: &str) -> bool {
    text.len() > MOST_LINES && count_lines(text) > MOST_LINES
}

/// Some versions of a text, without the lines at each end that they share, if they are long.
pub(super) struct Focus<'t, const N: usize> {
    pub before: &'t str,
    pub middles: [&'t str; N],
    pub after: &'t str,
}

impl<'t, const N: usize> Focus<'t, N> {
    pub(super) fn on(texts: [&'t str; N]) -> Self {
        let first = texts[0];
        if texts.iter().all(|text| count_lines(text) < MOST_LINES / 10) {
            return Self { before: "", middles: texts, after: "" };
        }
        let shared = |a: &str| a.bytes().zip(first.bytes()).take_while(|(a, b)| a == b).count();
        let same = texts.map(shared).into_iter().min().unwrap_or(0);
        let start = memchr::memrchr_iter(b'\n', &first.as_bytes()[..same]).nth(CONTEXT);
        let start = start.map_or(0, |end| end + 1);

        let shared = |a: &str| {
            a[start..]
                .bytes()
                .rev()
                .zip(first[start..].bytes().rev())
                .take_while(|(a, b)| a == b)
                .count()
        };
        let same = texts.map(shared).into_iter().min().unwrap_or(0);
        let end = memchr::memchr_iter(b'\n', &first.as_bytes()[first.len() - same..]).nth(CONTEXT);
        let end = end.map_or(0, |end| same - end - 1);
        Self {
            before: &first[..start],
            middles: texts.map(|text| &text[start..text.len() - end]),
            after: &first[first.len() - end..],
        }
    }

    pub(super) fn is_too_wide(&self) -> bool {
        self.middles.into_iter().any(has_too_many_lines)
    }
}

/// The hunks in order, with at least one equal item between any two.
pub(super) fn hunks<T: Eq + Hash>(old: &[T], new: &[T], deadline: Instant) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for operation in
        similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(deadline))
    {
        let (old_end, new_end) =
            (old_at + operation.old_range().len(), new_at + operation.new_range().len());
        match hunks.last_mut() {
            _ if operation.tag() == DiffTag::Equal => {}
            Some(last) if last.old.end == old_at => {
                (last.old.end, last.new.end) = (old_end, new_end)
            }
            _ => hunks.push(Hunk { old: old_at..old_end, new: new_at..new_end }),
        }
        (old_at, new_at) = (old_end, new_end);
    }
    hunks
}

/// A line without its ending, which is no part of what its author wrote.
pub(super) fn words(line: &str) -> &str {
    line.strip_suffix("\r\n").or(line.strip_suffix('\n')).unwrap_or(line)
}

/// How a text ends its lines, going by the first.
pub(super) fn line_ending(text: &str) -> &'static str {
    let first = text.split_inclusive('\n').next().unwrap_or_default();
    if first.ends_with("\r\n") { "\r\n" } else { "\n" }
}

/// For each line of `new`, the line of `old` that it continues, if there is one.
pub(super) fn kept_lines(old: &[&str], new: &[&str], deadline: Instant) -> Vec<Option<usize>> {
    // A diff may slide an addition past lines like its own, though those came first.
    let first = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    if first > 0 {
        let rest = kept_lines(&old[first..], &new[first..], deadline).into_iter();
        return (0..first).map(Some).chain(rest.map(|from| Some(from? + first))).collect();
    }
    // Comparing texts that share nothing takes longest.
    let known: HashSet<_> = old.iter().collect();
    if !new.iter().any(|line| known.contains(line)) {
        return vec![None; new.len()];
    }
    let (mut kept, mut at) = (Vec::with_capacity(new.len()), 0);
    for hunk in hunks(old, new, deadline) {
        kept.extend((at..hunk.old.start).map(Some));
        kept.extend(hunk.new.map(|_| None));
        at = hunk.old.end;
    }
    kept.extend((at..old.len()).map(Some));
    kept
}

/// How many lines have to be removed from `old` or added to it to make `new`.
pub fn distance(old: &str, new: &str, deadline: Instant) -> usize {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    hunks(&old, &new, deadline).iter().map(|hunk| hunk.old.len() + hunk.new.len()).sum()
}

/// A diff in the form that `patch` reads. It leaves out a change of line endings, which would
/// otherwise bury the change of words.
pub fn unified_diff(
    (old_label, old): (&str, &str),
    (new_label, new): (&str, &str),
    deadline: Instant,
) -> String {
    let ending = line_ending(old);
    let new = match line_ending(new) {
        own if own != ending && old.contains('\n') => Cow::Owned(new.replace(own, ending)),
        _ => Cow::Borrowed(new),
    };
    let focus = Focus::on([old, &new]);
    let ([old, new], skipped) = (focus.middles, count_lines(focus.before));
    if focus.is_too_wide() {
        return format!("--- {old_label}\n+++ {new_label}\n{}", one_hunk(old, new, skipped));
    }
    let diff = TextDiff::configure().deadline(deadline).diff_lines(old, new);
    let diff = diff.unified_diff().context_radius(CONTEXT).header(old_label, new_label).to_string();
    if skipped == 0 {
        diff
    } else {
        diff.split_inclusive('\n').map(|line| moved_down(line, skipped)).collect()
    }
}

/// Removes all of `old` and adds all of `new`, after some lines.
fn one_hunk(old: &str, new: &str, skipped: usize) -> String {
    let place = |text: &str| {
        format!("{},{}", skipped + usize::from(!text.is_empty()), text.lines().count())
    };
    let mut hunk = format!("@@ -{} +{} @@\n", place(old), place(new));
    for (sign, text) in [("-", old), ("+", new)] {
        text.split_inclusive('\n').for_each(|line| hunk.extend([sign, line]));
        if !hunk.ends_with('\n') {
            hunk.push_str("\n\\ No newline at end of file\n");
        }
    }
    hunk
}

/// A line of a diff, with larger line numbers if it begins a hunk.
fn moved_down(line: &str, by: usize) -> Cow<'_, str> {
    let moved = |place: &str| {
        let (start, count) = place.split_at(place.find(',').unwrap_or(place.len()));
        Some(format!("{}{count}", start.parse::<usize>().ok()? + by))
    };
    let heading = || {
        let (old, new) = line.strip_prefix("@@ -")?.strip_suffix(" @@\n")?.split_once(" +")?;
        Some(format!("@@ -{} +{} @@\n", moved(old)?, moved(new)?))
    };
    heading().map_or(line.into(), Cow::Owned)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn diff(old: &str, new: &str) -> String {
        unified_diff(("a", old), ("b", new), Instant::now() + Duration::from_secs(60))
    }

    #[test]
    fn a_change_among_millions_of_lines_keeps_its_line_numbers() {
        let around = |word: &str| format!("{0}{word}\n{0}", "x\n".repeat(MOST_LINES));
        let heading = format!("@@ -{0},7 +{0},7 @@", MOST_LINES - 2);
        let expected = format!("--- a\n+++ b\n{heading}\n x\n x\n x\n-old\n+new\n x\n x\n x\n");
        assert_eq!(diff(&around("old"), &around("new")), expected);
    }

    #[test]
    fn changes_that_are_too_many_lines_apart_are_one_hunk() {
        let between = |word: &str| format!("{word}\n{}{word}", "\n".repeat(MOST_LINES));
        let (diff, lines) = (diff(&between("old"), &between("new")), MOST_LINES + 2);
        assert!(diff.starts_with(&format!("--- a\n+++ b\n@@ -1,{lines} +1,{lines} @@\n-old\n-\n")));
        assert!(diff.ends_with("+\n+new\n\\ No newline at end of file\n"));
    }
}
