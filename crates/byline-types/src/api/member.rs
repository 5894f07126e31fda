//! Members: people, bots and the system agent.

use super::{Grant, Invite, Key, Nothing, Page, Paging, Run};
use crate::id::{ApprovalId, ArtifactId, PrincipalId, ProposalId, ResourceId, SecretId, TurnId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum PrincipalKind {
        Person = "person",
        Bot = "bot",
        Rule = "rule",
        /// Whom configured rules are checked as. It is no member, and authors nothing.
        Application = "application",
        System = "system",
        /// It stands for its members, and authors nothing.
        Group = "group",
    }
}

string_enum! {
    /// Each role adds to the one before it.
    #[derive(Default)]
    pub enum Role {
        Viewer = "viewer",
        #[default]
        Member = "member",
        Admin = "admin",
        Owner = "owner",
    }
}

answer! {
    /// A person, a bot or the system agent.
    pub struct Member {
        pub id: PrincipalId,
        /// Their handle, which nobody else can imitate.
        pub name: String,
        /// Of their own choosing, so it is never shown without `name`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub display_name: Option<String>,
        /// Set if they have a picture, and another with each new one.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub picture: Option<String>,
        pub kind: PrincipalKind,
        /// The role in force. The system agent and hosted bots have none.
        pub role: Option<Role>,
        /// Who issues an outside bot's keys. Such a bot always acts as itself.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub keeper_id: Option<PrincipalId>,
        pub created_at: Timestamp,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub removed_at: Option<Timestamp>,
        /// They keep their role and all that is theirs, and can use none of it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub suspended_at: Option<Timestamp>,
    }

    /// What ends or changes hands when a member is removed or demoted, or a key is revoked.
    #[derive(Default)]
    pub struct Holdings {
        /// Their keys, and those of the bots that they keep. These always end.
        pub keys: Vec<Key>,
        /// Their open invites. These always end.
        pub invites: Vec<Invite>,
        /// Their unfinished runs, and those of their bots. These always end.
        pub runs: Vec<Run>,
        /// The outside bots that they keep. These are handed on, or else removed.
        pub bots: Vec<Member>,
        /// Their grants on private things. These always end.
        pub grants: Vec<Grant>,
        /// Their pending proposals. These are withdrawn.
        pub proposals: Vec<ProposalId>,
        /// The artifacts that name them as a reviewer. That place is handed on, or else dropped.
        pub reviews: Vec<ArtifactId>,
        /// Their personal secrets. These are erased, and never handed on.
        pub secrets: Vec<SecretId>,
        /// The connectors that they have connected an account to. Its tokens are erased.
        #[serde(default)]
        pub connections: Vec<String>,
        /// The unsettled turns that they asked for or were asked for. These are stopped.
        pub turns: Vec<TurnId>,
        /// Those of `reviews` that `transferTo` cannot edit, and so is not given.
        #[serde(default)]
        pub reviews_not_handed_on: Vec<ArtifactId>,
        /// Those of `reviews` that are left with no reviewer. The admins who can edit them decide.
        #[serde(default)]
        pub reviews_for_admins: Vec<ArtifactId>,
        /// The private things of which they are the last editor.
        #[serde(default)]
        pub last_editor_of: Vec<Succession>,
        /// The approvals that wait for them alone. The admins who can post there decide them.
        #[serde(default)]
        pub approvals: Vec<ApprovalId>,
        /// The rules whose failures they are told of. Every admin is told instead.
        #[serde(default)]
        pub rules: Vec<String>,
        /// The rules that name them as an approver. Those need another name.
        #[serde(default)]
        pub approver_in: Vec<String>,
        /// The groups that they are in or manage. They leave these.
        #[serde(default)]
        pub groups: Vec<PrincipalId>,
    }

    /// What becomes of something private when it loses its last editor.
    pub struct Succession {
        pub resource_id: ResourceId,
        /// Its longest-standing reader becomes an editor. With none, only an owner's take-over helps.
        pub has_heir: bool,
        /// That reader, if the caller can see the thing.
        pub heir_id: Option<PrincipalId>,
    }
}

request! {
    pub struct MemberChange {
        pub role: Role,
    }

    #[derive(Default)]
    pub struct ProfileChange {
        /// An empty one removes it.
        pub display_name: String,
    }

    /// A change of role or, without `role`, a removal.
    #[derive(Default)]
    pub struct MemberPreview {
        pub role: Option<Role>,
        pub transfer_to: Option<PrincipalId>,
    }

    #[derive(Default)]
    pub struct Removal {
        /// Who takes over what can be handed on.
        pub transfer_to: Option<PrincipalId>,
    }
}

/// `POST` stores a member's picture, and `GET` gives it.
pub const PICTURE_PATH: &str = "/members/{id}/picture";

routes! {
    /// Says who the credential writes as.
    ME: Get "/me", ((), Nothing) -> 200 Member;
    /// Lists the members.
    LIST_MEMBERS: Get "/members", ((), Paging) -> 200 Page<Member>;
    /// Shows a member, present or past.
    GET_MEMBER: Get "/members/{id}", (PrincipalId, Nothing) -> 200 Member;
    /// Changes a member's role.
    CHANGE_MEMBER: Patch "/members/{id}", (PrincipalId, MemberChange) -> 200 Member;
    /// Sets the display name of the caller, or of a bot that they manage.
    CHANGE_PROFILE: Patch "/members/{id}/profile", (PrincipalId, ProfileChange) -> 200 Member;
    /// Removes the picture of the caller, or of a bot that they manage.
    REMOVE_PICTURE: Delete "/members/{id}/picture", (PrincipalId, Nothing) -> 200 Member;
    /// Shuts a member out, with their keys and their bots, until they are reactivated.
    SUSPEND_MEMBER: Post "/members/{id}/suspend", (PrincipalId, Nothing) -> 200 Member;
    /// Lets a suspended member in again, with all that they had.
    REACTIVATE_MEMBER: Post "/members/{id}/reactivate", (PrincipalId, Nothing) -> 200 Member;
    /// Lists what removing a member would end or hand on.
    GET_HOLDINGS: Get "/members/{id}/holdings", (PrincipalId, Nothing) -> 200 Holdings;
    /// Lists what a change of role, or a removal with this heir, would end or hand on.
    PREVIEW_MEMBER: Get "/members/{id}/preview", (PrincipalId, MemberPreview) -> 200 Holdings;
    /// Removes a member, and ends all that derives from them.
    REMOVE_MEMBER: Delete "/members/{id}", (PrincipalId, Removal) -> 204 ();
}
