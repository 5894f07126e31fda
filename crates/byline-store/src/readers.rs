//! The threads that read. There are more of them whenever all are busy, up to a limit, so that a
//! quick read does not wait behind slow ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, Ordering};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use crate::sql::Connection;
use crate::{Database, Result, threads};

/// Whoever limits reads leaves some of these for the rest.
pub const MOST_READERS: usize = 16;
const FIRST_READERS: usize = 2;

pub(crate) type Task = Box<dyn FnOnce(&mut Connection) + Send>;

pub(crate) struct Readers {
    database: Database,
    /// `None` tells one thread to end.
    queue: flume::Sender<Option<Task>>,
    tasks: Mutex<Option<flume::Receiver<Option<Task>>>>,
    /// The idle threads, less the waiting tasks.
    spare: Arc<AtomicIsize>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Readers {
    pub(crate) fn start(database: &Database) -> Result<Self> {
        let (queue, tasks) = flume::unbounded();
        let readers = Self {
            database: database.clone(),
            queue,
            tasks: Mutex::new(Some(tasks)),
            spare: Arc::default(),
            threads: Mutex::default(),
        };
        for _ in 0..FIRST_READERS {
            readers.add(Some(Connection::open_with_search(database)?))?;
        }
        Ok(readers)
    }

    /// Once the readers have closed, the task is dropped.
    pub(crate) fn run(&self, task: Task) {
        let _ = self.queue.send(Some(task));
        if self.spare.fetch_sub(1, Ordering::Relaxed) <= 0
            && let Err(error) = self.add(None)
        {
            tracing::warn!(%error, "a read waits, since no thread can be started for it");
        }
    }

    fn add(&self, connection: Option<Connection>) -> Result<()> {
        let mut threads = self.threads.lock();
        threads.retain(|thread| !thread.is_finished());
        let tasks = self.tasks.lock().clone();
        let Some(tasks) = tasks.filter(|_| threads.len() < MOST_READERS) else { return Ok(()) };
        let (database, spare) = (self.database.clone(), Arc::clone(&self.spare));
        threads.push(threads::spawn("byline-read", move || {
            // If the database takes no more connections, the tasks wait for the other threads.
            let opened = connection.map_or_else(|| Connection::open_with_search(&database), Ok);
            let Ok(mut connection) = opened else { return };
            loop {
                spare.fetch_add(1, Ordering::Relaxed);
                let Ok(Some(task)) = tasks.recv() else { return };
                task(&mut connection);
            }
        })?);
        Ok(())
    }

    /// Finishes the tasks that are queued. It blocks.
    pub(crate) fn close(&self) {
        self.tasks.lock().take();
        let threads = std::mem::take(&mut *self.threads.lock());
        threads.iter().for_each(|_| drop(self.queue.send(None)));
        threads::join(threads);
    }
}
