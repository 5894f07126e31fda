//! Approvals: the steps of a workflow that wait for a person.

use super::{Nothing, Page, Role};
use crate::id::{ApprovalId, EntryId, PrincipalId, RuleRunId, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum ApprovalStatus {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        Expired = "expired",
        Cancelled = "cancelled",
    }
}

answer! {
    pub struct Approval {
        pub id: ApprovalId,
        pub status: ApprovalStatus,
        pub rule_id: PrincipalId,
        pub run_id: RuleRunId,
        pub thread_id: ThreadId,
        /// The entry that asks for it.
        pub entry_id: EntryId,
        pub text: String,
        /// Any one of these decides, or anyone with `role` or above.
        pub approver_ids: Vec<PrincipalId>,
        pub role: Option<Role>,
        /// None of those can decide it any longer, so the admins who can post in its thread do.
        #[serde(default)]
        pub admins_decide: bool,
        pub expires_at: Timestamp,
        pub decided_by: Option<PrincipalId>,
        pub may_decide: bool,
    }
}

request! {
    #[derive(Default)]
    pub struct ApprovalQuery {
        pub status: Option<ApprovalStatus>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }

    #[derive(Default)]
    pub struct Verdict {
        pub comment: Option<String>,
    }
}

routes! {
    /// Lists the approvals in threads that the caller may read, oldest first.
    LIST_APPROVALS: Get "/approvals", ((), ApprovalQuery) -> 200 Page<Approval>;
    /// Shows an approval.
    GET_APPROVAL: Get "/approvals/{id}", (ApprovalId, Nothing) -> 200 Approval;
    /// Approves, which lets the run go on at once.
    APPROVE: Post "/approvals/{id}/approve", (ApprovalId, Verdict) -> 200 Approval;
    /// Rejects, which cancels the run.
    REJECT_APPROVAL: Post "/approvals/{id}/reject", (ApprovalId, Verdict) -> 200 Approval;
}
