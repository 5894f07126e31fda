//! Messages as they now stand. Pages, bots, search, rules and exports all read them from here.

use std::collections::HashMap;

use byline_access::ReadAction;
use byline_core::emoji;
use byline_store::tables::{MessageRow, ReactionRow};
use byline_store::{Scan, StoredEntry, Tx};
use byline_types::api::{
    Message, MessageIds, MessageVersion, OrderedPaging, Page, Paging, Reaction, SideThread,
};
use byline_types::entry::{Chat, Entry, EntryKind, Envelope, ImportedReaction};
use byline_types::id::{EntryId, Seq, ThreadId};
use byline_types::{Invalid, Timestamp, limits};

use crate::conversation::entries;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result};

const COUNTED_REPLIES: usize = 100;

/// An entry with the words that it has now, if it is a message, and when it was last edited.
pub(crate) struct Standing {
    pub entry: Entry,
    pub edited_at: Option<Timestamp>,
}

pub(crate) fn standing(tx: &Tx, entry: Entry) -> Result<Standing> {
    let row = entry.payload.is(EntryKind::Chat).then(|| tx.get(entry.seq)).transpose()?;
    with_edit(tx, entry, row.flatten().as_ref())
}

fn with_edit(tx: &Tx, entry: Entry, row: Option<&MessageRow>) -> Result<Standing> {
    let edit = row.and_then(|row| row.edit_seq).map(|seq| tx.entry_at(seq)).transpose()?.flatten();
    worded_as(entry, edit)
}

/// The same, with the words that it had when the log had got as far as `seq`.
pub(crate) fn as_of(tx: &Tx, entry: Entry, seq: Seq) -> Result<Standing> {
    let mut edit = None;
    if entry.payload.is(EntryKind::Chat)
        && seq > entry.seq
        && tx.get::<MessageRow>(entry.seq)?.is_some()
    {
        edit = edits_of(tx, entry.id)?.into_iter().rfind(|edit| edit.seq <= seq);
    }
    worded_as(entry, edit)
}

fn worded_as(mut entry: Entry, edit: Option<StoredEntry>) -> Result<Standing> {
    let edit = edit.map(|edit| edit.parse()).transpose()?;
    if let Some(edit) = &edit {
        entry.payload = entry.payload.with("text", edit.payload.text().unwrap_or_default());
    }
    Ok(Standing { entry, edited_at: edit.map(|edit| edit.ts) })
}

/// The edits whose words have not been redacted, oldest first.
pub(crate) fn edits_of(tx: &Tx, id: EntryId) -> Result<Vec<StoredEntry>> {
    let (about, kind) = (Some(id.into()), Some(EntryKind::MessageEdited));
    Ok(tx.entries(Scan { about, kind, ..Scan::default() }).collect::<Result<_, _>>()?)
}

/// A chat that the caller may read, as it was posted, and its thread.
pub(crate) fn posted(op: &Reading, id: EntryId) -> Result<(Entry, ThreadId)> {
    as_posted(&entries::visible(op, id)?)
}

pub(crate) fn as_posted(stored: &StoredEntry) -> Result<(Entry, ThreadId)> {
    let entry = stored.parse()?;
    match (entry.payload.entry_kind(), entry.thread_id) {
        (EntryKind::Chat, Some(thread)) => Ok((entry, thread)),
        (EntryKind::Erased, _) => Err(Error::conflict("deleted", "this message has been deleted")),
        _ => Err(Error::invalid("this entry is not a message")),
    }
}

pub(crate) fn row_of(tx: &Tx, id: EntryId, thread_id: ThreadId) -> Result<MessageRow> {
    let blank =
        MessageRow { seq: id.seq(), thread_id, edit_seq: None, edits: 0, side_thread_id: None };
    Ok(tx.get(id.seq())?.unwrap_or(blank))
}

pub fn list(op: &Reading, thread: ThreadId, query: OrderedPaging) -> Result<Page<Message>> {
    op.authorize(ReadAction::Open, thread)?;
    let (order, paging) = query.split();
    let (thread, kind, after) = (Some(thread), Some(EntryKind::Chat), paging.cursor()?);
    let chats =
        entries::page(op, Scan { thread, order, after, kind, ..Scan::default() }, paging.size()?)?;
    let entries = chats.items.iter().map(StoredEntry::parse).collect::<Result<Vec<_>, _>>()?;
    let (count, items) = (entries.len(), show_all(op, entries)?);
    let cut_at = items.last().filter(|_| items.len() < count).map(|last| last.seq.to_string());
    Ok(Page { items, next: cut_at.or(chats.next) })
}

