//! Which of a conversation's messages its thread lacks.
//!
//! The thread and its side threads are the only record of what was imported: each entry's
//! attribution holds Slack's time for it, to the microsecond. The state keeps nine bytes for each
//! message, with each reply's root, the ids of those roots, and the words of logged edits.

use std::collections::{HashMap, HashSet};

use byline_client::id::{EntryId, PrincipalId, ResourceId, ThreadId};
use byline_client::{Entry, ViaKind};
use byline_types::entry::{EntryKind, Fact};

use super::json::Ts;
use super::message::{Event, Message, SOURCE};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageStatus {
    New,
    /// An earlier import stored it.
    Imported,
    Redacted,
    Deleted,
    /// This import has dealt with it.
    Handled,
}

/// What the export says, before the thread is read.
#[derive(Default)]
pub struct ExportIndex {
    times: Vec<Ts>,
    deleted: Vec<Ts>,
    roots: HashMap<Ts, Option<EntryId>>,
    /// Each reply's root.
    replies: HashMap<Ts, Ts>,
    /// The time and the words of each message's latest edit.
    edits: HashMap<Ts, (Ts, String)>,
}

impl ExportIndex {
    pub fn note(&mut self, event: Event) {
        if let Event::Posted(message) | Event::Edited(message) = &event {
            self.times.push(message.ts);
            self.roots.extend(message.root.map(|root| (root, None)));
            self.replies.extend(message.root.map(|root| (message.ts, root)));
        }
        match event {
            Event::Edited(Message { ts, version, words, .. })
                if self.edits.get(&ts).is_none_or(|(latest, _)| *latest < version) =>
            {
                self.edits.insert(ts, (version, words));
            }
            Event::Deleted(ts) => self.deleted.push(ts),
            _ => {}
        }
    }
}

pub struct ImportState {
    times: Vec<Ts>,
    statuses: Vec<MessageStatus>,
    roots: HashMap<Ts, Option<EntryId>>,
    replies: HashMap<Ts, Ts>,
    /// The side thread of each stored message that has one.
    side_threads: HashMap<EntryId, ThreadId>,
    edits: HashMap<Ts, (Ts, String)>,
    gaps: Vec<Gap>,
    /// The gap that the next redacted entry belongs to.
    open_gap: Gap,
    /// The redacted entries that the importer wrote themselves.
    not_imported: HashSet<EntryId>,
}

/// The importer's redacted entries, in a row. Their attributions are gone, so only the imported
/// messages beside them say which they were.
#[derive(Default)]
struct Gap {
    after: Option<Ts>,
    ids: Vec<EntryId>,
    /// The message that was stored straight after them.
    before: Option<Ts>,
}

impl ImportState {
    pub fn new(ExportIndex { mut times, deleted, roots, replies, edits }: ExportIndex) -> Self {
        times.sort_unstable();
        times.dedup();
        let statuses = vec![MessageStatus::New; times.len()];
        let (side_threads, gaps, open_gap, not_imported) = Default::default();
        let mut state = Self {
            times,
            statuses,
            roots,
            replies,
            side_threads,
            edits,
            gaps,
            open_gap,
            not_imported,
        };
        for ts in deleted {
            state.replace(ts, MessageStatus::Deleted);
        }
        state
    }

    /// Takes in the thread's next entry. Only the importer's own count, so that nobody else can
    /// keep a message out by claiming its time.
    pub fn observe(&mut self, entry: &Entry, importer: PrincipalId) {
        if entry.payload.is(EntryKind::Redacted)
            && let (
                Some(Fact::Redacted { was_import: Some(false), .. }),
                Some(ResourceId::Entry(id)),
            ) = (entry.payload.as_fact(), entry.resource())
        {
            self.not_imported.insert(id);
        }
        if entry.stamp.author_id != importer {
            return;
        }
        // An import never comes with a browser's session, and is about nothing, as an edit is.
        let may_be_import = entry.stamp.via.kind != ViaKind::Session && entry.resource().is_none();
        if entry.payload.is(EntryKind::Erased) && may_be_import {
            self.widen_gap(entry.id);
        } else if let Some(ts) = imported_ts(entry) {
            self.mark_imported(ts, entry.id);
        }
    }

