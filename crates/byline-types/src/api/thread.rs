//! Threads and their entries.

use super::{Nothing, OrderedPaging, Page, Paging};
use crate::Timestamp;
use crate::entry::{Entry, Payload};
use crate::id::{EntryId, PrincipalId, RunId, ThreadId};

answer! {
    pub struct Thread {
        pub id: ThreadId,
        pub title: String,
        /// Open only to its grantees. A child is as visible as its parent.
        pub private: bool,
        /// Suggest mode: what bots and rules change from here becomes a proposal.
        pub suggest: bool,
        pub resolved: bool,
        /// What a channel is for.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        pub description: String,
        /// Nothing more is posted in it, or in its side threads.
        #[serde(default)]
        pub archived: bool,
        /// Newcomers join it.
        #[serde(default)]
        pub is_default: bool,
        /// The message that a side thread hangs from.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub root_entry_id: Option<EntryId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub parent_thread_id: Option<ThreadId>,
        /// The run whose transcript this thread holds.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub run_id: Option<RunId>,
        /// The members of a direct thread. Any other thread has none.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub member_ids: Vec<PrincipalId>,
        pub created_by: PrincipalId,
        pub created_at: Timestamp,
    }

    pub struct Appended {
        pub items: Vec<Entry>,
    }
}

request! {
    #[derive(Default)]
    pub struct NewThread {
        /// A side thread without one goes by the beginning of its message.
        #[serde(default)]
        pub title: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub description: Option<String>,
        /// Makes or finds this message's side thread, which is as visible as the message.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub root_entry_id: Option<EntryId>,
        #[serde(default)]
        pub private: bool,
        #[serde(default)]
        pub suggest: bool,
        /// If the caller has made a thread with this key before, that thread is the answer.
        pub key: Option<String>,
        /// It stands for something from elsewhere, so making it sets off no rule.
        #[serde(default)]
        pub imported: bool,
    }

    #[derive(Default)]
    pub struct ThreadChange {
        pub title: Option<String>,
        pub suggest: Option<bool>,
        pub description: Option<String>,
        pub archived: Option<bool>,
        /// For an admin to set, on an open channel.
        pub is_default: Option<bool>,
    }

    #[derive(Default)]
    pub struct NewDirect {
        /// People and bots. The caller is always one of the members.
        pub member_ids: Vec<PrincipalId>,
    }

    pub struct NewShare {
        /// Where to post it.
        pub thread_id: ThreadId,
    }

    /// One payload, or a batch that is stored whole or not at all.
    #[serde(untagged)]
    pub enum Payloads {
        One(Payload),
        Many(Vec<Payload>),
    }
}

routes! {
    /// Creates a channel, or makes or finds a side thread.
    CREATE_THREAD: Post "/threads", ((), NewThread) -> 201 Thread;
    /// Finds or makes the one direct thread of the caller and these members.
    OPEN_DIRECT: Post "/directs", ((), NewDirect) -> 201 Thread;
    /// Lists the threads that the caller may read, oldest first.
    LIST_THREADS: Get "/threads", ((), Paging) -> 200 Page<Thread>;
    /// Shows a thread.
    GET_THREAD: Get "/threads/{id}", (ThreadId, Nothing) -> 200 Thread;
    /// Changes a thread's settings.
    CHANGE_THREAD: Patch "/threads/{id}", (ThreadId, ThreadChange) -> 200 Thread;
    /// Marks a thread as resolved, for everyone.
    RESOLVE_THREAD: Post "/threads/{id}/resolve", (ThreadId, Nothing) -> 200 Thread;
    /// Marks a thread as no longer resolved.
    REOPEN_THREAD: Post "/threads/{id}/reopen", (ThreadId, Nothing) -> 200 Thread;
    /// Appends entries to a thread, as the caller.
    APPEND: Post "/threads/{id}/entries", (ThreadId, Payloads) -> 201 Appended;
    /// Lists a thread's entries.
    LIST_ENTRIES: Get "/threads/{id}/entries", (ThreadId, OrderedPaging) -> 200 Page<Entry>;
    /// Shows one entry.
    GET_ENTRY: Get "/entries/{id}", (EntryId, Nothing) -> 200 Entry;
    /// Posts a bot's answer in another thread, as the caller's act and marked as the bot's words.
    SHARE_ANSWER: Post "/entries/{id}/share", (EntryId, NewShare) -> 201 Entry;
}
