//! Erases a text from what Byline keeps beside the log: tool calls, sandboxes' jobs, rules' runs,
//! summaries and remembered answers.
//!
//! It reaches private threads too, so it logs nothing and stops nothing. Otherwise an admin could
//! find out what such a thread holds by redacting guesses.

use byline_access::WritePermit;
use byline_core::mask::{Mask, REDACTED};
use byline_store::tables::{
    DropRow, ReplayRow, RuleRunRow, SandboxJob, SandboxRow, SummaryRow, TurnOpeningRow, TurnStepRow,
};
use byline_store::{Query, Record};
use byline_types::Timestamp;
use byline_types::entry::Entry;
use byline_types::time::DAY;
use serde_json::Value;

use crate::conversation::attachments;
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::{Result, Writing};

/// A line of this length is looked for by itself, in copies that were cut short.
const TELLING_LINE: usize = 20;

/// What tells a copy.
pub(super) struct Traces {
    pub mask: Mask,
    /// A tool's result that names the entry or its files may hold any excerpt, and goes whole.
    ids: Vec<String>,
    /// Work that began before this cannot have met it.
    pub since: Timestamp,
}

impl Traces {
    pub(super) fn new(texts: &[String], entry: Option<&Entry>, written: Timestamp) -> Self {
        let files = entry.into_iter().flat_map(attachments::named_by).map(|id| id.to_string());
        let whole =
            texts.iter().map(|text| text.trim()).filter(|text| text.len() >= SHORTEST_SECRET);
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let pieces = whole.chain(lines.filter(|line| line.len() >= TELLING_LINE));
        Self {
            mask: Mask::redacting(pieces.map(String::from).collect()),
            ids: files.chain(entry.map(|entry| entry.id.to_string())).collect(),
            // A turn may wait for a person, and a run for a sandbox, each for a day.
            since: written - 2 * DAY,
        }
    }
}

/// Each says whether it changed anything.
pub(super) fn scrub(mask: &Mask, text: &mut String) -> bool {
    let is_found = mask.finds(text);
    if is_found {
        *text = mask.apply(text);
    }
    is_found
}

fn scrub_json(mask: &Mask, value: &mut Value) -> bool {
    let is_found = mask.finds(&value.to_string());
    mask.apply_to_json(value);
    is_found
}

fn scrub_all<'t>(mask: &Mask, texts: impl IntoIterator<Item = &'t mut String>) -> bool {
    texts.into_iter().filter_map(|text| scrub(mask, text).then_some(())).count() > 0
}

/// A remembered answer has to read back as its type, so only the fields with people's words change.
fn scrub_answer(mask: &Mask, answer: &mut String) -> bool {
    const FREE: [&str; 10] = [
        "text",
        "title",
        "name",
        "rationale",
        "reason",
        "comment",
        "source",
        "error",
        "output",
        "result",
    ];
    fn within(mask: &Mask, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| within(mask, item)),
            Value::Object(fields) => {
                fields.iter_mut().for_each(|(name, field)| match FREE.contains(&&**name) {
                    true => mask.apply_to_json(field),
                    false => within(mask, field),
                })
            }
            _ => {}
        }
    }
    let parsed = mask.finds(answer).then(|| serde_json::from_str::<Value>(answer).ok());
    let Some(mut value) = parsed.flatten() else { return false };
    within(mask, &mut value);
    *answer = value.to_string();
    true
}

pub(super) fn job_texts(job: &mut SandboxJob) -> Vec<&mut String> {
    match job {
        SandboxJob::Task(text) | SandboxJob::PrivateCommand(text) => vec![text],
        SandboxJob::Script(script) => {
            script.variables.iter_mut().map(|(_, value)| value).chain([&mut script.text]).collect()
        }
        SandboxJob::FollowUp(_) => Vec::new(),
    }
}

pub(super) fn scrub_rule_run(mask: &Mask, run: &mut RuleRunRow) -> bool {
    let mut changed = scrub_all(mask, &mut run.error);
    for value in run.firing.data.values_mut() {
        changed |= scrub_json(mask, value);
    }
    for step in &mut run.steps {
        changed |= scrub_json(mask, &mut step.output) | scrub_all(mask, &mut step.error);
    }
    changed
}

/// A call that is yet to be made keeps its arguments, since it must be made as it was approved.
fn scrub_turn_step(traces: &Traces, step: &mut TurnStepRow) -> bool {
    let mut changed = scrub(&traces.mask, &mut step.said);
    changed |= step.opaque.as_mut().is_some_and(|parts| scrub_json(&traces.mask, parts));
    for call in &mut step.calls {
        let Some(result) = &mut call.result else { continue };
        if traces.ids.iter().any(|id| result.contains(id)) {
            (*result, changed) = (REDACTED.into(), true);
        }
        changed |= scrub(&traces.mask, result) | scrub_json(&traces.mask, &mut call.arguments);
    }
    changed
}

pub(super) fn erase(op: &Writing, permit: &WritePermit, traces: &Traces) -> Result<()> {
    fn rewrite<R: Record>(
        (op, permit): (&Writing, &WritePermit),
        query: Query<R>,
        change: impl FnMut(&mut R) -> bool,
    ) -> Result<()> {
        Ok(op.tx.changed(query, change)?.iter().try_for_each(|row| op.with(permit).put(row))?)
    }
    let (with, Traces { mask, since, .. }) = ((op, permit), traces);
    // A turn that is resumed without its opening reads its thread afresh.
    for opening in op.tx.all(Query::<TurnOpeningRow>::every())? {
        op.with(permit).delete(&opening)?;
    }
    rewrite(with, TurnStepRow::of_turns_since(*since), |step| scrub_turn_step(traces, step))?;
    rewrite(with, SandboxRow::settled_since(*since), |sandbox| {
        scrub_all(mask, job_texts(&mut sandbox.job).into_iter().chain(&mut sandbox.private_output))
    })?;
    rewrite(with, RuleRunRow::at_work_since(*since), |run| scrub_rule_run(mask, run))?;
    rewrite(with, Query::every(), |dropped: &mut DropRow| scrub(mask, &mut dropped.detail))?;
    rewrite(with, Query::every(), |summary: &mut SummaryRow| scrub(mask, &mut summary.body))?;
    rewrite(with, Query::every(), |replay: &mut ReplayRow| scrub_answer(mask, &mut replay.outcome))
}
