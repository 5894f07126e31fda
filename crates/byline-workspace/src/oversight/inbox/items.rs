//! What an entry is in one person's inbox.

use byline_access::ReadAction;
use byline_core::mask::REDACTED;
use byline_core::{emoji, markdown};
use byline_store::StoredEntry;
use byline_store::tables::{
    ApprovalRow, NoticeRow, PrincipalRow, ProposalRow, RuleRunRow, ThreadRow, TurnRow,
};
use byline_types::api::{InboxItem, InboxKind, RunStatus, TextStyle};
use byline_types::entry::{Dispatch, Entry, EntryKind, Fact, Handover};
use byline_types::id::ResourceId;

use crate::agents::turns::calls;
use crate::automation::{approvals, requesters};
use crate::conversation::messages;
use crate::documents::indexing;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result};
use crate::oversight::inbox::circles;

pub(crate) const EXCERPT_CHARS: usize = 200;
const READ_BYTES: usize = 2_000;

/// Whether the caller may know of an entry through their inbox.
pub(super) fn is_shown(op: &Reading, stored: &StoredEntry) -> Result<bool> {
    Ok(match (stored.kind(), stored.about) {
        // A keeper decides their bot's call even in a thread that only the bot can open.
        (EntryKind::CallWaiting, _) => true,
        // It says only which rule, and how its run ended.
        (EntryKind::RuleFinished, Some(ResourceId::RuleRun(id)))
            if requesters::direct(op, &op.tx.require(id)?)?.contains(&op.principal().id) =>
        {
            op.may(ReadAction::ListRules, WORKSPACE)?
        }
        _ => op.sees(stored)?,
    })
}

/// The beginning of a message, in plain words.
pub(crate) fn excerpt(op: &Reading, message: Entry) -> Result<String> {
    let payload = messages::standing(op.tx, message)?.entry.payload;
    let text = op.own_mask()?.apply(&indexing::words_in(op.tx, &payload)?);
    let plain = markdown::to_plain(&text[..text.floor_char_boundary(READ_BYTES)], TextStyle::Chat);
    Ok(emoji::spell_out(&plain.split_whitespace().collect::<Vec<_>>().join(" ")))
}

/// What an entry is to the caller, if they may see it and it still waits for them.
pub(super) fn of_entry(op: &Reading, stored: &StoredEntry) -> Result<Option<InboxItem>> {
    if !is_shown(op, stored)? {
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
        message_id: None,
        proposal_id: None,
        approval_id: None,
        call_id: None,
        run_id: None,
        rule_run_id: None,
    };
    let notice = op.tx.first(NoticeRow::at(op.author(), entry.seq))?;
    let kind = notice.as_ref().map_or(InboxKind::Unknown, |notice| notice.kind);
    // An approval whose text has been redacted still waits to be rejected.
    let erased =
        (stored.kind() == EntryKind::Erased).then(|| op.tx.first(ApprovalRow::asked_by(entry.id)));
    let erased =
        erased.transpose()?.flatten().filter(|row| matches!(row.waiter_id, ResourceId::RuleRun(_)));
    let fact =
        erased.map(|ApprovalRow { id: approval_id, expires_at, .. }| Fact::ApprovalRequested {
            approval_id,
            text: REDACTED.into(),
            expires_at,
            texts: Default::default(),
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
        _ if notice.is_none() => None,
        (Some(Fact::ChildFinished(Handover { child_thread_id, run_id, .. })), ..) => {
            Some(InboxItem {
                run_id: Some(run_id),
                thread_id: Some(child_thread_id),
                ..told(kind, title_of(child_thread_id)?, None)
            })
        }
        (Some(Fact::RuleFinished { name, .. }), _, Some(ResourceId::RuleRun(id))) => {
            let is_as_told = kind == InboxKind::Finished
                || op.tx.require::<RuleRunRow>(id)?.status == RunStatus::Failed;
            is_as_told.then(|| InboxItem { rule_run_id: Some(id), ..told(kind, name, None) })
        }
        (
            Some(Fact::DispatchFailed(Dispatch { bot_id, entry_id, reason, .. })),
            Some(thread),
            _,
        ) => {
            let item = told(kind, title_of(thread)?, Some(&reason));
            Some(InboxItem { author_id: bot_id, message_id: Some(entry_id), ..item })
        }
        (Some(Fact::CallUnknown { turn_id, tool, .. }), Some(thread), _) => {
            let TurnRow { bot_id, entry_id, .. } = op.tx.require(turn_id)?;
            let item = told(kind, title_of(thread)?, Some(&tool));
            Some(InboxItem { author_id: bot_id, message_id: Some(entry_id), ..item })
        }
        (Some(Fact::MessageEdited { .. }), Some(thread), Some(ResourceId::Entry(id))) => {
            let text = excerpt(op, op.tx.entry(id)?.ok_or(Error::NotFound)?.parse()?)?;
            Some(InboxItem { message_id: Some(id), ..told(kind, title_of(thread)?, Some(&text)) })
        }
        (_, Some(thread), _) if entry.payload.is(EntryKind::Chat) => {
            let item = told(kind, title_of(thread)?, Some(&excerpt(op, entry.clone())?));
            Some(InboxItem { message_id: Some(entry.id), ..item })
        }
        _ => None,
    })
}

/// An item in one line, where `place` names its thread, artifact or rule.
pub(super) fn headline(op: &Reading, item: &InboxItem, place: &str) -> Result<String> {
    let PrincipalRow { name, kind, .. } = op.tx.require(item.author_id)?;
    let author = format!("{name} ({kind})");
    Ok(match item.kind {
        InboxKind::Mention => format!("{author} mentioned you in {place}"),
        InboxKind::Direct => format!("{author} sent you a direct message"),
        InboxKind::Reply => format!("{author} replied to you in {place}"),
        InboxKind::Message => format!("{author} wrote in {place}"),
        InboxKind::Proposal => format!("{author} proposes a change to {place}"),
        InboxKind::Approval | InboxKind::Call => {
            format!("{author} asks for your approval in {place}")
        }
        InboxKind::Finished => format!("A run has finished: {place}"),
        InboxKind::FailedTurn => format!("{author} could not answer you in {place}"),
        InboxKind::UnknownCall => format!("{author} got no answer to a call in {place}"),
        InboxKind::FailedRun | InboxKind::Unknown => format!("A run failed: {place}"),
    })
}
