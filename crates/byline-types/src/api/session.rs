//! How people get in: invites, passwords and sign-in cookies.

use super::{Member, Nothing, Page, Paging, Role};
use crate::Timestamp;
use crate::id::{InviteId, PrincipalId};

answer! {
    pub struct Invite {
        pub id: InviteId,
        pub role: Role,
        pub created_by: PrincipalId,
        pub expires_at: Timestamp,
        /// How many more people can join with it.
        #[serde(default)]
        pub uses_left: u32,
        /// Shown once, when the invite is made.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub code: Option<String>,
        /// A link that holds the code. Shown once.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub url: Option<String>,
    }
}

request! {
    #[derive(Default)]
    pub struct NewInvite {
        #[serde(default)]
        pub role: Role,
        /// In a week, by default.
        pub expires_at: Option<Timestamp>,
        /// How many people can join with it: one by default, and up to 1000 viewers or members.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub uses: Option<u32>,
    }

    pub struct Join {
        pub code: String,
        pub name: String,
        /// At least 8 characters.
        pub password: String,
    }

    pub struct SignIn {
        pub name: String,
        pub password: String,
    }

    pub struct PasswordChange {
        /// The present password.
        pub current: String,
        pub password: String,
    }
}

routes! {
    /// Makes an invite, for one person or for many.
    CREATE_INVITE: Post "/invites", ((), NewInvite) -> 201 Invite;
    /// Lists the open invites.
    LIST_INVITES: Get "/invites", ((), Paging) -> 200 Page<Invite>;
    /// Ends an invite.
    REVOKE_INVITE: Delete "/invites/{id}", (InviteId, Nothing) -> 204 ();
    /// Joins with an invite's code, and sets the sign-in cookie.
    JOIN: Post "/join", ((), Join) -> 201 Member;
    /// Signs in with a password, and sets the sign-in cookie.
    SIGN_IN: Post "/session", ((), SignIn) -> 201 Member;
    /// Signs out, ending the cookie that the request came with.
    SIGN_OUT: Delete "/session", ((), Nothing) -> 204 ();
    /// Changes the caller's password, and signs their other browsers out.
    CHANGE_PASSWORD: Post "/me/password", ((), PasswordChange) -> 204 ();
}
