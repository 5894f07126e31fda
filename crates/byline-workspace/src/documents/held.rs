//! Held proposals: what a turn in a private thread proposes for something that others read.

use byline_access::{ArtifactFacts, AskedIn, Question, Resource, WriteAction, WritePermit};
use byline_core::audience::Audience;
use byline_store::Placement;
use byline_store::tables::ProposalRow;
use byline_types::api;
use byline_types::entry::Fact;

use crate::documents::kinds::RULE;
use crate::kernel::{Reading, Result, Writing, facts};
use crate::people::audiences;

/// Authorizes a proposal, and says whether it is held. Unheld, the gate would refuse such a one.
pub(super) fn authorize(op: &Reading, mut facts: ArtifactFacts) -> Result<(WritePermit, bool)> {
    let mut is_held = false;
    if let Some(asked_in @ AskedIn::Private(root)) = op.subject.asked_in() {
        let (overlap, _) = op.overlap(asked_in, &Resource::Artifact(facts.clone()))?;
        // Accepting a rule installs it, and every member reads an installed rule.
        is_held = !overlap.only_thread_reads || facts.kind == RULE;
        if is_held {
            facts = facts::held_in(op.tx, op.subject.authority(), facts, root)?;
        }
    }
    Ok((op.ask(Question::new(WriteAction::ProposeChange, &Resource::Artifact(facts)))?, is_held))
}

/// Makes it an ordinary proposal. The entry that says so names neither its thread nor a cause.
pub(super) fn release(op: &Writing, permit: &WritePermit, row: ProposalRow) -> Result<ProposalRow> {
    let released = Fact::ProposalReleased { proposal_id: row.id, name: row.name.clone() };
    let placement = Placement { about: Some(row.id.into()), ..Placement::default() };
    let (entry, _) = op.with(permit).append(placement, released.into())?;
    let row = ProposalRow { held: false, released_by: Some(entry), ..row };
    op.with(permit).put(&row)?;
    Ok(row)
}

/// Who cannot see it yet, and will see its change once it is released or accepted.
pub(super) fn discloses_to(op: &Reading, row: &ProposalRow) -> Result<api::Audience> {
    let now = op.audience(&op.resource(row.id)?)?;
    let then = match row.artifact_id.filter(|_| row.kind != RULE) {
        Some(artifact) => op.audience(&op.resource(artifact)?)?,
        None => Audience::Everyone.into(),
    };
    audiences::show(op, &then, |member| !now.includes(member))
}
