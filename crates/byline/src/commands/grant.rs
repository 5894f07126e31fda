//! `byline grant`.

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{
    self, Grant, GrantLevel, NewGrant, NewRuleAccess, PrincipalKind, ResourceQuery, Takeover,
};

use super::disclosure::Consent;
use super::session::Session;
use super::{group, rule_files};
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
    /// Open something private to a member or a group, or renew a rule's suspended grant
    Add {
        thing: String,
        member: String,
        #[arg(value_parser = one_of(GrantLevel::ALL, GrantLevel::as_str))]
        level: GrantLevel,
        /// When the grant ends, such as 7d [default: never]
        #[arg(long, value_name = "WHEN", value_parser = future)]
        expires: Option<Timestamp>,
        #[command(flatten)]
        consent: Consent,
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
        Command::Add { thing, member, level, expires: expires_at, consent } => {
            let (resource_id, principal_id) =
                (session.resource(&thing).await?, session.grantee(&member).await?);
            let grantee = session.who(principal_id).await?;
            let grant = if grantee.kind == PrincipalKind::Rule {
                let rule = client.get(api::GET_RULE, principal_id.to_string()).await?;
                let (version, rights) = (rule.version, rule_files::rights(&rule.may));
                consent.ask(&format!(
                    "Version {version} of the rule {} will read {thing}, and can copy it to \
                     wherever it may write.\n{rights}",
                    rule.name
                ))?;
                let access = NewRuleAccess { resource_id, level, expires_at, version };
                client.call(api::GRANT_TO_RULE, rule.name, &access).await?
            } else {
                if let Some(keeper) = grantee.keeper_id {
                    let keeper = session.who(keeper).await?.name;
                    consent
                        .ask(&format!("{keeper} keeps {member}, and so will read {thing} too."))?;
                }
                if grantee.kind == PrincipalKind::Group {
                    let group =
                        group::in_words(session, &client.get(api::GET_GROUP, principal_id).await?)
                            .await?;
                    consent.ask(&format!(
                        "{group}. They will read {thing}, and so will whoever is added."
                    ))?;
                }
                let new = NewGrant { resource_id, principal_id, level, expires_at };
                client.call(api::CREATE_GRANT, (), &new).await?
            };
            output.show(&grant, format!("Granted {level} to {member}."))
        }
        Command::List { thing } => {
            let fields = ["principalId", "level", "grantedBy", "expiresAt", "suspended"];
            session.table(&grants(session, &thing).await?, &fields, "It has no grants.").await
        }
        Command::Revoke { thing, member } => {
            let holder = session.grantee(&member).await?;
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
