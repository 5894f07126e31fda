//! `byline rule`.

use std::path::PathBuf;

use anyhow::Result;
use byline_client::api::{
    self, ManualRun, Right, Rule, RuleGrant, RuleRun, StepStatus, WebhookSecret,
};
use byline_client::id::RuleRunId;

use super::rule_files;
use super::session::{Session, everything, optional};
use crate::input::{one_of, parse_pair, read_hidden};
use crate::output::Output;

const OUTPUT_CHARS: usize = 2_000;

pub const EXAMPLES: &str = "\
Examples:
  byline rule example release-approval > release.toml
  byline rule check release.toml
  byline rule preview triage.toml --since 7d
  byline rule install release.toml
  byline rule run release-approval --thread Launch --input version=1.2
  byline rule runs release-approval";

#[derive(clap::Subcommand)]
pub enum Command {
    #[command(flatten)]
    File(rule_files::Command),
    #[command(flatten)]
    Installed(Installed),
}

#[derive(clap::Subcommand)]
pub enum Installed {
    /// Install a rule, or a new version of one
    Install {
        file: PathBuf,
        /// The version that you started from. Without it, a file that would undo a later edit is refused
        #[arg(long, value_name = "VERSION")]
        base: Option<i64>,
    },
    /// List the rules
    List,
    /// Show a rule, its grant and any drift
    Show {
        name: String,
        /// Print only its text
        #[arg(long)]
        source: bool,
    },
    /// List a rule's versions
    Versions { name: String },
    /// List a rule's runs
    Runs { name: String },
    /// List what set a rule off and was dropped
    Dropped { name: String },
    /// Run a rule by hand
    Run {
        name: String,
        /// The thread that counts as having set it off
        #[arg(long)]
        thread: Option<String>,
        #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair)]
        input: Vec<(String, String)>,
    },
    /// Show a run's steps
    Inspect { id: RuleRunId },
    /// Try a failed run's step again
    Retry { id: RuleRunId },
    /// Go on past a failed run's step
    Skip { id: RuleRunId },
    /// Cancel a run
    Cancel { id: RuleRunId },
    /// Stop a rule from firing, and hold its runs
    Pause { name: String },
    /// Let a rule fire again
    Resume { name: String },
    /// Set a stored rule's grant to some of the actions that its allowlist has
    Grant {
        name: String,
        #[arg(required = true, value_parser = one_of(Right::ALL, Right::as_str))]
        actions: Vec<Right>,
    },
    /// Revoke a stored rule's grant, which stops its next write
    Revoke { name: String },
    /// Replace a webhook's secret with a random one
    Secret {
        name: String,
        /// Take it from a prompt or standard input instead
        #[arg(long)]
        set: bool,
    },
    /// Remove a stored rule, and cancel its runs
    Remove { name: String },
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    match command {
        Command::File(command) => rule_files::run(command, output).await,
        Command::Installed(command) => manage(command, &Session::open(output)?).await,
    }
}

