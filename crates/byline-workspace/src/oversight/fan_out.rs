//! The director's pass over the log: each entry goes to the inboxes and the bots that it concerns.
//! Their rows and the cursor commit together, so a crash neither skips an entry nor doubles one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use byline_access::{ReadAction, WriteAction};
use byline_core::mention;
use byline_store::tables::CursorRow;
use byline_store::{Scan, StoredEntry};
use byline_types::Timestamp;
use byline_types::id::{PrincipalId, Seq};

use crate::agents::turns::mentions::{self, BotTriggers};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::positions::DIRECTOR;
use crate::kernel::troubles::Troubles;
use crate::kernel::{Reading, Result, Writing};
use crate::oversight::inbox::filling::{self, Recipients};
use crate::oversight::inbox::recipients::Sieve;
use crate::people::names;

/// One look at the log ends after this many entries, or this long.
const LOOKED_AT: usize = 5_000;
const LOOKING: Duration = Duration::from_millis(20);
/// Other writes wait while one pass acts, so it takes no further entry after this long.
const ACTING: Duration = Duration::from_millis(4);
/// The cursor is stored at least this often, which bounds what a restart reads again.
const UNSTORED_ENTRIES: Seq = 20_000;

/// Whom an entry concerns.
struct Concerns {
    named: Vec<PrincipalId>,
    recipients: Recipients,
}

/// What a look at the log found, with no write.
#[derive(Clone)]
pub struct LogScan {
    /// Nothing up to here concerns the director, but for what is `found`.
    pub through: Seq,
    pub has_work: bool,
    pub has_more: bool,
    /// With whom each concerns, unless finding that out failed.
    found: Arc<[(Seq, Option<Concerns>)]>,
}

fn concerns(op: &Reading, sieve: &mut Sieve, stored: &StoredEntry) -> Result<Concerns> {
    let entry = stored.parse()?;
    let mentioned = entry.payload.as_chat().map(|chat| names::mentioned(op, &chat.text));
    let mentioned = mentioned.transpose()?.unwrap_or_default();
    let recipients = filling::recipients(op, sieve, (stored, &entry), &mentioned)?;
    Ok(Concerns { recipients, named: mentioned.members })
}

/// Looks past `seen` for work. Most entries are none, and passing over them costs no commit.
pub fn scan_log(op: &Reading, seen: Seq) -> Result<LogScan> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let (cursor, triggers) = (op.tx.cursor(DIRECTOR)?, BotTriggers::of(op)?);
    let (mut through, mut found, started) = (seen.max(cursor), Vec::new(), Instant::now());
    let mut sieve = Sieve::default();
    for entry in op.tx.entries(Scan { after: Some(through), ..Scan::default() }).take(LOOKED_AT) {
        let entry = entry?;
        through = entry.seq;
        if sieve.may_care(op, &entry).unwrap_or(true)
            || triggers.may_care(op, &entry, mention::may_hold_one(&entry.json)).unwrap_or(true)
        {
            let concerns = concerns(op, &mut sieve, &entry).ok();
            // Many an `@` names nobody, as in an address or in code.
            let is_work = concerns.as_ref().is_none_or(|Concerns { named, recipients }| {
                !recipients.is_empty()
                    || triggers.may_care(op, &entry, !named.is_empty()).unwrap_or(true)
            });
            found.extend(is_work.then_some((entry.seq, concerns)));
            if started.elapsed() > LOOKING {
                break;
            }
        }
    }
    // Another node has dealt with some entries, so there may be turns to stop or to watch over.
    let is_behind = cursor > seen;
    Ok(LogScan {
        through,
        has_work: !found.is_empty() || is_behind || through - cursor > UNSTORED_ENTRIES,
        has_more: through < op.tx.head(),
        found: found.into(),
    })
}

/// Acts on what a scan found, or on the first of it. Gives how far that was, and when an entry that
/// has been set aside is to be tried again.
pub fn advance(op: &Writing, scan: &LogScan) -> Result<(Seq, Option<Timestamp>)> {
    let permit = op.authorize(WriteAction::FanOut, WORKSPACE)?;
    let inboxes = op.authorize(WriteAction::FillInboxes, WORKSPACE)?;
    let turns = op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
    let (triggers, troubles) = (BotTriggers::of(op)?, Troubles::of(op, DIRECTOR)?);
    let hear = |seq: Seq, known: Option<&Concerns>| {
        let Some(stored) = op.tx.entry_at(seq)? else { return Ok(()) };
        troubles.attempt_entry((op, &permit), (seq.to_string(), stored.thread), || {
            let concerns = match known {
                Some(known) => known,
                None => &concerns(op, &mut Sieve::default(), &stored)?,
            };
            filling::fill(op, &inboxes, &stored, &concerns.recipients)?;
            let named = &concerns.named;
            match stored.thread {
                Some(thread) if triggers.may_care(op, &stored, !named.is_empty())? => {
                    mentions::hear(op, &turns, &triggers, (thread, &stored.parse()?), named)
                }
                _ => Ok(()),
            }
        })
    };
    if let Some(again) = troubles.next(op)?.filter(|row| row.due_at <= op.now()) {
        hear(again.item.parse().unwrap_or_default(), None)?;
    }

    let (cursor, mut through, started) = (op.tx.cursor(DIRECTOR)?, scan.through, Instant::now());
    for (seq, concerns) in scan.found.iter().filter(|(seq, _)| *seq > cursor) {
        hear(*seq, concerns.as_ref())?;
        if started.elapsed() > ACTING {
            through = *seq;
            break;
        }
    }
    if through > cursor {
        op.with(&permit).put(&CursorRow { worker: DIRECTOR.into(), seq: through })?;
    }
    let again = Troubles::of(op, DIRECTOR)?.next(op)?;
    Ok((through.max(cursor), again.map(|row| row.due_at)))
}
