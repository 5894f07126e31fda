//! Moves SQLite's write-ahead log into the database, on a thread that no write waits for.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::Result;
use crate::sql::{Progress, Sqlite};

/// A log of this many pages is moved and begun again.
const LOG_PAGES: i64 = 2_500;
/// Writes wait while the last pages are moved, so there may be only this many.
const LAST_PAGES: i64 = 400;
/// And they wait for this long while reads leave the log.
const READS_LEAVING: Duration = Duration::from_millis(4);
const REST: Duration = Duration::from_millis(5);
/// How often to try again to remove erased pages, while a long read such as a backup is in the way.
const ERASING_AGAIN: Duration = Duration::from_millis(20);

/// How many commits have erased something, and how many of those have left no trace in the logs.
#[derive(Clone, Copy, Default)]
struct Erasures {
    made: u64,
    removed: u64,
}

/// The way to the thread.
#[derive(Clone)]
pub(crate) struct Checkpoints {
    /// `false` tells it to end.
    signals: flume::Sender<bool>,
    erasures: watch::Sender<Erasures>,
    /// Held for each write. SQLite's own lock is not handed on in turn.
    pub write_turn: Arc<Mutex<()>>,
}

impl Checkpoints {
    /// Gives the thread's work too.
    pub(crate) fn new(sqlite: Sqlite) -> (Self, impl FnOnce() + Send + use<>) {
        let (signals, heard) = flume::bounded(1);
        let checkpoints =
            Self { signals, erasures: watch::Sender::default(), write_turn: Arc::default() };
        let (erasures, write_turn) =
            (checkpoints.erasures.clone(), Arc::clone(&checkpoints.write_turn));
        (checkpoints, move || Checkpointer { sqlite, erasures, write_turn }.run(&heard))
    }

    pub(crate) fn note_commit(&self, has_erased: bool) {
        if has_erased {
            self.erasures.send_modify(|erasures| erasures.made += 1);
        }
        let _ = self.signals.try_send(true);
    }

    /// Waits until the logs hold nothing of what has been erased so far.
    pub(crate) async fn traces_removed(&self) {
        let made = self.erasures.borrow().made;
        let _ = self.erasures.subscribe().wait_for(|erasures| erasures.removed >= made).await;
    }

    pub(crate) fn stop(&self) {
        let _ = self.signals.send(false);
    }
}

struct Checkpointer {
    sqlite: Sqlite,
    erasures: watch::Sender<Erasures>,
    write_turn: Arc<Mutex<()>>,
}

impl Checkpointer {
    fn run(mut self, signals: &flume::Receiver<bool>) {
        loop {
            let Erasures { made, removed } = *self.erasures.borrow();
            let signal = match made > removed {
                true => signals.recv_timeout(ERASING_AGAIN).unwrap_or(!signals.is_disconnected()),
                false => signals.recv().unwrap_or(false),
            };
            if !signal {
                return;
            }
            if let Err(error) = self.work() {
                tracing::error!(%error, "the write-ahead log cannot be moved into the database");
                std::thread::sleep(Duration::from_secs(1));
            }
            std::thread::sleep(REST);
        }
    }

    fn work(&mut self) -> Result<()> {
        let Erasures { made, removed } = *self.erasures.borrow();
        if made == removed {
            let is_long = self.checkpoint("NOOP")?.is_some_and(|log| log.pages >= LOG_PAGES);
            return if is_long { self.begin_again("RESTART").map(drop) } else { Ok(()) };
        }
        if self.begin_again("TRUNCATE")?
            && self.sqlite.checkpoint(("search_file", "TRUNCATE"), READS_LEAVING)?.is_some()
        {
            self.erasures.send_modify(|erasures| erasures.removed = made);
        }
        Ok(())
    }

    fn checkpoint(&mut self, mode: &str) -> Result<Option<Progress>> {
        self.sqlite.checkpoint(("main", mode), READS_LEAVING)
    }

    /// Moves most of the log beside the writes, and the rest between two of them. Says whether it
    /// got that far.
    fn begin_again(&mut self, mode: &str) -> Result<bool> {
        for is_last_try in [false, false, true] {
            let Some(start) = self.checkpoint("NOOP")? else { return Ok(false) };
            self.checkpoint("PASSIVE")?;
            let Some(end) = self.checkpoint("NOOP")? else { return Ok(false) };
            let is_held_by_a_read =
                end.pages >= start.pages && end.moved + LAST_PAGES < start.pages;
            if is_held_by_a_read {
                return Ok(false);
            }
            if is_last_try || end.pages - end.moved <= LAST_PAGES {
                break;
            }
        }
        let write_turn = Arc::clone(&self.write_turn);
        let _between_writes = write_turn.lock();
        Ok(self.checkpoint(mode)?.is_some())
    }
}
