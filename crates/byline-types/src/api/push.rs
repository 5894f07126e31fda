//! Web Push: a person's inbox, sent encrypted to their browsers through each browser's own service.

use super::{Nothing, Page};
use crate::Timestamp;

answer! {
    pub struct PushKey {
        /// The `applicationServerKey` to subscribe with, in base64url.
        pub public_key: String,
    }

    pub struct PushDevice {
        pub id: String,
        /// That of its push service. The rest of the address is never shown.
        pub origin: String,
        pub created_at: Timestamp,
    }
}

request! {
    /// A browser's `PushSubscription`.
    #[derive(Default)]
    pub struct NewPushDevice {
        pub endpoint: String,
        /// This and `auth` are in base64url.
        pub p256dh: String,
        pub auth: String,
    }
}

routes! {
    /// Finds or makes the key that the caller's notifications are signed with.
    MAKE_PUSH_KEY: Post "/push/key", ((), Nothing) -> 200 PushKey;
    /// Sends the caller's new inbox items to a browser, for as long as this cookie or key lasts.
    ADD_PUSH_DEVICE: Post "/push/devices", ((), NewPushDevice) -> 201 PushDevice;
    /// Lists the browsers that the caller's inbox is sent to.
    LIST_PUSH_DEVICES: Get "/push/devices", ((), Nothing) -> 200 Page<PushDevice>;
    /// Stops sending to one.
    REMOVE_PUSH_DEVICE: Delete "/push/devices/{id}", (String, Nothing) -> 204 ();
}
