//! Which turns a node runs: one at a time in a thread, each under a lease that it must renew.

use std::collections::HashSet;
use std::time::Duration;

use byline_access::{Question, WriteAction, WritePermit};
use byline_store::tables::{ApprovalRow, TurnRow};
use byline_types::Timestamp;
use byline_types::api::{ApprovalStatus, TurnStatus};
use byline_types::id::{ApprovalId, EntryId, PrincipalId, ResourceId, ThreadId, TurnId};

use crate::agents::turns::{announce, place_in_line, requests, settle};
use crate::conversation::approvals;
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::troubles::Troubles;
use crate::kernel::{Result, Writing, waiting};

/// How soon a dead node's turns are taken over.
const LEASE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);
/// A turn that has been cut short this often may be what is killing the server.
const ATTEMPTS: i64 = 6;
const EXPIRING_AT_ONCE: usize = 8;

/// A node's right to run a turn. It is void once another node has taken the turn up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lease {
    pub(super) id: TurnId,
    pub(super) asked_by: EntryId,
    pub(super) asker: PrincipalId,
    pub(super) fence: i64,
}

impl Lease {
    fn of(turn: &TurnRow) -> Self {
        Self {
            id: turn.id,
            asked_by: turn.entry_id,
            asker: turn.authority.principal,
            fence: turn.fence,
        }
    }
}

/// Where a node stands.
#[derive(Clone)]
pub struct Node {
    pub running: HashSet<Lease>,
    /// How many more turns it can run.
    pub room: usize,
    /// No other node can be alive, so there are no leases to wait out.
    pub alone: bool,
    /// An outside bot cannot reply while the server is down.
    pub listening_since: Timestamp,
}

#[derive(Default)]
pub struct Plan {
    pub start: Vec<Lease>,
    /// Those of the node's turns that it still holds. The others were stopped or taken over.
    pub keep: HashSet<Lease>,
    /// When to plan again, if nothing else happens first.
    pub next: Option<Timestamp>,
    /// Some turn waits only for room.
    pub crowded: bool,
}

impl Plan {
    fn look_again(&mut self, at: Timestamp) {
        self.next = Timestamp::earliest(self.next, Some(at));
    }

    /// Plans for one unsettled turn. `busy` has the threads in which one is running.
    fn take_in(
        &mut self,
        (op, permit): (&Writing, &WritePermit),
        node: &Node,
        busy: &mut HashSet<ThreadId>,
        turn: TurnRow,
    ) -> Result<()> {
        let (due, started) = (turn.due_at.unwrap_or_default(), turn.status == TurnStatus::Started);
        if node.running.contains(&Lease::of(&turn)) {
            self.look_again(renew(op, permit, turn)? - (LEASE - RENEW_EVERY));
        } else if due > op.now() && !(started && node.alone) {
            self.look_again(due);
        } else if let Some(ResourceId::Approval(late)) = turn.waiting_on {
            approvals::close(op, permit, op.tx.require(late)?, ApprovalStatus::Expired)?;
            waiting::wake(op, permit, late)?;
            self.look_again(op.now());
        } else if busy.contains(&turn.thread_id) {
            announce_queued(op, permit, turn, "another turn is ahead of it in this thread")?;
        } else if self.start.len() >= node.room {
            self.crowded = true;
            busy.insert(turn.thread_id);
            announce_queued(op, permit, turn, "the server is running as many turns as it may")?;
        } else {
            let thread = turn.thread_id;
            let lease = start_or_resume(op, permit, turn)?;
            busy.extend(lease.map(|_| thread));
            self.start.extend(lease);
            self.look_again(op.now() + RENEW_EVERY);
        }
        Ok(())
    }
}

