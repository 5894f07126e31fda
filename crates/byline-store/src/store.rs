//! The open database: a few threads that own its connections, and the queues that feed them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::Duration;

use byline_access::{SystemAuthority, WorkspaceKey};
use byline_core::hash_chain;
use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use crate::catch_up::Known;
use crate::checkpoint::Checkpoints;
use crate::commit::{Committer, Write};
use crate::job::job;
use crate::readers::Readers;
use crate::sql::{Budget, Connection, Field, Mode, Sqlite, Value};
use crate::{Clock, Database, Peers, Recent, Result, StoreError, Tx, WriteTx, migrate, threads};

/// SQLite has one writer. On PostgreSQL, workspaces commit side by side.
const POSTGRES_COMMITTERS: usize = 4;
/// The cache has room for what filing the log's index touches, in KiB.
const SQLITE_WRITER: &str = "PRAGMA cache_size = -8000; PRAGMA wal_autocheckpoint = 0";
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

pub struct Store {
    database: Database,
    known: Arc<Known>,
    committers: Vec<flume::Sender<Option<Write>>>,
    peers: Option<Peers>,
    checkpoints: Option<Checkpoints>,
    /// The search index has one writer, whose turn is waited for here and not on a thread.
    indexing: Arc<tokio::sync::Mutex<()>>,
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
        if let Database::Sqlite(path) = database {
            migrate::make_search_file(&Sqlite::search_path(path))?;
        }
        let known = Arc::new(Known::new(Readers::start(database)?));
        let mut store = Self {
            database: database.clone(),
            known: Arc::clone(&known),
            committers: Vec::new(),
            peers: None,
            checkpoints: None,
            indexing: Arc::default(),
            clock,
            is_failing: Arc::default(),
            threads: Mutex::default(),
        };
        match database {
            Database::Sqlite(path) => {
                let (checkpoints, work) = Checkpoints::new(Sqlite::open_with_search(path)?);
                store.threads.lock().push(threads::spawn("byline-wal", work)?);
                store.checkpoints = Some(checkpoints);
                let mut connection = Connection::open(database)?;
                connection.script(SQLITE_WRITER)?;
                store.add_committer(connection)?;
            }
            Database::Postgres(url) => {
                let on_head = move |workspace, head| known.catch_up(workspace, head, ());
                let (peers, works) = Peers::new(url, on_head);
                store.peers = Some(peers);
                // They hold no data, so nothing waits for them to end.
                works
                    .into_iter()
                    .try_for_each(|work| threads::spawn("byline-peers", work).map(drop))?;
                for _ in 0..POSTGRES_COMMITTERS {
                    store.add_committer(Connection::open(database)?)?;
                }
            }
        }
        Ok(store)
    }

    fn add_committer(&mut self, connection: Connection) -> Result<()> {
        let (sender, queue) = flume::unbounded();
        let committer = Committer {
            connection,
            queue,
            peers: self.peers.clone(),
            checkpoints: self.checkpoints.clone(),
            clock: self.clock.clone(),
            is_failing: Arc::clone(&self.is_failing),
        };
        self.threads.lock().push(threads::spawn("byline-commit", || committer.run())?);
        self.committers.push(sender);
        Ok(())
    }

    /// Finishes the work that is queued, and closes every connection. It blocks.
    ///
    /// SQLite's last connection folds the write-ahead log into the file, but those that close at
    /// the same moment each leave that to another. So one more is opened, and closed alone. If
    /// another program has the file open, the log stays, and is emptied if there is `patience` for that.
    pub fn close(&self, patience: Option<Duration>) -> Result<()> {
        let threads = std::mem::take(&mut *self.threads.lock());
        self.known.readers.close();
        if threads.is_empty() {
            return Ok(());
        }
        self.committers.iter().for_each(|queue| drop(queue.send(None)));
        self.checkpoints.iter().for_each(Checkpoints::stop);
        threads::join(threads);
        let Database::Sqlite(path) = &self.database else { return Ok(()) };
        for path in [path, &Sqlite::search_path(path)].into_iter().filter(|path| path.exists()) {
            let mut last = Sqlite::open(path)?;
            last.script("SELECT 1 FROM sqlite_schema")?;
            if let Some(patience) = patience
                && !matches!(last.checkpoint(("main", "TRUNCATE"), patience), Ok(Some(_)))
            {
                tracing::warn!("another program is reading the database, so its -wal file stays");
            }
        }
        Ok(())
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

    /// What this process has heard of a workspace.
    pub fn recent(&self, workspace: WorkspaceKey) -> Arc<Recent> {
        self.known.recent(workspace)
    }

    /// Runs `work` on one snapshot of a workspace. It is cut short if this future is dropped.
    pub async fn read<T, E>(
        &self,
        workspace: WorkspaceKey,
        budget: Budget,
        work: impl FnOnce(&Tx<'_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        let ((mut job, outcome), _guard) = (job(work), budget.cancel_on_drop());
        let (clock, place) = (self.clock.clone(), (workspace, self.recent(workspace)));
        // If the queue is closed, the job is dropped and its outcome says so.
        self.known.readers.run(Box::new(move |connection| {
            let transaction = connection.transaction(Mode::Read, |connection| {
                budget.check()?;
                connection.within(&budget, |connection| {
                    let tx = Tx::enter(connection, place, Mode::Read, clock.now())?;
                    job.run(&tx.within(budget.clone()));
                    Ok(())
                })
            });
            job.answer(transaction);
        }));
        outcome.await
    }

    /// Runs `work` alone in its workspace. If it succeeds, its state and its entries are synced
    /// to disk together before this returns. If it fails, nothing of it is stored.
    ///
    /// `key` is the idempotency key that it will look up, if it has one.
    pub async fn write<T, E>(
        &self,
        workspace: WorkspaceKey,
        key: Option<String>,
        work: impl FnOnce(WriteTx<'_, '_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        let (job, outcome) = job(|tx| work(WriteTx(tx)));
        let lane = workspace.0.unsigned_abs() as usize % self.committers.len();
        let recent = self.recent(workspace);
        let _ = self.committers[lane].send(Some(Write { workspace, recent, key, job }));
        outcome.await
    }

    /// Runs `work`, which writes to the search index and nothing else. No other write waits for it.
    pub async fn write_index<T, E>(
        &self,
        workspace: WorkspaceKey,
        work: impl FnOnce(WriteTx<'_, '_>) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
    {
        let (mut job, outcome) = job(|tx| work(WriteTx(tx)));
        let (turn, checkpoints) =
            (Arc::clone(&self.indexing).lock_owned().await, self.checkpoints.clone());
        let (clock, place) = (self.clock.clone(), (workspace, self.recent(workspace)));
        self.known.readers.run(Box::new(move |connection| {
            let transaction = connection.transaction(Mode::Index, |connection| {
                let tx = Tx::enter(connection, place, Mode::Index, clock.now())?;
                tx.step(|| job.run(&tx)).map(|()| tx.has_purged.get())
            });
            if let (Ok(true), Some(checkpoints)) = (&transaction, checkpoints) {
                checkpoints.note_commit(true);
            }
            drop(turn);
            job.answer(transaction.map(drop));
        }));
        outcome.await
    }

    /// Waits until SQLite's write-ahead logs hold nothing of what has been erased so far.
    pub async fn traces_removed(&self) {
        if let Some(checkpoints) = &self.checkpoints {
            checkpoints.traces_removed().await;
        }
    }

    /// Runs a transaction that belongs to no workspace.
    async fn outside_workspaces<T: Send + 'static>(
        &self,
        mode: Mode,
        work: impl FnOnce(&mut Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (reply, outcome) = oneshot::channel();
        self.known.readers.run(Box::new(move |connection| {
            let _ = reply.send(connection.transaction(mode, work));
        }));
        outcome.await.map_err(|_| StoreError::Abandoned)?
    }

    /// Every workspace, with its slug. Reading them also tells this process's live readers of
    /// what other processes have written.
    pub async fn workspaces(&self) -> Result<Vec<(String, WorkspaceKey)>> {
        let sql = "SELECT workspace, slug, seq FROM workspaces ORDER BY slug";
        let (mut workspaces, (under_way, mut ended)) = (Vec::new(), mpsc::channel::<()>(1));
        for mut row in
            self.outside_workspaces(Mode::Read, |connection| connection.rows(sql, &[])).await?
        {
            let workspace = row.take()?;
            workspaces.push((row.take()?, workspace));
            self.recent(workspace).tidy();
            self.known.catch_up(workspace, row.take()?, under_way.clone());
        }
        drop(under_way);
        ended.recv().await;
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
