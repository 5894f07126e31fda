//! Rules, and their runs.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Nothing, OrderedPaging, Page, Paging, RunStatus};
use crate::id::{EntryId, PrincipalId, ResourceId, RuleRunId, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum RuleOrigin {
        /// Installed by an admin of this workspace.
        Stored = "stored",
        /// One of the operator's files.
        Configured = "configured",
    }
}

string_enum! {
    /// What sets a rule off.
    #[schemars(rename = "Spark")]
    pub open enum TriggerKind {
        Entry = "entry",
        Schedule = "schedule",
        Webhook = "webhook",
        Manual = "manual",
    }
}

/// The name that the OpenAPI document and `byline-client` publish.
pub use TriggerKind as Spark;

string_enum! {
    pub open enum StepStatus {
        Waiting = "waiting",
        Completed = "completed",
        Skipped = "skipped",
        Failed = "failed",
        /// An approval to which someone said no.
        Rejected = "rejected",
    }
}

string_enum! {
    /// What a name in a rule stands for.
    pub open enum NameKind {
        Thread = "thread",
        Artifact = "artifact",
        Group = "group",
    }
}

string_enum! {
    /// Why something that set a rule off did not fire it.
    pub open enum DropReason {
        Duplicate = "duplicate",
        RepeatedDelivery = "repeated_delivery",
        Throttled = "throttled",
        TooDeep = "too_deep",
        Backlog = "backlog",
        Paused = "paused",
        /// Its condition, or the template of its key, failed.
        Fault = "fault",
    }
}

