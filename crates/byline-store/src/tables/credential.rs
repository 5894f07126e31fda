use byline_core::hash_chain::Hash;
use byline_types::Timestamp;
use byline_types::api::{KeyScope, Role};
use byline_types::entry::ViaKind;
use byline_types::id::{CredentialId, InviteId, PrincipalId, RunId};

use crate::WorkspaceKey;
use crate::sql::{Query, json_fields, query, record, text_fields};

text_fields!(ViaKind);
json_fields!(KeyScope);

record! {
    /// A cookie, key, run token or handover token. Only its hash is stored.
    CredentialRow in "credentials" {
        written_by [
            SignIn, SignOut, ChangePassword, ResetPassword, IssueKey, RevokeKey, StartRun,
            RunSandboxes;
            KeyRevoked, MemberRemoved, BotTransferred
        ]
        belongs_to [principal_id]
        key { id: CredentialId }
        hash: Hash,
        kind: ViaKind,
        principal_id: PrincipalId,
        run_id: Option<RunId>,
        /// The key that asked for this one.
        made_with: Option<CredentialId>,
        name: String,
        scope: KeyScope,
        created_at: Timestamp,
        expires_at: Option<Timestamp>,
        revoked_at: Option<Timestamp>,
    }
}

impl CredentialRow {
    pub fn hashed(hash: Hash) -> Query<Self> {
        query!("hash = ?", hash)
    }

    pub fn live(holder: PrincipalId, kind: ViaKind, now: Timestamp) -> Query<Self> {
        query!(
            "principal_id = ? AND kind = ? AND revoked_at IS NULL \
             AND (expires_at IS NULL OR expires_at > ?)",
            holder,
            kind,
            now
        )
    }

    /// The live keys of a member, and of the bots that they keep.
    pub fn keys_answered_for_by(
        workspace: WorkspaceKey,
        member: PrincipalId,
        now: Timestamp,
    ) -> Query<Self> {
        let holders = "SELECT CAST(? AS TEXT) UNION ALL SELECT id FROM principals WHERE workspace = ? AND keeper_id = ?";
        query!(
            &format!(
                "principal_id IN ({holders}) AND kind = ? AND revoked_at IS NULL \
                 AND (expires_at IS NULL OR expires_at > ?)"
            ),
            member,
            workspace,
            member,
            ViaKind::Key,
            now
        )
    }

    pub fn made_with(key: CredentialId) -> Query<Self> {
        query!("made_with = ? AND revoked_at IS NULL", key)
    }
}

record! {
    /// An invite that has not been used up or revoked.
    InviteRow in "invites" {
        written_by [
            Invite, FoundWorkspace, ResetPassword;
            InviteAccepted, KeyRevoked, MemberRemoved, MemberDemoted
        ]
        key { id: InviteId }
        hash: Hash,
        role: Role,
        created_by: PrincipalId,
        made_with: Option<CredentialId>,
        expires_at: Timestamp,
        uses_left: u32,
    }
}

impl InviteRow {
    pub fn hashed(hash: Hash) -> Query<Self> {
        query!("hash = ?", hash)
    }

    pub fn open(now: Timestamp) -> Query<Self> {
        query!("expires_at > ?", now)
    }

    pub fn open_from(maker: PrincipalId, now: Timestamp) -> Query<Self> {
        query!("created_by = ? AND expires_at > ?", maker, now)
    }

    pub fn made_with(key: CredentialId) -> Query<Self> {
        query!("made_with = ?", key)
    }
}

record! {
    /// Who a person is at the operator's single sign-on provider.
    IdentityRow in "identities" {
        written_by [LinkIdentity, ResetPassword; MemberRemoved]
        key { person_id: PrincipalId }
        issuer: String,
        subject: String,
    }
}

impl IdentityRow {
    pub fn known_as(issuer: &str, subject: &str) -> Query<Self> {
        query!("issuer = ? AND subject = ?", issuer.to_owned(), subject.to_owned())
    }
}
