//! What an entry is in one person's inbox.

use byline_core::mask::REDACTED;
use byline_store::StoredEntry;
use byline_store::tables::{ApprovalRow, NoticeRow, ProposalRow, RuleRunRow, ThreadRow};
use byline_types::api::{InboxItem, InboxKind, RunStatus};
use byline_types::entry::{EntryKind, Fact, Handover};
use byline_types::id::ResourceId;

use crate::agents::turns::calls;
use crate::automation::approvals;
use crate::kernel::{Reading, Result};
use crate::oversight::inbox::circles;

const EXCERPT_CHARS: usize = 200;

/// What an entry is to the caller, if they may see it and it still waits for them.
pub(super) fn of_entry(op: &Reading, stored: &StoredEntry) -> Result<Option<InboxItem>> {
    // A keeper decides their bot's call even in a thread that only the bot can open.
    if stored.kind() != EntryKind::CallWaiting && !op.sees(stored)? {
        return Ok(None);
    }
    let (entry, mask) = (stored.parse()?, op.own_mask()?);
    let title_of = |id| op.tx.require::<ThreadRow>(id).map(|thread| thread.title);
    let told = |kind, title, text: Option<&str>| InboxItem {
        id: entry.id,
        kind,
        ts: entry.ts,
        author_id: entry.stamp.author_id,
        acting_for: entry.stamp.acting_for,
        title,
        text: mask.apply(text.unwrap_or_default()).chars().take(EXCERPT_CHARS).collect(),
        thread_id: entry.thread_id,
        proposal_id: None,
        approval_id: None,
        call_id: None,
        run_id: None,
        rule_run_id: None,
    };
    let is_noticed = op.tx.first(NoticeRow::at(op.author(), entry.seq))?.is_some();
    // An approval whose text has been redacted still waits to be rejected.
    let erased =
        (stored.kind() == EntryKind::Erased).then(|| op.tx.first(ApprovalRow::asked_by(entry.id)));
    let erased =
        erased.transpose()?.flatten().filter(|row| matches!(row.waiter_id, ResourceId::RuleRun(_)));
    let fact = erased.map(|ApprovalRow { id: approval_id, expires_at, .. }| {
        Fact::ApprovalRequested { approval_id, text: REDACTED.into(), expires_at }
    });
    Ok(match (fact.or(entry.payload.as_fact()), entry.thread_id, entry.resource()) {
        (
            Some(
                Fact::ProposalOpened { proposal_id, name }
                | Fact::ProposalReleased { proposal_id, name },
            ),
            ..,
        ) => {
            let row: ProposalRow = op.tx.require(proposal_id)?;
            let waits = row.announced_by() == entry.id && circles::concerns_caller(op, &row)?;
            // A released one has left its rationale in its thread.
            let rationale = row.rationale.as_deref().filter(|_| row.released_by.is_none());
            waits.then(|| InboxItem {
                proposal_id: Some(row.id),
                author_id: row.author_id,
                acting_for: row.acting_for,
                ..told(InboxKind::Proposal, name, rationale)
            })
        }
        (Some(Fact::CallWaiting { call_id, .. }), Some(thread), _) => {
            let Some(call) = calls::for_decision(op, call_id)? else { return Ok(None) };
            let text = format!("{} {}", call.tool, call.arguments);
            Some(InboxItem {
                call_id: Some(call_id),
                thread_id: op.if_open(Some(thread))?,
                ..told(InboxKind::Call, title_of(thread)?, Some(&text))
            })
        }
        (Some(Fact::ApprovalRequested { approval_id, text, .. }), Some(thread), _) => {
            let item = InboxItem {
                approval_id: Some(approval_id),
                ..told(InboxKind::Approval, title_of(thread)?, Some(&text))
            };
            approvals::show(op, op.tx.require(approval_id)?)?.may_decide.then_some(item)
        }
        _ if !is_noticed => None,
        (Some(Fact::ChildFinished(Handover { child_thread_id, run_id, .. })), ..) => {
            Some(InboxItem {
                run_id: Some(run_id),
                thread_id: Some(child_thread_id),
                ..told(InboxKind::FailedRun, title_of(child_thread_id)?, None)
            })
        }
        (Some(Fact::RuleFinished { name, .. }), _, Some(ResourceId::RuleRun(id))) => {
            let item =
                InboxItem { rule_run_id: Some(id), ..told(InboxKind::FailedRun, name, None) };
            (op.tx.require::<RuleRunRow>(id)?.status == RunStatus::Failed).then_some(item)
        }
        (_, Some(thread), _) if entry.payload.is(EntryKind::Chat) => {
            Some(told(InboxKind::Mention, title_of(thread)?, entry.payload.text()))
        }
        _ => None,
    })
}
