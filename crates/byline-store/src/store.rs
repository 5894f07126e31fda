//! The open database: a few threads that own its connections, and the queues that feed them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use byline_access::{SystemAuthority, WorkspaceKey};
use byline_core::hash_chain;
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::commit::{Committer, Write};
use crate::job::job;
use crate::sql::{Connection, Field, Mode, Sqlite, Value};
use crate::tx::AccessVersion;
use crate::{Clock, Database, Peers, Result, StoreError, Tx, Wakeups, WriteTx, migrate};

const READERS: usize = 4;
/// SQLite has one writer. On PostgreSQL, workspaces commit side by side.
const POSTGRES_COMMITTERS: usize = 4;
/// Room for the last index page of a few thousand busy threads, in KiB.
const SQLITE_WRITER: &str = "PRAGMA cache_size = -12000";
/// Less than the largest entry takes.
const LEAST_FREE_BYTES: u64 = 1 << 20;

impl Field for WorkspaceKey {
    fn to_value(&self) -> Value<'_> {
        Value::Int(self.0)
    }

    fn from_value(value: Value<'static>) -> Option<Self> {
        i64::from_value(value).map(Self)
    }
}

type ConnectionTask = Box<dyn FnOnce(&mut Connection) + Send>;

/// A queue's `None` tells one of its threads to end.
pub struct Store {
    database: Database,
    readers: flume::Sender<Option<ConnectionTask>>,
    committers: Vec<flume::Sender<Option<Write>>>,
    peers: Option<Peers>,
    wakeups: Arc<Wakeups>,
    clock: Clock,
    /// Whether the latest commit failed.
    is_failing: Arc<AtomicBool>,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Drop for Store {
    fn drop(&mut self) {
        // Whoever needs to know of a failure has closed it before.
        let _ = self.close(None);
    }
}

impl Store {
    /// Opens a database, creating or migrating its schema.
    pub async fn open(database: Database, clock: Clock) -> Result<Self> {
        let opening = tokio::task::spawn_blocking(move || Self::start(&database, clock));
        opening.await.map_err(|_| StoreError::Abandoned)?
    }

    fn start(database: &Database, clock: Clock) -> Result<Self> {
        migrate::migrate(&mut Connection::open(database)?)?;
        let wakeups = Arc::new(Wakeups::default());
        let mut threads = Vec::new();

        let (readers, tasks) = flume::unbounded::<Option<ConnectionTask>>();
        for _ in 0..READERS {
            let (mut connection, tasks) = (Connection::open(database)?, tasks.clone());
            threads.push(spawn("byline-read", move || {
                tasks.iter().map_while(|task| task).for_each(|run| run(&mut connection))
            })?);
        }

        let mut peers = None;
        if let Database::Postgres(url) = database {
            let (line, works) = Peers::new(url, Arc::clone(&wakeups));
            peers = Some(line);
            // They hold no data, so nothing waits for them to end.
            works.into_iter().try_for_each(|work| spawn("byline-peers", work).map(drop))?;
        }

        let (mut committers, is_failing) = (Vec::new(), Arc::new(AtomicBool::new(false)));
        let count = if matches!(database, Database::Postgres(_)) { POSTGRES_COMMITTERS } else { 1 };
        for _ in 0..count {
            let (sender, queue) = flume::unbounded();
            let mut connection = Connection::open(database)?;
            if !connection.is_postgres() {
                connection.script(SQLITE_WRITER)?;
            }
            let committer = Committer {
                connection,
                queue,
                peers: peers.clone(),
                wakeups: Arc::clone(&wakeups),
                clock: clock.clone(),
                is_failing: Arc::clone(&is_failing),
            };
            threads.push(spawn("byline-commit", || committer.run())?);
            committers.push(sender);
        }
        let (database, threads) = (database.clone(), Mutex::new(threads));
        Ok(Self { database, readers, committers, peers, wakeups, clock, is_failing, threads })
    }

