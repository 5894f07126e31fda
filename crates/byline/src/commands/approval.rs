//! `byline approval`.

use anyhow::Result;
use byline_client::api::{self, ApprovalQuery, ApprovalStatus, Verdict};
use byline_client::id::ApprovalId;

use super::session::Session;

pub const EXAMPLES: &str = "\
Examples:
  byline approval list
  byline approval approve apr_…
  byline approval reject apr_… --comment 'Not on a Friday'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the approvals that are waiting
    List {
        /// Include those that have ended
        #[arg(long)]
        all: bool,
    },
    /// Approve, which lets the workflow go on
    Approve(Decision),
    /// Reject, which cancels the workflow's run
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
    let (route, Decision { id, comment }) = match command {
        Command::Approve(decision) => (api::APPROVE, decision),
        Command::Reject(decision) => (api::REJECT_APPROVAL, decision),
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
    let approval = client.call(route, id, &Verdict { comment }).await?;
    output.show(&approval, format!("It is {}.", approval.status))
}
