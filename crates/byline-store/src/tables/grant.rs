use byline_types::Timestamp;
use byline_types::api::GrantLevel;
use byline_types::id::{GrantId, GuardrailId, PrincipalId, ResourceId};

use crate::sql::{Query, query, record, text_fields};

text_fields!(GrantLevel);

record! {
    GrantRow in "grants" {
        written_by [
            Share, GiveUpGrant, TakeOver;
            PrivateThingCreated, MemberRemoved, BotTransferred, RuleRewritten, EditorLeft
        ]
        belongs_to [resource_id]
        key { id: GrantId }
        resource_id: ResourceId,
        principal_id: PrincipalId,
        level: GrantLevel,
        granted_by: PrincipalId,
        expires_at: Option<Timestamp>,
        /// For a rule: the version whose text it is for.
        rule_version: Option<i64>,
        /// For a rule: another text has been installed since.
        suspended: bool,
    }
}

impl GrantRow {
    pub fn on(resource: ResourceId) -> Query<Self> {
        Query::with("resource_id", resource)
    }

    pub fn held_by(principal: PrincipalId) -> Query<Self> {
        query!("principal_id = ?", principal)
    }

    pub fn between(resource: ResourceId, principal: PrincipalId) -> Query<Self> {
        Self::on(resource).and("principal_id = ?", Some(principal))
    }
}

impl Query<GrantRow> {
    pub fn unexpired(self, now: Timestamp) -> Self {
        self.and("expires_at IS NULL OR expires_at > ?", Some(now))
    }

    /// Those that open something now.
    pub fn in_force(self, now: Timestamp) -> Self {
        self.unexpired(now).and("suspended = ?", Some(false))
    }
}

record! {
    /// Never changed in place, so a list of ids names a set of policies.
    GuardrailRow in "guardrails" {
        written_by [AddGuardrail, RemoveGuardrail]
        key { id: GuardrailId }
        name: String,
        policy: String,
        created_by: PrincipalId,
        created_at: Timestamp,
    }
}
