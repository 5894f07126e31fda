//! Work that is handed to a database thread, with the way back to whoever waits for it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tokio::sync::oneshot;

use crate::{Result, StoreError, Tx};

pub(crate) trait Job: Send {
    /// Does the work, and says whether its writes should be kept.
    fn run(&mut self, tx: &Tx<'_>) -> bool;
    /// Answers, once the transaction has ended. Even a refusal waits for that, since it may rest
    /// on an earlier write of the same transaction.
    fn answer(self: Box<Self>, transaction: Result<()>);
}

struct Closure<F, T, E> {
    work: Option<F>,
    outcome: Option<Result<T, E>>,
    reply: oneshot::Sender<Result<T, E>>,
}

impl<F, T, E> Job for Closure<F, T, E>
where
    F: FnOnce(&Tx<'_>) -> Result<T, E> + Send,
    T: Send,
    E: From<StoreError> + Send,
{
    fn run(&mut self, tx: &Tx<'_>) -> bool {
        // A panic fails this job alone, and not the thread that every other job needs.
        self.outcome =
            self.work.take().and_then(|work| catch_unwind(AssertUnwindSafe(|| work(tx))).ok());
        matches!(self.outcome, Some(Ok(_)))
    }

    fn answer(self: Box<Self>, transaction: Result<()>) {
        let Self { outcome, reply, .. } = *self;
        let outcome = transaction.and_then(|()| outcome.ok_or(StoreError::Abandoned));
        // The caller may have gone away, which changes nothing about what was stored.
        let _ = reply.send(outcome.unwrap_or_else(|error| Err(error.into())));
    }
}

/// Wraps `work` as a job, with the future of its outcome.
pub(crate) fn job<F, T, E>(work: F) -> (Box<dyn Job>, impl Future<Output = Result<T, E>>)
where
    F: FnOnce(&Tx<'_>) -> Result<T, E> + Send + 'static,
    T: Send + 'static,
    E: From<StoreError> + Send + 'static,
{
    let (reply, outcome) = oneshot::channel();
    let job = Box::new(Closure { work: Some(work), outcome: None, reply });
    (job, async { outcome.await.unwrap_or_else(|_| Err(StoreError::Abandoned.into())) })
}