async fn manage(command: Installed, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let show = |rule: Rule| output.show(&rule, describe(&rule));
    let show_run = |run: RuleRun| output.show(&run, describe_run(&run));
    match command {
        Installed::Install { file, base } => {
            show(super::rule_install::install(session, &file, base).await?)
        }
        Installed::List => output.table(
            &client.all(api::LIST_RULES, (), &everything()).await?,
            &[
                "name",
                "origin",
                "version",
                "trigger",
                "paused",
                "failedRuns",
                "drift",
                "description",
            ],
            "There are no rules. `byline rule example` lists some to start from.",
        ),
        Installed::Show { name, source } => match client.get(api::GET_RULE, name).await? {
            rule if source => output.document(&rule, &rule.source),
            rule => show(rule),
        },
        Installed::Versions { name } => {
            let versions = client.get(api::LIST_RULE_VERSIONS, name).await?.items;
            session.table(&versions, &["version", "installedBy", "installedAt"], "").await
        }
        Installed::Runs { name } => {
            let row = |run: &RuleRun| {
                let mut row = serde_json::json!(run);
                if !output.json {
                    row["status"] = status(run).into();
                }
                row
            };
            let runs = client.all(api::LIST_RULE_RUNS, name, &Default::default()).await?;
            output.table(
                &runs.iter().map(row).collect::<Vec<_>>(),
                &["id", "status", "trigger", "createdAt", "error"],
                "It has not fired yet.",
            )
        }
        Installed::Dropped { name } => output.table(
            &client.all(api::LIST_DROPPED, name, &Default::default()).await?,
            &["lastAt", "reason", "count", "detail"],
            "Nothing was dropped.",
        ),
        Installed::Run { name, thread, input } => {
            let thread_id = optional(&thread, async |thread| session.thread(thread).await).await?;
            let inputs = input.into_iter().map(|(name, value)| (name, value.into())).collect();
            show_run(client.call(api::RUN_RULE, name, &ManualRun { inputs, thread_id }).await?)
        }
        Installed::Inspect { id } => show_run(client.get(api::GET_RULE_RUN, id).await?),
        Installed::Retry { id } => show_run(client.get(api::RETRY_RULE_RUN, id).await?),
        Installed::Skip { id } => show_run(client.get(api::SKIP_RULE_STEP, id).await?),
        Installed::Cancel { id } => show_run(client.get(api::CANCEL_RULE_RUN, id).await?),
        Installed::Pause { name } => {
            output.show(&client.get(api::PAUSE_RULE, name).await?, "Paused the rule.")
        }
        Installed::Resume { name } => {
            output.show(&client.get(api::RESUME_RULE, name).await?, "Resumed the rule.")
        }
        Installed::Grant { name, actions } => {
            show(client.call(api::NARROW_RULE, name, &RuleGrant { actions }).await?)
        }
        Installed::Revoke { name } => {
            client.get(api::REVOKE_RULE, name).await?;
            output.done("Revoked its grant. `byline rule grant` gives it a new one.")
        }
        Installed::Secret { name, set } => {
            let secret = set.then(|| read_hidden("Secret")).transpose()?;
            let rule =
                client.call(api::SET_WEBHOOK_SECRET, name, &WebhookSecret { secret }).await?;
            output.show(
                &rule,
                rule.webhook_secret.as_deref().filter(|_| !set).unwrap_or("Set the secret."),
            )
        }
        Installed::Remove { name } => {
            client.get(api::REMOVE_RULE, name).await?;
            output.done(
                "Removed the rule. What it wrote stays, and its pending proposals are withdrawn.",
            )
        }
    }
}

fn describe(rule: &Rule) -> String {
    let Rule { name, version, origin, trigger, .. } = rule;
    let words =
        |rights: &[Right]| rights.iter().map(|right| right.as_str()).collect::<Vec<_>>().join(", ");
    let paused = if rule.paused { ", paused" } else { "" };
    let mut lines = vec![format!("{name}, version {version} ({origin}, {trigger}{paused})")];
    lines.extend(rule.description.clone());
    lines.push(rule_files::rights(&rule.may));
    lines.push(format!(
        "Grant: {}",
        if rule.actions.is_empty() { "none".into() } else { words(&rule.actions) }
    ));
    lines.extend(
        (!rule.drift.is_empty()).then(|| format!("Drift: its grant lacks {}", words(&rule.drift))),
    );
    lines.extend(rule.bindings.iter().map(rule_files::binding));
    let failed = rule.failed_runs.zip(rule.last_failed_run_id);
    lines.extend(
        failed.map(|(count, last)| format!("Failed runs: {count}, the last of them {last}")),
    );
    lines.extend(rule.warnings.iter().map(|warning| format!("Warning: {warning}")));
    lines.extend(rule.next_run_at.map(|at| format!("Next run: {at}")));
    lines.extend(rule.webhook_url.iter().map(|url| format!("Webhook: {url}")));
    lines.extend(
        rule.webhook_secret.iter().map(|secret| format!("Its secret, shown only now: {secret}")),
    );
    lines.join("\n")
}

/// A rejection cancels its run, and is not what people mean by that word.
fn status(run: &RuleRun) -> &'static str {
    let rejected = run.steps.last().filter(|step| step.status == StepStatus::Rejected);
    rejected.map_or(run.status.as_str(), |step| step.status.as_str())
}

fn describe_run(run: &RuleRun) -> String {
    let mut lines = vec![format!("{} of {} is {}", run.id, run.rule, status(run))];
    for step in &run.steps {
        let until = step.until.map(|until| format!(", until {until}")).unwrap_or_default();
        let output =
            if step.output.is_null() { String::new() } else { format!(" {}", step.output) };
        let output = match output.char_indices().nth(OUTPUT_CHARS) {
            Some((end, _)) => format!("{}… (--json has more)", &output[..end]),
            None => output,
        };
        lines.push(format!("  {} ({}): {}{until}{output}", step.name, step.verb, step.status));
        lines.extend(
            step.error
                .iter()
                .filter(|_| step.error != run.error)
                .map(|error| format!("    {error}")),
        );
    }
    lines.extend(run.error.clone());
    lines.join("\n")
}
