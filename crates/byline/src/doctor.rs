//! `byline doctor`: tries what a server with these settings would need.

use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use byline_access::SystemAuthority;
use byline_runtime::{model, sandbox};
use byline_store::Database;
use serde_json::json;

use crate::config::Config;
use crate::data::DataFolder;
use crate::operator;
use crate::output::Output;

pub async fn run(config: Config, authority: Arc<SystemAuthority>, output: Output) -> Result<()> {
    let mut checks: Vec<(String, Result<String>)> = Vec::new();
    if let Err(error) = check_data(&config, &authority, &mut checks).await {
        checks.push(("database".into(), Err(error)));
    }
    let sandbox = async { sandbox::probe(&config.program, tempfile::tempdir()?.path()).await };
    checks.push(("sandbox".into(), sandbox.await.map(|()| "bubblewrap starts one".into())));

    let detail = |outcome: &Result<String>| {
        outcome.as_ref().map_or_else(|error| format!("{error:#}"), String::clone)
    };
    let items: Vec<_> = checks.iter().map(|(check, outcome)| json!({"check": check, "ok": outcome.is_ok(), "detail": detail(outcome)})).collect();
    let line = |(check, outcome): &(String, Result<String>)| {
        format!("{}  {check}: {}", if outcome.is_ok() { "ok  " } else { "FAIL" }, detail(outcome))
    };
    output
        .show(&json!({"items": items}), checks.iter().map(line).collect::<Vec<_>>().join("\n"))?;
    let failed = checks.iter().filter(|(_, outcome)| outcome.is_err()).count();
    ensure!(failed == 0, "{failed} of {} checks failed", checks.len());
    Ok(())
}

async fn check_data(
    config: &Config,
    authority: &Arc<SystemAuthority>,
    checks: &mut Vec<(String, Result<String>)>,
) -> Result<()> {
    config.check_exists()?;
    // Opening would make a key where there is none, and bring an older format up to date.
    let (key, database) = (DataFolder(&config.data).key_path(), config.database.clone());
    tokio::task::spawn_blocking(move || database.check_is_current()).await??;
    if !key.try_exists()? {
        checks.push((
            "key".into(),
            Err(anyhow!("{} is missing; put it back, or check --data", key.display())),
        ));
        return Ok(());
    }
    let operator = operator::open(config, authority).await?;
    let slugs: Vec<_> =
        operator.workspaces.list().await?.into_iter().map(|(slug, _)| slug).collect();
    let kind =
        if matches!(config.database, Database::Postgres(_)) { "PostgreSQL" } else { "SQLite" };
    checks.push((
        "database".into(),
        Ok(format!("{kind} answers, with workspaces: {}", slugs.join(", "))),
    ));
    let key = operator::check_key(&operator, config).await;
    checks.push(("key".into(), key.map(|()| "it opens every secret".into())));
    for slug in slugs {
        for (name, endpoint) in operator.models(&slug).await? {
            let testing = async {
                let test = model::test(&endpoint?).await.test;
                ensure!(test.ok, test.detail);
                Ok(test.detail)
            };
            checks.push((format!("model {name} of {slug}"), testing.await));
        }
    }
    Ok(())
}
