//! Where two sequences differ.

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

/// A diff in the form that `patch` reads. It is empty if the texts are equal.
pub fn unified_diff(
    (old_label, old): (&str, &str),
    (new_label, new): (&str, &str),
    deadline: Instant,
) -> String {
    TextDiff::configure()
        .deadline(deadline)
        .diff_lines(old, new)
        .unified_diff()
        .header(old_label, new_label)
        .to_string()
}
