//! Writing rows, which takes a permit that fits them.

use std::ops::Deref;

use byline_access::{WritePermit, Writers};

use crate::access::TableParts;
use crate::sql::{Query, Record, Value};
use crate::{Result, StoreError, Tx};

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

    /// Runs a part of a write. If it fails, it alone is undone, and the write can go on.
    pub fn attempt<T, E>(self, part: impl FnOnce() -> Result<T, E>) -> Result<Result<T, E>> {
        let mut outcome = None;
        self.0.step(|| outcome.insert(part()).is_ok())?;
        outcome.ok_or(StoreError::Abandoned)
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
    /// Adds a row whose key is new.
    pub fn insert<R: Record>(&self, record: &R) -> Result<()> {
        self.store(record, "")
    }

    /// Adds or replaces a row.
    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        self.store(record, &replacing::<R>())
    }

    fn store<R: Record>(&self, record: &R, on_conflict: &str) -> Result<()> {
        self.note_writing(record)?;
        let values = self.values(record);
        let sql = format!("{} VALUES (?{}) {on_conflict}", into::<R>(), ", ?".repeat(values.len()));
        self.tx.execute(&sql, &values).map(drop)
    }

    /// Adds or replaces rows, in few statements. No two may have one key.
    pub fn put_all<R: Record>(&self, records: &[R]) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        records.iter().try_for_each(|record| self.note_writing(record))?;
        let workspace = Value::Int(self.tx.workspace().0);
        let rows: Vec<_> = records.iter().map(|record| self.values(record)).collect();
        let rows = rows.into_iter().map(|values| [workspace.clone()].into_iter().chain(values));
        self.tx
            .change(|connection| connection.execute_rows([&into::<R>(), &replacing::<R>()], rows))
    }

    pub fn delete<R: Record>(&self, record: &R) -> Result<()> {
        self.note_writing(record)?;
        self.delete_where(Query::same_as(record)).map(drop)
    }

    pub fn delete_all<R: Record>(&self, query: Query<R>) -> Result<u64> {
        self.check_writes(R::TABLE, R::WRITERS)?;
        self.permit.check_covers_all(R::TABLE)?;
        if let Some(parts) = TableParts::of::<R>() {
            self.tx.change_access(parts.all());
        }
        self.delete_where(query)
    }

    pub(crate) fn check_writes(&self, what: &str, writers: Writers) -> Result<()> {
        Ok(self.permit.check_writes(self.tx.workspace(), what, writers)?)
    }

    /// Checks the permit, and voids whatever is cached from the row.
    pub(crate) fn note_writing<R: Record>(&self, record: &R) -> Result<()> {
        self.check_writes(R::TABLE, R::WRITERS)?;
        self.permit.check_covers(R::TABLE, &record.belongs_to())?;
        if let Some(parts) = TableParts::of::<R>() {
            self.tx.change_access(parts.changed_by(record));
        }
        Ok(())
    }

    fn values<'r, R: Record>(&self, record: &'r R) -> Vec<Value<'r>> {
        let mut values = record.values();
        values.extend(R::HOLDS_COPIES.then(|| Value::Int(self.tx.head())));
        values
    }

    fn delete_where<R: Record>(&self, query: Query<R>) -> Result<u64> {
        let sql = format!("DELETE FROM {} WHERE workspace = ? AND {}", R::TABLE, query.condition);
        self.tx.execute(&sql, &query.params)
    }
}

fn columns<R: Record>() -> impl Iterator<Item = &'static str> {
    R::COLUMNS.iter().copied().chain(R::HOLDS_COPIES.then_some("written"))
}

pub(crate) fn into<R: Record>() -> String {
    format!(
        "INSERT INTO {} (workspace, {})",
        R::TABLE,
        columns::<R>().collect::<Vec<_>>().join(", ")
    )
}

pub(crate) fn replacing<R: Record>() -> String {
    let others = columns::<R>().skip(R::KEY.len());
    let updates: Vec<_> = others.map(|column| format!("{column} = excluded.{column}")).collect();
    format!("ON CONFLICT (workspace, {}) DO UPDATE SET {}", R::KEY.join(", "), updates.join(", "))
}
