//! `byline approval`.

use anyhow::Result;
use byline_client::api::{self, Approval, ApprovalQuery, ApprovalStatus, Verdict};
use byline_client::id::ApprovalId;

use super::session::Session;
use crate::input::parse_pair;

pub const EXAMPLES: &str = "\
Examples:
  byline approval list
  byline approval show apr_…
  byline approval approve apr_…
  byline approval approve apr_… --amend task='Fix the test, and nothing else'
  byline approval reject apr_… --comment 'Not on a Friday'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the approvals that are waiting
    List {
        /// Include those that have ended
        #[arg(long)]
        all: bool,
    },
    /// Show what is asked, and who has approved
    Show { id: ApprovalId },
    /// Approve, which lets the workflow go on once enough people have
    Approve {
        #[command(flatten)]
        decision: Decision,
        /// Approve with other words for one of its texts. Earlier approvals then no longer count
        #[arg(long, value_name = "NAME=TEXT", value_parser = parse_pair)]
        amend: Vec<(String, String)>,
        /// The revision that you read, if someone has amended it
        #[arg(long)]
        revision: Option<u32>,
    },
    /// Reject, which ends the workflow's run
    Reject(Decision),
}

#[derive(clap::Args)]
pub struct Decision {
    id: ApprovalId,
    #[arg(long)]
    comment: Option<String>,
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let (route, id, verdict) = match command {
        Command::Approve { decision: Decision { id, comment }, amend, revision } => {
            let texts = (!amend.is_empty()).then(|| amend.into_iter().collect());
            (api::APPROVE, id, Verdict { comment, texts, revision })
        }
        Command::Reject(Decision { id, comment }) => {
            (api::REJECT_APPROVAL, id, Verdict { comment, ..Verdict::default() })
        }
        Command::Show { id } => {
            let approval = client.get(api::GET_APPROVAL, id).await?;
            return output.show(&approval, describe(session, &approval).await?);
        }
        Command::List { all } => {
            let query = ApprovalQuery {
                status: (!all).then_some(ApprovalStatus::Pending),
                ..ApprovalQuery::default()
            };
            let approvals = client.all(api::LIST_APPROVALS, (), &query).await?;
            return output.table(
                &approvals,
                &["id", "status", "mayDecide", "expiresAt", "text"],
                "There are no approvals.",
            );
        }
    };
    let approval = client.call(route, id, &verdict).await?;
    output.show(&approval, progress(&approval))
}

fn progress(Approval { status, approved_by, quorum, .. }: &Approval) -> String {
    match status {
        ApprovalStatus::Pending => {
            format!("It is pending, with {} of {quorum} approvals.", approved_by.len())
        }
        status => format!("It is {status}."),
    }
}

async fn describe(session: &Session, approval: &Approval) -> Result<String> {
    let mut lines = vec![approval.text.clone()];
    lines.extend(approval.texts.iter().map(|(name, text)| format!("{name}: {text}")));
    lines.push(progress(approval));
    if !approval.approved_by.is_empty() {
        lines.push(format!("Approved by {}.", session.names(&approval.approved_by).await?));
    }
    if let Some(id) = approval.decided_by.filter(|_| approval.status == ApprovalStatus::Rejected) {
        lines.push(format!("Rejected by {}.", session.names(&[id]).await?));
    }
    lines.extend(approval.comment.iter().map(|comment| format!("Comment: {comment}")));
    lines.extend(approval.lacks_approvers.then(|| "Too few people can approve it.".into()));
    if approval.status == ApprovalStatus::Pending && approval.revision > 0 {
        lines.push(format!(
            "It has been amended. Approve these words with --revision {}.",
            approval.revision
        ));
    }
    Ok(lines.join("\n"))
}
