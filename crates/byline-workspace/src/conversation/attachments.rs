//! Files in threads. They are under their thread's access rules, and go when their message is redacted.

use std::sync::Arc;

use byline_access::{Owned, ReadAction, WriteAction, WritePermit};
use byline_core::batch::NewEntry;
use byline_core::media;
use byline_store::tables::{AttachmentBodyRow, AttachmentRow, FileTotalRow, PrincipalRow};
use byline_types::Invalid;
use byline_types::api::{Attachment, AttachmentName, Nothing};
use byline_types::entry::{Chat, Entry, Fact, Payload};
use byline_types::id::{AttachmentId, PrincipalId, ThreadId};

use crate::kernel::preparing::Name;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

/// Whether a model can be sent the file as a picture. In base64, providers take 10 MB.
pub(crate) fn is_image(file: &AttachmentRow) -> bool {
    file.media_type.starts_with("image/") && file.bytes <= 7_500_000
}

pub(crate) struct FileText {
    pub text: String,
    /// Why some of it cannot be read.
    pub note: Option<&'static str>,
}

/// A file's text, if it is one. A few bytes of another encoding do not spoil a log.
pub(crate) fn text(op: &Reading, file: &AttachmentRow) -> Result<Option<FileText>> {
    const NOT_UTF_8: &str =
        "It is not saved as UTF-8, so \u{fffd} stands for letters that cannot be read.";
    if file.media_type.starts_with("image/") {
        return Ok(None);
    }
    let body = op.tx.require::<AttachmentBodyRow>(file.id)?.body;
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(&body);
    let is_text = text.matches(['\0', char::REPLACEMENT_CHARACTER]).count() <= body.len() / 5;
    Ok(is_text.then(|| FileText { text: text.into_owned(), note: has_errors.then_some(NOT_UTF_8) }))
}

pub fn add(
    op: &Writing,
    thread_id: ThreadId,
    AttachmentName { name }: AttachmentName,
    body: Arc<[u8]>,
) -> Result<Attachment> {
    let permit = op.authorize(WriteAction::PostMessage, thread_id)?;
    let payer_id = op.tx.require::<PrincipalRow>(op.principal().id)?.answerable();
    let (total, most_mib) =
        (stored_bytes(op, payer_id)? + body.len() as i64, op.shared.settings.max_files_mib);
    if total > i64::from(most_mib) << 20 {
        let message = format!(
            "one member's files may take {most_mib} MiB, and this would be more; delete some, or \
             ask the operator to raise --max-files-mib"
        );
        return Err(Invalid::too_large(message).into());
    }
    let file = Arc::clone(&body);
    let searching = move |op: &Reading| Ok(op.own_mask()?.finds(&String::from_utf8_lossy(&file)));
    if op.own_mask()?.longest() > 0 && *op.prepared(Name::of("secrets"), searching, |_| Ok(true))? {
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
        media_type: media::image_type(&body).unwrap_or("application/octet-stream").into(),
        bytes: u32::try_from(body.len()).unwrap_or(u32::MAX),
        payer_id,
    };
    op.announce(
        &permit,
        thread_id,
        Fact::AttachmentAdded { attachment_id: id, bytes: body.len() },
    )?;
    op.with(&permit).insert(&row)?;
    op.with(&permit).insert(&AttachmentBodyRow { id, body: body.to_vec() })?;
    op.with(&permit).put(&FileTotalRow { payer_id, bytes: total })?;
    Ok(show(row))
}

fn stored_bytes(op: &Reading, payer: PrincipalId) -> Result<i64> {
    Ok(op.tx.get::<FileTotalRow>(payer)?.map_or(0, |total| total.bytes))
}

pub fn get(op: &Reading, id: AttachmentId, _: Nothing) -> Result<Attachment> {
    readable(op, id).map(show)
}

pub(crate) fn readable(op: &Reading, id: AttachmentId) -> Result<AttachmentRow> {
    let row: AttachmentRow = op.find(id)?;
    op.authorize(ReadAction::Open, row.thread_id)?;
    Ok(row)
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

/// The files of a message, or the one whose upload an entry records.
pub(crate) fn named_by(entry: &Entry) -> Vec<AttachmentId> {
    match (entry.payload.as_chat(), entry.payload.as_fact()) {
        (Some(Chat { attachments, .. }), _) => attachments,
        (_, Some(Fact::AttachmentAdded { attachment_id, .. })) => vec![attachment_id],
        _ => Vec::new(),
    }
}

pub(crate) fn erase_with(op: &Writing, permit: &WritePermit, entry: &Entry) -> Result<()> {
    for id in named_by(entry) {
        op.with(permit).delete_all(AttachmentBodyRow::of(id))?;
        if let Some(row) = op.tx.get::<AttachmentRow>(id)? {
            let bytes = stored_bytes(op, row.payer_id)? - i64::from(row.bytes);
            op.with(permit).put(&FileTotalRow { payer_id: row.payer_id, bytes })?;
            op.with(permit).delete(&row)?;
        }
    }
    Ok(())
}

fn show(
    AttachmentRow { id, thread_id, author_id, name, media_type, bytes, .. }: AttachmentRow,
) -> Attachment {
    Attachment { id, thread_id, author_id, name, media_type, bytes: bytes as usize }
}
