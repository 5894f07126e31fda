//! Threads.

use byline_access::{Cascade, ReadAction, WriteAction};
use byline_store::Query;
use byline_store::tables::{ThreadKeyRow, ThreadRow};
use byline_types::api::{NewThread, Nothing, Page, Paging, Thread, ThreadChange};
use byline_types::entry::Fact;
use byline_types::id::ThreadId;
use byline_types::limits;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::grants;

pub fn create(op: &Writing, (): (), new: NewThread) -> Result<Thread> {
    let permit = op.authorize(WriteAction::CreateThread, WORKSPACE)?;
    let row = ThreadRow { private: new.private, suggest: new.suggest, ..new_row(op, &new.title)? };
    if let Some(label) = new.key {
        if let Some(known) = keyed(op, &label)? {
            return get(op, known, Nothing {});
        }
        let principal_id = op.principal().id;
        op.with(&permit).insert(&ThreadKeyRow { principal_id, label, thread_id: row.id })?;
    }
    op.with(&permit).insert(&row)?;
    op.log(
        &permit,
        row.id,
        Fact::ThreadCreated {
            title: row.title.clone(),
            private: row.private,
            imported: new.imported,
        },
    )?;
    if row.private {
        grants::give_to_caller(op, &permit.cascade(Cascade::PrivateThingCreated)?, row.id.into())?;
    }
    Ok(show(row))
}

/// The thread that the caller has made under this key, if any.
pub(crate) fn keyed(op: &Reading, label: &str) -> Result<Option<ThreadId>> {
    if !(1..=limits::LABEL_BYTES).contains(&label.len()) {
        return Err(Error::invalid("key must have 1 to 255 bytes"));
    }
    Ok(op.tx.first(ThreadKeyRow::at(op.principal().id, label.into()))?.map(|row| row.thread_id))
}

/// An open thread with no parent, not yet stored.
pub(crate) fn new_row(op: &Reading, title: &str) -> Result<ThreadRow> {
    Ok(ThreadRow {
        id: fresh_id(),
        title: op.title("title", title)?,
        private: false,
        suggest: false,
        resolved: false,
        ancestors: Vec::new(),
        run_id: None,
        members: Vec::new(),
        created_by: op.principal().id,
        created_at: op.now(),
    })
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Thread>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    op.page(Query::every().open_to(op.grantee()), &paging, |row: ThreadRow| {
        Ok(op.may(ReadAction::Open, row.id)?.then(|| show(row)))
    })
}

pub fn get(op: &Reading, id: ThreadId, _: Nothing) -> Result<Thread> {
    op.authorize(ReadAction::Open, id)?;
    Ok(show(op.find(id)?))
}

pub fn change(op: &Writing, id: ThreadId, change: ThreadChange) -> Result<Thread> {
    let permit = op.authorize(WriteAction::ManageThread, id)?;
    let mut row: ThreadRow = op.find(id)?;
    if let Some(title) = change.title.filter(|title| *title != row.title) {
        if !row.members.is_empty() {
            return Err(Error::invalid("a direct thread's title is its members' names"));
        }
        row.title = op.title("title", &title)?;
    }
    row.suggest = change.suggest.unwrap_or(row.suggest);
    op.with(&permit).put(&row)?;
    op.announce(
        &permit,
        id,
        Fact::ThreadChanged { title: row.title.clone(), suggest: row.suggest },
    )?;
    Ok(show(row))
}

pub fn resolve(op: &Writing, id: ThreadId, _: Nothing) -> Result<Thread> {
    set_resolved(op, id, true)
}

pub fn reopen(op: &Writing, id: ThreadId, _: Nothing) -> Result<Thread> {
    set_resolved(op, id, false)
}

fn set_resolved(op: &Writing, id: ThreadId, resolved: bool) -> Result<Thread> {
    let permit = op.authorize(WriteAction::ResolveThread, id)?;
    let mut row: ThreadRow = op.find(id)?;
    if std::mem::replace(&mut row.resolved, resolved) != resolved {
        op.with(&permit).put(&row)?;
        op.announce(
            &permit,
            id,
            if resolved { Fact::ThreadResolved } else { Fact::ThreadReopened },
        )?;
    }
    Ok(show(row))
}

pub(crate) fn show(row: ThreadRow) -> Thread {
    let ThreadRow {
        id,
        title,
        private,
        suggest,
        resolved,
        ancestors,
        run_id,
        members,
        created_by,
        created_at,
    } = row;
    Thread {
        resolved,
        id,
        title,
        private,
        suggest,
        parent_thread_id: ancestors.last().copied(),
        run_id,
        member_ids: members,
        created_by,
        created_at,
    }
}
