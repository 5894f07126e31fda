//! Following a thread, or the workspace's log, from an offset.

use std::hash::{DefaultHasher, Hash, Hasher};

use byline_access::ReadAction;
use byline_core::stream::Start;
use byline_store::{AccessVersion, LatestCommit, Scan, StoredEntry, Subscription};
use byline_types::id::{Seq, ThreadId};
use byline_types::{Invalid, Timestamp, limits};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Reading, Result, Workspaces};

/// Bounds the work of one read, whether or not the caller may see what it passes over.
const CHUNK_ENTRIES: usize = 4_000;

/// The next part of a stream.
#[derive(Debug)]
pub struct Chunk {
    pub entries: Vec<StoredEntry>,
    /// Where to go on from.
    pub offset: Seq,
    pub up_to_date: bool,
}

/// What the database last said of this reader.
#[derive(Clone, Copy)]
struct Checked {
    /// Nothing for this reader lies between its offset and this.
    through: Seq,
    access: Option<AccessVersion>,
    until: Option<Timestamp>,
}

/// A reader's place in a stream. It holds no entries, so a slow reader costs no memory.
pub struct Follower {
    workspaces: Workspaces,
    caller: Caller,
    thread: Option<ThreadId>,
    start: Start,
    checked: Option<Checked>,
    wakeups: Subscription,
}

/// Follows one thread or, with `None`, all that the caller may see.
pub fn follow(
    workspaces: &Workspaces,
    caller: &Caller,
    thread: Option<ThreadId>,
    start: Start,
) -> Follower {
    let wakeups = workspaces.store.wakeups().subscribe(caller.workspace, thread);
    Follower {
        workspaces: workspaces.clone(),
        caller: caller.clone(),
        thread,
        start,
        checked: None,
        wakeups,
    }
}

impl Follower {
    /// Reads what is there now. Each chunk is authorized as of its own entries.
    pub async fn read(&mut self) -> Result<Chunk> {
        let fresh = self.wakeups.borrow_and_update().clone();
        let chunk = match fresh.and_then(|fresh| self.take_fresh(&fresh)) {
            Some(chunk) => chunk,
            None => {
                let (thread, start) = (self.thread, self.start);
                let (chunk, checked) =
                    self.workspaces.read(&self.caller, move |op| read(op, thread, start)).await?;
                self.checked = Some(checked);
                chunk
            }
        };
        self.start = Start::After(chunk.offset);
        Ok(chunk)
    }

    /// Waits until there may be more to read, or the reader's access may have ended.
    pub async fn changed(&mut self) {
        let expiry = self.checked.and_then(|checked| checked.until);
        let clock = self.workspaces.clock();
        tokio::select! {
            _ = self.wakeups.changed() => {}
            () = clock.sleep_until(expiry.unwrap_or_default()), if expiry.is_some() => {}
        }
    }

    /// Who is reading, and which thread if only one.
    pub(crate) fn place(&self) -> (&Workspaces, &Caller, Option<ThreadId>) {
        (&self.workspaces, &self.caller, self.thread)
    }

    /// Differs between readers, and changes with any redaction or change of access.
    pub fn view(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.caller.key(), self.checked.map(|checked| (checked.access, checked.until)))
            .hash(&mut hasher);
        hasher.finish()
    }

    /// Serves the latest entries from memory, if this reader has missed nothing before them and was
    /// authorized under the same access version that they were committed under.
    fn take_fresh(&mut self, fresh: &LatestCommit) -> Option<Chunk> {
        let checked = self.checked.as_mut()?;
        let unexpired = checked.until.is_none_or(|until| self.workspaces.clock().now() < until);
        let follows_on = (fresh.after..fresh.through).contains(&checked.through);
        let seen = fresh.entries.partition_point(|entry| entry.seq <= checked.through);
        let unseen = &fresh.entries[seen..];
        let plain = unseen.iter().all(|entry| entry.about.is_none());
        if !(unexpired && follows_on && plain && checked.access == Some(fresh.access)) {
            return None;
        }
        let offset = unseen.last()?.seq;
        checked.through = fresh.through;
        Some(Chunk { entries: unseen.to_vec(), offset, up_to_date: true })
    }
}

fn read(op: &Reading, thread: Option<ThreadId>, start: Start) -> Result<(Chunk, Checked)> {
    let decision = match thread {
        Some(thread) => op.decide(ReadAction::Open, thread)?,
        None => op.decide(ReadAction::Enter, WORKSPACE)?,
    };
    decision.answer?;
    let offset = match (start, thread) {
        (Start::After(seq), _) if op.tx.has_reached(seq)? => seq,
        (Start::After(_), _) => {
            let message = "the offset is past the end of the log, or was lost when a backup was \
                           restored; read again from the start";
            return Err(Invalid::new("invalid_offset", message).into());
        }
        (Start::Now, Some(thread)) => op.tx.thread_tail(thread)?,
        (Start::Now, None) => op.tx.head(),
    };

    let mut chunk = Chunk { entries: Vec::new(), offset, up_to_date: true };
    let mut bytes = 0;
    for (passed, entry) in
        op.tx.entries(Scan { thread, after: Some(offset), ..Scan::default() }).enumerate()
    {
        if passed == CHUNK_ENTRIES || bytes >= limits::PAGE_BYTES {
            chunk.up_to_date = false;
            break;
        }
        let entry = entry?;
        chunk.offset = entry.seq;
        bytes += entry.json.len();
        if (thread.is_some() && entry.about.is_none()) || op.sees(&entry)? {
            chunk.entries.push(entry);
        }
    }
    let through = if chunk.up_to_date { op.tx.head() } else { chunk.offset };
    Ok((chunk, Checked { through, access: op.tx.access_version(), until: decision.until }))
}