string_enum! {
    /// An action that a rule can hold.
    pub open enum Right {
        Open = "open",
        ReadArtifacts = "read_artifacts",
        ProposeChange = "propose_change",
        PostMessage = "post_message",
        CreateArtifact = "create_artifact",
        EditArtifact = "edit_artifact",
        CreateThread = "create_thread",
        Record = "record",
        StartRun = "start_run",
        SendHttp = "send_http",
        UseConnector = "use_connector",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mistake {
    /// Counted from 1. A fault in the meaning of a JSON rule has only a `path`.
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// Such as `steps.0.text`.
    pub path: String,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line.zip(self.column) {
            Some((line, column)) => write!(f, "line {line}, column {column}: {}", self.message),
            None if self.path.is_empty() => f.write_str(&self.message),
            None => write!(f, "{}: {}", self.path, self.message),
        }
    }
}

answer! {
    pub struct Rule {
        pub name: String,
        pub principal_id: PrincipalId,
        /// The same as `principalId`.
        pub id: PrincipalId,
        pub description: Option<String>,
        pub origin: RuleOrigin,
        pub version: i64,
        pub paused: bool,
        pub trigger: TriggerKind,
        /// What a run by hand must be given.
        pub inputs: Vec<String>,
        /// What it holds now: the actions that both its allowlist and its grant have.
        pub actions: Vec<Right>,
        /// The actions that its allowlist has and its grant lacks.
        pub drift: Vec<Right>,
        /// Its allowlist in plain words. Each finishes "This rule may…".
        pub may: Vec<String>,
        /// What is sure or likely to go wrong when it runs.
        pub warnings: Vec<Mistake>,
        #[serde(default)]
        pub bindings: Vec<Binding>,
        /// For admins: how many of its runs have failed, and not been retried, skipped or cancelled.
        pub failed_runs: Option<i64>,
        pub last_failed_run_id: Option<RuleRunId>,
        /// Exactly as it was installed.
        pub source: String,
        pub next_run_at: Option<Timestamp>,
        pub webhook_url: Option<String>,
        /// Shown once, when it is made.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub webhook_secret: Option<String>,
    }

    /// What a name in a rule means, whatever is called so later.
    pub struct Binding {
        pub kind: NameKind,
        /// As the rule has it.
        pub name: String,
        /// Null if the name is not bound, or is bound to something that the reader may not see.
        pub id: Option<ResourceId>,
        pub current_name: Option<String>,
    }

    pub struct RuleVersion {
        pub version: i64,
        pub source: String,
        pub installed_by: PrincipalId,
        pub installed_at: Timestamp,
    }

    pub struct RuleCheck {
        /// `None` if the text is not a rule.
        pub name: Option<String>,
        /// Any of these keeps it from being installed.
        pub mistakes: Vec<Mistake>,
        /// What is sure or likely to go wrong, such as a step that names something that is not here.
        pub warnings: Vec<Mistake>,
        /// What its names would mean, if the caller installed it now.
        #[serde(default)]
        pub bindings: Vec<Binding>,
        pub may: Vec<String>,
        /// Whether installing it replaces a rule of the same name.
        pub replaces: bool,
        /// The SHA-256 of the text, which a person who accepts it quotes.
        pub digest: String,
    }

    pub struct RuleExample {
        pub name: String,
        pub source: String,
    }

    /// Something that would have fired a rule, or been dropped.
    pub struct Foreseen {
        pub ts: Timestamp,
        pub entry_id: Option<EntryId>,
        pub thread_id: Option<ThreadId>,
        pub dropped: Option<DropReason>,
        /// It would fire, and one of its steps is sure to fail.
        #[serde(default)]
        pub fails: bool,
        /// Why it is dropped, or fails.
        pub detail: Option<String>,
        /// The steps, with their templates filled in as far as they need no earlier step's output.
        pub steps: Vec<Value>,
    }

    pub struct RulePreview {
        /// The first 200.
        pub items: Vec<Foreseen>,
        pub fired: usize,
        /// Those of `items` that fail.
        #[serde(default)]
        pub failing: usize,
        pub dropped: usize,
        /// As a check gives them.
        #[serde(default)]
        pub warnings: Vec<Mistake>,
        pub entries_read: usize,
        /// False if it stopped at its limit of time.
        pub complete: bool,
    }

    pub struct RuleRun {
        pub id: RuleRunId,
        pub status: RunStatus,
        pub rule: String,
        pub version: i64,
        pub trigger: TriggerKind,
        pub entry_id: Option<EntryId>,
        pub thread_id: Option<ThreadId>,
        /// Those that it has reached. Their outputs are left out for a reader who may not see all
        /// that the rule could.
        pub steps: Vec<StepRecord>,
        pub error: Option<String>,
        pub created_at: Timestamp,
        pub ended_at: Option<Timestamp>,
    }

    pub struct StepRecord {
        /// Its id, or else its number.
        pub name: String,
        #[serde(rename = "do")]
        pub verb: String,
        pub status: StepStatus,
        pub attempts: u32,
        pub started_at: Timestamp,
        pub ended_at: Option<Timestamp>,
        /// When its wait ends, if nothing ends it sooner.
        pub until: Option<Timestamp>,
        pub output: Value,
        pub error: Option<String>,
    }

    /// What was dropped for one reason and one key within a minute.
    pub struct Dropped {
        pub reason: DropReason,
        pub detail: String,
        pub count: i64,
        /// The latest of them.
        pub entry_id: Option<EntryId>,
        pub last_at: Timestamp,
    }

    pub struct Delivery {
        /// Null if it fired nothing.
        pub run_id: Option<RuleRunId>,
        pub dropped: Option<DropReason>,
    }
}

request! {
    /// A rule's text, TOML or JSON. The routes that take this also take the text itself as the body.
    pub struct RuleSource {
        pub source: String,
    }

    #[derive(Default)]
    pub struct NewRuleVersion {
        pub source: String,
        /// The version that `source` was made from, or 0 for a new rule.
        pub base_version: i64,
    }

    #[derive(Default)]
    pub struct PreviewRequest {
        pub source: String,
        /// 7 days ago, by default.
        pub since: Option<Timestamp>,
        /// A webhook's body, in place of the log.
        pub payload: Option<Value>,
        #[serde(default)]
        pub headers: std::collections::BTreeMap<String, String>,
    }

    #[derive(Default)]
    pub struct ManualRun {
        #[serde(default)]
        pub inputs: Map<String, Value>,
        /// The thread that counts as having set it off.
        pub thread_id: Option<ThreadId>,
    }

    pub struct RuleGrant {
        pub actions: Vec<Right>,
    }

    #[derive(Default)]
    pub struct WebhookSecret {
        /// A random one, by default.
        pub secret: Option<String>,
    }
}

routes! {
    /// Installs a rule, or a new version of one. The body may also be the rule itself, as JSON or TOML.
    INSTALL_RULE: Post "/rules", ((), RuleSource) -> 201 Rule;
    /// Installs a rule only if it is still at `baseVersion`. Otherwise it answers 409, with a merge.
    SAVE_RULE: Post "/rules/{name}/versions", (String, NewRuleVersion) -> 201 Rule;
    /// Lists the rules.
    LIST_RULES: Get "/rules", ((), Paging) -> 200 Page<Rule>;
    /// Shows a rule, with its grant and any drift.
    GET_RULE: Get "/rules/{name}", (String, Nothing) -> 200 Rule;
    /// Removes a stored rule, and cancels its runs.
    REMOVE_RULE: Delete "/rules/{name}", (String, Nothing) -> 204 ();
    /// Lists a rule's versions, oldest first.
    LIST_RULE_VERSIONS: Get "/rules/{name}/versions", (String, Nothing) -> 200 Page<RuleVersion>;
    /// Stops a rule from firing, and holds its runs where they are.
    PAUSE_RULE: Post "/rules/{name}/pause", (String, Nothing) -> 200 Rule;
    /// Lets a rule fire again, from now on.
    RESUME_RULE: Post "/rules/{name}/resume", (String, Nothing) -> 200 Rule;
    /// Sets a stored rule's grant to some of the actions that its allowlist has.
    NARROW_RULE: Patch "/rules/{name}/grant", (String, RuleGrant) -> 200 Rule;
    /// Revokes a stored rule's grant.
    REVOKE_RULE: Delete "/rules/{name}/grant", (String, Nothing) -> 204 ();
    /// Replaces the secret that a rule's webhook is signed with.
    SET_WEBHOOK_SECRET: Post "/rules/{name}/secret", (String, WebhookSecret) -> 200 Rule;
    /// Takes a delivery that has the rule's secret as a bearer token, or is signed with it as GitHub or Standard Webhooks sign.
    DELIVER_WEBHOOK: Post "/rules/{name}/webhook", (String, Value) -> 202 Delivery;
    /// Runs a rule by hand.
    RUN_RULE: Post "/rules/{name}/runs", (String, ManualRun) -> 201 RuleRun;
    /// Lists a rule's runs.
    LIST_RULE_RUNS: Get "/rules/{name}/runs", (String, OrderedPaging) -> 200 Page<RuleRun>;
    /// Lists what set a rule off and was dropped, in the last 30 days.
    LIST_DROPPED: Get "/rules/{name}/dropped", (String, OrderedPaging) -> 200 Page<Dropped>;

    /// Shows a rule's run.
    GET_RULE_RUN: Get "/rule-runs/{id}", (RuleRunId, Nothing) -> 200 RuleRun;
    /// Tries a failed run's step again.
    RETRY_RULE_RUN: Post "/rule-runs/{id}/retry", (RuleRunId, Nothing) -> 200 RuleRun;
    /// Goes on past a failed run's step, unless that is an approval.
    SKIP_RULE_STEP: Post "/rule-runs/{id}/skip", (RuleRunId, Nothing) -> 200 RuleRun;
    /// Cancels a run, and whatever it waits for.
    CANCEL_RULE_RUN: Post "/rule-runs/{id}/cancel", (RuleRunId, Nothing) -> 200 RuleRun;

    /// Reports a rule's mistakes, and what it would be allowed to do. It writes nothing.
    CHECK_RULE: Post "/rule-drafts/check", ((), RuleSource) -> 200 RuleCheck;
    /// Shows what a rule would have fired on. It writes nothing.
    PREVIEW_RULE: Post "/rule-drafts/preview", ((), PreviewRequest) -> 200 RulePreview;
    /// Lists the example rules.
    LIST_RULE_EXAMPLES: Get "/rule-drafts/examples", ((), Nothing) -> 200 Page<RuleExample>;
}