    pub fn note_side_thread(&mut self, root: EntryId, thread: ThreadId) {
        self.side_threads.insert(root, thread);
    }

    pub fn side_thread(&self, root: EntryId) -> Option<ThreadId> {
        self.side_threads.get(&root).copied()
    }

    /// For each side thread, a state of its own with only its root's replies. It is for after
    /// [`Self::close_gaps`], which finds the roots that were redacted.
    pub fn of_side_threads(&self) -> HashMap<ThreadId, Self> {
        let mut indexes: HashMap<_, ExportIndex> = HashMap::new();
        for (reply, root) in &self.replies {
            let Some(thread) = self.root(*root).and_then(|id| self.side_thread(id)) else {
                continue;
            };
            // A reply that was stored beside its root is not expected here too.
            if self
                .times
                .binary_search(reply)
                .is_ok_and(|at| self.statuses[at] == MessageStatus::New)
            {
                indexes.entry(thread).or_default().times.push(*reply);
            }
        }
        indexes.into_iter().map(|(thread, index)| (thread, Self::new(index))).collect()
    }

    pub fn take_in(&mut self, side_thread: Self) {
        for (ts, status) in side_thread.times.into_iter().zip(side_thread.statuses) {
            self.replace(ts, status);
        }
    }

    fn widen_gap(&mut self, id: EntryId) {
        if self.open_gap.ids.last().is_some_and(|last| last.seq() + 1 != id.seq()) {
            let ids = std::mem::take(&mut self.open_gap.ids);
            self.gaps.push(Gap { ids, ..self.open_gap });
        }
        self.open_gap.ids.push(id);
    }

    fn mark_imported(&mut self, ts: Ts, id: EntryId) {
        self.replace(ts, MessageStatus::Imported);
        self.stored_as(ts, id);
        let gap = std::mem::replace(&mut self.open_gap, Gap { after: Some(ts), ..Gap::default() });
        if let Some(last) = gap.ids.last() {
            let before = (last.seq() + 1 == id.seq()).then_some(ts);
            self.gaps.push(Gap { before, ..gap });
        }
    }

    /// Decides which messages were redacted, once the whole thread is seen, so that they are not
    /// brought back.
    pub fn close_gaps(&mut self) {
        let mut gaps = std::mem::take(&mut self.gaps);
        gaps.push(std::mem::take(&mut self.open_gap));
        for Gap { after, mut ids, before } in gaps {
            ids.retain(|id| !self.not_imported.contains(id));
            let (ids, end) = (ids.into_iter(), self.times.len());
            let place = |ts: Ts| self.times.binary_search(&ts).ok();
            match (before.and_then(place), after.map(place)) {
                (Some(next), _) => self.redact((0..next).rev(), ids.rev()),
                (None, Some(Some(previous))) => self.redact(previous + 1..end, ids),
                (None, None) if before.is_none() => self.redact(0..end, ids),
                // This export does not cover that time.
                _ => {}
            }
        }
    }

    fn redact(&mut self, places: impl Iterator<Item = usize>, ids: impl Iterator<Item = EntryId>) {
        let ids: Vec<_> = ids.collect();
        let mut roots_left = ids.iter().filter(|id| self.side_threads.contains_key(id)).count();
        let (mut ids, mut passed_over) = (ids.into_iter().peekable(), Vec::new());
        for place in places {
            let Some(&id) = ids.peek() else { return };
            match self.statuses[place] {
                MessageStatus::Deleted | MessageStatus::Redacted => {}
                MessageStatus::New if self.belongs_aside(self.times[place], roots_left > 0) => {
                    passed_over.push(place)
                }
                MessageStatus::New => {
                    self.mark_redacted(place, id);
                    roots_left -= usize::from(self.side_threads.contains_key(&id));
                    ids.next();
                }
                _ => break,
            }
        }
        // A thread may also hold replies beside their roots, as 0.1.0 stored them.
        passed_over.into_iter().zip(ids).for_each(|(place, id)| self.mark_redacted(place, id));
    }

    /// Whether a message is a reply that would be in a side thread, and so is none of a gap's
    /// entries. Its root may be one of those that are yet to be placed.
    fn belongs_aside(&self, ts: Ts, are_roots_left: bool) -> bool {
        let has_side_thread = |id| self.side_threads.contains_key(&id);
        self.replies
            .get(&ts)
            .is_some_and(|ts| self.root(*ts).map_or(are_roots_left, has_side_thread))
    }

