//! The entries that match a search, newest first. An import is not in the log in the order of its
//! own date, so the index gives imports and the rest as two lists, which are merged here.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt;
use std::num::ParseIntError;
use std::ops::Range;
use std::str::FromStr;

use byline_core::search::Term;
use byline_store::tables::{ArtifactRow, ThreadRow};
use byline_store::{SearchFilter, Tx};
use byline_types::Timestamp;
use byline_types::entry::Entry;
use byline_types::id::{ResourceId, Seq, ThreadId};

use crate::kernel::Result;

const LARGEST_FETCH: usize = 4_096;
const PASSES_FOR_A_GRANT: usize = 6;
/// The index takes longer for each match the more grants it is told of.
const MOST_GRANTS: usize = 2_000;

/// From `since` on, and before `until`.
#[derive(Clone, Copy)]
pub(crate) struct Period {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

impl Period {
    pub(crate) fn holds(self, time: Timestamp) -> bool {
        Some(time) >= self.since && self.until.is_none_or(|until| time < until)
    }
}

/// The last entry that has been passed in each list. It travels as `SEQ` or `SEQ_DATE_SEQ`.
#[derive(Clone, Copy)]
pub(super) struct Place {
    logged: Seq,
    imported: Option<(Timestamp, Seq)>,
}

impl Default for Place {
    fn default() -> Self {
        Self { logged: Seq::MAX, imported: None }
    }
}

impl Place {
    pub(super) fn pass(&mut self, entry: &Entry) {
        match entry.imported_from() {
            Some(date) => self.imported = Some((date, entry.seq)),
            None => self.logged = entry.seq,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.logged)?;
        self.imported.map_or(Ok(()), |(date, seq)| write!(f, "_{}_{seq}", date.millis()))
    }
}

impl FromStr for Place {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        Ok(match text.split('_').collect::<Vec<_>>()[..] {
            [logged, date, seq] => Self {
                logged: logged.parse()?,
                imported: Some((Timestamp::from_millis(date.parse()?), seq.parse()?)),
            },
            _ => Self { logged: text.parse()?, imported: None },
        })
    }
}

/// Gives the private things that the searcher has grants on, or `None` if they need none.
pub(super) type Granted<'a> = &'a dyn Fn() -> Result<Option<Vec<ResourceId>>>;

/// How the private matches that the searcher has no grant on are left out.
///
/// Telling the index of each grant costs as much as passing over a few matches. So it is told only
/// once so many have been passed over that this would have been cheaper.
enum Sieve<'a> {
    /// No private match has come yet.
    Unread(Granted<'a>),
    Here {
        granted: HashSet<ResourceId>,
        passed_over: usize,
    },
    NotNeeded,
}

pub(super) struct Matches<'a, 'c> {
    tx: &'a Tx<'c>,
    filter: SearchFilter,
    sieve: Sieve<'a>,
    grants_on: HashMap<ThreadId, Option<ResourceId>>,
    since: Option<Timestamp>,
    /// What is left of each list beyond what has been fetched.
    logged_within: Range<Seq>,
    imported_before: Option<(Timestamp, Seq)>,
    /// Each fetch takes more than the last, since that of imports sorts them all.
    logged_to_fetch: usize,
    imports_to_fetch: usize,
    logged: VecDeque<Seq>,
    imported: VecDeque<(Timestamp, Seq)>,
    newest_logged: Option<Entry>,
}

impl<'a, 'c> Matches<'a, 'c> {
    /// `wanted` is about how many will be taken.
    pub(super) fn new(
        tx: &'a Tx<'c>,
        terms: &[Term],
        (period, after): (Period, Place),
        wanted: usize,
        granted: Granted<'a>,
    ) -> Result<Self> {
        let end = (period.until.unwrap_or(Timestamp::from_millis(i64::MAX)), 0);
        let within = tx.seqs_between(period.since, period.until)?;
        // An index of another log is about to be emptied.
        let terms = if tx.indexed_through()?.is_some() { terms } else { &[] };
        Ok(Self {
            tx,
            filter: tx.search_filter(terms)?,
            sieve: Sieve::Unread(granted),
            grants_on: HashMap::new(),
            since: period.since,
            logged_within: within.start..within.end.min(after.logged),
            imported_before: Some(after.imported.unwrap_or(end)),
            logged_to_fetch: 4 * wanted,
            imports_to_fetch: 4 * wanted,
            logged: VecDeque::new(),
            imported: VecDeque::new(),
            newest_logged: None,
        })
    }

