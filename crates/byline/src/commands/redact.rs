//! `byline audit redact`.

use anyhow::Result;
use byline_types::Invalid;
use byline_types::api::{self, Erasure, Redaction, TextRedaction};
use byline_types::id::ResourceId;

use super::session::Session;
use crate::input::read_hidden;

#[derive(clap::Args)]
pub struct Options {
    /// The id of an entry, a run, a turn, a rule's run or an approval, which is erased whole. Or an
    /// artifact or a proposal, from which a text is erased that you give at a prompt or on standard input
    thing: String,
    /// Everyone who can see the thing sees this, and it cannot itself be redacted
    #[arg(long)]
    reason: Option<String>,
}

pub async fn run(Options { thing, reason }: Options, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let whole = Redaction { reason: reason.clone() };
    let text = || anyhow::Ok(TextRedaction { text: read_hidden("Text to erase")?, reason });
    let of_entry =
        async |id| output.show(&client.call(api::REDACT_ENTRY, id, &whole).await?, "Redacted it.");
    let of_text = |erasure: Erasure| {
        let (versions, proposals) = (erasure.versions.len(), erasure.proposal_ids.len());
        output.show(
            &erasure,
            format!("Erased it from {versions} version(s) and {proposals} proposal(s)."),
        )
    };
    match session.resource(&thing).await? {
        ResourceId::Entry(id) => return of_entry(id).await,
        ResourceId::Approval(id) => {
            return of_entry(client.get(api::GET_APPROVAL, id).await?.entry_id).await;
        }
        ResourceId::Artifact(id) => {
            return of_text(client.call(api::REDACT_ARTIFACT, id, &text()?).await?);
        }
        ResourceId::Proposal(id) => {
            return of_text(client.call(api::REDACT_PROPOSAL, id, &text()?).await?);
        }
        ResourceId::Run(id) => client.call(api::REDACT_RUN, id, &whole).await?,
        ResourceId::Turn(id) => client.call(api::REDACT_TURN, id, &whole).await?,
        ResourceId::RuleRun(id) => client.call(api::REDACT_RULE_RUN, id, &whole).await?,
        _ => Err(Invalid::input(format!("{thing} is not something that can be redacted")))?,
    }
    output.done("Redacted it.")
}
