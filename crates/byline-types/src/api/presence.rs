//! Who is here, who is typing, and what else a live reader is told that is not in the log.

use super::Mark;
use crate::id::{PrincipalId, ThreadId};

answer! {
    pub struct Presence {
        /// The people who have said in the last two minutes that they are here.
        pub active_ids: Vec<PrincipalId>,
    }

    /// The data of a `hint` event. Hints are never stored, and one may be lost.
    #[serde(tag = "type", rename_all_fields = "camelCase")]
    #[non_exhaustive]
    pub enum Hint {
        /// The connection works. One comes every ten seconds.
        Alive,
        /// Someone has come.
        Active { person_id: PrincipalId },
        /// It holds for six seconds.
        Typing { person_id: PrincipalId, thread_id: ThreadId },
        /// The reader's mark on a thread has changed.
        Mark { mark: Mark },
        /// The reader's inbox has gained or lost something.
        Inbox,
        /// What the reader may see or do has changed.
        Access,
    }
}

request! {
    #[derive(Default)]
    pub struct PresenceReport {
        pub typing_in: Option<ThreadId>,
    }
}

routes! {
    /// Says that the caller is here, and perhaps typing. It is held in memory, and never stored.
    REPORT_PRESENCE: Post "/presence", ((), PresenceReport) -> 200 Presence;
}
