//! `byline kind`.

use std::path::PathBuf;

use anyhow::Result;
use byline_client::api::{self, Format, KindChange, NewKind};

use super::content;
use super::session::Session;

pub const EXAMPLES: &str = "\
Examples:
  byline kind add release --schema release.schema.json --proposals-only
  byline kind set doc --proposals-only true";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the kinds
    List,
    /// Define a kind of JSON artifact
    Add {
        name: String,
        /// A JSON Schema, which may refer only to itself
        #[arg(long, value_name = "FILE")]
        schema: PathBuf,
        /// Bots may only propose changes to artifacts of this kind
        #[arg(long)]
        proposals_only: bool,
    },
    /// Change a kind
    Set {
        name: String,
        #[arg(long, value_name = "FILE")]
        schema: Option<PathBuf>,
        #[arg(long)]
        proposals_only: Option<bool>,
    },
    /// Remove a kind that nothing uses
    Remove { name: String },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::List => output.table(
            &client.get(api::LIST_KINDS, ()).await?.items,
            &["name", "format", "builtIn", "proposalsOnly"],
            "",
        ),
        Command::Add { name, schema, proposals_only } => {
            let new =
                NewKind { name, schema: content::read(&schema, Format::Json)?, proposals_only };
            output.show(
                &client.call(api::CREATE_KIND, (), &new).await?,
                format!("Defined {}.", new.name),
            )
        }
        Command::Set { name, schema, proposals_only } => {
            let schema = schema.map(|file| content::read(&file, Format::Json)).transpose()?;
            output.show(
                &client
                    .call(api::CHANGE_KIND, name, &KindChange { schema, proposals_only })
                    .await?,
                "Changed the kind.",
            )
        }
        Command::Remove { name } => {
            client.get(api::REMOVE_KIND, name).await?;
            output.done("Removed the kind.")
        }
    }
}
