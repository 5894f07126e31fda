//! Runs every workspace's workers from one queue of what is due.
//!
//! A worker takes one step at a time, and says when it is next due. It is also due once the log has
//! something that it listens for, once one of its own tasks has ended, and once someone waits for it.

use std::collections::{BTreeSet, HashMap};
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use byline_types::id::Seq;
use byline_workspace::{AccessVersion, Error, Result, WorkspaceKey, Workspaces};
use futures_util::FutureExt;
use tokio::sync::{broadcast, mpsc};
use tokio::task::JoinSet;

use crate::pace::Pace;
use crate::retry::Retry;
use crate::worker::{Alarm, Key, ListensTo, Next, Worker};

struct Slot {
    listens: ListensTo,
    /// `None` while it is taking a step.
    worker: Option<Box<dyn Worker>>,
    /// By the monotonic clock. It is in the queue unless it is taking a step.
    due: Option<Duration>,
    /// After a failure, nothing makes it due before this.
    not_before: Duration,
    retry: Retry,
}

/// A workspace's workers, and the latest news that they have been told of.
struct Watched {
    names: Vec<&'static str>,
    news: (Seq, AccessVersion),
}

pub(crate) struct Scheduler {
    workspaces: Workspaces,
    slots: HashMap<Key, Slot>,
    queue: BTreeSet<(Duration, Key)>,
    watched: HashMap<WorkspaceKey, Watched>,
    steps: JoinSet<(Key, Box<dyn Worker>, Result<Next>)>,
    commits: JoinSet<(WorkspaceKey, Pace)>,
    alarms: (mpsc::UnboundedSender<Key>, mpsc::UnboundedReceiver<Key>),
    awaited: broadcast::Receiver<Key>,
}

impl Scheduler {
    pub(crate) fn new(workspaces: Workspaces) -> Self {
        Self {
            awaited: workspaces.positions().awaited(),
            workspaces,
            slots: HashMap::new(),
            queue: BTreeSet::new(),
            watched: HashMap::new(),
            steps: JoinSet::new(),
            commits: JoinSet::new(),
            alarms: mpsc::unbounded_channel(),
        }
    }

    fn has(&self, workspace: WorkspaceKey) -> bool {
        self.watched.contains_key(&workspace)
    }

    /// Adds a worker, which is due at once.
    pub(crate) fn add<W: Worker + 'static>(
        &mut self,
        workspace: WorkspaceKey,
        make: impl FnOnce(Alarm) -> W,
    ) {
        let (key, news) = ((W::name(), workspace), self.workspaces.recent(workspace).news());
        if !self.has(workspace) {
            self.watch(workspace, Pace::new(self.workspaces.changes(workspace)));
        }
        self.watched
            .entry(workspace)
            .or_insert(Watched { names: Vec::new(), news })
            .names
            .push(key.0);
        let worker: Box<dyn Worker> =
            Box::new(make(Alarm { key, scheduler: self.alarms.0.clone() }));
        let slot = Slot {
            listens: W::listens(),
            worker: Some(worker),
            due: None,
            not_before: Duration::ZERO,
            retry: Retry::default(),
        };
        self.slots.insert(key, slot);
        self.make_due(key, Duration::ZERO);
    }

    /// Starts the steps that are due, and then waits for one thing to happen. It may be cancelled.
    pub(crate) async fn turn(&mut self) {
        let clock = self.workspaces.clock().clone();
        while let Some(&(due, key)) =
            self.queue.first().filter(|(due, _)| *due <= clock.monotonic())
        {
            self.queue.remove(&(due, key));
            self.start(key);
        }
        let wait = self.queue.first().map(|(due, _)| due.saturating_sub(clock.monotonic()));
        tokio::select! {
            Some(Ok((key, worker, next))) = self.steps.join_next() => self.take_back(key, worker, next),
            Some(Ok((workspace, pace))) = self.commits.join_next() => self.hear(workspace, pace),
            Some(key) = self.alarms.1.recv() => self.make_due(key, Duration::ZERO),
            Ok(key) = self.awaited.recv() => self.make_due(key, Duration::ZERO),
            () = clock.sleep(wait.unwrap_or_default()), if wait.is_some() => {}
        }
    }

    /// Lets the steps that are under way end, and then each worker give up what it holds.
    pub(crate) async fn leave(self) {
        let stepping = self.steps.join_all().await.into_iter().map(|(_, worker, _)| worker);
        let idle = self.slots.into_values().filter_map(|slot| slot.worker);
        futures_util::future::join_all(stepping.chain(idle).map(|worker| worker.leave())).await;
    }

    fn watch(&mut self, workspace: WorkspaceKey, mut pace: Pace) {
        self.commits.spawn(async move {
            pace.wait().await;
            (workspace, pace)
        });
    }

    fn hear(&mut self, workspace: WorkspaceKey, pace: Pace) {
        self.watch(workspace, pace);
        let news = self.workspaces.recent(workspace).news();
        let Some(watched) = self.watched.get_mut(&workspace) else { return };
        let has_news = std::mem::replace(&mut watched.news, news) != news;
        for key in watched.names.clone().into_iter().map(|name| (name, workspace)) {
            match self.slots[&key].listens {
                ListensTo::Entries { after } => self.make_due(key, after),
                ListensTo::News if has_news => self.make_due(key, Duration::ZERO),
                ListensTo::News | ListensTo::Nothing => {}
            }
        }
    }

    /// Makes a worker due after a wait, unless it already is by then.
    fn make_due(&mut self, key: Key, wait: Duration) {
        let Some(slot) = self.slots.get_mut(&key) else { return };
        let due = (self.workspaces.clock().monotonic() + wait).max(slot.not_before);
        if let Some(earlier) = slot.due {
            self.queue.remove(&(earlier, key));
        }
        let due = *slot.due.insert(slot.due.map_or(due, |earlier| earlier.min(due)));
        if slot.worker.is_some() {
            self.queue.insert((due, key));
        }
    }

    fn start(&mut self, key: Key) {
        let Some(slot) = self.slots.get_mut(&key) else { return };
        let Some(mut worker) = slot.worker.take() else { return };
        slot.due = None;
        self.steps.spawn(async move {
            let next = AssertUnwindSafe(worker.step()).catch_unwind().await;
            (key, worker, next.unwrap_or_else(|_| Err(Error::Internal("it panicked".into()))))
        });
    }

    fn take_back(&mut self, key: Key, mut worker: Box<dyn Worker>, next: Result<Next>) {
        let clock = self.workspaces.clock();
        let Some(slot) = self.slots.get_mut(&key) else { return };
        let wait = match next {
            Ok(Next::Now) => Some(Duration::ZERO),
            Ok(Next::After(wait)) => Some(wait),
            Ok(Next::At(time)) => time.map(|time| time.since(clock.now())),
            Err(error) => {
                tracing::error!(%error, worker = key.0, "a worker cannot work, and will try again");
                worker.note_outage();
                (slot.due, slot.not_before) = (None, clock.monotonic() + slot.retry.next_wait());
                Some(Duration::ZERO)
            }
        };
        slot.worker = Some(worker);
        self.queue.extend(slot.due.map(|due| (due, key)));
        wait.into_iter().for_each(|wait| self.make_due(key, wait));
    }
}
