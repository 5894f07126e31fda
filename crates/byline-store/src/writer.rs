//! Writing rows, which takes a permit that fits them.

use std::ops::Deref;

use byline_access::{WritePermit, Writers};

use crate::sql::{Query, Record, Value};
use crate::{Result, Tx};

/// A transaction that will commit. It reads like any other, and writes only through a [`Writer`].
#[derive(Clone, Copy)]
pub struct WriteTx<'t, 'c>(pub(crate) &'t Tx<'c>);

impl<'t, 'c> WriteTx<'t, 'c> {
    pub fn writer(self, permit: &'t WritePermit) -> Writer<'t, 'c> {
        Writer { tx: self.0, permit }
    }

    pub fn for_reading(self) -> &'t Tx<'c> {
        self.0
    }
}

impl<'c> Deref for WriteTx<'_, 'c> {
    type Target = Tx<'c>;

    fn deref(&self) -> &Tx<'c> {
        self.0
    }
}

/// A transaction that a permit has opened for writing.
pub struct Writer<'t, 'c> {
    pub(crate) tx: &'t Tx<'c>,
    pub(crate) permit: &'t WritePermit,
}

impl Writer<'_, '_> {
    /// Adds a row that no decision can yet rest on, such as a new thread or a new key.
    pub fn insert<R: Record>(&self, record: &R) -> Result<()> {
        self.check(record)?;
        self.tx.execute(&insert_sql::<R>(), &record.values()).map(drop)
    }

    /// Adds or replaces a row. If it governs access, every cached decision is dropped.
    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        self.check(record)?;
        self.note_change::<R>();
        self.tx.execute(&upsert_sql::<R>(), &record.values()).map(drop)
    }

    pub fn delete<R: Record>(&self, record: &R) -> Result<()> {
        self.check(record)?;
        let condition = format!("{} = ?", R::KEY.join(" = ? AND "));
        let key = record.values().into_iter().take(R::KEY.len()).map(Value::into_owned);
        self.delete_where::<R>(Query::new(&condition, key.collect())).map(drop)
    }

    pub fn delete_all<R: Record>(&self, query: Query<R>) -> Result<u64> {
        self.check_writes(R::TABLE, R::WRITERS)?;
        self.permit.check_covers_all(R::TABLE)?;
        self.delete_where(query)
    }

    pub(crate) fn check_writes(&self, what: &str, writers: Writers) -> Result<()> {
        Ok(self.permit.check_writes(self.tx.workspace(), what, writers)?)
    }

    fn check<R: Record>(&self, record: &R) -> Result<()> {
        self.check_writes(R::TABLE, R::WRITERS)?;
        Ok(self.permit.check_covers(R::TABLE, &record.belongs_to())?)
    }

    fn delete_where<R: Record>(&self, query: Query<R>) -> Result<u64> {
        self.note_change::<R>();
        let sql = format!("DELETE FROM {} WHERE workspace = ? AND {}", R::TABLE, query.condition);
        self.tx.execute(&sql, &query.params)
    }

    fn note_change<R: Record>(&self) {
        if R::GOVERNS_ACCESS {
            self.tx.change_access();
        }
    }
}

fn insert_sql<R: Record>() -> String {
    let (columns, marks) = (R::COLUMNS.join(", "), ", ?".repeat(R::COLUMNS.len()));
    format!("INSERT INTO {} (workspace, {columns}) VALUES (?{marks})", R::TABLE)
}

pub(crate) fn upsert_sql<R: Record>() -> String {
    let others = &R::COLUMNS[R::KEY.len()..];
    let updates: Vec<_> =
        others.iter().map(|column| format!("{column} = excluded.{column}")).collect();
    let (key, updates) = (R::KEY.join(", "), updates.join(", "));
    format!("{} ON CONFLICT (workspace, {key}) DO UPDATE SET {updates}", insert_sql::<R>())
}
