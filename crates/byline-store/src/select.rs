//! Reading a table's rows.

use std::ops::ControlFlow;

use byline_types::api::Order;

use crate::access::TableParts;
use crate::sql::{Field, Identified, Query, Record, Value, direction};
use crate::tables::ReplayRow;
use crate::{Result, StoreError, Tx};

impl Tx<'_> {
    /// Selects from the rows of a query, which any value that is being worked out then rests on.
    fn select_from<R: Record>(&self, columns: &str, query: &Query<R>) -> Result<String> {
        if let Some(parts) = TableParts::of::<R>() {
            let id = query.params.first().filter(|_| query.pinned == Some(parts.column));
            self.note_read(&[parts.part(id)]);
        }
        if R::TABLE == ReplayRow::TABLE {
            self.flush()?;
        }
        Ok(format!(
            "SELECT {columns} FROM {} WHERE workspace = ? AND {}",
            R::TABLE,
            query.condition
        ))
    }

    /// Up to `limit` of the matching rows, from one end of the order of their keys.
    pub fn select<R: Record>(&self, query: Query<R>, order: Order, limit: usize) -> Result<Vec<R>> {
        self.select_by(R::KEY, query, order, limit)
    }

    pub(crate) fn select_by<R: Record>(
        &self,
        columns: &[&str],
        mut query: Query<R>,
        order: Order,
        limit: usize,
    ) -> Result<Vec<R>> {
        let (rows, direction) =
            (self.select_from(&R::COLUMNS.join(", "), &query)?, direction(order));
        let order = columns.join(&format!(" {direction}, "));
        query.params.push(Value::Int(i64::try_from(limit).unwrap_or(i64::MAX)));
        self.rows(
            &format!("{rows} ORDER BY {order} {direction} LIMIT ?"),
            &query.params,
            R::from_row,
        )
    }

    /// The matching rows, in the order of their keys.
    pub fn all<R: Record>(&self, query: Query<R>) -> Result<Vec<R>> {
        self.select(query, Order::Oldest, usize::MAX)
    }

    /// What `pick` makes of the matching rows, in any order. The rows are never held together.
    pub fn picked<R: Record, T>(
        &self,
        query: Query<R>,
        mut pick: impl FnMut(R) -> Option<T>,
    ) -> Result<Vec<T>> {
        let (sql, mut picked) = (self.select_from(&R::COLUMNS.join(", "), &query)?, Vec::new());
        self.each_row(&sql, &query.params, |row| {
            picked.extend(pick(R::from_row(row)?));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(picked)
    }

    /// The matching rows that `change` says it has changed.
    pub fn changed<R: Record>(
        &self,
        query: Query<R>,
        mut change: impl FnMut(&mut R) -> bool,
    ) -> Result<Vec<R>> {
        self.picked(query, |mut row| change(&mut row).then_some(row))
    }

    pub fn count<R: Record>(&self, query: Query<R>) -> Result<i64> {
        let sql = self.select_from("COUNT(*)", &query)?;
        Ok(self.rows(&sql, &query.params, |mut row| row.take())?.pop().unwrap_or(0))
    }

    pub fn first<R: Record>(&self, query: Query<R>) -> Result<Option<R>> {
        Ok(self.select(query, Order::Oldest, 1)?.pop())
    }

    pub fn last<R: Record>(&self, query: Query<R>) -> Result<Option<R>> {
        Ok(self.select(query, Order::Newest, 1)?.pop())
    }

    pub fn get<R: Identified>(&self, id: R::Id) -> Result<Option<R>> {
        self.first(Query::with(R::KEY[0], id))
    }

    /// A row that another row refers to, so that its absence is damage.
    pub fn require<R: Identified>(&self, id: R::Id) -> Result<R> {
        self.get(id)?
            .ok_or_else(|| StoreError::Corrupt(format!("a row of {} is missing", R::TABLE)))
    }

    /// The matching rows that have one of these ids.
    pub fn among<R: Identified<Id: ToString>>(
        &self,
        query: Query<R>,
        ids: impl IntoIterator<Item = R::Id>,
    ) -> Result<Vec<R>> {
        let ids: serde_json::Value = ids.into_iter().map(|id| id.to_string()).collect();
        self.picked(query.and(&self.is_among(R::KEY[0], "TEXT"), Some(ids)), Some)
    }

    /// Up to `limit` of the matching rows whose id comes after `after`, in this order.
    pub fn page<R: Identified>(
        &self,
        query: Query<R>,
        order: Order,
        after: Option<R::Id>,
        limit: usize,
    ) -> Result<Vec<R>> {
        let past = if order == Order::Oldest { '>' } else { '<' };
        self.select(query.and(&format!("{} {past} ?", R::KEY[0]), after), order, limit)
    }

    /// Two columns of the matching rows, in any order.
    pub(crate) fn pairs<R: Record, A: Field, B: Field>(
        &self,
        columns: &str,
        query: Query<R>,
    ) -> Result<Vec<(A, B)>> {
        let sql = self.select_from(columns, &query)?;
        self.rows(&sql, &query.params, |mut row| Ok((row.take()?, row.take()?)))
    }
}
