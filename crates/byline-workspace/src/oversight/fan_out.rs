//! The director's pass over the log: each entry goes to the inboxes and the bots that it concerns.
//! Their rows and the cursor commit together, so a crash neither skips an entry nor doubles one.

use byline_access::{ReadAction, WriteAction};
use byline_store::Scan;
use byline_store::tables::CursorRow;
use byline_types::id::Seq;

use crate::agents::turns::mentions::{self, BotTriggers};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result, Writing};
use crate::oversight::inbox;

const WORKER: &str = "director";

const STEP_ENTRIES: usize = 500;

/// The cursor is stored at least this often, which bounds what a restart reads again.
const UNSTORED_ENTRIES: Seq = 20_000;

/// What a look at the log found, with no write.
pub struct LogScan {
    /// Nothing up to here concerns the director.
    pub through: Seq,
    pub has_work: bool,
    pub has_more: bool,
}

/// Looks past `seen` for work. Most entries are none, and passing over them costs no commit.
pub fn scan_log(op: &Reading, seen: Seq) -> Result<LogScan> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let (cursor, triggers) = (op.tx.cursor(WORKER)?, BotTriggers::of(op)?);
    let mut through = seen.max(cursor);
    // Another node has dealt with some entries, so there may be turns to stop or to watch over.
    let (is_behind, mut has_work) = (cursor > seen, false);
    for entry in
        op.tx.entries(Scan { after: Some(through), ..Scan::default() }).take(10 * STEP_ENTRIES)
    {
        let entry = entry?;
        has_work = inbox::may_care(&entry) || triggers.may_care(op, &entry)?;
        if has_work {
            break;
        }
        through = entry.seq;
    }
    Ok(LogScan {
        through,
        has_work: has_work || is_behind || through - cursor > UNSTORED_ENTRIES,
        has_more: through < op.tx.head(),
    })
}

/// Deals with the next stretch of the log past `seen`, and says how far that was.
pub fn advance(op: &Writing, seen: Seq) -> Result<Seq> {
    let permit = op.authorize(WriteAction::FanOut, WORKSPACE)?;
    let inboxes = op.authorize(WriteAction::FillInboxes, WORKSPACE)?;
    let turns = op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
    let triggers = BotTriggers::of(op)?;
    let (cursor, head) = (op.tx.cursor(WORKER)?, op.tx.head());
    let mut seq = seen.max(cursor);
    for stored in op
        .tx
        .entries(Scan { after: Some(seq), ..Scan::default() })
        .take(STEP_ENTRIES.min((head - seq) as usize))
    {
        let stored = stored?;
        seq = stored.seq;
        if inbox::may_care(&stored) {
            inbox::hear(op, &inboxes, &stored)?;
        }
        if let Some(thread) = stored.thread
            && triggers.may_care(op, &stored)?
        {
            mentions::hear(op, &turns, &triggers, thread, &stored.parse()?)?;
        }
    }
    if seq > cursor {
        op.with(&permit).put(&CursorRow { worker: WORKER.into(), seq })?;
    }
    Ok(seq)
}
