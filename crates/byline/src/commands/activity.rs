//! `byline activity`.

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{
    self, Activity, ActivityCall, ActivityChange, ActivityQuery, CallOutcome, UndoneTurn,
};
use byline_client::id::TurnId;

use super::session::Session;
use super::transcript::{local_time, quote};
use crate::input::past;

pub const EXAMPLES: &str = "\
Examples:
  byline activity --since 30d
  byline activity undo trn_…
  byline artifact revert Runbook 4";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    other: Option<Command>,
    /// A span such as 12h, a date, or a time
    #[arg(long, value_name = "WHEN", value_parser = past, default_value = "7d")]
    since: Timestamp,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Undo a turn's edits as new revisions of yours, archive what it created, and withdraw its proposals
    Undo { id: TurnId },
}

pub async fn run(Options { other, since }: Options, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    if let Some(Command::Undo { id }) = other {
        let undone = client.get(api::UNDO_TURN, id).await.map_err(super::conflicts::explained)?;
        return output.show(&undone, undone_in_words(&undone));
    }
    let query = ActivityQuery { since: Some(since), ..ActivityQuery::default() };
    let items = client.all(api::LIST_ACTIVITY, (), &query).await?;
    if output.json || items.is_empty() {
        return output.table(&items, &[], "Nothing was done for you in that time.");
    }
    for item in &items {
        output.show(item, in_words(session, item).await?)?;
    }
    Ok(())
}

async fn in_words(session: &Session, item: &Activity) -> Result<String> {
    let mut heading = vec![local_time(item.ts), session.who(item.agent_id).await?.name];
    if item.agent_id != item.principal_id {
        heading.push(format!("for {}", session.who(item.principal_id).await?.name));
    }
    heading.push(format!("{} {}", item.kind, item.id));
    heading.extend(item.status.clone());
    heading.extend(item.thread_title.as_ref().map(|title| format!("in {title:?}")));
    heading.extend(
        item.tokens.map(|used| format!("{} tokens", used.input_tokens + used.output_tokens)),
    );
    heading.extend(item.cost.filter(|cost| *cost > 0.0).map(|cost| format!("cost {cost:.4}")));

    let (calls, changes) =
        (item.calls.iter().map(call_in_words), item.changes.iter().map(change_in_words));
    let lines = calls.chain(changes).chain([format!("byline why {}", item.entry_id)]);
    let lines: String = lines.map(|line| format!("  {line}\n")).collect();
    Ok(format!(
        "{}\n{}{lines}",
        heading.join(" · "),
        quote(item.asked.as_deref().unwrap_or_default())
    ))
}

fn call_in_words(call: &ActivityCall) -> String {
    let outcome = match call.outcome {
        Some(CallOutcome::Done) => "",
        Some(CallOutcome::Failed) => ", which failed",
        Some(_) => ", which got no answer and may have been carried out",
        None => ", with no result",
    };
    format!("called {}{outcome}", call.tool)
}

fn change_in_words(change: &ActivityChange) -> String {
    let name = &change.name;
    let mut parts = vec![match (change.proposal_id, change.version) {
        (Some(id), _) => format!("proposed {id} for {name:?}"),
        (None, Some(1)) => format!("created {name:?}"),
        (None, _) => format!("edited {name:?}"),
    }];
    parts.extend(change.proposal_status.map(|status| status.to_string()));
    parts.extend(change.version.map(|version| format!("version {version}")));
    parts.extend(change.undone.then(|| "undone".into()));
    parts.join(", ")
}

fn undone_in_words(undone: &UndoneTurn) -> String {
    let UndoneTurn { reverted, archived, kept, withdrawn, left_pending, not_undone } = undone;
    let mut lines = Vec::new();
    lines.extend(
        reverted
            .iter()
            .map(|it| format!("Reverted its edits of {:?}, in version {}.", it.name, it.version)),
    );
    lines.extend(archived.iter().map(|it| format!("Archived {:?}, which it created.", it.name)));
    lines.extend(withdrawn.iter().map(|id| format!("Withdrew the proposal {id}.")));
    if lines.is_empty() {
        lines.push("Nothing was changed.".into());
    }
    lines.extend(kept.iter().map(|it| format!("Kept {:?}, which has been edited since.", it.name)));
    lines.extend(
        left_pending.iter().map(|id| format!("Still pending: `byline proposal reject {id}`.")),
    );
    lines.extend(
        not_undone.iter().map(|call| format!("Cannot be undone here: it {}.", call_in_words(call))),
    );
    lines.join("\n")
}
