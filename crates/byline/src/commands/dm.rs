//! `byline dm`.

use anyhow::Result;
use byline_client::Payload;
use byline_client::api::{self, NewDirect};

use super::message;
use super::session::Session;
use crate::input::text_or_stdin;

pub const EXAMPLES: &str = "\
Examples:
  byline dm scribe 'What does my review say?'
  byline dm grace,linus 'Lunch?'
  byline thread follow \"$(byline dm scribe)\"

It prints the thread's id. A bot that is alone with you answers every message, and reads all that
you can.";

#[derive(clap::Args)]
pub struct Options {
    /// A person or a bot, or several with commas between them
    name: String,
    /// A message to post there, or - for standard input
    text: Option<String>,
}

pub async fn run(Options { name, text }: Options, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let mut member_ids = Vec::new();
    for name in name.split(',') {
        member_ids.push(session.member(name.trim()).await?);
    }
    let thread = client.call(api::OPEN_DIRECT, (), &NewDirect { member_ids }).await?;
    if text.is_some() {
        let text = text_or_stdin(text)?;
        client.append(thread.id, vec![Payload::chat(&text)]).await?;
        message::warn_of_unreached(session, thread.id, text).await;
    }
    output.show(&thread, thread.id)
}
