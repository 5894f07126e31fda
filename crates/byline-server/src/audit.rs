//! Exports the audit view, a page at a time, as JSON Lines or CSV.

use axum::body::Body;
use axum::http::Method;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use byline_types::api::{AUDIT_EXPORT_PATH, AuditItem, AuditQuery, ExportFormat, Order};
use byline_types::limits;
use byline_workspace::Error;
use byline_workspace::oversight::audit;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::api::Api;
use crate::incoming::Incoming;
use crate::problem::Answer;

/// Each column's heading, and where its value is in an item.
const COLUMNS: [(&str, &str); 16] = [
    ("ts", "/ts"),
    ("outcome", "/outcome"),
    ("action", "/action"),
    ("authorId", "/authorId"),
    ("actingFor", "/actingFor"),
    ("via", "/via/kind"),
    ("viaId", "/via/id"),
    ("resourceId", "/resourceId"),
    ("threadId", "/threadId"),
    ("entryId", "/entryId"),
    ("seq", "/seq"),
    ("kind", "/kind"),
    ("policy", "/policy"),
    ("count", "/count"),
    ("lastAt", "/lastAt"),
    ("fact", "/fact"),
];

pub(crate) fn mount(api: &mut Api) {
    let text = json!({"schema": {"type": "string"}});
    let description = json!({
        "summary": "Exports all of the audit view that matches, oldest first by default.",
        "parameters": api.document.query_parameters::<AuditQuery>(),
        "responses": {"200": {"description": "Success", "content": {"application/jsonl": text, "text/csv": text}}},
    });
    api.foreign(("EXPORT_AUDIT", Method::GET, AUDIT_EXPORT_PATH), description, export);
}

async fn export(mut incoming: Incoming) -> Answer {
    let (caller, (), query): (_, _, AuditQuery) = incoming.open().await?;
    let format = query.format.unwrap_or_default();
    let query = AuditQuery {
        order: query.order.or(Some(Order::Oldest)),
        limit: Some(limits::PAGE_MAX),
        ..query
    };
    let workspaces = incoming.server.workspaces.clone();
    let pages = stream::try_unfold(Some(query), move |query| {
        let (workspaces, caller) = (workspaces.clone(), caller.clone());
        async move {
            let Some(query) = query else { return Ok::<_, Error>(None) };
            let asked = query.clone();
            let page = workspaces.read(&caller, move |op| audit::list(op, (), asked)).await?;
            let rest = page.next.map(|next| AuditQuery { after: Some(next), ..query });
            Ok(Some((render(format, &page.items)?, rest)))
        }
    });

    // The first page is read now, so that a refusal is still an answer with its own status.
    let mut pages = pages.boxed();
    let first = pages.next().await.transpose()?.unwrap_or_default();
    let (heading, content_type) = match format {
        ExportFormat::JsonLines => (Vec::new(), "application/jsonl"),
        ExportFormat::Csv => {
            (csv([COLUMNS.map(|(heading, _)| heading.to_owned())])?, "text/csv; charset=utf-8")
        }
    };
    let headers = [
        (CONTENT_TYPE, content_type.into()),
        (CONTENT_DISPOSITION, format!("attachment; filename=audit.{format}")),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok(heading), Ok(first)]).chain(pages)))
        .into_response())
}

fn render(format: ExportFormat, items: &[AuditItem]) -> Result<Vec<u8>, Error> {
    let items = items.iter().map(|item| json!(item));
    match format {
        ExportFormat::JsonLines => {
            Ok(items.map(|item| format!("{item}\n")).collect::<String>().into())
        }
        ExportFormat::Csv => csv(items.map(|item| COLUMNS.map(|(_, at)| cell(item.pointer(at))))),
    }
}

fn csv(rows: impl IntoIterator<Item = [String; COLUMNS.len()]>) -> Result<Vec<u8>, Error> {
    let mut writer =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    rows.into_iter()
        .try_for_each(|row| writer.write_record(row))
        .map_err(|error| Error::Internal(error.to_string()))?;
    writer.into_inner().map_err(|error| Error::Internal(error.to_string()))
}

/// No cell can become a formula. People's text appears only inside `fact`, which begins with `{`.
/// There, the signs that start a formula are JSON escapes, in case a spreadsheet splits the cell
/// at a semicolon or a comma.
fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(word)) => word.clone(),
        Some(other) => {
            let (mut cell, mut after_separator) = (String::new(), false);
            for c in other.to_string().chars() {
                match c {
                    '=' | '+' | '-' | '@' if after_separator => {
                        cell.push_str(&format!("\\u{:04x}", u32::from(c)))
                    }
                    c => cell.push(c),
                }
                after_separator =
                    matches!(c, ';' | ',') || (after_separator && matches!(c, ' ' | '"'));
            }
            cell
        }
    }
}
