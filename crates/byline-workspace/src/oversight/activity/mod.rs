//! What was done with a member's authority, or by their outside bots. Turns come from their table,
//! and all else from the log's index.

mod effects;
pub mod undo;

use std::cmp::Reverse;
use std::str::FromStr;

use byline_access::{Action, ReadAction};
use byline_store::tables::{PrincipalRow, RunRow, ThreadRow, TurnRow, WorkUsageRow};
use byline_types::api::{
    Activity, ActivityKind, ActivityQuery, AuditQuery, Order, Page, Paging, TokenCount,
};
use byline_types::entry::{Entry, Fact};
use byline_types::id::{PrincipalId, ResourceId, Seq, ThreadId, TurnId};
use byline_types::{Invalid, Timestamp};

use self::effects::Effects;
use crate::agents::usage::COST_UNITS;
use crate::kernel::{Error, Reading, Result};
use crate::oversight::inbox::items::{self, EXCERPT_CHARS};

/// A follow-up's run is announced by Byline, for whoever asked.
const STARTING_RUNS: [Action; 2] = [Action::StartRun, Action::AppendFact];
const CHANGING: [Action; 3] = [Action::CreateArtifact, Action::EditArtifact, Action::ProposeChange];

/// The last turn and the last entry that have been shown.
#[derive(Clone, Copy, Default)]
struct Cursor {
    turn: Option<TurnId>,
    seq: Option<Seq>,
}

impl FromStr for Cursor {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let wrong = || Invalid::input("this is no cursor");
        let (turn, seq) = text.split_once('.').ok_or_else(wrong)?;
        Ok(Self {
            turn: (!turn.is_empty()).then(|| turn.parse()).transpose()?,
            seq: (!seq.is_empty()).then(|| seq.parse().map_err(|_| wrong())).transpose()?,
        })
    }
}

pub fn list(op: &Reading, (): (), query: ActivityQuery) -> Result<Page<Activity>> {
    let (me, since) = (op.principal().id, query.since);
    op.authorize(ReadAction::ReadActivity, me)?;
    let paging = Paging { after: query.after, limit: query.limit };
    let (size, mut cursor) = (paging.size()?, paging.cursor::<Cursor>()?.unwrap_or_default());
    let bots = op.tx.picked(PrincipalRow::kept_by(me), |bot| Some(bot.id))?;

    let (mut turns, mut logged) = (Vec::new(), Vec::new());
    let from = Paging { after: cursor.turn.map(|id| id.to_string()), limit: Some(size) };
    let mut has_more = false;
    for who in bots.iter().copied().chain([me]) {
        if !op.may(ReadAction::ReadActivity, who)? {
            continue;
        }
        let is_shown =
            |turn: TurnRow| Ok(op.may(ReadAction::Open, turn.thread_id)?.then_some(turn));
        for query in [TurnRow::begun_for(who, since), TurnRow::begun_by(who, since)] {
            let page = op.page_from(query, Order::Newest, &from, is_shown)?;
            has_more |= page.next.is_some();
            turns.extend(page.items);
        }
        let is_bot = who != me || op.principal().keeper.is_some();
        for action in STARTING_RUNS.into_iter().chain(CHANGING.into_iter().filter(|_| is_bot)) {
            logged.extend(from_the_log(op, (who, action), (since, cursor.seq), size + 1)?);
        }
    }
    turns.sort_by_key(|turn| Reverse(turn.id));
    turns.dedup_by_key(|turn| turn.id);
    logged.sort_by_key(|item| Reverse(item.entry_id));

    let (mut turns, mut logged) = (turns.into_iter().peekable(), logged.into_iter().peekable());
    let mut items = Vec::new();
    while items.len() < size {
        let next_logged = logged.peek().map(|item| item.ts);
        if let Some(turn) = turns.next_if(|turn| Some(turn.created_at) >= next_logged) {
            cursor.turn = Some(turn.id);
            items.push(of_turn(op, turn)?);
        } else if let Some(item) = logged.next() {
            cursor.seq = Some(item.entry_id.seq());
            items.push(item);
        } else {
            break;
        }
    }
    let has_more = has_more || turns.peek().is_some() || logged.peek().is_some();
    let [turn, seq] = [cursor.turn.map(|id| id.to_string()), cursor.seq.map(|seq| seq.to_string())];
    let next = format!("{}.{}", turn.unwrap_or_default(), seq.unwrap_or_default());
    Ok(Page { items, next: has_more.then_some(next) })
}

