//! The audit view: the log's writes and the gate's refusals, in one order.

use std::str::FromStr;

use byline_access::{Action, ReadAction};
use byline_store::Stamped;
use byline_store::tables::{RefusalRow, RunRow, TurnRow};
use byline_types::api::{AuditItem, AuditQuery, Order, Outcome, Page, Paging};
use byline_types::entry::{Entry, EntryKind, Stamp, Tier, ViaKind};
use byline_types::id::{ResourceId, Seq};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result};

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
    let (size, mut after, order) =
        (paging.size()?, paging.cursor::<Place>()?, query.order.unwrap_or(Order::Newest));

    // An item whose target is concealed must not be found by that target either.
    let wanted = query.resource_id.map(|id| id.to_string());
    let matches = |(_, item): &(Place, AuditItem)| {
        wanted.is_none()
            || wanted == item.resource_id
            || wanted == item.thread_id.map(|id| id.to_string())
    };
    let mut items = Vec::new();
    loop {
        let batch = next_items(op, &query, (order, after), size + 1)?;
        let is_last = batch.len() <= size;
        after = batch.last().map(|(place, _)| *place);
        items.extend(batch.into_iter().filter(matches));
        if is_last || items.len() > size {
            break;
        }
    }
    let next = (items.len() > size)
        .then(|| items[size - 1].0)
        .map(|Place(seq, number)| format!("{seq}.{number}"));
    Ok(Page { items: items.into_iter().take(size).map(|(_, item)| item).collect(), next })
}

fn next_items(
    op: &Reading,
    query: &AuditQuery,
    (order, after): (Order, Option<Place>),
    most: usize,
) -> Result<Vec<(Place, AuditItem)>> {
    let wanted = |outcome| query.outcome.is_none_or(|only| only == outcome);
    let mut items = Vec::new();
    if wanted(Outcome::Allowed) {
        // Going back from a refusal, the write that it came after is still ahead.
        let past = after.map(|Place(seq, number)| {
            seq.saturating_add((order == Order::Newest && number > 0).into())
        });
        for write in op.tx.audited_writes(query, order, past, most)? {
            items.push((Place(write.entry.seq, 0), of_write(op, write)?));
        }
    }
    if wanted(Outcome::Refused) {
        let past = after.map(|Place(seq, number)| (seq, number));
        for row in op.tx.audited_refusals(query, order, past, most)? {
            items.push((Place(row.after_seq, row.number), concealed(op, of_refusal(row))?));
        }
    }
    items.sort_by_key(|(place, _)| *place);
    if order == Order::Newest {
        items.reverse();
    }
    items.truncate(most);
    Ok(items)
}

/// A model chooses what it acts on, and could spell words with its choices. So of a bot's work in a
/// thread that the caller cannot open, they are shown that thread in place of the target.
fn concealed(op: &Reading, item: AuditItem) -> Result<AuditItem> {
    let via = &item.stamp.via;
    let thread = match via.id.parse() {
        _ if item.stamp.acting_for.is_none() => None,
        Ok(ResourceId::Turn(id)) => op.tx.get::<TurnRow>(id)?.map(|turn| turn.thread_id),
        Ok(ResourceId::Run(id)) if via.kind == ViaKind::Run => {
            op.tx.get::<RunRow>(id)?.map(|run| run.thread_id)
        }
        _ => None,
    };
    Ok(match thread {
        Some(id) if !op.may(ReadAction::Open, id)? => {
            AuditItem { resource_id: Some(id.to_string()), thread_id: Some(id), ..item }
        }
        _ => item,
    })
}

/// Of something private, the view shows that it happened and not what it was.
fn of_write(op: &Reading, Stamped { entry, action }: Stamped) -> Result<AuditItem> {
    let visible = op.sees(&entry)?;
    // A proposal may come to be seen by people who are not to know which thread it came from.
    let keeps_its_source =
        !visible && entry.thread.is_some() && matches!(entry.about, Some(ResourceId::Proposal(_)));
    let Entry { envelope, mut payload } = entry.parse()?;
    let is_turns_call =
        envelope.stamp.via.kind == ViaKind::Runtime && payload.is(EntryKind::ToolCall);
    if visible && is_turns_call {
        payload = op.tx.entry(envelope.id)?.ok_or(Error::NotFound)?.parse()?.payload;
    }
    // A turn's trace has arguments only for a call that it hands to a sandbox.
    let is_fact = payload.tier() == Ok(Tier::RuntimeFact)
        || (is_turns_call && payload.fields.contains_key("arguments"));
    let about = envelope.resource_id.filter(|_| !keeps_its_source);
    let item = AuditItem {
        ts: envelope.ts,
        outcome: Outcome::Allowed,
        action,
        stamp: envelope.stamp,
        resource_id: about.or(envelope.thread_id.map(|id| id.to_string())),
        thread_id: envelope.thread_id,
        entry_id: Some(envelope.id),
        seq: Some(envelope.seq),
        // A transcript's kind is its author's own text.
        kind: (visible || !payload.kind.starts_with("pi.")).then(|| payload.kind.clone()),
        fact: (visible && is_fact).then_some(payload),
        policy: None,
        reason: None,
        count: 1,
        last_at: envelope.ts,
    };
    if visible { Ok(item) } else { concealed(op, item) }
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
        reason: row.reason,
        count: row.times,
        last_at: row.last_at,
    }
}
