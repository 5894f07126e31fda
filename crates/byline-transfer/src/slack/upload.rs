//! Sending a conversation's new messages to its thread and its side threads, in order and in batches.

use std::collections::BTreeMap;

use anyhow::Result;
use byline_client::api::{self, NewThread};
use byline_client::id::{EntryId, ThreadId};
use byline_client::{Client, Payload};
use byline_types::limits;
use serde_json::json;

use super::import_state::{ImportState, MessageStatus};
use super::json::Ts;
use super::message::{Event, Message, SOURCE};
use super::summary::Summary;
use crate::files::Item;
use crate::left_out::Reason;

/// Far below the limit on a request, so that neither side holds much at once.
const BATCH_BYTES: usize = 2 * limits::ENTRY_BYTES;
/// What an entry can hold beside its text, with room to spare.
const FRAME_BYTES: usize = 2048;
const TEXT_BYTES: usize = limits::ENTRY_BYTES - FRAME_BYTES;
const CUT_MARK: &str = "\n[cut short on import]";

pub struct Uploader<'a> {
    client: &'a Client,
    /// A dry run has none.
    thread: Option<ThreadId>,
    state: ImportState,
    summary: &'a mut Summary,
    times: Vec<Ts>,
    payloads: Vec<Payload>,
    /// The replies that wait, by their roots. A root has its id only once it is stored.
    replies: BTreeMap<Ts, Vec<Payload>>,
    waiting: usize,
    bytes: usize,
}

impl<'a> Uploader<'a> {
    pub fn new(
        client: &'a Client,
        thread: Option<ThreadId>,
        state: ImportState,
        summary: &'a mut Summary,
    ) -> Self {
        let (times, payloads, replies) = Default::default();
        Self { client, thread, state, summary, times, payloads, replies, waiting: 0, bytes: 0 }
    }

    pub async fn day(&mut self, day: &Item, events: Vec<Event>) -> Result<()> {
        let left_out = &mut self.summary.left_out;
        let mut messages = Vec::new();
        for (event, number) in events.into_iter().zip(1_usize..) {
            match event {
                Event::Posted(message) => messages.push((message, false)),
                Event::Edited(message) => messages.push((message, true)),
                Event::Deleted(_) => left_out.count(Reason::EditRecord),
                Event::LeftOut(reason @ Reason::NotAMessage) => {
                    left_out.name(reason, format_args!("{}, record {number}", day.path));
                }
                Event::LeftOut(reason) => left_out.count(reason),
            }
        }
        // An edit's record stands in for its message only if the export lacks the message.
        messages.sort_by_key(|(message, is_edit)| (message.ts, *is_edit));
        for (message, is_edit) in messages {
            let left_out = &mut self.summary.left_out;
            match self.state.mark_handled(message.ts) {
                MessageStatus::New => self.add(message).await?,
                MessageStatus::Imported => self.summary.already_imported += 1,
                MessageStatus::Deleted => left_out.count(Reason::Deleted),
                MessageStatus::Handled if is_edit => left_out.count(Reason::EditRecord),
                MessageStatus::Handled => left_out.count(Reason::Duplicate),
                MessageStatus::Redacted => {
                    left_out.name(Reason::Redacted, format_args!("{}, {}", day.path, message.ts));
                }
            }
        }
        Ok(())
    }

