//! The transactions around a step's request: one just before a tool is called, and one for the answer.

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{RuleRow, RuleRunRow};
use byline_types::entry::Fact;
use serde_json::json;

use crate::automation::executor::{as_rule, fail};
use crate::automation::large_values::Output;
use crate::automation::requests::{self, Answer, Response, ToolRequest};
use crate::automation::rule_cache;
use crate::automation::step_records::{Attempt, Retry, SENT, conclude};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Reading, Result, Workspaces};

/// Checks the rule's rights again, and stores that its call is being sent. False if it must not be.
pub async fn commit_call(
    workspaces: &Workspaces,
    system: &Caller,
    attempt: Attempt,
    call: &ToolRequest,
) -> Result<bool> {
    let (tool, connector) = (call.full_name.clone(), call.endpoint.id);
    let committing = workspaces.write(system, move |op| {
        let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
        let Some(mut run) = attempt.current(op)? else { return Ok(false) };
        let rule = as_rule(op, &run)?;
        let (calling, call) = requests::authorize_tool(&rule, &tool, Default::default())?;
        // After a retry, a node that was frozen may hold an attempt of the same number.
        let is_sent = run.steps.last().is_some_and(|record| record.output[SENT] == true);
        let is_paused = op.tx.require::<RuleRow>(run.rule_id)?.paused;
        if is_sent || is_paused || call.endpoint.id != connector {
            return Ok(false);
        }
        rule.log(&calling, run.id, Fact::ToolCalled { tool })?;
        let until = Some(op.now() + call.patience());
        if let Some(record) = run.steps.last_mut() {
            (record.output, record.until) = (json!({SENT: true}), until);
        }
        op.with(&permit).put(&RuleRunRow { due_at: until, ..run })?;
        Ok(true)
    });
    match committing.await {
        Err(fault) => fail(workspaces, system, attempt, fault).await.map(|()| false),
        committed => committed,
    }
}

/// `status` is that of an HTTP answer.
pub async fn take_response(
    workspaces: &Workspaces,
    system: &Caller,
    attempt: Attempt,
    (response, status): (Response, Option<u16>),
) -> Result<()> {
    let ended = match response {
        Response::Answered(answer) => {
            let reader = system.clone().sharing_with(attempt.rule);
            Ok(workspaces.read(&reader, move |op| output_of(op, attempt, answer)).await?.into())
        }
        Response::Transient(cause, wait) => Err((cause, Retry::After(wait))),
        Response::Refused(cause) => Err((cause, Retry::Never)),
    };
    workspaces.write(system, move |op| conclude(op, attempt, ended, status)).await
}

fn output_of(
    op: &Reading,
    attempt: Attempt,
    Answer { mut output, field, json }: Answer,
) -> Result<Output> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    op.tx.make_room(json.len())?;
    if let (Ok(parsed), Some(fields)) =
        (byline_types::json::parse_foreign(json.as_bytes()), output.as_object_mut())
    {
        fields.shift_remove("cut");
        fields.insert(field.into(), parsed);
    }
    op.work_mask(attempt.rule)?.apply_to_json(&mut output);
    Ok(Output::new(
        &*rule_cache::compiled(op, attempt.rule, attempt.version)?,
        attempt.step,
        output,
    ))
}
