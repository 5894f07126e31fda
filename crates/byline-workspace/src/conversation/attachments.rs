//! Files in threads. They are under their thread's access rules, and go when their message is redacted.

use byline_access::{Owned, ReadAction, WriteAction, WritePermit};
use byline_core::batch::NewEntry;
use byline_store::tables::{AttachmentBodyRow, AttachmentRow};
use byline_types::api::{Attachment, AttachmentName, Nothing};
use byline_types::entry::{Chat, Entry, Fact, Payload};
use byline_types::id::{AttachmentId, ThreadId};

use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

/// The only types that a file is ever served as. SVG is not one, since it can hold script.
fn media_type(body: &[u8]) -> &'static str {
    match body {
        [0x89, b'P', b'N', b'G', ..] => "image/png",
        [0xff, 0xd8, 0xff, ..] => "image/jpeg",
        [b'G', b'I', b'F', b'8', ..] => "image/gif",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
        _ => "application/octet-stream",
    }
}

pub fn add(
    op: &Writing,
    thread_id: ThreadId,
    AttachmentName { name }: AttachmentName,
    body: Vec<u8>,
) -> Result<Attachment> {
    let permit = op.authorize(WriteAction::PostMessage, thread_id)?;
    if op.own_mask()?.finds(&String::from_utf8_lossy(&body)) {
        return Err(Error::invalid(
            "this file holds the value of a secret; take that out and attach it again",
        ));
    }
    let id = fresh_id();
    let row = AttachmentRow {
        id,
        thread_id,
        author_id: op.author(),
        name: op.title("name", &name)?,
        media_type: media_type(&body).into(),
        bytes: u32::try_from(body.len()).unwrap_or(u32::MAX),
    };
    op.announce(
        &permit,
        thread_id,
        Fact::AttachmentAdded { attachment_id: id, bytes: body.len() },
    )?;
    op.with(&permit).insert(&row)?;
    op.with(&permit).insert(&AttachmentBodyRow { id, body })?;
    Ok(show(row))
}

pub fn get(op: &Reading, id: AttachmentId, _: Nothing) -> Result<Attachment> {
    let row: AttachmentRow = op.find(id)?;
    op.authorize(ReadAction::Open, row.thread_id)?;
    Ok(show(row))
}

pub fn content(op: &Reading, id: AttachmentId) -> Result<(Attachment, Vec<u8>)> {
    Ok((get(op, id, Nothing {})?, op.tx.require::<AttachmentBodyRow>(id)?.body))
}

/// Checks that a chat may show the files that it names.
pub(crate) fn check_may_show(op: &Reading, thread: ThreadId, chat: &NewEntry) -> Result<()> {
    let chat = serde_json::from_str::<Payload>(&chat.json)?.as_chat().unwrap_or_default();
    let may_show = |file: AttachmentRow| {
        op.may_use(WriteAction::PostMessage, thread, (Owned::Attachment, file.author_id))
    };
    for id in chat.attachments {
        let file = op.tx.get::<AttachmentRow>(id)?.filter(|file| file.thread_id == thread);
        if !file.map_or(Ok(false), may_show)? {
            return Err(Error::invalid(
                "attachments must be ids of files that you attached in this thread",
            ));
        }
    }
    Ok(())
}

/// Erases the files of a message, or the one whose upload an entry records.
pub(crate) fn erase_with(op: &Writing, permit: &WritePermit, entry: &Entry) -> Result<()> {
    let ids = match (entry.payload.as_chat(), entry.payload.as_fact()) {
        (Some(Chat { attachments, .. }), _) => attachments,
        (_, Some(Fact::AttachmentAdded { attachment_id, .. })) => vec![attachment_id],
        _ => Vec::new(),
    };
    for id in ids {
        op.with(permit).delete_all(AttachmentBodyRow::of(id))?;
        op.tx.get::<AttachmentRow>(id)?.iter().try_for_each(|row| op.with(permit).delete(row))?;
    }
    Ok(())
}

fn show(
    AttachmentRow { id, thread_id, author_id, name, media_type, bytes }: AttachmentRow,
) -> Attachment {
    Attachment { id, thread_id, author_id, name, media_type, bytes: bytes as usize }
}
