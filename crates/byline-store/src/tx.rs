//! One workspace inside one transaction: its head, its steps, and reading its rows.

use std::cell::RefCell;
use std::ops::ControlFlow;

use byline_core::hash_chain::Hash;
use byline_types::Timestamp;
use byline_types::api::Order;
use byline_types::id::Seq;

use crate::log::{self, Staged};
use crate::sql::{Connection, Field, Identified, Mode, Query, Record, Row, Value};
use crate::{Result, StoreError, WorkspaceKey};

/// Names a state of all that the gate's decisions rest on.
///
/// It is random, not counted, so that a change that was rolled back never shares one with a later
/// change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AccessVersion(pub(crate) i64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Head {
    pub seq: Seq,
    pub hash: Hash,
    pub access: AccessVersion,
}

/// Several writes may share a transaction. Each one is a step, and is undone alone if it fails.
struct Step {
    head: Head,
    staged: usize,
    /// Set by the step's first statement. A step that only appends never needs one.
    savepoint: bool,
    changed_access: bool,
}

pub(crate) struct State<'c> {
    connection: &'c mut Connection,
    pub head: Head,
    /// Entries are inserted together: at the commit, or before any statement that might read them.
    pub staged: Vec<Staged>,
    inserted: usize,
    step: Option<Step>,
    /// A failure that leaves the whole transaction in doubt.
    broken: Option<StoreError>,
}

pub struct Tx<'c> {
    workspace: WorkspaceKey,
    now: Timestamp,
    pub(crate) state: RefCell<State<'c>>,
}

impl<'c> Tx<'c> {
    /// Reads the log's head. For a write, that is also where the workspace is locked.
    pub(crate) fn enter(
        connection: &'c mut Connection,
        workspace: WorkspaceKey,
        mode: Mode,
        clock: &crate::Clock,
    ) -> Result<Self> {
        let lock = if mode == Mode::Write && connection.is_postgres() { "FOR UPDATE" } else { "" };
        let sql =
            format!("SELECT seq, hash, access_version FROM workspaces WHERE workspace = ? {lock}");
        let row = connection.rows(&sql, &[workspace.to_value()])?.pop();
        let mut row = row.ok_or_else(|| StoreError::Corrupt("a workspace is missing".into()))?;
        let head = Head { seq: row.take()?, hash: row.take()?, access: AccessVersion(row.take()?) };
        let state =
            State { connection, head, staged: Vec::new(), inserted: 0, step: None, broken: None };
        Ok(Self { workspace, now: clock.now(), state: RefCell::new(state) })
    }

    /// Runs one write, and keeps what it did only if it returns true.
    pub(crate) fn step(&mut self, now: Timestamp, write: impl FnOnce(&Self) -> bool) -> Result<()> {
        self.now = now;
        let state = self.state.get_mut();
        let (head, staged) = (state.head, state.staged.len());
        state.step = Some(Step { head, staged, savepoint: false, changed_access: false });
        let keep = write(self);
        self.state.get_mut().end_step(keep)
    }

    /// Writes out the staged entries and the new head.
    pub(crate) fn finish(self, before: Head) -> Result<(Head, Vec<Staged>)> {
        let mut state = self.state.into_inner();
        state.insert_staged(self.workspace, state.staged.len())?;
        let Head { seq, hash, access } = state.head;
        if state.head != before {
            state.connection.execute(
                "UPDATE workspaces SET seq = ?, hash = ?, access_version = ? WHERE workspace = ?",
                &[seq.to_value(), hash.to_value(), access.0.to_value(), self.workspace.to_value()],
            )?;
        }
        Ok((state.head, state.staged))
    }

