//! Secrets. A value can be set and replaced, and never read.

use super::{Nothing, Page, Paging};
use crate::Timestamp;
use crate::id::SecretId;

answer! {
    pub struct Secret {
        pub id: SecretId,
        pub name: String,
        pub shared: bool,
        pub updated_at: Timestamp,
    }
}

request! {
    #[derive(Default)]
    pub struct NewSecret {
        /// As an environment variable is named.
        pub name: String,
        pub value: String,
        /// For the whole workspace. Otherwise it is the caller's own.
        #[serde(default)]
        pub shared: bool,
        /// Answer 409 if the name is taken, and replace nothing.
        #[serde(default)]
        pub only_new: bool,
    }
}

routes! {
    /// Sets a secret, replacing any of the same name and holder.
    SET_SECRET: Post "/secrets", ((), NewSecret) -> 201 Secret;
    /// Lists the caller's own secrets and the shared ones, without their values.
    LIST_SECRETS: Get "/secrets", ((), Paging) -> 200 Page<Secret>;
    /// Removes a secret.
    REMOVE_SECRET: Delete "/secrets/{id}", (SecretId, Nothing) -> 204 ();
}
