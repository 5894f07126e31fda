//! `byline inbox`.

use anyhow::Result;
use byline_client::api::{
    self, ForwardKind, Forwarding, ForwardingChange, ForwardingHosts, NewForwarding,
};
use byline_client::id::EntryId;

use super::session::{Session, everything};
use crate::input::{one_of, read_hidden};

pub const EXAMPLES: &str = "\
Examples:
  byline inbox
  byline inbox allow ntfy.sh hooks.slack.com
  byline inbox forward ntfy https://ntfy.sh/my-own-topic";

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Take something that needs no decision out of your inbox
    Dismiss { id: EntryId },
    /// Forward new items to an address of your own
    Forward {
        #[arg(value_parser = one_of(ForwardKind::ALL, ForwardKind::as_str))]
        kind: ForwardKind,
        url: String,
        /// Take a bearer token from a prompt or standard input
        #[arg(long)]
        secret: bool,
    },
    /// Show where they are forwarded to, and whether that works
    Forwarding {
        /// Whether to send the titles and words of private things, which the host can then read
        #[arg(long)]
        private_words: Option<bool>,
    },
    /// Stop forwarding them
    Stop,
    /// Set the hosts that members may forward to
    Allow { hosts: Vec<String> },
}

pub async fn run(options: Options, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let forwarding = match options.command {
        None => {
            let items = client.all(api::LIST_INBOX, (), &everything()).await?;
            let fields = [
                "id",
                "kind",
                "authorId",
                "title",
                "proposalId",
                "approvalId",
                "callId",
                "ruleRunId",
                "text",
            ];
            return session.table(&items, &fields, "Nothing waits for you.").await;
        }
        Some(Command::Dismiss { id }) => {
            client.get(api::DISMISS, id).await?;
            return output.done("Dismissed it.");
        }
        Some(Command::Stop) => {
            client.get(api::STOP_FORWARDING, ()).await?;
            return output.done("Stopped forwarding.");
        }
        Some(Command::Forward { kind, url, secret }) => {
            let secret = secret.then(|| read_hidden("Token")).transpose()?;
            client.call(api::SET_FORWARDING, (), &NewForwarding { kind, url, secret }).await?
        }
        Some(Command::Forwarding { private_words: None }) => {
            client.get(api::GET_FORWARDING, ()).await?
        }
        Some(Command::Forwarding { private_words }) => {
            client.call(api::CHANGE_FORWARDING, (), &ForwardingChange { private_words }).await?
        }
        Some(Command::Allow { hosts }) => {
            client.call(api::ALLOW_FORWARDING, (), &ForwardingHosts { hosts }).await?
        }
    };
    let Forwarding { origin, last_error, private_words, allowed_hosts, .. } = &forwarding;
    let mut text = origin.as_ref().map_or("Your inbox is not forwarded.".into(), |origin| {
        let with = if *private_words { "with" } else { "without" };
        format!("Your inbox is forwarded to {origin}, {with} the words of private things.")
    });
    text.extend(last_error.iter().map(|error| format!("\nThe latest attempt failed: {error}")));
    let hosts = if allowed_hosts.is_empty() { "none".into() } else { allowed_hosts.join(", ") };
    output.show(&forwarding, format!("{text}\nAllowed hosts: {hosts}"))
}
