//! What this process knows of a workspace's latest state, without asking the database.
//!
//! One ring of entries serves live readers and workers alike. A wake-up is only a hint: nothing
//! queues for a reader, and one that has fallen behind the ring goes back to the database.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use byline_types::id::{Seq, ThreadId};
use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;

use crate::access::{AccessState, AccessVersion};
use crate::head::Head;
use crate::log::entry::StoredEntry;
use crate::log::unfiled::Unfiled;

const RING_BYTES: usize = 2 * 1024 * 1024;
/// A workspace that has been quiet for this long gives its ring's memory back.
const RING_LIFE: Duration = Duration::from_secs(10);

/// Changes when there may be more to read. Its value is a range in which the thread has no entry.
pub type Subscription = watch::Receiver<Range<Seq>>;
type Topic = watch::Sender<Range<Seq>>;

/// All the entries that a reader has yet to see, and who may see what as of the last of them.
pub struct Fresh {
    pub entries: Vec<StoredEntry>,
    pub through: Seq,
    pub access: Arc<AccessState>,
}

/// A state of the workspace, with all of its entries past `after`.
pub(crate) struct Advance {
    pub head: Head,
    pub access: Arc<AccessState>,
    pub after: Seq,
    pub entries: Vec<StoredEntry>,
}

struct Ring {
    head: Head,
    access: Arc<AccessState>,
    /// It holds every entry past this.
    after: Seq,
    entries: VecDeque<StoredEntry>,
    bytes: usize,
    grown_at: Instant,
    /// The latest `seq` that may be of something other than a chat.
    news: Seq,
}

impl Ring {
    fn empty(head: Head, access: Arc<AccessState>) -> Self {
        let (entries, grown_at) = (VecDeque::new(), Instant::now());
        Self { head, access, after: head.seq, entries, bytes: 0, grown_at, news: head.seq }
    }

    fn past(&self, seq: Seq) -> impl Iterator<Item = &StoredEntry> {
        self.entries.range(self.entries.partition_point(|entry| entry.seq <= seq)..)
    }

    fn push(&mut self, entry: StoredEntry) {
        if !entry.is_chat() {
            self.news = entry.seq;
        }
        if let Some(erased) = entry.redacts()
            && let Ok(place) = self.entries.binary_search_by_key(&erased, |held| held.seq)
        {
            self.bytes -= self.entries[place].json.len();
            self.entries[place] = self.entries[place].erased();
            self.bytes += self.entries[place].json.len();
        }
        self.bytes += entry.json.len();
        self.entries.push_back(entry);
        while self.bytes > RING_BYTES
            && let Some(oldest) = self.entries.pop_front()
        {
            (self.after, self.bytes) = (oldest.seq, self.bytes - oldest.json.len());
        }
    }
}

pub struct Recent {
    ring: RwLock<Ring>,
    unfiled: Mutex<Arc<Unfiled>>,
    /// The state that a transaction last had to load.
    loaded: Mutex<Arc<AccessState>>,
    workspace: Topic,
    /// With a `seq` past which each has had no entry.
    threads: Mutex<HashMap<ThreadId, (Topic, Seq)>>,
}

impl Default for Recent {
    fn default() -> Self {
        let access = Arc::new(AccessState::unrelated(AccessVersion::default()));
        Self {
            ring: RwLock::new(Ring::empty(Head::default(), Arc::clone(&access))),
            unfiled: Mutex::new(Arc::new(Unfiled::after(0))),
            loaded: Mutex::new(access),
            workspace: Topic::default(),
            threads: Mutex::default(),
        }
    }
}

impl Recent {
    /// Follows one thread, or the whole workspace. Subscribe first, then read.
    pub fn subscribe(&self, thread: Option<ThreadId>) -> Subscription {
        let Some(thread) = thread else { return self.workspace.subscribe() };
        let mut threads = self.threads.lock();
        threads.entry(thread).or_insert_with(|| (Topic::default(), self.head())).0.subscribe()
    }

    /// The `seq` of the latest entry that this process has heard of.
    pub fn head(&self) -> Seq {
        self.ring.read().head.seq
    }

    pub fn access(&self) -> Arc<AccessState> {
        Arc::clone(&self.ring.read().access)
    }

