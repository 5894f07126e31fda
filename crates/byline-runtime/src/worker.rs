//! What the scheduler runs: one kind of background work for one workspace.

use std::time::Duration;

use byline_types::Timestamp;
use byline_workspace::{Result, WorkspaceKey};
use futures_util::future::BoxFuture;
use tokio::sync::mpsc;
use tokio::task::JoinSet;

pub(crate) type Key = (&'static str, WorkspaceKey);

/// Which commits make a worker due.
#[derive(Clone, Copy)]
pub(crate) enum ListensTo {
    /// Any, once others have had some time to gather.
    Entries {
        after: Duration,
    },
    /// Those that do more than add chats.
    News,
    Nothing,
}

/// When a worker is next due, if nothing makes it so before.
pub(crate) enum Next {
    Now,
    After(Duration),
    At(Option<Timestamp>),
}

/// Each piece of a worker's work is one transaction, so a crash between any two loses nothing.
pub(crate) trait Worker: Send {
    fn name() -> &'static str
    where
        Self: Sized;

    fn listens() -> ListensTo
    where
        Self: Sized;

    fn step(&mut self) -> BoxFuture<'_, Result<Next>>;

    /// Its last step has failed, so nobody may have been able to reach the database either.
    fn note_outage(&mut self) {}

    /// The process is stopping.
    fn leave(self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async {})
    }
}

/// The way to make one worker due.
#[derive(Clone)]
pub(crate) struct Alarm {
    pub key: Key,
    pub scheduler: mpsc::UnboundedSender<Key>,
}

/// Rings an alarm when its task ends, however that does.
struct RingAtEnd(Alarm);

impl Drop for RingAtEnd {
    fn drop(&mut self) {
        let _ = self.0.scheduler.send(self.0.key);
    }
}

/// A worker's own tasks. It is due again whenever one of them ends.
pub(crate) struct Tasks {
    pub running: JoinSet<()>,
    alarm: Alarm,
}

impl Tasks {
    pub(crate) fn new(alarm: Alarm) -> Self {
        Self { running: JoinSet::new(), alarm }
    }

    pub(crate) fn spawn(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        while self.running.try_join_next().is_some() {}
        let alarm = RingAtEnd(self.alarm.clone());
        self.running.spawn(async move {
            let _alarm = alarm;
            task.await;
        });
    }
}
