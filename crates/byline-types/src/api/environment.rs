//! Environments: what a sandbox holds, what it can reach, and the agent that works in it.

use std::collections::BTreeMap;

use super::{ModelApi, Nothing, Page, Paging, Secret};
use crate::id::{EnvironmentId, SecretId};
use crate::string_enum;

string_enum! {
    /// How the runner talks to an agent.
    #[derive(Default)]
    pub open enum Protocol {
        /// The task goes to standard input, and what it prints is its last message.
        #[default]
        Command = "command",
        /// The events of `pi`.
        Pi = "pi",
        /// The Agent Client Protocol.
        Acp = "acp",
    }
}

string_enum! {
    pub open enum Forge {
        GitHub = "github",
        GitLab = "gitlab",
        /// Gitea too.
        Forgejo = "forgejo",
    }
}

request! {
    #[derive(Default, PartialEq)]
    pub struct Agent {
        pub protocol: Protocol,
        pub command: Vec<String>,
    }

    #[derive(Default, PartialEq)]
    pub struct Repository {
        /// An http or https address, with no password in it.
        pub url: String,
        /// A branch or a tag. The repository's default, if left out.
        #[serde(rename = "ref")]
        pub reference: Option<String>,
        /// The name of a shared secret that holds a token, or `USER:PASSWORD`. It stays outside the sandbox.
        pub credential: Option<String>,
        /// Whether a completed run's change is pushed, as a commit on its thread's branch.
        #[serde(default)]
        pub push: bool,
        /// A run that starts from one of these branches pushes to it. Each is a name, or ends with `*`.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub push_to: Vec<String>,
        /// What hosts the repository, if a pushed branch is to get a pull request there.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub pull_request: Option<Forge>,
    }

    #[derive(Copy, PartialEq)]
    #[serde(default)]
    pub struct Limits {
        pub seconds: u32,
        pub memory_mib: u32,
        pub processes: u32,
        /// What the agent prints past this is not stored.
        pub output_mib: u32,
        /// For its work folder and its home together.
        pub disk_mib: u32,
    }

    #[derive(Default, PartialEq)]
    pub struct NewEnvironment {
        pub name: String,
        pub agent: Agent,
        /// The model behind the sandbox's gateway.
        pub model: Option<String>,
        pub repository: Option<Repository>,
        /// A shell command, run in a sandbox once for each commit. What it leaves in /tools and /work is kept.
        pub setup: Option<String>,
        /// Folders of the server, shown read-only at the same paths. Each one's `bin` joins the PATH.
        #[serde(default)]
        pub mounts: Vec<String>,
        /// Each becomes a variable of the same name.
        #[serde(default)]
        pub secrets: Vec<String>,
        #[serde(default)]
        pub variables: BTreeMap<String, String>,
        /// `HOST:PORT`, or `HOST` for ports 80 and 443. A host may start with `*.`.
        #[serde(default)]
        pub allowed_hosts: Vec<String>,
        #[serde(default)]
        pub limits: Limits,
    }

    #[derive(Default)]
    pub struct NewEnvironmentRevision {
        pub settings: NewEnvironment,
        /// The revision that `settings` were made from, or 0 for a new environment.
        pub base_revision: i64,
    }

    pub struct SecretApproval {
        pub environment: String,
        /// The revision that you read. The latest, by default.
        pub revision: Option<i64>,
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 1800, memory_mib: 4096, processes: 256, output_mib: 16, disk_mib: 10_240 }
    }
}

answer! {
    pub struct Environment {
        pub id: EnvironmentId,
        /// It rises with each edit, which ends every approval of a personal secret.
        pub revision: i64,
        /// The caller's own secrets that may enter it.
        pub approved_secrets: Vec<String>,
        #[serde(flatten)]
        pub settings: NewEnvironment,
    }

    /// Settings to start from, for a known agent.
    pub struct Preset {
        /// The format that its model must have, if only one will do.
        pub model_api: Option<ModelApi>,
        pub settings: NewEnvironment,
    }
}

/// The versions are those that the tests drive.
pub fn presets() -> Vec<Preset> {
    const NEEDS_NODE: &str = r#"set -e
node -e 'const [a, b] = process.versions.node.split("."); process.exit(+(a * 1000 + +b < 22019))' ||
  { echo 'This agent needs Node 22.19 or later. Install it on the server, or mount its folder.' >&2; exit 1; }"#;
    // Codex takes its provider and its model from this file alone.
    const CODEX: &str = r#"mkdir -p ~/.codex && cat >~/.codex/config.toml <<END && exec codex-acp
model = "$OPENAI_MODEL"
model_provider = "byline"
web_search = "disabled"
[model_providers.byline]
name = "Byline"
base_url = "$OPENAI_BASE_URL"
env_key = "OPENAI_API_KEY"
END"#;
    let from_npm = |name: &str, package: &str, protocol, program: &str| NewEnvironment {
        name: name.into(),
        agent: Agent { protocol, command: vec![program.into()] },
        setup: Some(format!(
            "{NEEDS_NODE}\nnpm install --global --prefix /tools --no-audit --no-fund {package}"
        )),
        allowed_hosts: vec!["registry.npmjs.org".into()],
        ..NewEnvironment::default()
    };
    let pi = from_npm("pi", "@earendil-works/pi-coding-agent@1.10.0", Protocol::Pi, "pi");
    let mut claude = from_npm(
        "claude-code",
        "@agentclientprotocol/claude-agent-acp@0.101.0",
        Protocol::Acp,
        "claude-agent-acp",
    );
    claude.variables.insert("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC".into(), "1".into());
    let mut codex =
        from_npm("codex", "@agentclientprotocol/codex-acp@2.14.1", Protocol::Acp, "codex-acp");
    codex.agent.command = ["sh", "-c", CODEX].map(String::from).into();
    // Its own sandbox cannot start inside Byline's.
    codex.variables.insert("INITIAL_AGENT_MODE".into(), "agent-full-access".into());
    vec![
        Preset { model_api: None, settings: pi },
        Preset { model_api: Some(ModelApi::Anthropic), settings: claude },
        Preset { model_api: Some(ModelApi::OpenAiResponses), settings: codex },
    ]
}

routes! {
    /// Defines an environment, replacing any of the same name.
    SET_ENVIRONMENT: Post "/environments", ((), NewEnvironment) -> 201 Environment;
    /// Defines an environment only if it is still at `baseRevision`, and otherwise answers 409.
    SAVE_ENVIRONMENT: Post "/environments/{name}/revisions", (String, NewEnvironmentRevision) -> 201 Environment;
    /// Lists the environments.
    LIST_ENVIRONMENTS: Get "/environments", ((), Paging) -> 200 Page<Environment>;
    /// Lists settings to start from, for known agents.
    LIST_PRESETS: Get "/environment-presets", ((), Nothing) -> 200 Page<Preset>;
    /// Shows an environment.
    GET_ENVIRONMENT: Get "/environments/{name}", (String, Nothing) -> 200 Environment;
    /// Removes an environment.
    REMOVE_ENVIRONMENT: Delete "/environments/{name}", (String, Nothing) -> 204 ();
    /// Lets one of the caller's own secrets enter an environment, until that is edited.
    APPROVE_SECRET: Post "/secrets/{id}/approvals", (SecretId, SecretApproval) -> 200 Secret;
}
