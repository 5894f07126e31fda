//! The routes about rules whose bodies are not plain JSON requests.

use byline_types::api::RuleSource;
use byline_types::{Invalid, json, limits};
use byline_workspace::automation::{preview, rules, webhook};
use byline_workspace::documents::rule_review;
use serde_json::Value;

use crate::api::reply;
use crate::incoming::Incoming;
use crate::problem::Answer;

pub(crate) async fn install(mut incoming: Incoming) -> Answer {
    let caller = incoming.caller().await?;
    let (caller, source) = incoming.body(caller, source).await?;
    reply(
        201,
        &incoming
            .server
            .workspaces
            .write_once(&caller, |op| rules::install(op, (), source))
            .await?,
    )
}

pub(crate) async fn check(mut incoming: Incoming) -> Answer {
    let caller = incoming.caller().await?;
    let (caller, source) = incoming.body(caller, source).await?;
    reply(
        200,
        &incoming.server.workspaces.read(&caller, |op| rule_review::check(op, (), source)).await?,
    )
}

pub(crate) async fn preview(mut incoming: Incoming) -> Answer {
    let (caller, (), request) = incoming.open().await?;
    reply(200, &preview::preview(&incoming.server.workspaces, &caller, request).await?)
}

/// The rule's own text, or that text in `source`.
fn source(bytes: &[u8]) -> Result<RuleSource, Invalid> {
    let text = str::from_utf8(bytes)
        .map_err(|_| Invalid::new("invalid_utf8", "a rule must be UTF-8 text"))?;
    match json::parse(bytes) {
        Ok(Value::Object(fields)) if fields.contains_key("source") => {
            json::read(Value::Object(fields))
        }
        Err(invalid) if text.trim_start().starts_with('{') || text.contains('\0') => Err(invalid),
        _ => Ok(RuleSource { source: text.into() }),
    }
}

pub(crate) async fn deliver(mut incoming: Incoming) -> Answer {
    let _turn = match incoming.may_be_large() {
        true => {
            Some(webhook::take_upload_turn(&incoming.server.workspaces, incoming.address()).await)
        }
        false => None,
    };
    let (name, body): (String, _) =
        (incoming.params()?, incoming.strangers_bytes(limits::DELIVERY_BYTES).await?);
    let headers = incoming.parts.headers.iter();
    let headers = headers
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())));
    reply(
        202,
        &webhook::deliver(
            &incoming.server.workspaces,
            &incoming.slug,
            name,
            headers.collect(),
            body.into(),
        )
        .await?,
    )
}
