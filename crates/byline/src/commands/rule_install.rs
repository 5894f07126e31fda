//! `byline rule install`, which loses nothing that someone else has installed.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use byline_client::Error;
use byline_core::artifact::merge;
use byline_types::Invalid;
use byline_types::api::{self, Format, NewRuleVersion, Rule};

use super::session::Session;
use super::stale_file;
use crate::exit::{self, Exit};
use crate::input::read_file;
use crate::output::format_mistakes;

/// Installs a file. Changes that others have installed since `base` are kept, unless they clash.
pub async fn install(session: &Session, file: &Path, base: Option<i64>) -> Result<Rule> {
    let (client, source) = (&session.client, read_file(file)?);
    let name = byline_core::rule::read(&source)
        .map_err(|mistakes| Invalid::input(format_mistakes(file, &mistakes)))?
        .definition
        .name;
    let versions = match client.get(api::LIST_RULE_VERSIONS, name.clone()).await {
        Err(Error::Problem(problem)) if matches!(problem.status, 403 | 404) => Vec::new(),
        versions => versions?.items,
    };
    let text_of = |number| {
        let version = versions.iter().find(|one| one.version == number);
        version
            .map(|one| one.source.clone())
            .with_context(|| format!("{name} has no version {number}"))
    };
    let base_version = versions.last().map_or(0, |latest| latest.version);
    let source = match base.filter(|base| *base != base_version) {
        Some(base) => {
            let sides = [&*text_of(base)?, &text_of(base_version)?, &source];
            let merged = merge(Format::Text, sides, &[], Instant::now() + Duration::from_secs(10));
            if let Some(line) = merged.conflicts.first().and_then(|conflict| conflict.line) {
                let message = format!(
                    "this clashes with version {base_version}, at its line {line}; start again from \
                     `byline rule show {name} --source`"
                );
                Err(Exit(exit::CONFLICT, message))?;
            }
            merged.text
        }
        None if base.is_some() => source,
        None => {
            let saved: Vec<_> = versions
                .iter()
                .map(|one| stale_file::Saved {
                    version: one.version,
                    author: one.installed_by,
                    amender: None,
                })
                .collect();
            stale_file::check(session, &source, &saved, async |number| text_of(number)).await?;
            source
        }
    };
    Ok(client.call(api::SAVE_RULE, name.clone(), &NewRuleVersion { source, base_version }).await?)
}
