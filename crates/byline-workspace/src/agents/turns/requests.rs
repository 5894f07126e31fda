//! An outside bot's turns: it fetches them as requests, and one reply settles each.

use std::time::Duration;

use byline_access::{Cascade, Owned, ReadAction, WriteAction, WritePermit};
use byline_core::authority::Reach;
use byline_core::batch::NewEntry;
use byline_store::tables::{RuleRunRow, TurnRow};
use byline_types::Timestamp;
use byline_types::api::{
    Decline, Nothing, Page, Paging, Reply, Request, RequestQuery, Turn, TurnStatus,
};
use byline_types::entry::{Entry, Payload};
use byline_types::id::TurnId;

use crate::agents::turns::settle;
use crate::conversation::entries;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing, identity};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// An outside bot sends no heartbeats, so it gets longer than a run does.
pub(super) fn patience(op: &Reading) -> Duration {
    5 * op.shared.settings.stuck_after
}

pub(super) fn deadline(op: &Reading) -> Timestamp {
    op.now() + patience(op)
}

/// The caller's open requests, as soon as there is one or the wait is over.
pub async fn await_requests(
    workspaces: &Workspaces,
    caller: &Caller,
    query: RequestQuery,
) -> Result<Page<Request>> {
    let until =
        workspaces.clock().now() + LONGEST_WAIT.min(Duration::from_secs(query.wait.unwrap_or(0)));
    let paging = Paging { after: query.after, limit: query.limit };
    let mut changes = workspaces.changes(caller.workspace);
    loop {
        let paging = paging.clone();
        let page = workspaces.read(caller, move |op| list(op, &paging)).await?;
        if !page.items.is_empty() || workspaces.clock().now() >= until {
            return Ok(page);
        }
        // A busy log is looked at no more often than this.
        tokio::time::sleep(Duration::from_millis(20)).await;
        tokio::select! {
            _ = changes.changed() => {}
            () = workspaces.clock().sleep_until(until) => {}
        }
    }
}

fn list(op: &Reading, paging: &Paging) -> Result<Page<Request>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    op.page(TurnRow::unsettled().hosted(false).for_bot(op.author()), paging, |turn| {
        op.may(ReadAction::Open, turn.thread_id)?.then(|| show(op, &turn)).transpose()
    })
}

/// A request that is the calling bot's, and still open.
fn open(op: &Reading, id: TurnId) -> Result<(TurnRow, WritePermit)> {
    let turn: TurnRow = op.find(id)?;
    let permit = op.authorize_owned(
        WriteAction::PostMessage,
        turn.thread_id,
        (Owned::Request, turn.bot_id),
    )?;
    if turn.status.is_settled() {
        return Err(Error::conflict(
            "request_settled",
            format!("this request was already settled as {}", turn.status),
        ));
    }
    if is_task(op, &turn)? {
        check_instruction(op, &turn)?;
    }
    Ok((turn, permit))
}

fn is_task(op: &Reading, turn: &TurnRow) -> Result<bool> {
    Ok(op.tx.first(RuleRunRow::waiting_on(turn.id.into()))?.is_some())
}

/// A reader's own check: a step's result counts only for an instruction that the system agent
/// wrote, and from the bot that it names.
pub(crate) fn check_instruction(op: &Reading, turn: &TurnRow) -> Result<()> {
    let entry = op.tx.entry(turn.entry_id)?.ok_or(Error::NotFound)?.parse()?;
    let names_the_bot = entry.payload.as_chat().is_some_and(|chat| chat.to == Some(turn.bot_id));
    if names_the_bot && entry.stamp.author_id == identity::system_agent(op.tx)?.id {
        return Ok(());
    }
    Err(Error::conflict(
        "no_instruction",
        "the system agent's instruction to this bot is not in the log",
    ))
}

pub fn reply(op: &Writing, id: TurnId, Reply { text }: Reply) -> Result<Entry> {
    let (turn, permit) = open(op, id)?;
    let answer =
        NewEntry::checked(&Payload::chat(text).with("replyTo", turn.entry_id.to_string()))?;
    let entry =
        entries::store(op, &permit, (turn.thread_id, Some(turn.entry_id)), answer)?.parse()?;
    settle(
        op,
        &permit.cascade(Cascade::RequestAnswered)?,
        turn,
        TurnStatus::Completed,
        "it answered",
    )?;
    // A repeat is answered without the text, so that a redaction leaves no copy behind.
    op.repeat_as(&Entry { payload: Payload::new(&entry.payload.kind), ..entry.clone() })?;
    Ok(entry)
}

pub fn decline(op: &Writing, id: TurnId, Decline { reason, failed }: Decline) -> Result<Turn> {
    let (turn, permit) = open(op, id)?;
    settle(
        op,
        &permit.cascade(Cascade::RequestAnswered)?,
        turn,
        if failed { TurnStatus::Failed } else { TurnStatus::Skipped },
        &reason,
    )
}

pub fn extend(op: &Writing, id: TurnId, _: Nothing) -> Result<Request> {
    let (turn, permit) = open(op, id)?;
    let turn = TurnRow { due_at: Some(deadline(op)), ..turn };
    op.with(&permit.cascade(Cascade::RequestAnswered)?).put(&turn)?;
    let request = show(op, &turn)?;
    let entry =
        Entry { payload: Payload::new(&request.entry.payload.kind), ..request.entry.clone() };
    op.repeat_as(&Request { text: String::new(), entry, ..request.clone() })?;
    Ok(request)
}

fn show(op: &Reading, turn: &TurnRow) -> Result<Request> {
    let entry = op.tx.entry(turn.entry_id)?.ok_or(Error::NotFound)?.parse()?;
    let (text, expires_at) =
        (entry.payload.text().unwrap_or_default().into(), turn.due_at.unwrap_or_default());
    Ok(Request {
        id: turn.id,
        is_task: is_task(op, turn)?,
        is_scoped: turn.authority.reach != Reach::Workspace,
        thread_id: turn.thread_id,
        entry_id: turn.entry_id,
        text,
        entry,
        expires_at,
    })
}
