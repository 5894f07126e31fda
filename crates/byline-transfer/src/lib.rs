//! Bringing a team's history in, and taking it out. Each command is a client of the API like any
//! other, so it writes only as its caller and reads only what its caller may.
//!
//! This crate is internal, and has no stable interface.

mod docs;
mod export;
mod files;
mod left_out;
mod progress;
mod server;
mod slack;

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use byline_client::Client;
use serde::Serialize;

pub use self::export::Summary as Exported;

pub const IMPORT_EXAMPLES: &str = "\
Examples:
  byline import slack export.zip --dry-run
  byline import slack export.zip
  byline import docs handbook/

You are the author of all that you import. Run it again to resume, or to add what is new.";

pub const EXPORT_EXAMPLES: &str = "\
Examples:
  byline export
  byline export ~/byline-2027-01";

#[derive(clap::Subcommand)]
pub enum Import {
    /// Make threads from a Slack export. All but its public channels are private to you
    Slack {
        /// The export's zip file, or the folder that it unpacks to
        #[arg(value_name = "FILE.zip|DIR")]
        path: PathBuf,
        /// Say what would be imported, and write nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Make documents from a folder of Markdown files, or revise those that changed
    Docs {
        /// The folder. Each document is named for its file's path below it
        dir: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Export {
    /// The folder to write, which must be new or empty
    #[arg(default_value = "byline-export")]
    dir: PathBuf,
}

/// What an import brought in, and what it left out.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Imported {
    Slack(slack::Summary),
    Docs(docs::Summary),
}

impl fmt::Display for Imported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Slack(summary) => summary.fmt(f),
            Self::Docs(summary) => summary.fmt(f),
        }
    }
}

pub async fn import(command: Import, client: &Client) -> Result<Imported> {
    Ok(match command {
        Import::Slack { path, dry_run } => {
            Imported::Slack(slack::import(&path, dry_run, client).await?)
        }
        Import::Docs { dir } => Imported::Docs(docs::import(&dir, client).await?),
    })
}

pub async fn export(options: Export, client: &Client) -> Result<Exported> {
    export::write(&options.dir, client).await
}
