//! Erases a text from what Byline keeps beside the log: tool calls, sandboxes' jobs, rules' runs,
//! summaries and remembered answers.
//!
//! It reaches private threads too, so it logs nothing and stops nothing. Otherwise an admin could
//! find out what such a thread holds by redacting guesses.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use byline_access::WritePermit;
use byline_core::mask::{Mask, REDACTED};
use byline_store::tables::{
    DropRow, ErasedWords, ReplayRow, RuleRunRow, RuleValueRow, RunRow, SandboxJob, SandboxRow,
    SummaryRow, TurnOpeningRow, TurnRow, TurnStepRow,
};
use byline_store::{Query, Record};
use byline_types::Timestamp;
use byline_types::id::{Seq, ThreadId, TurnId};
use byline_types::time::DAY;
use serde_json::Value;

use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

/// A line of this length is looked for by itself, in copies that were cut short.
const TELLING_LINE: usize = 20;

/// What tells a copy.
#[derive(Clone)]
pub(super) struct Traces {
    pub mask: Arc<Mask>,
    /// Tells these from any other traces.
    pub digest: u64,
    /// A tool's result that names the entry or its files may hold any excerpt, and goes whole.
    ids: Vec<String>,
    pub written: Timestamp,
    /// Work that began before this cannot have met it.
    pub since: Timestamp,
}

impl Traces {
    pub(super) fn new(texts: &[String], written: Timestamp) -> Self {
        Self::naming(texts, Vec::new(), written)
    }

    pub(super) fn of(entries: &[ErasedWords]) -> Self {
        let texts: Vec<_> = entries.iter().flat_map(|entry| entry.versions.clone()).collect();
        let ids =
            entries.iter().flat_map(|entry| [entry.other_ids.clone(), vec![entry.id.to_string()]]);
        let written = entries.iter().map(|entry| entry.written_at).min().unwrap_or_default();
        Self::naming(&texts, ids.flatten().collect(), written)
    }

    pub(super) fn side_threads(&self) -> impl Iterator<Item = ThreadId> {
        self.ids.iter().filter_map(|id| id.parse().ok())
    }

