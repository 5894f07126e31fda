//! The index of the log's newest entries, which is held in memory until it is filed in one batch.
//!
//! So an append writes no page of an index. Whatever this lacks is read from the entries' rows.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::{ControlFlow, RangeInclusive};

use byline_types::Timestamp;
use byline_types::id::{PrincipalId, ResourceId, Seq, ThreadId};
use parking_lot::{RwLock, RwLockReadGuard};

use super::entry::Staged;
use crate::sql::{Connection, Field, Row};
use crate::{Result, WorkspaceKey};

/// Finding where a time begins in the log reads at most this many entries.
pub(crate) const SPAN_ENTRIES: Seq = 256;

/// What entries can be looked up by. A principal is an author, or whom one acts for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Thread(ThreadId),
    Principal(PrincipalId),
    Action(Cow<'static, str>),
    Both(PrincipalId, Cow<'static, str>),
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Thread(id) => id.fmt(f),
            Self::Principal(id) => id.fmt(f),
            Self::Action(action) => action.fmt(f),
            Self::Both(id, action) => write!(f, "{id} {action}"),
        }
    }
}

/// What the index takes from an entry.
pub(crate) struct Facets {
    pub seq: Seq,
    pub ts: Timestamp,
    thread: Option<ThreadId>,
    about: Option<ResourceId>,
    principals: [Option<PrincipalId>; 2],
    action: Cow<'static, str>,
}

impl Facets {
    pub(crate) fn of(staged: &Staged) -> Self {
        Self {
            seq: staged.entry.seq,
            ts: staged.ts,
            thread: staged.entry.thread,
            about: staged.entry.about,
            principals: [Some(staged.author), staged.acting_for],
            action: staged.action.as_str().into(),
        }
    }

    /// Goes through the stored entries in a range.
    pub(crate) fn read(
        connection: &mut Connection,
        workspace: WorkspaceKey,
        seqs: RangeInclusive<Seq>,
        mut each: impl FnMut(Self),
    ) -> Result<()> {
        let sql = "SELECT seq, ts, thread_id, resource_id, author_id, acting_for, action FROM entries \
                   WHERE workspace = ? AND seq BETWEEN ? AND ? ORDER BY seq";
        let params = [workspace.to_value(), seqs.start().to_value(), seqs.end().to_value()];
        connection.each_row(sql, &params, &mut |row| {
            each(Self::from_row(row)?);
            Ok(ControlFlow::Continue(()))
        })
    }

    /// A damaged id is left out, so that it does not stop the rest from being indexed.
    fn from_row(mut row: Row) -> Result<Self> {
        Ok(Self {
            seq: row.take()?,
            ts: row.take().unwrap_or_default(),
            thread: row.take().ok(),
            about: row.take().ok(),
            principals: [row.take().ok(), row.take().ok()],
            action: row.take::<String>().unwrap_or_default().into(),
        })
    }

    pub(crate) fn terms(&self) -> impl Iterator<Item = Term> {
        let [author, asker] = self.principals;
        let principals = author.into_iter().chain(asker.filter(|_| asker != author));
        let by =
            principals.flat_map(|id| [Term::Principal(id), Term::Both(id, self.action.clone())]);
        by.chain(self.thread.map(Term::Thread)).chain([Term::Action(self.action.clone())])
    }

    /// The thread that it is in, or else about.
    fn stirs(&self) -> Option<ThreadId> {
        self.thread.or(if let Some(ResourceId::Thread(id)) = self.about { Some(id) } else { None })
    }
}

/// The times of some entries in a row. A clock may be set back, so the log is not in their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TimeSpan {
    pub first_seq: Seq,
    pub last_seq: Seq,
    pub earliest: Timestamp,
    pub latest: Timestamp,
}

/// The index of all the entries past some `seq`, up to `through`.
#[derive(Clone, Default)]
pub(crate) struct Index {
    pub through: Seq,
    pub postings: HashMap<Term, Vec<Seq>>,
    pub spans: Vec<TimeSpan>,
    /// The latest entry in or about each thread.
    pub activity: HashMap<ThreadId, Seq>,
}

impl Index {
    /// Takes in the next entry, unless it has it already.
    pub(crate) fn add(&mut self, facets: Facets) {
        let Facets { seq, ts, .. } = facets;
        if seq <= self.through {
            return;
        }
        self.through = seq;
        facets.terms().for_each(|term| self.postings.entry(term).or_default().push(seq));
        self.activity.extend(facets.stirs().map(|thread| (thread, seq)));
        match self.spans.last_mut().filter(|span| seq - span.first_seq < SPAN_ENTRIES) {
            Some(span) => {
                (span.earliest, span.latest) = (span.earliest.min(ts), span.latest.max(ts));
                span.last_seq = seq;
            }
            None => self.spans.push(TimeSpan {
                first_seq: seq,
                last_seq: seq,
                earliest: ts,
                latest: ts,
            }),
        }
    }
}

/// The index of the committed entries past `filed`. It only grows, so it serves every snapshot that
/// has the same `filed`, and may reach beyond one's head.
pub(crate) struct Unfiled {
    pub filed: Seq,
    index: RwLock<Index>,
}

impl Unfiled {
    pub(crate) fn after(filed: Seq) -> Self {
        Self { filed, index: RwLock::new(Index { through: filed, ..Index::default() }) }
    }

    /// Takes in the entries of a commit that began at `after`, if nothing is missing before them.
    pub(crate) fn extend(&self, after: Seq, staged: &[Staged]) {
        let mut index = self.index.write();
        if index.through >= after {
            staged.iter().for_each(|row| index.add(Facets::of(row)));
        }
    }

    pub(crate) fn term_count(&self) -> usize {
        self.index.read().postings.len()
    }

    /// The index, once it reaches `head`, which is committed.
    pub(crate) fn up_to(
        &self,
        head: Seq,
        connection: &mut Connection,
        workspace: WorkspaceKey,
    ) -> Result<RwLockReadGuard<'_, Index>> {
        loop {
            let index = self.index.read();
            let missing = index.through + 1..=head;
            if missing.is_empty() {
                return Ok(index);
            }
            // No lock is held meanwhile, since a commit would have to wait for it.
            drop(index);
            let mut found = Vec::new();
            Facets::read(connection, workspace, missing, |facets| found.push(facets))?;
            let mut index = self.index.write();
            found.into_iter().for_each(|facets| index.add(facets));
            index.through = index.through.max(head);
        }
    }
}
