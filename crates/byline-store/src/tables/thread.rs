use byline_types::Timestamp;
use byline_types::id::{EntryId, PrincipalId, ResourceId, RunId, ThreadId};

use crate::sql::{Query, json_fields, query, record};

json_fields!(Vec<ThreadId>);

record! {
    ThreadRow in "threads" {
        written_by [CreateThread, ManageThread, ResolveThread, RunSandboxes; RunStarted, Redacted, MessageChanged]
        belongs_to [id]
        key { id: ThreadId }
        title: String,
        private: bool,
        suggest: bool,
        resolved: bool,
        /// From the root down to the parent.
        ancestors: Vec<ThreadId>,
        run_id: Option<RunId>,
        /// Empty unless it is a direct thread. It never changes.
        members: Vec<PrincipalId>,
        created_by: PrincipalId,
        created_at: Timestamp,
        description: String,
        archived: bool,
        is_default: bool,
        /// The message that it hangs from, if it is a side thread.
        root_entry_id: Option<EntryId>,
        /// Its title is the beginning of that message, and follows it.
        quotes_root: bool,
    }
}

impl ThreadRow {
    /// The channels and the direct threads.
    pub fn top_level() -> Query<Self> {
        query!("ancestors = '[]'")
    }

    pub fn made_by(maker: PrincipalId) -> Query<Self> {
        Self::top_level().and("created_by = ?", Some(maker))
    }

    pub fn defaults() -> Query<Self> {
        Self::top_level().and("is_default = ? AND archived = 0", Some(true))
    }

    /// The thread that a side thread's message is in.
    pub fn beside(&self) -> Option<ThreadId> {
        self.root_entry_id.and(self.ancestors.last().copied())
    }

    pub fn titled(title: &str) -> Query<Self> {
        query!("lower(title) = ? AND ancestors = '[]'", title.to_ascii_lowercase())
    }

    /// What the grants that open it are on, if it is private.
    pub fn grants_on(&self) -> Option<ResourceId> {
        self.private.then(|| self.root().into())
    }

    /// The thread whose grants govern this one.
    pub fn root(&self) -> ThreadId {
        self.ancestors.first().copied().unwrap_or(self.id)
    }
}

record! {
    /// The thread that a principal made under a key of their own choosing.
    ThreadKeyRow in "thread_keys" {
        written_by [CreateThread]
        key { principal_id: PrincipalId, label: String }
        thread_id: ThreadId,
    }
}

record! {
    /// The direct thread of a set of members, whose ids are in order.
    DirectRow in "directs" {
        written_by [CreateThread]
        key { members: Vec<PrincipalId> }
        thread_id: ThreadId,
    }
}