pub fn find(op: &Reading, (): (), MessageIds { ids }: MessageIds) -> Result<Page<Message>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    if ids.len() > limits::PAGE_MAX {
        return Err(Invalid::too_large("send at most 1000 ids").into());
    }
    let (mut entries, mut bytes, mut is_cut) = (Vec::new(), 0, false);
    for id in ids {
        let stored = op.tx.entry(id)?.filter(|stored| stored.kind() == EntryKind::Chat);
        let Some(stored) = stored else { continue };
        if op.sees(&stored)? {
            is_cut = bytes >= limits::PAGE_BYTES;
            if is_cut {
                break;
            }
            bytes += stored.json.len();
            entries.push(stored.parse()?);
        }
    }
    let (count, items) = (entries.len(), show_all(op, entries)?);
    let next =
        items.last().filter(|_| is_cut || items.len() < count).map(|last| last.id.to_string());
    Ok(Page { items, next })
}

pub fn versions(op: &Reading, id: EntryId, paging: Paging) -> Result<Page<MessageVersion>> {
    let (first, _) = posted(op, id)?;
    let after = paging.cursor()?;
    let (about, kind) = (Some(id.into()), Some(EntryKind::MessageEdited));
    let edits = entries::page(op, Scan { about, kind, after, ..Scan::default() }, paging.size()?)?;
    let mut entries = Vec::from_iter(after.is_none().then_some(first));
    entries.extend(edits.items.iter().map(StoredEntry::parse).collect::<Result<Vec<_>, _>>()?);
    let version = |entry: &Entry| {
        let text = entry.payload.text().unwrap_or_default().into();
        MessageVersion { id: entry.id, ts: entry.ts, text }
    };
    Ok(Page { items: entries.iter().map(version).collect(), next: edits.next })
}

pub fn get(op: &Reading, id: EntryId) -> Result<Message> {
    show_all(op, vec![posted(op, id)?.0])?.pop().ok_or(Error::NotFound)
}

/// It stops early if edits have made the messages far longer than a page.
fn show_all(op: &Reading, entries: Vec<Entry>) -> Result<Vec<Message>> {
    let (rows, mut reactions) =
        op.tx.of_messages(entries.iter().map(|entry| entry.seq).collect())?;
    let rows: HashMap<_, _> = rows.into_iter().map(|row| (row.seq, row)).collect();
    reactions.sort_unstable_by_key(|row| (row.seq, row.added_seq));
    let reactions: HashMap<_, _> =
        reactions.chunk_by(|one, next| one.seq == next.seq).map(|all| (all[0].seq, all)).collect();
    let (mut messages, mut bytes) = (Vec::new(), 0);
    for entry in entries {
        let (row, own) = (rows.get(&entry.seq), reactions.get(&entry.seq).copied());
        let Standing { entry, edited_at } = with_edit(op.tx, entry, row)?;
        let chat = entry.payload.as_chat().unwrap_or_default();
        let Chat { text, reply_to, attribution, handover, shared, cut, attachments, .. } = chat;
        let Envelope { id, seq, ts, thread_id, stamp, .. } = entry.envelope;
        let side_thread = op.if_open(row.and_then(|row| row.side_thread_id))?;
        bytes += text.len();
        messages.push(Message {
            id,
            seq,
            ts,
            thread_id: thread_id.ok_or(Error::NotFound)?,
            author_id: stamp.author_id,
            acting_for: stamp.acting_for,
            via: stamp.via,
            text,
            edited_at,
            reply_to,
            attribution,
            handover,
            shared,
            cut,
            attachments,
            reactions: tally(chat.imported_reactions, own.unwrap_or_default()),
            side_thread: side_thread.map(|id| replies_in(op, id)).transpose()?,
        });
        if bytes > 2 * limits::PAGE_BYTES {
            break;
        }
    }
    Ok(messages)
}

pub(crate) fn tally(imported: Vec<ImportedReaction>, rows: &[ReactionRow]) -> Vec<Reaction> {
    let from_import = |ImportedReaction { emoji, count, names }| {
        let emoji = emoji::reaction(&emoji).unwrap_or(emoji);
        Reaction { emoji, count, author_ids: Vec::new(), imported_names: names }
    };
    let mut reactions: Vec<_> = imported.into_iter().map(from_import).collect();
    for ReactionRow { emoji, author_id, .. } in rows {
        let known = reactions.iter().position(|one| one.emoji == *emoji);
        let place = known.unwrap_or_else(|| {
            let blank = ImportedReaction { emoji: emoji.clone(), count: 0, names: Vec::new() };
            reactions.push(from_import(blank));
            reactions.len() - 1
        });
        reactions[place].count = reactions[place].count.saturating_add(1);
        reactions[place].author_ids.push(*author_id);
    }
    reactions
}

pub(crate) fn replies_in(op: &Reading, id: ThreadId) -> Result<SideThread> {
    let (chats, mut author_ids) = (op.tx.latest_chats(id, COUNTED_REPLIES)?, Vec::new());
    for (author, _) in &chats {
        author_ids.extend((!author_ids.contains(author)).then_some(*author));
    }
    let last_reply_at = chats.first().map(|(_, ts)| *ts);
    Ok(SideThread { id, replies: chats.len(), last_reply_at, author_ids })
}
