//! What a sandbox that a hosted bot starts could let out. The gate says whether that needs approval.

use byline_access::{CallFacts, Reason, Resource};
use byline_core::audience::Audience;
use byline_core::rule;
use byline_store::tables::{EnvironmentRow, PrincipalRow};
use byline_types::id::{PrincipalId, ResourceId};
use serde_json::json;

use crate::agents::environments;
use crate::kernel::{Reading, Result};

pub(crate) struct Exposure<'a> {
    environment: &'a EnvironmentRow,
    /// The names of the asker's own secrets that it gets, if others read the thread.
    secrets: Vec<String>,
    /// Whether a model has chosen what it is to fetch, which the repository's host sees.
    chooses_ref: bool,
}

/// What a person is asked to approve.
pub(crate) struct Disclosure {
    pub reason: String,
    pub terms: String,
    /// The environment, or the connector.
    pub target_id: ResourceId,
}

impl Disclosure {
    /// `reasons` are the gate's, and `effect` says what approving lets out.
    pub(crate) fn new(
        reasons: Vec<Reason>,
        effect: &str,
        terms: String,
        target_id: ResourceId,
    ) -> Self {
        let reasons: Vec<_> = reasons.into_iter().map(|reason| reason.text).collect();
        let reason = format!("It waits because {}. {effect}.", reasons.join(", and "));
        Self { reason, terms, target_id }
    }
}

impl<'a> Exposure<'a> {
    pub(crate) fn of(
        op: &Reading,
        environment: &'a EnvironmentRow,
        asker: PrincipalId,
        thread: &Resource,
    ) -> Result<Self> {
        let own = environments::approved(op, environment, asker)?.into_iter().map(|row| row.name);
        let mut secrets: Vec<_> =
            own.filter(|name| environment.settings.secrets.contains(name)).collect();
        if !secrets.is_empty() {
            let keeper = op.tx.require::<PrincipalRow>(asker)?.keeper_id;
            let holders = Audience::Only(keeper.into_iter().chain([asker]).collect());
            if op.audience(thread)?.is_within(&holders) {
                secrets.clear();
            }
        }
        Ok(Self { environment, secrets, chooses_ref: false })
    }

    pub(crate) fn starting_from(self, reference: Option<&str>) -> Self {
        Self { chooses_ref: reference.is_some(), ..self }
    }

    pub(crate) fn facts(&self, approved: bool) -> CallFacts {
        let leaves = self.chooses_ref || environments::reaches_out(&self.environment.settings);
        CallFacts { leaves, shows_secret: !self.secrets.is_empty(), approved }
    }

    /// It changes with anything that an approval rests on.
    pub(crate) fn terms(&self) -> String {
        rule::digest(
            &json!([self.environment.id, self.environment.revision, self.secrets]).to_string(),
        )
    }

    pub(crate) fn disclosure(&self, reasons: Vec<Reason>) -> Disclosure {
        let EnvironmentRow { id, name, settings, .. } = self.environment;
        let listed = |what: &str, names: &[String]| {
            (!names.is_empty()).then(|| format!("{what} {}", names.join(", ")))
        };
        let powers = [
            listed("can reach", &settings.allowed_hosts),
            environments::pushes_to(settings).map(|url| format!("can push to {url}")),
            self.chooses_ref.then(|| "asks its repository's host for that ref".into()),
            listed("gets the asker's own", &self.secrets),
        ];
        let powers: Vec<_> = powers.into_iter().flatten().collect();
        let effect = format!("The environment {name} {}", powers.join(", and "));
        let terms = self.terms() + if self.chooses_ref { " with a ref" } else { "" };
        Disclosure::new(reasons, &effect, terms, (*id).into())
    }
}
