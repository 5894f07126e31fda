//! Guardrails, audiences, and asking the gate why.

use super::{Grant, Member, Nothing, Page, Paging};
use crate::Timestamp;
use crate::id::{GuardrailId, PrincipalId, ResourceId, ThreadId};

answer! {
    /// An owner's `forbid` policies.
    pub struct Guardrail {
        pub id: GuardrailId,
        pub name: String,
        pub policy: String,
        pub created_by: PrincipalId,
        pub created_at: Timestamp,
    }

    pub struct Explanation {
        pub allowed: bool,
        /// The policies that decided.
        pub reasons: Vec<Reason>,
        /// The principal's grant on the resource, if it is private and they have one.
        pub grant: Option<Grant>,
        /// The cases in which what is allowed is refused all the same, such as with a read-only key.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub exceptions: Vec<AccessException>,
    }

    pub struct AccessException {
        /// Finishes "Not…", as in `with the key "dashboard"`.
        pub case: String,
        #[serde(flatten)]
        pub reason: Reason,
    }

    #[derive(Eq, PartialOrd, Ord)]
    pub struct Reason {
        pub policy: String,
        pub text: String,
    }

    /// Who can read something.
    pub struct Audience {
        /// Every member, present and future.
        pub everyone: bool,
        /// Those who are members now. Hosted bots are never among them.
        pub member_ids: Vec<PrincipalId>,
    }

    /// A member who may do something.
    pub struct Entitled {
        #[serde(flatten)]
        pub member: Member,
        #[serde(flatten)]
        pub explanation: Explanation,
    }
}

request! {
    pub struct NewGuardrail {
        pub name: String,
        /// One or more Cedar `forbid` policies.
        pub policy: String,
    }

    pub struct AccessQuestion {
        pub principal_id: PrincipalId,
        pub action: String,
        /// A member, a thread, an artifact, a proposal, an approval, a call, a destination or an
        /// environment. Without one, it is about the workspace, or a thread or document that is not private.
        pub resource_id: Option<ResourceId>,
    }

    pub struct AudienceQuery {
        /// A thread, an artifact or a proposal.
        pub resource_id: ResourceId,
    }

    #[derive(Default)]
    pub struct WhoQuery {
        pub action: String,
        pub resource_id: Option<ResourceId>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }
}

routes! {
    /// Adds a guardrail, which is validated against the policy schema.
    CREATE_GUARDRAIL: Post "/guardrails", ((), NewGuardrail) -> 201 Guardrail;
    /// Lists the guardrails.
    LIST_GUARDRAILS: Get "/guardrails", ((), Paging) -> 200 Page<Guardrail>;
    /// Removes a guardrail. No guardrail can forbid an owner this.
    REMOVE_GUARDRAIL: Delete "/guardrails/{id}", (GuardrailId, Nothing) -> 204 ();
    /// Says whether a principal may do something, and why.
    EXPLAIN_ACCESS: Post "/access/explain", ((), AccessQuestion) -> 200 Explanation;
    /// Says whether a hosted bot may do something when a principal asks it in a thread, and why.
    EXPLAIN_TURN: Post "/threads/{id}/explain", (ThreadId, AccessQuestion) -> 200 Explanation;
    /// Says who can read something.
    GET_AUDIENCE: Get "/access/audience", ((), AudienceQuery) -> 200 Audience;
    /// Lists who may do something.
    LIST_ENTITLED: Get "/access/who", ((), WhoQuery) -> 200 Page<Entitled>;
}