    /// Changes with each commit that does more than add chats.
    pub fn news(&self) -> (Seq, AccessVersion) {
        let ring = self.ring.read();
        (ring.news, ring.head.access)
    }

    /// A thread's or the workspace's entries past `seq`, if they are all held.
    pub fn fresh(&self, thread: Option<ThreadId>, seq: Seq) -> Option<Fresh> {
        let ring = self.ring.read();
        let wanted = ring.past(seq).filter(|entry| thread.is_none() || entry.thread == thread);
        (ring.after..=ring.head.seq).contains(&seq).then(|| Fresh {
            entries: wanted.cloned().collect(),
            through: ring.head.seq,
            access: Arc::clone(&ring.access),
        })
    }

    /// The first entries of a range, as a transaction with this head and access sees them, if they
    /// are held. A ring that is behind it may have yet to hear of a deletion.
    pub(crate) fn entries(
        &self,
        (head, access): (Seq, &AccessState),
        within: Range<Seq>,
        limit: usize,
    ) -> Vec<StoredEntry> {
        let ring = self.ring.read();
        let is_stale = ring.head.seq < head || access.erasures() != ring.access.erasures();
        if within.start <= ring.after || is_stale {
            return Vec::new();
        }
        let entries = ring.past(within.start - 1).take_while(|entry| entry.seq < within.end);
        entries.take(limit).cloned().collect()
    }

    /// The unfiled index for a transaction whose head has `filed`.
    pub(crate) fn unfiled(&self, filed: Seq) -> Arc<Unfiled> {
        let mut current = self.unfiled.lock();
        if filed > current.filed {
            *current = Arc::new(Unfiled::after(filed));
        }
        if filed == current.filed { Arc::clone(&current) } else { Arc::new(Unfiled::after(filed)) }
    }

    /// The state that a version names, which is loaded only if it is not at hand.
    pub(crate) fn access_at<E>(
        &self,
        version: AccessVersion,
        load: impl FnOnce() -> Result<AccessState, E>,
    ) -> Result<Arc<AccessState>, E> {
        let at_hand = Some(self.access()).filter(|state| state.version() == version);
        let known = at_hand.unwrap_or_else(|| Arc::clone(&self.loaded.lock()));
        if known.version() == version {
            return Ok(known);
        }
        let loaded = Arc::new(load()?);
        *self.loaded.lock() = Arc::clone(&loaded);
        Ok(loaded)
    }

    /// Gives a workspace that nothing has yet been heard of a place to start from. Starts again if
    /// the database has gone back, as after a failover. Only a `locked` head cannot just be old.
    pub(crate) fn meet(&self, head: Head, access: &Arc<AccessState>, locked: bool) {
        let known = self.ring.read().head;
        let is_another_log = match head.seq == known.seq {
            true => head.hash != known.hash,
            false => locked && head.seq < known.seq,
        };
        if is_another_log {
            *self.unfiled.lock() = Arc::new(Unfiled::after(head.filed));
            *self.ring.write() = Ring::empty(Head::default(), Arc::clone(access));
        }
        if is_another_log || (known.seq == 0 && head.seq > 0) {
            let (access, entries) = (Arc::clone(access), Vec::new());
            self.advance(Advance { head, access, after: head.seq, entries });
        }
    }

    /// Takes in a later state, and wakes the readers that it may concern.
    pub(crate) fn advance(&self, Advance { head, access, after, entries }: Advance) {
        let mut threads = self.threads.lock();
        let mut ring = self.ring.write();
        let known = ring.head;
        if head.seq < known.seq {
            return;
        }
        // A redaction may have erased any of the entries, even of its own commit.
        let is_whole = after <= known.seq && access.erasures() == ring.access.erasures();
        let mut stirred = Vec::new();
        if is_whole {
            for entry in entries.into_iter().filter(|entry| entry.seq > known.seq) {
                stirred.extend(entry.thread.filter(|id| threads.contains_key(id)));
                ring.push(entry);
            }
            (ring.head, ring.access, ring.grown_at) = (head, access, Instant::now());
        } else {
            *ring = Ring::empty(head, access);
        }
        drop(ring);

        self.workspace.send_replace(0..0);
        stirred.sort_unstable();
        if !is_whole || head.access != known.access {
            for (thread, (topic, told)) in threads.iter_mut() {
                let is_quiet = is_whole && stirred.binary_search(thread).is_err();
                topic.send_replace(if is_quiet { *told + 1..head.seq + 1 } else { 0..0 });
                *told = if is_whole { *told } else { head.seq };
            }
        }
        stirred.dedup();
        for thread in stirred {
            let Some((topic, told)) = threads.get_mut(&thread) else { continue };
            topic.send_replace(std::mem::replace(told, head.seq) + 1..known.seq + 1);
        }
    }

