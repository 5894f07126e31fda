//! One workspace's director: follows the log, runs the turns that this node holds, and forwards
//! what reaches people's inboxes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use byline_types::Timestamp;
use byline_types::id::Seq;
use byline_workspace::inbox::forwarding;
use byline_workspace::turns::conduct::Conduct;
use byline_workspace::turns::director::{advance, glance};
use byline_workspace::turns::schedule::{self, Node, Ticket};
use byline_workspace::{Caller, Result, Workspaces};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::pace::Pace;
use crate::{delivery, turn};

/// How soon room that another workspace's turns have left is noticed.
const CROWDED: Duration = Duration::from_millis(200);
const RETRY: Duration = Duration::from_secs(1);

/// What all of a process's directors share.
pub(crate) struct Stage {
    room: Arc<Semaphore>,
}

impl Stage {
    pub(crate) fn new(max_turns: usize) -> Self {
        Self { room: Arc::new(Semaphore::new(max_turns)) }
    }
}

struct Director {
    workspaces: Workspaces,
    caller: Caller,
    stage: Arc<Stage>,
    seen: Seq,
    plan_at: Option<Timestamp>,
    listening_since: Timestamp,
    is_first_plan: bool,
    running: HashMap<Ticket, CancellationToken>,
    tasks: JoinSet<()>,
    tickets: HashMap<tokio::task::Id, Ticket>,
}

/// What a step left to do.
enum Next {
    GoOn,
    Wait,
}

pub(crate) async fn run(
    workspaces: Workspaces,
    caller: Caller,
    stage: Arc<Stage>,
    stop: CancellationToken,
) {
    let (clock, mut pace) = (workspaces.clock().clone(), Pace::new(&workspaces, &caller));
    let mut director = Director {
        workspaces,
        caller,
        stage,
        seen: 0,
        plan_at: Some(Timestamp::EPOCH),
        listening_since: clock.now(),
        is_first_plan: true,
        running: HashMap::new(),
        tasks: JoinSet::new(),
        tickets: HashMap::new(),
    };
    while !stop.is_cancelled() {
        match director.step().await {
            Ok(Next::GoOn) => continue,
            Ok(Next::Wait) => {}
            Err(error) => {
                tracing::error!(%error, "the director cannot work, and will try again");
                director.listening_since = clock.now();
                stop.run_until_cancelled(tokio::time::sleep(RETRY)).await;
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
        let found = self.workspaces.read(&self.caller, move |op| glance(op, seen)).await?;
        self.seen = found.through;
        self.workspaces.note_position("director", self.caller.workspace(), self.seen);
        if !found.has_work && self.plan_at.is_none_or(|at| at > self.workspaces.clock().now()) {
            return Ok(if found.has_more { Next::GoOn } else { Next::Wait });
        }

        let node = Node {
            running: self.running.keys().copied().collect(),
            room: self.stage.room.available_permits(),
            alone: self.is_first_plan && !self.workspaces.may_be_shared(),
            listening_since: self.listening_since,
        };
        let seen = self.seen;
        let planning = self.workspaces.write(&self.caller, move |op| {
            Ok((advance(op, seen)?, schedule::plan(op, &node)?, forwarding::take_due(op)?))
        });
        let (seen, plan, (letters, next_letter)) = planning.await?;
        for letter in letters {
            self.tasks.spawn(delivery::forward(
                self.workspaces.clone(),
                self.caller.clone(),
                letter,
            ));
        }
        (self.seen, self.is_first_plan) = (seen, false);
        self.plan_at = Timestamp::earliest(
            Timestamp::earliest(plan.next, next_letter),
            plan.crowded.then(|| self.workspaces.clock().now() + CROWDED),
        );
        for (_, cancel) in self.running.iter().filter(|(ticket, _)| !plan.keep.contains(ticket)) {
            cancel.cancel();
        }
        plan.start.into_iter().try_for_each(|ticket| self.start(ticket))?;
        Ok(Next::GoOn)
    }

    fn start(&mut self, ticket: Ticket) -> Result<()> {
        let conduct = Conduct::new(self.workspaces.clone(), self.caller.clone(), ticket)?;
        let (cancel, room, clock) = (
            CancellationToken::new(),
            Arc::clone(&self.stage.room),
            self.workspaces.clock().clone(),
        );
        self.running.insert(ticket, cancel.clone());
        // Another workspace may have taken the room meanwhile, and then this turn waits for it.
        let place = Arc::clone(&room).try_acquire_owned();
        let task = self.tasks.spawn(async move {
            let _place = match place {
                Ok(place) => Ok(place),
                Err(_) => room.acquire_owned().await,
            };
            turn::take(conduct, clock, cancel).await;
        });
        self.tickets.insert(task.id(), ticket);
        Ok(())
    }

    /// A turn that ended unsettled is taken up again once its lease has run out.
    fn forget(&mut self, task: tokio::task::Id) {
        if let Some(ticket) = self.tickets.remove(&task) {
            self.running.remove(&ticket);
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
