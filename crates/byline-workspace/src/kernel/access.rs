//! Asks the gate for an operation, and remembers its answers for as long as they hold.

use byline_access::{
    Action, Gate, Owned, Permit, Question, ReadAction, Resource, Subject, Verdict,
};
use byline_core::authority::Authority;
use byline_store::tables::{CredentialRow, GuardrailRow, RunRow, TurnRow};
use byline_store::{Query, StoredEntry};
use byline_types::api::PrincipalKind;
use byline_types::id::{PrincipalId, ResourceId, ThreadId};

use crate::kernel::cache::{Decision, Grounded};
use crate::kernel::error::Result;
use crate::kernel::facts::{self, Target, WORKSPACE};
use crate::kernel::identity;
use crate::kernel::operation::Reading;
use crate::kernel::shared::GateAction;

impl Reading<'_, '_> {
    /// The gate, with this workspace's guardrails.
    pub(crate) fn gate(&self) -> Result<Gate> {
        let shared = self.shared;
        shared.gate_of.get(self.tx, self.caller.workspace, || {
            let rows = self.tx.all(Query::<GuardrailRow>::every())?;
            let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
            let compile =
                || shared.gate.with_guardrails(rows.iter().map(|row| (&*row.name, &*row.policy)));
            Ok(shared.gates.get_or_insert_with(&ids, compile)?)
        })
    }

    /// Whose grants open private things to the caller, unless nothing is closed to it.
    pub(crate) fn grantee(&self) -> Option<PrincipalId> {
        Some(self.subject.authority().principal)
            .filter(|_| self.principal().kind != PrincipalKind::System)
    }

    pub(crate) fn resource(&self, target: impl Into<Target>) -> Result<Resource> {
        facts::resource(self.tx, self.subject.authority(), target)
    }

