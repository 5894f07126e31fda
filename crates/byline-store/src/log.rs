//! The log: appending stamped, chained entries, and reading them back.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock};

use byline_access::{Action, Writers, writers};
use byline_core::batch::NewEntry;
use byline_core::hash_chain::{self, Hash, Salt};
use byline_types::api::{AuditQuery, Order};
use byline_types::entry::{ERASED_PAYLOAD, Entry, EntryKind, Envelope, Payload};
use byline_types::id::{EntryId, PrincipalId, ResourceId, Seq, ThreadId};
use byline_types::{Timestamp, limits};

use crate::sql::{Connection, Field, Query, Row, Value};
use crate::{Result, Tx, WorkspaceKey, Writer};

/// An entry as the bytes that every reader is served.
#[derive(Clone, Debug)]
pub struct StoredEntry {
    pub seq: Seq,
    pub thread: Option<ThreadId>,
    pub about: Option<ResourceId>,
    pub json: Arc<String>,
    payload_at: usize,
}

impl StoredEntry {
    pub fn id(&self) -> Result<EntryId> {
        Ok(self.parse()?.id)
    }

    fn payload_json(&self) -> &str {
        &self.json[self.payload_at..self.json.len() - 1]
    }

    /// The payload's kind, with nothing parsed. It is always the payload's first field.
    pub fn kind(&self) -> EntryKind {
        EntryKind::of(self.kind_name())
    }

    pub fn kind_name(&self) -> &str {
        let rest = self.payload_json().strip_prefix(r#"{"type":""#).unwrap_or_default();
        rest.split('"').next().unwrap_or_default()
    }

    pub fn payload(&self) -> Result<Payload> {
        Ok(serde_json::from_str(self.payload_json())?)
    }

    pub fn parse(&self) -> Result<Entry> {
        Ok(serde_json::from_str(&self.json)?)
    }

    fn take(row: &mut Row) -> Result<Self> {
        let place = (row.take()?, row.take()?, row.take()?);
        Ok(Self::join(place, &row.lend()?, &row.lend()?))
    }

    /// Puts the payload inside the envelope, with neither serialized again.
    pub(crate) fn join(
        (seq, thread, about): (Seq, Option<ThreadId>, Option<ResourceId>),
        envelope: &str,
        payload: &str,
    ) -> Self {
        let open = envelope.strip_suffix('}').unwrap_or(envelope);
        let json = [open, r#","payload":"#, payload, "}"].concat();
        Self { seq, thread, about, payload_at: json.len() - payload.len() - 1, json: json.into() }
    }
}

/// Where an entry goes, and what led to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub thread: Option<ThreadId>,
    pub about: Option<ResourceId>,
    pub cause: Option<EntryId>,
}

/// An entry that is chained, and waits to be inserted.
pub(crate) struct Staged {
    pub entry: StoredEntry,
    author: PrincipalId,
    acting_for: Option<PrincipalId>,
    action: &'static str,
    ts: Timestamp,
    envelope: String,
    new: NewEntry,
    salt: Salt,
    hash: Hash,
}

impl Writer<'_, '_> {
    /// Appends an entry. Its author is the permit's: there is no way to name another.
    pub fn append(&self, placement: Placement, new: NewEntry) -> Result<(EntryId, StoredEntry)> {
        let Placement { thread, about, cause } = placement;
        self.check_writes(&new.kind, Writers::of_entry(EntryKind::of(&new.kind), new.tier))?;
        self.permit.check_covers(&new.kind, &[thread.map(Into::into), about])?;
        let (ts, stamp) = (self.tx.now(), self.permit.stamp());
        let mut state = self.tx.state.borrow_mut();
        let seq = state.head.seq + 1;
        let id = EntryId::new(seq, rand::random());
        let envelope = serde_json::to_string(&Envelope {
            id,
            seq,
            ts,
            thread_id: thread,
            resource_id: about.map(|id| id.to_string()),
            stamp: stamp.clone(),
            cause_id: cause,
        })?;
        let salt: Salt = rand::random();
        let action = Action::from(self.permit.action()).as_str();
        let hash = hash_chain::link(
            &state.head.hash,
            &envelope,
            action,
            &hash_chain::digest(&salt, &new.json),
        );
        let entry = StoredEntry::join((seq, thread, about), &envelope, &new.json);
        (state.head.seq, state.head.hash) = (seq, hash);
        let (author, acting_for) = (stamp.author_id, stamp.acting_for);
        state.staged.push(Staged {
            entry: entry.clone(),
            author,
            acting_for,
            action,
            ts,
            envelope,
            new,
            salt,
            hash,
        });
        Ok((id, entry))
    }

