//! What waits for a person: their inbox, their marks on threads, and forwarding.

use super::{Nothing, Page, Paging, Thread};
use crate::id::{ApprovalId, EntryId, PrincipalId, ProposalId, RuleRunId, RunId, Seq, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum InboxKind {
        /// By name, through a group, or by `@here`.
        Mention = "mention",
        Direct = "direct",
        /// To the person's message, or in a side thread that they take part in.
        Reply = "reply",
        /// In a thread that they have set to `all`.
        Message = "message",
        /// A run that they asked for has ended well.
        Finished = "finished",
        /// A bot that they asked could not answer.
        FailedTurn = "failed_turn",
        Proposal = "proposal",
        Approval = "approval",
        /// A bot's call that waits for the person.
        Call = "call",
        /// A call to an outside tool that was made for them, of which no answer is known.
        UnknownCall = "unknown_call",
        /// A run that acted for the person, or one of a rule that they installed.
        FailedRun = "failed_run",
    }
}

string_enum! {
    /// Which of a thread's messages reach a person's inbox.
    #[derive(Default)]
    pub enum Notify {
        All = "all",
        /// Mentions, replies and direct messages.
        #[default]
        Mentions = "mentions",
        None = "none",
    }
}

string_enum! {
    pub open enum ForwardKind {
        /// An incoming webhook that takes `{"text": …}`, as Slack's and Mattermost's do.
        Slack = "slack",
        /// The address of an ntfy topic.
        Ntfy = "ntfy",
    }
}

answer! {
    pub struct InboxItem {
        /// The id of the entry that raised it.
        pub id: EntryId,
        pub kind: InboxKind,
        pub ts: Timestamp,
        pub author_id: PrincipalId,
        pub acting_for: Option<PrincipalId>,
        /// The name of its thread, artifact or rule.
        pub title: String,
        /// The beginning of its text.
        pub text: String,
        pub thread_id: Option<ThreadId>,
        /// The message that it is about.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub message_id: Option<EntryId>,
        pub proposal_id: Option<ProposalId>,
        pub approval_id: Option<ApprovalId>,
        pub call_id: Option<ApprovalId>,
        pub run_id: Option<RunId>,
        pub rule_run_id: Option<RuleRunId>,
    }

    /// Where the caller stands in a thread.
    pub struct Mark {
        pub thread_id: ThreadId,
        /// It is in their sidebar, and `@here` reaches them.
        #[serde(default)]
        pub joined: bool,
        #[serde(default)]
        pub notify: Notify,
        pub pinned: bool,
        /// The pages do not show its unread messages.
        pub muted: bool,
        /// They have read up to this `seq`.
        pub read_seq: Seq,
        /// Messages by others since then, but for imports. It counts no further than 100.
        pub unread: i64,
        /// The mentions, replies and direct messages there that are in their inbox.
        pub mentions: i64,
        /// The `seq` of the thread's latest entry, or 0.
        pub last_seq: Seq,
    }

    pub struct RecentThread {
        pub thread: Thread,
        /// Left out for a caller who has no inbox.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub mark: Option<Mark>,
    }

    pub struct Forwarding {
        /// Null if the caller forwards nothing.
        pub kind: Option<ForwardKind>,
        /// The rest of the address is never shown.
        pub origin: Option<String>,
        /// Why the latest attempt failed, if it did.
        pub last_error: Option<String>,
        /// Whether the titles and words of private things are sent too.
        #[serde(default)]
        pub private_words: bool,
        /// The hosts that an admin lets members forward to.
        pub allowed_hosts: Vec<String>,
    }
}

request! {
    #[derive(Default)]
    pub struct RecentThreadQuery {
        /// Only the caller's pinned threads, all in one page.
        #[serde(default)]
        pub pinned: bool,
        /// Only what the caller has pinned or joined, all in one page: at most `limit` channels and
        /// direct threads each, and the side threads of the last week.
        #[serde(default)]
        pub joined: bool,
        /// Only the channels whose title or description has this text.
        pub q: Option<String>,
        /// Only the channels that are archived, or only those that are not.
        pub archived: Option<bool>,
        /// The `next` of the page before.
        pub after: Option<String>,
        pub limit: Option<usize>,
    }

    #[derive(Default)]
    pub struct MarkChange {
        /// It never moves back. The mentions up to it leave the inbox.
        pub read_seq: Option<Seq>,
        /// With `readSeq`: the mentions before this `seq` were not seen, and stay in the inbox.
        pub seen_from: Option<Seq>,
        /// Makes the thread unread again from this `seq` on.
        pub unread_from: Option<Seq>,
        pub joined: Option<bool>,
        pub notify: Option<Notify>,
        pub pinned: Option<bool>,
        pub muted: Option<bool>,
    }

    pub struct NewForwarding {
        pub kind: ForwardKind,
        pub url: String,
        /// Sent as a bearer token.
        /// If it is left out, the old one stays as long as the host does. An empty one removes it.
        pub secret: Option<String>,
    }

    #[derive(Default)]
    pub struct ForwardingChange {
        /// Whoever runs the host can then read them. Setting a new address turns it off.
        pub private_words: Option<bool>,
    }

    pub struct ForwardingHosts {
        /// `HOST:PORT`, or `HOST` for ports 80 and 443. A host may start with `*.`.
        pub hosts: Vec<String>,
    }
}

routes! {
    /// Lists what waits for the caller, newest first.
    LIST_INBOX: Get "/inbox", ((), Paging) -> 200 Page<InboxItem>;
    /// Gives one item, by the id of its entry, if it is in the caller's inbox.
    GET_INBOX_ITEM: Get "/inbox/{id}", (EntryId, Nothing) -> 200 InboxItem;
    /// Takes something that needs no decision out of the caller's inbox.
    DISMISS: Delete "/inbox/{id}", (EntryId, Nothing) -> 204 ();
    /// Lists the caller's marks on the channels and direct threads that they may read.
    LIST_MARKS: Get "/marks", ((), Paging) -> 200 Page<Mark>;
    /// Lists the channels and direct threads that the caller may read, the latest active first.
    LIST_RECENT_THREADS: Get "/recent-threads", ((), RecentThreadQuery) -> 200 Page<RecentThread>;
    /// Gives the caller's mark on a thread.
    GET_MARK: Get "/threads/{id}/mark", (ThreadId, Nothing) -> 200 Mark;
    /// Joins or leaves a thread, or marks it as read, pinned or muted, for the caller alone.
    CHANGE_MARK: Patch "/threads/{id}/mark", (ThreadId, MarkChange) -> 200 Mark;
    /// Shows where the caller's inbox is forwarded to.
    GET_FORWARDING: Get "/forwarding", ((), Nothing) -> 200 Forwarding;
    /// Forwards the caller's new inbox items, beginning with a greeting.
    SET_FORWARDING: Post "/forwarding", ((), NewForwarding) -> 200 Forwarding;
    /// Changes what is forwarded of the caller's inbox.
    CHANGE_FORWARDING: Patch "/forwarding", ((), ForwardingChange) -> 200 Forwarding;
    /// Stops forwarding the caller's inbox.
    STOP_FORWARDING: Delete "/forwarding", ((), Nothing) -> 204 ();
    /// Sets the hosts that members may forward to.
    ALLOW_FORWARDING: Post "/forwarding/hosts", ((), ForwardingHosts) -> 200 Forwarding;
}
