//! Chains of work: what an entry passes on to whatever it sets off, and where a chain must stop.

use std::time::Duration;

use byline_access::WritePermit;
use byline_core::authority::{Authority, Reach};
use byline_store::Placement;
use byline_store::tables::{DepthNoticeRow, PrincipalRow, RuleRunRow, RunRow, SandboxRow, TurnRow};
use byline_types::entry::{Chat, Entry, ViaKind};
use byline_types::id::{EntryId, RuleRunId, ThreadId, TurnId};
use byline_types::limits;
use byline_types::time::MINUTE;

use crate::kernel::{Reading, Result, Writing, identity};

/// An outside bot's message counts as following from a request that it had this recently.
const MEMORY: Duration = MINUTE.saturating_mul(10);

/// An authority, and the entry at the head of its chain.
pub(crate) type Cause = (Authority, EntryId);

pub(crate) fn deeper(authority: Authority) -> Authority {
    Authority { depth: authority.depth + 1, ..authority }
}

/// What an entry passes on. Byline's own entries pass on nothing.
pub(crate) fn behind(op: &Reading, entry: &Entry) -> Result<Option<Cause>> {
    let (via, author) = (&entry.stamp.via, entry.stamp.author_id);
    let is_outside_bot =
        || op.tx.require::<PrincipalRow>(author).map(|row| row.keeper_id.is_some());
    Ok(Some(match via.kind {
        ViaKind::Session => (Authority::whole(author), entry.id),
        ViaKind::Key => {
            let own = identity::of_key(op.tx, op.tx.require(via.id.parse()?)?)?;
            if is_outside_bot()? {
                continued_by_outside_bot(op, entry, own)?
            } else {
                (own, entry.id)
            }
        }
        ViaKind::Run => {
            let run: RunRow = op.tx.require(via.id.parse()?)?;
            let root = root_of(op, &run)?;
            let authority = Authority { reach: Reach::Run(run.thread_id), ..run.authority };
            match is_outside_bot()? {
                true => continued_by_outside_bot(op, entry, authority)?,
                false => (deeper(authority), root),
            }
        }
        ViaKind::Runtime => match (via.id.parse::<TurnId>(), via.id.parse::<RuleRunId>()) {
            (Ok(id), _) => {
                op.tx.require(id).map(|turn: TurnRow| (deeper(turn.authority), turn.root_id))?
            }
            (_, Ok(id)) => {
                op.tx.require(id).map(|run: RuleRunRow| (deeper(run.authority), run.root_id))?
            }
            _ => return Ok(None),
        },
        _ => return Ok(None),
    }))
}

pub(crate) fn root_of(op: &Reading, run: &RunRow) -> Result<EntryId> {
    Ok(op.tx.get::<SandboxRow>(run.id)?.map_or(run.started_by, |sandbox| sandbox.root_id))
}

/// An outside bot brings its own authority, but not a fresh depth: that goes on from the request
/// that it last had, whether or not it answers through the reply route.
fn continued_by_outside_bot(op: &Reading, entry: &Entry, own: Authority) -> Result<Cause> {
    let recent = || TurnRow::put_to(entry.stamp.author_id, entry.ts - MEMORY, entry.id);
    let answered = entry
        .cause_id
        .map(|cause| op.tx.first(TurnRow::asked_by(cause).for_bot(entry.stamp.author_id)));
    let here = entry.thread_id.map(|thread| op.tx.last(recent().in_thread(thread)));
    let request =
        answered.transpose()?.flatten().or(here.transpose()?.flatten()).or(op.tx.last(recent())?);
    let (depth, root) =
        request.map_or((0, entry.id), |request| (request.authority.depth, request.root_id));
    Ok((Authority { depth: own.depth.max(depth) + 1, ..own }, root))
}

/// The depth of work that an entry sets off, and the head of its chain. One of Byline's own
/// entries is a step further on than its cause.
pub(crate) fn depth_after(op: &Reading, entry: &Entry) -> Result<(u32, EntryId)> {
    let mut entry = entry.clone();
    for steps in 0..limits::DEPTH {
        if let Some((authority, root)) = behind(op, &entry)? {
            return Ok((authority.depth + steps, root));
        }
        match entry.cause_id.map(|id| op.tx.entry(id)).transpose()?.flatten() {
            Some(cause) => entry = cause.parse()?,
            None => return Ok((steps + 1, entry.id)),
        }
    }
    Ok((limits::DEPTH, entry.id))
}

/// One notice for each chain, however many of its branches reach the limit. `op` is the system's.
pub(crate) fn note_the_limit(
    op: &Writing,
    permit: &WritePermit,
    root_id: EntryId,
    (thread, cause): (ThreadId, EntryId),
) -> Result<()> {
    if op.tx.get::<DepthNoticeRow>(root_id)?.is_some() {
        return Ok(());
    }
    op.with(permit).insert(&DepthNoticeRow { root_id })?;
    let text = format!(
        "Bots and rules have reached the depth limit of {} steps with no person in between, so they stop here.",
        limits::DEPTH
    );
    let placement = Placement { thread: Some(thread), about: None, cause: Some(cause) };
    let notice = Chat { text, notice: true, ..Chat::default() };
    Ok(op.with(permit).append(placement, notice.into()).map(drop)?)
}
