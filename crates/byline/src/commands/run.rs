//! `byline run`.

use std::io::{IsTerminal, Write};

use anyhow::Result;
use byline_client::Payload;
use byline_client::api::{self, NewRun, Protocol, Run, RunKind, RunStatus};
use byline_client::id::{RunId, ThreadId};
use byline_types::entry::EntryKind;
use byline_types::{Invalid, limits};

use super::session::{Session, everything};
use super::transcript;
use crate::exit::{self, Exit};
use crate::input::{one_of, text_or_stdin};
use crate::local_run::{self, Job};
use crate::output::printable;

pub const EXAMPLES: &str = "\
Examples:
  byline run --thread Launch -- cargo test
  byline run --thread Launch --protocol acp --task 'Fix the flaky test' -- claude-agent-acp
  byline run --thread Launch --environment app --task 'Fix the flaky test'
  byline run send run_… 'Also add a timeout'
  byline run patch run_… | git apply
  byline run list

The command gets BYLINE_URL, BYLINE_WORKSPACE, BYLINE_THREAD, and a BYLINE_TOKEN that writes only
in the run's own thread. The end of what it prints is reported to the parent thread.";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Options {
    #[command(subcommand)]
    other: Option<Command>,
    /// The parent thread, by its id or title
    #[arg(long, env = "BYLINE_THREAD", required = true)]
    thread: Option<String>,
    /// The title of the run's thread [default: the task or the command]
    #[arg(long)]
    title: Option<String>,
    /// Grant each permission that an acp agent asks for. Otherwise, at a terminal, you are asked
    #[arg(long, conflicts_with = "environment")]
    allow_all: bool,
    /// Give the task to this environment's agent, in a sandbox on the server
    #[arg(long, requires = "task", conflicts_with_all = ["command", "protocol"])]
    environment: Option<String>,
    /// What the agent is to do, or - for standard input
    #[arg(long)]
    task: Option<String>,
    /// How to talk to the command
    #[arg(long, requires = "task", value_parser = one_of(Protocol::ALL, Protocol::as_str))]
    protocol: Option<Protocol>,
    /// The branch or the tag for the sandbox to start from
    #[arg(long = "ref", value_name = "BRANCH", requires = "environment")]
    reference: Option<String>,
    /// Do not wait for the sandbox
    #[arg(long, requires = "environment")]
    detach: bool,
    #[arg(last = true, required_unless_present = "environment")]
    command: Vec<String>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the runs that you can see
    List,
    /// Send a message to a sandbox run's agent: at its next step if it works for you, or else as a new run
    Send {
        id: RunId,
        /// The message [default: standard input]
        text: Option<String>,
    },
    /// Cancel a run and the runs under it
    Cancel { id: RunId },
    /// Print what a run changed in its repository
    Patch { id: RunId },
}

pub async fn run(options: Options, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match options.other {
        None => start(options, session).await,
        Some(Command::List) => {
            let runs = client.all(api::LIST_RUNS, (), &everything()).await?;
            let fields = [
                "id",
                "status",
                "agentId",
                "environment",
                "patch.branch",
                "patch.pullRequest",
                "threadId",
                "createdAt",
            ];
            session.table(&runs, &fields, "There are no runs.").await
        }
        Some(Command::Send { id, text }) => {
            let thread = client.get(api::GET_RUN, id).await?.thread_id;
            let message = Payload::chat(text_or_stdin(text)?).with("toAgent", true);
            let sent = client.append(thread, vec![message]).await?;
            output.show(
                &sent.first(),
                format!("Sent it. Follow the work with `byline thread follow {thread}`."),
            )
        }
        Some(Command::Cancel { id }) => {
            let run = client.get(api::CANCEL_RUN, id).await?;
            output.show(&run, format!("The run is {}.", run.status))
        }
        Some(Command::Patch { id }) => match client.patch(id).await? {
            patch if patch.is_empty() => {
                Err(Exit(exit::NOT_FOUND, "this run has changed no repository".into()).into())
            }
            patch if output.json || std::io::stdout().is_terminal() => {
                let text = String::from_utf8_lossy(&patch);
                output.document(&serde_json::json!({"patch": text}), &text)
            }
            patch => Ok(std::io::stdout().write_all(&patch)?),
        },
    }
}

