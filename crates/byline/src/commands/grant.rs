//! `byline grant`.

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{self, Grant, GrantLevel, NewGrant, ResourceQuery, Takeover};

use super::session::Session;
use crate::exit::{self, Exit};
use crate::input::{future, one_of};

pub const EXAMPLES: &str = "\
Examples:
  byline grant add Hiring grace editor
  byline grant add Hiring scribe viewer --expires 7d
  byline grant list Hiring
  byline grant revoke Hiring scribe

A THING is something private, by its id or its title.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Open something private to a member
    Add {
        thing: String,
        member: String,
        #[arg(value_parser = one_of(GrantLevel::ALL, GrantLevel::as_str))]
        level: GrantLevel,
        /// When the grant ends, such as 7d [default: never]
        #[arg(long, value_name = "WHEN", value_parser = future)]
        expires: Option<Timestamp>,
    },
    /// List who something private is open to
    List { thing: String },
    /// Revoke a member's grant
    Revoke { thing: String, member: String },
    /// As an owner, make yourself an editor. It is logged and announced
    TakeOver { thing: String },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::Add { thing, member, level, expires } => {
            let (resource_id, principal_id) =
                (session.resource(&thing).await?, session.member(&member).await?);
            let new = NewGrant { resource_id, principal_id, level, expires_at: expires };
            output.show(
                &client.call(api::CREATE_GRANT, (), &new).await?,
                format!("Granted {level} to {member}."),
            )
        }
        Command::List { thing } => {
            let fields = ["principalId", "level", "grantedBy", "expiresAt"];
            session.table(&grants(session, &thing).await?, &fields, "It has no grants.").await
        }
        Command::Revoke { thing, member } => {
            let holder = session.member(&member).await?;
            let grant = grants(session, &thing)
                .await?
                .into_iter()
                .find(|grant| grant.principal_id == holder);
            let grant = grant.ok_or_else(|| {
                Exit(exit::NOT_FOUND, format!("{member} has no grant on {thing}"))
            })?;
            client.get(api::REVOKE_GRANT, grant.id).await?;
            output.done(format!("Revoked the grant of {member}."))
        }
        Command::TakeOver { thing } => {
            let takeover = Takeover { resource_id: session.resource(&thing).await? };
            output.show(
                &client.call(api::TAKE_OVER, (), &takeover).await?,
                "You are now one of its editors.",
            )
        }
    }
}

async fn grants(session: &Session, thing: &str) -> Result<Vec<Grant>> {
    let query =
        ResourceQuery { resource_id: session.resource(thing).await?, after: None, limit: None };
    Ok(session.client.all(api::LIST_GRANTS, (), &query).await?)
}
