//! Webhooks. A delivery has no credential: its signature, made with the rule's secret, is the proof.

use std::collections::BTreeMap;

use byline_core::rule;
use byline_store::Budget;
use byline_store::tables::{Firing, RuleRow};
use byline_types::api::{Delivery, DropReason, TriggerKind};
use byline_types::json;
use byline_types::time::DAY;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;

use crate::automation::admission::{DELIVERY, RuleState};
use crate::automation::triggers::FiringRule;
use crate::automation::variables;
use crate::kernel::caller::Origin;
use crate::kernel::{Caller, Error, Result, Workspaces, Writing};

const SIGNATURE: &str = "x-hub-signature-256";
const DELIVERY_IDS: [&str; 2] = ["x-github-delivery", "idempotency-key"];
const WITHHELD: [&str; 5] =
    ["authorization", "cookie", "proxy-authorization", "x-hub-signature", SIGNATURE];
const REMEMBERED: std::time::Duration = DAY.saturating_mul(7);
/// The same for a wrong signature and for no such rule, so that neither tells a stranger anything.
const UNSIGNED: Error = Error::Unauthenticated(
    "X-Hub-Signature-256 must be sha256=HEX, the HMAC of the body under this rule's secret",
);

/// Names in lower case.
pub type Headers = BTreeMap<String, String>;

fn is_signed(secret: &str, body: &[u8], headers: &Headers) -> bool {
    let given =
        headers.get(SIGNATURE).and_then(|value| hex::decode(value.strip_prefix("sha256=")?).ok());
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
    given.zip(mac).is_some_and(|(given, mac)| mac.chain_update(body).verify_slice(&given).is_ok())
}

/// JSON, which GitHub may put in a form's `payload` field. Anything else is text.
fn read_body(body: &[u8], headers: &Headers) -> Result<Value> {
    let media_type = headers.get("content-type").map_or("", String::as_str);
    let mut fields =
        url::form_urlencoded::parse(body).filter(|_| media_type.contains("urlencoded"));
    if let Some((_, payload)) = fields.find(|(name, _)| name == "payload") {
        return Ok(json::parse_foreign(payload.as_bytes())?);
    }
    match json::parse_foreign(body) {
        Err(invalid) if invalid.code == "invalid_json" && !media_type.contains("json") => {
            Ok(String::from_utf8_lossy(body).into())
        }
        parsed => Ok(parsed?),
    }
}

pub(crate) fn firing(mut headers: Headers, body: Value) -> Firing {
    headers.retain(|name, _| !WITHHELD.contains(&name.as_str()));
    variables::firing(TriggerKind::Webhook, "webhook", json!({"headers": headers, "body": body}))
}

pub async fn deliver(
    workspaces: &Workspaces,
    slug: &str,
    name: String,
    headers: Headers,
    body: Vec<u8>,
) -> Result<Delivery> {
    let workspace = workspaces.find(slug).await?.ok_or(UNSIGNED)?;
    let row = workspaces
        .store
        .read(workspace, Budget::default(), move |tx| tx.first(RuleRow::named(&name)))
        .await?;
    let RuleRow { id, sealed_secret, .. } = row.ok_or(UNSIGNED)?;
    let secret = sealed_secret.as_ref().and_then(|sealed| workspaces.shared.vault.open(id, sealed));
    if !secret.is_some_and(|secret| is_signed(&secret, &body, &headers)) {
        return Err(UNSIGNED);
    }
    workspaces.count_request(id.into())?;
    let delivery = DELIVERY_IDS.iter().find_map(|name| headers.get(*name).cloned());
    let delivery = delivery.unwrap_or_else(|| rule::digest(&String::from_utf8_lossy(&body)));
    let body = read_body(&body, &headers)?;

    let caller = Caller::new(workspace, slug, Origin::Rule { rule: id, run: None });
    let delivering = workspaces.write(&caller, move |op| {
        let row = op.tx.get::<RuleRow>(id)?.filter(|row| row.sealed_secret == sealed_secret);
        let mut firing = firing(headers, body);
        let mask = op.work_mask(id)?;
        firing.data.values_mut().for_each(|value| mask.apply_to_json(value));
        take(op, &row.ok_or(UNSIGNED)?, &delivery, firing)
    });
    delivering.await
}

fn take(op: &Writing, row: &RuleRow, delivery: &str, firing: Firing) -> Result<Delivery> {
    let firing_rule = FiringRule::new(op, row)?;
    if !firing_rule.rule.definition.when.webhook {
        return Err(UNSIGNED);
    }
    let outcome = if row.paused {
        Some(firing_rule.note_drop((DropReason::Paused, "the rule was paused".into()), None)?)
    } else if firing_rule.watches().recall(DELIVERY, delivery)?.is_some() {
        let detail = "this delivery had already fired it".into();
        Some(firing_rule.note_drop((DropReason::RepeatedDelivery, detail), None)?)
    } else {
        firing_rule.fire_if_it_holds(firing)?
    };
    let (run_id, dropped) = (outcome.and_then(Result::ok), outcome.and_then(Result::err));
    if run_id.is_some() {
        firing_rule.watches().keep(DELIVERY, delivery, Value::Null, Some(op.now() + REMEMBERED))?;
    }
    Ok(Delivery { run_id, dropped })
}
