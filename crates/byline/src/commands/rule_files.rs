//! `byline rule`, for a rule that is still a file. Only `preview` needs a server.

use std::path::PathBuf;

use anyhow::Result;
use byline_client::api::{
    self, Binding, Mistake, PreviewRequest, RuleCheck, RulePreview, RuleSource,
};
use byline_core::rule;
use byline_types::{Invalid, Timestamp, json};

use super::session::Session;
use crate::exit::{self, Exit};
use crate::input::{parse_pair, past, read_file};
use crate::output::{Output, format_mistakes};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report a rule's mistakes, and what it would be allowed to do
    Check { file: PathBuf },
    /// Show what a rule would have fired on. It writes nothing
    Preview {
        file: PathBuf,
        /// How far back to replay the log [default: 7d]
        #[arg(long, value_parser = past)]
        since: Option<Timestamp>,
        /// A webhook's JSON body or a manual rule's inputs, in place of the log
        #[arg(long, value_name = "FILE", conflicts_with = "since")]
        payload: Option<PathBuf>,
        /// A header of that delivery
        #[arg(long, value_name = "NAME=VALUE", value_parser = parse_pair, requires = "payload")]
        header: Vec<(String, String)>,
    },
    /// Print an example rule, or list them
    Example { name: Option<String> },
    /// Print the JSON Schema of a rule, for editors
    Schema,
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    match command {
        Command::Check { file } => {
            let check = check(read_file(&file)?, output).await?;
            let marked = |warning: &Mistake| Mistake {
                message: format!("{} (warning)", warning.message),
                ..warning.clone()
            };
            let mut faults = check.mistakes.clone();
            faults.extend(check.warnings.iter().map(marked));
            faults.sort_by_key(|fault| (fault.line, fault.column));
            if faults.is_empty() || output.json {
                output.show(
                    &check,
                    [format!("{} has no mistakes.", file.display()), rights(&check.may)]
                        .into_iter()
                        .chain(check.bindings.iter().map(binding))
                        .collect::<Vec<_>>()
                        .join("\n"),
                )?;
            }
            if faults.is_empty() {
                Ok(())
            } else {
                Err(Invalid::input(format_mistakes(&file, &faults)).into())
            }
        }
        Command::Preview { file, since, payload, header } => {
            let payload = payload
                .map(|path| {
                    let payload = json::parse_foreign(read_file(&path)?.as_bytes());
                    anyhow::Ok(payload.map_err(|invalid| invalid.at(path.display()))?)
                })
                .transpose()?;
            let headers =
                header.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect();
            let request = PreviewRequest { source: read_file(&file)?, since, payload, headers };
            let preview =
                Session::open(output)?.client.call(api::PREVIEW_RULE, (), &request).await?;
            output.show(&preview, describe_preview(&preview))
        }
        Command::Example { name: None } => {
            let described =
                |source| rule::read(source).ok().and_then(|rule| rule.definition.description);
            let rows = rule::EXAMPLES.map(|(name, source)| serde_json::json!({"name": name, "description": described(source)}));
            output.table(&rows, &["name", "description"], "")
        }
        Command::Example { name: Some(name) } => {
            let missing = || {
                Exit(
                    exit::NOT_FOUND,
                    "there is no such example; `byline rule example` lists them".into(),
                )
            };
            let (_, source) =
                rule::EXAMPLES.iter().find(|(known, _)| *known == name).ok_or_else(missing)?;
            output.document(&serde_json::json!({"name": name, "source": source}), source)
        }
        Command::Schema => output.line(format!("{:#}", rule::schema())),
    }
}

/// A server also knows whether the things that a rule names exist.
async fn check(source: String, output: Output) -> Result<RuleCheck> {
    if let Ok(session) = Session::open(output) {
        match session.client.call(api::CHECK_RULE, (), &RuleSource { source: source.clone() }).await
        {
            Ok(check) => return Ok(check),
            Err(error) => output.note(format!("The names in it are not checked: {error}.")),
        }
    }
    let (rule, mistakes) = rule::inspect(&source);
    let sound = rule.as_ref().filter(|_| mistakes.is_empty()).map(|rule| &rule.definition);
    Ok(RuleCheck {
        name: sound.map(|rule| rule.name.clone()),
        may: sound.map(|rule| rule.may()).unwrap_or_default(),
        warnings: rule.iter().flat_map(|rule| rule.warnings(&source, &|_| false)).collect(),
        mistakes,
        bindings: Vec::new(),
        replaces: false,
        digest: rule::digest(&source),
    })
}

pub fn binding(Binding { kind, name, id, current_name }: &Binding) -> String {
    let renamed = current_name
        .as_ref()
        .filter(|now| rule::spelling(*kind, now) != rule::spelling(*kind, name));
    let renamed = renamed.map(|now| format!(", which is now called {now:?}")).unwrap_or_default();
    match id {
        Some(id) => format!("The {kind} {name:?} is {id}{renamed}."),
        None => format!("The {kind} {name:?} is not bound yet, or is private from you."),
    }
}

pub fn rights(may: &[String]) -> String {
    may.iter().fold("This rule may:".into(), |text, right| format!("{text}\n  - {right}"))
}

fn describe_preview(preview: &RulePreview) -> String {
    let mut lines = Vec::new();
    for item in &preview.items {
        let on = item.entry_id.map(|id| format!(" on {id}")).unwrap_or_default();
        let detail = item.detail.as_deref().map(|detail| format!(": {detail}")).unwrap_or_default();
        lines.push(match item.dropped {
            Some(reason) => format!("{} dropped{on} ({reason}){detail}", item.ts),
            None if item.fails => format!("{} fires{on} and fails{detail}", item.ts),
            None => format!("{} fires{on}{detail}", item.ts),
        });
        lines.extend(item.steps.iter().map(|step| format!("  {step}")));
    }
    lines.extend(preview.warnings.iter().map(|warning| format!("Warning: {warning}")));
    let RulePreview { fired, failing, dropped, entries_read, .. } = preview;
    let failing =
        if *failing > 0 { format!(", of which {failing} would fail") } else { String::new() };
    lines.push(format!(
        "Firings: {fired}{failing}. Dropped: {dropped}. Entries read: {entries_read}. Nothing was written."
    ));
    lines.extend(
        (!preview.complete).then(|| "It stopped at its time limit; try a later --since.".into()),
    );
    lines.join("\n")
}
