//! Approvals: the steps of a workflow that wait for a person.

use std::collections::BTreeMap;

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
        /// These people and groups decide, and anyone with `role` or above.
        pub approver_ids: Vec<PrincipalId>,
        pub role: Option<Role>,
        /// Too few of those can decide it any longer, so the admins who can post in its thread do too.
        #[serde(default)]
        pub admins_decide: bool,
        pub expires_at: Timestamp,
        pub decided_by: Option<PrincipalId>,
        /// False once the caller has approved it as it stands.
        pub may_decide: bool,
        /// How many different people must approve. One rejection ends it.
        #[serde(default)]
        pub quorum: usize,
        /// Those who have approved it as it stands.
        #[serde(default)]
        pub approved_by: Vec<PrincipalId>,
        /// They set the run off, and the rule does not let them decide.
        #[serde(default)]
        pub excluded_ids: Vec<PrincipalId>,
        /// It is pending, and fewer people could approve it than must.
        #[serde(default)]
        pub lacks_approvers: bool,
        /// What an approver may amend, as it now stands.
        #[serde(default)]
        pub texts: BTreeMap<String, String>,
        /// How often `texts` have been amended.
        #[serde(default)]
        pub revision: u32,
        /// What `decidedBy` said.
        pub comment: Option<String>,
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
        /// To approve with other words for some of its `texts`. Earlier approvals then no longer count.
        pub texts: Option<BTreeMap<String, String>>,
        /// The `revision` that you read, 0 by default. Approving answers 409 if it has been amended since.
        pub revision: Option<u32>,
    }
}

routes! {
    /// Lists the approvals in threads that the caller may read, oldest first.
    LIST_APPROVALS: Get "/approvals", ((), ApprovalQuery) -> 200 Page<Approval>;
    /// Shows an approval.
    GET_APPROVAL: Get "/approvals/{id}", (ApprovalId, Nothing) -> 200 Approval;
    /// Approves, which lets the run go on once there is a quorum.
    APPROVE: Post "/approvals/{id}/approve", (ApprovalId, Verdict) -> 200 Approval;
    /// Rejects, which cancels the run.
    REJECT_APPROVAL: Post "/approvals/{id}/reject", (ApprovalId, Verdict) -> 200 Approval;
}
