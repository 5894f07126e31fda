//! What bots and runs have done with a member's authority, and undoing it.

use super::{ArtifactInfo, CallOutcome, Nothing, Page, ProposalStatus, TokenCount, Version};
use crate::id::{ArtifactId, EntryId, PrincipalId, ProposalId, ResourceId, ThreadId, TurnId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum ActivityKind {
        Turn = "turn",
        Run = "run",
        /// An outside bot's, outside any turn. So is the next.
        Edit = "edit",
        Proposal = "proposal",
    }
}

answer! {
    pub struct Activity {
        /// The turn's or the run's, or else its entry's.
        pub id: ResourceId,
        pub kind: ActivityKind,
        pub ts: Timestamp,
        /// Who did it.
        pub agent_id: PrincipalId,
        /// Who asked for it.
        pub principal_id: PrincipalId,
        /// For a run, its own.
        pub thread_id: Option<ThreadId>,
        pub thread_title: Option<String>,
        /// The entry whose "why" explains it.
        pub entry_id: EntryId,
        /// The beginning of the message that asked for a turn.
        pub asked: Option<String>,
        /// A turn's or a run's.
        pub status: Option<String>,
        /// What Byline counted at its model, if it used one. `cost` is in the models' currency.
        pub tokens: Option<TokenCount>,
        pub cost: Option<f64>,
        pub calls: Vec<ActivityCall>,
        pub changes: Vec<ActivityChange>,
    }

    pub struct ActivityCall {
        pub tool: String,
        /// The entry that shows it in the thread.
        pub entry_id: EntryId,
        /// Null while it waits or is under way, and if its turn ended before it was made.
        pub outcome: Option<CallOutcome>,
        /// It went to a connector or a sandbox, where undoing does not reach.
        pub irreversible: bool,
    }

    /// A revision, or a proposal.
    pub struct ActivityChange {
        pub entry_id: EntryId,
        /// Null for a proposal to create one, until it is accepted.
        pub artifact_id: Option<ArtifactId>,
        pub name: String,
        /// The revision that it made. 1 is the artifact's creation.
        pub version: Option<Version>,
        pub proposal_id: Option<ProposalId>,
        pub proposal_status: Option<ProposalStatus>,
        /// Its revision has been reverted or, for a creation, its artifact archived.
        pub undone: bool,
    }

    #[derive(Default)]
    pub struct UndoneTurn {
        /// The artifacts that it edited, each with one new revision that reverts those edits.
        pub reverted: Vec<ArtifactInfo>,
        /// Those that it created.
        pub archived: Vec<ArtifactInfo>,
        /// Those that it created, and that have been edited since.
        pub kept: Vec<ArtifactInfo>,
        /// Its proposals that were pending.
        pub withdrawn: Vec<ProposalId>,
        /// Those that are still pending, which are an outside bot's to withdraw. Reject them.
        pub left_pending: Vec<ProposalId>,
        /// What it did outside Byline.
        pub not_undone: Vec<ActivityCall>,
    }
}

request! {
    #[derive(Default)]
    pub struct ActivityQuery {
        pub since: Option<Timestamp>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }
}

routes! {
    /// Lists what bots, runs and the caller's outside bots have done for the caller, newest first.
    LIST_ACTIVITY: Get "/activity", ((), ActivityQuery) -> 200 Page<Activity>;
    /// Undoes a turn's changes as the caller: all of them or, with 409 and the conflict, none.
    UNDO_TURN: Post "/turns/{id}/undo", (TurnId, Nothing) -> 200 UndoneTurn;
}