    /// Adds what the gate needs to know of a turn's audience.
    fn with_overlap<'q, A>(
        &self,
        subject: &Subject,
        question: Question<'q, A>,
    ) -> Result<Question<'q, A>> {
        let overlap = subject.asked_in().map(|asked_in| self.overlap(asked_in, question.resource));
        Ok(Question { overlap: overlap.transpose()?.or(question.overlap), ..question })
    }

    /// The gate's answer for any subject. It allows nothing, and is not audited.
    pub(crate) fn verdict(
        &self,
        subject: &Subject,
        question: Question<'_, impl Into<Action>>,
    ) -> Result<Verdict> {
        Ok(self.gate()?.explain(subject, self.with_overlap(subject, question)?))
    }

    pub(crate) fn decide<A: GateAction>(
        &self,
        action: A,
        target: impl Into<Target>,
    ) -> Result<Grounded<Decision<A>>> {
        self.decide_owned(action, target.into(), None)
    }

    fn decide_owned<A: GateAction>(
        &self,
        action: A,
        target: Target,
        owned: Option<(Owned, PrincipalId)>,
    ) -> Result<Grounded<Decision<A>>> {
        // A write that has changed its own caller goes on with the subject that it began with.
        let is_current =
            || self.subject_grounds.as_ref().is_some_and(|grounds| self.tx.rest_on(grounds));
        let key = self.caller_key.filter(|_| is_current());
        let key = key.map(|who| (self.caller.workspace, who, action, target.0, owned));
        A::decisions(self.shared).grounded(self.tx, key, || {
            if !is_current() {
                self.tx.spoil_recording();
            }
            let resource = self.resource(target)?;
            let question = Question { owned, ..Question::new(action, &resource) };
            Ok(self.gate()?.authorize(&self.subject, self.with_overlap(&self.subject, question)?))
        })
    }

    pub(crate) fn authorize<A: GateAction>(
        &self,
        action: A,
        target: impl Into<Target>,
    ) -> Result<Permit<A>> {
        Ok(self.decide(action, target)?.0?)
    }

    /// Authorizes a question that is about more than an action and a resource.
    pub(crate) fn ask<A: GateAction>(&self, question: Question<'_, A>) -> Result<Permit<A>> {
        let question = self.with_overlap(&self.subject, question)?;
        Ok(self.gate()?.authorize(&self.subject, question)?)
    }

    /// Authorizes an action on something that belongs to one principal.
    pub(crate) fn authorize_owned<A: GateAction>(
        &self,
        action: A,
        target: impl Into<Target>,
        owned: (Owned, PrincipalId),
    ) -> Result<Permit<A>> {
        Ok(self.decide_owned(action, target.into(), Some(owned))?.0?)
    }

    /// The same, where a no is not a refusal.
    pub(crate) fn may_use(
        &self,
        action: impl GateAction,
        target: impl Into<Target>,
        owned: (Owned, PrincipalId),
    ) -> Result<bool> {
        Ok(self.decide_owned(action, target.into(), Some(owned))?.0.is_ok())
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
    pub(crate) fn may(&self, action: impl GateAction, target: impl Into<Target>) -> Result<bool> {
        Ok(self.decide(action, target)?.0.is_ok())
    }

    /// A thread's id, unless the caller is not to know of that thread.
    pub(crate) fn if_open(&self, thread: Option<ThreadId>) -> Result<Option<ThreadId>> {
        Ok(match thread {
            Some(id) if self.may(ReadAction::Open, id)? => thread,
            _ => None,
        })
    }

    /// Whether an authority other than the caller's would be allowed something now.
    pub(crate) fn would_allow(
        &self,
        authority: &Authority,
        action: impl GateAction,
        target: impl Into<Target>,
    ) -> Result<bool> {
        let resource = facts::resource(self.tx, authority, target)?;
        Ok(self.would_refuse(authority, Question::new(action, &resource))?.is_none())
    }

    /// Why an authority other than the caller's would be refused, if it would.
    pub(crate) fn would_refuse(
        &self,
        authority: &Authority,
        question: Question<'_, impl GateAction>,
    ) -> Result<Option<String>> {
        let Some(subject) = identity::hypothetical(self.tx, authority, None)? else {
            return Ok(Some("their key or their membership has ended".into()));
        };
        let verdict = self.verdict(&subject, question)?;
        let reason = verdict.reasons.into_iter().next().map(|reason| reason.text);
        Ok(reason.filter(|_| !verdict.allowed))
    }

    /// Whether the caller can see every one of these.
    pub(crate) fn sees_all(&self, resources: &[ResourceId]) -> Result<bool> {
        resources.iter().try_fold(true, |all, id| Ok(all && self.sees_about(*id)?))
    }

    /// An entry is visible to those who can see both its thread and what it is about.
    pub(crate) fn sees(&self, entry: &StoredEntry) -> Result<bool> {
        Ok(match (entry.thread, entry.about.filter(|_| entry.shown_by().is_none())) {
            (Some(thread), None) => self.may(ReadAction::Open, thread)?,
            (Some(thread), Some(about)) => {
                self.may(ReadAction::Open, thread)? && self.sees_about(about)?
            }
            (None, Some(about)) => self.sees_about(about)?,
            (None, None) => self.may(ReadAction::ReadAudit, WORKSPACE)?,
        })
    }

    fn sees_about(&self, about: ResourceId) -> Result<bool> {
        match about {
            ResourceId::Thread(id) => self.may(ReadAction::Open, id),
            ResourceId::Artifact(_) | ResourceId::Proposal(_) => {
                self.may(ReadAction::ReadArtifacts, about)
            }
            ResourceId::Entry(id) => {
                self.tx.entry(id)?.map_or(Ok(false), |entry| self.sees(&entry))
            }
            ResourceId::Run(id) => {
                self.may(ReadAction::Open, self.tx.require::<RunRow>(id)?.thread_id)
            }
            ResourceId::Turn(id) => {
                self.may(ReadAction::Open, self.tx.require::<TurnRow>(id)?.thread_id)
            }
            ResourceId::Principal(_) => self.may(ReadAction::ListMembers, WORKSPACE),
            ResourceId::Credential(id) => {
                self.may(ReadAction::ListKeys, self.tx.require::<CredentialRow>(id)?.principal_id)
            }
            _ => self.may(ReadAction::ReadAudit, WORKSPACE),
        }
    }
}