    /// Moves the numbering past every entry that a restore may have lost, so that no `seq` names two
    /// entries. Nothing says how many there were, or how often this backup has been restored before.
    /// So the next number comes from the clock, which counts faster than any workspace writes.
    pub fn skip_lost_numbers(&self) -> Result<()> {
        const ENTRIES_A_MILLISECOND: i64 = 100;
        const YEAR_2026: i64 = 1_767_225_600_000;
        self.check_writes("the log's numbering", writers![RestoreBackup])?;
        let by_clock = (self.tx.now().millis() - YEAR_2026) * ENTRIES_A_MILLISECOND;
        let head = &mut self.tx.state.borrow_mut().head;
        head.seq = by_clock.max(head.seq);
        Ok(())
    }

    /// Erases a payload and its salt, and keeps their digest so that the chain still holds.
    pub fn erase_payload(&self, entry: &StoredEntry) -> Result<()> {
        let seq = entry.seq;
        self.check_writes("a payload's erasure", writers![; Redacted])?;
        let sql = "SELECT seal, payload FROM entries WHERE workspace = ? AND seq = ? AND kind <> ?";
        let params = [seq.to_value(), Value::Text(EntryKind::Erased.as_str().into())];
        let digests = self.tx.rows(sql, &params, |mut row| {
            Ok(hash_chain::digest(&row.take::<Salt>()?, &row.take::<String>()?))
        })?;
        for digest in digests {
            let sql = "UPDATE entries SET payload = ?, kind = ?, seal = ? WHERE workspace = ? AND seq = ?";
            let (payload, kind) = (
                Value::Text(ERASED_PAYLOAD.into()),
                Value::Text(EntryKind::Erased.as_str().into()),
            );
            let workspace = self.tx.workspace();
            let params = [payload, kind, digest.to_value(), workspace.to_value(), seq.to_value()];
            self.tx.with_connection(|connection| connection.execute(sql, &params))?;
        }
        self.unindex(seq)
    }

    /// Ends a redaction. Readers' caches are dropped, as for a change of access, and what has been
    /// erased leaves the search index's pages and, after the commit, SQLite's write-ahead log.
    pub fn purge(&self) -> Result<()> {
        self.check_writes("a purge", writers![; Redacted])?;
        self.tx.change_access();
        self.tx.with_connection(|connection| {
            connection.note_erasure();
            Ok(())
        })?;
        self.purge_index()
    }
}

/// Inserts of a few fixed sizes, so that each is prepared once and a batch takes few round trips.
static INSERTS: LazyLock<[(usize, String); 4]> = LazyLock::new(|| {
    [64, 16, 4, 1].map(|size| {
        let rows = vec!["(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"; size].join(", ");
        let sql = format!(
            "INSERT INTO entries (workspace, seq, thread_id, resource_id, author_id, acting_for, \
             action, kind, ts, envelope, payload, seal, hash) VALUES {rows}"
        );
        (size, sql)
    })
});

pub(crate) fn insert(
    connection: &mut Connection,
    workspace: WorkspaceKey,
    mut staged: &[Staged],
) -> Result<()> {
    for (size, sql) in &*INSERTS {
        while let Some((chunk, rest)) = staged.split_at_checked(*size) {
            let values = chunk.iter().flat_map(|row| {
                [
                    workspace.to_value(),
                    row.entry.seq.to_value(),
                    row.entry.thread.to_value(),
                    row.entry.about.to_value(),
                    row.author.to_value(),
                    row.acting_for.to_value(),
                    Value::Text(row.action.into()),
                    row.new.kind.to_value(),
                    row.ts.to_value(),
                    row.envelope.to_value(),
                    row.new.json.to_value(),
                    row.salt.to_value(),
                    row.hash.to_value(),
                ]
            });
            connection.execute(sql, &values.collect::<Vec<_>>())?;
            staged = rest;
        }
    }
    Ok(())
}

/// Which entries to read, and from which end.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub thread: Option<ThreadId>,
    pub order: Order,
    /// Begin past this `seq`, in the scan's direction.
    pub after: Option<Seq>,
    /// Leave out this `seq` and those below it.
    pub beyond: Option<Seq>,
    pub about: Option<ResourceId>,
    pub kind: Option<EntryKind>,
    pub since: Option<Timestamp>,
    /// Leave out what was stored from this time on, but for imports, whose own dates may be earlier.
    pub until: Option<Timestamp>,
}

/// An entry, with the action that the gate allowed for it.
pub struct Stamped {
    pub entry: StoredEntry,
    pub action: String,
}

const COLUMNS: &str = "seq, thread_id, resource_id, envelope, payload";
const FIRST_FETCH: usize = 16;
const LARGEST_FETCH: usize = 1024;

/// The condition for being past a `seq`, and the direction to sort in.
fn along(order: Order) -> (&'static str, &'static str) {
    match order {
        Order::Oldest => ("seq > ?", "ASC"),
        Order::Newest => ("seq < ?", "DESC"),
    }
}

