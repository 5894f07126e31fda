//! Lines up two sides' changes to a sequence along the base that both began with.

use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;
use std::ops::Range;
use std::time::Instant;

use super::hunk::{Hunk, hunks};

pub(super) const BASE: usize = 0;
pub(super) const CURRENT: usize = 1;
pub(super) const YOURS: usize = 2;

/// Past this many pairs of an old item and a new one, a hunk's items are paired in order.
const MOST_PAIRS: usize = 10_000;

/// A stretch of a merged sequence.
pub(super) enum Region {
    /// These items of one of the three sequences.
    Settled(usize, Range<usize>),
    /// What each of the three has at a place that both sides changed.
    Clash([Range<usize>; 3]),
}

/// One side's change.
type Change = (usize, Hunk);

/// A clash holds only the items that both sides changed, so that choosing one side there loses
/// nothing else of the other's.
pub(super) fn regions<T: Eq + Hash + Display>(sides: [&[T]; 3], deadline: Instant) -> Vec<Region> {
    let changes = [CURRENT, YOURS].into_iter().flat_map(|side| {
        hunks(sides[BASE], sides[side], deadline).into_iter().map(move |hunk| (side, hunk))
    });
    let (mut regions, mut at) = (Vec::new(), 0);
    for (span, group) in overlapping(changes.collect()) {
        regions.push(Region::Settled(BASE, at..span.start));
        at = span.end;
        match region(sides, span, &group) {
            settled @ Region::Settled(..) => regions.push(settled),
            Region::Clash(_) => {
                let items = group.iter().flat_map(|(side, hunk)| {
                    let items = by_item(hunk, sides[BASE], sides[*side], deadline);
                    items.into_iter().map(|hunk| (*side, hunk))
                });
                let groups = overlapping(items.collect()).into_iter();
                regions.extend(groups.map(|(span, group)| region(sides, span, &group)));
            }
        }
    }
    regions.push(Region::Settled(BASE, at..sides[BASE].len()));
    regions
}

/// Changes that only touch are independent, unless both insert at one point.
fn overlapping(mut changes: Vec<Change>) -> Vec<(Range<usize>, Vec<Change>)> {
    changes.sort_by_key(|(_, hunk)| (hunk.old.start, hunk.old.end));
    let mut groups: Vec<(Range<usize>, Vec<Change>)> = Vec::new();
    for (side, hunk) in changes {
        match groups.last_mut() {
            Some((span, group)) if hunk.old.start < span.end || hunk.old == *span => {
                span.end = span.end.max(hunk.old.end);
                group.push((side, hunk));
            }
            _ => groups.push((hunk.old.clone(), vec![(side, hunk)])),
        }
    }
    groups
}

fn region<T: Eq>(sides: [&[T]; 3], span: Range<usize>, group: &[Change]) -> Region {
    match [CURRENT, YOURS].map(|side| stretch(group, side, &span)) {
        [Some(current), Some(yours)]
            if sides[CURRENT][current.clone()] != sides[YOURS][yours.clone()] =>
        {
            Region::Clash([span, current, yours])
        }
        [Some(current), _] => Region::Settled(CURRENT, current),
        [None, yours] => Region::Settled(YOURS, yours.unwrap_or_default()),
    }
}

/// What `side` has in place of the base's `span`, if it changed anything there.
fn stretch(group: &[Change], side: usize, span: &Range<usize>) -> Option<Range<usize>> {
    let own = || group.iter().filter(|(of, _)| *of == side).map(|(_, hunk)| hunk);
    let (first, last) = (own().next()?, own().next_back()?);
    Some(first.new.start - (first.old.start - span.start)..last.new.end + (span.end - last.old.end))
}

/// Splits a hunk into a change for each old item, and an insertion between each two. An empty one
/// counts too, so that what the other side inserts in the middle of this rewrite clashes with it.
fn by_item<T: Display>(hunk: &Hunk, base: &[T], side: &[T], deadline: Instant) -> Vec<Hunk> {
    let successors = successors(&base[hunk.old.clone()], &side[hunk.new.clone()], deadline);
    let (mut items, mut at) = (Vec::new(), hunk.new.start);
    for (old, successor) in hunk.old.clone().zip(successors) {
        let new = successor.map_or(at..at, |index| {
            let start = hunk.new.start + index;
            start..start + 1
        });
        if old > hunk.old.start || at < new.start {
            items.push(Hunk { old: old..old, new: at..new.start });
        }
        at = new.end;
        items.push(Hunk { old: old..old + 1, new });
    }
    if at < hunk.new.end {
        items.push(Hunk { old: hunk.old.end..hunk.old.end, new: at..hunk.new.end });
    }
    items
}

/// For each old item, the new one that it became. Those that share most words are paired.
fn successors<T: Display>(old: &[T], new: &[T], deadline: Instant) -> Vec<Option<usize>> {
    if old.len() * new.len() > MOST_PAIRS || Instant::now() > deadline {
        return (0..old.len()).map(|index| (index < new.len()).then_some(index)).collect();
    }
    let words = |item: &T| -> HashSet<String> {
        let text = item.to_string().to_lowercase();
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.take(64).map(String::from).collect()
    };
    let [old, new] = [old, new].map(|items| items.iter().map(words).collect::<Vec<_>>());
    // The best score for the items from each pair on. Any pair scores more than none.
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    let paired = |best: &[Vec<usize>], from: usize, to: usize| {
        1 + 100 * old[from].intersection(&new[to]).count() + best[from + 1][to + 1]
    };
    for from in (0..old.len()).rev() {
        for to in (0..new.len()).rev() {
            best[from][to] =
                paired(&best, from, to).max(best[from + 1][to]).max(best[from][to + 1]);
        }
    }
    let (mut successors, mut from, mut to) = (vec![None; old.len()], 0, 0);
    while from < old.len() && to < new.len() {
        if best[from][to] == paired(&best, from, to) {
            successors[from] = Some(to);
            (from, to) = (from + 1, to + 1);
        } else if best[from][to] == best[from + 1][to] {
            from += 1;
        } else {
            to += 1;
        }
    }
    successors
}
