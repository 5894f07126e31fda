//! Rules: installing them, their one grant, their webhooks' secrets, and pausing them.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::artifact::merge;
use byline_core::name;
use byline_core::rule::{self, Compiled};
use byline_store::Query;
use byline_store::tables::{RuleRow, RuleRunRow, RuleVersionRow, WatchRow};
use byline_types::Invalid;
use byline_types::api::{
    Format, Grant, NewGrant, NewRuleAccess, NewRuleVersion, Nothing, Page, Paging, PrincipalKind,
    Right, Rule, RuleGrant, RuleOrigin, RuleSource, RuleVersion, TriggerKind, WORKSPACES,
    WebhookSecret,
};
use byline_types::entry::Fact;
use serde_json::json;

use crate::agents::granting;
use crate::automation::admission::{PATTERN, SCHEDULE};
use crate::automation::{rule_cache, triggers};
use crate::documents::rule_names::{self, Occasion};
use crate::documents::{revisions, rule_warnings};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::{grants, members};

const MOST_RULES: i64 = 5_000;

pub(crate) fn find(op: &Reading, name: &str) -> Result<RuleRow> {
    let by_id = name.parse().ok().map(|id| op.tx.get(id)).transpose()?.flatten();
    by_id.or(op.tx.first(RuleRow::named(name))?).ok_or(Error::NotFound)
}

pub(crate) fn check_stored(row: &RuleRow) -> Result<()> {
    let message = "this rule is one of the operator's files; an admin can only pause it";
    row.granted.as_ref().map(drop).ok_or_else(|| Error::conflict("configured", message))
}

pub fn install(op: &Writing, (): (), RuleSource { source }: RuleSource) -> Result<Rule> {
    let permit = op.authorize(WriteAction::ManageRules, WORKSPACE)?;
    if op.own_mask()?.finds(&source) {
        return Err(Error::invalid("members can read a rule, and this one holds a secret's value"));
    }
    let compiled = rule_cache::compile(&source)?;
    let old = op.tx.first(RuleRow::named(&compiled.definition.name))?;
    old.as_ref().map(check_stored).transpose()?;
    let row = save(op, &permit, old, (source, &compiled), RuleOrigin::Stored)?;
    if compiled.definition.when.webhook && row.sealed_secret.is_none() {
        return replace_secret(op, &permit, row, None);
    }
    show(op, &row)
}

/// Installs a text that says which version it was made from, so that no one else's is lost.
pub fn install_version(op: &Writing, name: String, new: NewRuleVersion) -> Result<Rule> {
    op.authorize(WriteAction::ManageRules, WORKSPACE)?;
    let NewRuleVersion { source, base_version } = new;
    if name::fold(&rule_cache::compile(&source)?.definition.name) != name::fold(&name) {
        return Err(renamed());
    }
    let old = op.tx.first(RuleRow::named(&name))?;
    let version = old.as_ref().map_or(0, |old| old.version);
    if version == base_version {
        return install(op, (), RuleSource { source });
    }
    let mut stale = Error::stale(&format!("the rule {name}"), base_version, version);
    if let (Some(old), Error::Conflict { more, .. }) = (old, &mut stale)
        && (1..version).contains(&base_version)
    {
        let [base, current] = [base_version, version].map(|at| rule_cache::source(op, old.id, at));
        let merged = merge(Format::Text, [&base?, &current?, &source], &[], revisions::deadline());
        (more["merged"], more["conflicts"]) = (merged.text.into(), json!(merged.conflicts));
    }
    Err(stale)
}

pub(crate) fn renamed() -> Error {
    Error::invalid(
        "a rule keeps its name, which signs what it writes; put the name back, or add this as a \
         new rule and remove the old one",
    )
}

/// A new version's grant, and what else stays withheld. A revoked grant stays revoked.
fn next_grant(old: &RuleRow, allowed: Vec<Right>) -> (Option<Vec<Right>>, Vec<Right>) {
    let held = held(old);
    let drift = old.allow.rights().into_iter().filter(|right| !held.contains(right));
    let (drift, withheld): (Vec<_>, _) =
        drift.chain(old.withheld.iter().copied()).partition(|right| allowed.contains(right));
    let granted = allowed.into_iter().filter(|right| !held.is_empty() && !drift.contains(right));
    (old.granted.is_some().then(|| granted.collect()), withheld)
}

