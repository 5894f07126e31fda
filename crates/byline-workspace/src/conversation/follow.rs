//! Following a thread, or the workspace's log, from an offset.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use byline_access::ReadAction;
use byline_core::stream::Start;
use byline_store::{
    AccessState, AccessVersion, Fresh, Grounds, Recent, Scan, StoredEntry, Subscription,
};
use byline_types::api::Hint;
use byline_types::entry::EntryKind;
use byline_types::id::{Seq, ThreadId};
use byline_types::{Invalid, Timestamp, limits};

use crate::kernel::cache::Decision;
use crate::kernel::facts::{Target, WORKSPACE};
use crate::kernel::lanes::Place;
use crate::kernel::shared::GateAction;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces};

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

type Timer = Pin<Box<dyn Future<Output = ()> + Send + Sync>>;

/// What is known of this reader.
#[derive(Clone, Copy)]
struct Checked {
    /// Nothing for this reader lies between its offset and this.
    through: Seq,
    access: AccessVersion,
    until: Option<Timestamp>,
}

/// A reader's place in a stream. It holds no entries, so a slow reader costs no memory.
pub struct Follower {
    workspaces: Workspaces,
    caller: Caller,
    thread: Option<ThreadId>,
    start: Start,
    checked: Option<Checked>,
    recent: Arc<Recent>,
    wakeups: Subscription,
    expiry: Option<(Timestamp, Timer)>,
    _place: Place,
}

/// Follows one thread or, with `None`, all that the caller may see.
pub fn follow(
    workspaces: &Workspaces,
    caller: &Caller,
    thread: Option<ThreadId>,
    start: Start,
) -> Follower {
    let recent = workspaces.recent(caller.workspace);
    Follower {
        workspaces: workspaces.clone(),
        caller: caller.clone(),
        thread,
        start,
        checked: None,
        wakeups: recent.subscribe(thread),
        recent,
        expiry: None,
        _place: None,
    }
}

impl Follower {
    /// Counts this among its member's live reads, each of which holds a connection.
    pub fn stay(&mut self) -> Result<()> {
        let Some(member) = self.caller.member else { return Ok(()) };
        let what = "you hold as many live reads as one member may";
        let place = self.workspaces.shared.live_reads.try_enter(member);
        self._place = Some(place.ok_or(Error::TooFast { what, wait: Duration::from_secs(10) })?);
        Ok(())
    }

    /// Reads what is there now. Each chunk is authorized as of its own entries.
    pub async fn read(&mut self) -> Result<Chunk> {
        let quiet = self.wakeups.borrow_and_update().clone();
        let chunk = match self.take_fresh(quiet) {
            Some(chunk) => chunk,
            None => {
                let (thread, start) = (self.thread, self.start);
                let (chunk, checked) = self
                    .workspaces
                    .read_messages(&self.caller, move |op| read(op, thread, start))
                    .await?;
                self.checked = Some(checked);
                chunk
            }
        };
        self.start = Start::After(chunk.offset);
        Ok(chunk)
    }

    /// Waits until there may be more to read, or the reader's access may have ended.
    pub async fn changed(&mut self) {
        let until = self.checked.and_then(|checked| checked.until);
        // The timer outlasts each wait, since setting it again would cost more than an entry does.
        if self.expiry.as_ref().map(|(at, _)| *at) != until {
            let clock = self.workspaces.clock().clone();
            self.expiry =
                until.map(|at| (at, Box::pin(async move { clock.sleep_until(at).await }) as _));
        }
        let Some((_, expiry)) = &mut self.expiry else { return drop(self.wakeups.changed().await) };
        tokio::select! {
            biased;
            _ = self.wakeups.changed() => {}
            () = expiry => self.expiry = None,
        }
    }

    /// Who is reading, and which thread if only one.
    pub(crate) fn place(&self) -> (&Workspaces, &Caller, Option<ThreadId>) {
        (&self.workspaces, &self.caller, self.thread)
    }

    /// Whether this reader may be told a hint. One about a thread is only for its readers.
    pub async fn may_hear(&self, hint: &Hint) -> Result<bool> {
        let thread = match hint {
            Hint::Typing { thread_id, .. } => Some(*thread_id),
            Hint::Mark { mark } => Some(mark.thread_id),
            _ => None,
        };
        let (action, target) = question(thread);
        let now = self.workspaces.clock().now();
        let known = self.remembered((action, target), &self.recent.access(), now);
        match known {
            Some((decision, _)) => Ok(decision.is_ok()),
            None => {
                self.workspaces.read_messages(&self.caller, move |op| op.may(action, target)).await
            }
        }
    }

    /// The gate's decision for this reader, if one is at hand that holds under `access`.
    fn remembered(
        &self,
        (action, target): (ReadAction, Target),
        access: &AccessState,
        now: Timestamp,
    ) -> Option<(Decision<ReadAction>, Grounds)> {
        let key = (self.caller.workspace, self.caller.key()?, action, target.0, None);
        ReadAction::decisions(&self.workspaces.shared).peek(&key, access, now)
    }

    /// Differs between readers, and changes with any redaction or change of access, and with a
    /// deletion in the chunk.
    pub fn view(&self, chunk: &Chunk) -> u64 {
        let mut hasher = DefaultHasher::new();
        let erased = chunk.entries.iter().filter(|entry| entry.kind() == EntryKind::Erased).count();
        (erased, self.caller.key(), self.checked.map(|checked| (checked.access, checked.until)))
            .hash(&mut hasher);
        hasher.finish()
    }

    /// Serves the latest entries from memory, if all that this reader lacks is there, and so are the
    /// gate's decisions as of the last of them. The thread has no entry within `quiet`.
    fn take_fresh(&mut self, quiet: Range<Seq>) -> Option<Chunk> {
        let (Some(Checked { through, .. }), Start::After(offset)) = (self.checked, self.start)
        else {
            return None;
        };
        let through = if quiet.contains(&(through + 1)) { quiet.end - 1 } else { through };
        let Fresh { entries: fresh, through, access } = self.recent.fresh(self.thread, through)?;
        let now = self.workspaces.clock().now();
        let decided = |asked| self.remembered(asked, &access, now);
        let (Ok(_), Grounds { until, .. }) = decided(question(self.thread))? else { return None };

        let last = self.thread.map_or(Some(through), |_| fresh.last().map(|entry| entry.seq));
        let mut entries = Vec::with_capacity(fresh.len());
        for entry in fresh {
            let thread = entry.shown_by()?;
            if self.thread.is_some() || decided(question(Some(thread)))?.0.is_ok() {
                entries.push(entry);
            }
        }
        self.checked = Some(Checked { through, access: access.version(), until });
        Some(Chunk { entries, offset: last.unwrap_or(offset), up_to_date: true })
    }
}

/// What following a thread, or the workspace, takes.
fn question(thread: Option<ThreadId>) -> (ReadAction, Target) {
    thread.map_or((ReadAction::Enter, WORKSPACE), |thread| (ReadAction::Open, thread.into()))
}

fn read(op: &Reading, thread: Option<ThreadId>, start: Start) -> Result<(Chunk, Checked)> {
    let (action, target) = question(thread);
    let (decision, grounds) = op.decide(action, target)?;
    decision?;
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
    let until = grounds.and_then(|grounds| grounds.until);
    Ok((chunk, Checked { through, access: op.tx.access().version(), until }))
}
