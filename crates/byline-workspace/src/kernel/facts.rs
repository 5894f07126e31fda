//! Gathers what the gate needs to know of the thing that is acted on.

use byline_access::{ArtifactFacts, HeldGrant, ProposalFacts, Resource, ThreadFacts};
use byline_core::authority::Authority;
use byline_store::Tx;
use byline_store::tables::{
    ArtifactRow, GrantRow, KindRow, PrincipalRow, ProposalRow, RuleVersionRow, SandboxRow,
    ThreadRow,
};
use byline_types::api::{GrantLevel, PrincipalKind, Role};
use byline_types::id::{PrincipalId, ResourceId, ThreadId};

use crate::kernel::error::{Error, Result};
use crate::kernel::{identity, membership};

/// What is acted on: something with an id, or the workspace itself.
#[derive(Clone, Copy)]
pub(crate) struct Target(pub Option<ResourceId>);

pub(crate) const WORKSPACE: Target = Target(None);

impl<Id: Into<ResourceId>> From<Id> for Target {
    fn from(id: Id) -> Self {
        Self(Some(id.into()))
    }
}

/// The facts about a resource, as they concern the principal of `who`.
pub(crate) fn resource(tx: &Tx, who: &Authority, target: impl Into<Target>) -> Result<Resource> {
    match target.into().0 {
        None => Ok(Resource::Workspace),
        Some(ResourceId::Principal(id)) => {
            let row: PrincipalRow = tx.get(id)?.ok_or(Error::NotFound)?;
            Ok(Resource::Member(identity::actor_of(tx, &row)?))
        }
        Some(ResourceId::Thread(id)) => {
            let row: ThreadRow = tx.get(id)?.ok_or(Error::NotFound)?;
            let sandbox = row.run_id.map(|run| tx.get::<SandboxRow>(run)).transpose()?.flatten();
            let beside = row.beside().map(|id| tx.require::<ThreadRow>(id)).transpose()?;
            Ok(Resource::Thread(ThreadFacts {
                archived: beside.map_or(row.archived, |channel| channel.archived),
                grant: grant(tx, who, row.grants_on())?,
                id,
                ancestors: row.ancestors,
                title: row.title,
                private: row.private,
                creator: row.created_by,
                members: row.members,
                environment: sandbox.map(|sandbox| sandbox.environment),
            }))
        }
        Some(ResourceId::Artifact(id)) => {
            artifact_facts(tx, who, &tx.get(id)?.ok_or(Error::NotFound)?).map(Resource::Artifact)
        }
        Some(ResourceId::Proposal(id)) => {
            proposal_facts(tx, who, &tx.get(id)?.ok_or(Error::NotFound)?).map(Resource::Artifact)
        }
        Some(other) => {
            Err(Error::invalid(format!("{other} is not something that access is decided on")))
        }
    }
}

fn grant(tx: &Tx, who: &Authority, on_private: Option<ResourceId>) -> Result<Option<HeldGrant>> {
    let Some(resource) = on_private else { return Ok(None) };
    let mut held = Vec::new();
    for holder in membership::with_groups(tx, who.principal)? {
        held.extend(tx.first(GrantRow::between(resource, holder).in_force(tx.now()))?);
    }
    let strength = |row: &GrantRow| (row.level, row.expires_at.is_none(), row.expires_at);
    let Some(row) = held.into_iter().max_by_key(strength) else { return Ok(None) };
    tx.note_expiry(row.expires_at);
    // A rule's run follows the version that it began with, which its granter may never have seen.
    if let Some((granted, followed)) = row.rule_version.zip(who.rule_version)
        && granted != followed
    {
        let source = |version| {
            tx.first(RuleVersionRow::at(who.principal, version))
                .map(|row| row.map(|row| row.source))
        };
        if source(granted)? != source(followed)? {
            return Ok(None);
        }
    }
    Ok(Some(HeldGrant { id: row.id, level: row.level, expires_at: row.expires_at }))
}

