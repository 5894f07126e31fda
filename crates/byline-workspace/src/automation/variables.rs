//! What a rule's conditions and templates can read.

use byline_access::ReadAction;
use byline_store::tables::{Firing, PrincipalRow, ThreadRow};
use byline_types::Timestamp;
use byline_types::api::TriggerKind;
use byline_types::entry::Entry;
use byline_types::id::{EntryId, PrincipalId, ThreadId};
use serde_json::{Map, Value, json};

use crate::conversation::{entries, messages};
use crate::kernel::{Error, Reading, Result};

pub(crate) fn firing(trigger: TriggerKind, name: &str, value: Value) -> Firing {
    let data = Map::from_iter([(name.into(), value)]);
    Firing { trigger, entries: Vec::new(), worded_at: 0, thread: None, by: None, data }
}

fn common(
    op: &Reading,
    author: Option<PrincipalId>,
    thread: Option<ThreadId>,
    now: Timestamp,
) -> Result<Value> {
    let mut variables = json!({"now": now, "inputs": {}});
    if let Some(id) = author {
        let PrincipalRow { name, kind, role, .. } = op.tx.require(id)?;
        variables["author"] = json!({"id": id, "name": name, "kind": kind, "role": role});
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
    variables["entry"] = json!(entry);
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
        (variables["entry"], variables["entries"]) = (json!(last), json!(entries));
    }
    for (name, value) in &firing.data {
        variables[name] = value.clone();
    }
    Ok(variables)
}
