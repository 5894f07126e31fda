//! `byline audit`.

use std::io::Write;

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{self, AuditQuery, ExportFormat, Outcome};

use super::redact;
use super::session::{Session, optional};
use crate::input::{one_of, past};

pub const EXAMPLES: &str = "\
Examples:
  byline audit --refused --since 24h
  byline audit --principal scribe --action edit_artifact
  byline audit --export csv > audit.csv
  byline audit redact ent_… --reason 'A pasted password'
  byline audit redact Runbook";

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    /// Only what this member did, or what was done for them
    #[arg(long, value_name = "MEMBER")]
    principal: Option<String>,
    #[arg(long)]
    action: Option<String>,
    /// Only what concerns this id, thread or artifact
    #[arg(long, value_name = "THING")]
    resource: Option<String>,
    /// Only refusals
    #[arg(long)]
    refused: bool,
    /// Such as 7d or 2026-12-01
    #[arg(long, value_name = "WHEN", value_parser = past)]
    since: Option<Timestamp>,
    #[arg(long, value_name = "WHEN", value_parser = past)]
    until: Option<Timestamp>,
    /// Show the newest N, up to 1000
    #[arg(long, value_name = "N", default_value_t = 50, conflicts_with = "export")]
    last: usize,
    /// Write out all that match, oldest first
    #[arg(long, value_name = "FORMAT", value_parser = one_of(ExportFormat::ALL, ExportFormat::as_str))]
    export: Option<ExportFormat>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Erase something for good, with its copies. The redaction is logged
    Redact(redact::Options),
}

pub async fn run(options: Options, session: &Session) -> Result<()> {
    let client = &session.client;
    if let Some(Command::Redact(options)) = options.command {
        return redact::run(options, session).await;
    }
    let query = AuditQuery {
        principal_id: optional(&options.principal, async |member| session.member(member).await)
            .await?,
        resource_id: optional(&options.resource, async |thing| session.resource(thing).await)
            .await?,
        action: options.action,
        outcome: options.refused.then_some(Outcome::Refused),
        since: options.since,
        until: options.until,
        format: options.export,
        limit: Some(options.last),
        ..AuditQuery::default()
    };
    if options.export.is_some() {
        return client.export_audit(&query, |piece| Ok(std::io::stdout().write_all(piece)?)).await;
    }
    let mut items = client.call(api::LIST_AUDIT, (), &query).await?.items;
    items.reverse();
    let fields = [
        "ts",
        "authorId",
        "actingFor",
        "outcome",
        "action",
        "resourceId",
        "count",
        "policy",
        "reason",
        "kind",
    ];
    session.table(&items, &fields, "Nothing matches.").await
}
