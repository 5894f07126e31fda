//! A rule as it is written. The doc comments here are the published JSON Schema's descriptions.

use std::collections::BTreeMap;

use byline_types::api::{Replacement, Role, StepRecord};
use byline_types::entry::EntryKind;
use byline_types::string_enum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::TimeSpan;

macro_rules! tables {
    ($($item:item)+) => {$(
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        $item
    )+};
}

tables! {
    /// A Byline rule: when it fires, what it may do, and its steps.
    pub struct Definition {
        /// Its entries are signed with this name.
        pub name: String,
        pub description: Option<String>,
        pub when: When,
        #[serde(default)]
        pub allow: Allow,
        pub steps: Vec<Step>,
    }

    /// Give one of `on`, `schedule`, `webhook` and `manual`.
    pub struct When {
        /// A kind of entry, such as `chat`.
        pub on: Option<String>,
        /// Five cron fields.
        pub schedule: Option<String>,
        /// The schedule's IANA time zone. UTC by default.
        pub time_zone: Option<String>,
        #[serde(default)]
        pub webhook: bool,
        /// Any member may run it by hand.
        #[serde(default)]
        pub manual: bool,
        /// What a run by hand must be given.
        #[serde(default)]
        pub inputs: Vec<String>,
        /// A CEL condition.
        #[serde(rename = "if")]
        pub condition: Option<String>,
        /// A template for what patterns and the throttle are counted by. The thread, by default.
        pub key: Option<String>,
        /// Fire on this many matches `within` a time.
        pub count: Option<usize>,
        /// Fire when these follow the first match, in order, `within` a time.
        #[serde(default)]
        pub then: Vec<LaterEntry>,
        /// Fire unless this follows the first match `within` a time.
        pub unless: Option<LaterEntry>,
        pub within: Option<TimeSpan>,
        /// A template. A firing with the same value as an earlier one is dropped.
        pub dedupe: Option<String>,
        /// How long such a value is remembered. 24 hours by default.
        pub dedupe_for: Option<TimeSpan>,
        /// 60 firings a minute for each key, by default.
        pub throttle: Option<Throttle>,
    }

    /// A later entry of a pattern. Its condition also has `first`, the entry that began the pattern.
    pub struct LaterEntry {
        pub on: String,
        #[serde(rename = "if")]
        pub condition: Option<String>,
    }

    #[derive(Copy)]
    pub struct Throttle {
        pub max: usize,
        pub per: TimeSpan,
    }

    /// What a rule may do besides reading, posting and proposing.
    #[derive(Default, PartialEq)]
    #[serde(default)]
    pub struct Allow {
        /// The kinds of artifact that it creates and edits with no proposal.
        pub direct: Vec<String>,
        pub create_threads: bool,
        /// Whether hosted bots may take turns that act for it.
        pub turns: bool,
        pub environments: Vec<String>,
        pub destinations: Vec<String>,
        /// Those whose tools a `tool` step may call, and a `message` or a `task` may name in `tools`.
        pub connectors: Vec<String>,
        pub threads: Threads,
    }

    #[derive(PartialEq)]
    #[serde(untagged, expecting = r#"expected "chain", "any" or a list of threads"#)]
    pub enum Threads {
        Word(ThreadScope),
        /// By id, or by a title that is bound to one when the rule is installed.
        Listed(Vec<String>),
    }

    #[derive(Copy, PartialEq)]
    #[serde(rename_all = "snake_case")]
    pub enum ThreadScope {
        /// The threads that set it off, and those that it creates.
        Chain,
        Any,
    }

    /// What a step does. Its texts are templates.
    #[serde(tag = "do", rename_all = "snake_case")]
    pub enum StepAction {
        /// Posts a message that wakes nobody.
        Notice {
            text: String,
            /// The id of the message that it answers.
            reply_to: Option<String>,
        },
        /// Posts a message that starts a turn of one bot.
        Message {
            to: String,
            text: String,
            tools: Option<Vec<String>>,
            /// The id of the message that it answers.
            reply_to: Option<String>,
        },
        /// Has the system agent instruct one bot, and waits for its answer.
        Task { to: String, text: String, tools: Option<Vec<String>> },
        /// With a `key` that it has used before, finds that thread instead.
        CreateThread { title: String, key: Option<String> },
        /// Creates an artifact, or proposes to.
        Create { kind: String, name: String, content: Value },
        /// Edits an artifact, or proposes to. Give one of `append`, `content`, `edits` and `patch`.
        Edit {
            /// An id or a name.
            artifact: String,
            append: Option<String>,
            content: Option<Value>,
            edits: Option<Vec<Replacement>>,
            patch: Option<Vec<Value>>,
        },
        /// Gives an artifact's content to later steps.
        Read {
            /// An id or a name.
            artifact: String,
        },
        /// Sends a request to a destination.
        Http {
            destination: String,
            /// POST by default.
            method: Option<Method>,
            /// Below the destination's address. A value in it stays within one segment.
            path: Option<String>,
            #[serde(default, skip_serializing_if = "Map::is_empty")]
            query: Map<String, Value>,
            /// A string is sent as text, and anything else as JSON.
            body: Option<Value>,
        },
        /// Calls a connector's tool, at most once.
        Tool {
            /// Its full name, as in `tracker__create_issue`.
            tool: String,
            #[serde(default, skip_serializing_if = "Map::is_empty")]
            arguments: Map<String, Value>,
        },
        Sleep {
            #[serde(rename = "for")]
            span: TimeSpan,
        },
        /// Waits for some of `approvers`, or of those with `role` or above. Admins, by default.
        Approval(ApprovalStep),
        /// Gives a `task` to an environment's agent, or runs a shell `command` there, and waits.
        Run {
            environment: String,
            task: Option<String>,
            command: Option<String>,
            title: Option<String>,
            /// The branch or the tag to start from.
            #[serde(rename = "ref")]
            reference: Option<String>,
        },
    }

    #[schemars(inline)]
    pub struct ApprovalStep {
        pub text: String,
        /// People and groups.
        #[serde(default)]
        pub approvers: Vec<String>,
        pub role: Option<Role>,
        /// How many different people must approve. One by default.
        pub quorum: Option<usize>,
        /// Leaves out whoever set the run off, and whom they acted for.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub not_requester: bool,
        /// Named texts that an approver may change. Later steps read them as `steps.ID.texts.NAME`.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        pub amend: BTreeMap<String, String>,
        /// 7 days by default.
        pub deadline: Option<TimeSpan>,
    }

    #[derive(Copy, Default, PartialEq)]
    #[serde(rename_all = "UPPERCASE")]
    pub enum Method {
        #[serde(alias = "get")]
        Get,
        #[default]
        #[serde(alias = "post")]
        Post,
        #[serde(alias = "put")]
        Put,
        #[serde(alias = "patch")]
        Patch,
        #[serde(alias = "delete")]
        Delete,
    }

    #[derive(Copy, PartialEq)]
    #[serde(rename_all = "snake_case")]
    pub enum OnError {
        /// The run stops, until an admin retries or skips the step.
        Fail,
        /// The run goes on, and later steps have `steps.ID.error`.
        Continue,
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// Later steps read its output as `steps.ID`.
    pub id: Option<String>,
    /// A CEL condition. If it is false, the step is skipped.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// An id or a title. By default the thread that set the rule off, or else the last that it made.
    pub thread: Option<String>,
    pub on_error: Option<OnError>,
    #[serde(flatten)]
    pub action: StepAction,
}

impl Step {
    /// An approval that could not even be asked for always stops its run.
    pub fn goes_on_after_a_fault(&self) -> bool {
        self.on_error == Some(OnError::Continue) && self.action.verb() != StepVerb::Approval
    }

    /// Its id, or else its number.
    pub fn name(&self, index: usize) -> String {
        self.id.clone().unwrap_or_else(|| (index + 1).to_string())
    }
}

impl Default for Threads {
    fn default() -> Self {
        Self::Word(ThreadScope::Chain)
    }
}

impl StepAction {
    /// The full names of the connectors' tools that it calls, or gives to a bot.
    pub fn outside_tools(&self) -> impl Iterator<Item = &String> {
        let tools = match self {
            Self::Message { tools, .. } | Self::Task { tools, .. } => tools.as_deref(),
            Self::Tool { tool, .. } => Some(std::slice::from_ref(tool)),
            _ => None,
        };
        tools.into_iter().flatten().filter(|tool| crate::connector::is_full_name(tool))
    }

    pub fn reply_to(&self) -> Option<&str> {
        match self {
            Self::Notice { reply_to, .. } | Self::Message { reply_to, .. } => reply_to.as_deref(),
            _ => None,
        }
    }

    /// Whether it cannot be taken without a thread.
    pub(super) fn needs_a_thread(&self) -> bool {
        use StepVerb::{Approval, Message, Notice, Run, Task};
        matches!(self.verb(), Notice | Message | Task | Approval | Run)
    }

    /// Whether its `thread` means anything.
    pub(super) fn takes_a_thread(&self) -> bool {
        self.needs_a_thread() || matches!(self, Self::Create { .. } | Self::Edit { .. })
    }

    pub fn verb(&self) -> StepVerb {
        match self {
            Self::Notice { .. } => StepVerb::Notice,
            Self::Message { .. } => StepVerb::Message,
            Self::Task { .. } => StepVerb::Task,
            Self::CreateThread { .. } => StepVerb::CreateThread,
            Self::Create { .. } => StepVerb::Create,
            Self::Edit { .. } => StepVerb::Edit,
            Self::Read { .. } => StepVerb::Read,
            Self::Http { .. } => StepVerb::Http,
            Self::Tool { .. } => StepVerb::Tool,
            Self::Sleep { .. } => StepVerb::Sleep,
            Self::Approval(_) => StepVerb::Approval,
            Self::Run { .. } => StepVerb::Run,
        }
    }
}

string_enum! {
    /// The word after `do`.
    pub enum StepVerb {
        Notice = "notice",
        Message = "message",
        Task = "task",
        CreateThread = "create_thread",
        Create = "create",
        Edit = "edit",
        Read = "read",
        Http = "http",
        Tool = "tool",
        Sleep = "sleep",
        Approval = "approval",
        Run = "run",
    }
}

impl StepVerb {
    /// Whether a run's record is of such a step.
    pub fn is_of(self, record: &StepRecord) -> bool {
        record.verb == self.as_str()
    }
}

impl When {
    pub fn is_pattern(&self) -> bool {
        self.count.is_some() || !self.then.is_empty() || self.unless.is_some()
    }

    /// The kinds of entry that it listens for.
    pub(super) fn kinds(&self) -> impl Iterator<Item = EntryKind> {
        let later = self.then.iter().chain(&self.unless).map(|later| &later.on);
        self.on.iter().chain(later).map(|kind| EntryKind::of(kind))
    }

    pub fn throttle(&self) -> Throttle {
        self.throttle.unwrap_or(Throttle { max: 60, per: TimeSpan(byline_types::time::MINUTE) })
    }
}
