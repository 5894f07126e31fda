//! What lets a repeated request be recognized.

use byline_core::hash_chain::Hash;
use byline_types::Timestamp;
use byline_types::id::{CredentialId, Seq, ThreadId};

use crate::sql::{Connection, Query, Record, Value, query, record};
use crate::writer::{into, replacing};
use crate::{Result, Tx, WorkspaceKey, Writer};

record! {
    /// The outcome of a request that carried an `Idempotency-Key`.
    ReplayRow in "replays", holds_copies = true {
        written_by [Prune; OutcomeKept, Redacted]
        key { label: String, credential_id: CredentialId }
        fingerprint: Hash,
        outcome: String,
        expires_at: Timestamp,
    }
}

impl ReplayRow {
    pub fn expired(now: Timestamp) -> Query<Self> {
        query!("expires_at <= ?", now)
    }

    /// Those that may quote someone, and so not the receipts of appends.
    pub fn with_words() -> Query<Self> {
        query!("written IS NOT NULL")
    }
}

/// An outcome that waits to be inserted with its group's.
pub(crate) struct StagedReplay {
    row: ReplayRow,
    written: Option<Seq>,
}

pub(crate) fn insert(
    connection: &mut Connection,
    workspace: WorkspaceKey,
    staged: &[StagedReplay],
) -> Result<()> {
    if staged.is_empty() {
        return Ok(());
    }
    let rows = staged.iter().map(|StagedReplay { row, written }| {
        let written = written.map_or(Value::Null, Value::Int);
        [Value::Int(workspace.0)].into_iter().chain(row.values()).chain([written])
    });
    connection.send_rows([&into::<ReplayRow>(), &replacing::<ReplayRow>()], rows)
}

impl Writer<'_, '_> {
    /// Keeps a request's outcome, with no statement of its own.
    pub fn keep_outcome(&self, row: ReplayRow, has_words: bool) -> Result<()> {
        self.note_writing(&row)?;
        let written = has_words.then(|| self.tx.head());
        let mut state = self.tx.state.borrow_mut();
        state.unused_keys.remove(&row.label);
        state.replays.push(StagedReplay { row, written });
        Ok(())
    }
}

impl Tx<'_> {
    /// Finds out in one statement which of a group's keys are new, as nearly all are.
    pub(crate) fn look_keys_up(&self, keys: Vec<String>) -> Result<()> {
        if keys.is_empty() {
            return Ok(());
        }
        // A subquery for each key keeps PostgreSQL to the whole primary key, whatever its statistics say.
        let sql = format!(
            "SELECT value FROM (SELECT CAST(? AS BIGINT) AS number) AS own, {} \
             WHERE (SELECT 1 FROM replays WHERE workspace = own.number AND label = value LIMIT 1) = 1",
            self.list_table()
        );
        let list = Value::Text(serde_json::to_string(&keys)?.into());
        let used: Vec<String> = self.rows(&sql, &[list], |mut row| row.take())?;
        self.state
            .borrow_mut()
            .unused_keys
            .extend(keys.into_iter().filter(|key| !used.contains(key)));
        Ok(())
    }

    /// What was kept of the request that a credential made with this key.
    pub fn outcome(&self, credential: CredentialId, label: &str) -> Result<Option<ReplayRow>> {
        if self.state.borrow().unused_keys.contains(label) {
            return Ok(None);
        }
        self.first(ReplayRow::at(label.into(), credential))
    }
}

record! {
    /// How far one of a writer's idempotent producers has come in a thread.
    ProducerRow in "producers" {
        written_by [PostMessage, Record]
        belongs_to [thread_id]
        key { thread_id: ThreadId, writer: String, label: String }
        epoch: i64,
        seq: i64,
    }
}

record! {
    /// A writer's latest `Stream-Seq` in a thread.
    StreamSeqRow in "stream_seqs" {
        written_by [PostMessage, Record]
        belongs_to [thread_id]
        key { thread_id: ThreadId, writer: String }
        latest: String,
    }
}
