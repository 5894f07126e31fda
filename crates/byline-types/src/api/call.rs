//! Calls that wait: a bot's tool calls that are not made until a person approves them.

use serde_json::Value;

use super::{ApprovalStatus, Nothing, Page, Rejection};
use crate::Timestamp;
use crate::id::{ApprovalId, EntryId, PrincipalId, ThreadId, TurnId};

answer! {
    pub struct Call {
        pub id: ApprovalId,
        pub status: ApprovalStatus,
        pub turn_id: TurnId,
        pub thread_id: ThreadId,
        /// The entry that shows it in its thread.
        pub entry_id: EntryId,
        pub bot_id: PrincipalId,
        /// Who asked the bot.
        pub principal_id: PrincipalId,
        pub tool: String,
        /// Exactly what the model sent. Null once its entry is redacted.
        pub arguments: Value,
        /// Of the tool and the arguments. Approving needs it.
        pub digest: String,
        /// Why it waits, and what approving it lets out.
        pub reason: String,
        /// Who decides. Null if that is any admin who can read the thread.
        pub approver_id: Option<PrincipalId>,
        pub expires_at: Timestamp,
        pub decided_by: Option<PrincipalId>,
        /// Whether later calls like it, for the same asker in the same thread, still need no approval.
        pub always: bool,
        pub may_decide: bool,
    }
}

request! {
    #[derive(Default)]
    pub struct CallQuery {
        pub status: Option<ApprovalStatus>,
        pub always: Option<bool>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }

    #[derive(Default)]
    pub struct CallApproval {
        /// That of the call as you saw it.
        pub digest: String,
        /// Also allows the asker's later calls of this tool, in this thread and environment or connector.
        #[serde(default)]
        pub always: bool,
    }
}

routes! {
    /// Lists the calls that wait or have waited, in threads that the caller may read, oldest first.
    LIST_CALLS: Get "/calls", ((), CallQuery) -> 200 Page<Call>;
    /// Shows a call that waits or has waited.
    GET_CALL: Get "/calls/{id}", (ApprovalId, Nothing) -> 200 Call;
    /// Approves a call, which its turn then makes once.
    APPROVE_CALL: Post "/calls/{id}/approve", (ApprovalId, CallApproval) -> 200 Call;
    /// Rejects a call. The model is told so, with the reason.
    REJECT_CALL: Post "/calls/{id}/reject", (ApprovalId, Rejection) -> 200 Call;
    /// Ends the "always" that a call was approved with, so that later ones wait again.
    END_ALWAYS: Delete "/calls/{id}/always", (ApprovalId, Nothing) -> 204 ();
}
