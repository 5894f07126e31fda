//! Whether something fires a rule: its conditions, its pattern, its dedupe and its throttle.
//!
//! The worker and the preview both decide here. They differ only in where they remember things.

use byline_access::WritePermit;
use byline_core::rule::{self, Compiled, Effort, MatchedEntry, Progress, Scope};
use byline_store::tables::{Firing, WatchRow};
use byline_types::Timestamp;
use byline_types::api::{DropReason, TriggerKind};
use byline_types::entry::Entry;
use byline_types::id::{EntryId, PrincipalId};
use byline_types::time::DAY;
use serde_json::{Value, json};

use crate::automation::variables;
use crate::conversation::messages::{self, Standing};
use crate::kernel::{Error, Reading, Result, Writing};

pub(crate) const SCHEDULE: &str = "schedule";
pub(crate) const PATTERN: &str = "pattern";
pub(crate) const DELIVERY: &str = "delivery";
const DEDUPE: &str = "dedupe";
const THROTTLE: &str = "throttle";

/// What one rule remembers, each thing until a time.
pub(crate) trait RuleState {
    fn recall(&self, purpose: &str, key: &str) -> Result<Option<(Value, Timestamp)>>;
    /// With no time, forgets it.
    fn keep(
        &mut self,
        purpose: &str,
        key: &str,
        state: Value,
        until: Option<Timestamp>,
    ) -> Result<()>;
}

/// The rule's watches. A key is users' text of any length, so only its digest is stored.
pub(crate) struct Watches<'a, 't, 'c> {
    pub op: &'a Writing<'t, 'c>,
    pub permit: &'a WritePermit,
    pub rule: PrincipalId,
}

impl RuleState for Watches<'_, '_, '_> {
    fn recall(&self, purpose: &str, key: &str) -> Result<Option<(Value, Timestamp)>> {
        let row = self.op.tx.first(WatchRow::at(self.rule, purpose.into(), rule::digest(key)))?;
        Ok(row.map(|row| (row.state, row.due_at)))
    }

    fn keep(
        &mut self,
        purpose: &str,
        key: &str,
        state: Value,
        until: Option<Timestamp>,
    ) -> Result<()> {
        let (purpose, label, due_at) =
            (purpose.into(), rule::digest(key), until.unwrap_or_default());
        let (row, writer) = (
            WatchRow { rule_id: self.rule, purpose, label, state, due_at },
            self.op.with(self.permit),
        );
        Ok(if until.is_some() { writer.put(&row) } else { writer.delete(&row) }?)
    }
}

/// Why something did not fire a rule.
pub(crate) type Dropped = (DropReason, String);

/// A fault of the rule's own is a drop. One of the database's is an error.
pub(crate) fn dropping<T>(outcome: Result<T>) -> Result<Result<T, Dropped>> {
    match outcome {
        Err(error @ (Error::Store(_) | Error::Internal(_))) => Err(error),
        outcome => Ok(outcome.map_err(|fault| (DropReason::Fault, fault.to_string()))),
    }
}

/// A rule never fires on its own writes, on those made for it, or on words that are not their
/// author's: imports and shared answers.
pub(crate) fn can_set_off(entry: &Entry, rule: Option<PrincipalId>) -> bool {
    let is_own = rule
        .is_some_and(|rule| entry.stamp.author_id == rule || entry.stamp.acting_for == Some(rule));
    !is_own && !entry.payload.is_import() && !entry.payload.is_shared_answer()
}

/// Whether a rule's own `if` holds.
pub(crate) fn holds(rule: &Compiled, part: usize, scope: &Scope) -> Result<bool> {
    let condition = rule.matchers.get(part).and_then(|matcher| matcher.condition.as_ref());
    // Only a delivery is never judged in a write.
    let effort = if rule.definition.when.webhook { Effort::Thorough } else { Effort::Quick };
    condition.map_or(Ok(true), |condition| condition.holds(scope, effort)).map_err(Error::invalid)
}

fn key(rule: &Compiled, firing_thread: Option<impl ToString>, scope: &Scope) -> Result<String> {
    match &rule.definition.when.key {
        Some(template) => {
            rule::render(template, scope).map_err(|fault| Error::invalid(format!("key: {fault}")))
        }
        None => Ok(firing_thread.map(|thread| thread.to_string()).unwrap_or_default()),
    }
}

/// Takes in an entry that the rule may read, and gives the firing that it completes, if any.
pub(crate) fn hear(
    op: &Reading,
    kept: &mut impl RuleState,
    rule: &Compiled,
    entry: &Entry,
) -> Result<Option<Firing>> {
    let (when, own) = (&rule.definition.when, variables::of_entry(op, entry)?);
    let scope = Scope::new(own.clone());
    let matches = |part: usize, first: Option<EntryId>| match first {
        _ if rule.matchers[part].kind != entry.payload.kind => Ok(false),
        None => holds(rule, part, &scope),
        Some(first) => {
            let mut with_first = own.clone();
            with_first["first"] = variables::show(op, &variables::entry(op, first)?);
            holds(rule, part, &Scope::new(with_first))
        }
    };
    if !when.is_pattern() {
        return matches(0, None)?.then(|| firing_of(op, &[entry.id])).transpose();
    }
    let key = key(rule, variables::thread_of(entry), &scope)?;
    let before = kept.recall(PATTERN, &key)?.map(|(state, _)| serde_json::from_value(state));
    let before: Progress = before.transpose()?.unwrap_or_default();
    let mut progress = before.clone();
    let complete = progress.take_in(when, MatchedEntry { id: entry.id, ts: entry.ts }, matches)?;
    if progress != before && (progress.due(when), before.due(when)) != (None, None) {
        kept.keep(PATTERN, &key, json!(progress), progress.due(when))?;
    }
    complete.map(|seen| firing_of_pattern(op, rule, &seen)).transpose()
}