/// Stores a version, with the principal and the grant, in this one transaction.
pub(crate) fn save(
    op: &Writing,
    permit: &WritePermit,
    old: Option<RuleRow>,
    (source, compiled): (String, &Compiled),
    origin: RuleOrigin,
) -> Result<RuleRow> {
    let (name, allow) = (&compiled.definition.name, compiled.definition.allow.clone());
    let bound = old.as_ref().and_then(|old| old.bindings.clone()).unwrap_or_default();
    let occasion =
        if origin == RuleOrigin::Stored { Occasion::Chosen } else { Occasion::Configured };
    let before = (old.as_ref().map(|old| old.id), bound.clone());
    let bindings = rule_names::bind(op, before, &compiled.names, occasion)?;
    let (has_moved, bindings) = (bindings.has_moved(&bound), Some(bindings));
    let row = match old {
        Some(old) => {
            // A new trigger is not tried on entries from before it.
            let before = rule_cache::compiled(op, old.id, old.version)?;
            let is_same = json!(before.definition.when) == json!(compiled.definition.when);
            if has_moved || rule_cache::source(op, old.id, old.version)? != source {
                grants::suspend(op, permit, old.id)?;
            }
            let since_seq = if is_same { old.since_seq } else { op.tx.head() + 1 };
            let (granted, withheld) = next_grant(&old, allow.rights());
            RuleRow {
                version: old.version + 1,
                allow,
                granted,
                withheld,
                since_seq,
                bindings,
                ..old
            }
        }
        None if op.tx.count(Query::<RuleRow>::every())? >= MOST_RULES => {
            return Err(
                Invalid::too_large(format!("a workspace may have {MOST_RULES} rules")).into()
            );
        }
        None => {
            let principal = members::new_row(op.tx, name, PrincipalKind::Rule, None)?;
            members::admit(op, permit, &principal, None)?;
            let (id, folded_name, since_seq) = (principal.id, name::fold(name), op.tx.head() + 1);
            RuleRow {
                id,
                folded_name,
                version: 1,
                granted: (origin == RuleOrigin::Stored).then(|| allow.rights()),
                withheld: Vec::new(),
                allow,
                paused: false,
                since_seq,
                sealed_secret: None,
                bindings,
            }
        }
    };
    let (rule_id, version, digest) = (row.id, row.version, rule::digest(&source));
    let (installed_by, installed_at) = (op.author(), op.now());
    op.with(permit).put(&row)?;
    op.with(permit).insert(&RuleVersionRow {
        rule_id,
        version,
        source,
        installed_by,
        installed_at,
    })?;
    op.log(
        permit,
        row.id,
        Fact::RuleInstalled { name: name.clone(), version, digest, actions: held(&row) },
    )?;
    reset_watches(op, permit, &row, compiled)?;
    Ok(row)
}

