//! Whether a turn may make a call that leaves Byline now, or must first wait for a person.

use byline_access::WriteAction;
use byline_core::rule;
use byline_store::tables::{ApprovalRow, CallRow, PrincipalRow, ThreadRow, TurnRow};
use byline_types::api::{ApprovalStatus, PrincipalKind, Role, Tool};
use byline_types::entry::Fact;
use byline_types::id::ApprovalId;
use byline_types::time::DAY;
use serde_json::{Value, json};

use crate::agents::sandboxes::exposure::Disclosure;
use crate::agents::tools::sandboxes::SandboxCall;
use crate::agents::tools::{self, Arguments};
use crate::conversation::approvals::{self, NewApproval};
use crate::kernel::{Error, Reading, Result, Writing};

pub(super) enum Clearance {
    Cleared(Box<SandboxCall>),
    Waits(ApprovalId),
}

/// `op` is the turn.
pub(super) fn clear_sandbox(
    op: &Writing,
    turn: &TurnRow,
    number: i64,
    tool: Tool,
    arguments: &Arguments,
) -> Result<Clearance> {
    let earlier = earlier_approval(op, turn, number)?;
    tools::authorize(op, tool)?;
    let mut placed = arguments.clone();
    placed.insert("threadId".into(), json!(turn.thread_id));
    let call = SandboxCall::read(op, tool, &placed)?;
    let Some(mut disclosure) = call.needs_approval(op)? else {
        return Ok(Clearance::Cleared(call.into()));
    };
    let terms = json!([tools::schemas::describe(tool), disclosure.terms]);
    disclosure.terms = rule::digest(&terms.to_string());
    let waiting =
        await_person(op, (turn, number, earlier), (tool.as_str(), arguments), disclosure)?;
    Ok(waiting.map_or_else(|| Clearance::Cleared(call.approved().into()), Clearance::Waits))
}

/// The approval that this call has had. One that was rejected, or has expired, is an error for the
/// model to read.
pub(super) fn earlier_approval(
    op: &Reading,
    turn: &TurnRow,
    number: i64,
) -> Result<Option<CallRow>> {
    let earlier = op.tx.last(CallRow::numbered(turn.id, number))?;
    earlier.iter().try_for_each(|call| check_approved(op, &op.tx.require(call.id)?))?;
    Ok(earlier)
}

/// Asks a person, unless one has approved this call on these terms, or has said "always" to them.
pub(super) fn await_person(
    op: &Writing,
    (turn, number, earlier): (&TurnRow, i64, Option<CallRow>),
    (tool, arguments): (&str, &Arguments),
    Disclosure { reason, terms, target_id }: Disclosure,
) -> Result<Option<ApprovalId>> {
    let digest = rule::digest(&json!([tool, arguments]).to_string());
    let (thread_id, principal_id) = (turn.thread_id, turn.authority.principal);
    let always = op.tx.all(CallRow::always_allowing(thread_id, principal_id, tool))?;
    let this_once = earlier.filter(|call| call.digest == digest);
    if this_once.iter().chain(&always).any(|call| call.terms == terms) {
        return Ok(None);
    }

    let permit = op.authorize(WriteAction::Record, thread_id)?;
    let (asker, expires_at) = (op.principal(), op.now() + DAY);
    let (approvers, role) = match asker.kind {
        PrincipalKind::Rule => (Vec::new(), Some(Role::Admin)),
        _ => (vec![asker.keeper.unwrap_or(asker.id)], None),
    };
    let new = NewApproval {
        waiter_id: turn.id.into(),
        thread_id,
        approvers,
        role,
        expires_at,
        tally: Default::default(),
    };
    let (tool, arguments) = (tool.to_string(), Value::Object(arguments.clone()));
    let id = approvals::request(op, &permit, new, |call_id| Fact::CallWaiting {
        call_id,
        tool: tool.clone(),
        arguments,
        reason,
        expires_at,
    })?;
    op.with(&permit).insert(&CallRow {
        id,
        turn_id: turn.id,
        number,
        thread_id,
        principal_id,
        tool,
        digest,
        terms,
        root_id: op.tx.require::<ThreadRow>(thread_id)?.root(),
        target_id,
        always: false,
    })?;
    Ok(Some(id))
}

fn check_approved(op: &Reading, approval: &ApprovalRow) -> Result<()> {
    let message = match (approval.status, approval.decided_by) {
        (ApprovalStatus::Approved, _) => return Ok(()),
        (ApprovalStatus::Rejected, Some(person)) => {
            let name = op.tx.require::<PrincipalRow>(person)?.name;
            let reason = approval.comment.as_deref().unwrap_or("no reason was given");
            format!("{name} rejected this call, so it was not made: {reason}")
        }
        _ => "this call expired, since nobody approved it within a day, and it was not made".into(),
    };
    Err(Error::conflict("not_approved", message))
}
