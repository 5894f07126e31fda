//! Takes an operation that writes to the committer, as often as its slow work needs.

use std::sync::Arc;
use std::time::Duration;

use byline_store::{WorkspaceKey, WriteTx};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::kernel::caller::Caller;
use crate::kernel::error::{Error, Result, unless_it_panics};
use crate::kernel::hints::Addressed;
use crate::kernel::lanes::Place;
use crate::kernel::operation::{Reading, SlowWork, Writing};
use crate::kernel::positions::INDEXER;
use crate::kernel::preparing::{Prepared, Wanted};
use crate::kernel::read_limiter::Sort;
use crate::kernel::replay::{self, Undone};
use crate::kernel::shared::Shared;
use crate::kernel::workspaces::{Outcome, Workspaces, unbox};

/// How often an operation's slow work may turn out to be out of date.
const MOST_SETBACKS: u32 = 16;
/// Redacting a text goes through every version of its document.
const PREPARING: Duration = Duration::from_secs(600);
/// How long a redaction's answer waits for the search index, and again for the write-ahead logs,
/// which cannot be emptied under a read that began before it.
const ERASING: Duration = Duration::from_secs(10);

type BoxedWrite = Box<dyn FnOnce(&Writing) -> Result<Outcome, Undone> + Send>;

impl Workspaces {
    /// Runs an operation that writes. When it returns, all that it wrote is on disk, or none is.
    ///
    /// It may be run several times, of which at most one is kept.
    pub async fn write<T: Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Writing) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let again = move || -> BoxedWrite {
            let operation = operation.clone();
            Box::new(|op| Ok(Box::new(operation(op)?)))
        };
        let outcome = self.write_boxed(caller, Box::new(again)).await?;
        unbox(outcome.map_err(|_| Error::Internal("a write was taken for a repeat".into()))?)
    }

    /// Like [`Self::write`], but a repeat with the caller's idempotency key gets the first outcome.
    pub async fn write_once<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Writing) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let again = move || -> BoxedWrite {
            let operation = operation.clone();
            Box::new(|op| Ok(Box::new(replay::once(op, operation)?)))
        };
        match self.write_boxed(caller, Box::new(again)).await? {
            Ok(outcome) => unbox(outcome),
            Err(first) => Ok(serde_json::from_str(&first)?),
        }
    }

    /// Tells the live readers of every node.
    pub(crate) fn send_hint(&self, workspace: WorkspaceKey, hint: Addressed) {
        if let Some(peers) = self.store.peers() {
            peers.tell(workspace, serde_json::json!(hint).to_string());
        }
        self.shared.hints.deliver(workspace, hint);
    }

    /// A member's large writes go one at a time, so that a group of them holds nobody up for long.
    pub async fn take_large_turn(&self, caller: &Caller) -> Place {
        self.shared.large_writes.enter(caller.member).await
    }

    /// Runs an operation that writes to the search index and nothing else.
    pub(crate) async fn write_index<T: Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Writing) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (shared, who) = (Arc::clone(&self.shared), caller.clone());
        let writing = self.store.write_index(caller.workspace, move |tx| {
            let reading = Reading::new(tx.for_reading(), &shared, who)?;
            operation(&Writing::new(tx, reading))
        });
        writing.await
    }

    /// For a repeat, the inner error is the first request's outcome, as JSON.
    async fn write_boxed(
        &self,
        caller: &Caller,
        operation: Box<dyn Fn() -> BoxedWrite + Send>,
    ) -> Result<Result<Outcome, String>> {
        let (mut done, mut setbacks, mut turn, mut erasing) = (Vec::new(), 0, None, None);
        loop {
            let (shared, who, operation) = (Arc::clone(&self.shared), caller.clone(), operation());
            let key = caller.retry.as_ref().map(|retry| retry.label.clone());
            let work = move |tx: WriteTx| run(tx, &shared, who, done, operation);
            let wanted = match self.store.write(caller.workspace, key, work).await {
                Ok(Done { outcome, has_erased, hints }) => {
                    drop((turn, erasing));
                    hints.into_iter().for_each(|hint| self.send_hint(caller.workspace, hint));
                    if has_erased {
                        Box::pin(self.await_erasure(caller)).await;
                    }
                    return Ok(Ok(outcome));
                }
                Err(Undone::Repeat(first)) => return Ok(Err(first)),
                Err(Undone::Failed(error)) => {
                    return self.audited(caller.workspace, Err(error)).await;
                }
                Err(Undone::Unprepared(wanted, so_far)) => {
                    done = so_far;
                    wanted
                }
            };
            setbacks +=
                done.extract_if(.., |done| done.name.what == wanted.name.what).count() as u32;
            if setbacks > MOST_SETBACKS {
                let what = "what this changes keeps being changed by others";
                return Err(Error::TooFast { what, wait: Duration::ZERO });
            }
            if wanted.name.erases && erasing.is_none() {
                erasing = self.shared.erasing.enter(caller.workspace).await;
            }
            if let Some(resource) = wanted.name.resource.filter(|_| turn.is_none()) {
                turn = self.shared.preparing.enter(resource).await;
            }
            done.push(Box::pin(self.prepare(*wanted)).await?);
        }
    }

    async fn prepare(&self, wanted: Wanted<SlowWork>) -> Result<Prepared> {
        let Wanted { name, caller, work, erasures } = wanted;
        let preparing = self.read_boxed(
            &caller,
            (Sort::Other, PREPARING),
            Box::new(move |op| {
                if op.tx.access().erasures() != erasures {
                    return Ok(Box::new(Prepared { name, outcome: Err(None), grounds: None }));
                }
                let (outcome, grounds) = op.tx.recording(|| unless_it_panics(|| work(op)));
                Ok(Box::new(Prepared { name, outcome: outcome.map_err(Some), grounds }))
            }),
        );
        unbox(self.audited(caller.workspace, preparing.await).await?)
    }

    /// What a redaction has erased leaves the database's files a moment after its commit.
    async fn await_erasure(&self, caller: &Caller) {
        let head = self.latest(caller.workspace);
        self.positions().wait_for((INDEXER, caller.workspace), head, ERASING).await;
        let _ = tokio::time::timeout(ERASING, self.store.traces_removed()).await;
    }
}

struct Done {
    outcome: Outcome,
    has_erased: bool,
    hints: Vec<Addressed>,
}

fn run(
    tx: WriteTx,
    shared: &Shared,
    caller: Caller,
    done: Vec<Prepared>,
    operation: BoxedWrite,
) -> Result<Done, Undone> {
    let op = Writing::new(tx, Reading::new(tx.for_reading(), shared, caller)?);
    op.preparations.done.replace(done);
    let (outcome, preparations) = (operation(&op), &op.preparations);
    match (outcome, preparations.wanted.take()) {
        (Err(repeat @ Undone::Repeat(_)), _) => Err(repeat),
        (_, Some(wanted)) => Err(Undone::Unprepared(wanted.into(), preparations.done.take())),
        (outcome, None) => Ok(Done {
            outcome: outcome?,
            has_erased: tx.access().erasures() != preparations.access.erasures(),
            hints: op.hints.take(),
        }),
    }
}
