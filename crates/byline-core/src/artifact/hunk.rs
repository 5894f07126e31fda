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

pub(super) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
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
    TextDiff::configure()
        .deadline(deadline)
        .diff_lines(old, &*new)
        .unified_diff()
        .header(old_label, new_label)
        .to_string()
}
