//! `byline admin`: the operator's tools. They open the database directly.

use std::sync::Arc;

use anyhow::Result;
use byline_access::SystemAuthority;
use byline_store::ChainHead;
use byline_types::Invalid;
use byline_workspace::oversight::operator::Operator;
use serde_json::json;

use crate::config::Location;
use crate::exit::{self, Exit};
use crate::input::read_hidden;
use crate::maintenance;
use crate::operator::{open, verify};
use crate::output::Output;

pub const EXAMPLES: &str = "\
Examples:
  byline admin init --owner ada --json
  byline admin workspace create design
  byline admin verify
  byline admin backup monday.db
  byline admin restore monday.db --key secret.key --data /var/lib/byline
  byline admin migrate --to postgres://byline@db/byline
  byline admin reset-password ada";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make the owner of workspace `main`, and print a key for them
    Init {
        #[command(flatten)]
        location: Location,
        /// The owner's name
        #[arg(long, value_name = "NAME")]
        owner: String,
    },
    /// Create and list workspaces
    #[command(subcommand)]
    Workspace(WorkspaceCommand),
    /// Check every workspace's hash chain, and its revisions, grants and roles against that
    Verify {
        #[command(flatten)]
        location: Location,
        /// A head that an earlier verify printed, which the chain must still pass through
        #[arg(long, value_name = "WORKSPACE:SEQ:HASH", value_parser = parse_head)]
        head: Vec<(String, ChainHead)>,
    },
    /// Set a person's password, from a prompt or standard input. If they had one, sign them out and end their keys
    ResetPassword {
        #[command(flatten)]
        location: Location,
        name: String,
        #[arg(long, env = "BYLINE_WORKSPACE", default_value = "main")]
        workspace: String,
        /// The password was only forgotten: leave their keys and invites, and their bots' keys
        #[arg(long)]
        keep_keys: bool,
    },
    #[command(flatten)]
    Maintenance(maintenance::Command),
}

#[derive(clap::Subcommand)]
pub enum WorkspaceCommand {
    /// Create a workspace, and print a one-time link that makes its owner
    Create {
        #[command(flatten)]
        location: Location,
        /// Its name in addresses: lowercase letters, digits and '-'
        slug: String,
        /// Make this owner now, and print a key for them in place of the link
        #[arg(long, value_name = "NAME")]
        owner: Option<String>,
    },
    /// List the workspaces
    List {
        #[command(flatten)]
        location: Location,
    },
}

pub async fn run(command: Command, authority: Arc<SystemAuthority>, output: Output) -> Result<()> {
    let open = async |location: Location, may_create: bool| {
        let config = location.resolve()?;
        if !may_create {
            config.check_exists()?;
        }
        open(&config, &authority).await
    };
    match command {
        Command::Maintenance(command) => {
            maintenance::run(command, Arc::clone(&authority), output).await
        }
        Command::Init { location, owner } => {
            create_workspace(&open(location, true).await?, "main", Some(owner), output).await
        }
        Command::Workspace(WorkspaceCommand::Create { location, slug, owner }) => {
            create_workspace(&open(location, true).await?, &slug, owner, output).await
        }
        Command::Workspace(WorkspaceCommand::List { location }) => {
            let workspaces = open(location, false).await?.workspaces.list().await?;
            let rows: Vec<_> =
                workspaces.iter().map(|(slug, _)| json!({"workspace": slug})).collect();
            output.table(&rows, &["workspace"], "There are no workspaces.")
        }
        Command::Verify { location, head } => {
            verify(&open(location, false).await?, &head, output).await
        }
        Command::ResetPassword { location, name, workspace, keep_keys } => {
            let operator = open(location, false).await?;
            let password = read_hidden("New password")?;
            let ended = operator.reset_password((&workspace, &name), password, keep_keys).await?;
            let keys = ended.iter().map(|key| format!("\n  key {key:?}: revoked"));
            output.done(format!("Set the password of {name}.{}", keys.collect::<String>()))
        }
    }
}

async fn create_workspace(
    operator: &Operator,
    slug: &str,
    owner: Option<String>,
    output: Output,
) -> Result<()> {
    let Some(owner) = owner else {
        let link = operator.first_owner_link(slug).await?;
        let link = link.ok_or_else(|| {
            Exit(exit::CONFLICT, format!("workspace {slug} exists, and has an owner"))
        })?;
        output.note(format!("Open this one-time link to become the owner of workspace {slug}:"));
        return output.show(&json!({"workspace": slug, "url": link}), &link);
    };
    let key = operator.first_owner(slug, &owner).await?;
    let secret = key.key.unwrap_or_default();
    output.note(format!("{owner} owns workspace {slug}. Their key is shown only now:"));
    output.show(&json!({"workspace": slug, "id": key.holder_id, "key": secret}), &secret)?;
    output.note(format!(
        "To sign in with a browser too: byline admin reset-password {owner} --workspace {slug}"
    ));
    Ok(())
}

fn parse_head(text: &str) -> Result<(String, ChainHead), Invalid> {
    let parse = || {
        let [slug, seq, digits] = text.trim().split(':').collect::<Vec<_>>().try_into().ok()?;
        let hash = hex::decode(digits).ok()?.try_into().ok()?;
        Some((slug.to_owned(), ChainHead { seq: seq.parse().ok().filter(|seq| *seq > 0)?, hash }))
    };
    parse().ok_or_else(|| Invalid::input("give a head exactly as `byline admin verify` printed it"))
}
