//! One workspace inside one transaction: its head, and the steps that can be undone alone.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use byline_types::Timestamp;
use byline_types::id::Seq;

use crate::access::{AccessState, Grounds, Part};
use crate::head::Head;
use crate::log::entry::{self, Staged, StoredEntry};
use crate::log::filing;
use crate::log::unfiled::{Facets, Unfiled};
use crate::recent::{Advance, Recent};
use crate::room::Room;
use crate::sql::{Budget, Connection, Field, Mode, Row, Value};
use crate::tables::retry::{self, StagedReplay};
use crate::{Result, StoreError, WorkspaceKey};

/// How many entries and how many outcomes of keyed requests.
type Counts = (usize, usize);

/// Several writes may share a transaction. Each one is a step, and is undone alone if it fails.
/// A step may have steps of its own.
struct Step {
    head: Head,
    access: Arc<AccessState>,
    staged: Counts,
    /// What had been inserted at its savepoint. A step that only appends never needs one.
    savepoint: Option<Counts>,
}

pub(crate) struct State<'c> {
    connection: &'c mut Connection,
    pub head: Head,
    access: Arc<AccessState>,
    /// These are inserted together: at the commit, or before a statement that reads their table.
    pub staged: Vec<Staged>,
    pub replays: Vec<StagedReplay>,
    inserted: Counts,
    /// Idempotency keys that had no row when the transaction began.
    pub unused_keys: HashSet<String>,
    steps: Vec<Step>,
    /// A failure that leaves the whole transaction in doubt.
    broken: Option<StoreError>,
}

/// What the values that are being worked out rest on so far, the outermost's first.
#[derive(Default)]
struct Recording {
    depth: usize,
    parts: Vec<Part>,
    expiries: Vec<Timestamp>,
    /// Something was used that no longer holds.
    is_spoiled: bool,
}

pub struct Tx<'c> {
    workspace: WorkspaceKey,
    now: Timestamp,
    /// The head as it is committed.
    pub(crate) base: Head,
    recent: Arc<Recent>,
    unfiled: Arc<Unfiled>,
    budget: Option<Budget>,
    room: RefCell<Option<Room>>,
    recording: RefCell<Recording>,
    /// Whether the write-ahead logs are to be rid of erased words.
    pub(crate) has_purged: Cell<bool>,
    /// The ring then has an entry as it no longer is.
    pub(crate) has_erased_payload: Cell<bool>,
    pub(crate) state: RefCell<State<'c>>,
}

/// What a transaction has written, to be made known once it has committed.
pub(crate) struct Written {
    pub before: Head,
    pub after: Head,
    pub has_erased: bool,
    recent: Arc<Recent>,
    access: Arc<AccessState>,
    pub staged: Vec<Staged>,
}

impl Written {
    pub(crate) fn publish(self) {
        let Self { before, after, recent, access, staged, .. } = self;
        if before != after {
            recent.unfiled(after.filed).extend(before.seq, &staged);
            let entries = staged.into_iter().map(|row| row.entry).collect();
            recent.advance(Advance { head: after, access, after: before.seq, entries });
        }
    }
}

impl<'c> Tx<'c> {
    pub(crate) fn enter(
        connection: &'c mut Connection,
        (workspace, recent): (WorkspaceKey, Arc<Recent>),
        mode: Mode,
        now: Timestamp,
    ) -> Result<Self> {
        if mode == Mode::Index && connection.is_postgres() {
            let lock = "SELECT pg_advisory_xact_lock(hashtext(current_schema()), CAST(CAST(? AS BIGINT) AS INT))";
            connection.send(lock, &[workspace.to_value()])?;
        }
        let head = Head::read(connection, workspace, mode)?;
        let load = || AccessState::load(connection, workspace, head.access);
        let access = recent.access_at(head.access, load)?;
        recent.meet(head, &access, mode == Mode::Write);
        let state = State {
            connection,
            head,
            access,
            staged: Vec::new(),
            replays: Vec::new(),
            inserted: (0, 0),
            unused_keys: HashSet::new(),
            steps: Vec::new(),
            broken: None,
        };
        Ok(Self {
            workspace,
            now,
            base: head,
            unfiled: recent.unfiled(head.filed),
            recent,
            budget: None,
            room: RefCell::default(),
            recording: RefCell::default(),
            has_purged: Cell::new(false),
            has_erased_payload: Cell::new(false),
            state: RefCell::new(state),
        })
    }

