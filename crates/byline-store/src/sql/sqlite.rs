use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ToSql, params_from_iter};

use super::{Budget, EachRow, Mode, Row, Value};
use crate::{Result, StoreError};

/// Each commit is synced, and what is deleted or redacted is overwritten.
const SETTINGS: &str = "
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = 12000000;
    PRAGMA temp_store = MEMORY;
";

/// The index is derived from the log, so a power cut may take its last commits.
const SEARCH_SETTINGS: &str = "
    PRAGMA search_file.synchronous = NORMAL;
    PRAGMA search_file.secure_delete = ON;
    PRAGMA search_file.journal_size_limit = 1200000;
    PRAGMA wal_autocheckpoint = 250;
";

const BUSY_PATIENCE: Duration = Duration::from_secs(30);
/// A read's budget is looked at after this many of SQLite's steps.
const STEPS_BETWEEN_CHECKS: i32 = 10_000;

pub(crate) struct Sqlite {
    connection: rusqlite::Connection,
    has_search: bool,
}

/// How many pages a write-ahead log has, and how many of them are in the database too.
#[derive(Clone, Copy)]
pub(crate) struct Progress {
    pub pages: i64,
    pub moved: i64,
}

/// SQLite gives its side files the mode of the database, so this keeps all three private.
/// An existing file is never opened here: closing it would drop this process's locks on it.
fn create_private(path: &Path) -> Result<()> {
    if !path.try_exists()? {
        OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    }
    Ok(())
}

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        create_private(path)?;
        let connection = rusqlite::Connection::open(path)?;
        connection.busy_timeout(BUSY_PATIENCE)?;
        connection.set_prepared_statement_cache_capacity(256);
        // Without this, a statement with `LIMIT ?` is planned again each time it is run.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        connection.execute_batch(SETTINGS)?;
        Ok(Self { connection, has_search: false })
    }

    /// With the search index, which has a file and so a write lock of its own.
    pub(crate) fn open_with_search(path: &Path) -> Result<Self> {
        let (mut sqlite, search) = (Self::open(path)?, Self::search_path(path));
        create_private(&search)?;
        let name = Value::Bytes(search.as_os_str().as_encoded_bytes().into());
        sqlite.execute("ATTACH CAST(? AS TEXT) AS search_file", &[name])?;
        sqlite.script(SEARCH_SETTINGS)?;
        Ok(Self { has_search: true, ..sqlite })
    }

    /// For `byline.db`, it is `byline.search.db`.
    pub(crate) fn search_path(database: &Path) -> PathBuf {
        database.with_extension("search.db")
    }

    /// Runs `PRAGMA wal_checkpoint`. It gives `None` if someone was in the way for all of `patience`.
    pub(crate) fn checkpoint(
        &mut self,
        (schema, mode): (&str, &str),
        patience: Duration,
    ) -> Result<Option<Progress>> {
        self.connection.busy_timeout(patience)?;
        let sql = format!("PRAGMA {schema}.wal_checkpoint({mode})");
        let outcome = self.connection.query_row(&sql, [], |row| {
            let progress = Progress { pages: row.get(1)?, moved: row.get(2)? };
            Ok((!row.get::<_, bool>(0)?).then_some(progress))
        });
        self.connection.busy_timeout(BUSY_PATIENCE)?;
        Ok(outcome?)
    }

    pub(super) fn set_budget(&mut self, budget: Option<Budget>) -> Result<()> {
        let is_over = budget.map(|budget| move || budget.check().is_err());
        Ok(self.connection.progress_handler(STEPS_BETWEEN_CHECKS, is_over)?)
    }

    /// A file's snapshot begins with the first statement that uses it.
    pub(super) fn begin(&mut self, mode: Mode) -> Result<()> {
        let begin = if mode == Mode::Write { "BEGIN IMMEDIATE" } else { "BEGIN" };
        self.execute(begin, &[])?;
        match mode {
            // So the index is never ahead of the log that is read with it.
            Mode::Read if self.has_search => {
                self.execute("SELECT 1 FROM search_positions WHERE workspace = 0", &[])
            }
            Mode::Index => self.execute("DELETE FROM search_positions WHERE workspace = 0", &[]),
            Mode::Read | Mode::Write => Ok(0),
        }
        .map(drop)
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
