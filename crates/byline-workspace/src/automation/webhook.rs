//! Takes a webhook's delivery.

use std::net::IpAddr;
use std::sync::Arc;

use byline_core::rule::{Compiled, Scope};
use byline_store::Budget;
use byline_store::tables::{Firing, RuleRow};
use byline_types::api::{Delivery, DropReason, TriggerKind};
use byline_types::json;
use byline_types::time::DAY;
use serde_json::{Value, json};

use crate::automation::admission::{self, DELIVERY, Judged, RuleState};
use crate::automation::large_values::{self, SMALL_BYTES, WEBHOOK};
use crate::automation::triggers::FiringRule;
use crate::automation::variables;
use crate::automation::webhook_proof::{self, Headers, UNPROVEN, WITHHELD};
use crate::kernel::caller::Origin;
use crate::kernel::lanes::Lanes;
use crate::kernel::preparing::Name;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing};
use crate::people::guessing::Source;

const REMEMBERED: std::time::Duration = DAY.saturating_mul(7);

struct Received {
    headers: Headers,
    body: Vec<u8>,
}

/// What a rule makes of a delivery.
struct Examined {
    judged: Judged,
    firing: Firing,
    /// The variable as JSON, if it is too large to be in the firing.
    large: Option<String>,
}

/// JSON, which GitHub may put in a form's `payload` field. Anything else is text.
fn read_body(Received { headers, body }: &Received) -> Result<Value> {
    let media_type = headers.get("content-type").map_or("", String::as_str);
    let form = if media_type.contains("urlencoded") { body.as_slice() } else { &[] };
    if let Some((_, payload)) =
        url::form_urlencoded::parse(form).find(|(name, _)| name == "payload")
    {
        return Ok(json::parse_foreign(payload.as_bytes())?);
    }
    match json::parse_foreign(body) {
        Err(invalid) if invalid.code == "invalid_json" && !media_type.contains("json") => {
            Ok(json::foreign_text(body).into())
        }
        parsed => Ok(parsed?),
    }
}

/// The variable `webhook`.
pub(super) fn variable(mut headers: Headers, body: Value) -> Value {
    headers.retain(|name, _| !WITHHELD.contains(&name.as_str()));
    Value::from_iter([("headers", json!(headers)), ("body", body)])
}

/// Each network's large bodies that are being read, before anything is known of their sender.
struct Uploads(Lanes<Source>);

impl Default for Uploads {
    fn default() -> Self {
        Self(Lanes::new(2))
    }
}

/// So a stranger who sends slowly holds up only their own. The place is held until it is dropped.
pub async fn take_upload_turn(workspaces: &Workspaces, from: IpAddr) -> impl Send + use<> {
    workspaces.shared.extension::<Uploads>().0.enter(Source::at(from)).await
}

pub async fn deliver(
    workspaces: &Workspaces,
    slug: &str,
    name: String,
    headers: Headers,
    body: Vec<u8>,
) -> Result<Delivery> {
    let workspace = workspaces.find(slug).await?.ok_or(UNPROVEN)?;
    let row = workspaces
        .store
        .read(workspace, Budget::default(), move |tx| tx.first(RuleRow::named(&name)))
        .await?;
    let RuleRow { id, sealed_secret, .. } = row.ok_or(UNPROVEN)?;
    let secret = sealed_secret.as_ref().and_then(|sealed| workspaces.shared.vault.open(id, sealed));
    let (secret, now) = (secret.ok_or(UNPROVEN)?, workspaces.clock().now());
    let received = Arc::new(Received { headers, body });
    let proven = Arc::clone(&received);
    let checking = move || webhook_proof::check(&secret, &proven.body, &proven.headers, now);
    let delivery = tokio::task::spawn_blocking(checking).await;
    let delivery = delivery.map_err(|error| Error::Internal(error.to_string()))??;
    workspaces.count_request(id.into())?;

    let caller =
        Caller::new(workspace, slug, Origin::Rule { rule: id, run: None }).sharing_with(id);
    let _turn = match received.body.len() > SMALL_BYTES {
        true => Some(workspaces.take_large_turn(&caller).await),
        false => None,
    };
    let delivering = workspaces.write(&caller, move |op| {
        let row = op.tx.get::<RuleRow>(id)?.filter(|row| row.sealed_secret == sealed_secret);
        take(op, &row.ok_or(UNPROVEN)?, delivery.as_deref(), received)
    });
    delivering.await
}

fn take(
    op: &Writing,
    row: &RuleRow,
    delivery: Option<&str>,
    received: Arc<Received>,
) -> Result<Delivery> {
    let firing_rule = FiringRule::new(op, row)?;
    if !firing_rule.rule.definition.when.webhook {
        return Err(UNPROVEN);
    }
    let earlier = delivery.map(|id| firing_rule.watches().recall(DELIVERY, id)).transpose()?;
    let outcome = if row.paused {
        Some(firing_rule.note_drop((DropReason::Paused, "the rule was paused".into()), None)?)
    } else if earlier.flatten().is_some() {
        let detail = "this delivery had already fired it".into();
        Some(firing_rule.note_drop((DropReason::RepeatedDelivery, detail), None)?)
    } else {
        let (name, rule) = (Name::of(DELIVERY).at(row.version), Arc::clone(&firing_rule.rule));
        let examined = op.prepared(name, move |op| examine(op, &rule, &received), |_| Ok(true))?;
        let outcome =
            firing_rule.fire_as_judged(examined.firing.clone(), examined.judged.clone())?;
        if let Some((Ok(run), json)) = outcome.zip(examined.large.as_ref()) {
            let with = (&firing_rule.op, &firing_rule.permit);
            large_values::keep(with, (row.id, run), WEBHOOK.into(), json.clone())?;
        }
        outcome
    };
    let (run_id, dropped) = (outcome.and_then(Result::ok), outcome.and_then(Result::err));
    if let Some(delivery) = delivery.filter(|_| run_id.is_some()) {
        firing_rule.watches().keep(DELIVERY, delivery, Value::Null, Some(op.now() + REMEMBERED))?;
    }
    Ok(Delivery { run_id, dropped })
}

fn examine(op: &Reading, rule: &Compiled, received: &Received) -> Result<Examined> {
    op.tx.make_room(received.body.len())?;
    let mut webhook = variable(received.headers.clone(), read_body(received)?);
    op.work_mask(op.principal().id)?.apply_to_json(&mut webhook);
    let is_large = received.body.len() > SMALL_BYTES;
    if is_large {
        rule.prune(WEBHOOK, &mut webhook, None);
    }
    let mut firing = Firing::of(TriggerKind::Webhook);
    let mut variables = variables::of_firing(op, &firing, op.now())?;
    variables[WEBHOOK] = webhook;
    let scope = Scope::with_large(variables, received.body.len());
    let judged = admission::judge(rule, &firing, &scope)?;
    if !matches!(judged, Some(Ok(_))) {
        return Ok(Examined { judged, firing, large: None });
    }

    let (mut webhook, mut large) = (scope.into_variables()[WEBHOOK].take(), None);
    if is_large {
        rule.prune(WEBHOOK, &mut webhook, Some(0));
        large = Some(webhook.to_string()).filter(|json| json.len() > SMALL_BYTES);
    }
    if large.is_none() {
        firing.data.insert(WEBHOOK.into(), webhook);
    }
    Ok(Examined { judged, firing, large })
}
