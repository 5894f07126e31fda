//! The gate: the one place that says yes or no.

use std::sync::Arc;

use byline_types::entry::ViaKind;

use crate::action::Action;
use crate::cedar::Policies;
use crate::guardrail;
use crate::permit::Permit;
use crate::question::{Overlap, Question};
use crate::resource::Resource;
use crate::subject::Subject;
use crate::verdict::{PolicyError, Refusal, Verdict};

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
    pub fn explain(&self, subject: &Subject, question: Question<'_, impl Into<Action>>) -> Verdict {
        let question = question.for_policies();
        let policies =
            if guardrail::binds(subject, question.action) { &self.guarded } else { &self.built_in };
        policies.decide(subject, question)
    }

    pub fn authorize<A: Copy + Into<Action>>(
        &self,
        subject: &Arc<Subject>,
        question: Question<'_, A>,
    ) -> Result<Permit<A>, Box<Refusal>> {
        let Question { action, resource, overlap, .. } = question;
        let mut verdict = self.explain(subject, question);
        if verdict.allowed {
            return Ok(Permit::new(subject, action, resource));
        }
        let hiding = verdict.reasons.iter().position(|reason| self.built_in.hides(reason));
        let mut reason = verdict.reasons.swap_remove(hiding.unwrap_or(0));
        // A rule's own text names its destination. A model may have chosen an environment's name.
        if let (Action::SendHttp, Some(name)) = (action.into(), question.named) {
            reason.text += &format!(" (destination {name})");
        }
        Err(Box::new(Refusal {
            stamp: subject.stamp().clone(),
            action: action.into(),
            resource: resource.id(),
            reason,
            hidden: hiding.is_some() || !self.reveals(subject, resource, overlap),
        }))
    }

    /// Whether a refusal may admit that the resource exists.
    fn reveals(&self, subject: &Subject, resource: &Resource, overlap: Option<Overlap>) -> bool {
        // A handover token cannot read its parent thread, but was told of it.
        let seeing = match subject.stamp().via.kind {
            ViaKind::Handover => resource.seen_by().map(|_| Action::HandOver),
            _ => resource.seen_by().map(Action::from),
        };
        seeing.is_none_or(|action| {
            self.explain(subject, Question { overlap, ..Question::new(action, resource) }).allowed
        })
    }
}
