//! A member's deleting a message. Its versions are erased at once, at about the cost of a post. The
//! search for copies, and the cleaning of the database's files, follow for many deletions together.

use byline_access::{Owned, ReadAction, WriteAction};
use byline_store::Query;
use byline_store::tables::{DeletionRow, PrincipalRow, RunRow, SandboxJob, SandboxRow};
use byline_types::api::{Nothing, Order, PrincipalKind};
use byline_types::entry::{EntryKind, Stamp};
use byline_types::id::EntryId;

use super::copies::Traces;
use super::entries::erase_from_rule_runs;
use super::erasing::{self, Erasing};
use super::work;
use crate::conversation::{entries, messages};
use crate::documents::indexing;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Result, Workspaces, Writing};

const SWEPT_AT_ONCE: usize = 200;

pub fn delete(op: &Writing, id: EntryId, _: Nothing) -> Result<()> {
    let stored = entries::visible(op, id)?;
    if stored.kind() == EntryKind::Erased {
        return Ok(());
    }
    let (entry, thread_id) = messages::as_posted(&stored)?;
    let Stamp { author_id, acting_for, .. } = entry.stamp;
    let is_for_caller = acting_for == Some(op.author())
        && op.tx.require::<PrincipalRow>(author_id)?.kind == PrincipalKind::Bot;
    let owner = if is_for_caller { op.author() } else { author_id };
    let permit =
        op.authorize_owned(WriteAction::DeleteMessage, thread_id, (Owned::Message, owner))?;
    let (erasing, traces) =
        (Erasing::deleting(op, &permit, thread_id)?, erasing::words_of(op, &entry)?);
    erasing.entry(&stored)?;
    let row = DeletionRow { seq: op.tx.head(), thread_id, deleted_by: owner, traces };
    Ok(op.with(&erasing.permit).insert(&row)?)
}

/// Erases the copies of some deleted messages. Says whether there were any to see to.
pub async fn sweep(workspaces: &Workspaces, system: &Caller) -> Result<bool> {
    let finding = workspaces.read(system, |op| {
        op.authorize(ReadAction::FindWork, WORKSPACE)?;
        Ok(op.tx.select(Query::<DeletionRow>::every(), Order::Oldest, SWEPT_AT_ONCE)?)
    });
    let mut rows = finding.await?;
    let Some(last) = rows.last() else { return Ok(false) };
    if indexing::purge(workspaces, system, last.seq).await? {
        rows.sort_by_key(|row| row.thread_id);
        for in_one_thread in rows.chunk_by(|one, next| one.thread_id == next.thread_id) {
            let rows = in_one_thread.to_vec();
            workspaces.write(system, move |op| sweep_thread(op, &rows)).await?;
        }
    }
    Ok(true)
}

fn sweep_thread(op: &Writing, rows: &[DeletionRow]) -> Result<()> {
    let (permit, thread) = (op.authorize(WriteAction::SweepCopies, WORKSPACE)?, rows[0].thread_id);
    let erasing = Erasing::deleting(op, &permit, thread)?;
    let words: Vec<_> = rows.iter().map(|row| row.traces.clone()).collect();
    let traces = Traces::of(&words);
    for run in op.tx.all(RunRow::around(thread))? {
        let job = op.tx.get::<SandboxRow>(run.id)?.map(|sandbox| sandbox.job);
        if words.iter().any(|one| job == Some(SandboxJob::FollowUp(one.id))) {
            work::erase_task(&erasing, &run)?;
        } else if rows.iter().any(|row| row.deleted_by == run.authority.principal) {
            work::erase_report(&erasing, &run, &traces, &[])?;
        }
        work::erase_corrections(&erasing, &run, &words, &traces)?;
    }
    work::erase_from_calls(&erasing, thread, &traces)?;
    erase_from_rule_runs(&erasing, &words, &traces)?;
    erasing.copies(&traces)?;
    rows.iter().try_for_each(|row| op.with(&erasing.permit).delete(row))?;
    Ok(op.with(&erasing.permit).purge_files()?)
}
