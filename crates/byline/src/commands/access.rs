//! `byline access`.

use anyhow::Result;
use byline_access::Action;
use byline_client::api::{self, AccessQuestion, WhoQuery};
use byline_types::id::ResourceId;
use serde_json::json;

use super::session::{Session, everything, find, optional};
use crate::input::one_of;

pub const EXAMPLES: &str = "\
Examples:
  byline access explain scribe edit_artifact Runbook
  byline access explain grace read_artifacts Salaries --asking-in Launch
  byline access who open Hiring

A THING is an id, or a name: of a thread or an artifact, or of the member, the destination or the
environment that the action needs. Without one, the question is about the workspace, or about any
thread or document that is not private.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say whether a member may do something, with the deciding policy and grant
    Explain {
        member: String,
        #[command(flatten)]
        args: ActionArgs,
        /// Answer for a hosted bot that the member asks in this thread
        #[arg(long, value_name = "THREAD")]
        asking_in: Option<String>,
    },
    /// List who may do something
    Who(ActionArgs),
}

#[derive(clap::Args)]
pub struct ActionArgs {
    #[arg(value_parser = one_of(Action::ALL, Action::as_str))]
    action: Action,
    thing: Option<String>,
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let (Command::Explain { args, .. } | Command::Who(args)) = &command;
    let action = args.action.to_string();
    let resource_id =
        optional(&args.thing, async |name| thing(session, args.action, name).await).await?;
    let Command::Explain { member, asking_in, .. } = &command else {
        let entitled = client
            .all(api::LIST_ENTITLED, (), &WhoQuery { action, resource_id, ..WhoQuery::default() })
            .await?;
        let row = |one: &api::Entitled| {
            let mut row = json!(one);
            row["policy"] =
                one.explanation.reasons.iter().map(|reason| reason.policy.clone()).collect();
            row["not"] = one.explanation.exceptions.iter().map(|one| one.case.clone()).collect();
            row
        };
        return output.table(
            &entitled.iter().map(row).collect::<Vec<_>>(),
            &["name", "kind", "role", "policy", "grant.level", "not"],
            "Nobody may.",
        );
    };

    let question =
        AccessQuestion { principal_id: session.member(member).await?, action, resource_id };
    let (who, answer) = match asking_in {
        None => (member.clone(), client.call(api::EXPLAIN_ACCESS, (), &question).await?),
        Some(thread) => (
            format!("A bot that {member} asks in {thread}"),
            client.call(api::EXPLAIN_TURN, session.thread(thread).await?, &question).await?,
        ),
    };
    let mut lines =
        vec![format!("{who} may{} {}.", if answer.allowed { "" } else { " not" }, question.action)];
    lines.extend(
        answer.reasons.iter().map(|reason| format!("policy {}: {}", reason.policy, reason.text)),
    );
    for api::AccessException { case, reason } in &answer.exceptions {
        lines.push(format!("but not {case}: {} (policy {})", reason.text, reason.policy));
    }
    if let Some(grant) = &answer.grant {
        let until = grant.expires_at.map(|at| format!(", until {at}")).unwrap_or_default();
        lines.push(format!(
            "grant {}: {}, from {}{until}",
            grant.id,
            grant.level,
            session.who(grant.granted_by).await?.name
        ));
    }
    output.show(&answer, lines.join("\n  "))
}

/// What a name stands for, which depends on the action.
async fn thing(session: &Session, action: Action, name: &str) -> Result<ResourceId> {
    use Action::*;
    let client = &session.client;
    Ok(match action {
        _ if name.parse::<ResourceId>().is_ok() => name.parse()?,
        ListKeys | ReadToolCalls | IssueKey | RevokeKey | ChangeRole | RemoveMember | ManageBot
        | TransferBot => session.member(name).await?.into(),
        SendHttp => {
            let named = async {
                let all = client.all(api::LIST_DESTINATIONS, (), &everything()).await?;
                Ok(all.into_iter().map(|one| (one.name, one.id)).collect())
            };
            find("destination", name, named).await?.into()
        }
        StartRun => match client.get(api::GET_ENVIRONMENT, name.to_owned()).await {
            Ok(environment) => environment.id.into(),
            Err(_) => session.resource(name).await?,
        },
        _ => session.resource(name).await?,
    })
}