    async fn add(&mut self, mut message: Message) -> Result<()> {
        if self.waiting == limits::BATCH_ENTRIES || self.bytes >= BATCH_BYTES {
            self.flush().await?;
        }
        self.state.apply_latest_edit(&mut message);
        let mut text = message.text();
        self.summary.cut_short += usize::from(cut_to_fit(&mut text));
        self.bytes += text.chars().map(json_bytes).sum::<usize>() + FRAME_BYTES;
        self.waiting += 1;

        let attribution =
            json!({"name": message.author, "source": SOURCE, "ts": message.ts.to_string()});
        let mut payload = Payload::chat(text).with("attribution", attribution);
        let reactions = json!(message.reactions);
        let reactions_bytes = reactions.to_string().len();
        let has_room = || json!(payload).to_string().len() + reactions_bytes < TEXT_BYTES;
        if !message.reactions.is_empty() && has_room() {
            self.summary.reactions += message.reactions.iter().map(|one| one.count).sum::<usize>();
            self.bytes += reactions_bytes;
            payload = payload.with("importedReactions", reactions);
        }
        self.summary.messages += 1;
        self.summary.edited += usize::from(message.is_edited);
        self.summary.files += message.files;
        let is_there = |root: &Ts| self.state.root(*root).is_some() || self.times.contains(root);
        match message.root.filter(is_there) {
            Some(root) => {
                self.summary.replies += 1;
                self.replies.entry(root).or_default().push(payload);
            }
            None => {
                self.summary.replies_without_root += usize::from(message.root.is_some());
                self.times.push(message.ts);
                self.payloads.push(payload);
            }
        }
        Ok(())
    }

    pub async fn flush(&mut self) -> Result<()> {
        let payloads = std::mem::take(&mut self.payloads);
        let ids = match self.thread {
            Some(thread) if !payloads.is_empty() => {
                let entries = self.client.append(thread, payloads).await?;
                entries.iter().map(|entry| entry.id).collect()
            }
            // Stand-ins let a dry run count replies as a real one does.
            _ => vec![EntryId::from(0); payloads.len()],
        };
        for (ts, id) in self.times.drain(..).zip(ids) {
            self.state.stored_as(ts, id);
        }
        for (root, replies) in std::mem::take(&mut self.replies) {
            if let Some((thread, root)) = self.thread.zip(self.state.root(root)) {
                self.send_replies((thread, root), replies).await?;
            }
        }
        (self.waiting, self.bytes) = (0, 0);
        Ok(())
    }

    async fn send_replies(
        &mut self,
        (thread, root): (ThreadId, EntryId),
        replies: Vec<Payload>,
    ) -> Result<()> {
        let new = NewThread { root_entry_id: Some(root), imported: true, ..NewThread::default() };
        let found = match self.state.side_thread(root) {
            Some(known) => Ok(known),
            None => self.client.call(api::CREATE_THREAD, (), &new).await.map(|made| made.id),
        };
        let (target, replies) = match found {
            // Nothing new hangs from a root that has been erased.
            Err(error) if error.status() == Some(409) => {
                let beside_it = |reply: Payload| reply.with("replyTo", root.to_string());
                (thread, replies.into_iter().map(beside_it).collect())
            }
            found => {
                let side_thread = found?;
                self.state.note_side_thread(root, side_thread);
                (side_thread, replies)
            }
        };
        Ok(self.client.append(target, replies).await.map(drop)?)
    }
}

/// The most that a character takes in a JSON string.
fn json_bytes(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        ..' ' => 6,
        c => c.len_utf8(),
    }
}

/// Says whether the text had to be cut to fit in an entry.
fn cut_to_fit(text: &mut String) -> bool {
    let mut bytes = 0;
    let Some((end, _)) = text.char_indices().find(|(_, c)| {
        bytes += json_bytes(*c);
        bytes > TEXT_BYTES
    }) else {
        return false;
    };
    text.replace_range(end.., CUT_MARK);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_only_as_far_as_an_entry_needs() {
        assert!(!cut_to_fit(&mut "a".repeat(TEXT_BYTES)));
        for unit in ["a", "é", "\"", "\u{1}", "🎉"] {
            let mut text = unit.repeat(limits::ENTRY_BYTES / unit.len());
            assert!(cut_to_fit(&mut text));
            let size = json!(text).to_string().len();
            assert!((TEXT_BYTES..TEXT_BYTES + 64).contains(&size), "{unit:?} gives {size}");
        }
    }
}
