//! A rule as it is written. The doc comments here are the published JSON Schema's descriptions.

use byline_types::api::{Replacement, Role, StepRecord};
use byline_types::string_enum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
        /// Those whose tools a `message` or a `task` may name in `tools`.
        pub connectors: Vec<String>,
        pub threads: Threads,
    }

    #[derive(PartialEq)]
    #[serde(untagged, expecting = r#"expected "chain", "any" or a list of threads"#)]
    pub enum Threads {
        Word(ThreadScope),
        /// By id or by title.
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
        Notice { text: String },
        /// Posts a message that starts a turn of one bot.
        Message { to: String, text: String, tools: Option<Vec<String>> },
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
        /// Posts `body` to a destination: a string as text, and anything else as JSON.
        Http { destination: String, body: Option<Value> },
        Sleep {
            #[serde(rename = "for")]
            span: TimeSpan,
        },
        /// Waits for one of `approvers`, or anyone with `role` or above. Admins, by default.
        Approval {
            text: String,
            #[serde(default)]
            approvers: Vec<String>,
            role: Option<Role>,
            /// 7 days by default.
            deadline: Option<TimeSpan>,
        },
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
    #[serde(flatten)]
    pub action: StepAction,
}

impl Default for Threads {
    fn default() -> Self {
        Self::Word(ThreadScope::Chain)
    }
}

impl StepAction {
    /// The full names of the connectors' tools that it gives to a bot.
    pub fn outside_tools(&self) -> impl Iterator<Item = &String> {
        let tools = match self {
            Self::Message { tools, .. } | Self::Task { tools, .. } => tools.as_deref(),
            _ => None,
        };
        tools.into_iter().flatten().filter(|tool| crate::connector::is_full_name(tool))
    }

    pub fn verb(&self) -> StepVerb {
        match self {
            Self::Notice { .. } => StepVerb::Notice,
            Self::Message { .. } => StepVerb::Message,
            Self::Task { .. } => StepVerb::Task,
            Self::CreateThread { .. } => StepVerb::CreateThread,
            Self::Create { .. } => StepVerb::Create,
            Self::Edit { .. } => StepVerb::Edit,
            Self::Http { .. } => StepVerb::Http,
            Self::Sleep { .. } => StepVerb::Sleep,
            Self::Approval { .. } => StepVerb::Approval,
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
        Http = "http",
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

    pub fn throttle(&self) -> Throttle {
        self.throttle.unwrap_or(Throttle { max: 60, per: TimeSpan(byline_types::time::MINUTE) })
    }
}
