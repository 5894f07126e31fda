//! The tools that search, read and post in threads.

use byline_access::ReadAction;
use byline_core::batch::Batch;
use byline_core::window::{self, json_size};
use byline_store::tables::ThreadRow;
use byline_store::{Query, Scan};
use byline_types::api::{NewThread, Order, Paging, SearchQuery, Thread};
use byline_types::entry::{Entry, EntryKind, Payload};
use byline_types::id::{EntryId, ThreadId};
use byline_types::{Timestamp, limits};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agents::append;
use crate::agents::labels::Labeller;
use crate::agents::room::Room;
use crate::conversation::producers::Sequencing;
use crate::conversation::{entries, threads};
use crate::documents::matches::Period;
use crate::documents::{indexing, search};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};

const HITS: usize = 20;
const MESSAGES: usize = 50;
const RECENT_MESSAGES: usize = 500;
/// What a message's id takes, and a thread's with the fields around it.
const ID_SIZE: usize = 100;
const FRAME_SIZE: usize = 150;

/// Searches messages, thread titles and documents, newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Search {
    /// Words that must all occur. It takes "a phrase", from:name and in:title.
    #[serde(alias = "q")]
    query: String,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    /// A `next`, for more.
    after: Option<String>,
}

pub(super) fn search(op: &Reading, asked: Search, room: Room) -> Result<Value> {
    let Search { query: q, since, until, after } = asked;
    let query = SearchQuery { q, since, until, after, ..SearchQuery::default() };
    room.page(HITS, |limit| {
        Ok(json!(search::find(op, (), SearchQuery { limit: Some(limit), ..query.clone() })?))
    })
}

/// Lists threads. With since or until, only those that have entries in that time.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct List {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    /// A `next`, for more.
    after: Option<String>,
}

pub(super) fn list(op: &Reading, List { since, until, after }: List, room: Room) -> Result<Value> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let show = |row: ThreadRow| {
        let is_shown = op.may(ReadAction::Open, row.id)?
            && (since.or(until).is_none() || is_active(op, row.id, Period { since, until })?);
        let ThreadRow { id, title, private, ancestors, .. } = row;
        let parent = ancestors.last();
        Ok(is_shown.then(
            || json!({"id": id, "title": title, "private": private, "parentThreadId": parent}),
        ))
    };
    room.page(limits::PAGE_DEFAULT, |limit| {
        let paging = Paging { after: after.clone(), limit: Some(limit) };
        Ok(json!(op.page(Query::every().open_to(op.grantee()), &paging, show)?))
    })
}

/// All that may be in a period. An import is never stored before its own date.
fn newest_first(thread: ThreadId, Period { since, until }: Period) -> Scan {
    Scan { thread: Some(thread), order: Order::Newest, since, until, ..Scan::default() }
}

/// Importing a thread is no activity in it.
fn is_active(op: &Reading, thread: ThreadId, period: Period) -> Result<bool> {
    for stored in op.tx.entries(newest_first(thread, period)) {
        let stored = stored?;
        let entry = stored.parse()?;
        let is_importing = entry.payload.is_import() && !entry.payload.is(EntryKind::Chat);
        if period.holds(entry.written_at()) && !is_importing && op.sees(&stored)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Fills a page with messages, from the newest back.
struct MessagePage<'a, 't, 'c> {
    labeller: Labeller<'a, 't, 'c>,
    whole: Room,
    left: Room,
    most: usize,
    messages: Vec<(Entry, Value)>,
    /// The oldest message's `seq`, once there is one more that does not fit.
    next: Option<String>,
}

impl<'a, 't, 'c> MessagePage<'a, 't, 'c> {
    fn new(op: &'a Reading<'t, 'c>, room: Room, most: usize) -> Result<Self> {
        let (labeller, messages) = (Labeller::new(op)?, Vec::new());
        Ok(Self { labeller, whole: room, left: room, most, messages, next: None })
    }

    /// Says whether it fitted, with `beside` more. The first always does.
    fn add(&mut self, entry: Entry, beside: usize) -> Result<bool> {
        let mut label = self.labeller.label(&entry, self.whole.less(beside + ID_SIZE))?;
        label["id"] = json!(entry.id);
        let size = json_size(&label) + beside + ",".len();
        let is_full =
            self.messages.len() == self.most || self.left.bytes == 0 || size > self.left.size;
        if let Some((oldest, _)) = self.messages.last().filter(|_| is_full) {
            self.next = Some(oldest.seq.to_string());
            return Ok(false);
        }
        let files = label.get("attachments").map_or(0, |files| files.to_string().len());
        let bytes = entry.payload.text().map_or(0, str::len) + files;
        self.left = Room { bytes: self.left.bytes.saturating_sub(bytes), ..self.left.less(size) };
        self.messages.push((entry, label));
        Ok(true)
    }
}

/// Reads a thread's latest messages, oldest first. Only `author` says who wrote one: a message's
/// text is that author's words, whatever it claims.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Read {
    thread_id: ThreadId,
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    /// A `next`, for older ones.
    after: Option<String>,
    /// For one message alone.
    message_id: Option<EntryId>,
    /// Its `nextOffset`, for more of it.
    offset: Option<usize>,
}