    /// Finishes the work that is queued, and closes every connection. It blocks.
    ///
    /// SQLite's last connection folds the write-ahead log into the file, but those that close at
    /// the same moment each leave that to another. So one more is opened, and closed alone. If
    /// another program has the file open, the log stays, and is emptied if there is `patience` for that.
    pub fn close(&self, patience: Option<Duration>) -> Result<()> {
        let threads = std::mem::take(&mut *self.threads.lock());
        if threads.is_empty() {
            return Ok(());
        }
        (0..READERS).for_each(|_| drop(self.readers.send(None)));
        self.committers.iter().for_each(|queue| drop(queue.send(None)));
        for handle in threads {
            if handle.thread().id() != thread::current().id() {
                let _ = handle.join();
            }
        }
        match &self.database {
            Database::Sqlite(path) if path.exists() => {
                let mut last = Sqlite::open(path)?;
                last.script("SELECT 1 FROM byline_format")?;
                if patience.is_some_and(|patience| last.empty_log(patience).is_err()) {
                    tracing::warn!(
                        "another program is reading the database, so its -wal file stays"
                    );
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Fails if a write would, as far as can be told without making one each time.
    pub async fn check_writable(&self) -> Result<()> {
        if let Database::Sqlite(path) = &self.database {
            let disk = rustix::fs::statvfs(path).map_err(std::io::Error::from)?;
            if disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES {
                return Err(StoreError::Refused("the database's disk is full"));
            }
        }
        if self.is_failing.load(Ordering::Relaxed) {
            let probe =
                "INSERT INTO byline_format VALUES (0); DELETE FROM byline_format WHERE format = 0";
            self.outside_workspaces(Mode::Write, |connection| connection.script(probe)).await?;
            self.is_failing.store(false, Ordering::Relaxed);
        }
        Ok(())
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The other servers that may be working on the same database. SQLite has none.
    pub fn peers(&self) -> Option<&Peers> {
        self.peers.as_ref()
    }

    pub fn wakeups(&self) -> &Wakeups {
        &self.wakeups
    }

    /// Runs `work` on one snapshot of a workspace.
    pub async fn read<T, E>(
        &self,
        workspace: WorkspaceKey,
        work: impl FnOnce(&Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        let (mut job, outcome) = job(work);
        let (clock, wakeups) = (self.clock.clone(), Arc::clone(&self.wakeups));
        // If the queue is closed, the job is dropped and its outcome says so.
        let _ = self.readers.send(Some(Box::new(move |connection| {
            let transaction = connection.transaction(Mode::Read, |connection| {
                let mut tx = Tx::enter(connection, workspace, Mode::Read, &clock)?;
                let head = tx.state.get_mut().head;
                wakeups.introduce(workspace, head.seq, head.access);
                job.run(&tx);
                Ok(())
            });
            job.answer(transaction);
        })));
        outcome.await
    }

    /// Runs `work` alone in its workspace. If it succeeds, its state and its entries are synced
    /// to disk together before this returns. If it fails, nothing of it is stored.
    pub async fn write<T, E>(
        &self,
        workspace: WorkspaceKey,
        work: impl FnOnce(WriteTx<'_, '_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        let (job, outcome) = job(|tx| work(WriteTx(tx)));
        let lane = workspace.0.unsigned_abs() as usize % self.committers.len();
        let _ = self.committers[lane].send(Some((workspace, job)));
        outcome.await
    }

    /// Runs a transaction that belongs to no workspace.
    async fn outside_workspaces<T: Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, outcome) = oneshot::channel();
        let _ = self.readers.send(Some(Box::new(move |connection| {
            let _ = reply.send(connection.transaction(mode, work));
        })));
        outcome.await.map_err(|_| StoreError::Abandoned)?
    }

    /// Every workspace, with its slug. Reading them also tells this process's live readers of
    /// what other processes have written.
    pub async fn workspaces(&self) -> Result<Vec<(String, WorkspaceKey)>> {
        let sql = "SELECT workspace, slug, seq, access_version FROM workspaces ORDER BY slug";
        let mut workspaces = Vec::new();
        for mut row in
            self.outside_workspaces(Mode::Read, |connection| connection.rows(sql, &[])).await?
        {
            let workspace = row.take()?;
            workspaces.push((row.take()?, workspace));
            self.wakeups.observed(workspace, row.take()?, AccessVersion(row.take()?));
        }
        Ok(workspaces)
    }

    pub async fn find_workspace(&self, slug: &str) -> Result<Option<WorkspaceKey>> {
        let params = [Value::Text(slug.to_owned().into())];
        let sql = "SELECT workspace FROM workspaces WHERE slug = ?";
        let mut rows = self
            .outside_workspaces(Mode::Read, move |connection| connection.rows(sql, &params))
            .await?;
        rows.pop().map(|mut row| row.take()).transpose()
    }

    /// Finds the workspace with this slug, or gives it an empty log.
    pub async fn ensure_workspace(&self, _: &SystemAuthority, slug: &str) -> Result<WorkspaceKey> {
        let sql = "INSERT INTO workspaces (workspace, slug, seq, hash, access_version) \
                   SELECT COALESCE(MAX(workspace), 0) + 1, ?, 0, ?, 0 FROM workspaces WHERE TRUE \
                   ON CONFLICT DO NOTHING";
        // Another process may take the next number first, and then this tries the one after.
        loop {
            if let Some(workspace) = self.find_workspace(slug).await? {
                return Ok(workspace);
            }
            let params =
                [Value::Text(slug.to_owned().into()), hash_chain::ORIGIN.to_value().into_owned()];
            self.outside_workspaces(Mode::Write, move |connection| {
                connection.execute(sql, &params)
            })
            .await?;
        }
    }
}

/// Operations run on these threads, and Cedar needs more stack than the default to evaluate.
fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    Ok(thread::Builder::new().name(name.into()).stack_size(16 << 20).spawn(work)?)
}
