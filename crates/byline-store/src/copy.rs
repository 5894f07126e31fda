//! Copies a whole database, row for row, so that ids, offsets and chains stay as they are. Backing
//! up, restoring and moving to PostgreSQL are all this.

use std::ops::ControlFlow;

use byline_access::SystemAuthority;

use crate::sql::{Connection, Mode, Value};
use crate::{Database, Result, StoreError, migrate};

const BATCH_ROWS: usize = 64;
const BATCH_BYTES: usize = 4 * 1024 * 1024;
/// The search index is not among them, and the server rebuilds it.
const TABLES: &str = "SELECT name FROM sqlite_schema WHERE type = 'table' \
                      AND name NOT LIKE 'sqlite%' AND name <> 'byline_format'";

impl Database {
    /// Marks a SQLite file whose data now lives elsewhere, so that nothing opens it by mistake.
    pub fn mark_moved(&self, _: &SystemAuthority) -> Result<()> {
        Connection::open(self)?.script("CREATE TABLE byline_moved (nothing_else BIGINT)")
    }

    /// Makes a copy of a backup, or of a file that was moved, fit for this build to restore.
    pub fn upgrade(&self, _: &SystemAuthority) -> Result<()> {
        let mut connection = Connection::open(self)?;
        connection.script("DROP TABLE IF EXISTS byline_moved")?;
        check_is_bylines(&mut connection)?;
        migrate::migrate(&mut connection)
    }

    /// Refuses a database that opening would change.
    pub fn check_is_current(&self) -> Result<()> {
        let mut connection = Connection::open(self)?;
        check_is_bylines(&mut connection)?;
        let earlier = "the database is in an earlier format; use the release that last served it, or start this one on it once";
        migrate::is_current(&mut connection)?.then_some(()).ok_or(StoreError::Refused(earlier))
    }

    /// Copies one snapshot into a database with no workspace, whole or not at all. One of the two
    /// must be SQLite. It gives the number of rows.
    pub fn copy_to(&self, target: &Self, _: &SystemAuthority) -> Result<u64> {
        self.check_is_current()?;
        let (mut source, mut target) = (Connection::open(self)?, Connection::open(target)?);
        if !migrate::is_blank(&mut target)?
            && !target.rows("SELECT slug FROM workspaces LIMIT 1", &[])?.is_empty()
        {
            return Err(StoreError::Occupied);
        }
        migrate::migrate(&mut target)?;
        let tables = tables(if source.is_postgres() { &mut target } else { &mut source })?;
        source.transaction(Mode::Read, |source| {
            target.transaction(Mode::Write, |target| {
                tables
                    .iter()
                    .map(|(table, columns)| copy_table(source, target, table, columns))
                    .sum()
            })
        })
    }
}

fn check_is_bylines(connection: &mut Connection) -> Result<()> {
    if migrate::is_blank(connection)? {
        Err(StoreError::Refused("this is not a database of Byline's"))
    } else {
        Ok(())
    }
}

fn tables(sqlite: &mut Connection) -> Result<Vec<(String, Vec<String>)>> {
    let mut names = |sql: &str| -> Result<Vec<String>> {
        sqlite.rows(sql, &[])?.iter_mut().map(|row| row.take()).collect()
    };
    let with_columns = names(TABLES)?.into_iter().map(|table| {
        let columns = names(&format!("SELECT name FROM pragma_table_info('{table}')"))?;
        Ok((table, columns))
    });
    with_columns.collect()
}

fn copy_table(
    source: &mut Connection,
    target: &mut Connection,
    table: &str,
    columns: &[String],
) -> Result<u64> {
    let (names, marks) = (columns.join(", "), format!("({})", vec!["?"; columns.len()].join(", ")));
    let mut insert = |values: &[Value<'_>]| match values.len() / columns.len() {
        0 => Ok(0),
        rows => target.execute(
            &format!("INSERT INTO {table} ({names}) VALUES {}", vec![&*marks; rows].join(", ")),
            values,
        ),
    };
    let (mut batch, mut bytes, mut rows) = (Vec::new(), 0, 0);
    source.each_row(&format!("SELECT {names} FROM {table}"), &[], &mut |row| {
        for value in row.into_values() {
            bytes += match &value {
                Value::Text(text) => text.len(),
                Value::Bytes(blob) => blob.len(),
                Value::Null | Value::Int(_) => 0,
            };
            batch.push(value);
        }
        if batch.len() == BATCH_ROWS * columns.len() || bytes > BATCH_BYTES {
            rows += insert(&batch)?;
            (batch, bytes) = (Vec::new(), 0);
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(rows + insert(&batch)?)
}
