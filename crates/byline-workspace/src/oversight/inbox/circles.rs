//! Whose inboxes a proposal can be in. That is the same whoever looks, so it is worked out once, and
//! an inbox passes over other people's proposals at almost no cost. The gate decides on the rest.

use std::sync::Arc;

use byline_access::Resource;
use byline_core::authority::Authority;
use byline_store::WorkspaceKey;
use byline_store::tables::{ArtifactRow, GrantRow, PrincipalRow, ProposalRow};
use byline_types::api::{PrincipalKind, ProposalStatus, Role};
use byline_types::id::{PrincipalId, ProposalId};

use crate::documents::proposals;
use crate::kernel::cache::AccessCache;
use crate::kernel::{Error, Reading, Result, facts, membership};

#[derive(Clone)]
struct Circle {
    author: PrincipalId,
    /// Whoever asked the bot that wrote it.
    asker: Option<PrincipalId>,
    /// Who else may come to decide it. `None` is any member.
    deciders: Option<Arc<[PrincipalId]>>,
}

struct Circles(AccessCache<(WorkspaceKey, ProposalId), Circle>);

impl Default for Circles {
    fn default() -> Self {
        Self(AccessCache::new(50_000))
    }
}

fn circle(op: &Reading, id: ProposalId) -> Result<Circle> {
    op.shared.extension::<Circles>().0.get(op.tx, (op.caller.workspace, id), || work_out(op, id))
}

/// Whether a proposal is in the caller's inbox, if they can see it.
pub(super) fn concerns_caller(op: &Reading, row: &ProposalRow) -> Result<bool> {
    if row.status != ProposalStatus::Pending || !may_concern_caller(op, row.id)? {
        return Ok(false);
    }
    Ok(circle(op, row.id)?.asker == Some(op.principal().id)
        || proposals::waits_for_caller(op, row)?)
}

pub(super) fn may_concern_caller(op: &Reading, id: ProposalId) -> Result<bool> {
    let circle = circle(op, id)?;
    let caller = op.principal();
    let may_decide = caller.role >= Some(Role::Member)
        && caller.id != circle.author
        && circle.deciders.is_none_or(|deciders| deciders.contains(&caller.id));
    Ok(may_decide || circle.asker == Some(caller.id))
}

/// The person that a bot wrote a proposal for. `None` if no bot wrote it.
fn asker_of(op: &Reading, row: &ProposalRow) -> Result<Option<PrincipalId>> {
    if op.tx.require::<PrincipalRow>(row.author_id)?.kind != PrincipalKind::Bot {
        return Ok(None);
    }
    Ok(Some(op.tx.require::<PrincipalRow>(row.acting_for.unwrap_or(row.author_id))?.answerable()))
}

/// A bot's proposal is for its asker and its artifact's reviewers or, where none of them can decide
/// it, for the admins too. `None` if none of those can either, or if a person has released it.
fn routed_to(
    op: &Reading,
    row: &ProposalRow,
    asker: PrincipalId,
) -> Result<Option<Vec<PrincipalId>>> {
    if row.released_by.is_some() {
        return Ok(None);
    }
    let can_decide = |people: &[PrincipalId]| {
        people.iter().try_fold(false, |any, id| {
            Ok::<_, Error>(any || proposals::could_decide(op, *id, row)?)
        })
    };
    let artifact = row.artifact_id.map(|id| op.tx.require::<ArtifactRow>(id)).transpose()?;
    let reviewers = artifact.map(|artifact| artifact.reviewers).unwrap_or_default();
    let people = [vec![asker], membership::expanded(op.tx, reviewers)?].concat();
    if can_decide(&people)? {
        return Ok(Some(people));
    }
    let admins: Vec<_> = op.tx.all(PrincipalRow::admins())?.iter().map(|admin| admin.id).collect();
    Ok(can_decide(&admins)?.then(|| [people, admins].concat()))
}

fn work_out(op: &Reading, id: ProposalId) -> Result<Circle> {
    let row: ProposalRow = op.tx.require(id)?;
    let asker = asker_of(op, &row)?;
    let routed = asker.map(|asker| routed_to(op, &row, asker)).transpose()?.flatten();
    let deciders = match (routed, facts::resource(op.tx, &Authority::whole(row.author_id), id)?) {
        (Some(people), _) => Some(people),
        (_, Resource::Artifact(facts)) if !row.confined && !facts.reviewers.is_empty() => {
            Some(facts.reviewers)
        }
        (_, resource) => {
            let grantees = |on| {
                let holders = op.tx.picked(GrantRow::on(on), |grant| Some(grant.principal_id))?;
                membership::expanded(op.tx, holders)
            };
            resource.granted_through().pop().map(grantees).transpose()?
        }
    };
    Ok(Circle { author: row.author_id, asker, deciders: deciders.map(Into::into) })
}
