use byline_types::Timestamp;
use byline_types::api::{ApprovalStatus, Role};
use byline_types::id::{ApprovalId, EntryId, PrincipalId, ResourceId, ThreadId, TurnId};
use serde::{Deserialize, Serialize};

use crate::sql::{Query, json_fields, query, record, text_fields};

text_fields!(ApprovalStatus);
json_fields!(Tally);

/// How many people must approve, and who has.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub quorum: usize,
    /// Admins stand in once fewer of the named people than this can decide.
    pub needed: usize,
    pub excluded: Vec<PrincipalId>,
    /// Those who have approved since it was last amended.
    pub given: Vec<PrincipalId>,
    pub revision: u32,
    /// The entry that has its texts, once they have been amended.
    pub amended_in: Option<EntryId>,
}

impl Default for Tally {
    fn default() -> Self {
        Self {
            quorum: 1,
            needed: 1,
            excluded: Vec::new(),
            given: Vec::new(),
            revision: 0,
            amended_in: None,
        }
    }
}

record! {
    /// A question to a person, which a rule's run or a turn waits on.
    ApprovalRow in "approvals" {
        written_by [
            PostMessage, Record, RespondToApproval, RespondToCall, StepRules, ScheduleTurns;
            RuleRunCancelled, TurnSettled, Redacted
        ]
        belongs_to [thread_id]
        key { id: ApprovalId }
        status: ApprovalStatus,
        /// Whose rights the waiting work uses.
        principal_id: PrincipalId,
        /// The rule's run, or the turn.
        waiter_id: ResourceId,
        thread_id: ThreadId,
        /// The entry that asks, and holds what is asked.
        entry_id: EntryId,
        approvers: Vec<PrincipalId>,
        role: Option<Role>,
        expires_at: Timestamp,
        decided_by: Option<PrincipalId>,
        comment: Option<String>,
        tally: Tally,
    }
}

impl ApprovalRow {
    pub fn with_status(status: Option<ApprovalStatus>) -> Query<Self> {
        Query::every().and("status = ?", status)
    }

    /// The pending one that this entry asks for.
    pub fn asked_by(entry: EntryId) -> Query<Self> {
        Self::with_status(Some(ApprovalStatus::Pending)).and("entry_id = ?", Some(entry))
    }
}

record! {
    /// What a turn's approval has beyond any other.
    CallRow in "calls" {
        written_by [Record, RespondToCall; TermsChanged]
        belongs_to [thread_id]
        key { id: ApprovalId }
        turn_id: TurnId,
        /// Its number among the turn's calls.
        number: i64,
        thread_id: ThreadId,
        principal_id: PrincipalId,
        tool: String,
        /// Of the tool and its arguments.
        digest: String,
        /// A digest of all else that the approval rests on.
        terms: String,
        /// The thread whose grants govern its own.
        root_id: ThreadId,
        /// The environment, or the connector.
        target_id: ResourceId,
        /// Whether later calls on the same terms need no approval.
        always: bool,
    }
}

impl CallRow {
    pub fn numbered(turn: TurnId, number: i64) -> Query<Self> {
        query!("turn_id = ? AND number = ?", turn, number)
    }

    pub fn always_allowing(thread: ThreadId, asker: PrincipalId, tool: &str) -> Query<Self> {
        let condition = "always = 1 AND thread_id = ? AND principal_id = ? AND tool = ?";
        query!(condition, thread, asker, tool.to_owned())
    }

    /// Those whose "always" rests on this private thread's audience, or on this environment or connector.
    pub fn always_resting_on(id: ResourceId) -> Query<Self> {
        query!("always = 1 AND ? IN (root_id, target_id)", id)
    }
}
