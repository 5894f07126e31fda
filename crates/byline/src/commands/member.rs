//! `byline member`.

use anyhow::Result;
use byline_client::api::{self, MemberChange, MemberPreview, Removal, Role};

use super::holdings;
use super::session::{Session, everything, optional};
use crate::input::one_of;

pub const EXAMPLES: &str = "\
Examples:
  byline member list
  byline member role grace admin
  byline member suspend grace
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
        /// List what would pass to others, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Shut a member out, with their keys and bots, and keep all that is theirs
    Suspend { member: String },
    /// Let a suspended member in again
    Reactivate { member: String },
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
            session
                .table(
                    &members,
                    &["id", "name", "kind", "role", "keeperId", "displayName", "suspendedAt"],
                    "",
                )
                .await
        }
        Command::Role { member, role, dry_run } => {
            let id = session.member(&member).await?;
            let preview = MemberPreview { role: Some(role), ..MemberPreview::default() };
            let holdings = client.call(api::PREVIEW_MEMBER, id, &preview).await?;
            let effects = holdings::effects(session, &holdings, None).await?;
            if dry_run {
                let heading =
                    format!("Giving {member} the {role} role would do this. Nothing was changed.");
                return output.show(&holdings, holdings::under(heading, effects));
            }
            let member = client.call(api::CHANGE_MEMBER, id, &MemberChange { role }).await?;
            let heading =
                format!("{} now has the {} role.", member.name, member.role.unwrap_or(role));
            output.show(&member, holdings::under(heading, effects))
        }
        Command::Suspend { member } => {
            let member = client.get(api::SUSPEND_MEMBER, session.member(&member).await?).await?;
            output.show(&member, format!("Suspended {}.", member.name))
        }
        Command::Reactivate { member } => {
            let member = client.get(api::REACTIVATE_MEMBER, session.member(&member).await?).await?;
            output.show(&member, format!("Reactivated {}.", member.name))
        }
        Command::Remove { member, dry_run, transfer_to: heir } => {
            let id = session.member(&member).await?;
            let transfer_to = optional(&heir, async |heir| session.member(heir).await).await?;
            let preview = MemberPreview { role: None, transfer_to };
            let holdings = client.call(api::PREVIEW_MEMBER, id, &preview).await?;
            let effects = holdings::effects(session, &holdings, heir.as_deref()).await?;
            let heading = if dry_run {
                format!("Removing {member} would do this. Nothing was changed.")
            } else {
                client.call(api::REMOVE_MEMBER, id, &Removal { transfer_to }).await?;
                format!("Removed {member}.")
            };
            output.show(&holdings, holdings::under(heading, effects))
        }
    }
}
