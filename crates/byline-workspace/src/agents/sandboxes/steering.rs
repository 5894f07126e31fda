//! The messages that an unfinished run's asker has sent to its agent, as its runner takes them.

use byline_access::{ReadAction, WriteAction};
use byline_store::Scan;
use byline_store::tables::{RunRow, SandboxRow};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::{EntryId, RunId};

use crate::agents::sandboxes::follow_ups;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};

/// Those after the first `known`, each with its text unless it has been deleted.
pub fn messages(op: &Reading, id: RunId, known: usize) -> Result<Vec<(EntryId, Option<String>)>> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let ids = op.tx.require::<SandboxRow>(id)?.steering.into_iter().skip(known);
    ids.map(|id| Ok((id, follow_ups::text_of(op, id)?))).collect()
}

/// The agent takes no more, so each message that it was not given becomes a run of its own.
pub fn close(op: &Writing, id: RunId) -> Result<()> {
    let permit = op.authorize(WriteAction::RunSandboxes, WORKSPACE)?;
    let Some(mut sandbox) = op.tx.get::<SandboxRow>(id)?.filter(|row| row.takes_steering) else {
        return Ok(());
    };
    let RunRow { thread_id: thread, started_by, .. } = op.tx.require(id)?;
    let (after, kind) = (Some(started_by.seq()), Some(EntryKind::Steered));
    let mut given = Vec::new();
    for stored in op.tx.entries(Scan { thread: Some(thread), after, kind, ..Scan::default() }) {
        let Entry { envelope, payload } = stored?.parse()?;
        if envelope.stamp.via.id == id.to_string() {
            given.extend(payload.str("entryId").and_then(|id| id.parse::<EntryId>().ok()));
        }
    }
    let missed: Vec<_> = sandbox.steering.extract_if(.., |id| !given.contains(id)).collect();
    op.with(&permit).put(&SandboxRow { takes_steering: false, ..sandbox })?;
    for id in missed {
        let message = op.tx.entry(id)?.ok_or(Error::NotFound)?.parse()?;
        if message.payload.as_chat().is_some() {
            follow_ups::follow_up(op, thread, &message)?;
        }
    }
    Ok(())
}
