//! Grants, which open private things to a member.

use super::{Nothing, Page};
use crate::id::{GrantId, PrincipalId, ResourceId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub enum GrantLevel {
        Viewer = "viewer",
        Editor = "editor",
    }
}

answer! {
    pub struct Grant {
        pub id: GrantId,
        pub resource_id: ResourceId,
        pub principal_id: PrincipalId,
        pub level: GrantLevel,
        pub granted_by: PrincipalId,
        pub expires_at: Option<Timestamp>,
        /// For a rule: its text has changed, so this opens nothing until an editor grants it again.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub suspended: bool,
    }
}

request! {
    pub struct NewGrant {
        pub resource_id: ResourceId,
        pub principal_id: PrincipalId,
        pub level: GrantLevel,
        pub expires_at: Option<Timestamp>,
    }

    pub struct NewRuleAccess {
        pub resource_id: ResourceId,
        pub level: GrantLevel,
        pub expires_at: Option<Timestamp>,
        /// The version of the rule that you read.
        pub version: i64,
    }

    pub struct ResourceQuery {
        pub resource_id: ResourceId,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }

    pub struct Takeover {
        pub resource_id: ResourceId,
    }
}

routes! {
    /// Opens something private to a member, replacing any grant that they had on it.
    CREATE_GRANT: Post "/grants", ((), NewGrant) -> 201 Grant;
    /// Opens something private to a rule, unless the rule has changed since you read it.
    GRANT_TO_RULE: Post "/rules/{name}/access", (String, NewRuleAccess) -> 201 Grant;
    /// Lists the grants on something private.
    LIST_GRANTS: Get "/grants", ((), ResourceQuery) -> 200 Page<Grant>;
    /// Revokes a grant.
    REVOKE_GRANT: Delete "/grants/{id}", (GrantId, Nothing) -> 204 ();
    /// Makes an owner an editor of something private, and announces it there.
    TAKE_OVER: Post "/access/takeover", ((), Takeover) -> 201 Grant;
}
