//! `byline proposal`.

use std::path::PathBuf;

use anyhow::Result;
use byline_client::api::{
    self, Acceptance, ProposalDetail, ProposalQuery, ProposalStatus, Rejection, Version,
};
use byline_client::id::ProposalId;

use super::content;
use super::disclosure::{self, Consent};
use super::session::{Session, optional};
use super::transcript::quote;

pub const EXAMPLES: &str = "\
Examples:
  byline proposal list
  byline proposal show prp_…
  byline proposal accept prp_… --edit
  byline proposal release prp_…
  byline proposal reject prp_… --reason 'That port is for staging'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the pending proposals
    List {
        /// Include those that have been decided
        #[arg(long)]
        all: bool,
        #[arg(long)]
        artifact: Option<String>,
    },
    /// Show a proposal and its diff
    Show { id: ProposalId },
    /// Accept a proposal. Edits made since its base are kept
    Accept {
        id: ProposalId,
        /// Change the proposed content in $EDITOR first
        #[arg(long, conflicts_with = "file")]
        edit: bool,
        /// Accept this file's content in place of what was proposed
        #[arg(long)]
        file: Option<PathBuf>,
        /// To resolve a conflict: the version that the file was made from
        #[arg(long, value_name = "VERSION", requires = "file")]
        base: Option<Version>,
        /// For a rule: the digest that `proposal show` printed with its text
        #[arg(long, conflicts_with_all = ["edit", "file"])]
        digest: Option<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Let a held proposal's change be seen outside its thread, for others to review
    Release {
        id: ProposalId,
        #[command(flatten)]
        consent: Consent,
    },
    /// Reject a proposal
    Reject {
        id: ProposalId,
        /// Its author sees this before proposing again
        #[arg(long)]
        reason: Option<String>,
    },
    /// Withdraw a proposal of your own
    Withdraw { id: ProposalId },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::List { all, artifact } => {
            let artifact_id =
                optional(&artifact, async |artifact| session.artifact(artifact).await).await?;
            let query = ProposalQuery {
                status: (!all).then_some(ProposalStatus::Pending),
                artifact_id,
                ..ProposalQuery::default()
            };
            let fields = ["id", "status", "held", "name", "authorId", "actingFor", "rationale"];
            session
                .table(
                    &client.all(api::LIST_PROPOSALS, (), &query).await?,
                    &fields,
                    "There are no proposals.",
                )
                .await
        }
        Command::Show { id } => show(session, id).await,
        Command::Release { id, consent } => {
            let detail = client.get(api::GET_PROPOSAL, id).await?;
            held_note(session, &detail).await?.iter().try_for_each(|note| consent.ask(note))?;
            output.show(&client.get(api::RELEASE_PROPOSAL, id).await?, "Released it.")
        }
        Command::Accept { id, edit, file, base, digest, consent } => {
            let detail = client.get(api::GET_PROPOSAL, id).await?;
            held_note(session, &detail).await?.iter().try_for_each(|note| consent.ask(note))?;
            let is_rule = detail.digest.is_some();
            let accept = async |content: Option<serde_json::Value>| {
                let own_text =
                    content.as_ref().and_then(|content| content.as_str()).filter(|_| is_rule);
                let digest = own_text.map(byline_core::rule::digest).or(digest.clone());
                let acceptance =
                    Acceptance { content, base_version: base, digest, ..Acceptance::default() };
                client.call(api::ACCEPT_PROPOSAL, id, &acceptance).await
            };
            let mut accepted = None;
            if edit || file.is_some() {
                let proposed =
                    (content::format_of(session, &detail.proposal.kind).await?, detail.content);
                accepted =
                    content::revise(proposed, file, async |content| accept(Some(content)).await)
                        .await?;
            }
            let proposal = match accepted {
                Some(proposal) => proposal,
                None => accept(None).await.map_err(content::with_conflicts)?,
            };
            output.show(
                &proposal,
                format!(
                    "Accepted. {} is at version {}.",
                    proposal.name,
                    proposal.version.unwrap_or(1)
                ),
            )
        }
        Command::Reject { id, reason } => output.show(
            &client.call(api::REJECT_PROPOSAL, id, &Rejection { reason }).await?,
            "Rejected it.",
        ),
        Command::Withdraw { id } => {
            output.show(&client.get(api::WITHDRAW_PROPOSAL, id).await?, "Withdrew it.")
        }
    }
}

async fn held_note(session: &Session, detail: &ProposalDetail) -> Result<Option<String>> {
    let Some(audience) = &detail.discloses_to else { return Ok(None) };
    Ok(Some(format!(
        "It is held, so only its thread sees it. Releasing or accepting it discloses the change, \
         but not its rationale or its thread, to {}.",
        disclosure::in_words(session, audience).await?
    )))
}

async fn show(session: &Session, id: ProposalId) -> Result<()> {
    let detail = session.client.get(api::GET_PROPOSAL, id).await?;
    let proposal = &detail.proposal;
    let mut text = session.who(proposal.author_id).await?.name;
    if let Some(principal) = proposal.acting_for {
        text += &format!(", for {},", session.who(principal).await?.name);
    }
    let verb = if proposal.base_version.is_some() { "edit" } else { "create" };
    text += &format!(" proposes to {verb} {:?} ({})\n", proposal.name, proposal.status);
    for (label, remark) in
        [("Rationale", &proposal.rationale), ("Rejected because", &proposal.reason)]
    {
        text.extend(remark.iter().map(|remark| format!("{label}:\n{}", quote(remark))));
    }
    text.extend(held_note(session, &detail).await?.map(|note| note + "\n"));
    text += &format!("\n{}", detail.diff.trim_end());
    if let Some((rule, digest)) = detail.rule.as_ref().zip(detail.digest.as_ref()) {
        if proposal.base_version.is_some() {
            text += &format!(
                "\n\nThe whole rule:\n{}",
                quote(detail.content.as_str().unwrap_or_default())
            );
        }
        text += &format!("\n\n{}", super::rule_files::rights(&rule.may));
        text.extend(
            rule.mistakes
                .iter()
                .chain(&rule.warnings)
                .map(|mistake| format!("\nWarning: {mistake}")),
        );
        text.extend(rule.replaces.then_some("\nIt replaces an installed rule of the same name."));
        text +=
            &format!("\n\nTo install exactly this: byline proposal accept {id} --digest {digest}");
    }
    session.output.show(&detail, text)
}
