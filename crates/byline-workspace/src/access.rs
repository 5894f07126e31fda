//! Gathers the facts that the gate needs, and remembers its answers for as long as they hold.

use std::hash::Hash;

use byline_access::{
    Action, ArtifactFacts, Gate, HeldGrant, Permit, ProposalFacts, Question, Refusal, Resource,
    ThreadFacts,
};
use byline_core::authority::Authority;
use byline_store::tables::{
    ArtifactRow, CredentialRow, GrantRow, KindRow, PrincipalRow, ProposalRow, ThreadRow,
};
use byline_store::{AccessVersion, StoredEntry, Tx};
use byline_types::Timestamp;
use byline_types::id::{PrincipalId, ResourceId, ThreadId};

use crate::{Error, Reading, Result, identity};

/// A cache whose values last while the access version stands and no expiry has passed.
pub(crate) struct AccessCache<K, V>(
    quick_cache::sync::Cache<K, (V, AccessVersion, Option<Timestamp>)>,
);

impl<K: Eq + Hash, V: Clone> AccessCache<K, V> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self(quick_cache::sync::Cache::new(capacity))
    }

    pub(crate) fn get(&self, key: &K, access: Option<AccessVersion>, now: Timestamp) -> Option<V> {
        let (value, version, until) = self.0.get(key)?;
        (Some(version) == access && until.is_none_or(|until| now < until)).then_some(value)
    }

    pub(crate) fn insert(
        &self,
        key: K,
        value: V,
        access: Option<AccessVersion>,
        until: Option<Timestamp>,
    ) {
        if let Some(version) = access {
            self.0.insert(key, (value, version, until));
        }
    }
}

#[derive(Clone)]
pub(crate) struct Decision {
    pub answer: Result<Permit, Box<Refusal>>,
    pub until: Option<Timestamp>,
}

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

impl Reading<'_, '_> {
    pub(crate) fn resource(&self, target: impl Into<Target>) -> Result<Resource> {
        resource(self.tx, self.principal().id, target)
    }

    pub(crate) fn decide(&self, action: Action, target: impl Into<Target>) -> Result<Decision> {
        let target = target.into();
        let key = self.caller_key.map(|who| (self.caller.workspace, who, action, target.0));
        let access = self.tx.access_version();
        if let Some(known) = key.and_then(|key| self.shared.decisions.get(&key, access, self.now()))
        {
            return Ok(known);
        }
        let resource = self.resource(target)?;
        let answer = self.gate()?.authorize(&self.subject, Question::new(action, &resource));
        let decision = Decision { answer, until: Gate::holds_until(&self.subject, &resource) };
        if let Some(key) = key {
            self.shared.decisions.insert(key, decision.clone(), access, decision.until);
        }
        Ok(decision)
    }

    pub(crate) fn authorize(&self, action: Action, target: impl Into<Target>) -> Result<Permit> {
        Ok(self.decide(action, target)?.answer?)
    }

    /// Authorizes a question that is about more than an action and a resource.
    pub(crate) fn ask(&self, question: Question<'_>) -> Result<Permit> {
        Ok(self.gate()?.authorize(&self.subject, question)?)
    }

    /// The facts about a resource, or a refusal as if it were absent.
    pub(crate) fn visible(&self, target: impl Into<Target>) -> Result<Resource> {
        let resource = self.resource(target)?;
        if let Some(seeing) = resource.seen_by() {
            self.ask(Question::new(seeing, &resource))?;
        }
        Ok(resource)
    }

    /// For choosing what to show. A no is not a refusal, and is not audited.
    pub(crate) fn may(&self, action: Action, target: impl Into<Target>) -> Result<bool> {
        Ok(self.decide(action, target)?.answer.is_ok())
    }

    /// A thread's id, unless the caller is not to know of that thread.
    pub(crate) fn if_open(&self, thread: Option<ThreadId>) -> Result<Option<ThreadId>> {
        Ok(match thread {
            Some(id) if self.may(Action::Open, id)? => thread,
            _ => None,
        })
    }

    /// Whether an authority other than the caller's would be allowed something now.
    pub(crate) fn would_allow(
        &self,
        authority: &Authority,
        action: Action,
        target: impl Into<Target>,
    ) -> Result<bool> {
        let resource = resource(self.tx, authority.principal, target)?;
        Ok(self.would_refuse(authority, Question::new(action, &resource))?.is_none())
    }

    /// Why an authority other than the caller's would be refused, if it would.
    pub(crate) fn would_refuse(
        &self,
        authority: &Authority,
        question: Question<'_>,
    ) -> Result<Option<String>> {
        let Some(subject) = identity::hypothetical(self.tx, authority)? else {
            return Ok(Some("their key or their membership has ended".into()));
        };
        let verdict = self.gate()?.explain(&subject, question);
        let reason = verdict.reasons.into_iter().next().map(|reason| reason.text);
        Ok(reason.filter(|_| !verdict.allowed))
    }

    /// Whether the caller can see every one of these.
    pub(crate) fn sees_all(&self, resources: &[ResourceId]) -> Result<bool> {
        resources.iter().try_fold(true, |all, id| Ok(all && self.sees_about(*id)?))
    }

    /// An entry is visible to those who can see both its thread and what it is about.
    pub(crate) fn sees(&self, entry: &StoredEntry) -> Result<bool> {
        Ok(match (entry.thread, entry.about) {
            (Some(thread), None) => self.may(Action::Open, thread)?,
            (Some(thread), Some(about)) => {
                self.may(Action::Open, thread)? && self.sees_about(about)?
            }
            (None, Some(about)) => self.sees_about(about)?,
            (None, None) => self.may(Action::ReadAudit, WORKSPACE)?,
        })
    }

    fn sees_about(&self, about: ResourceId) -> Result<bool> {
        match about {
            ResourceId::Thread(id) => self.may(Action::Open, id),
            ResourceId::Artifact(_) | ResourceId::Proposal(_) => {
                self.may(Action::ReadArtifacts, about)
            }
            ResourceId::Entry(id) => {
                self.tx.entry(id)?.map_or(Ok(false), |entry| self.sees(&entry))
            }
            ResourceId::Principal(_) => self.may(Action::ListMembers, WORKSPACE),
            ResourceId::Credential(id) => {
                self.may(Action::ListKeys, self.tx.require::<CredentialRow>(id)?.principal_id)
            }
            _ => self.may(Action::ReadAudit, WORKSPACE),
        }
    }
}
