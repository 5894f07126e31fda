//! `byline call`.

use anyhow::Result;
use byline_client::api::{self, ApprovalStatus, Call, CallApproval, CallQuery, Rejection};
use byline_client::id::ApprovalId;

use super::disclosure::Consent;
use super::session::Session;
use super::transcript::{local_time, quote};

pub const EXAMPLES: &str = "\
Examples:
  byline call list
  byline call show apr_…
  byline call approve apr_… --always
  byline call reject apr_… --reason 'Not against production'";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the calls that are waiting
    List {
        /// Include those that have ended
        #[arg(long, conflicts_with = "always")]
        all: bool,
        /// List those whose "always" still holds instead
        #[arg(long)]
        always: bool,
    },
    /// Show a call's exact arguments, and why it waits
    Show { id: ApprovalId },
    /// Approve a call, which its bot then makes once
    Approve {
        id: ApprovalId,
        /// Also allow later calls of this tool for the same asker, in this thread
        #[arg(long)]
        always: bool,
        /// Approve it only if it has this digest
        #[arg(long)]
        digest: Option<String>,
        #[command(flatten)]
        consent: Consent,
    },
    /// Reject a call
    Reject {
        id: ApprovalId,
        /// The bot is told this
        #[arg(long)]
        reason: Option<String>,
    },
    /// End the "always" that a call was approved with
    AskAgain { id: ApprovalId },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::List { all, always } => {
            let query = CallQuery {
                status: (!all && !always).then_some(ApprovalStatus::Pending),
                always: always.then_some(true),
                ..CallQuery::default()
            };
            let calls = client.all(api::LIST_CALLS, (), &query).await?;
            let fields = ["id", "status", "mayDecide", "principalId", "tool", "arguments"];
            session.table(&calls, &fields, "There are no calls.").await
        }
        Command::Show { id } => {
            let call = client.get(api::GET_CALL, id).await?;
            output.show(&call, in_words(session, &call).await?)
        }
        Command::Approve { id, always, digest, consent } => {
            let call = client.get(api::GET_CALL, id).await?;
            if call.may_decide {
                consent.ask(&in_words(session, &call).await?)?;
            }
            let approval = CallApproval { digest: digest.unwrap_or(call.digest), always };
            let call = client.call(api::APPROVE_CALL, id, &approval).await?;
            let ending =
                format!("Approved it, and later ones here until `byline call ask-again {id}`.");
            output.show(&call, if always { &ending } else { "Approved it." })
        }
        Command::Reject { id, reason } => output
            .show(&client.call(api::REJECT_CALL, id, &Rejection { reason }).await?, "Rejected it."),
        Command::AskAgain { id } => {
            client.get(api::END_ALWAYS, id).await?;
            output.done("Later calls will wait again.")
        }
    }
}

async fn in_words(session: &Session, call: &Call) -> Result<String> {
    let (bot, asker) = (session.who(call.bot_id).await?, session.who(call.principal_id).await?);
    let state = match call.status {
        ApprovalStatus::Pending => format!("waits until {}", local_time(call.expires_at)),
        status if call.always => format!("{status}, always"),
        status => status.to_string(),
    };
    Ok(format!(
        "{}, for {}, calls {} ({state})\n{}{}\nDigest: {}",
        bot.name,
        asker.name,
        call.tool,
        quote(&format!("{:#}", call.arguments)),
        call.reason,
        call.digest
    ))
}