    pub(super) fn next(&mut self) -> Result<Option<Entry>> {
        loop {
            if self.newest_logged.is_none() {
                self.newest_logged = self.next_logged()?;
            }
            if let Some(before) = self.imported_before.filter(|_| self.imported.is_empty()) {
                let limit = self.imports_to_fetch;
                self.imported =
                    self.tx.search_imports(&self.filter, self.since, before, limit)?.into();
                self.imported_before = self.imported.get(limit - 1).copied();
                self.imports_to_fetch *= 4;
            }
            let newest_logged = self.newest_logged.as_ref().map(|entry| entry.ts);
            let Some((_, seq)) =
                self.imported.pop_front_if(|(date, _)| Some(*date) > newest_logged)
            else {
                return Ok(self.newest_logged.take());
            };
            if let Some(entry) = self.entry(seq)? {
                return Ok(Some(entry));
            }
        }
    }

    fn next_logged(&mut self) -> Result<Option<Entry>> {
        loop {
            if self.logged.is_empty() {
                let limit = self.logged_to_fetch;
                self.logged =
                    self.tx.search(&self.filter, self.logged_within.clone(), limit)?.into();
                self.logged_within.end = self.logged.get(limit - 1).copied().unwrap_or(0);
                self.logged_to_fetch = LARGEST_FETCH.min(limit * 2);
            }
            let Some(seq) = self.logged.pop_front() else { return Ok(None) };
            if let Some(entry) = self.entry(seq)? {
                return Ok(Some(entry));
            }
        }
    }

    /// `None` for something private that the searcher has no grant on.
    fn entry(&mut self, seq: Seq) -> Result<Option<Entry>> {
        let Some(stored) = self.tx.entry_at(seq)? else { return Ok(None) };
        let grants_on = match (stored.about, stored.thread) {
            (Some(ResourceId::Artifact(id)), _) => self.tx.require::<ArtifactRow>(id)?.grants_on(),
            (Some(ResourceId::Thread(id)), _) | (_, Some(id)) => self.grants_on(id)?,
            _ => None,
        };
        let may_pass = grants_on.map_or(Ok(true), |private| self.sift(private))?;
        Ok(may_pass.then(|| stored.parse()).transpose()?)
    }

    fn grants_on(&mut self, thread: ThreadId) -> Result<Option<ResourceId>> {
        if let Some(known) = self.grants_on.get(&thread) {
            return Ok(*known);
        }
        let grants_on = self.tx.require::<ThreadRow>(thread)?.grants_on();
        self.grants_on.insert(thread, grants_on);
        Ok(grants_on)
    }

    fn sift(&mut self, private: ResourceId) -> Result<bool> {
        if let Sieve::Unread(granted) = self.sieve {
            let here =
                |granted| Sieve::Here { granted: HashSet::from_iter(granted), passed_over: 0 };
            self.sieve = granted()?.map_or(Sieve::NotNeeded, here);
        }
        let Sieve::Here { granted, passed_over } = &mut self.sieve else { return Ok(true) };
        if granted.contains(&private) {
            return Ok(true);
        }
        *passed_over += 1;
        if *passed_over == 1 + PASSES_FOR_A_GRANT * granted.len() && granted.len() <= MOST_GRANTS {
            self.filter.keep_to(granted.iter().copied());
            if let Some(next) = self.logged.drain(..).next() {
                self.logged_within.end = next + 1;
            }
        }
        Ok(false)
    }
}
