use byline_core::name;
use byline_types::api::{PrincipalKind, Role};
use byline_types::id::{PrincipalId, Seq};
use byline_types::{Timestamp, WritePolicy};

use crate::sql::{Query, query, record, text_fields};

text_fields!(PrincipalKind, Role, WritePolicy);

record! {
    /// A principal. The row stays when they leave, for their entries and their name.
    PrincipalRow in "principals" {
        written_by [
            FoundWorkspace, CreateBot, CreateHostedBot, ManageRules, ConfigureRules, ManageBot,
            TransferBot, ChangeRole, SuspendMember, ChangeProfile, CreateGroup, ManageGroup;
            InviteAccepted, MemberRemoved
        ]
        belongs_to [id]
        key { id: PrincipalId }
        name: String,
        folded_name: String,
        kind: PrincipalKind,
        role: Option<Role>,
        keeper_id: Option<PrincipalId>,
        write_policy: WritePolicy,
        created_at: Timestamp,
        removed_at: Option<Timestamp>,
        display_name: Option<String>,
        /// Tells their picture from any other.
        picture: Option<String>,
        suspended_at: Option<Timestamp>,
        /// The log's head when they joined. They need not read what came before.
        joined_seq: Seq,
    }
}

impl PrincipalRow {
    /// The members. Groups are not among them.
    pub fn present() -> Query<Self> {
        query!("removed_at IS NULL AND kind <> ?", PrincipalKind::Group)
    }

    /// Whether they are a member, and not suspended.
    pub fn is_active(&self) -> bool {
        self.removed_at.is_none() && self.suspended_at.is_none()
    }

    pub fn named(name: &str) -> Query<Self> {
        query!("folded_name = ?", name::fold(name))
    }

    pub fn of_kind(kind: PrincipalKind) -> Query<Self> {
        query!("kind = ? AND removed_at IS NULL", kind)
    }

    pub fn kept_by(keeper: PrincipalId) -> Query<Self> {
        query!("keeper_id = ? AND removed_at IS NULL", keeper)
    }

    /// Whose limits it counts toward: its own, or its keeper's.
    pub fn answerable(&self) -> PrincipalId {
        self.keeper_id.unwrap_or(self.id)
    }

    pub fn is_hosted_bot(&self) -> bool {
        self.kind == PrincipalKind::Bot && self.keeper_id.is_none()
    }

    /// The admins and the owners.
    pub fn admins() -> Query<Self> {
        query!(
            "role IN (?, ?) AND removed_at IS NULL AND suspended_at IS NULL",
            Role::Admin,
            Role::Owner
        )
    }

    pub fn owners() -> Query<Self> {
        query!("role = ? AND removed_at IS NULL AND suspended_at IS NULL", Role::Owner)
    }
}

record! {
    /// A form of a name that no other principal's name may share.
    LikenessRow in "likenesses" {
        written_by [
            FoundWorkspace, CreateBot, CreateHostedBot, ManageRules, ConfigureRules, CreateGroup;
            InviteAccepted
        ]
        key { likeness: String }
        principal_id: PrincipalId,
    }
}

record! {
    PasswordRow in "passwords" {
        written_by [ChangePassword, ResetPassword; InviteAccepted, MemberRemoved]
        key { principal_id: PrincipalId }
        /// An argon2 hash, as a PHC string.
        hash: String,
    }
}

record! {
    PictureRow in "pictures" {
        written_by [ChangeProfile; MemberRemoved]
        belongs_to [principal_id]
        key { principal_id: PrincipalId }
        media_type: String,
        body: Vec<u8>,
    }
}