/// The firing of a pattern whose time has passed, if that completes it.
pub(crate) fn expire(op: &Reading, rule: &Compiled, state: Value) -> Result<Option<Firing>> {
    let seen = serde_json::from_value::<Progress>(state)?.expire(&rule.definition.when);
    seen.map(|seen| firing_of_pattern(op, rule, &seen)).transpose()
}

/// Its messages may have been edited while it waited. It takes their new words, unless those would
/// not have passed its conditions.
fn firing_of_pattern(op: &Reading, rule: &Compiled, seen: &[MatchedEntry]) -> Result<Firing> {
    let firing = firing_of(op, &seen.iter().map(|one| one.id).collect::<Vec<_>>())?;
    let first = firing.entries.first().map(|id| variables::entry(op, *id)).transpose()?;
    let verdicts = |entry: &Entry| {
        let mut own = variables::of_entry(op, entry)?;
        own["first"] = first.as_ref().map(|first| variables::show(op, first)).into();
        let (scope, parts) = (Scope::new(own), 0..rule.matchers.len());
        Ok::<Vec<_>, Error>(parts.map(|part| holds(rule, part, &scope).ok()).collect())
    };
    for id in &firing.entries {
        let posted = variables::entry(op, *id)?;
        let Standing { entry, edited_at } = messages::standing(op.tx, posted.clone())?;
        if edited_at.is_some() && verdicts(&entry)? != verdicts(&posted)? {
            return Ok(firing);
        }
    }
    Ok(Firing { worded_at: op.tx.head(), ..firing })
}

fn firing_of(op: &Reading, entries: &[EntryId]) -> Result<Firing> {
    let last = entries.last().map(|id| variables::entry(op, *id)).transpose()?;
    let thread = last.as_ref().and_then(variables::thread_of);
    let message = last.as_ref().and_then(variables::message_of);
    Ok(Firing { entries: entries.into(), thread, message, ..Firing::of(TriggerKind::Entry) })
}

/// What a firing is counted under, by the rule's throttle and by its dedupe.
#[derive(Clone)]
pub(crate) struct Keys {
    key: String,
    same: Option<String>,
}

pub(crate) fn keys(rule: &Compiled, firing: &Firing, scope: &Scope) -> Result<Keys> {
    let same = rule.definition.when.dedupe.as_ref().map(|template| rule::render(template, scope));
    let same = same.transpose().map_err(|fault| Error::invalid(format!("dedupe: {fault}")))?;
    Ok(Keys { same, key: key(rule, firing.thread, scope)? })
}

/// `None` if the rule's condition is false.
pub(crate) type Judged = Option<Result<Keys, Dropped>>;

/// For a firing that no entry caused. It needs no database, so it can be done outside a write.
pub(crate) fn judge(rule: &Compiled, firing: &Firing, scope: &Scope) -> Result<Judged> {
    let keys = holds(rule, 0, scope)
        .and_then(|holds| holds.then(|| keys(rule, firing, scope)).transpose());
    dropping(keys).map(Result::transpose)
}

/// Counts a firing against the rule's dedupe and throttle, or says why it is dropped.
pub(crate) fn admit(
    kept: &mut impl RuleState,
    rule: &Compiled,
    keys: Result<Keys, Dropped>,
    at: Timestamp,
) -> Result<Option<Dropped>> {
    let (Keys { key, same }, when) = match keys {
        Ok(keys) => (keys, &rule.definition.when),
        Err(dropped) => return Ok(Some(dropped)),
    };
    if let Some(same) = &same
        && kept.recall(DEDUPE, same)?.is_some_and(|(_, until)| at < until)
    {
        return Ok(Some((
            DropReason::Duplicate,
            "it has fired for the same `dedupe` value".into(),
        )));
    }

    let throttle = when.throttle();
    let recent = kept.recall(THROTTLE, &key)?.map(|(state, _)| serde_json::from_value(state));
    let mut recent: Vec<i64> = recent.transpose()?.unwrap_or_default();
    // One that lies further ahead is from before the clock was set back.
    recent.retain(|fired| u128::from(fired.abs_diff(at.millis())) < throttle.per.0.as_millis());
    if recent.len() >= throttle.max {
        let detail =
            format!("it has fired {} times in {} for the same key", throttle.max, throttle.per);
        return Ok(Some((DropReason::Throttled, detail)));
    }
    recent.push(at.millis());
    kept.keep(THROTTLE, &key, json!(recent), Some(at + throttle.per.0))?;
    if let Some(same) = same {
        kept.keep(
            DEDUPE,
            &same,
            Value::Null,
            Some(at + when.dedupe_for.map_or(DAY, |span| span.0)),
        )?;
    }
    Ok(None)
}
