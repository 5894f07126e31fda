//! One workspace's director: follows the log, runs the turns that this node holds, and forwards
//! what reaches people's inboxes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use byline_types::Timestamp;
use byline_types::id::Seq;
use byline_workspace::agents::turns::running::RunningTurn;
use byline_workspace::agents::turns::schedule::{self, Lease, Node};
use byline_workspace::oversight::fan_out::{advance, scan_log};
use byline_workspace::oversight::inbox::forwarding;
use byline_workspace::{Caller, Result, Workspaces};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::pace::Pace;
use crate::retry::Retry;
use crate::{delivery, turn};

/// How soon room that another workspace's turns have left is noticed.
const CROWDED: Duration = Duration::from_millis(200);

/// What all of a process's directors share.
pub(crate) struct TurnSlots {
    room: Arc<Semaphore>,
}

impl TurnSlots {
    pub(crate) fn new(max_turns: usize) -> Self {
        Self { room: Arc::new(Semaphore::new(max_turns)) }
    }
}

struct Director {
    workspaces: Workspaces,
    caller: Caller,
    slots: Arc<TurnSlots>,
    seen: Seq,
    plan_at: Option<Timestamp>,
    listening_since: Timestamp,
    is_first_plan: bool,
    running: HashMap<Lease, CancellationToken>,
    tasks: JoinSet<()>,
    leases: HashMap<tokio::task::Id, Lease>,
}

/// What a step left to do.
enum Next {
    GoOn,
    Wait,
}

pub(crate) async fn run(
    workspaces: Workspaces,
    caller: Caller,
    slots: Arc<TurnSlots>,
    stop: CancellationToken,
) {
    let (clock, mut pace) = (workspaces.clock().clone(), Pace::new(&workspaces, &caller));
    let mut director = Director {
        workspaces,
        caller,
        slots,
        seen: 0,
        plan_at: Some(Timestamp::EPOCH),
        listening_since: clock.now(),
        is_first_plan: true,
        running: HashMap::new(),
        tasks: JoinSet::new(),
        leases: HashMap::new(),
    };
    let mut retry = Retry::default();
    while !stop.is_cancelled() {
        match director.step().await {
            Ok(Next::GoOn) => continue,
            Ok(Next::Wait) => {}
            Err(error) => {
                tracing::error!(%error, "the director cannot work, and will try again");
                director.listening_since = clock.now();
                stop.run_until_cancelled(tokio::time::sleep(retry.next_wait())).await;
                continue;
            }
        }
        tokio::select! {
            () = pace.wait(director.plan_at) => {}
            Some(ended) = director.tasks.join_next_with_id() => {
                director.forget(ended.map_or_else(|error| error.id(), |(task, ())| task));
            }
            () = stop.cancelled() => {}
        }
    }
    director.leave().await;
}

impl Director {
    async fn step(&mut self) -> Result<Next> {
        let seen = self.seen;
        let found = self.workspaces.read(&self.caller, move |op| scan_log(op, seen)).await?;
        self.seen = found.through;
        self.workspaces.note_position("director", self.caller.workspace(), self.seen);
        if !found.has_work && self.plan_at.is_none_or(|at| at > self.workspaces.clock().now()) {
            return Ok(if found.has_more { Next::GoOn } else { Next::Wait });
        }

        let node = Node {
            running: self.running.keys().copied().collect(),
            room: self.slots.room.available_permits(),
            alone: self.is_first_plan && !self.workspaces.may_be_shared(),
            listening_since: self.listening_since,
        };
        let seen = self.seen;
        let planning = self.workspaces.write(&self.caller, move |op| {
            Ok((advance(op, seen)?, schedule::plan(op, &node)?, forwarding::take_due(op)?))
        });
        let (seen, plan, (requests, next_forward)) = planning.await?;
        for request in requests {
            self.tasks.spawn(delivery::forward(
                self.workspaces.clone(),
                self.caller.clone(),
                request,
            ));
        }
        (self.seen, self.is_first_plan) = (seen, false);
        self.plan_at = Timestamp::earliest(
            Timestamp::earliest(plan.next, next_forward),
            plan.crowded.then(|| self.workspaces.clock().now() + CROWDED),
        );
        for (_, cancel) in self.running.iter().filter(|(lease, _)| !plan.keep.contains(lease)) {
            cancel.cancel();
        }
        plan.start.into_iter().try_for_each(|lease| self.start(lease))?;
        Ok(Next::GoOn)
    }

    fn start(&mut self, lease: Lease) -> Result<()> {
        let running = RunningTurn::new(self.workspaces.clone(), self.caller.clone(), lease)?;
        let (cancel, room, clock) = (
            CancellationToken::new(),
            Arc::clone(&self.slots.room),
            self.workspaces.clock().clone(),
        );
        self.running.insert(lease, cancel.clone());
        // Another workspace may have taken the room meanwhile, and then this turn waits for it.
        let place = Arc::clone(&room).try_acquire_owned();
        let task = self.tasks.spawn(async move {
            let _place = match place {
                Ok(place) => Ok(place),
                Err(_) => room.acquire_owned().await,
            };
            turn::take(running, clock, cancel).await;
        });
        self.leases.insert(task.id(), lease);
        Ok(())
    }

    /// A turn that ended unsettled is taken up again once its lease has run out.
    fn forget(&mut self, task: tokio::task::Id) {
        if let Some(lease) = self.leases.remove(&task) {
            self.running.remove(&lease);
        }
        self.plan_at = Some(Timestamp::EPOCH);
    }

    async fn leave(mut self) {
        self.tasks.shutdown().await;
        let running: HashSet<_> = self.running.into_keys().collect();
        if let Err(error) =
            self.workspaces.write(&self.caller, move |op| schedule::release(op, &running)).await
        {
            tracing::warn!(%error, "this node's turns will wait for their leases to run out");
        }
    }
}
