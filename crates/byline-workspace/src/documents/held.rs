//! Held proposals: what a turn in a private thread proposes for something that others read.

use byline_access::{ArtifactFacts, AskedIn, Question, Resource, WriteAction, WritePermit};
use byline_core::audience::Audience;
use byline_store::Placement;
use byline_store::tables::ProposalRow;
use byline_types::api;
use byline_types::entry::Fact;

use crate::documents::kinds::RULE;
use crate::kernel::{Reading, Result, Writing, facts, identity};
use crate::people::audiences;

/// Authorizes a proposal, and says whether it is confined to the private thread that it comes from.
/// Even one for that thread's own document is, since the document may gain readers later.
pub(super) fn authorize(op: &Reading, facts: ArtifactFacts) -> Result<(WritePermit, bool)> {
    let (facts, confined) = match op.subject.asked_in() {
        Some(AskedIn::Private(root)) => {
            (facts::held_in(op.tx, op.subject.authority(), facts, root)?, true)
        }
        _ => (facts, false),
    };
    Ok((op.ask(Question::new(WriteAction::ProposeChange, &Resource::Artifact(facts)))?, confined))
}

/// Whether its change would reach anyone who cannot see it now.
pub(super) fn is_held(op: &Reading, row: &ProposalRow) -> Result<bool> {
    let Some(thread) = row.thread_id.filter(|_| row.confined) else { return Ok(false) };
    Ok(match row.artifact_id {
        // Accepting a rule installs it, and every member reads an installed rule.
        _ if row.kind == RULE => true,
        Some(artifact) => {
            let asked_in = identity::asked_in(op.tx, thread)?;
            !op.overlap(asked_in, &op.resource(artifact)?)?.only_thread_reads
        }
        None => false,
    })
}

/// Makes it an ordinary proposal. The entry that says so names neither its thread nor a cause.
pub(super) fn release(op: &Writing, permit: &WritePermit, row: ProposalRow) -> Result<ProposalRow> {
    let released = Fact::ProposalReleased { proposal_id: row.id, name: row.name.clone() };
    let placement = Placement { about: Some(row.id.into()), ..Placement::default() };
    let (entry, _) = op.with(permit).append(placement, released.into())?;
    let row = ProposalRow { confined: false, released_by: Some(entry), ..row };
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
