//! Redacting an entry.

use std::sync::Arc;

use byline_core::mask::Mask;
use byline_store::StoredEntry;
use byline_store::tables::{ErasedWords, MessageRow, RuleRunRow, RuleValueRow, RunRow};
use byline_types::api::Redaction;
use byline_types::entry::{Entry, EntryKind, ViaKind};
use byline_types::id::{EntryId, ResourceId};

use super::copies::{self, Found, Traces};
use super::erasing::{self, Erasing};
use super::work;
use crate::conversation::entries;
use crate::kernel::facts::Target;
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

pub fn redact(op: &Writing, id: EntryId, Redaction { reason }: Redaction) -> Result<Entry> {
    let stored = whole_if_standing(op, entries::visible(op, id)?)?;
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
        let words = [erasing::words_of(op, &entry)?];
        let traces = Traces::of(&words);
        for run in entry.thread_id.map_or(Ok(Vec::new()), |id| op.tx.all(RunRow::around(id)))? {
            if work::is_tasked_with(op, &run, entry.id, &traces)? {
                work::erase_task(&erasing, &run)?;
            }
            work::erase_corrections(&erasing, &run, &words, &traces)?;
            work::erase_report(&erasing, &run, &traces, &words[0].versions)?;
        }
        entry.thread_id.map(|id| work::erase_from_calls(&erasing, id, &traces)).transpose()?;
        erasing.entry(&entries::visible(op, entry.id)?)?;
        erase_from_rule_runs(&erasing, &words, &traces)?;
        erasing.finish(Some(&traces))?;
    }
    // A repeat gets the entry with its payload gone, so no copy of that is kept.
    Ok(op.tx.entry(id)?.ok_or(Error::NotFound)?.parse()?)
}

/// Without the edit that has its words, a message would go back to words that its author took back.
fn whole_if_standing(op: &Writing, stored: StoredEntry) -> Result<StoredEntry> {
    let Some(ResourceId::Entry(id)) = stored.about else { return Ok(stored) };
    match op.tx.get::<MessageRow>(id.seq())?.is_some_and(|row| row.edit_seq == Some(stored.seq)) {
        true => entries::visible(op, id),
        false => Ok(stored),
    }
}

/// A rule's run that wrote an entry, or that one set off, may hold any part of it.
pub(super) fn erase_from_rule_runs(
    Erasing { op, permit, .. }: &Erasing,
    entries: &[ErasedWords],
    traces: &Traces,
) -> Result<()> {
    let entries: Arc<[_]> = entries.into();
    let met = Arc::clone(&entries);
    let scrub = move |run: &mut RuleRunRow| {
        let words: Vec<_> = met_by(&met, run).flat_map(|one| &one.versions).collect();
        if words.is_empty() {
            return false;
        }
        let values = run.firing.data.values().chain(run.steps.iter().map(|step| &step.output));
        let is_part = |part: &&str| {
            part.len() >= SHORTEST_SECRET && words.iter().any(|text| text.contains(part))
        };
        let wholes = words.iter().map(|text| text.trim()).filter(is_part);
        let parts = values
            .flat_map(erasing::strings)
            .filter(is_part)
            .chain(wholes)
            .map(String::from)
            .collect();
        copies::scrub_rule_run(&Mask::redacting(parts), run)
    };
    let (runs, finding) = (RuleRunRow::at_work_since(traces.since), scrub.clone());
    let mask = Arc::clone(&traces.mask);
    let finding = move |op: &Reading| {
        let mut ids = Vec::new();
        let runs = Found::among(op, runs, |run| {
            ids.extend(met_by(&entries, run).next().map(|_| (run.rule_id, run.id)));
            finding(run)
        })?;
        let values = ids.into_iter().map(|(rule, run)| {
            Found::among(op, RuleValueRow::of(rule, Some(run)), |row| {
                copies::scrub_rule_value(&mask, row)
            })
        });
        Ok((runs, values.collect::<Result<Vec<_>>>()?))
    };
    let name = Name::erasing(format!("rules' runs with {}", traces.digest));
    let (runs, values) = &*op.prepared(name, finding, |_| Ok(true))?;
    for found in values {
        found.rewrite((op, permit), |row| copies::scrub_rule_value(&traces.mask, row))?;
    }
    runs.rewrite((op, permit), scrub)
}

/// Those of the entries that a run wrote, or was set off by.
fn met_by<'e>(
    entries: &'e [ErasedWords],
    run: &RuleRunRow,
) -> impl Iterator<Item = &'e ErasedWords> {
    let via = run.id.to_string();
    let is_among = |one: &ErasedWords, id: &EntryId| {
        one.id == *id || (!one.other_ids.is_empty() && one.other_ids.contains(&id.to_string()))
    };
    entries.iter().filter(move |one| {
        one.via == via
            || run.firing.entries.iter().chain(&run.firing.message).any(|id| is_among(one, id))
    })
}