impl Tx<'_> {
    /// Reads entries lazily, holding no more than a page's bytes at a time.
    pub fn entries(&self, mut scan: Scan) -> impl Iterator<Item = Result<StoredEntry>> {
        let mut fetched = VecDeque::new();
        let mut next_fetch = Some(FIRST_FETCH);
        std::iter::from_fn(move || {
            if fetched.is_empty() {
                let asked = next_fetch.take()?;
                match self.fetch(&scan, asked, &mut fetched) {
                    Err(error) => return Some(Err(error)),
                    Ok(true) => next_fetch = Some(fetched.len()),
                    Ok(false) if fetched.len() == asked => {
                        next_fetch = Some(LARGEST_FETCH.min(asked * 4))
                    }
                    Ok(false) => {}
                }
                scan.after = fetched.back().map(|entry| entry.seq);
            }
            fetched.pop_front().map(Ok)
        })
    }

    /// Fetches up to `limit` entries, and says whether their size cut the fetch short.
    fn fetch(&self, scan: &Scan, limit: usize, into: &mut VecDeque<StoredEntry>) -> Result<bool> {
        let (past, direction) = along(scan.order);
        let Query { condition, mut params, .. } = Query::<()>::every()
            .and("thread_id = ?", scan.thread)
            .and(past, scan.after)
            .and("kind = ?", scan.kind.map(|kind| kind.as_str().to_owned()))
            .and("seq > ?", scan.beyond)
            .and("resource_id = ?", scan.about)
            .and("ts >= ?", scan.since)
            .and(r#"ts < ? OR payload LIKE '%"attribution":%'"#, scan.until);
        params.push(Value::Int(limit as i64));
        // A long read of one thread would spend a tenth of its time on that thread's id.
        let thread = if scan.thread.is_some() { "NULL" } else { "thread_id" };
        let sql = format!(
            "SELECT seq, {thread}, resource_id, envelope, payload FROM entries \
             WHERE workspace = ? AND {condition} \
             ORDER BY seq {direction} LIMIT ?"
        );
        let mut bytes = 0;
        self.each_row(&sql, &params, |mut row| {
            let mut entry = StoredEntry::take(&mut row)?;
            entry.thread = entry.thread.or(scan.thread);
            bytes += entry.json.len();
            into.push_back(entry);
            Ok(if bytes < limits::PAGE_BYTES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        Ok(bytes >= limits::PAGE_BYTES)
    }

    /// The writes that an audit query selects, past `after`. Only facts come with their payloads.
    pub fn audited_writes(
        &self,
        query: &AuditQuery,
        order: Order,
        after: Option<Seq>,
        limit: usize,
    ) -> Result<Vec<Stamped>> {
        let (past, direction) = along(order);
        let Query { condition, mut params, .. } = Query::<()>::every()
            .and(past, after)
            .and("? IN (author_id, acting_for)", query.principal_id)
            .and("? IN (thread_id, resource_id)", query.resource_id)
            .and("action = ?", query.action.clone())
            .and("ts >= ?", query.since)
            .and("ts < ?", query.until);
        params.push(Value::Int(limit as i64));
        let sql = format!(
            r#"SELECT seq, thread_id, resource_id, envelope,
                 CASE WHEN kind LIKE 'signal.%' AND action <> 'record' THEN payload
                      ELSE '{{"type":"' || kind || '"}}' END,
                 action
               FROM entries WHERE workspace = ? AND {condition} ORDER BY seq {direction} LIMIT ?"#
        );
        self.rows(&sql, &params, |mut row| {
            Ok(Stamped { entry: StoredEntry::take(&mut row)?, action: row.take()? })
        })
    }

    pub fn entry_at(&self, seq: Seq) -> Result<Option<StoredEntry>> {
        let sql = format!("SELECT {COLUMNS} FROM entries WHERE workspace = ? AND seq = ?");
        Ok(self.rows(&sql, &[seq.to_value()], |mut row| StoredEntry::take(&mut row))?.pop())
    }

    pub fn entry(&self, id: EntryId) -> Result<Option<StoredEntry>> {
        match self.entry_at(id.seq())? {
            Some(entry) if entry.id()? == id => Ok(Some(entry)),
            _ => Ok(None),
        }
    }

    /// Whether a reader can have got as far as this `seq` in this log.
    pub fn has_reached(&self, seq: Seq) -> Result<bool> {
        let sql = "SELECT seq FROM entries WHERE workspace = ? AND seq = ?";
        Ok([0, self.head()].contains(&seq)
            || !self.rows(sql, &[seq.to_value()], |_| Ok(()))?.is_empty())
    }

    /// The `seq` of a thread's latest entry, or 0.
    pub fn thread_tail(&self, thread: ThreadId) -> Result<Seq> {
        let sql = "SELECT seq FROM entries WHERE workspace = ? AND thread_id = ? ORDER BY seq DESC LIMIT 1";
        Ok(self.rows(sql, &[thread.to_value()], |mut row| row.take())?.pop().unwrap_or(0))
    }
}
