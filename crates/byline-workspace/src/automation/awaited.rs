//! What has come of the turn, run or approval that a step waits for.

use byline_access::WritePermit;
use byline_store::tables::{ApprovalRow, PrincipalRow, RunRow, SandboxRow, TurnRow};
use byline_types::api::{ApprovalStatus, RunStatus, TurnStatus};
use byline_types::id::{PrincipalId, ResourceId};
use serde_json::json;

use crate::agents::{handover, turns};
use crate::automation::approvals::current_texts;
use crate::automation::large_values::SMALL_BYTES;
use crate::automation::step_actions::Effect;
use crate::conversation::approvals;
use crate::kernel::{Error, Result, Writing};

fn clipped(mut text: String) -> String {
    const MARK: &str = "\n[cut at 64 KiB]";
    if text.len() > SMALL_BYTES {
        text.truncate(text.floor_char_boundary(SMALL_BYTES - MARK.len()));
        text.push_str(MARK);
    }
    text
}

pub(super) fn outcome(op: &Writing, permit: &WritePermit, awaited: ResourceId) -> Result<Effect> {
    Ok(match awaited {
        ResourceId::Turn(id) => match op.tx.require::<TurnRow>(id)? {
            turn if turn.status == TurnStatus::Completed => {
                turns::requests::check_instruction(op, &turn)?;
                let answer = turns::answer_to(op, &turn)?;
                match answer.cut {
                    Some(cut) => Effect::Failed(format!("the bot's answer was {}", cut.in_words())),
                    None => Effect::Done(json!({"text": clipped(answer.text)})),
                }
            }
            turn if turn.status.is_settled() => Effect::Failed(format!(
                "the bot's turn ended as {}; its thread says why",
                turn.status
            )),
            _ => Effect::Waiting(Some(awaited), None),
        },
        ResourceId::Run(id) => match op.tx.require::<RunRow>(id)? {
            RunRow { handover_seq: None, .. } => Effect::Waiting(Some(awaited), None),
            run if run.status == RunStatus::Completed => {
                let text = clipped(handover::report_of(op, &run)?);
                let SandboxRow { branch, pull_request, .. } = op.tx.require(id)?;
                Effect::Done(json!({
                    "runId": id, "threadId": run.thread_id, "text": text, "branch": branch,
                    "pullRequest": pull_request,
                }))
            }
            run => {
                Effect::Failed(format!("its run ended as {}; see {}", run.status, run.thread_id))
            }
        },
        ResourceId::Approval(id) => of_approval(op, permit, op.tx.require(id)?)?,
        other => return Err(Error::Internal(format!("no step waits for {other}"))),
    })
}

fn of_approval(op: &Writing, permit: &WritePermit, approval: ApprovalRow) -> Result<Effect> {
    let name = |id: PrincipalId| Ok(op.tx.require::<PrincipalRow>(id)?.name);
    Ok(match approval.status {
        ApprovalStatus::Approved => {
            let names = approvals::given(&approval).into_iter().map(name);
            let names = names.collect::<Result<Vec<_>>>()?;
            Effect::Done(json!({
                "by": names.join(", "), "approvers": names, "comment": approval.comment,
                "texts": current_texts(op, &approval)?.unwrap_or_default(),
            }))
        }
        ApprovalStatus::Pending if approval.expires_at > op.now() => {
            Effect::Waiting(Some(approval.id.into()), Some(approval.expires_at))
        }
        ApprovalStatus::Rejected => {
            let by = approval.decided_by.map(name).transpose()?.unwrap_or_default();
            Effect::Rejected { by, comment: approval.comment }
        }
        _ => {
            approvals::close(op, permit, approval, ApprovalStatus::Expired)?;
            Effect::Expired
        }
    })
}
