//! The gate: the one place that says yes or no.

use std::sync::Arc;

use byline_types::Timestamp;
use byline_types::api::{Reason, Role, Tool};
use byline_types::entry::{Stamp, ViaKind};
use byline_types::id::ResourceId;

use crate::cedar::Policies;
use crate::{Action, Resource, Subject, guardrail};

/// What is asked of the gate.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    pub action: Action,
    pub resource: &'a Resource,
    /// The role that is being given out, if one is.
    pub role: Option<Role>,
    /// Whether what is being given out goes beyond what the caller holds.
    pub widens: bool,
    /// The tool that is being called, if one is.
    pub tool: Option<Tool>,
    /// The environment of a run, or the destination of a request.
    pub named: Option<&'a str>,
    /// Whether an approval names the principal, or their role.
    pub approver: bool,
}

impl<'a> Question<'a> {
    pub fn new(action: Action, resource: &'a Resource) -> Self {
        Self {
            action,
            resource,
            role: None,
            widens: false,
            tool: None,
            named: None,
            approver: false,
        }
    }
}

/// Proof that the gate allowed a write. The store writes nothing without one, and stamps each
/// entry from it.
#[derive(Clone, Debug)]
pub struct Permit {
    subject: Arc<Subject>,
    action: Action,
}

impl Permit {
    pub fn stamp(&self) -> &Stamp {
        self.subject.stamp()
    }

    pub fn action(&self) -> Action {
        self.action
    }
}

/// A decision, with the policies that made it.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub allowed: bool,
    /// Never empty: where no policy speaks, the default does.
    pub reasons: Vec<Reason>,
}

/// The gate's no.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{action} is refused: {}", reason.text)]
pub struct Refusal {
    pub stamp: Stamp,
    pub action: Action,
    pub resource: Option<ResourceId>,
    pub reason: Reason,
    /// The caller may not see the resource, and must be answered as if it were absent.
    pub hidden: bool,
}

/// A policy that does not parse, or does not fit the schema.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(pub(crate) String);

#[derive(Clone)]
pub struct Gate {
    built_in: Arc<Policies>,
    /// The built-in policies, and a workspace's guardrails.
    guarded: Arc<Policies>,
}

impl Gate {
    pub fn new() -> Result<Self, PolicyError> {
        let built_in = Arc::new(Policies::built_in()?);
        Ok(Self { guarded: Arc::clone(&built_in), built_in })
    }

    /// This gate, with a workspace's guardrails: each a name and its Cedar text.
    pub fn with_guardrails<'a>(
        &self,
        guardrails: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, PolicyError> {
        let mut guarded = Policies::clone(&self.built_in);
        for (name, text) in guardrails {
            guardrail::add(&mut guarded, name, text)?;
        }
        Ok(Self { built_in: Arc::clone(&self.built_in), guarded: Arc::new(guarded) })
    }

    /// Whether an action is one that is done to this sort of resource.
    pub fn applies(&self, action: Action, resource: &Resource) -> bool {
        self.built_in.applies(action, resource)
    }

    /// Decides, and says why. This allows nothing: only [`Gate::authorize`] makes a permit.
    pub fn explain(&self, subject: &Subject, question: Question<'_>) -> Verdict {
        let policies =
            if guardrail::binds(subject, question.action) { &self.guarded } else { &self.built_in };
        policies.decide(subject, question)
    }

    pub fn authorize(
        &self,
        subject: &Arc<Subject>,
        question: Question<'_>,
    ) -> Result<Permit, Box<Refusal>> {
        let Question { action, resource, .. } = question;
        let mut verdict = self.explain(subject, question);
        if verdict.allowed {
            return Ok(Permit { subject: Arc::clone(subject), action });
        }
        Err(Box::new(Refusal {
            stamp: subject.stamp().clone(),
            action,
            resource: resource.id(),
            reason: verdict.reasons.swap_remove(0),
            hidden: !self.reveals(subject, resource),
        }))
    }

    /// Whether a refusal may admit that the resource exists.
    fn reveals(&self, subject: &Subject, resource: &Resource) -> bool {
        // A handover token cannot read its parent thread, but was told of it.
        let seeing = match subject.stamp().via.kind {
            ViaKind::Handover => resource.seen_by().map(|_| Action::HandOver),
            _ => resource.seen_by(),
        };
        seeing.is_none_or(|action| self.explain(subject, Question::new(action, resource)).allowed)
    }

    /// The first moment at which an answer could change with no write in between.
    pub fn holds_until(subject: &Subject, resource: &Resource) -> Option<Timestamp> {
        Timestamp::earliest(subject.until(), resource.grant().and_then(|held| held.expires_at))
    }
}