/// Starts a rule's patterns afresh, and its schedule from now.
fn reset_watches(
    op: &Writing,
    permit: &WritePermit,
    row: &RuleRow,
    compiled: &Compiled,
) -> Result<()> {
    op.with(permit).delete_all(WatchRow::of(row.id, Some(PATTERN)))?;
    let last = op.tx.first(WatchRow::of(row.id, Some(SCHEDULE)))?.map(|watch| watch.state);
    op.with(permit).delete_all(WatchRow::of(row.id, Some(SCHEDULE)))?;
    triggers::schedule_next(op, permit, row.id, compiled, last.unwrap_or_default())
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Rule>> {
    op.authorize(ReadAction::ListRules, WORKSPACE)?;
    op.page(Query::every(), &paging, |row| show(op, &row).map(Some))
}

pub fn get(op: &Reading, name: String, _: Nothing) -> Result<Rule> {
    op.authorize(ReadAction::ListRules, WORKSPACE)?;
    show(op, &find(op, &name)?)
}

pub fn versions(op: &Reading, name: String, _: Nothing) -> Result<Page<RuleVersion>> {
    op.authorize(ReadAction::ListRules, WORKSPACE)?;
    let rows = op.tx.all(RuleVersionRow::of(find(op, &name)?.id))?;
    Ok(Page::whole(rows).map(
        |RuleVersionRow { version, source, installed_by, installed_at, .. }| RuleVersion {
            version,
            source,
            installed_by,
            installed_at,
        },
    ))
}

pub(crate) fn manage(op: &Reading, name: &str) -> Result<(WritePermit, RuleRow)> {
    Ok((op.authorize(WriteAction::ManageRules, WORKSPACE)?, find(op, name)?))
}

pub fn pause(op: &Writing, name: String, _: Nothing) -> Result<Rule> {
    let (permit, row) = manage(op, &name)?;
    change(op, &permit, RuleRow { paused: true, ..row })
}

pub fn resume(op: &Writing, name: String, _: Nothing) -> Result<Rule> {
    let (permit, row) = manage(op, &name)?;
    if !row.paused {
        return show(op, &row);
    }
    reset_watches(op, &permit, &row, &*rule_cache::compiled(op, row.id, row.version)?)?;
    for run in op.tx.all(RuleRunRow::unfinished(row.id))? {
        op.with(&permit).put(&RuleRunRow { due_at: Some(op.now()), ..run })?;
    }
    change(op, &permit, RuleRow { paused: false, since_seq: op.tx.head() + 1, ..row })
}

pub fn narrow(op: &Writing, name: String, RuleGrant { actions }: RuleGrant) -> Result<Rule> {
    let (permit, row) = manage(op, &name)?;
    check_stored(&row)?;
    if let Some(extra) = actions.iter().find(|action| !row.allow.rights().contains(action)) {
        return Err(Error::invalid(format!(
            "the rule's allowlist does not have {extra}, so no grant can"
        )));
    }
    change(op, &permit, RuleRow { granted: Some(actions), ..row })
}

/// Opens something private to the text that the granter has read, and to no other.
pub fn grant_access(op: &Writing, name: String, access: NewRuleAccess) -> Result<Grant> {
    let NewRuleAccess { resource_id, level, expires_at, version } = access;
    op.authorize(ReadAction::ListRules, WORKSPACE)?;
    let rule = find(op, &name)?;
    let grant = granting::create(
        op,
        (),
        NewGrant { resource_id, principal_id: rule.id, level, expires_at },
    )?;
    if version != rule.version {
        let message = format!("the rule is now at version {}; read it again", rule.version);
        return Err(Error::conflict("edited", message));
    }
    Ok(grant)
}

pub fn revoke(op: &Writing, name: String, _: Nothing) -> Result<()> {
    narrow(op, name, RuleGrant { actions: Vec::new() }).map(drop)
}

fn change(op: &Writing, permit: &WritePermit, row: RuleRow) -> Result<Rule> {
    op.with(permit).put(&row)?;
    let rule = show(op, &row)?;
    let (name, actions) = (rule.name.clone(), rule.actions.clone());
    op.log(permit, row.id, Fact::RuleChanged { name, paused: row.paused, actions })?;
    Ok(rule)
}

/// Each write must pass both the allowlist and the grant.
pub(crate) fn held(row: &RuleRow) -> Vec<Right> {
    let is_granted =
        |right: &Right| row.granted.as_ref().is_none_or(|granted| granted.contains(right));
    row.allow.rights().into_iter().filter(is_granted).collect()
}

fn show(op: &Reading, row: &RuleRow) -> Result<Rule> {
    let compiled = rule_cache::compiled(op, row.id, row.version)?;
    let (definition, source) = (&compiled.definition, rule_cache::source(op, row.id, row.version)?);
    let (name, when, actions) = (definition.name.clone(), &definition.when, held(row));
    let trigger = match when {
        rule::When { on: Some(_), .. } => TriggerKind::Entry,
        rule::When { schedule: Some(_), .. } => TriggerKind::Schedule,
        rule::When { webhook: true, .. } => TriggerKind::Webhook,
        _ => TriggerKind::Manual,
    };
    let next = op.tx.first(WatchRow::of(row.id, Some(SCHEDULE)))?.filter(|_| !row.paused);
    let (base, slug) = (&op.shared.settings.public_url, &op.caller.slug);
    // As they will be at its next step.
    let bound = (Some(row.id), row.bindings.clone().unwrap_or_default());
    let bindings = rule_names::bind(op, bound, &compiled.names, Occasion::Unattended)?;
    let failed = op.may(ReadAction::InspectRules, WORKSPACE)?.then(|| RuleRunRow::failed(row.id));
    let last_failed = failed.clone().map(|runs| op.tx.last(runs)).transpose()?.flatten();
    Ok(Rule {
        principal_id: row.id,
        id: row.id,
        description: definition.description.clone(),
        origin: if row.granted.is_some() { RuleOrigin::Stored } else { RuleOrigin::Configured },
        version: row.version,
        paused: row.paused,
        trigger,
        inputs: when.inputs.clone(),
        drift: row.allow.rights().into_iter().filter(|right| !actions.contains(right)).collect(),
        actions,
        may: definition.may(),
        warnings: rule_warnings::warnings(op, &source, &compiled, &bindings)?,
        bindings: rule_names::show(op, &compiled.names, &bindings)?,
        failed_runs: failed.map(|runs| op.tx.count(runs)).transpose()?,
        last_failed_run_id: last_failed.map(|run| run.id),
        source,
        next_run_at: next.map(|watch| watch.due_at),
        webhook_url: when
            .webhook
            .then(|| format!("{base}{WORKSPACES}/{slug}/rules/{name}/webhook")),
        webhook_secret: None,
        name,
    })
}

pub fn set_webhook_secret(
    op: &Writing,
    name: String,
    WebhookSecret { secret }: WebhookSecret,
) -> Result<Rule> {
    let (permit, row) = manage(op, &name)?;
    if show(op, &row)?.trigger != TriggerKind::Webhook {
        return Err(Error::invalid("this rule has no webhook"));
    }
    if secret.as_ref().is_some_and(|secret| !(16..=1024).contains(&secret.len())) {
        return Err(Error::invalid("a webhook's secret must have 16 to 1024 bytes"));
    }
    replace_secret(op, &permit, row, secret)
}

fn replace_secret(
    op: &Writing,
    permit: &WritePermit,
    row: RuleRow,
    secret: Option<String>,
) -> Result<Rule> {
    let secret = secret.unwrap_or_else(|| hex::encode(rand::random::<[u8; 24]>()));
    let row = RuleRow { sealed_secret: Some(op.seal(row.id, &secret)?), ..row };
    op.with(permit).put(&row)?;
    let rule = show(op, &row)?;
    op.log(permit, row.id, Fact::WebhookSecretSet { name: rule.name.clone() })?;
    op.repeat_as(&rule)?;
    Ok(Rule { webhook_secret: Some(secret), ..rule })
}
