//! Opens the database as its operator, looks after its key, and verifies it.

use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use byline_access::SystemAuthority;
use byline_store::{ChainHead, Clock};
use byline_workspace::Vault;
use byline_workspace::oversight::operator::Operator;
use byline_workspace::oversight::verification::{Fault, Verified};
use serde_json::json;

use crate::config::Config;
use crate::data::DataFolder;
use crate::output::Output;

pub async fn open(config: &Config, authority: &Arc<SystemAuthority>) -> Result<Operator> {
    open_at(config, authority, (&config.listen, Clock::default())).await
}

/// Makes `secret.key` if there is none, unless the database holds what an earlier one sealed.
pub async fn open_at(
    config: &Config,
    authority: &Arc<SystemAuthority>,
    (address, clock): (&str, Clock),
) -> Result<Operator> {
    let folder = DataFolder(&config.data);
    let open = async || {
        let workspaces = config.open(address, clock.clone()).await?;
        anyhow::Ok(Operator { workspaces, authority: Arc::clone(authority) })
    };
    let (has_key, operator) = (folder.key_path().try_exists()?, open().await?);
    if has_key || !operator.unopened().await?.is_empty() {
        return Ok(operator);
    }
    operator.workspaces.close().await?;
    folder.vault(&folder.key_path(), &Vault::generate_key())?;
    open().await
}

/// A secret that the server cannot read would not be masked where it is pasted.
pub async fn check_key(operator: &Operator, config: &Config) -> Result<()> {
    let (lost, path) = (operator.unopened().await?, DataFolder(&config.data).key_path());
    let state = if path.exists() { "does not open" } else { "is missing, and nothing else opens" };
    ensure!(
        lost.is_empty(),
        "{} {state} {} of the secrets; put the right key there, or give those secrets up for good \
         with `byline admin forget-secrets`",
        path.display(),
        lost.len()
    );
    Ok(())
}

pub async fn verify(
    operator: &Operator,
    saved: &[(String, ChainHead)],
    output: Output,
) -> Result<()> {
    let slugs: Vec<_> =
        operator.workspaces.list().await?.into_iter().map(|(slug, _)| slug).collect();
    if let Some((missing, _)) = saved.iter().find(|(slug, _)| !slugs.contains(slug)) {
        bail!("workspace {missing} is not in this database");
    }
    if slugs.is_empty() {
        bail!("this database holds no workspace; check --data or --database");
    }
    let (mut rows, mut first_fault) = (Vec::new(), None);
    for slug in slugs {
        let heads = saved.iter().filter(|(of, _)| *of == slug).map(|(_, head)| *head).collect();
        rows.push(match operator.verify(&slug, heads).await? {
            Ok(Verified { head: ChainHead { seq, hash }, entries, texts_unchecked, records_redacted }) => {
                if texts_unchecked > 0 {
                    output.note(format!(
                        "In {slug}, the text of {texts_unchecked} revision(s) cannot be checked: 0.1.0 \
                         stored them, and logged their authors but no digest."
                    ));
                }
                if records_redacted > 0 {
                    output.note(format!(
                        "In {slug}, {records_redacted} member(s), key(s), thread(s) or document(s) cannot be \
                         checked in full: a fact that is needed has been redacted."
                    ));
                }
                let head = format!("{slug}:{seq}:{}", hex::encode(hash));
                json!({"workspace": slug, "holds": true, "entries": entries, "head": head,
                       "textsUnchecked": texts_unchecked, "recordsRedacted": records_redacted})
            }
            Err(fault) => {
                first_fault.get_or_insert_with(|| failure(&slug, &fault));
                json!({"workspace": slug, "holds": false, "seq": fault.seq, "fault": fault.message})
            }
        });
    }
    output.table(&rows, &["workspace", "holds", "entries", "head", "fault"], "")?;
    first_fault.map_or(Ok(()), Err)
}

pub fn failure(slug: &str, Fault { seq, message }: &Fault) -> anyhow::Error {
    match seq {
        Some(_) => anyhow!("the chain of workspace {slug} is broken: {message}"),
        None => anyhow!("workspace {slug} has been altered: {message}"),
    }
}
