//! Walks a workspace's hash chain, and holds the log's index against it.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::ControlFlow;

use byline_core::hash_chain::{self, Hash};
use byline_types::Timestamp;
use byline_types::entry::{ERASED_PAYLOAD, EntryKind, Envelope};
use byline_types::id::Seq;
use serde::Deserialize;

use super::unfiled::Facets;
use crate::sql::Row;
use crate::{Result, Tx};

/// The end of a chain that holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChainHead {
    pub seq: Seq,
    pub hash: Hash,
}

/// The first place at which a chain does not hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("entry {seq} {fault}")]
pub struct Break {
    pub seq: Seq,
    pub fault: &'static str,
}

/// A row, with each column as loosely typed as damage might leave it.
struct Link {
    seq: Seq,
    thread: Option<String>,
    about: Option<String>,
    author: String,
    acting_for: Option<String>,
    action: String,
    kind: String,
    ts: Timestamp,
    envelope: String,
    payload: String,
    seal: Vec<u8>,
    hash: Vec<u8>,
}

#[derive(Deserialize)]
struct Kind {
    r#type: String,
}

impl Link {
    fn from_row(mut row: Row) -> Result<Self> {
        Ok(Self {
            seq: row.take()?,
            thread: row.take()?,
            about: row.take()?,
            author: row.take()?,
            acting_for: row.take()?,
            action: row.take()?,
            kind: row.take()?,
            ts: row.take()?,
            envelope: row.take()?,
            payload: row.take()?,
            seal: row.take()?,
            hash: row.take()?,
        })
    }

    /// Readers select by these columns, so they must say what the chained text says.
    fn columns_agree(&self) -> Option<Envelope> {
        let envelope: Envelope = serde_json::from_str(&self.envelope).ok()?;
        let payload: Kind = serde_json::from_str(&self.payload).ok()?;
        let agree = envelope.seq == self.seq
            && envelope.ts == self.ts
            && envelope.thread_id.map(|id| id.to_string()) == self.thread
            && envelope.resource_id == self.about
            && envelope.stamp.author_id.to_string() == self.author
            && envelope.stamp.acting_for.map(|id| id.to_string()) == self.acting_for
            && payload.r#type == self.kind;
        agree.then_some(envelope)
    }
}

struct Walk {
    head: ChainHead,
    /// Redacted entries whose redaction has not yet been met in the log.
    unexplained: BTreeSet<Seq>,
}

impl Walk {
    fn follow(&mut self, link: &Link) -> Result<(), Break> {
        let is_restore = EntryKind::of(&link.kind) == EntryKind::WorkspaceRestored;
        let seq = if is_restore { link.seq.max(self.head.seq + 1) } else { self.head.seq + 1 };
        let broken = |fault| Break { seq, fault };
        if link.seq != seq {
            return Err(broken("is missing"));
        }
        let digest = if link.payload == ERASED_PAYLOAD {
            self.unexplained.insert(seq);
            link.seal.as_slice().try_into().map_err(|_| broken("was altered"))?
        } else if link.seal.len() == size_of::<hash_chain::Salt>() {
            hash_chain::digest(&link.seal, &link.payload)
        } else {
            return Err(broken("was altered"));
        };
        let hash = hash_chain::link(&self.head.hash, &link.envelope, &link.action, &digest);
        if link.hash != hash {
            return Err(broken("was altered"));
        }
        let envelope = link
            .columns_agree()
            .ok_or(broken("is filed under the wrong thread, author, kind or time"))?;
        if let (EntryKind::Redacted, Some(byline_types::id::ResourceId::Entry(id))) =
            (EntryKind::of(&link.kind), envelope.resource())
        {
            self.unexplained.remove(&id.seq());
        }
        self.head = ChainHead { seq, hash };
        Ok(())
    }
}

impl Tx<'_> {
    /// Checks every link, and that the chain passes through heads that were kept elsewhere.
    pub fn verify_chain(&self, saved: &[ChainHead]) -> Result<Result<ChainHead, Break>> {
        let sql = "SELECT seq, thread_id, resource_id, author_id, acting_for, action, kind, ts, \
                   envelope, payload, seal, hash FROM entries WHERE workspace = ? ORDER BY seq";
        let head = ChainHead { seq: 0, hash: hash_chain::ORIGIN };
        let mut walk = Walk { head, unexplained: BTreeSet::new() };
        let mut broken = None;
        self.each_row(sql, &[], |row| {
            let after = walk.head.seq;
            broken = walk.follow(&Link::from_row(row)?).err().or_else(|| {
                if let Some(lost) =
                    saved.iter().find(|saved| (after + 1..walk.head.seq).contains(&saved.seq))
                {
                    return Some(Break {
                        seq: lost.seq,
                        fault: "is missing: an earlier backup was restored",
                    });
                }
                let differs = saved
                    .iter()
                    .find(|saved| saved.seq == walk.head.seq && **saved != walk.head)?;
                Some(Break {
                    seq: differs.seq,
                    fault: "differs from the saved head: it, or an entry before it, was rewritten",
                })
            });
            Ok(if broken.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;

        let recorded = self.state.borrow().head;
        let ChainHead { seq, hash } = walk.head;
        let broken = broken.or_else(|| match walk.unexplained.first() {
            Some(&seq) => {
                Some(Break { seq, fault: "was erased, and the log records no redaction of it" })
            }
            None if seq < recorded.seq || saved.iter().any(|saved| seq < saved.seq) => {
                Some(Break { seq: seq + 1, fault: "is missing" })
            }
            None if (seq, hash) != (recorded.seq, recorded.hash) => {
                Some(Break { seq, fault: "is not the head that the workspace records" })
            }
            None => None,
        });
        Ok(broken.map_or(Ok(walk.head), Err))
    }

    /// Whether the filed index lists each entry under its own terms and time, and no other.
    pub fn index_agrees(&self) -> Result<bool> {
        let hasher = RandomState::new();
        let (mut listed, mut stored, mut is_in_time) = (0u64, 0u64, true);
        self.each_row(
            "SELECT term, first_seq, seqs FROM postings WHERE workspace = ?",
            &[],
            |mut row| {
                let (term, first): (String, Seq) = (row.take()?, row.take()?);
                let seqs: Vec<Seq> = row.take().unwrap_or_default();
                for seq in seqs.iter().filter(|_| seqs[0] == first) {
                    listed = listed.wrapping_add(hasher.hash_one((&term, seq)));
                }
                Ok(ControlFlow::Continue(()))
            },
        )?;
        let sql = "SELECT first_seq, last_seq, earliest, latest FROM time_spans \
                   WHERE workspace = ? ORDER BY first_seq";
        let spans = self.rows(sql, &[], |mut row| {
            Ok((row.take::<Seq>()?..=row.take()?, row.take::<Timestamp>()?..=row.take()?))
        })?;
        self.query(|connection| {
            Facets::read(connection, self.workspace(), 1..=self.base.filed, |facets| {
                for term in facets.terms() {
                    stored = stored.wrapping_add(hasher.hash_one((&term.to_string(), facets.seq)));
                }
                let span = spans.get(spans.partition_point(|(seqs, _)| *seqs.end() < facets.seq));
                is_in_time &= span.is_some_and(|(seqs, times)| {
                    seqs.contains(&facets.seq) && times.contains(&facets.ts)
                });
            })
        })?;
        Ok(listed == stored && is_in_time)
    }
}
