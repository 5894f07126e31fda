//! Patterns over time, for one key: so many in a window, a sequence, and an absence.

use byline_types::Timestamp;
use byline_types::id::EntryId;
use serde::{Deserialize, Serialize};

use super::When;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MatchedEntry {
    pub id: EntryId,
    pub ts: Timestamp,
}

/// What has been seen so far. A sequence has a run for each length, the one that began latest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress(Vec<Vec<MatchedEntry>>);

impl Progress {
    /// Takes in an entry, and gives the entries of the pattern if that completes it.
    ///
    /// `matches` says whether the entry matches one of the rule's matchers, given the first of the run.
    pub fn take_in<E>(
        &mut self,
        when: &When,
        entry: MatchedEntry,
        mut matches: impl FnMut(usize, Option<EntryId>) -> Result<bool, E>,
    ) -> Result<Option<Vec<MatchedEntry>>, E> {
        let Some(within) = when.within else {
            return Ok(matches(0, None)?.then(|| vec![entry]));
        };
        let is_recent = |seen: &MatchedEntry| entry.ts < seen.ts + within.0;
        self.0.resize(when.then.len() + 1, Vec::new());
        let mut complete = None;
        if let Some(count) = when.count {
            let seen = &mut self.0[0];
            seen.retain(is_recent);
            seen.extend(matches(0, None)?.then_some(entry));
            complete = (seen.len() >= count).then(|| std::mem::take(seen));
        } else if when.unless.is_some() {
            let waiting = &mut self.0[0];
            match waiting.first().copied() {
                Some(first) if !is_recent(&first) => complete = Some(std::mem::take(waiting)),
                Some(first) if matches(1, Some(first.id))? => waiting.clear(),
                _ => {}
            }
            if waiting.is_empty() && matches(0, None)? {
                waiting.push(entry);
            }
        } else {
            for length in (1..self.0.len()).rev() {
                let Some(first) = self.0[length - 1].first().copied().filter(is_recent) else {
                    continue;
                };
                if matches(length, Some(first.id))? {
                    self.0[length] = [&self.0[length - 1][..], &[entry]].concat();
                }
            }
            complete = self.0.pop().filter(|whole| !whole.is_empty());
            if complete.is_some() {
                self.0.clear();
            } else if matches(0, None)? {
                self.0[0] = vec![entry];
            }
        }
        Ok(complete)
    }

    /// When what has been seen stops mattering, or an absence is complete. `None` if it is empty.
    pub fn due(&self, when: &When) -> Option<Timestamp> {
        Some(self.0.iter().flatten().map(|seen| seen.ts).max()? + when.within?.0)
    }

    /// The pattern that is complete because its time has passed, which only an absence can be.
    pub fn expire(self, when: &When) -> Option<Vec<MatchedEntry>> {
        when.unless.as_ref().and(self.0.into_iter().next()).filter(|waiting| !waiting.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use byline_types::time::MINUTE;

    /// Each letter is an entry, a minute after the last: `a` matches `when`, and `b` and `c` its
    /// sequels. The result has the minutes of each complete pattern.
    fn check(pattern: &str, entries: &str, expected: &[&[u128]]) {
        let when: When = toml::from_str(&format!("on = 'chat'\nwithin = '4m'\n{pattern}")).unwrap();
        let (mut progress, mut found) = (Progress::default(), Vec::new());
        for (letter, minute) in entries.bytes().zip(0u32..) {
            let entry = MatchedEntry {
                id: u128::from(minute).into(),
                ts: Timestamp::EPOCH + MINUTE * minute,
            };
            let matches = |part, _| Ok::<_, ()>(usize::from(letter) == usize::from(b'a') + part);
            found.extend(progress.take_in(&when, entry, matches).unwrap());
        }
        found.extend(progress.expire(&when));
        let found: Vec<Vec<_>> =
            found.iter().map(|run| run.iter().map(|seen| seen.id).collect()).collect();
        let expected: Vec<Vec<EntryId>> =
            expected.iter().map(|run| run.iter().map(|id| (*id).into()).collect()).collect();
        assert_eq!(found, expected, "{entries}");
    }

    #[test]
    fn a_count_slides_and_uses_each_entry_once() {
        check("count = 3", "aaaa", &[&[0, 1, 2]]);
        check("count = 3", "a..aaa", &[&[3, 4, 5]]);
        check("count = 3", "a.a.a.a", &[]);
    }

    #[test]
    fn a_sequence_is_in_order_and_in_time() {
        let sequence = "then = [{on = 'chat'}, {on = 'chat'}]";
        check(sequence, "abcc", &[&[0, 1, 2]]);
        check(sequence, "acb", &[]);
        check(sequence, "ab..c", &[]);
        check(sequence, "a.a.bc", &[&[2, 4, 5]]);
    }

    #[test]
    fn an_absence_ends_only_with_an_answer_in_time() {
        let absence = "unless = {on = 'chat'}";
        check(absence, "a..b", &[]);
        check(absence, "aa..b", &[&[0]]);
        check(absence, "aba", &[&[2]]);
    }
}