    /// Forgets the topics that have no readers, and the entries of a quiet workspace.
    pub(crate) fn tidy(&self) {
        self.threads.lock().retain(|_, (topic, _)| topic.receiver_count() > 0);
        let mut ring = self.ring.write();
        if ring.bytes > 0 && ring.grown_at.elapsed() > RING_LIFE {
            *ring = Ring { news: ring.news, ..Ring::empty(ring.head, Arc::clone(&ring.access)) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::access::ERASURES;

    /// Commits an entry of this size, in thread 1 if its `seq` is even and else in thread 2.
    fn commit(recent: &Recent, seq: Seq, size: usize) {
        let thread = ThreadId::from(1 + seq as u128 % 2);
        let entries = vec![StoredEntry::join((seq, Some(thread), None), "{}", &"0".repeat(size))];
        let head = Head { seq, ..Head::default() };
        recent.advance(Advance { head, access: recent.access(), after: seq - 1, entries });
    }

    fn held(recent: &Recent, thread: Option<u128>, after: Seq) -> Option<Vec<Seq>> {
        let fresh = recent.fresh(thread.map(ThreadId::from), after)?;
        Some(fresh.entries.iter().map(|entry| entry.seq).collect())
    }

    #[test]
    fn the_ring_gives_all_that_a_reader_lacks_or_nothing() {
        let recent = Recent::default();
        (1..=4).for_each(|seq| commit(&recent, seq, 1));
        assert_eq!(held(&recent, None, 1), Some(vec![2, 3, 4]));
        assert_eq!(held(&recent, Some(1), 0), Some(vec![2, 4]));
        commit(&recent, 5, RING_BYTES);
        commit(&recent, 6, 1);
        assert_eq!([held(&recent, None, 4), held(&recent, None, 5)], [None, Some(vec![6])]);
        // Another node's entry 7 was never heard of.
        commit(&recent, 8, 1);
        assert_eq!([held(&recent, None, 6), held(&recent, None, 8)], [None, Some(vec![])]);
    }

    #[test]
    fn a_threads_readers_are_told_how_long_it_was_quiet() {
        let recent = Recent::default();
        let mut subscription = recent.subscribe(Some(1.into()));
        (1..=3).for_each(|seq| commit(&recent, seq, 1));
        assert_eq!(*subscription.borrow_and_update(), 1..2);
        commit(&recent, 4, 1);
        assert_eq!(*subscription.borrow_and_update(), 3..4);
        commit(&recent, 5, 1);
        assert!(!subscription.has_changed().unwrap());
    }

    #[test]
    fn a_deletion_takes_only_its_own_payload_out_of_the_ring() {
        let recent = Recent::default();
        (1..=2).for_each(|seq| commit(&recent, seq, 9));
        let access = recent.access();
        assert!(recent.entries((3, &access), 1..3, 2).is_empty());
        let about = Some(byline_types::id::EntryId::new(1, 0).into());
        let record =
            StoredEntry::join((3, None, about), "{}", r#"{"type":"signal.entry.redacted"}"#);
        let head = Head { seq: 3, ..Head::default() };
        recent.advance(Advance { head, access: recent.access(), after: 2, entries: vec![record] });
        let held = recent.entries((3, &access), 1..3, 2);
        let have_words: Vec<_> = held.iter().map(|entry| entry.json.contains("000")).collect();
        assert_eq!(have_words, [false, true]);
    }

    #[test]
    fn a_redaction_empties_the_ring() {
        let recent = Recent::default();
        commit(&recent, 1, 1);
        let mut access = AccessState::clone(&recent.access());
        access.change([ERASURES]);
        assert!(recent.entries((1, &access), 1..2, 1).is_empty());
        let head = Head { seq: 2, ..Head::default() };
        recent.advance(Advance { head, access: access.into(), after: 1, entries: Vec::new() });
        assert_eq!(held(&recent, None, 0), None);
    }
}
