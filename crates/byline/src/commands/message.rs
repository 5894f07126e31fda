//! `byline message`.

use anyhow::Result;
use byline_client::Payload;
use byline_client::api::{self, MessageText, NewThread, ReactionChoice};
use byline_client::id::{EntryId, ThreadId};

use super::session::{Session, everything};
use super::transcript::{local_time, quote};
use crate::input::text_or_stdin;

pub const EXAMPLES: &str = "\
Examples:
  byline message edit ent_… 'We ship on Monday.'
  byline message react ent_… tada
  byline message reply ent_… 'Which Monday?'
  byline message delete ent_…

`byline thread post` prints a message's id, and `byline thread read --ids` shows each.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Change the words of your own message. Its earlier versions stay readable
    Edit {
        id: EntryId,
        /// The new words [default: standard input]
        text: Option<String>,
    },
    /// Erase every version of your own message, or of one that a bot wrote for you
    Delete { id: EntryId },
    /// Print a message's versions
    History { id: EntryId },
    /// React to a message
    React {
        id: EntryId,
        /// An emoji, or its code
        #[arg(allow_hyphen_values = true)]
        emoji: String,
        /// Take the reaction back
        #[arg(long)]
        remove: bool,
    },
    /// Post in a message's side thread, and print that thread's id
    Reply {
        id: EntryId,
        /// The reply [default: standard input]
        text: Option<String>,
    },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::Edit { id, text } => {
            let change = MessageText { text: text_or_stdin(text)? };
            let message = client.call(api::EDIT_MESSAGE, id, &change).await?;
            warn_of_unreached(session, message.thread_id, change.text).await;
            output.show(&message, "Edited it.")
        }
        Command::Delete { id } => {
            client.get(api::DELETE_MESSAGE, id).await?;
            output.done("Deleted it.")
        }
        Command::History { id } => {
            let versions = client.all(api::LIST_MESSAGE_VERSIONS, id, &everything()).await?;
            versions.iter().try_for_each(|version| match output.json {
                true => output.line(serde_json::json!(version)),
                false => {
                    output.line(format!("{}\n{}", local_time(version.ts), quote(&version.text)))
                }
            })
        }
        Command::React { id, emoji, remove } => {
            let (route, done) =
                if remove { (api::UNREACT, "Took it back.") } else { (api::REACT, "Reacted.") };
            output.show(&client.call(route, id, &ReactionChoice { emoji }).await?, done)
        }
        Command::Reply { id, text } => {
            let text = text_or_stdin(text)?;
            let new = NewThread { root_entry_id: Some(id), ..NewThread::default() };
            let thread = client.call(api::CREATE_THREAD, (), &new).await?;
            client.append(thread.id, vec![Payload::chat(&text)]).await?;
            warn_of_unreached(session, thread.id, text).await;
            output.show(&thread, thread.id)
        }
    }
}

/// The message is already stored, so a failure here fails nothing.
pub async fn warn_of_unreached(session: &Session, thread: ThreadId, text: String) {
    if !byline_core::mention::may_hold_one(&text) {
        return;
    }
    let check = session.client.call(api::CHECK_MENTIONS, thread, &MessageText { text }).await;
    for id in check.map(|check| check.unreached_ids).unwrap_or_default() {
        if let Ok(member) = session.who(id).await {
            eprintln!("{} cannot read this thread, and was not told.", member.name);
        }
    }
}
