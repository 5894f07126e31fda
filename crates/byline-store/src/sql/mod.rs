//! One query layer over both databases. A query is written once, with `?` for each parameter.

mod budget;
mod certificate;
mod postgres;
mod record;
mod sqlite;
mod tls;
mod value;

use std::ops::ControlFlow;
use std::path::PathBuf;

use byline_types::api::Order;

pub use self::budget::Budget;
pub(crate) use self::postgres::Postgres;
pub use self::record::{Identified, Query, Record};
pub(crate) use self::record::{query, record};
pub(crate) use self::sqlite::{Progress, Sqlite};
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
    /// Writes to the search index alone, and so holds up no other write.
    Index,
}

pub(crate) fn direction(order: Order) -> &'static str {
    if order == Order::Oldest { "ASC" } else { "DESC" }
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

    /// The same, for a connection that uses the search index.
    pub(crate) fn open_with_search(database: &Database) -> Result<Self> {
        match database {
            Database::Sqlite(path) => Sqlite::open_with_search(path).map(Self::Sqlite),
            Database::Postgres(_) => Self::open(database),
        }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }

    fn begin(&mut self, mode: Mode) -> Result<()> {
        match self {
            Self::Sqlite(sqlite) => sqlite.begin(mode),
            Self::Postgres(postgres) => postgres.begin(mode),
        }
    }

    /// Runs `work`, whose statements fail once the budget has ended.
    pub(crate) fn within<T>(
        &mut self,
        budget: &Budget,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let set = |connection: &mut Self, budget| match connection {
            Self::Sqlite(sqlite) => sqlite.set_budget(budget),
            Self::Postgres(postgres) => postgres.set_budget(budget),
        };
        let outcome = set(self, Some(budget.clone())).and_then(|()| work(self));
        set(self, None).and(outcome)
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

    /// Runs a statement whose answer is not waited for. If it fails, so does the transaction.
    pub(crate) fn send(&mut self, sql: &str, params: &[Value<'_>]) -> Result<()> {
        match self {
            Self::Sqlite(sqlite) => sqlite.execute(sql, params).map(drop),
            Self::Postgres(postgres) => postgres.send(sql, params),
        }
    }

    /// Sends rows as the `VALUES` between two pieces of SQL. The statements have a few fixed sizes,
    /// so that each is prepared once.
    pub(crate) fn send_rows<'v, V: IntoIterator<Item = Value<'v>>>(
        &mut self,
        sql: [&str; 2],
        rows: impl Iterator<Item = V>,
    ) -> Result<()> {
        self.run_rows(Self::send, sql, rows)
    }

    /// The same, where a failure is to be that of one step alone.
    pub(crate) fn execute_rows<'v, V: IntoIterator<Item = Value<'v>>>(
        &mut self,
        sql: [&str; 2],
        rows: impl Iterator<Item = V>,
    ) -> Result<()> {
        self.run_rows(
            |connection, sql, params| connection.execute(sql, params).map(drop),
            sql,
            rows,
        )
    }

    fn run_rows<'v, V: IntoIterator<Item = Value<'v>>>(
        &mut self,
        run: fn(&mut Self, &str, &[Value<'_>]) -> Result<()>,
        [before, after]: [&str; 2],
        rows: impl Iterator<Item = V>,
    ) -> Result<()> {
        let (mut count, mut values) = (0, Vec::with_capacity(rows.size_hint().0 * 16));
        for row in rows {
            values.extend(row);
            count += 1;
        }
        let Some(width) = values.len().checked_div(count) else { return Ok(()) };
        let (row, mut values) = (format!("(?{}),", ",?".repeat(width - 1)), &values[..]);
        for size in [64, 16, 4, 1] {
            while let Some((chunk, rest)) = values.split_at_checked(size * width) {
                let rows = row.repeat(size);
                run(self, &[before, "VALUES", rows.trim_end_matches(','), after].join(" "), chunk)?;
                values = rest;
            }
        }
        Ok(())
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
        let outcome = (self.begin(mode).and_then(|()| work(self)))
            .and_then(|value| self.execute("COMMIT", &[]).map(|_| value));
        if outcome.is_err() {
            // The first error is the one to report, and may itself have ended the transaction.
            let _ = match self {
                Self::Sqlite(sqlite) => sqlite.script("ROLLBACK"),
                Self::Postgres(postgres) => postgres.roll_back(),
            };
        }
        outcome
    }
}
