//! Calls that wait, as people see and decide them.

use byline_access::{Question, ReadAction, Resource, WriteAction, WritePermit};
use byline_core::authority::Authority;
use byline_store::tables::{ApprovalRow, CallRow, PrincipalRow, TurnRow};
use byline_types::api::{
    ApprovalStatus, Call, CallApproval, CallQuery, Nothing, Page, Paging, Rejection,
};
use byline_types::entry::Fact;
use byline_types::id::ApprovalId;
use serde_json::Value;

use crate::conversation::approvals;
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::{Error, Reading, Result, Writing, waiting};

pub fn list(op: &Reading, (): (), query: CallQuery) -> Result<Page<Call>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    // One whose deadline has passed is stored as pending until its turn is taken up.
    let stored = query.status.filter(|status| *status != ApprovalStatus::Expired);
    let paging = Paging { after: query.after, limit: query.limit };
    op.page(ApprovalRow::with_status(stored), &paging, |approval| {
        let is_wanted = |call: &CallRow| {
            query.status.is_none_or(|status| status == approvals::status(op, &approval))
                && query.always.is_none_or(|always| always == call.always)
        };
        let Some(call) = op.tx.get(approval.id)?.filter(is_wanted) else { return Ok(None) };
        let thread = thread_of(op, &approval)?;
        let may_see = op.verdict(&op.subject, Question::new(ReadAction::Open, &thread))?.allowed;
        may_see.then(|| show(op, approval, call)).transpose()
    })
}

pub fn get(op: &Reading, id: ApprovalId, _: Nothing) -> Result<Call> {
    let (approval, call) = find(op, id)?;
    op.ask(Question::new(ReadAction::Open, &thread_of(op, &approval)?))?;
    show(op, approval, call)
}

pub fn approve(
    op: &Writing,
    id: ApprovalId,
    CallApproval { digest, always }: CallApproval,
) -> Result<Call> {
    let (approval, call) = find(op, id)?;
    let permit = authorize(op, &approval)?;
    if !digest.eq_ignore_ascii_case(&call.digest) {
        let message = "this is not the digest of the call that waits; read it again";
        return Err(Error::conflict("digest_mismatch", message));
    }
    if asked(op, &approval)?.is_none() {
        let message = "this call's arguments have been redacted, so it can only be rejected";
        return Err(Error::conflict("redacted", message));
    }
    let call = CallRow { always, ..call };
    op.with(&permit).put(&call)?;
    decided(op, approvals::decide(op, &permit, approval, ApprovalStatus::Approved, None)?, call)
}

pub fn reject(op: &Writing, id: ApprovalId, Rejection { reason }: Rejection) -> Result<Call> {
    let (approval, call) = find(op, id)?;
    let (permit, reason) = (authorize(op, &approval)?, op.remark("reason", reason)?);
    decided(op, approvals::decide(op, &permit, approval, ApprovalStatus::Rejected, reason)?, call)
}

pub fn end_always(op: &Writing, id: ApprovalId, _: Nothing) -> Result<()> {
    let (approval, call) = find(op, id)?;
    let permit = authorize(op, &approval)?;
    if call.always { waiting::end_always(op, &permit, call) } else { Ok(()) }
}

fn find(op: &Reading, id: ApprovalId) -> Result<(ApprovalRow, CallRow)> {
    Ok((op.find(id)?, op.find(id)?))
}

/// A keeper decides for their outside bot, and is in a private thread's audience by the bot's grant.
fn thread_of(op: &Reading, approval: &ApprovalRow) -> Result<Resource> {
    let own = op.resource(approval.thread_id)?;
    if own.grant().is_some() || !approval.approvers.contains(&op.principal().id) {
        return Ok(own);
    }
    let is_still_theirs =
        op.tx.require::<PrincipalRow>(approval.principal_id)?.keeper_id == Some(op.principal().id);
    match is_still_theirs {
        true => {
            facts::resource(op.tx, &Authority::whole(approval.principal_id), approval.thread_id)
        }
        false => Ok(own),
    }
}

fn authorize(op: &Reading, approval: &ApprovalRow) -> Result<WritePermit> {
    let (approver, thread) =
        (approvals::names(op, approval, op.principal())?, thread_of(op, approval)?);
    op.ask(Question { approver, ..Question::new(WriteAction::RespondToCall, &thread) })
}

/// Its arguments and why it waits. They are kept in the log alone, where a redaction reaches them.
fn asked(op: &Reading, approval: &ApprovalRow) -> Result<Option<(Value, String)>> {
    let entry = op.tx.entry(approval.entry_id)?.ok_or(Error::NotFound)?;
    Ok(match entry.payload()?.as_fact() {
        Some(Fact::CallWaiting { arguments, reason, .. }) => Some((arguments, reason)),
        _ => None,
    })
}

fn decided(op: &Writing, approval: ApprovalRow, call: CallRow) -> Result<Call> {
    let shown = show(op, approval, call)?;
    // A repeat is answered without the arguments, so that a redaction leaves no copy behind.
    op.repeat_as(&Call { arguments: Value::Null, ..shown.clone() })?;
    Ok(shown)
}

/// The call, if it waits for the caller.
pub(crate) fn for_decision(op: &Reading, id: ApprovalId) -> Result<Option<Call>> {
    let (approval, call) = find(op, id)?;
    may_decide(op, &approval).then(|| show(op, approval, call)).transpose()
}

fn may_decide(op: &Reading, approval: &ApprovalRow) -> bool {
    approvals::status(op, approval) == ApprovalStatus::Pending && authorize(op, approval).is_ok()
}

fn show(op: &Reading, approval: ApprovalRow, call: CallRow) -> Result<Call> {
    let (arguments, reason) = asked(op, &approval)?.unwrap_or_default();
    Ok(Call {
        id: call.id,
        status: approvals::status(op, &approval),
        turn_id: call.turn_id,
        thread_id: call.thread_id,
        entry_id: approval.entry_id,
        bot_id: op.tx.require::<TurnRow>(call.turn_id)?.bot_id,
        principal_id: call.principal_id,
        tool: call.tool,
        arguments,
        digest: call.digest,
        reason,
        approver_id: approval.approvers.first().copied(),
        expires_at: approval.expires_at,
        decided_by: approval.decided_by,
        always: call.always,
        may_decide: may_decide(op, &approval),
    })
}
