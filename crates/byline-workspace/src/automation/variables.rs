//! What a rule's conditions and templates can read.

use byline_access::ReadAction;
use byline_core::rule;
use byline_store::tables::{Firing, PrincipalRow, ThreadRow};
use byline_types::Timestamp;
use byline_types::api::TriggerKind;
use byline_types::entry::Entry;
use byline_types::id::{EntryId, PrincipalId, ResourceId, ThreadId};
use serde_json::{Map, Value, json};

use crate::conversation::{entries, messages};
use crate::kernel::{Error, Reading, Result};

pub(crate) fn firing(trigger: TriggerKind, name: &str, value: Value) -> Firing {
    Firing { data: Map::from_iter([(name.into(), value)]), ..Firing::of(trigger) }
}

fn of_author(op: &Reading, id: PrincipalId) -> Result<Value> {
    let PrincipalRow { name, kind, role, .. } = op.tx.require(id)?;
    Ok(json!({"id": id, "name": name, "kind": kind, "role": role}))
}

/// The message that an edit or a reaction is about.
pub(crate) fn message_of(entry: &Entry) -> Option<EntryId> {
    let is_about_one = rule::is_about_a_message(entry.payload.entry_kind());
    entry.resource_id.as_deref().filter(|_| is_about_one)?.parse().ok()
}

/// The page that shows an entry, or else what it is about.
fn url(op: &Reading, entry: &Entry) -> String {
    let home = op.home();
    match (entry.thread_id, entry.resource()) {
        (Some(thread), _) => {
            format!("{home}/threads/{thread}/{}", message_of(entry).unwrap_or(entry.id))
        }
        (_, Some(ResourceId::Thread(id))) => format!("{home}/threads/{id}"),
        (_, Some(ResourceId::Artifact(id))) => format!("{home}/documents/{id}"),
        _ => home,
    }
}

/// An entry, as `entry`, `entries` and `first` have it.
pub(crate) fn show(op: &Reading, entry: &Entry) -> Value {
    let mut shown = json!(entry);
    shown["url"] = url(op, entry).into();
    shown
}

/// Adds `entry`, and `message` with the words that it had then. Whoever reads the one reads the other.
fn add_entry(op: &Reading, variables: &mut Value, entry: &Entry) -> Result<()> {
    variables["entry"] = show(op, entry);
    if let Some(stored) = message_of(entry).map(|id| op.tx.entry(id)).transpose()?.flatten() {
        let message = messages::as_of(op.tx, stored.parse()?, entry.seq)?.entry;
        let author = of_author(op, message.stamp.author_id)?;
        variables["message"] =
            json!({"id": message.id, "url": url(op, &message), "author": author});
        // One that has been deleted has no text, so a step that would pass it on fails.
        if let Some(text) = message.payload.text() {
            variables["message"]["text"] = text.into();
        }
    }
    Ok(())
}

fn common(
    op: &Reading,
    author: Option<PrincipalId>,
    thread: Option<ThreadId>,
    now: Timestamp,
) -> Result<Value> {
    let mut variables = json!({"now": now, "inputs": {}});
    if let Some(id) = author {
        variables["author"] = of_author(op, id)?;
    }
    if let Some(id) = thread {
        let ThreadRow { title, private, ancestors, .. } = op.tx.require(id)?;
        variables["thread"] =
            json!({"id": id, "title": title, "private": private, "parentId": ancestors.last()});
    }
    Ok(variables)
}

/// The thread that an entry is in, or else is about.
pub(crate) fn thread_of(entry: &Entry) -> Option<ThreadId> {
    entry.thread_id.or(entry.resource_id.as_deref().and_then(|id| id.parse().ok()))
}

pub(crate) fn of_entry(op: &Reading, entry: &Entry) -> Result<Value> {
    let mut variables = common(op, Some(entry.stamp.author_id), thread_of(entry), entry.ts)?;
    add_entry(op, &mut variables, entry)?;
    Ok(variables)
}

/// `op` is the rule, so an entry that it may no longer read is not handed to it.
pub(crate) fn entry(op: &Reading, id: EntryId) -> Result<Entry> {
    match entries::visible(op, id) {
        Err(Error::Hidden(refusal)) => Err(Error::Refused(refusal)),
        Err(Error::NotFound) => Err(Error::invalid("the rule may no longer read what set it off")),
        entry => Ok(entry?.parse()?),
    }
}

/// Whoever runs a rule by hand lends it nothing, not even the title of the thread that they name.
fn check_reads(rule: &Reading, thread: ThreadId) -> Result<()> {
    rule.authorize(ReadAction::Open, thread).map(drop).map_err(|error| match error {
        // Whoever named the thread can see it.
        Error::Hidden(mut refusal) => {
            refusal.hidden = false;
            refusal.reason.text =
                format!("the rule may not read that thread: {}", refusal.reason.text);
            Error::Refused(refusal)
        }
        other => other,
    })
}

pub(crate) fn of_firing(op: &Reading, firing: &Firing, now: Timestamp) -> Result<Value> {
    let worded =
        |id: &EntryId| Ok(messages::as_of(op.tx, entry(op, *id)?, firing.worded_at)?.entry);
    let entries = firing.entries.iter().map(worded).collect::<Result<Vec<_>>>()?;
    if let Some(thread) = firing.thread.filter(|_| entries.is_empty()) {
        check_reads(op, thread)?;
    }
    let author = entries.last().map(|entry| entry.stamp.author_id).or(firing.by);
    let mut variables = common(op, author, firing.thread, now)?;
    if let Some(last) = entries.last() {
        add_entry(op, &mut variables, last)?;
        variables["entries"] = entries.iter().map(|entry| show(op, entry)).collect();
    }
    for (name, value) in &firing.data {
        variables[name] = value.clone();
    }
    Ok(variables)
}
