//! `byline environment`.

use anyhow::Result;
use byline_client::api::{
    self, Agent, Forge, Limits, ModelApi, NewEnvironment, NewRun, NewThread, Preset, Protocol,
    Repository, RunKind,
};
use byline_types::Invalid;

use super::run::{launch, watch};
use super::session::{Session, everything};
use crate::input::{one_of, parse_pair};

pub const EXAMPLES: &str = "\
Examples:
  byline environment add --preset pi --model sonnet
  byline environment add app --preset claude-code --model sonnet \\
    --repository https://github.com/acme/app --credential GITHUB_TOKEN --pull-request
  byline environment add shell -- sh
  byline environment test app";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Define an environment
    Add(Box<Definition>),
    /// List the environments
    List,
    /// Show an environment's settings
    Show { name: String },
    /// Give its agent a small task, in a private thread of yours
    Test {
        name: String,
        #[arg(long)]
        task: Option<String>,
    },
    /// Remove an environment
    Remove { name: String },
}

#[derive(clap::Args)]
pub struct Definition {
    /// [default: the preset's]
    #[arg(required_unless_present = "preset")]
    name: Option<String>,
    /// Install this agent from npm. It needs Node 22.19 or later on the server, or in a mount
    #[arg(long, requires = "model", conflicts_with = "protocol", value_parser = ["pi", "claude-code", "codex"])]
    preset: Option<String>,
    /// How to talk to the command [default: command]
    #[arg(long, value_parser = one_of(Protocol::ALL, Protocol::as_str))]
    protocol: Option<Protocol>,
    /// The model behind the sandbox's gateway
    #[arg(long)]
    model: Option<String>,
    /// A git repository to clone into /work
    #[arg(long, value_name = "URL")]
    repository: Option<String>,
    /// Its branch or tag
    #[arg(long = "ref", requires = "repository")]
    reference: Option<String>,
    /// The shared secret that holds its token, or USER:PASSWORD
    #[arg(long, value_name = "SECRET", requires = "repository")]
    credential: Option<String>,
    /// Push each completed run's change, as a commit on its thread's branch
    #[arg(long, requires = "repository")]
    push: bool,
    /// Let a run that starts from this branch push to it. A name, or a beginning and *
    #[arg(long, value_name = "BRANCH", requires = "repository")]
    push_to: Vec<String>,
    /// Push, and open a pull request. Name the forge unless it is github.com, gitlab.com or codeberg.org
    #[arg(long, value_name = "FORGE", requires = "credential", value_parser = one_of(Forge::ALL, Forge::as_str))]
    pull_request: Option<Option<Forge>>,
    /// A shell command whose result, in /tools and /work, is cached
    #[arg(long)]
    setup: Option<String>,
    /// A folder of the server to show read-only. Its bin joins the PATH
    #[arg(long, value_name = "DIR")]
    mount: Vec<String>,
    /// A secret to give the agent as a variable
    #[arg(long, value_name = "NAME")]
    secret: Vec<String>,
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
    variable: Vec<(String, String)>,
    /// A host that the sandbox may reach, as HOST or HOST:PORT
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
    #[arg(long, default_value_t = Limits::default().seconds)]
    seconds: u32,
    #[arg(long, default_value_t = Limits::default().memory_mib)]
    memory_mib: u32,
    #[arg(long, default_value_t = Limits::default().processes)]
    processes: u32,
    #[arg(long, default_value_t = Limits::default().output_mib)]
    output_mib: u32,
    /// For its work folder and its home together
    #[arg(long, default_value_t = Limits::default().disk_mib)]
    disk_mib: u32,
    /// Replace the whole of an environment that has this name
    #[arg(long)]
    replace: bool,
    /// The agent
    #[arg(last = true, required_unless_present = "preset", conflicts_with = "preset")]
    command: Vec<String>,
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::Add(definition) => {
            let (replace, settings) = (definition.replace, definition.settings(session).await?);
            let environment = match replace {
                true => client.call(api::SET_ENVIRONMENT, (), &settings).await?,
                false => {
                    let (name, base_revision) = (settings.name.clone(), 0);
                    let new = api::NewEnvironmentRevision { settings, base_revision };
                    client.call(api::SAVE_ENVIRONMENT, name, &new).await.map_err(suggest_replace)?
                }
            };
            let name = &environment.settings.name;
            output.show(
                &environment,
                format!("Set {name}. Try it with `byline environment test {name}`."),
            )
        }
        Command::List => output.table(
            &client.all(api::LIST_ENVIRONMENTS, (), &everything()).await?,
            &["name", "revision", "agent.protocol", "model", "repository.url", "secrets"],
            "There are no environments.",
        ),
        Command::Show { name } => {
            let environment = client.get(api::GET_ENVIRONMENT, name).await?;
            output.show(&environment, serde_json::to_string_pretty(&environment)?)
        }
        Command::Test { name, task } => {
            let settings = client.get(api::GET_ENVIRONMENT, name).await?.settings;
            let task = task.unwrap_or_else(|| match settings.model {
                Some(_) => "This is a test. Change nothing, and answer with the word: ready".into(),
                None => "echo ready".into(),
            });
            let key = Some("environment tests".into());
            let thread = NewThread {
                title: "Environment tests".into(),
                private: true,
                key,
                ..NewThread::default()
            };
            let new = NewRun::local(
                client.call(api::CREATE_THREAD, (), &thread).await?.id,
                format!("Test {}", settings.name),
            );
            let new = NewRun {
                kind: RunKind::Sandbox,
                environment: Some(settings.name),
                task: Some(task),
                ..new
            };
            watch(session, launch(session, new).await?).await
        }
        Command::Remove { name } => {
            client.get(api::REMOVE_ENVIRONMENT, name).await?;
            output.done("Removed the environment.")
        }
    }
}