    fn naming(texts: &[String], ids: Vec<String>, written: Timestamp) -> Self {
        let whole =
            texts.iter().map(|text| text.trim()).filter(|text| text.len() >= SHORTEST_SECRET);
        let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
        let pieces = whole.chain(lines.filter(|line| line.len() >= TELLING_LINE));
        let pieces: Vec<_> = pieces.map(String::from).collect();
        Self {
            digest: BuildHasherDefault::<DefaultHasher>::default().hash_one((&pieces, &ids)),
            mask: Mask::redacting(pieces).into(),
            ids,
            written,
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

pub(super) fn scrub_rule_value(mask: &Mask, row: &mut RuleValueRow) -> bool {
    let parsed = mask.finds(&row.json).then(|| serde_json::from_str::<Value>(&row.json).ok());
    let Some(mut value) = parsed.flatten() else { return false };
    let changed = scrub_json(mask, &mut value);
    row.json = value.to_string();
    changed
}

/// A call that is yet to be made keeps its arguments, since it must be made as it was approved.
/// Only the steps of `turns`, if they are given, are searched for the words themselves.
fn scrub_turn_step(traces: &Traces, turns: Option<&[TurnId]>, step: &mut TurnStepRow) -> bool {
    let names_it = |result: &String| traces.ids.iter().any(|id| result.contains(id));
    let has_read_it = step.calls.iter().filter_map(|call| call.result.as_ref()).any(names_it)
        || step.heard.iter().any(|id| traces.ids.contains(&id.to_string()));
    if !has_read_it && turns.is_some_and(|turns| !turns.contains(&step.turn_id)) {
        return false;
    }
    let mut changed = scrub(&traces.mask, &mut step.said);
    changed |= step.opaque.as_mut().is_some_and(|parts| scrub_json(&traces.mask, parts));
    for call in &mut step.calls {
        let Some(result) = &mut call.result else { continue };
        if names_it(result) {
            (*result, changed) = (REDACTED.into(), true);
        }
        changed |= scrub(&traces.mask, result) | scrub_json(&traces.mask, &mut call.arguments);
    }
    changed
}

/// The rows of one table that held a copy on a snapshot.
pub(super) struct Found<R> {
    /// The log's head then. What has been written since is looked at when the rows are rewritten.
    seen: Seq,
    among: Query<R>,
    rows: Vec<Query<R>>,
}

impl<R: Record> Found<R> {
    pub(super) fn among(
        op: &Reading,
        among: Query<R>,
        mut scrub: impl FnMut(&mut R) -> bool,
    ) -> Result<Self> {
        let rows =
            op.tx.picked(among.clone(), |mut row| scrub(&mut row).then(|| Query::same_as(&row)))?;
        Ok(Self { seen: op.tx.head(), among, rows })
    }

    pub(super) fn rewrite(
        &self,
        (op, permit): (&Writing, &WritePermit),
        mut scrub: impl FnMut(&mut R) -> bool,
    ) -> Result<()> {
        for rows in [self.among.clone().written_since(self.seen)]
            .into_iter()
            .chain(self.rows.iter().cloned())
        {
            let changed = op.tx.changed(rows, &mut scrub)?;
            changed.iter().try_for_each(|row| op.with(permit).put(row))?;
        }
        Ok(())
    }
}

fn scrub_sandbox(mask: &Mask, sandbox: &mut SandboxRow) -> bool {
    scrub_all(mask, job_texts(&mut sandbox.job).into_iter().chain(&mut sandbox.private_output))
}

/// With a thread, the words are looked for only in the turns that were asked for since they were
/// written: there, or in their side threads.
pub(super) fn erase(
    op: &Writing,
    permit: &WritePermit,
    traces: &Traces,
    thread: Option<ThreadId>,
) -> Result<()> {
    let (with, wanted) = ((op, permit), traces.clone());
    let finding = move |op: &Reading| {
        let Traces { mask, since, .. } = &wanted;
        let mut turns = thread.map(|_| Vec::new());
        if let Some((turns, thread)) = turns.as_mut().zip(thread) {
            for id in wanted.side_threads().chain([thread]) {
                let asked = TurnRow::in_thread_since(id, wanted.written);
                turns.extend(op.tx.picked(asked, |turn| Some(turn.id))?);
            }
        }
        // One may be settled by the time that it is rewritten.
        let sandboxes =
            || Found::among(op, SandboxRow::begun_since(*since), |row| scrub_sandbox(mask, row));
        let rule_runs =
            || Found::among(op, RuleRunRow::at_work_since(*since), |run| scrub_rule_run(mask, run));
        let values = || Found::among(op, Query::every(), |row| scrub_rule_value(mask, row));
        let summaries =
            || Found::among(op, Query::every(), |row: &mut SummaryRow| scrub(mask, &mut row.body));
        let elsewhere = thread
            .is_none()
            .then(|| Ok::<_, Error>((sandboxes()?, rule_runs()?, values()?, summaries()?)));
        Ok((
            Found::among(op, TurnStepRow::of_turns_since(*since), |step| {
                scrub_turn_step(&wanted, turns.as_deref(), step)
            })?,
            Found::among(op, Query::every(), |row: &mut DropRow| scrub(mask, &mut row.detail))?,
            Found::among(op, ReplayRow::with_words(), |row| scrub_answer(mask, &mut row.outcome))?,
            elsewhere.transpose()?,
            turns,
        ))
    };
    let found =
        op.prepared(Name::erasing(format!("copies of {}", traces.digest)), finding, |_| Ok(true))?;
    let ((steps, drops, replays, elsewhere, turns), mask) = (&*found, &traces.mask);
    // A turn that is resumed without its opening reads its thread afresh.
    op.with(permit).delete_all(Query::<TurnOpeningRow>::every())?;
    steps.rewrite(with, |step| scrub_turn_step(traces, turns.as_deref(), step))?;
    drops.rewrite(with, |row| scrub(mask, &mut row.detail))?;
    replays.rewrite(with, |row| scrub_answer(mask, &mut row.outcome))?;
    let Some((sandboxes, rule_runs, values, summaries)) = elsewhere else { return Ok(()) };
    let unsettled = op.tx.picked(RunRow::unsettled(), |run| Some(run.id))?;
    sandboxes.rewrite(with, |sandbox| {
        !unsettled.contains(&sandbox.id) && scrub_sandbox(mask, sandbox)
    })?;
    rule_runs.rewrite(with, |run| scrub_rule_run(mask, run))?;
    values.rewrite(with, |row| scrub_rule_value(mask, row))?;
    summaries.rewrite(with, |row| scrub(mask, &mut row.body))
}
