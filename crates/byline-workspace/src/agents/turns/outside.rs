//! A turn's calls to connectors' tools. The runtime makes each between two transactions: one stores
//! that it is about to be sent, and the other what came of it.

use byline_access::WriteAction;
use byline_core::connector;
use byline_core::mask::Mask;
use byline_store::tables::{OutsideCallRow, TurnRow};
use byline_types::api::CallOutcome;
use byline_types::entry::Fact;
use serde_json::{Value, json};

use crate::agents::connectors::endpoint::{self, ConnectorEndpoint};
use crate::agents::connectors::requested::RequestedTool;
use crate::agents::room::Room;
use crate::agents::tools::Arguments;
use crate::agents::turns::results::{CallPlace, Called, as_result, finish_call};
use crate::agents::turns::running::RunningTurn;
use crate::agents::turns::{clearance, schedule, unanswered};
use crate::kernel::{Caller, Error, Result, Writing};

/// What stands in a result beside its text.
const FRAME_SIZE: usize = 200;

#[derive(Clone)]
pub struct OutsideCall {
    pub place: CallPlace,
    pub full_name: String,
    pub arguments: Arguments,
}

pub enum OutsideClearance {
    /// With the tool's name, as its server has it.
    Cleared(Box<ConnectorEndpoint>, String),
    Over(Called),
}

#[derive(Clone)]
pub enum OutsideOutcome {
    Done(String),
    /// The tool's own words, or why it could not be called.
    Failed(String),
    /// It was sent, and this is why no answer came.
    NoAnswer(String),
    /// The asker has to connect their account.
    NoAccount,
}

impl RunningTurn {
    /// Whether the call may be made. Its server hears nothing, not even a greeting, until it may.
    pub async fn clear_outside(&self, call: &OutsideCall) -> Result<OutsideClearance> {
        self.clear(call, false).await
    }

    /// The same, where a call that is cleared is stored as sent, and so is never cleared again.
    pub async fn commit_outside(&self, call: &OutsideCall) -> Result<OutsideClearance> {
        self.clear(call, true).await
    }

    async fn clear(&self, call: &OutsideCall, sends: bool) -> Result<OutsideClearance> {
        let (system, asked, place) = (self.system.clone(), call.clone(), call.place);
        match self.write(move |op, turn| clear(op, system, turn, &asked, sends)).await {
            Err(error @ (Error::Store(_) | Error::Internal(_))) => Err(error),
            Err(error) => {
                let told = Err(as_result(&error));
                let finishing = self.write(move |op, turn| finish_call(op, &turn, place, told));
                finishing.await.map(OutsideClearance::Over)
            }
            cleared => cleared,
        }
    }

    /// `credential` is what the call was sent with, which may have been replaced since.
    pub async fn finish_outside(
        &self,
        call: &OutsideCall,
        credential: Option<String>,
        mut outcome: OutsideOutcome,
    ) -> Result<Called> {
        let call = call.clone();
        let mut is_cut = false;
        if let OutsideOutcome::Done(text)
        | OutsideOutcome::Failed(text)
        | OutsideOutcome::NoAnswer(text) = &mut outcome
        {
            let (whole, room) = (std::mem::take(text), Room::for_result(call.place.room));
            let fitting = self.read(move |op, _| {
                let masked = Mask::with_escaped(credential.into_iter().collect()).apply(&whole);
                let masked = op.work_mask(op.principal().id)?.apply(&masked);
                let (part, next) = room.less(FRAME_SIZE).part(&masked, 0);
                Ok((part.to_owned(), next.is_some()))
            });
            (*text, is_cut) = fitting.await?;
        }
        self.write(move |op, turn| finish(op, &turn, &call, outcome, is_cut)).await
    }
}

fn clear(
    op: &Writing,
    system: Caller,
    turn: TurnRow,
    call: &OutsideCall,
    sends: bool,
) -> Result<OutsideClearance> {
    let number = call.place.number as i64;
    let over = |outcome| finish(op, &turn, call, outcome, false).map(OutsideClearance::Over);
    if op.tx.first(OutsideCallRow::at(turn.id, number))?.is_some() {
        return over(OutsideOutcome::NoAnswer("Byline stopped while it was under way".into()));
    }
    let earlier = clearance::earlier_approval(op, &turn, number)?;
    let asked = RequestedTool::find(op, turn.thread_id, &call.full_name)?;
    let permit = asked.authorize(op)?;
    let endpoint = endpoint::for_principal(op, &asked.connector)?;
    if endpoint.person.is_some() && endpoint.tokens.is_none() {
        return over(OutsideOutcome::NoAccount);
    }
    if let Some(disclosure) = asked.needs_approval(op)?
        && let Some(approval) = clearance::await_person(
            op,
            (&turn, number, earlier),
            (&call.full_name, &call.arguments),
            disclosure,
        )?
    {
        schedule::set_aside(&op.as_caller(system)?, turn, approval)?;
        return Ok(OutsideClearance::Over(Called::Waits));
    }
    if sends {
        let (tool, sent_at) = (call.full_name.clone(), op.now());
        let intent = OutsideCallRow { turn_id: turn.id, number, tool, sent_at, outcome: None };
        op.with(&permit).insert(&intent)?;
    }
    Ok(OutsideClearance::Cleared(endpoint.into(), asked.tool.name))
}

fn finish(
    op: &Writing,
    turn: &TurnRow,
    call: &OutsideCall,
    outcome: OutsideOutcome,
    is_cut: bool,
) -> Result<Called> {
    let permit = op.authorize(WriteAction::Record, turn.thread_id)?;
    let name = connector::of_tool(&call.full_name);
    let (stored, mut told) = match outcome {
        OutsideOutcome::Done(content) => (CallOutcome::Done, json!({"content": content})),
        OutsideOutcome::Failed(error) => (CallOutcome::Failed, json!({"error": error})),
        OutsideOutcome::NoAnswer(error) => {
            let note = "Its outcome is unknown: it may have been carried out. Say so, and do not \
                        call it again unless you are asked to.";
            (CallOutcome::NoAnswer, json!({"error": error, "outcome": "unknown", "note": note}))
        }
        OutsideOutcome::NoAccount => {
            let fact = Fact::AccountNeeded { connector: name.into(), tool: call.full_name.clone() };
            op.announce(&permit, turn.thread_id, fact)?;
            let error = format!(
                "{} has not connected their {name} account, so the call was not made. The thread \
                 shows them a button for that, and they can then ask again.",
                op.principal().name
            );
            (CallOutcome::Failed, json!({"error": error}))
        }
    };
    if is_cut {
        told["cut"] = "The rest did not fit. For a tool that reads, ask for less.".into();
    }
    match op.tx.first(OutsideCallRow::at(turn.id, call.place.number as i64))? {
        Some(sent) if stored == CallOutcome::NoAnswer => unanswered::note(op, &permit, turn, sent)?,
        Some(sent) => op.with(&permit).put(&OutsideCallRow { outcome: Some(stored), ..sent })?,
        None => {}
    }
    let told: Result<Value, Value> = if stored == CallOutcome::Done { Ok(told) } else { Err(told) };
    finish_call(op, turn, call.place, told)
}
