//! Tells live readers that there is something to read.
//!
//! A wake-up is only a hint: the log is the truth. Each topic holds only its latest entries, so a
//! slow reader costs a writer nothing, and goes back to the database for what it missed.

use std::collections::HashMap;
use std::sync::Arc;

use byline_types::id::{Seq, ThreadId};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::tx::Head;
use crate::{AccessVersion, StoredEntry, WorkspaceKey};

/// Larger commits are not held in memory for readers.
const FRESH_BYTES: usize = 256 * 1024;
/// So many small entries of earlier commits are held too. Otherwise one pause would send all of a
/// thread's readers to the database, which would make them miss the next commit as well.
const EARLIER_ENTRIES: usize = 16;
const EARLIER_ENTRY_BYTES: usize = 4 * 1024;

/// All of a thread's entries with a `seq` above `after`, up to and including `through`.
#[derive(Debug)]
pub struct LatestCommit {
    pub after: Seq,
    pub through: Seq,
    pub access: AccessVersion,
    pub entries: Vec<StoredEntry>,
}

impl LatestCommit {
    /// Puts the end of what came just before in front.
    fn follow(&mut self, earlier: &Self) {
        let newest_first = earlier.entries.iter().rev().take(EARLIER_ENTRIES);
        let kept = newest_first.take_while(|entry| entry.json.len() <= EARLIER_ENTRY_BYTES).count();
        let (dropped, kept) = earlier.entries.split_at(earlier.entries.len() - kept);
        self.after = dropped.last().map_or(earlier.after, |entry| entry.seq);
        self.entries.splice(..0, kept.iter().cloned());
    }
}

/// `None` says only that something has changed.
pub type Subscription = watch::Receiver<Option<Arc<LatestCommit>>>;
type Topic = watch::Sender<Option<Arc<LatestCommit>>>;

#[derive(Default)]
struct Topics {
    seq: Seq,
    access: AccessVersion,
    workspace: Topic,
    /// With the `seq` up to which each thread's readers have been told everything.
    threads: HashMap<ThreadId, (Topic, Seq)>,
}

#[derive(Default)]
pub struct Wakeups {
    workspaces: Mutex<HashMap<WorkspaceKey, Topics>>,
}

impl Wakeups {
    /// Follows one thread, or the whole workspace. Subscribe first, then read.
    pub fn subscribe(&self, workspace: WorkspaceKey, thread: Option<ThreadId>) -> Subscription {
        let mut workspaces = self.workspaces.lock();
        let topics = workspaces.entry(workspace).or_default();
        match thread {
            None => topics.workspace.subscribe(),
            Some(id) => {
                topics.threads.entry(id).or_insert((Topic::default(), topics.seq)).0.subscribe()
            }
        }
    }

    /// The latest head and access version that this process has heard of.
    pub fn latest(&self, workspace: WorkspaceKey) -> Option<(Seq, AccessVersion)> {
        self.workspaces.lock().get(&workspace).map(|topics| (topics.seq, topics.access))
    }

    /// Gives a workspace that nothing has yet been heard of a place to start from.
    pub(crate) fn introduce(&self, workspace: WorkspaceKey, seq: Seq, access: AccessVersion) {
        self.workspaces.lock().entry(workspace).or_insert_with(|| Topics {
            seq,
            access,
            ..Topics::default()
        });
    }

    /// Takes note of a head that was read from the database, and forgets topics with no readers.
    pub(crate) fn observed(&self, workspace: WorkspaceKey, seq: Seq, access: AccessVersion) {
        let mut workspaces = self.workspaces.lock();
        let topics = workspaces.entry(workspace).or_default();
        topics.threads.retain(|_, (topic, _)| topic.receiver_count() > 0);
        if seq > topics.seq {
            topics.wake_all(seq, access);
        }
    }

    pub(crate) fn committed(
        &self,
        workspace: WorkspaceKey,
        before: Head,
        after: Head,
        entries: impl Iterator<Item = StoredEntry>,
    ) {
        if before == after {
            return;
        }
        let mut workspaces = self.workspaces.lock();
        let topics = workspaces.entry(workspace).or_default();
        if topics.seq == before.seq && topics.access == after.access {
            topics.deliver(after.seq, entries);
        } else if after.seq >= topics.seq {
            topics.wake_all(after.seq, after.access);
        }
    }
}

impl Topics {
    /// Sends every reader back to the database, where its access is checked again.
    fn wake_all(&mut self, seq: Seq, access: AccessVersion) {
        (self.seq, self.access) = (seq, access);
        self.workspace.send_replace(None);
        for (topic, told) in self.threads.values_mut() {
            *told = seq;
            topic.send_replace(None);
        }
    }

    fn deliver(&mut self, through: Seq, entries: impl Iterator<Item = StoredEntry>) {
        self.seq = through;
        self.workspace.send_replace(None);
        let mut followed: HashMap<ThreadId, Vec<StoredEntry>> = HashMap::new();
        for entry in entries {
            if let Some(thread) = entry.thread.filter(|id| self.threads.contains_key(id)) {
                followed.entry(thread).or_default().push(entry);
            }
        }
        for (thread, entries) in followed {
            let Some((topic, told)) = self.threads.get_mut(&thread) else { continue };
            let small = entries.iter().map(|entry| entry.json.len()).sum::<usize>() <= FRESH_BYTES;
            let mut fresh = LatestCommit { after: *told, through, access: self.access, entries };
            if let Some(earlier) = &*topic.borrow() {
                fresh.follow(earlier);
            }
            topic.send_replace(small.then(|| Arc::new(fresh)));
            *told = through;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What a thread's topic holds after one commit for each payload size, with even `seq`s.
    fn held(sizes: &[usize]) -> Option<(Seq, Vec<Seq>)> {
        let (wakeups, workspace, thread) = (Wakeups::default(), WorkspaceKey(1), ThreadId::from(1));
        let subscription = wakeups.subscribe(workspace, Some(thread));
        let head = |seq| Head { seq, hash: Default::default(), access: AccessVersion::default() };
        for (size, seq) in sizes.iter().zip((2..).step_by(2)) {
            let entry = StoredEntry::join((seq, Some(thread), None), "{}", &"0".repeat(*size));
            wakeups.committed(workspace, head(seq - 2), head(seq), [entry].into_iter());
        }
        let fresh = subscription.borrow().clone()?;
        Some((fresh.after, fresh.entries.iter().map(|entry| entry.seq).collect()))
    }

    #[test]
    fn a_topic_holds_every_entry_after_the_one_that_it_names() {
        assert_eq!(held(&[1, 1, 1]), Some((0, vec![2, 4, 6])));
        assert_eq!(held(&[1; 20]), Some((6, (8..=40).step_by(2).collect())));
        assert_eq!(held(&[1, EARLIER_ENTRY_BYTES, 1, 1]), Some((4, vec![6, 8])));
        assert_eq!(held(&[1, FRESH_BYTES]), None);
        assert_eq!(held(&[1, FRESH_BYTES, 1]), Some((4, vec![6])));
    }
}
