//! Side threads: child threads that hang from a message, one for each.

use byline_access::{Cascade, WriteAction, WritePermit};
use byline_core::markdown;
use byline_store::tables::{MessageRow, ThreadRow};
use byline_types::api::{NewThread, TextStyle};
use byline_types::entry::Fact;
use byline_types::id::EntryId;
use byline_types::{Invalid, limits};

use crate::conversation::{entries, messages};
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Result, Writing};

pub(crate) const UNTITLED: &str = "Side thread";
const TITLE_CHARS: usize = 60;
/// Only this much of a message is read for its title.
const READ_BYTES: usize = 2_000;

/// A reply's side thread is the one that it is in.
pub(super) fn find_or_start(op: &Writing, root: EntryId, new: &NewThread) -> Result<ThreadRow> {
    let stored = entries::visible(op, root)?;
    let not_one = || Error::invalid("rootEntryId must be the id of a message");
    let parent: ThreadRow = op.tx.require(stored.thread.ok_or_else(not_one)?)?;
    if new.private && !parent.private {
        return Err(Error::invalid(
            "a side thread is as visible as its message, which is not private",
        ));
    }
    let row = messages::row_of(op.tx, root, parent.id)?;
    if let Some(known) = row.side_thread_id.or(parent.root_entry_id.and(Some(parent.id))) {
        return Ok(op.tx.require(known)?);
    }
    let permit = op.authorize(WriteAction::PostMessage, parent.id)?;
    if parent.ancestors.len() >= limits::DEPTH as usize {
        return Err(Invalid::new(
            "too_deep",
            format!("threads nest at most {} deep", limits::DEPTH),
        )
        .into());
    }
    let words = messages::standing(op.tx, messages::as_posted(&stored)?.0)?.entry;
    let quotes_root = new.title.trim().is_empty();
    let child = ThreadRow {
        id: fresh_id(),
        title: match quotes_root {
            true => title_from(words.payload.text().unwrap_or_default()),
            false => op.title("title", &new.title)?,
        },
        private: parent.private,
        suggest: new.suggest,
        resolved: false,
        ancestors: [parent.ancestors, vec![parent.id]].concat(),
        run_id: None,
        members: Vec::new(),
        created_by: op.principal().id,
        created_at: op.now(),
        description: String::new(),
        archived: false,
        is_default: false,
        root_entry_id: Some(root),
        quotes_root,
    };
    let started = Fact::SideThreadStarted { child_thread_id: child.id, imported: new.imported };
    op.log_at(&permit, Some(parent.id), Some(root.into()), started)?;
    let following = permit.cascade(Cascade::MessageChanged)?;
    op.with(&following).insert(&child)?;
    op.with(&following).put(&MessageRow { side_thread_id: Some(child.id), ..row })?;
    Ok(child)
}

/// Keeps a title that is the beginning of a message so, when the message has these words.
pub(crate) fn follow_root(
    op: &Writing,
    permit: &WritePermit,
    root: &MessageRow,
    text: &str,
) -> Result<()> {
    let thread = root.side_thread_id.map(|id| op.tx.require::<ThreadRow>(id)).transpose()?;
    let title = title_from(text);
    match thread.filter(|thread| thread.quotes_root && thread.title != title) {
        Some(thread) => Ok(op.with(permit).put(&ThreadRow { title, ..thread })?),
        None => Ok(()),
    }
}

pub(crate) fn title_from(text: &str) -> String {
    let plain = markdown::to_plain(&text[..text.floor_char_boundary(READ_BYTES)], TextStyle::Chat);
    let words = plain.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(TITLE_CHARS) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None if line.is_empty() => UNTITLED.into(),
        None => line,
    }
}
