//! The audit view: the log's writes and the gate's refusals, in one order. And redaction.

use std::str::FromStr;

use byline_access::{Action, Cascade, ReadAction, WriteAction};
use byline_store::Stamped;
use byline_store::tables::{NoticeRow, RefusalRow, SummaryRow};
use byline_types::api::{AuditItem, AuditQuery, Order, Outcome, Page, Paging, Redaction};
use byline_types::entry::{Entry, EntryKind, Fact, Stamp, Tier, ViaKind};
use byline_types::id::{EntryId, ResourceId, Seq};

use crate::conversation::{attachments, entries};
use crate::kernel::facts::{Target, WORKSPACE};
use crate::kernel::{Error, Reading, Result, Writing};

/// A write is at its `seq` and 0. A refusal comes after the write that was then the latest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place(Seq, i64);

impl FromStr for Place {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (seq, number) = text.split_once('.').unwrap_or_default();
        Ok(Self(seq.parse()?, number.parse()?))
    }
}

pub fn list(op: &Reading, (): (), query: AuditQuery) -> Result<Page<AuditItem>> {
    op.authorize(ReadAction::ReadAudit, WORKSPACE)?;
    query
        .action
        .as_deref()
        .map(Action::from_str)
        .transpose()
        .map_err(|invalid| invalid.at("action"))?;
    let paging = Paging { after: query.after.clone(), limit: query.limit };
    let (size, after, order) =
        (paging.size()?, paging.cursor::<Place>()?, query.order.unwrap_or(Order::Newest));
    let wanted = |outcome| query.outcome.is_none_or(|only| only == outcome);

    let mut items = Vec::new();
    if wanted(Outcome::Allowed) {
        // Going back from a refusal, the write that it came after is still ahead.
        let past = after.map(|Place(seq, number)| {
            seq.saturating_add((order == Order::Newest && number > 0).into())
        });
        for write in op.tx.audited_writes(&query, order, past, size + 1)? {
            items.push((Place(write.entry.seq, 0), of_write(op, write)?));
        }
    }
    if wanted(Outcome::Refused) {
        let refusals =
            RefusalRow::audited(&query, order, after.map(|Place(seq, number)| (seq, number)));
        let rows = op.tx.select(refusals, order, size + 1)?;
        items.extend(
            rows.into_iter().map(|row| (Place(row.after_seq, row.number), of_refusal(row))),
        );
    }
    items.sort_by_key(|(place, _)| *place);
    if order == Order::Newest {
        items.reverse();
    }
    let next = (items.len() > size)
        .then(|| items[size - 1].0)
        .map(|Place(seq, number)| format!("{seq}.{number}"));
    Ok(Page { items: items.into_iter().take(size).map(|(_, item)| item).collect(), next })
}

/// Of something private, the view shows that it happened and not what it was.
fn of_write(op: &Reading, Stamped { entry, action }: Stamped) -> Result<AuditItem> {
    let visible = op.sees(&entry)?;
    let Entry { envelope, payload } = entry.parse()?;
    // A turn's trace has arguments only for a call that it hands to a sandbox.
    let is_sandbox_call = envelope.stamp.via.kind == ViaKind::Runtime
        && payload.is(EntryKind::ToolCall)
        && payload.fields.contains_key("arguments");
    let is_fact = payload.tier() == Ok(Tier::RuntimeFact) || is_sandbox_call;
    Ok(AuditItem {
        ts: envelope.ts,
        outcome: Outcome::Allowed,
        action,
        stamp: envelope.stamp,
        resource_id: envelope.resource_id.or(envelope.thread_id.map(|id| id.to_string())),
        thread_id: envelope.thread_id,
        entry_id: Some(envelope.id),
        seq: Some(envelope.seq),
        // A transcript's kind is its author's own text.
        kind: (visible || !payload.kind.starts_with("pi.")).then(|| payload.kind.clone()),
        fact: (visible && is_fact).then_some(payload),
        policy: None,
        count: 1,
        last_at: envelope.ts,
    })
}

fn of_refusal(row: RefusalRow) -> AuditItem {
    AuditItem {
        ts: row.first_at,
        outcome: Outcome::Refused,
        action: row.action,
        stamp: Stamp { author_id: row.author_id, acting_for: row.acting_for, via: row.via },
        resource_id: row.resource_id.map(|id| id.to_string()),
        thread_id: if let Some(ResourceId::Thread(id)) = row.resource_id { Some(id) } else { None },
        entry_id: None,
        seq: None,
        kind: None,
        fact: None,
        policy: Some(row.policy),
        count: row.times,
        last_at: row.last_at,
    }
}

/// Erases an entry's payload. The entry that records this is what lets the chain verify.
pub fn redact(op: &Writing, id: EntryId, redaction: Redaction) -> Result<Entry> {
    let entry = entries::visible(op, id)?;
    let about = entry
        .about
        .filter(|about| matches!(about, ResourceId::Thread(_) | ResourceId::Artifact(_)));
    let permit =
        op.authorize(WriteAction::Redact, Target(entry.thread.map(Into::into).or(about)))?;
    match entry.parse()?.payload.entry_kind() {
        EntryKind::Erased => {}
        EntryKind::Redacted => {
            return Err(Error::conflict("not_redactable", "the record of a redaction stays"));
        }
        _ => {
            let cascade = permit.cascade(Cascade::EntryRedacted)?;
            attachments::erase_with(op, &cascade, &entry.parse()?)?;
            op.with(&permit).erase_payload(&entry)?;
            op.with(&cascade).delete_all(NoticeRow::about(entry.seq))?;
            if let Some(summary) =
                entry.thread.map(|id| op.tx.get::<SummaryRow>(id)).transpose()?.flatten()
            {
                op.with(&cascade).delete(&summary)?;
            }
            let reason = op.remark("reason", redaction.reason)?;
            op.log_at(&permit, entry.thread, Some(id.into()), Fact::Redacted { reason })?;
        }
    }
    // A repeat gets the entry with its payload gone, so no copy of that is kept.
    Ok(op.tx.entry(id)?.ok_or(Error::NotFound)?.parse()?)
}
