//! One query layer over both databases. A query is written once, with `?` for each parameter.

mod certificate;
mod postgres;
mod record;
mod sqlite;
mod tls;
mod value;

use std::ops::ControlFlow;
use std::path::PathBuf;

pub(crate) use self::postgres::Postgres;
pub use self::record::{Identified, Query, Record};
pub(crate) use self::record::{query, record};
pub(crate) use self::sqlite::Sqlite;
pub(crate) use self::value::{Field, Row, Value, json_fields, text_fields};
use crate::Result;

/// Where the data lives. It has no `Debug`, since a URL may hold a password.
#[derive(Clone)]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(String),
}

pub(crate) enum Connection {
    Sqlite(Sqlite),
    Postgres(Box<postgres::Postgres>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// One consistent snapshot.
    Read,
    Write,
}

pub(crate) type EachRow<'a> = &'a mut dyn FnMut(Row) -> Result<ControlFlow<()>>;

impl Connection {
    /// Connects without changing anything in the database.
    pub(crate) fn open(database: &Database) -> Result<Self> {
        Ok(match database {
            Database::Sqlite(path) => Self::Sqlite(Sqlite::open(path)?),
            Database::Postgres(url) => Self::Postgres(Box::new(postgres::Postgres::open(url)?)),
        })
    }

    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    pub(crate) fn begin(&mut self, mode: Mode) -> Result<()> {
        match self {
            Self::Sqlite(sqlite) => sqlite.begin(mode),
            Self::Postgres(postgres) => postgres.begin(mode),
        }
    }

    /// Notes that this transaction overwrites something of which no trace may stay.
    pub(crate) fn note_erasure(&mut self) {
        if let Self::Sqlite(sqlite) = self {
            sqlite.note_erasure();
        }
    }

    /// For between transactions: removes such traces, unless a reader is in the way.
    pub(crate) fn drop_traces(&mut self) {
        if let Self::Sqlite(sqlite) = self {
            sqlite.drop_traces();
        }
    }

    /// Runs statements that take no parameters.
    pub(crate) fn script(&mut self, sql: &str) -> Result<()> {
        match self {
            Self::Sqlite(sqlite) => sqlite.script(sql),
            Self::Postgres(postgres) => postgres.script(sql),
        }
    }

    pub(crate) fn execute(&mut self, sql: &str, params: &[Value<'_>]) -> Result<u64> {
        match self {
            Self::Sqlite(sqlite) => sqlite.execute(sql, params),
            Self::Postgres(postgres) => postgres.execute(sql, params),
        }
    }

    /// Streams a query's rows until `each` breaks.
    pub(crate) fn each_row(
        &mut self,
        sql: &str,
        params: &[Value<'_>],
        each: EachRow<'_>,
    ) -> Result<()> {
        match self {
            Self::Sqlite(sqlite) => sqlite.each_row(sql, params, each),
            Self::Postgres(postgres) => postgres.each_row(sql, params, each),
        }
    }

    pub(crate) fn rows(&mut self, sql: &str, params: &[Value<'_>]) -> Result<Vec<Row<'static>>> {
        let mut rows = Vec::new();
        self.each_row(sql, params, &mut |row| {
            rows.push(Row::new(row.into_values().collect()));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(rows)
    }

    /// Runs `work` in a transaction, which commits only if it succeeds.
    pub(crate) fn transaction<T>(
        &mut self,
        mode: Mode,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.begin(mode)?;
        let outcome = work(self).and_then(|value| self.execute("COMMIT", &[]).map(|_| value));
        if outcome.is_err() {
            // The first error is the one to report, and may itself have ended the transaction.
            let _ = self.script("ROLLBACK");
        }
        outcome
    }
}