pub fn plan(op: &Writing, node: &Node) -> Result<Plan> {
    let permit = op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
    let (mut plan, troubles) = (Plan::default(), Troubles::of(op, "turns")?);
    for request in op.tx.all(TurnRow::in_line().hosted(false))? {
        let due =
            request.due_at.unwrap_or_default().max(node.listening_since + requests::patience(op));
        if due > op.now() {
            plan.look_again(due);
            continue;
        }
        let (place, reason) = (
            (request.id, Some(request.thread_id)),
            "the outside bot did not reply in time; is it running?",
        );
        let failing = || settle(op, &permit, request, TurnStatus::Failed, reason);
        if let Err(again) = troubles.attempt((op, &permit), place, failing)? {
            plan.look_again(again);
        }
    }

    let mut turns = op.tx.all(TurnRow::in_line().hosted(true))?;
    // However many wait for a person, only those that expire next are looked at.
    turns.extend(op.tx.next_waiting_turns(EXPIRING_AT_ONCE + troubles.count(op)? as usize)?);
    turns.sort_by_key(place_in_line);
    let is_leased = |turn: &TurnRow| {
        let is_anothers = !node.alone && turn.due_at > Some(op.now());
        turn.status == TurnStatus::Started
            && (node.running.contains(&Lease::of(turn)) || is_anothers)
    };
    // A turn that has waited may be older than the one that is running in its thread.
    let mut busy: HashSet<_> =
        turns.iter().filter(|turn| is_leased(turn)).map(|turn| turn.thread_id).collect();
    for turn in turns {
        let place = (turn.id, Some(turn.thread_id));
        if node.running.contains(&Lease::of(&turn)) {
            plan.keep.insert(Lease::of(&turn));
        }
        let planning = || plan.take_in((op, &permit), node, &mut busy, turn);
        if let Err(again) = troubles.attempt((op, &permit), place, planning)? {
            plan.look_again(again);
        }
    }
    Ok(plan)
}

/// Tells the thread, once, of a turn that someone is waiting for.
fn announce_queued(op: &Writing, permit: &WritePermit, turn: TurnRow, reason: &str) -> Result<()> {
    if turn.status != TurnStatus::Queued || turn.has_queued || turn.ambient {
        return Ok(());
    }
    announce(op, permit, &TurnRow { has_queued: true, ..turn }, reason)
}

/// Gives the lease's end.
fn renew(op: &Writing, permit: &WritePermit, turn: TurnRow) -> Result<Timestamp> {
    let (old, new) = (turn.due_at.unwrap_or_default(), op.now() + LEASE);
    if new.since(old) < RENEW_EVERY {
        return Ok(old);
    }
    op.with(permit).put(&TurnRow { due_at: Some(new), ..turn })?;
    Ok(new)
}

/// Starts a turn or resumes it, unless its asker's authority no longer reaches that far.
fn start_or_resume(op: &Writing, permit: &WritePermit, turn: TurnRow) -> Result<Option<Lease>> {
    let resumes = turn.status == TurnStatus::Started;
    let give_up = |turn, reason: &str| {
        settle(
            op,
            permit,
            turn,
            if resumes { TurnStatus::Failed } else { TurnStatus::Skipped },
            reason,
        )
        .map(|_| None)
    };
    if turn.attempts >= ATTEMPTS {
        return give_up(turn, "the server stopped in the middle of it too many times");
    }
    let thread = facts::resource(op.tx, &turn.authority, turn.thread_id)?;
    if let Some(cause) =
        op.would_refuse(&turn.authority, Question::new(WriteAction::Record, &thread))?
    {
        return give_up(turn, &format!("whoever asked may not start a turn here: {cause}"));
    }
    let turn = TurnRow {
        status: TurnStatus::Started,
        due_at: Some(op.now() + LEASE),
        fence: turn.fence + 1,
        attempts: turn.attempts + 1,
        ..turn
    };
    match (resumes, turn.ambient) {
        (true, _) => op.with(permit).put(&turn)?,
        (false, true) => announce(op, permit, &turn, "the thread paused")?,
        (false, false) => announce(op, permit, &turn, "it was asked")?,
    }
    Ok(Some(Lease::of(&turn)))
}

/// Ends a turn's lease, so that it holds nothing while it waits. `op` is the system's.
pub(super) fn set_aside(op: &Writing, turn: TurnRow, approval: ApprovalId) -> Result<()> {
    let waiting = TurnRow {
        status: TurnStatus::Waiting,
        waiting_on: Some(approval.into()),
        due_at: Some(op.tx.require::<ApprovalRow>(approval)?.expires_at),
        fence: turn.fence + 1,
        attempts: 0,
        ..turn
    };
    Ok(op.with(&op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?).put(&waiting)?)
}

/// Ends a stopping node's leases, so that the next one need not wait them out.
pub fn release(op: &Writing, running: &HashSet<Lease>) -> Result<()> {
    let permit = op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
    for turn in op.tx.all(TurnRow::in_line().hosted(true))? {
        if running.contains(&Lease::of(&turn)) {
            op.with(&permit).put(&TurnRow { due_at: Some(op.now()), ..turn })?;
        }
    }
    Ok(())
}
