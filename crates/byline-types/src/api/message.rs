//! Messages as they now stand: with their edits, their reactions and their side threads.

use super::{Nothing, OrderedPaging, Page};
use crate::Timestamp;
use crate::entry::{Attribution, Cut, Entry, Handover, SharedAnswer, Via};
use crate::id::{AttachmentId, EntryId, PrincipalId, Seq, ThreadId};

answer! {
    /// A chat, with all that the log has said of it since.
    pub struct Message {
        /// The id of the entry that posted it.
        pub id: EntryId,
        pub seq: Seq,
        pub ts: Timestamp,
        pub thread_id: ThreadId,
        pub author_id: PrincipalId,
        /// Whose authority the author used, if not their own.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub acting_for: Option<PrincipalId>,
        pub via: Via,
        /// That of the latest edit.
        pub text: String,
        pub edited_at: Option<Timestamp>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reply_to: Option<EntryId>,
        /// Set if it was imported, and so is not its author's own words.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub attribution: Option<Attribution>,
        /// Set if it is a run's report.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub handover: Option<Handover>,
        /// Set if it is a bot's answer that its author has shared.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub shared: Option<SharedAnswer>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cut: Option<Cut>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub attachments: Vec<AttachmentId>,
        /// In the order in which each emoji was first used.
        pub reactions: Vec<Reaction>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub side_thread: Option<SideThread>,
    }

    pub struct Reaction {
        /// An emoji, or an imported code in colons.
        pub emoji: String,
        pub count: usize,
        pub author_ids: Vec<PrincipalId>,
        /// Who the importer says reacted elsewhere. It is shown, and never counts as authorship.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub imported_names: Vec<String>,
    }

    /// The thread that hangs from a message.
    pub struct SideThread {
        pub id: ThreadId,
        /// It counts no further than 100.
        pub replies: usize,
        pub last_reply_at: Option<Timestamp>,
        /// The authors of those replies, the latest first.
        pub author_ids: Vec<PrincipalId>,
    }

    /// The words that a message had from one time on.
    pub struct MessageVersion {
        /// The entry that posted it, or that edited it.
        pub id: EntryId,
        pub ts: Timestamp,
        pub text: String,
    }

    pub struct MentionCheck {
        /// The people and outside bots that the text mentions, and who cannot read the thread.
        pub unreached_ids: Vec<PrincipalId>,
    }
}

impl Message {
    /// Its entry, with its present words.
    pub fn reword(&self, entry: &Entry) -> Entry {
        Entry { payload: entry.payload.clone().with("text", self.text.as_str()), ..entry.clone() }
    }

    /// What has happened to it since it was posted, for a reader of plain text.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        let reactions = self.reactions.iter().map(|one| format!("{} {}", one.emoji, one.count));
        let replies = self
            .side_thread
            .iter()
            .map(|side| format!("{} in side thread {}", side.replies, side.id));
        self.edited_at.map(|_| "edited".into()).into_iter().chain(reactions).chain(replies)
    }
}

request! {
    #[derive(Default)]
    pub struct MessageText {
        pub text: String,
    }

    #[derive(Default)]
    pub struct ReactionChoice {
        /// An emoji, or its code.
        pub emoji: String,
    }

    #[derive(Default)]
    pub struct MessageIds {
        /// Up to 1000.
        pub ids: Vec<EntryId>,
    }
}

routes! {
    /// Lists a thread's chats as they now stand, without those that were deleted.
    LIST_MESSAGES: Get "/threads/{id}/messages", (ThreadId, OrderedPaging) -> 200 Page<Message>;
    /// Gives those of some messages that the caller may read. With a `next`, ask again for the ids after it.
    FIND_MESSAGES: Post "/messages", ((), MessageIds) -> 200 Page<Message>;
    /// Changes the words of the caller's own message. Earlier versions stay readable.
    EDIT_MESSAGE: Patch "/entries/{id}", (EntryId, MessageText) -> 200 Message;
    /// Erases every version of the caller's own message, or of one that a bot wrote for them.
    DELETE_MESSAGE: Delete "/entries/{id}", (EntryId, Nothing) -> 204 ();
    /// Lists a message's versions, oldest first.
    LIST_MESSAGE_VERSIONS: Get "/entries/{id}/versions", (EntryId, super::Paging) -> 200 Page<MessageVersion>;
    /// Reacts to a message. Doing so again changes nothing.
    REACT: Post "/entries/{id}/reactions", (EntryId, ReactionChoice) -> 201 Message;
    /// Takes the caller's reaction back.
    UNREACT: Delete "/entries/{id}/reactions", (EntryId, ReactionChoice) -> 200 Message;
    /// Says whom a text would mention in vain in a thread. It stores nothing.
    CHECK_MENTIONS: Post "/threads/{id}/mention-check", (ThreadId, MessageText) -> 200 MentionCheck;
}
