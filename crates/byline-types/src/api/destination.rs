//! Destinations: the addresses that an admin lets rules post to.

use super::{Nothing, Page, Paging};
use crate::id::DestinationId;

answer! {
    pub struct Destination {
        pub id: DestinationId,
        pub name: String,
        /// The rest of the address is never shown, since many are secrets themselves.
        pub origin: String,
        pub has_secret: bool,
    }
}

request! {
    #[derive(Default)]
    pub struct NewDestination {
        pub name: String,
        pub url: String,
        /// Sent as `Authorization: Bearer SECRET`, or as the value of `header`. If it is left out,
        /// the old one stays, but is never sent to a new host. An empty one removes it.
        pub secret: Option<String>,
        /// If it is left out, the old one stays. An empty one goes back to `Authorization`.
        pub header: Option<String>,
        /// Answer 409 if the name is taken, and replace nothing.
        #[serde(default)]
        pub only_new: bool,
    }
}

routes! {
    /// Sets a destination, replacing any of the same name.
    SET_DESTINATION: Post "/destinations", ((), NewDestination) -> 201 Destination;
    /// Lists the destinations.
    LIST_DESTINATIONS: Get "/destinations", ((), Paging) -> 200 Page<Destination>;
    /// Removes a destination.
    REMOVE_DESTINATION: Delete "/destinations/{name}", (String, Nothing) -> 204 ();
}
