//! `byline guardrail`.

use std::path::PathBuf;

use anyhow::Result;
use byline_client::api::{self, NewGuardrail};

use super::session::{Session, everything, find};
use crate::input::read_file;

pub const EXAMPLES: &str = r#"Examples:
  echo 'forbid (principal, action == Action::"start_run", resource)
        when { principal.kind == "bot" };' | byline guardrail add no-bot-runs
  byline guardrail remove no-bot-runs"#;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add Cedar `forbid` policies, which bind at once
    Add {
        name: String,
        /// The policies; - is standard input
        #[arg(long, default_value = "-")]
        file: PathBuf,
    },
    /// List the guardrails
    List,
    /// Remove a guardrail
    Remove { name: String },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let all = async || client.all(api::LIST_GUARDRAILS, (), &everything()).await;
    match command {
        Command::Add { name, file } => {
            let guardrail = client
                .call(api::CREATE_GUARDRAIL, (), &NewGuardrail { name, policy: read_file(&file)? })
                .await?;
            output.show(&guardrail, format!("Added {}.", guardrail.name))
        }
        Command::List => output.table(
            &all().await?,
            &["name", "createdAt", "policy"],
            "There are no guardrails.",
        ),
        Command::Remove { name } => {
            let named = async {
                Ok(all()
                    .await?
                    .into_iter()
                    .map(|guardrail| (guardrail.name, guardrail.id))
                    .collect())
            };
            client.get(api::REMOVE_GUARDRAIL, find("guardrail", &name, named).await?).await?;
            output.done("Removed the guardrail.")
        }
    }
}
