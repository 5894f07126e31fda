//! An artifact's content as a file: reading it, and editing it without losing what was typed.

use std::path::Path;

use anyhow::{Context, Result, bail};
use byline_client::Error;
use byline_client::api::{self, Conflict, Format};
use serde_json::Value;

use super::session::Session;
use super::transcript::quote;
use crate::exit::{self, Exit};
use crate::input::{parse_json, read_file};

pub async fn format_of(session: &Session, kind: &str) -> Result<Format> {
    let kinds = session.client.get(api::LIST_KINDS, ()).await?.items;
    let unknown =
        || Exit(exit::BAD_INPUT, format!("there is no kind {kind:?}; see `byline kind list`"));
    Ok(kinds.into_iter().find(|known| known.name == kind).ok_or_else(unknown)?.format)
}

pub fn read(path: &Path, format: Format) -> Result<Value> {
    let text = read_file(path)?;
    Ok(if format == Format::Json { parse_json(&text, path)? } else { text.into() })
}

/// Takes the new content that a file has `given`, or else gets it from an editor that opens on
/// `current`, and hands it to `save`. If that fails, the edited file is kept and named.
/// `None` means that nothing was changed.
pub async fn revise<T>(
    (format, current): (Format, Value),
    given: Option<Value>,
    save: impl AsyncFnOnce(Value) -> Result<T, Error>,
) -> Result<Option<T>> {
    if let Some(content) = given {
        return save(content).await.map(Some).map_err(with_conflicts);
    }
    let suffix = if format == Format::Json { ".json" } else { ".md" };
    let draft =
        tempfile::Builder::new().prefix("byline-").suffix(suffix).tempfile()?.into_temp_path();
    let text = format.display(&current);
    std::fs::write(&draft, &text)?;
    let edited = async {
        open_editor(&draft).await?;
        if std::fs::read(&draft)? == text.as_bytes() {
            return Ok(None);
        }
        save(read(&draft, format)?).await.map(Some).map_err(with_conflicts)
    };
    match edited.await {
        Err(error) => {
            Err(error.context(format!("your text is kept in {}", draft.keep()?.display())))
        }
        saved => saved,
    }
}

/// The variable may hold arguments, as in `code --wait`, so the shell reads it. The path is not
/// part of the shell's text.
async fn open_editor(path: &Path) -> Result<()> {
    let named = ["VISUAL", "EDITOR"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    let editor = named.unwrap_or("vi".into());
    let mut shell = tokio::process::Command::new("/bin/sh");
    let status = shell
        .args(["-c", &format!("{editor} \"$1\""), "sh"])
        .arg(path)
        .status()
        .await
        .context("cannot start a shell")?;
    if !status.success() {
        bail!("the editor, {editor}, ended with {status}");
    }
    Ok(())
}

/// Spells out the places at which an edit clashed.
pub fn with_conflicts(error: Error) -> anyhow::Error {
    let Error::Problem(mut problem) = error else { return error.into() };
    let conflicts = problem
        .more
        .get("conflicts")
        .cloned()
        .and_then(|list| serde_json::from_value::<Vec<Conflict>>(list).ok());
    let side = |value: Option<Value>| match value {
        None => quote("(nothing)"),
        Some(Value::String(text)) => quote(&text),
        Some(value) => quote(&format!("{value:#}")),
    };
    for Conflict { line, path, current, yours, .. } in conflicts.unwrap_or_default() {
        let place = line.map(|line| format!("line {line}")).or(path).unwrap_or_default();
        problem.detail += &format!(
            "\n\nAt {place}, it now has:\n{}and this has:\n{}",
            side(current),
            side(yours).trim_end()
        );
    }
    Error::Problem(problem).into()
}
