//! The log's writes, as the audit view selects them.

use std::ops::Range;

use byline_types::api::{AuditQuery, Order};
use byline_types::id::{ResourceId, Seq};

use super::entry::StoredEntry;
use super::scan::{Stretch, past};
use super::unfiled::Term;
use crate::sql::{Query, Value, direction};
use crate::{Result, Tx};

/// An entry, with the action that the gate allowed for it.
pub struct Stamped {
    pub entry: StoredEntry,
    pub action: String,
}

impl Tx<'_> {
    /// The writes that an audit query selects, past `after`. Only facts come with their payloads.
    pub fn audited_writes(
        &self,
        query: &AuditQuery,
        order: Order,
        after: Option<Seq>,
        limit: usize,
    ) -> Result<Vec<Stamped>> {
        let within = past(self.seqs_between(query.since, query.until)?, order, after);
        let select = |term, about| self.stamped(query, (term, about), within.clone(), order, limit);
        let mut writes = match (query.resource_id, query.principal_id, query.action.clone()) {
            (Some(about @ ResourceId::Thread(id)), ..) => {
                let mut writes = select(Some(Term::Thread(id)), None)?;
                writes.extend(select(None, Some(about))?);
                writes
            }
            (about @ Some(_), ..) | (about, None, None) => select(None, about)?,
            (None, Some(id), None) => select(Some(Term::Principal(id)), None)?,
            (None, None, Some(action)) => select(Some(Term::Action(action.into())), None)?,
            (None, Some(id), Some(action)) => select(Some(Term::Both(id, action.into())), None)?,
        };
        writes.sort_by_key(|write| write.entry.seq);
        writes.dedup_by_key(|write| write.entry.seq);
        if order == Order::Newest {
            writes.reverse();
        }
        writes.truncate(limit);
        Ok(writes)
    }

    /// At least `least` of those that have a term or are about something, if there are so many.
    fn stamped(
        &self,
        query: &AuditQuery,
        (term, about): (Option<Term>, Option<ResourceId>),
        mut within: Range<Seq>,
        order: Order,
        least: usize,
    ) -> Result<Vec<Stamped>> {
        let mut writes = Vec::new();
        while writes.len() < least
            && !within.is_empty()
            && let Some(Stretch { rows, last }) =
                self.stretch(term.as_ref(), within.clone(), order, least.max(128))?
        {
            let Query { condition, mut params, .. } = rows
                .and("resource_id = ?", about)
                .and("? IN (author_id, acting_for)", query.principal_id)
                .and("action = ?", query.action.clone())
                .and("ts >= ?", query.since)
                .and("ts < ?", query.until);
            params.push(Value::Int(least as i64));
            let sql = format!(
                r#"SELECT seq, thread_id, resource_id, envelope,
                     CASE WHEN kind LIKE 'signal.%' AND action <> 'record' THEN payload
                          ELSE '{{"type":"' || kind || '"}}' END,
                     action
                   FROM entries WHERE workspace = ? AND {condition} ORDER BY seq {} LIMIT ?"#,
                direction(order)
            );
            writes.extend(self.rows(&sql, &params, |mut row| {
                Ok(Stamped { entry: StoredEntry::take(&mut row)?, action: row.take()? })
            })?);
            within = last.map_or(0..0, |_| past(within, order, last));
        }
        Ok(writes)
    }
}