    pub(crate) fn within(self, budget: Budget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    pub(crate) fn set_now(&mut self, now: Timestamp) {
        self.now = now;
        self.recording.take();
    }

    /// Runs a write, and keeps what it did only if it returns true.
    pub(crate) fn step(&self, write: impl FnOnce() -> bool) -> Result<()> {
        let depth = self.state.borrow_mut().begin_step();
        let keep = write();
        let mut state = self.state.borrow_mut();
        // A panic leaves the steps within this one open.
        while state.steps.len() > depth {
            state.end_step(keep).inspect_err(|error| state.broken = Some(error.clone()))?;
        }
        Ok(())
    }

    /// Writes out what is staged, and the new head.
    pub(crate) fn finish(self) -> Result<Written> {
        let Self { workspace, base: before, recent, unfiled, has_purged, .. } = self;
        let mut state = self.state.into_inner();
        state.insert_staged(workspace)?;
        let State { connection, head: mut after, access, staged, .. } = state;
        if filing::is_due(&unfiled, after.seq) {
            let mut index = unfiled.up_to(before.seq, connection, workspace)?.clone();
            staged.iter().for_each(|row| index.add(Facets::of(row)));
            filing::file(connection, workspace, &index)?;
            after.filed = after.seq;
        }
        if after.access != before.access {
            access.save(connection, workspace)?;
        }
        if after != before {
            after.save(connection, workspace)?;
        }
        Ok(Written { before, after, has_erased: has_purged.get(), recent, access, staged })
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

    /// What is left of a read's time. Long work that runs no statement has to check it itself.
    pub fn budget(&self) -> Budget {
        self.budget.clone().unwrap_or_default()
    }

    /// For a read that is about to work on a text of this size: waits until few other reads have a
    /// large one, which may take a hundred megabytes to compare.
    pub fn make_room(&self, bytes: usize) -> Result<()> {
        match &self.budget {
            Some(budget) if self.room.borrow().is_none() => {
                self.room.replace(Room::for_text(bytes, budget)?);
            }
            _ => {}
        }
        Ok(())
    }

    pub fn access(&self) -> Arc<AccessState> {
        Arc::clone(&self.state.borrow().access)
    }

    /// Works a value out, and gives what it rests on, unless some of that has already ceased to hold.
    pub fn recording<T>(&self, work: impl FnOnce() -> T) -> (T, Option<Grounds>) {
        let (first_part, first_expiry) = {
            let mut recording = self.recording.borrow_mut();
            recording.depth += 1;
            (recording.parts.len(), recording.expiries.len())
        };
        let value = work();
        let mut recording = self.recording.borrow_mut();
        let Recording { parts, expiries, is_spoiled, .. } = &*recording;
        let until = expiries[first_expiry..].iter().min().copied();
        let grounds =
            (!is_spoiled).then(|| self.access().grounds(parts[first_part..].into(), until));
        recording.depth -= 1;
        if recording.depth == 0 {
            *recording = Recording::default();
        }
        (value, grounds)
    }

    /// Says whether a cached value still holds. If so, whatever is being worked out rests on it.
    pub fn rest_on(&self, grounds: &Grounds) -> bool {
        let holds = self.state.borrow().access.holds(grounds, self.now);
        if holds {
            self.note_read(&grounds.parts);
            self.note_expiry(grounds.until);
        }
        holds
    }

    /// Says that whatever is being worked out holds only until then.
    pub fn note_expiry(&self, at: Option<Timestamp>) {
        let mut recording = self.recording.borrow_mut();
        if recording.depth > 0 {
            recording.expiries.extend(at);
        }
    }

    /// Keeps whatever is being worked out from being cached.
    pub fn spoil_recording(&self) {
        let mut recording = self.recording.borrow_mut();
        recording.is_spoiled = recording.depth > 0;
    }

    pub(crate) fn note_read(&self, parts: &[Part]) {
        let mut recording = self.recording.borrow_mut();
        if recording.depth > 0 {
            recording.parts.extend(parts);
        }
    }

    /// Voids what rests on these parts.
    pub(crate) fn change_access(&self, parts: impl IntoIterator<Item = Part>) {
        let state = &mut *self.state.borrow_mut();
        Arc::make_mut(&mut state.access).change(parts);
        state.head.access = state.access.version();
    }

    pub(crate) fn unfiled(&self) -> &Unfiled {
        &self.unfiled
    }

    /// The first committed entries of a range, if they are in memory.
    pub(crate) fn held_entries(&self, within: Range<Seq>, limit: usize) -> Vec<StoredEntry> {
        let committed = within.start..within.end.min(self.base.seq + 1);
        match self.has_erased_payload.get() {
            true => Vec::new(),
            false => {
                self.recent.entries((self.base.seq, &self.state.borrow().access), committed, limit)
            }
        }
    }

    pub(crate) fn is_postgres(&self) -> bool {
        self.state.borrow().connection.is_postgres()
    }

    /// A table of the items of a JSON array, which is its one parameter, in the column `value`.
    pub(crate) fn list_table(&self) -> &'static str {
        match self.is_postgres() {
            true => "json_array_elements_text(CAST(CAST(? AS TEXT) AS JSON))",
            false => "json_each(?)",
        }
    }

    /// A condition that a column is among those items.
    pub(crate) fn is_among(&self, column: &str, sql_type: &str) -> String {
        let items = format!("SELECT CAST(value AS {sql_type}) FROM {}", self.list_table());
        match self.is_postgres() {
            true => format!("{column} = ANY(ARRAY({items}))"),
            false => format!("{column} IN ({items})"),
        }
    }

    /// Runs statements that only read. On PostgreSQL, even their failure has to be rolled back.
    pub(crate) fn query<T>(&self, run: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        self.budget.iter().try_for_each(Budget::check)?;
        if self.is_postgres() { self.change(run) } else { run(self.state.borrow_mut().connection) }
    }

    /// Runs statements that undoing the step has to undo.
    pub(crate) fn change<T>(&self, run: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut state = self.state.borrow_mut();
        state.make_savepoints().inspect_err(|error| state.broken = Some(error.clone()))?;
        run(state.connection)
    }

    /// Inserts what is staged, so that a statement can read it.
    pub(crate) fn flush(&self) -> Result<()> {
        let mut state = self.state.borrow_mut();
        if state.inserted == state.staged_counts() {
            return Ok(());
        }
        let inserted = state.make_savepoints().and_then(|()| state.insert_staged(self.workspace));
        inserted.inspect_err(|error| state.broken = Some(error.clone()))
    }

    /// Runs a query whose first parameter is the workspace.
    pub(crate) fn each_row(
        &self,
        sql: &str,
        params: &[Value<'_>],
        mut each: impl FnMut(Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let params = [&[self.workspace.to_value()], params].concat();
        self.query(|connection| connection.each_row(sql, &params, &mut each))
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
        self.change(|connection| connection.execute(sql, &params))
    }
}

impl State<'_> {
    fn staged_counts(&self) -> Counts {
        (self.staged.len(), self.replays.len())
    }

    fn insert_staged(&mut self, workspace: WorkspaceKey) -> Result<()> {
        entry::insert(self.connection, workspace, &self.staged[self.inserted.0..])?;
        retry::insert(self.connection, workspace, &self.replays[self.inserted.1..])?;
        self.inserted = self.staged_counts();
        Ok(())
    }

    /// Says how many steps it lies within.
    fn begin_step(&mut self) -> usize {
        let (access, staged) = (Arc::clone(&self.access), self.staged_counts());
        self.steps.push(Step { head: self.head, access, staged, savepoint: None });
        self.steps.len() - 1
    }

    fn make_savepoints(&mut self) -> Result<()> {
        for step in self.steps.iter_mut().filter(|step| step.savepoint.is_none()) {
            self.connection.send("SAVEPOINT step", &[])?;
            step.savepoint = Some(self.inserted);
        }
        Ok(())
    }

    fn end_step(&mut self, keep: bool) -> Result<()> {
        let Some(step) = self.steps.pop() else { return Ok(()) };
        if let Some(error) = &self.broken {
            return Err(error.clone());
        }
        if !keep {
            (self.head, self.access) = (step.head, step.access);
            self.staged.truncate(step.staged.0);
            self.replays.truncate(step.staged.1);
        }
        if let Some(inserted) = step.savepoint {
            if !keep {
                // Earlier steps' rows that this one inserted are staged again.
                self.inserted = inserted;
                self.connection.execute("ROLLBACK TO SAVEPOINT step", &[])?;
            }
            self.connection.send("RELEASE SAVEPOINT step", &[])?;
        }
        Ok(())
    }
}