pub(crate) fn artifact_facts(tx: &Tx, who: &Authority, row: &ArtifactRow) -> Result<ArtifactFacts> {
    let private = row.grants_on();
    Ok(ArtifactFacts {
        id: Some(row.id),
        private: row.private,
        creator: row.created_by,
        reviewers: deciders(tx, row)?,
        grant: grant(tx, who, private)?,
        granted_through: private.into_iter().collect(),
        ..new_artifact_facts(tx, who, (&row.kind, &row.name), None)?
    })
}

/// Whether a person, or someone in a group, could change something now. It is private if its grants
/// are given.
pub(crate) fn can_edit(
    tx: &Tx,
    person: PrincipalId,
    grants_on: Option<ResourceId>,
) -> Result<bool> {
    let row: PrincipalRow = tx.require(person)?;
    if row.kind == PrincipalKind::Group {
        let members = membership::members_of(tx, person)?;
        return Ok(!members.is_empty() && !none_can_edit(tx, &members, grants_on)?);
    }
    let level = grant(tx, &Authority::whole(person), grants_on)?.map(|held| held.level);
    Ok(row.kind == PrincipalKind::Person
        && row.is_active()
        && row.role >= Some(Role::Member)
        && (grants_on.is_none() || level == Some(GrantLevel::Editor)))
}

/// Whether some are named to decide, and none of them can.
pub(crate) fn none_can_edit(
    tx: &Tx,
    people: &[PrincipalId],
    grants_on: Option<ResourceId>,
) -> Result<bool> {
    for person in people {
        if can_edit(tx, *person, grants_on)? {
            return Ok(false);
        }
    }
    Ok(!people.is_empty())
}

/// An artifact whose reviewers are all gone falls to the admins, and never to every member.
fn deciders(tx: &Tx, row: &ArtifactRow) -> Result<Vec<PrincipalId>> {
    Ok(match none_can_edit(tx, &row.reviewers, row.grants_on())? {
        true => tx.all(PrincipalRow::admins())?.iter().map(|admin| admin.id).collect(),
        false => membership::expanded(tx, row.reviewers.clone())?,
    })
}

/// An artifact that is yet to be made. Until it is, it is as private as the thread that it comes from.
pub(crate) fn new_artifact_facts(
    tx: &Tx,
    who: &Authority,
    (kind, name): (&str, &str),
    from: Option<&ThreadRow>,
) -> Result<ArtifactFacts> {
    let private_root = from.filter(|thread| thread.private).map(|thread| thread.root().into());
    Ok(ArtifactFacts {
        id: None,
        name: name.into(),
        kind: kind.into(),
        private: private_root.is_some(),
        creator: who.principal,
        reviewers: Vec::new(),
        proposals_only: tx.get::<KindRow>(kind.into())?.is_some_and(|kind| kind.proposals_only),
        grant: grant(tx, who, private_root)?,
        granted_through: private_root.into_iter().collect(),
        proposal: None,
    })
}

/// An artifact as a proposal that is confined to a private thread shows it: to that thread alone.
pub(crate) fn held_in(
    tx: &Tx,
    who: &Authority,
    facts: ArtifactFacts,
    root: ThreadId,
) -> Result<ArtifactFacts> {
    Ok(facts.held_in(root, grant(tx, who, Some(root.into()))?))
}

fn proposal_facts(tx: &Tx, who: &Authority, row: &ProposalRow) -> Result<ArtifactFacts> {
    let asker = row.acting_for.unwrap_or(row.author_id);
    let thread = || row.shown_in().map(|id| tx.require::<ThreadRow>(id)).transpose();
    let mut facts = match row.artifact_id {
        Some(id) => artifact_facts(tx, who, &tx.get(id)?.ok_or(Error::NotFound)?)?,
        None => ArtifactFacts {
            creator: asker,
            ..new_artifact_facts(tx, who, (&row.kind, &row.name), thread()?.as_ref())?
        },
    };
    if let Some(thread) = row.confined.then(thread).transpose()?.flatten() {
        facts = held_in(tx, who, facts, thread.root())?;
    }
    let proposal = Some(ProposalFacts { id: row.id, author: row.author_id, asker });
    Ok(ArtifactFacts { proposal, ..facts })
}
