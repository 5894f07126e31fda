use byline_core::rule::Script;
use byline_types::Timestamp;
use byline_types::api::NewEnvironment;
use byline_types::id::{EntryId, EnvironmentId, RunId, SecretId, TurnId};
use serde::{Deserialize, Serialize};

use crate::sql::{Query, json_fields, query, record};

json_fields!(NewEnvironment, SandboxJob);

record! {
    EnvironmentRow in "environments" {
        written_by [ManageEnvironments]
        key { id: EnvironmentId }
        name: String,
        revision: i64,
        settings: NewEnvironment,
    }
}

impl EnvironmentRow {
    pub fn called(name_or_id: &str) -> Query<Self> {
        query!("? IN (name, id)", name_or_id.to_owned())
    }
}

record! {
    /// A personal secret may enter this revision of an environment, and no other.
    SecretApprovalRow in "secret_approvals" {
        written_by [KeepSecret]
        key { secret_id: SecretId, environment_id: EnvironmentId }
        revision: i64,
    }
}

/// What a sandbox is to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum SandboxJob {
    /// For the environment's agent.
    Task(String),
    /// The same, from a chat in the run's thread.
    FollowUp(EntryId),
    Script(Script),
    /// A tool call, whose output is for the caller alone.
    PrivateCommand(String),
}

record! {
    /// What a sandbox run has beyond any other run.
    SandboxRow in "sandboxes", holds_copies = true {
        written_by [StartRun, Record, RunSandboxes; Redacted]
        key { id: RunId }
        environment: String,
        job: SandboxJob,
        /// The run whose work folder it uses: its own, or that of the run that it continues.
        folder: RunId,
        /// Its own work folder held something that has been redacted, and is never used again.
        folder_erased: bool,
        /// The entry at the head of its chain.
        root_id: EntryId,
        /// Whether its handover starts a turn of its agent.
        wakes: bool,
        /// The turn that waits for it, and for which of its calls.
        turn_id: Option<TurnId>,
        call_number: Option<i64>,
        private_output: Option<String>,
        patch_bytes: Option<u32>,
        /// The branch or the tag that its thread's work was asked to start from.
        reference: Option<String>,
        branch: Option<String>,
        pull_request: Option<String>,
        /// Whether its agent can still be given messages, and those that its asker has sent it.
        takes_steering: bool,
        steering: Vec<EntryId>,
        /// If a hosted bot started it: a digest of what it could let out, as of then.
        terms: Option<String>,
    }
}

impl SandboxRow {
    pub fn awaited_by(turn: TurnId, call: Option<i64>) -> Query<Self> {
        query!("turn_id = ?", turn).and("call_number = ?", call)
    }

    pub fn with_erased_folder() -> Query<Self> {
        query!("folder_erased = 1")
    }

    pub fn begun_since(time: Timestamp) -> Query<Self> {
        let run = "SELECT created_at FROM runs WHERE workspace = sandboxes.workspace AND id = sandboxes.id";
        query!(&format!("({run}) >= ?"), time)
    }
}

record! {
    PatchRow in "patches" {
        written_by [RunSandboxes; Redacted]
        key { id: RunId }
        body: Vec<u8>,
    }
}
