//! Telling a person who will be able to read something, before they let them.

use std::io::{IsTerminal, stdin};

use anyhow::{Result, ensure};
use byline_client::api::Audience;

use super::session::Session;
use crate::input::agrees;
use crate::output::printable;

#[derive(clap::Args)]
pub struct Consent {
    /// Say what it will do, and go on without asking
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    /// Says `what` on standard error and, at a terminal, asks whether to go on.
    pub fn ask(&self, what: &str) -> Result<()> {
        eprintln!("{}", printable(what));
        ensure!(self.yes || !stdin().is_terminal() || agrees("Go on?")?, "nothing was done");
        Ok(())
    }
}

pub async fn in_words(session: &Session, audience: &Audience) -> Result<String> {
    if audience.everyone {
        return Ok("every member of the workspace, now and later".into());
    }
    let names = session.names(&audience.member_ids).await?;
    Ok(if names.is_empty() { "nobody new".into() } else { names })
}
