//! Opens the database as its operator, and verifies its hash chains.

use std::sync::Arc;

use anyhow::{Result, bail};
use byline_access::SystemAuthority;
use byline_store::{ChainHead, Clock};
use byline_workspace::oversight::operator::Operator;
use serde_json::json;

use crate::config::Config;
use crate::output::Output;

pub async fn open(config: &Config, authority: &Arc<SystemAuthority>) -> Result<Operator> {
    let workspaces = config.open(&config.listen, Clock::default()).await?;
    Ok(Operator { workspaces, authority: Arc::clone(authority) })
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
    let mut rows = Vec::new();
    for slug in slugs {
        let heads = saved.iter().filter(|(of, _)| *of == slug).map(|(_, head)| *head).collect();
        rows.push(match operator.verify(&slug, heads).await? {
            Ok(ChainHead { seq, hash }) => {
                let head = format!("{slug}:{seq}:{}", hex::encode(hash));
                json!({"workspace": slug, "holds": true, "entries": seq, "head": head})
            }
            Err(broken) => json!({"workspace": slug, "holds": false, "seq": broken.seq, "fault": broken.to_string()}),
        });
    }
    output.table(&rows, &["workspace", "holds", "entries", "head", "fault"], "")?;
    match rows.iter().find_map(|row| Some((row["workspace"].as_str()?, row["fault"].as_str()?))) {
        Some((slug, fault)) => bail!("the chain of workspace {slug} is broken: {fault}"),
        None => Ok(()),
    }
}
