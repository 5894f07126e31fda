//! Why an entry happened.

use super::{Nothing, Page};
use crate::entry::Entry;
use crate::id::{EntryId, PrincipalId};

answer! {
    /// One link in a chain of causes.
    pub struct Cause {
        /// Whether this stands for links that the caller may not see. It then has nothing else.
        pub hidden: bool,
        pub entry: Option<Entry>,
        /// Whose rights the entry was checked against. Null for the application's.
        pub checked_as: Option<PrincipalId>,
        /// That authority in plain words, with all that narrowed it.
        pub authority: Option<String>,
    }
}

routes! {
    /// Lists an entry and then its causes, back to the person, schedule or webhook that began it.
    WHY: Get "/entries/{id}/why", (EntryId, Nothing) -> 200 Page<Cause>;
}
