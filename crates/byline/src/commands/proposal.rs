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
        /// For a rule: the installed version whose changes the file already has
        #[arg(long, value_name = "VERSION", requires = "file")]
        rule_version: Option<i64>,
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
        Command::Accept { id, edit, file, base, rule_version, digest, consent } => {
            let detail = client.get(api::GET_PROPOSAL, id).await?;
            held_note(session, &detail).await?.iter().try_for_each(|note| consent.ask(note))?;
            let is_rule = detail.digest.is_some();
            // An edit of a rule begins with what would be installed, which has the changes since.
            let installs = detail.installs.filter(|_| edit);
            let seen = rule_version.or(installs.as_ref().map(|installs| installs.rule_version));
            let accept = async |content: Option<serde_json::Value>| {
                let own_text =
                    content.as_ref().and_then(|content| content.as_str()).filter(|_| is_rule);
                let digest = own_text.map(byline_core::rule::digest).or(digest.clone());
                let rule_version = seen.filter(|_| content.is_some());
                let acceptance = Acceptance {
                    content,
                    base_version: base,
                    digest,
                    rule_version,
                    ..Acceptance::default()
                };
                client.call(api::ACCEPT_PROPOSAL, id, &acceptance).await
            };
            let mut accepted = None;
            if edit || file.is_some() {
                let format = content::format_of(session, &detail.proposal.kind).await?;
                let given = file.map(|file| content::read(&file, format)).transpose()?;
                let proposed = installs.map_or(detail.content, |installs| installs.source.into());
                accepted = content::revise((format, proposed), given, async |content| {
                    accept(Some(content)).await
                })
                .await?;
            }
            let proposal = match accepted {
                Some(proposal) => proposal,
                None => accept(None).await.map_err(content::with_conflicts)?,
            };
            let (name, version) = (&proposal.name, proposal.version.unwrap_or(1));
            let outcome = match proposal.changed_nothing {
                true => format!(
                    "Accepted, which changed nothing: version {version} of {name} already had it."
                ),
                false => format!("Accepted. {name} is at version {version}."),
            };
            output.show(&proposal, outcome)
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
    let closed = if proposal.status == ProposalStatus::Rejected {
        "Rejected because"
    } else {
        "Withdrawn because"
    };
    for (label, remark) in [("Rationale", &proposal.rationale), (closed, &proposal.reason)] {
        text.extend(remark.iter().map(|remark| format!("{label}:\n{}", quote(remark))));
    }
    text.extend(held_note(session, &detail).await?.map(|note| note + "\n"));
    if proposal.changed_nothing {
        text += "Accepting it changed nothing: the artifact already had this.\n";
    }
    let amended = detail.accepted_diff.as_ref().filter(|_| proposal.amended);
    text.extend(amended.map(|_| "It was accepted with edits. This is what was applied:\n"));
    let installs = detail.installs.as_ref();
    let diff = amended.or(installs.map(|installs| &installs.diff)).unwrap_or(&detail.diff);
    text += &format!("\n{}", diff.trim_end());
    if let Some((rule, digest)) = detail.rule.as_ref().zip(detail.digest.as_ref()) {
        if let Some(installs) = installs.filter(|installs| installs.rule_version > 0) {
            text += &format!("\n\nThe whole rule:\n{}", quote(&installs.source));
        }
        text += &format!("\n\n{}", super::rule_files::rights(&rule.may));
        text.extend(
            rule.mistakes
                .iter()
                .chain(&rule.warnings)
                .map(|mistake| format!("\nWarning: {mistake}")),
        );
        text.extend(rule.replaces.then_some("\nIt replaces an installed rule of the same name."));
        text.extend(installs.map(|installs| match installs.clashes {
            true => format!(
                "\n\nThis undoes a change that was made to the installed rule since. \
                 Settle that with: byline proposal accept {id} --edit"
            ),
            false => format!(
                "\n\nTo install exactly this: byline proposal accept {id} --digest {digest}"
            ),
        }));
    }
    session.output.show(&detail, text)
}