impl Definition {
    async fn settings(self, Session { client, .. }: &Session) -> Result<NewEnvironment> {
        let Self {
            seconds,
            memory_mib,
            processes,
            output_mib,
            disk_mib,
            reference,
            credential,
            push,
            push_to,
            ..
        } = self;
        let mut base = NewEnvironment {
            agent: Agent { protocol: self.protocol.unwrap_or_default(), command: self.command },
            ..NewEnvironment::default()
        };
        if let Some(Preset { model_api, settings }) =
            api::presets().into_iter().find(|one| Some(&one.settings.name) == self.preset.as_ref())
        {
            let models = client.all(api::LIST_MODELS, (), &everything()).await?;
            let has = models
                .iter()
                .find(|model| Some(&model.name) == self.model.as_ref())
                .map(|model| model.api);
            if let Some((needed, has)) =
                model_api.zip(has).filter(|(needed, has): &(ModelApi, _)| needed != has)
            {
                Err(Invalid::input(format!(
                    "{} needs a model with the {needed} api, and this one has {has}",
                    settings.name
                )))?;
            }
            base = settings;
        }
        let url = self.repository.as_deref().unwrap_or_default();
        let pull_request =
            self.pull_request.map(|named| named.map_or_else(|| forge_at(url), Ok)).transpose()?;
        base.variables.extend(self.variable);
        base.allowed_hosts.extend(self.allow_host);
        Ok(NewEnvironment {
            name: self.name.unwrap_or(base.name),
            model: self.model,
            repository: self.repository.map(|url| Repository {
                url,
                reference,
                credential,
                push,
                push_to,
                pull_request,
            }),
            setup: base
                .setup
                .into_iter()
                .chain(self.setup)
                .reduce(|first, then| format!("{first}\n{then}")),
            mounts: self.mount,
            secrets: self.secret,
            limits: Limits { seconds, memory_mib, processes, output_mib, disk_mib },
            ..base
        })
    }
}

fn forge_at(repository: &str) -> Result<Forge, Invalid> {
    match repository.trim().split('/').nth(2).unwrap_or_default() {
        "github.com" => Ok(Forge::GitHub),
        "gitlab.com" => Ok(Forge::GitLab),
        "codeberg.org" => Ok(Forge::Forgejo),
        host => Err(Invalid::input(format!(
            "say what {host} runs: --pull-request github, gitlab or forgejo"
        ))),
    }
}

fn suggest_replace(mut error: byline_client::Error) -> byline_client::Error {
    if let byline_client::Error::Problem(problem) = &mut error
        && problem.code == "name_taken"
    {
        problem.detail += "; to replace the whole of it, add --replace";
    }
    error
}
