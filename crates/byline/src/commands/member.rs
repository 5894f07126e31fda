//! `byline member`.

use anyhow::Result;
use byline_client::api::{self, Holdings, MemberChange, Removal, Role};

use super::session::{Session, everything, optional};
use crate::input::one_of;

pub const EXAMPLES: &str = "\
Examples:
  byline member list
  byline member role grace admin
  byline member remove grace --dry-run
  byline member remove grace --transfer-to ada";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the members
    List,
    /// Change a member's role
    Role {
        member: String,
        #[arg(value_parser = one_of(Role::ALL, Role::as_str))]
        role: Role,
    },
    /// Remove a member, ending their keys, invites and runs, and their bots' keys
    Remove {
        member: String,
        /// List what is theirs, and change nothing
        #[arg(long)]
        dry_run: bool,
        /// Hand their bots and reviews to this person. Without it, the bots are removed too
        #[arg(long, value_name = "MEMBER")]
        transfer_to: Option<String>,
    },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::List => {
            let members = client.all(api::LIST_MEMBERS, (), &everything()).await?;
            session.table(&members, &["id", "name", "kind", "role", "keeperId"], "").await
        }
        Command::Role { member, role } => {
            let member = client
                .call(api::CHANGE_MEMBER, session.member(&member).await?, &MemberChange { role })
                .await?;
            output.show(
                &member,
                format!("{} now has the {} role.", member.name, member.role.unwrap_or(role)),
            )
        }
        Command::Remove { member, dry_run, transfer_to: heir } => {
            let id = session.member(&member).await?;
            let transfer_to = optional(&heir, async |heir| session.member(heir).await).await?;
            let holdings = client.get(api::GET_HOLDINGS, id).await?;
            let heading = if dry_run {
                format!("Removing {member} would do this. Nothing was changed.")
            } else {
                client.call(api::REMOVE_MEMBER, id, &Removal { transfer_to }).await?;
                format!("Removed {member}.")
            };
            output.show(
                &holdings,
                [vec![heading], effects(&holdings, heir.as_deref())].concat().join("\n  "),
            )
        }
    }
}

fn effects(holdings: &Holdings, heir: Option<&str>) -> Vec<String> {
    let Holdings { keys, invites, runs, bots, grants, proposals, reviews, secrets, turns } =
        holdings;
    let fate = heir.map_or("removed".into(), |heir| format!("handed to {heir}"));
    let lines = (keys.iter().map(|key| format!("key {:?} ({}): revoked", key.name, key.id)))
        .chain(invites.iter().map(|invite| format!("invite {}: revoked", invite.id)))
        .chain(runs.iter().map(|run| format!("run {}: cancelled", run.id)))
        .chain(bots.iter().map(|bot| format!("bot {}: {fate}", bot.name)))
        .chain(reviews.iter().map(|artifact| format!("place as a reviewer of {artifact}: {fate}")))
        .chain(proposals.iter().map(|proposal| format!("proposal {proposal}: withdrawn")))
        .chain(turns.iter().map(|turn| format!("turn {turn}: stopped")))
        .chain(secrets.iter().map(|secret| format!("secret {secret}: erased")))
        .chain(
            grants
                .iter()
                .map(|grant| format!("{} grant on {}: revoked", grant.level, grant.resource_id)),
        );
    lines.collect()
}
