//! `byline destination`.

use anyhow::Result;
use byline_client::api::{self, NewDestination};

use super::session::{Session, everything};
use crate::input::read_hidden;

pub const EXAMPLES: &str = "\
Examples:
  byline destination set deploy https://ci.example.com/hooks/deploy --secret
  byline destination list";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Name an address that rules may send requests to, and below
    Set {
        name: String,
        url: String,
        /// Take a secret from a prompt or standard input, to send as a bearer token
        #[arg(long)]
        secret: bool,
        /// Remove the secret that it has. Otherwise that stays
        #[arg(long, conflicts_with = "secret")]
        no_secret: bool,
        /// Send the secret in this header instead
        #[arg(long, requires = "secret")]
        header: Option<String>,
    },
    /// List the destinations
    List,
    /// Remove a destination
    Remove { name: String },
}

pub async fn run(command: Command, Session { client, output, .. }: &Session) -> Result<()> {
    match command {
        Command::Set { name, url, secret, no_secret, header } => {
            let new = NewDestination {
                name,
                url,
                secret: secret
                    .then(|| read_hidden("Secret"))
                    .transpose()?
                    .or(no_secret.then(String::new)),
                header,
                only_new: false,
            };
            output.show(
                &client.call(api::SET_DESTINATION, (), &new).await?,
                format!("Set {}.", new.name),
            )
        }
        Command::List => {
            let destinations = client.all(api::LIST_DESTINATIONS, (), &everything()).await?;
            output.table(
                &destinations,
                &["name", "origin", "hasSecret"],
                "There are no destinations.",
            )
        }
        Command::Remove { name } => {
            client.get(api::REMOVE_DESTINATION, name).await?;
            output.done("Removed the destination.")
        }
    }
}
