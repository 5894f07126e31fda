//! `byline secret`.

use std::io::IsTerminal;

use anyhow::Result;
use byline_client::api::{self, NewSecret, SecretApproval};

use super::session::{Session, everything, find};
use crate::input::{read_file, read_hidden};

pub const EXAMPLES: &str = "\
Examples:
  byline secret set DEPLOY_TOKEN
  byline secret set SIGNING_KEY --shared < key.pem
  byline secret list";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set a secret, from a prompt or standard input. It can never be read back
    Set(Named),
    /// List your secrets and the shared ones
    List,
    /// Let one of your own secrets enter an environment, until that is edited
    Approve { name: String, environment: String },
    /// Remove a secret
    Remove(Named),
}

#[derive(clap::Args)]
pub struct Named {
    name: String,
    /// The workspace's, and not your own
    #[arg(long)]
    shared: bool,
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let all = async || client.all(api::LIST_SECRETS, (), &everything()).await;
    let named = async |shared| {
        Ok(all()
            .await?
            .into_iter()
            .filter(|one| one.shared == shared)
            .map(|one| (one.name, one.id))
            .collect())
    };
    match command {
        Command::Set(Named { name, shared }) => {
            let value = if std::io::stdin().is_terminal() {
                read_hidden("Value")?
            } else {
                read_file("-".as_ref())?
            };
            let value = value.trim_end_matches('\n').into();
            let new = NewSecret { name, value, shared, only_new: false };
            output
                .show(&client.call(api::SET_SECRET, (), &new).await?, format!("Set {}.", new.name))
        }
        Command::List => {
            output.table(&all().await?, &["name", "shared", "updatedAt"], "There are no secrets.")
        }
        Command::Approve { name, environment } => {
            let id = find("secret of your own", &name, named(false)).await?;
            let secret = client
                .call(api::APPROVE_SECRET, id, &SecretApproval { environment, revision: None })
                .await?;
            output.show(&secret, format!("{name} may enter it, until it is edited."))
        }
        Command::Remove(Named { name, shared }) => {
            client.get(api::REMOVE_SECRET, find("secret", &name, named(shared)).await?).await?;
            output.done("Removed the secret.")
        }
    }
}
