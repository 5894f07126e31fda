//! Turns: one bot, asked by one entry, and settled once. An outside bot's turn is a request.

use serde_json::Value;

use super::{Nothing, Page};
use crate::entry::Entry;
use crate::id::{EntryId, PrincipalId, ThreadId, TurnId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum TurnStatus {
        Queued = "queued",
        Started = "started",
        /// One of its calls waits for a person.
        Waiting = "waiting",
        Completed = "completed",
        Skipped = "skipped",
        Failed = "failed",
        Stopped = "stopped",
    }
}

impl TurnStatus {
    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Queued | Self::Started | Self::Waiting)
    }
}

answer! {
    pub struct Turn {
        pub id: TurnId,
        pub status: TurnStatus,
        pub bot_id: PrincipalId,
        pub thread_id: ThreadId,
        /// What asked for it.
        pub entry_id: EntryId,
        /// Who asked. A hosted bot uses their authority.
        pub principal_id: PrincipalId,
        /// Nobody asked for it, and the bot may yet pass.
        #[serde(default)]
        pub ambient: bool,
    }

    pub struct ToolCall {
        pub id: String,
        pub tool: String,
        /// A string, if the model sent something that is not JSON.
        pub arguments: Value,
        /// What the model was given back, once the call has been made.
        pub result: Option<String>,
    }

    /// An open mention of an outside bot, or a workflow's task for it.
    pub struct Request {
        pub id: TurnId,
        /// Whether a workflow waits for the reply.
        pub is_task: bool,
        /// Whether whoever asked could reach only some threads, as with a scoped key.
        #[serde(default)]
        pub is_scoped: bool,
        pub thread_id: ThreadId,
        pub entry_id: EntryId,
        pub text: String,
        pub entry: Entry,
        /// With no reply by then, it fails.
        pub expires_at: Timestamp,
    }

    /// More of an answer that a bot is still writing. It is not stored.
    pub struct DraftText {
        pub turn_id: TurnId,
        pub thread_id: ThreadId,
        pub bot_id: PrincipalId,
        pub acting_for: PrincipalId,
        /// Whether `text` replaces what came before, instead of adding to it.
        pub reset: bool,
        pub text: String,
    }
}

request! {
    #[derive(Default)]
    pub struct RequestQuery {
        /// How many seconds to wait for one, up to 60.
        pub wait: Option<u64>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }

    pub struct Reply {
        pub text: String,
    }

    pub struct Decline {
        /// It is shown in the thread.
        pub reason: String,
        /// Whether the bot tried and failed. Otherwise it skips the request.
        #[serde(default)]
        pub failed: bool,
    }
}

routes! {
    /// Lists the turns in a thread that are not yet settled, in the order in which they run.
    LIST_TURNS: Get "/threads/{id}/turns", (ThreadId, Nothing) -> 200 Page<Turn>;
    /// Stops every turn and run in a thread and in the threads under it, and lists the turns.
    STOP_TURNS: Post "/threads/{id}/stop", (ThreadId, Nothing) -> 200 Page<Turn>;
    /// Stops one turn, at once.
    STOP_TURN: Post "/turns/{id}/stop", (TurnId, Nothing) -> 200 Turn;
    /// Shows a turn's tool calls and their results, to its principal alone.
    LIST_TOOL_CALLS: Get "/turns/{id}/calls", (TurnId, Nothing) -> 200 Page<ToolCall>;

    /// Lists the calling bot's open requests, oldest first.
    LIST_REQUESTS: Get "/requests", ((), RequestQuery) -> 200 Page<Request>;
    /// Posts the bot's answer and settles the request, together.
    REPLY_TO_REQUEST: Post "/requests/{id}/reply", (TurnId, Reply) -> 201 Entry;
    /// Settles a request with no answer.
    DECLINE_REQUEST: Post "/requests/{id}/decline", (TurnId, Decline) -> 200 Turn;
    /// Says that the bot is still working, which puts the request's deadline back.
    EXTEND_REQUEST: Post "/requests/{id}/extend", (TurnId, Nothing) -> 200 Request;
}
