use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ToSql, params_from_iter};

use super::{EachRow, Mode, Row, Value};
use crate::{Result, StoreError};

/// Each commit is synced, and what is deleted or redacted is overwritten.
const SETTINGS: &str = "
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA wal_autocheckpoint = 2500;
    PRAGMA journal_size_limit = 12000000;
    PRAGMA temp_store = MEMORY;
";

const BUSY_PATIENCE: Duration = Duration::from_secs(30);
/// How long a redaction waits for readers to leave the write-ahead log.
const ERASURE_PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Sqlite {
    connection: rusqlite::Connection,
    /// Set while the write-ahead log holds erased pages: how long the next try may wait.
    erasure: Option<Duration>,
}

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // SQLite gives its side files the mode of the database, so this keeps all three private.
        // An existing file is never opened here: closing it would drop this process's locks on it.
        if !path.try_exists()? {
            OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
        }
        let connection = rusqlite::Connection::open(path)?;
        connection.busy_timeout(BUSY_PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(256);
        // Without this, a statement with `LIMIT ?` is planned again each time it is run.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.execute_batch(SETTINGS)?;
        Ok(Self { connection, erasure: None })
    }

    pub(super) fn note_erasure(&mut self) {
        self.erasure = Some(ERASURE_PATIENCE);
    }

    /// If a long read such as a backup is in the way, each later commit tries again without waiting.
    pub(super) fn drop_traces(&mut self) {
        if let Some(patience) = self.erasure {
            self.erasure = self.empty_log(patience).is_err().then_some(Duration::ZERO);
        }
    }

    /// Moves all of the write-ahead log into the database.
    pub(crate) fn empty_log(&mut self, patience: Duration) -> Result<()> {
        self.connection.busy_timeout(patience)?;
        let is_busy =
            self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        self.connection.busy_timeout(BUSY_PATIENCE)?;
        match is_busy? {
            true => Err(StoreError::Refused("another process is using the write-ahead log")),
            false => Ok(()),
        }
    }

    pub(super) fn begin(&mut self, mode: Mode) -> Result<()> {
        let sql = match mode {
            Mode::Read => "BEGIN",
            Mode::Write => "BEGIN IMMEDIATE",
        };
        self.execute(sql, &[]).map(drop)
    }

    pub(crate) fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.connection.execute_batch(sql)?)
    }

    pub(super) fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<u64> {
        Ok(self.connection.prepare_cached(sql)?.execute(params_from_iter(params))? as u64)
    }

    pub(super) fn each_row(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: EachRow<'_>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let columns = statement.column_count();
        let mut rows = statement.query(params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            let mut values = Vec::with_capacity(columns);
            for column in 0..columns {
                values.push(read(row.get_ref(column)?)?);
            }
            if each(Row::new(values))?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

fn read(value: ValueRef<'_>) -> Result<Value<'_>> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Int(number),
        ValueRef::Blob(bytes) => Value::Bytes(bytes.into()),
        ValueRef::Text(_) | ValueRef::Real(_) => {
            let text = value.as_str().map_err(|error| StoreError::Corrupt(error.to_string()))?;
            Value::Text(text.into())
        }
    })
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Int(number) => ValueRef::Integer(*number),
            Self::Text(text) => ValueRef::Text(text.as_bytes()),
            Self::Bytes(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(parameter)
    }
}
