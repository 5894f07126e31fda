//! Gathers what the gate needs to know of the thing that is acted on.

use byline_access::{ArtifactFacts, HeldGrant, ProposalFacts, Resource, ThreadFacts};
use byline_store::Tx;
use byline_store::tables::{ArtifactRow, GrantRow, KindRow, PrincipalRow, ProposalRow, ThreadRow};
use byline_types::id::{PrincipalId, ResourceId};

use crate::kernel::error::{Error, Result};
use crate::kernel::identity;

/// What is acted on: something with an id, or the workspace itself.
#[derive(Clone, Copy)]
pub(crate) struct Target(pub Option<ResourceId>);

pub(crate) const WORKSPACE: Target = Target(None);

impl<Id: Into<ResourceId>> From<Id> for Target {
    fn from(id: Id) -> Self {
        Self(Some(id.into()))
    }
}

/// The facts about a resource, as they concern `principal`.
pub(crate) fn resource(
    tx: &Tx,
    principal: PrincipalId,
    target: impl Into<Target>,
) -> Result<Resource> {
    let artifact = |id| artifact_facts(tx, principal, &tx.get(id)?.ok_or(Error::NotFound)?);
    match target.into().0 {
        None => Ok(Resource::Workspace),
        Some(ResourceId::Principal(id)) => {
            let row: PrincipalRow = tx.get(id)?.ok_or(Error::NotFound)?;
            Ok(Resource::Member(identity::actor_of(tx, &row)?))
        }
        Some(ResourceId::Thread(id)) => {
            let row: ThreadRow = tx.get(id)?.ok_or(Error::NotFound)?;
            Ok(Resource::Thread(ThreadFacts {
                grant: grant(tx, principal, row.private.then(|| row.root().into()))?,
                id,
                ancestors: row.ancestors,
                title: row.title,
                private: row.private,
                creator: row.created_by,
            }))
        }
        Some(ResourceId::Artifact(id)) => artifact(id).map(Resource::Artifact),
        Some(ResourceId::Proposal(id)) => {
            let row: ProposalRow = tx.get(id)?.ok_or(Error::NotFound)?;
            let asker = row.acting_for.unwrap_or(row.author_id);
            let subject = match row.artifact_id {
                Some(id) => artifact(id)?,
                None => {
                    let thread = row.thread_id.map(|id| tx.require(id)).transpose()?;
                    ArtifactFacts {
                        creator: asker,
                        ..new_artifact_facts(
                            tx,
                            principal,
                            (&row.kind, &row.name),
                            thread.as_ref(),
                        )?
                    }
                }
            };
            let proposal = Some(ProposalFacts { id, author: row.author_id, asker });
            Ok(Resource::Artifact(ArtifactFacts { proposal, ..subject }))
        }
        Some(other) => {
            Err(Error::invalid(format!("{other} is not something that access is decided on")))
        }
    }
}

fn grant(
    tx: &Tx,
    principal: PrincipalId,
    on_private: Option<ResourceId>,
) -> Result<Option<HeldGrant>> {
    let Some(resource) = on_private else { return Ok(None) };
    let row = tx.first(GrantRow::between(resource, principal).unexpired(tx.now()))?;
    Ok(row.map(|row| HeldGrant { id: row.id, level: row.level, expires_at: row.expires_at }))
}

pub(crate) fn artifact_facts(
    tx: &Tx,
    principal: PrincipalId,
    row: &ArtifactRow,
) -> Result<ArtifactFacts> {
    Ok(ArtifactFacts {
        id: Some(row.id),
        private: row.private,
        creator: row.created_by,
        reviewers: row.reviewers.clone(),
        grant: grant(tx, principal, row.private.then_some(row.id.into()))?,
        ..new_artifact_facts(tx, principal, (&row.kind, &row.name), None)?
    })
}

/// An artifact that is yet to be made. Until it is, it is as private as the thread that it comes from.
pub(crate) fn new_artifact_facts(
    tx: &Tx,
    principal: PrincipalId,
    (kind, name): (&str, &str),
    from: Option<&ThreadRow>,
) -> Result<ArtifactFacts> {
    let private_root = from.filter(|thread| thread.private).map(|thread| thread.root().into());
    Ok(ArtifactFacts {
        id: None,
        name: name.into(),
        kind: kind.into(),
        private: private_root.is_some(),
        creator: principal,
        reviewers: Vec::new(),
        proposals_only: tx.get::<KindRow>(kind.into())?.is_some_and(|kind| kind.proposals_only),
        grant: grant(tx, principal, private_root)?,
        proposal: None,
    })
}