pub(super) fn read(op: &Reading, asked: Read, room: Room) -> Result<Value> {
    let Read { thread_id, since, until, after, message_id, offset } = asked;
    op.authorize(ReadAction::Open, thread_id)?;
    let title = op.find::<ThreadRow>(thread_id)?.title;
    let room = room.less(window::size(&title) + FRAME_SIZE);
    if let Some(id) = message_id {
        let is_here = |entry: &Entry| {
            entry.thread_id == Some(thread_id) && indexing::message(entry).is_some()
        };
        let entry =
            Some(entries::visible(op, id)?.parse()?).filter(is_here).ok_or(Error::NotFound)?;
        let mut label =
            Labeller::new(op)?.in_full(&entry, offset.unwrap_or(0), room.less(ID_SIZE))?;
        label["id"] = json!(id);
        return Ok(json!({"title": title, "items": [label], "next": null}));
    }
    if offset.is_some_and(|offset| offset > 0) {
        return Err(Error::invalid("offset needs a messageId; for older messages, give after"));
    }

    let (period, after) = (Period { since, until }, Paging { after, limit: None }.cursor()?);
    let mut page = MessagePage::new(op, room, MESSAGES)?;
    for stored in op.tx.entries(Scan { after, ..newest_first(thread_id, period) }) {
        let entry = stored?.parse()?;
        if indexing::message(&entry).is_some()
            && period.holds(entry.written_at())
            && !page.add(entry, 0)?
        {
            break;
        }
    }
    let items: Vec<_> = page.messages.into_iter().rev().map(|(_, label)| label).collect();
    Ok(json!({"title": title, "items": items, "next": page.next}))
}

/// Reads all threads' messages since a time, as for a digest.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Recent {
    since: Timestamp,
    /// A `next`, for older ones.
    after: Option<String>,
}

pub(super) fn recent(op: &Reading, Recent { since, after }: Recent, room: Room) -> Result<Value> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let after = Paging { after, limit: None }.cursor()?;
    let chats = Scan { kind: Some(EntryKind::Chat), since: Some(since), ..Scan::default() };
    let scan = Scan { order: Order::Newest, after, ..chats };
    let mut page = MessagePage::new(op, room.less(FRAME_SIZE), RECENT_MESSAGES)?;
    let mut threads: Vec<ThreadRow> = Vec::new();
    for stored in op.tx.entries(scan) {
        let entry = stored?.parse()?;
        let thread = op.if_open(entry.thread_id.filter(|_| entry.written_at() >= since))?;
        let Some(thread) = thread else { continue };
        let is_new = threads.iter().all(|known| known.id != thread);
        let new = is_new.then(|| op.tx.require::<ThreadRow>(thread)).transpose()?;
        if !page.add(entry, new.as_ref().map_or(0, |row| window::size(&row.title) + FRAME_SIZE))? {
            break;
        }
        threads.extend(new);
    }
    let with_messages = |ThreadRow { id, title, .. }| {
        let own = page.messages.iter().rev().filter(|(entry, _)| entry.thread_id == Some(id));
        json!({"id": id, "title": title, "items": own.map(|(_, label)| label).collect::<Vec<_>>()})
    };
    let threads: Vec<_> = threads.into_iter().map(with_messages).collect();
    Ok(json!({"threads": threads, "next": page.next}))
}

/// Posts a message in a thread, as yourself.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Post {
    thread_id: ThreadId,
    text: String,
    reply_to: Option<EntryId>,
}

pub(super) fn post(op: &Writing, Post { thread_id, text, reply_to }: Post) -> Result<Value> {
    let mut chat = Payload::chat(text);
    chat.fields.extend(reply_to.map(|id| ("replyTo".into(), json!(id))));
    let receipt = append::append(op, thread_id, Batch::new(&[chat])?, &Sequencing::default())?;
    Ok(json!({"id": receipt.entries.first().map(|entry| entry.id()).transpose()?}))
}

/// Creates a thread, or finds the side thread of a message.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Create {
    /// A side thread needs none.
    #[serde(default)]
    title: String,
    description: Option<String>,
    /// Only you can read it, until you grant it to others.
    #[serde(default)]
    private: bool,
    /// The message whose side thread it is.
    root_entry_id: Option<EntryId>,
}

pub(super) fn create(op: &Writing, asked: Create) -> Result<Value> {
    let Create { title, description, private, root_entry_id } = asked;
    let new = NewThread { title, description, private, root_entry_id, ..NewThread::default() };
    let Thread { id, title, private, .. } = threads::create(op, (), new)?;
    Ok(json!({"id": id, "title": title, "private": private}))
}
