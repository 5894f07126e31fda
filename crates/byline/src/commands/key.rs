//! `byline key`.

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{self, Key, KeyScope, NewKey};

use super::disclosure::Consent;
use super::holdings;
use super::session::{Session, everything, find, shown_once};
use crate::input::future;

pub const EXAMPLES: &str = "\
Examples:
  byline key create laptop
  byline key create dashboard --read-only --thread Launch --expires 30d
  byline key list --bot scribe
  byline key revoke dashboard";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a key, and print it once
    Create {
        /// What it is for
        name: String,
        #[command(flatten)]
        limits: Limits,
    },
    /// List your keys
    List {
        /// List this outside bot's keys instead
        #[arg(long)]
        bot: Option<String>,
    },
    /// Revoke a key, with the keys, invites and runs that were made with it
    Revoke {
        /// An id, or the name of one of your own
        key: String,
        /// List what would end with it, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        consent: Consent,
    },
}

#[derive(clap::Args)]
pub struct Limits {
    /// It can read, and write nothing
    #[arg(long)]
    read_only: bool,
    /// It works only in this thread and its children; repeat for more
    #[arg(long)]
    thread: Vec<String>,
    /// When it stops working, such as 30d or 2027-01-31 [default: never]
    #[arg(long, value_name = "WHEN", value_parser = future)]
    expires: Option<Timestamp>,
}

impl Limits {
    pub async fn key(self, name: String, session: &Session) -> Result<NewKey> {
        let scope = KeyScope {
            read_only: self.read_only,
            thread_ids: session.threads(&self.thread).await?,
        };
        Ok(NewKey { name, expires_at: self.expires, scope: Some(scope) })
    }
}

pub fn show_once(session: &Session, key: &Key) -> Result<()> {
    session.output.note("Keep this key. It is shown only now:");
    session.output.show(key, shown_once(key.key.as_deref())?)
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let own_keys = async || client.all(api::LIST_KEYS, (), &everything()).await;
    match command {
        Command::Create { name, limits } => show_once(
            session,
            &client.call(api::CREATE_KEY, (), &limits.key(name, session).await?).await?,
        ),
        Command::List { bot } => {
            let keys = match bot {
                Some(bot) => {
                    client
                        .all(api::LIST_BOT_KEYS, session.member(&bot).await?, &everything())
                        .await?
                }
                None => own_keys().await?,
            };
            output.table(
                &keys,
                &["id", "name", "scope.readOnly", "scope.threadIds", "expiresAt"],
                "There are no keys.",
            )
        }
        Command::Revoke { key, dry_run, consent } => {
            let named =
                async { Ok(own_keys().await?.into_iter().map(|key| (key.name, key.id)).collect()) };
            let id = find("key", &key, named).await?;
            let holdings = client.get(api::GET_KEY_HOLDINGS, id).await?;
            let effects = holdings::effects(session, &holdings, None).await?;
            let heading = if effects.is_empty() {
                "Nothing else ends with it."
            } else {
                "These end with it:"
            };
            let (is_alone, listed) = (effects.is_empty(), holdings::under(heading.into(), effects));
            if dry_run {
                return output.show(&holdings, listed);
            }
            if !is_alone {
                consent.ask(&listed)?;
            }
            client.get(api::REVOKE_KEY, id).await?;
            output.done("Revoked the key.")
        }
    }
}