/// At least `least` of what a principal did or had done with one action, if there is so much.
fn from_the_log(
    op: &Reading,
    (who, action): (PrincipalId, Action),
    (since, mut before): (Option<Timestamp>, Option<Seq>),
    least: usize,
) -> Result<Vec<Activity>> {
    let action = Some(action.to_string());
    let query = AuditQuery { principal_id: Some(who), action, since, ..AuditQuery::default() };
    let mut items = Vec::new();
    while items.len() < least {
        let writes = op.tx.audited_writes(&query, Order::Newest, before, least)?;
        let Some(last) = writes.last() else { break };
        before = Some(last.entry.seq);
        for write in writes {
            let entry = write.entry.parse()?;
            if let Some(Fact::ChildStarted { run_id, .. }) = entry.payload.as_fact() {
                items.extend(of_run(op, op.tx.require(run_id)?)?);
            } else if entry.stamp.acting_for.is_none()
                && let Some(change) = effects::change(op, &write.entry)?
            {
                let kind =
                    change.proposal_id.map_or(ActivityKind::Edit, |_| ActivityKind::Proposal);
                let item =
                    blank(op, (entry.id.into(), kind), &entry, op.if_open(entry.thread_id)?)?;
                items.push(Activity { changes: vec![change], ..item });
            }
        }
    }
    Ok(items)
}

/// An item with what an entry says of it, and its cost.
fn blank(
    op: &Reading,
    (id, kind): (ResourceId, ActivityKind),
    entry: &Entry,
    thread_id: Option<ThreadId>,
) -> Result<Activity> {
    let thread = thread_id.map(|id| op.tx.require::<ThreadRow>(id)).transpose()?;
    let used = op.tx.get::<WorkUsageRow>(id)?;
    Ok(Activity {
        id,
        kind,
        ts: entry.ts,
        agent_id: entry.stamp.author_id,
        principal_id: entry.stamp.author_id,
        thread_id,
        thread_title: thread.map(|thread| thread.title),
        entry_id: entry.id,
        asked: None,
        status: None,
        tokens: used.as_ref().map(|used| TokenCount {
            input_tokens: used.input_tokens,
            output_tokens: used.output_tokens,
        }),
        cost: used.map(|used| used.cost as f64 / COST_UNITS),
        calls: Vec::new(),
        changes: Vec::new(),
    })
}

fn of_turn(op: &Reading, turn: TurnRow) -> Result<Activity> {
    let asking = op.tx.entry(turn.entry_id)?.ok_or(Error::NotFound)?.parse()?;
    let item = blank(op, (turn.id.into(), ActivityKind::Turn), &asking, Some(turn.thread_id))?;
    let Effects { calls, changes, last_entry } = effects::of_turn(op, &turn)?;
    Ok(Activity {
        ts: turn.created_at,
        agent_id: turn.bot_id,
        principal_id: turn.asker_id,
        entry_id: last_entry.unwrap_or(asking.id),
        asked: Some(items::excerpt(op, asking)?.chars().take(EXCERPT_CHARS).collect::<String>())
            .filter(|text| !text.is_empty()),
        status: Some(turn.status.to_string()),
        calls,
        changes,
        ..item
    })
}

fn of_run(op: &Reading, run: RunRow) -> Result<Option<Activity>> {
    if !op.may(ReadAction::Open, run.thread_id)? {
        return Ok(None);
    }
    let start = op.tx.entry(run.started_by)?.ok_or(Error::NotFound)?.parse()?;
    Ok(Some(Activity {
        agent_id: run.agent_id,
        principal_id: run.authority.principal,
        status: Some(run.status.to_string()),
        ..blank(op, (run.id.into(), ActivityKind::Run), &start, Some(run.thread_id))?
    }))
}
