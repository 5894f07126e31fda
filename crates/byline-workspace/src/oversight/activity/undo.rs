//! Undoing all that a turn has changed, with the rights and under the name of whoever undoes it.

use std::collections::BTreeMap;

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{RevisionRow, TurnRow};
use byline_types::api::{Nothing, ProposalStatus, UndoneTurn, Version};
use byline_types::id::{ArtifactId, TurnId};

use super::effects::{self, Effects};
use crate::documents::{artifacts, proposals};
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

pub fn undo(op: &Writing, id: TurnId, _: Nothing) -> Result<UndoneTurn> {
    let turn: TurnRow = op.find(id)?;
    op.authorize(ReadAction::Open, turn.thread_id)?;
    op.authorize(ReadAction::ReadActivity, turn.asker_id)?;
    if !turn.status.is_settled() {
        return Err(Error::conflict(
            "turn_unfinished",
            "this turn is still at work; stop it first",
        ));
    }
    let reading = move |op: &Reading| effects::of_turn(op, &turn);
    let found = op.prepared(Name::of("effects"), reading, |_| Ok(true))?;
    let Effects { calls, changes, .. } = &*found;

    let (mut undone, mut edited) =
        (UndoneTurn::default(), BTreeMap::<ArtifactId, Vec<Version>>::new());
    for found in changes {
        // Which changes it made is settled, but not what has become of them.
        let stored = op.tx.entry(found.entry_id)?.ok_or(Error::NotFound)?;
        let Some(change) = effects::change(op, &stored)? else { continue };
        if let (Some(id), Some(ProposalStatus::Pending)) =
            (change.proposal_id, change.proposal_status)
        {
            match op.may(WriteAction::WithdrawProposal, id)? {
                true => undone.withdrawn.push(proposals::withdraw(op, id, Nothing {})?.id),
                false => undone.left_pending.push(id),
            }
        }
        // An artifact that it created goes as a whole, with its edits.
        if let Some((id, version)) = change.artifact_id.zip(change.version)
            && (!change.undone || version == 1)
        {
            edited.entry(id).or_default().push(version);
        }
    }
    for (id, versions) in edited {
        if !versions.contains(&1) {
            undone.reverted.push(artifacts::revert_all(op, id, versions)?);
            continue;
        }
        let row = artifacts::readable(op, id)?;
        let is_others = |later: RevisionRow| (!versions.contains(&later.version)).then_some(());
        match (row.archived, op.tx.picked(RevisionRow::of(id, 1), is_others)?.is_empty()) {
            (true, _) => {}
            (false, true) => undone.archived.push(artifacts::archive(op, id, Nothing {})?),
            (false, false) => undone.kept.push(artifacts::show_latest(op, row)?),
        }
    }
    undone.not_undone = calls.iter().filter(|call| call.irreversible).cloned().collect();
    Ok(undone)
}
