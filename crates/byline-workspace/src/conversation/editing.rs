//! Editing a message, and reacting to one. Each is a fact under the caller's stamp.

use byline_access::{Cascade, Owned, WriteAction};
use byline_core::batch::NewEntry;
use byline_core::emoji;
use byline_store::tables::{MessageRow, ReactionRow, SummaryRow};
use byline_types::api::{MessageText, ReactionChoice};
use byline_types::entry::{Chat, Entry, Fact, Payload, ViaKind};
use byline_types::id::EntryId;
use byline_types::{Invalid, limits};

use crate::conversation::{messages, side_threads};
use crate::kernel::{Error, Result, Writing};

pub fn edit(op: &Writing, id: EntryId, MessageText { text }: MessageText) -> Result<()> {
    let (entry, thread) = messages::posted(op, id)?;
    let owned = (Owned::Message, entry.stamp.author_id);
    let permit = op.authorize_owned(WriteAction::EditMessage, thread, owned)?;
    // Whatever keeps someone from saying something there keeps them from saying it this way.
    op.authorize(WriteAction::PostMessage, thread)?;
    check_new_words(&entry, &text)?;

    let text = op.own_mask()?.apply(&text);
    if messages::standing(op.tx, entry.clone())?.entry.payload.text() != Some(&text) {
        let row = messages::row_of(op.tx, id, thread)?;
        if row.edits >= limits::EDITS as i64 {
            let message =
                format!("a message may be edited {} times; post a new one", limits::EDITS);
            return Err(Invalid::too_large(message).into());
        }
        let fact = Fact::MessageEdited { text: text.clone() };
        let edit = op.log_at(&permit, Some(thread), Some(id.into()), fact)?;
        let following = permit.cascade(Cascade::MessageChanged)?;
        side_threads::follow_root(op, &following, &row, &text)?;
        op.with(&following).put(&MessageRow {
            edit_seq: Some(edit.seq()),
            edits: row.edits + 1,
            ..row
        })?;
        for thread in row.side_thread_id.into_iter().chain([thread]) {
            op.with(&following).delete_all(SummaryRow::of(thread, 0).covering(entry.seq))?;
        }
    }
    Ok(())
}

fn check_new_words(entry: &Entry, text: &str) -> Result<()> {
    let Chat { attribution, shared, attachments, .. } = entry.payload.as_chat().unwrap_or_default();
    if attribution.is_some() || shared.is_some() {
        let why = "an imported message or a shared answer has someone else's words, so it cannot be edited";
        return Err(Error::conflict("not_editable", why));
    }
    if !matches!(entry.stamp.via.kind, ViaKind::Session | ViaKind::Key) {
        return Err(Error::conflict(
            "not_editable",
            "a run wrote this, and its words stay the run's",
        ));
    }
    if text.trim().is_empty() && attachments.is_empty() {
        return Err(Error::invalid("text is empty; to take a message back, delete it"));
    }
    Ok(NewEntry::checked(&Payload::chat(text)).map(drop)?)
}

pub fn react(op: &Writing, id: EntryId, choice: ReactionChoice) -> Result<()> {
    let (entry, thread_id) = messages::posted(op, id)?;
    let (permit, emoji) =
        (op.authorize(WriteAction::React, thread_id)?, emoji::reaction(&choice.emoji)?);
    let (seq, author_id) = (entry.seq, op.author());
    if op.tx.first(ReactionRow::at(seq, emoji.clone(), author_id))?.is_none() {
        let known = messages::get(op, id)?.reactions;
        if known.iter().all(|one| one.emoji != emoji) {
            check_new_emoji(&emoji, known.len())?;
        }
        let fact = Fact::ReactionAdded { emoji: emoji.clone() };
        let added_seq = op.log_at(&permit, Some(thread_id), Some(id.into()), fact)?.seq();
        op.with(&permit).insert(&ReactionRow { seq, emoji, author_id, thread_id, added_seq })?;
    }
    Ok(())
}

/// A code that names no emoji comes only with an import, where others can then add to it.
fn check_new_emoji(emoji: &str, known: usize) -> Result<()> {
    if emoji.starts_with(':') {
        return Err(Error::invalid(format!("no emoji has the code {emoji}")));
    }
    if known >= limits::REACTIONS {
        let message = format!("a message may have {} different reactions", limits::REACTIONS);
        return Err(Invalid::too_large(message).into());
    }
    Ok(())
}

pub fn unreact(op: &Writing, id: EntryId, choice: ReactionChoice) -> Result<()> {
    let (entry, thread) = messages::posted(op, id)?;
    let (permit, emoji) =
        (op.authorize(WriteAction::React, thread)?, emoji::reaction(&choice.emoji)?);
    if let Some(row) = op.tx.first(ReactionRow::at(entry.seq, emoji.clone(), op.author()))? {
        op.with(&permit).delete(&row)?;
        op.log_at(&permit, Some(thread), Some(id.into()), Fact::ReactionRemoved { emoji })?;
    }
    Ok(())
}
