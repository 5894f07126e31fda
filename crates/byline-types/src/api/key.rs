//! API keys.

use super::{Holdings, Nothing, Page, Paging};
use crate::Timestamp;
use crate::id::{CredentialId, PrincipalId, ThreadId};

answer! {
    pub struct Key {
        pub id: CredentialId,
        pub name: String,
        pub holder_id: PrincipalId,
        pub scope: KeyScope,
        pub created_at: Timestamp,
        pub expires_at: Option<Timestamp>,
        /// The secret, `byl_…`. Shown once, when the key is made.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub key: Option<String>,
    }
}

request! {
    /// What a key is limited to. By default it has all its holder's rights.
    #[derive(Default, PartialEq)]
    pub struct KeyScope {
        #[serde(default)]
        pub read_only: bool,
        /// Only these threads and their children, and nothing else in the workspace.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub thread_ids: Option<Vec<ThreadId>>,
    }

    #[derive(Default)]
    pub struct NewKey {
        pub name: String,
        pub expires_at: Option<Timestamp>,
        pub scope: Option<KeyScope>,
    }
}

routes! {
    /// Makes a key for the caller, no wider than the credential that asks.
    CREATE_KEY: Post "/keys", ((), NewKey) -> 201 Key;
    /// Lists the caller's keys.
    LIST_KEYS: Get "/keys", ((), Paging) -> 200 Page<Key>;
    /// Lists the other keys, the invites, the runs and the turns that would end with a key.
    GET_KEY_HOLDINGS: Get "/keys/{id}/holdings", (CredentialId, Nothing) -> 200 Holdings;
    /// Revokes a key, with the keys, invites and runs that were made with it.
    REVOKE_KEY: Delete "/keys/{id}", (CredentialId, Nothing) -> 204 ();
    /// Makes a key for an outside bot that the caller keeps.
    CREATE_BOT_KEY: Post "/bots/{id}/keys", (PrincipalId, NewKey) -> 201 Key;
    /// Lists an outside bot's keys.
    LIST_BOT_KEYS: Get "/bots/{id}/keys", (PrincipalId, Paging) -> 200 Page<Key>;
}
