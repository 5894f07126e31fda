//! The entries that match a search, newest first. An import is not in the log in the order of its
//! own date, so the index gives imports and the rest as two lists, which are merged here.

use std::collections::VecDeque;
use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

use byline_core::search::Term;
use byline_store::Tx;
use byline_types::Timestamp;
use byline_types::entry::Entry;
use byline_types::id::Seq;

use crate::kernel::Result;

const FETCH: usize = 256;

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

pub(super) struct Matches<'a, 'c> {
    tx: &'a Tx<'c>,
    terms: &'a [Term],
    since: Option<Timestamp>,
    /// Where each list's next fetch begins, if it has more.
    logged_before: Option<Seq>,
    imported_before: Option<(Timestamp, Seq)>,
    /// Each fetch of imports sorts them all, so each takes more than the last.
    imports_to_fetch: usize,
    logged: VecDeque<Seq>,
    imported: VecDeque<(Timestamp, Seq)>,
    newest_logged: Option<Entry>,
}

impl<'a, 'c> Matches<'a, 'c> {
    pub(super) fn new(tx: &'a Tx<'c>, terms: &'a [Term], period: Period, after: Place) -> Self {
        let end = (period.until.unwrap_or(Timestamp::from_millis(i64::MAX)), 0);
        Self {
            tx,
            terms,
            since: period.since,
            logged_before: Some(after.logged),
            imported_before: Some(after.imported.unwrap_or(end)),
            imports_to_fetch: FETCH,
            logged: VecDeque::new(),
            imported: VecDeque::new(),
            newest_logged: None,
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<Entry>> {
        if self.newest_logged.is_none() {
            self.newest_logged = self.next_logged()?;
        }
        if let Some(before) = self.imported_before.filter(|_| self.imported.is_empty()) {
            let limit = self.imports_to_fetch;
            self.imported = self.tx.search_imports(self.terms, self.since, before, limit)?.into();
            self.imported_before = self.imported.get(limit - 1).copied();
            self.imports_to_fetch *= 4;
        }
        let newest_logged = self.newest_logged.as_ref().map(|entry| entry.ts);
        match self.imported.pop_front_if(|(date, _)| Some(*date) > newest_logged) {
            Some((_, seq)) => self.entry(seq),
            None => Ok(self.newest_logged.take()),
        }
    }

    fn next_logged(&mut self) -> Result<Option<Entry>> {
        if let Some(before) = self.logged_before.filter(|_| self.logged.is_empty()) {
            self.logged = self.tx.search(self.terms, before, FETCH)?.into();
            self.logged_before = self.logged.get(FETCH - 1).copied();
        }
        self.logged.pop_front().map_or(Ok(None), |seq| self.entry(seq))
    }

    fn entry(&self, seq: Seq) -> Result<Option<Entry>> {
        Ok(self.tx.entry_at(seq)?.map(|entry| entry.parse()).transpose()?)
    }
}
