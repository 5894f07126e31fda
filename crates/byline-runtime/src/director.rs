//! One workspace's director: follows the log, runs the turns that this node holds, and forwards
//! what reaches people's inboxes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use byline_types::Timestamp;
use byline_types::id::Seq;
use byline_workspace::agents::turns::running::RunningTurn;
use byline_workspace::agents::turns::schedule::{self, Lease, Node};
use byline_workspace::oversight::fan_out::{LogScan, advance, scan_log};
use byline_workspace::oversight::inbox::sending;
use byline_workspace::positions::DIRECTOR;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::BoxFuture;
use tokio::sync::{Semaphore, mpsc};
use tokio_util::sync::CancellationToken;

use crate::worker::{ListensTo, Next, Tasks, Worker};
use crate::{delivery, turn};

/// How soon room that another workspace's turns have left is noticed.
const CROWDED: Duration = Duration::from_millis(200);

pub(crate) struct Director {
    workspaces: Workspaces,
    system: Caller,
    /// A permit for each turn that this process may run, in any workspace.
    room: Arc<Semaphore>,
    seen: Seq,
    /// A look at the log that found more than one pass could act on.
    unfinished: Option<LogScan>,
    plan_at: Option<Timestamp>,
    listening_since: Timestamp,
    is_first_plan: bool,
    running: HashMap<Lease, CancellationToken>,
    tasks: Tasks,
    ended: (mpsc::UnboundedSender<Option<Lease>>, mpsc::UnboundedReceiver<Option<Lease>>),
}

/// Tells the director that a task has ended, however it did: a turn's, or a sending's.
struct Ending(mpsc::UnboundedSender<Option<Lease>>, Option<Lease>);

impl Drop for Ending {
    fn drop(&mut self) {
        let _ = self.0.send(self.1);
    }
}

impl Worker for Director {
    fn name() -> &'static str {
        DIRECTOR
    }

    fn listens() -> ListensTo {
        ListensTo::Entries { after: Duration::ZERO }
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(self.direct())
    }

    fn note_outage(&mut self) {
        self.listening_since = self.workspaces.clock().now();
    }

    fn leave(mut self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            self.tasks.running.shutdown().await;
            let running: HashSet<_> = self.running.into_keys().collect();
            let releasing =
                self.workspaces.write(&self.system, move |op| schedule::release(op, &running));
            if let Err(error) = releasing.await {
                tracing::warn!(%error, "this node's turns will wait for their leases to run out");
            }
        })
    }
}

impl Director {
    pub(crate) fn new(
        workspaces: Workspaces,
        system: Caller,
        room: Arc<Semaphore>,
        tasks: Tasks,
    ) -> Self {
        Self {
            listening_since: workspaces.clock().now(),
            workspaces,
            system,
            room,
            seen: 0,
            unfinished: None,
            plan_at: Some(Timestamp::EPOCH),
            is_first_plan: true,
            running: HashMap::new(),
            tasks,
            ended: mpsc::unbounded_channel(),
        }
    }

    async fn direct(&mut self) -> Result<Next> {
        // A turn that ended unsettled is taken up again once its lease has run out.
        while let Ok(lease) = self.ended.1.try_recv() {
            lease.and_then(|lease| self.running.remove(&lease));
            self.plan_at = Some(Timestamp::EPOCH);
        }
        let seen = self.seen;
        let scan = match self.unfinished.take() {
            Some(scan) => scan,
            None => self.workspaces.read(&self.system, move |op| scan_log(op, seen)).await?,
        };
        if !scan.has_work && self.plan_at.is_none_or(|at| at > self.workspaces.clock().now()) {
            self.reach(scan.through);
            return Ok(if scan.has_more { Next::Now } else { Next::At(self.plan_at) });
        }

        let node = Node {
            running: self.running.keys().copied().collect(),
            room: self.room.available_permits(),
            alone: self.is_first_plan && !self.workspaces.may_be_shared(),
            listening_since: self.listening_since,
        };
        let found = scan.clone();
        let planning = self.workspaces.write(&self.system, move |op| {
            Ok((advance(op, &found)?, schedule::plan(op, &node)?, sending::take_due(op)?))
        });
        let ((through, next_retry), plan, (requests, next_forward)) = planning.await?;
        self.reach(through);
        self.unfinished = (through < scan.through).then_some(scan);
        self.is_first_plan = false;
        let crowded = plan.crowded.then(|| self.workspaces.clock().now() + CROWDED);
        self.plan_at = [plan.next, next_retry, next_forward, crowded].into_iter().flatten().min();
        for request in requests {
            self.spawn(
                None,
                delivery::forward(self.workspaces.clone(), self.system.clone(), request),
            );
        }
        for (_, cancel) in self.running.iter().filter(|(lease, _)| !plan.keep.contains(lease)) {
            cancel.cancel();
        }
        plan.start.into_iter().try_for_each(|lease| self.start(lease))?;
        Ok(Next::Now)
    }

    fn reach(&mut self, seq: Seq) {
        self.seen = seq;
        self.workspaces.positions().note(DIRECTOR, self.system.workspace(), seq);
    }

    fn start(&mut self, lease: Lease) -> Result<()> {
        let running = RunningTurn::new(self.workspaces.clone(), self.system.clone(), lease)?;
        let (cancel, room, clock) =
            (CancellationToken::new(), Arc::clone(&self.room), self.workspaces.clock().clone());
        self.running.insert(lease, cancel.clone());
        // Another workspace may have taken the room meanwhile, and then this turn waits for it.
        let place = Arc::clone(&room).try_acquire_owned();
        self.spawn(Some(lease), async move {
            let _place = match place {
                Ok(place) => Ok(place),
                Err(_) => room.acquire_owned().await,
            };
            turn::take(running, clock, cancel).await;
        });
        Ok(())
    }

    fn spawn(&mut self, lease: Option<Lease>, task: impl Future<Output = ()> + Send + 'static) {
        let ending = Ending(self.ended.0.clone(), lease);
        self.tasks.spawn(async move {
            let _ending = ending;
            task.await;
        });
    }
}