async fn start(options: Options, session: &Session) -> Result<()> {
    let Session { client, output, token, .. } = session;
    let parent =
        options.thread.ok_or_else(|| Invalid::input("name the parent thread with --thread"))?;
    let task = options.task.map(|task| text_or_stdin(Some(task))).transpose()?;
    let title = options.title.unwrap_or_else(|| {
        let line = task.clone().unwrap_or_else(|| options.command.join(" "));
        let line = line.replace(token, byline_core::mask::MASKED).replace(char::is_control, " ");
        line.chars().take(limits::TITLE_CHARS).collect()
    });
    let new = NewRun::local(session.thread(&parent).await?, title);
    if options.environment.is_some() {
        let run = launch(
            session,
            NewRun {
                kind: RunKind::Sandbox,
                environment: options.environment,
                task,
                reference: options.reference,
                ..new
            },
        )
        .await?;
        return if options.detach { output.show(&run, run.id) } else { watch(session, run).await };
    }

    let run = launch(session, new).await?;
    let protocol = options.protocol.unwrap_or_default();
    let job = Job {
        client,
        run: &run,
        command: &options.command,
        protocol,
        task,
        starter_token: token,
        allow_all: options.allow_all,
        quiet_stdout: output.json,
    };
    let ending = local_run::supervise(job).await?;
    if output.json {
        let result = serde_json::json!({"id": run.id, "threadId": run.thread_id, "status": ending.status, "exitCode": ending.code});
        output.line(result)?;
    }
    match ending.status {
        RunStatus::Completed => Ok(()),
        _ => Err(Exit(ending.code, ending.cause).into()),
    }
}

pub async fn launch(Session { client, output, .. }: &Session, new: NewRun) -> Result<Run> {
    let run = client.call(api::START_RUN, (), &new).await?;
    output.note(format!(
        "Follow this run at {}/w/{}/threads/{}",
        client.url(),
        client.workspace(),
        run.thread_id
    ));
    Ok(run)
}

/// Prints a sandbox's transcript until the run has been handed over, and fails if it did.
pub async fn watch(session: &Session, mut run: Run) -> Result<()> {
    let (mut after, mut cause) = (None, None);
    while !run.handed_over {
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        run = session.client.get(api::GET_RUN, run.id).await?;
        cause = print_new(session, run.thread_id, &mut after).await?.or(cause);
    }
    let patch = run.patch.as_ref().map(|patch| match &patch.branch {
        Some(branch) => {
            let page = patch.pull_request.as_ref().map(|page| format!(" Its pull request: {page}"));
            format!(" It pushed {branch}.{}", page.unwrap_or_default())
        }
        None => format!(" See its change with `byline run patch {}`.", run.id),
    });
    session
        .output
        .show(&run, format!("The run is {}.{}", run.status, patch.unwrap_or_default()))?;
    match run.status {
        RunStatus::Completed => Ok(()),
        status => Err(Exit(
            exit::FAILED,
            printable(&cause.unwrap_or(format!("the run ended as {status}"))),
        )
        .into()),
    }
}

/// Gives the cause of a failure, if the new entries tell of one.
async fn print_new(
    session: &Session,
    thread: ThreadId,
    after: &mut Option<String>,
) -> Result<Option<String>> {
    let query =
        api::OrderedPaging { after: after.clone(), limit: Some(1000), ..Default::default() };
    let mut cause = None;
    for entry in session.client.all(api::LIST_ENTRIES, thread, &query).await? {
        *after = Some(entry.seq.to_string());
        if entry.payload.is(EntryKind::RunFailed) {
            cause = entry.payload.str("message").map(String::from);
        } else if !session.output.json {
            transcript::print(session, &[entry]).await?;
        }
    }
    Ok(cause)
}
