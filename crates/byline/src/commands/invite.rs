//! `byline invite`.

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{self, NewInvite, Role};
use byline_client::id::InviteId;

use super::session::{Session, everything, shown_once};
use super::transcript;
use crate::input::{future, one_of};

pub const EXAMPLES: &str = "\
Examples:
  byline invite
  byline invite --role admin --expires 24h
  byline invite --uses 25
  byline invite list";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    new: New,
}

#[derive(clap::Args)]
struct New {
    #[arg(long, default_value = "member", value_parser = one_of(Role::ALL, Role::as_str))]
    role: Role,
    /// When the link stops working [default: 7d]
    #[arg(long, value_name = "WHEN", value_parser = future)]
    expires: Option<Timestamp>,
    /// How many people can join with it, up to 1000 viewers or members [default: 1]
    #[arg(long, value_name = "N")]
    uses: Option<u32>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a link to join with (the default)
    Create(New),
    /// List the open invites
    List,
    /// End an invite
    Revoke { id: InviteId },
}

pub async fn run(options: Options, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match options.command.unwrap_or(Command::Create(options.new)) {
        Command::Create(New { role, expires, uses }) => {
            let invite = client
                .call(api::CREATE_INVITE, (), &NewInvite { role, expires_at: expires, uses })
                .await?;
            let who = uses
                .filter(|uses| *uses > 1)
                .map_or("One person".into(), |uses| format!("{uses} people"));
            output.note(format!(
                "{who} can join as {role} until {}:",
                transcript::local_time(invite.expires_at)
            ));
            output.show(&invite, shown_once(invite.url.as_deref())?)
        }
        Command::List => {
            let invites = client.all(api::LIST_INVITES, (), &everything()).await?;
            session
                .table(
                    &invites,
                    &["id", "role", "usesLeft", "createdBy", "expiresAt"],
                    "There are no open invites.",
                )
                .await
        }
        Command::Revoke { id } => {
            client.get(api::REVOKE_INVITE, id).await?;
            output.done("Revoked the invite.")
        }
    }
}
