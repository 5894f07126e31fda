//! Redacting an entry.

use byline_core::mask::Mask;
use byline_store::tables::{RuleRunRow, RunRow};
use byline_types::api::Redaction;
use byline_types::entry::{Entry, EntryKind, ViaKind};
use byline_types::id::{EntryId, ResourceId};
use serde_json::Value;

use super::copies::{self, Found, Traces};
use super::erasing::{self, Erasing};
use super::work;
use crate::conversation::entries;
use crate::kernel::facts::Target;
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Result, Writing};

pub fn redact(op: &Writing, id: EntryId, Redaction { reason }: Redaction) -> Result<Entry> {
    let stored = entries::visible(op, id)?;
    let about = stored
        .about
        .filter(|about| matches!(about, ResourceId::Thread(_) | ResourceId::Artifact(_)));
    let erasing = Erasing::begin(op, Target(stored.thread.map(Into::into).or(about)), reason)?;
    if erasing::is_record(&stored) {
        return Err(Error::conflict(
            "not_redactable",
            "the record of a redaction or a restore stays",
        ));
    }
    let entry = stored.parse()?;
    let via = &entry.stamp.via;
    if entry.payload.is(EntryKind::CodingSessionStarted) && via.kind == ViaKind::Run {
        work::erase_task(&erasing, &op.tx.require(via.id.parse()?)?)?;
        erasing.finish(None)?;
    } else if !entry.payload.is(EntryKind::Erased) {
        let words = erasing::words(&entry.payload);
        let traces = Traces::new(&words, Some(&entry), entry.ts);
        for run in entry.thread_id.map_or(Ok(Vec::new()), |id| op.tx.all(RunRow::around(id)))? {
            if work::is_tasked_with(op, &run, id, &traces)? {
                work::erase_task(&erasing, &run)?;
            }
            work::erase_report(&erasing, &run, &traces, &words)?;
        }
        erasing.entry(&entries::visible(op, id)?)?;
        erase_from_rule_runs(&erasing, &entry, &words, &traces)?;
        erasing.finish(Some(&traces))?;
    }
    // A repeat gets the entry with its payload gone, so no copy of that is kept.
    Ok(op.tx.entry(id)?.ok_or(Error::NotFound)?.parse()?)
}

/// A rule's run that wrote the entry, or that it set off, may hold any part of it.
fn erase_from_rule_runs(
    Erasing { op, permit, .. }: &Erasing,
    entry: &Entry,
    words: &[String],
    traces: &Traces,
) -> Result<()> {
    let (id, via, words) = (entry.id, entry.stamp.via.id.clone(), words.to_vec());
    let scrub = move |run: &mut RuleRunRow| {
        if !run.firing.entries.contains(&id) && run.id.to_string() != via {
            return false;
        }
        let values = run.firing.data.values().chain(run.steps.iter().map(|step| &step.output));
        let is_part = |part: &&str| {
            part.len() >= SHORTEST_SECRET && words.iter().any(|text| text.contains(part))
        };
        let parts = values.flat_map(strings).filter(is_part).map(String::from).collect();
        copies::scrub_rule_run(&Mask::redacting(parts), run)
    };
    let (runs, finding) = (RuleRunRow::at_work_since(traces.since), scrub.clone());
    let found = op.prepared(
        Name::erasing("rules' runs"),
        move |op| Found::among(op, runs, finding),
        |_| Ok(true),
    )?;
    found.rewrite((op, permit), scrub)
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text.trim()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