    pub fn workspace(&self) -> WorkspaceKey {
        self.workspace
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The `seq` of the workspace's latest entry.
    pub fn head(&self) -> Seq {
        self.state.borrow().head.seq
    }

    /// What decisions may be cached under. There is none while this write is changing access.
    pub fn access_version(&self) -> Option<AccessVersion> {
        let state = self.state.borrow();
        let changing = state.step.as_ref().is_some_and(|step| step.changed_access);
        (!changing).then_some(state.head.access)
    }

    /// Drops every cached decision when this write commits.
    pub(crate) fn change_access(&self) {
        if let Some(step) = &mut self.state.borrow_mut().step {
            step.changed_access = true;
        }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.state.borrow().connection.is_postgres()
    }

    pub(crate) fn with_connection<T>(
        &self,
        run: impl FnOnce(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.state.borrow_mut();
        state.prepare_for_statement(self.workspace)?;
        run(state.connection)
    }

    /// Runs a query whose first parameter is the workspace.
    pub(crate) fn each_row(
        &self,
        sql: &str,
        params: &[Value<'_>],
        mut each: impl FnMut(Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let params = [&[self.workspace.to_value()], params].concat();
        self.with_connection(|connection| connection.each_row(sql, &params, &mut each))
    }

    /// Runs a query whose first parameter is the workspace, and reads each row.
    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        read: impl Fn(Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.each_row(sql, params, |row| {
            items.push(read(row)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(items)
    }

    /// Runs a statement whose first parameter is the workspace.
    pub(crate) fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<u64> {
        let params = [&[self.workspace.to_value()], params].concat();
        self.with_connection(|connection| connection.execute(sql, &params))
    }

    /// Up to `limit` of the matching rows, from one end of the order of their keys.
    pub fn select<R: Record>(&self, query: Query<R>, order: Order, limit: usize) -> Result<Vec<R>> {
        let direction = if order == Order::Oldest { "ASC" } else { "DESC" };
        let Query { condition, mut params, .. } = query;
        let (columns, table) = (R::COLUMNS.join(", "), R::TABLE);
        let order = R::KEY.join(&format!(" {direction}, "));
        let sql = format!(
            "SELECT {columns} FROM {table} WHERE workspace = ? AND {condition} \
             ORDER BY {order} {direction} LIMIT ?"
        );
        params.push(Value::Int(i64::try_from(limit).unwrap_or(i64::MAX)));
        self.rows(&sql, &params, R::from_row)
    }

    /// The matching rows, in the order of their keys.
    pub fn all<R: Record>(&self, query: Query<R>) -> Result<Vec<R>> {
        self.select(query, Order::Oldest, usize::MAX)
    }

    /// The matching rows that `change` says it has changed. The rest are never held together.
    pub fn changed<R: Record>(
        &self,
        query: Query<R>,
        mut change: impl FnMut(&mut R) -> bool,
    ) -> Result<Vec<R>> {
        let (columns, table, mut changed) = (R::COLUMNS.join(", "), R::TABLE, Vec::new());
        let sql =
            format!("SELECT {columns} FROM {table} WHERE workspace = ? AND {}", query.condition);
        self.each_row(&sql, &query.params, |row| {
            let mut row = R::from_row(row)?;
            changed.extend(change(&mut row).then_some(row));
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(changed)
    }

    pub fn count<R: Record>(&self, query: Query<R>) -> Result<i64> {
        let sql = format!(
            "SELECT COUNT(*) FROM {} WHERE workspace = ? AND {}",
            R::TABLE,
            query.condition
        );
        Ok(self.rows(&sql, &query.params, |mut row| row.take())?.pop().unwrap_or(0))
    }

    pub fn first<R: Record>(&self, query: Query<R>) -> Result<Option<R>> {
        Ok(self.select(query, Order::Oldest, 1)?.pop())
    }

    pub fn last<R: Record>(&self, query: Query<R>) -> Result<Option<R>> {
        Ok(self.select(query, Order::Newest, 1)?.pop())
    }

    pub fn get<R: Identified>(&self, id: R::Id) -> Result<Option<R>> {
        self.first(Query::every().and(&format!("{} = ?", R::KEY[0]), Some(id)))
    }

    /// A row that another row refers to, so that its absence is damage.
    pub fn require<R: Identified>(&self, id: R::Id) -> Result<R> {
        self.get(id)?
            .ok_or_else(|| StoreError::Corrupt(format!("a row of {} is missing", R::TABLE)))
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
}

impl State<'_> {
    fn prepare_for_statement(&mut self, workspace: WorkspaceKey) -> Result<()> {
        let Some(&Step { staged: earlier, savepoint, .. }) = self.step.as_ref() else {
            return Ok(());
        };
        if !savepoint {
            // Earlier steps' entries go in first, so that undoing this step leaves them be.
            self.insert_staged(workspace, earlier)
                .and_then(|()| self.connection.execute("SAVEPOINT step", &[]))
                .inspect_err(|error| self.broken = Some(error.clone()))?;
            self.step.iter_mut().for_each(|step| step.savepoint = true);
        }
        self.insert_staged(workspace, self.staged.len())
    }

    fn insert_staged(&mut self, workspace: WorkspaceKey, up_to: usize) -> Result<()> {
        log::insert(self.connection, workspace, &self.staged[self.inserted..up_to])?;
        self.inserted = up_to;
        Ok(())
    }

    fn end_step(&mut self, keep: bool) -> Result<()> {
        if let Some(error) = self.broken.take() {
            return Err(error);
        }
        let Some(step) = self.step.take() else { return Ok(()) };
        if !keep {
            self.head = step.head;
            self.staged.truncate(step.staged);
            self.inserted = self.inserted.min(step.staged);
        } else if step.changed_access {
            self.head.access = AccessVersion(rand::random());
        }
        if step.savepoint {
            if !keep {
                self.connection.execute("ROLLBACK TO SAVEPOINT step", &[])?;
            }
            self.connection.execute("RELEASE SAVEPOINT step", &[])?;
        }
        Ok(())
    }
}