    fn mark_redacted(&mut self, place: usize, id: EntryId) {
        self.statuses[place] = MessageStatus::Redacted;
        self.stored_as(self.times[place], id);
    }

    /// Gives a message's status. From then on it counts as handled.
    pub fn mark_handled(&mut self, ts: Ts) -> MessageStatus {
        self.replace(ts, MessageStatus::Handled)
    }

    fn replace(&mut self, ts: Ts, status: MessageStatus) -> MessageStatus {
        match self.times.binary_search(&ts) {
            Ok(place) => std::mem::replace(&mut self.statuses[place], status),
            Err(_) => MessageStatus::Handled,
        }
    }

    pub fn apply_latest_edit(&mut self, message: &mut Message) {
        if let Some((at, words)) = self.edits.remove(&message.ts)
            && at > message.version
            && words != message.words
        {
            message.words = words;
            message.is_edited = true;
        }
    }

    pub fn stored_as(&mut self, ts: Ts, id: EntryId) {
        if let Some(root) = self.roots.get_mut(&ts) {
            *root = Some(id);
        }
    }

    /// The entry of a message that has replies, if it is stored.
    pub fn root(&self, ts: Ts) -> Option<EntryId> {
        self.roots.get(&ts).copied().flatten()
    }
}

fn imported_ts(entry: &Entry) -> Option<Ts> {
    let attribution = entry.payload.as_chat()?.attribution?;
    Ts::from_rfc3339(&attribution.ts.filter(|_| attribution.source.as_deref() == Some(SOURCE))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Messages are digits. In the thread, `x` is a redacted entry and a space is other traffic.
    fn still_new(export: &str, thread: &str) -> String {
        let ts = |digit: char| Ts::parse(&digit.to_string()).unwrap();
        let times = export.chars().map(ts).collect();
        let mut state = ImportState::new(ExportIndex { times, ..ExportIndex::default() });
        for (entry, seq) in thread.chars().zip(1..) {
            match entry {
                ' ' => {}
                'x' => state.widen_gap(EntryId::new(seq, 0)),
                digit => state.mark_imported(ts(digit), EntryId::new(seq, 0)),
            }
        }
        state.close_gaps();
        export
            .chars()
            .filter(|digit| state.mark_handled(ts(*digit)) == MessageStatus::New)
            .collect()
    }

    #[test]
    fn a_redacted_root_is_not_taken_for_the_reply_in_its_side_thread() {
        let [root, reply, next] = ["1", "2", "3"].map(|ts| Ts::parse(ts).unwrap());
        let mut state = ImportState::new(ExportIndex {
            times: vec![root, reply, next],
            roots: [(root, None)].into(),
            replies: [(reply, root)].into(),
            ..ExportIndex::default()
        });
        state.note_side_thread(EntryId::new(1, 0), 7.into());
        state.widen_gap(EntryId::new(1, 0));
        state.mark_imported(next, EntryId::new(2, 0));
        state.close_gaps();
        let mut side_thread = state.of_side_threads().remove(&7.into()).unwrap();
        side_thread.widen_gap(EntryId::new(4, 0));
        side_thread.close_gaps();
        state.take_in(side_thread);
        assert_eq!([root, reply].map(|ts| state.mark_handled(ts)), [MessageStatus::Redacted; 2]);
    }

    #[test]
    fn only_what_the_thread_never_held_is_new() {
        let cases = [
            ("1223", "", "123"),
            ("1234", "12", "34"),
            ("1234", "34", "12"),
            ("1234", "1x3", "4"),
            ("1234", "xx3", "4"),
            ("1234", "1xx", "4"),
            ("12", "x", "2"),
            ("1234", "x4", "12"),
            ("123456", "1x x6", "34"),
            ("12345", "1 x x 4", "5"),
            ("123", "1 x 2", "3"),
            ("456", "12x", "456"),
            ("456", "x2", "456"),
        ];
        for (export, thread, new) in cases {
            assert_eq!(still_new(export, thread), new, "{export} into {thread:?}");
        }
    }
}
