//! Threads.

use byline_access::{Cascade, ReadAction, WriteAction};
use byline_store::Query;
use byline_store::tables::{ThreadKeyRow, ThreadRow};
use byline_types::api::{NewThread, Nothing, Page, Paging, Thread, ThreadChange};
use byline_types::entry::Fact;
use byline_types::id::ThreadId;
use byline_types::limits;

use crate::conversation::side_threads;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::grants;

pub fn create(op: &Writing, (): (), new: NewThread) -> Result<Thread> {
    if let Some(root) = new.root_entry_id {
        return get(op, side_threads::find_or_start(op, root, &new)?.id, Nothing {});
    }
    let permit = op.authorize(WriteAction::CreateThread, WORKSPACE)?;
    let description = checked_description(op, new.description.as_deref().unwrap_or_default())?;
    let NewThread { private, suggest, .. } = new;
    let row = ThreadRow { private, suggest, description, ..new_row(op, &new.title)? };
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
        description: String::new(),
        archived: false,
        is_default: false,
        root_entry_id: None,
        quotes_root: false,
    })
}

fn checked_description(op: &Reading, text: &str) -> Result<String> {
    if text.chars().count() > limits::DESCRIPTION_CHARS {
        let most = limits::DESCRIPTION_CHARS;
        return Err(Error::invalid(format!("description may have {most} characters")));
    }
    Ok(op.own_mask()?.apply(text).split_whitespace().collect::<Vec<_>>().join(" "))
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
    let old: ThreadRow = op.find(id)?;
    let row = changed(op, old.clone(), change)?;
    op.with(&permit).put(&row)?;
    if row.archived != old.archived {
        op.announce(&permit, id, Fact::ThreadArchived { archived: row.archived })?;
    }
    if row != (ThreadRow { archived: row.archived, ..old.clone() }) {
        let fact = Fact::ThreadChanged {
            title: if row.quotes_root { String::new() } else { row.title.clone() },
            suggest: row.suggest,
            description: Some(row.description.clone()).filter(|new| *new != old.description),
            is_default: Some(row.is_default).filter(|new| *new != old.is_default),
        };
        op.announce(&permit, id, fact)?;
    }
    Ok(show(row))
}

fn changed(op: &Reading, mut row: ThreadRow, change: ThreadChange) -> Result<ThreadRow> {
    if let Some(title) = change.title.filter(|title| *title != row.title) {
        if !row.members.is_empty() {
            return Err(Error::invalid("a direct thread's title is its members' names"));
        }
        (row.title, row.quotes_root) = (op.title("title", &title)?, false);
    }
    if let Some(description) = change.description {
        row.description = checked_description(op, &description)?;
    }
    row.suggest = change.suggest.unwrap_or(row.suggest);
    row.archived = change.archived.unwrap_or(row.archived);
    if let Some(is_default) = change.is_default.filter(|is_default| *is_default != row.is_default) {
        // Those who bring people in choose where they start.
        op.authorize(WriteAction::Invite, WORKSPACE)?;
        row.is_default = is_default;
    }
    let is_channel = row.ancestors.is_empty() && row.members.is_empty();
    match row {
        ThreadRow { archived: true, .. } if !is_channel => {
            Err(Error::invalid("only a channel can be archived"))
        }
        ThreadRow { is_default: true, private, .. } if private || !is_channel => {
            Err(Error::invalid("newcomers can join only an open channel"))
        }
        row => Ok(row),
    }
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
    Thread {
        id: row.id,
        title: row.title,
        private: row.private,
        suggest: row.suggest,
        resolved: row.resolved,
        description: row.description,
        archived: row.archived,
        is_default: row.is_default,
        root_entry_id: row.root_entry_id,
        parent_thread_id: row.ancestors.last().copied(),
        run_id: row.run_id,
        member_ids: row.members,
        created_by: row.created_by,
        created_at: row.created_at,
    }
}
