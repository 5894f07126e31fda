//! Redacting what a run, a turn or a rule's run keeps beside the log. One that is unfinished is
//! stopped first, since it holds the words and would write them again.

use std::sync::Arc;

use byline_core::mask::{Mask, REDACTED};
use byline_store::Scan;
use byline_store::tables::{
    ErasedWords, PatchRow, RuleRunRow, RunProgressRow, RunRow, SandboxJob, SandboxRow, ThreadRow,
    TurnRow, TurnStepRow,
};
use byline_types::Timestamp;
use byline_types::api::{Nothing, Redaction};
use byline_types::entry::{Entry, EntryKind, Fact, Payload};
use byline_types::id::{EntryId, RuleRunId, RunId, ThreadId, TurnId};
use serde_json::Value;

use super::copies::{self, Traces};
use super::erasing::{self, Erasing};
use crate::agents::{stopping, turns};
use crate::automation::rule_runs;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

pub fn redact_run(op: &Writing, id: RunId, Redaction { reason }: Redaction) -> Result<()> {
    let run: RunRow = op.find(id)?;
    let erasing = Erasing::begin(op, run.thread_id, reason)?;
    erase_task(&erasing, &run)?;
    erasing.finish(None)
}

/// Whether a run was given an entry's words to work on.
pub(super) fn is_tasked_with(
    op: &Writing,
    run: &RunRow,
    entry: EntryId,
    traces: &Traces,
) -> Result<bool> {
    Ok(op.tx.get::<SandboxRow>(run.id)?.is_some_and(|mut sandbox| {
        sandbox.job == SandboxJob::FollowUp(entry)
            || copies::job_texts(&mut sandbox.job).iter().any(|text| traces.mask.finds(text))
    }))
}

pub(super) fn erase_task(erasing: &Erasing, run: &RunRow) -> Result<()> {
    let Erasing { op, permit, .. } = erasing;
    stopping::cancel_run(op, run.id, Nothing {})?;
    let mut texts = Vec::new();
    let starts = Scan { kind: Some(EntryKind::CodingSessionStarted), ..transcript(run) };
    for stored in op.tx.entries(starts).collect::<Result<Vec<_>, _>>()? {
        let entry = stored.parse()?;
        if entry.stamp.via.id == run.id.to_string() {
            texts.extend(
                erasing::words(&entry.payload).into_iter().chain(command_line(&entry.payload)),
            );
            erasing.entry(&stored)?;
        }
    }
    if let Some(mut sandbox) = op.tx.get::<SandboxRow>(run.id)? {
        let asking = if let SandboxJob::FollowUp(id) = sandbox.job { Some(id) } else { None };
        // A member who deletes one message keeps the others.
        let corrections = sandbox.steering.iter().filter(|_| erasing.deleting_in.is_none());
        for id in asking.into_iter().chain(corrections.copied()) {
            let message = op.tx.entry(id)?.ok_or(Error::NotFound)?;
            texts.extend(erasing::words(&message.payload()?));
            erasing.entry(&message)?;
        }
        for text in copies::job_texts(&mut sandbox.job) {
            texts.push(std::mem::replace(text, REDACTED.into()));
        }
        op.with(permit).put(&SandboxRow { private_output: None, ..sandbox })?;
    }
    texts.retain(|text| text != REDACTED);

    let traces = Traces::new(&texts, run.created_at);
    erase_later_work(erasing, run, &traces)?;
    erase_repeats(erasing, transcript(run), &traces)?;
    erase_calls_since(erasing, run.parent_thread_id, traces.since, &traces)?;
    erase_report(erasing, run, &traces, &[])?;
    erase_title(erasing, run, &traces, &texts)?;
    erasing.record(Some(run.thread_id), run.id)?;
    erasing.copies(&traces)
}

/// For a run that was sent one of these messages while it worked. Its task stays.
pub(super) fn erase_corrections(
    erasing: &Erasing,
    run: &RunRow,
    entries: &[ErasedWords],
    traces: &Traces,
) -> Result<()> {
    let sent = erasing.op.tx.get::<SandboxRow>(run.id)?.map(|row| row.steering).unwrap_or_default();
    if !entries.iter().any(|one| sent.contains(&one.id)) {
        return Ok(());
    }
    stopping::cancel_run(erasing.op, run.id, Nothing {})?;
    erase_later_work(erasing, run, traces)?;
    let messages = entries.iter().map(|one| one.id.seq());
    erase_repeats(erasing, Scan { after: messages.min(), ..transcript(run) }, traces)
}

/// The agent may have written any part of its task into a file, and a follow-up starts from those.
/// A member's deletion takes a colleague's work only if that is seen to hold the words.
fn erase_later_work(erasing: &Erasing, from: &RunRow, traces: &Traces) -> Result<()> {
    let Erasing { op, permit, deleting_in, .. } = erasing;
    let is_since = |run: &RunRow| run.started_by >= from.started_by;
    for RunRow { id, authority, .. } in
        op.tx.all(RunRow::in_thread(from.thread_id))?.into_iter().filter(is_since)
    {
        let Some(SandboxRow { folder, patch_bytes, .. }) = op.tx.get(id)? else { continue };
        let holds_them = |patch: PatchRow| traces.mask.finds(&String::from_utf8_lossy(&patch.body));
        if deleting_in.is_some()
            && authority.principal != from.authority.principal
            && !op.tx.get(id)?.is_some_and(holds_them)
        {
            continue;
        }
        // The agent keeps its conversation there.
        op.with(permit).put(&SandboxRow { folder_erased: true, ..op.tx.require(folder)? })?;
        if patch_bytes.is_some() {
            op.with(permit).put(&PatchRow { id, body: REDACTED.into() })?;
        }
    }
    Ok(())
}

/// What a bot hands to a sandbox or a connector is shown in the thread where it was asked.
pub(super) fn erase_from_calls(erasing: &Erasing, thread: ThreadId, traces: &Traces) -> Result<()> {
    let mut threads = traces.side_threads().chain([thread]);
    threads.try_for_each(|thread| erase_calls_since(erasing, thread, traces.written, traces))
}

fn erase_calls_since(
    erasing: &Erasing,
    thread: ThreadId,
    since: Timestamp,
    traces: &Traces,
) -> Result<()> {
    for kind in [EntryKind::ToolCall, EntryKind::CallWaiting] {
        let (thread, kind, since) = (Some(thread), Some(kind), Some(since));
        erase_repeats(erasing, Scan { thread, kind, since, ..Scan::default() }, traces)?;
    }
    Ok(())
}

fn transcript(run: &RunRow) -> Scan {
    Scan { thread: Some(run.thread_id), after: Some(run.started_by.seq()), ..Scan::default() }
}

/// Erases the entries that hold the traces.
fn erase_repeats(erasing: &Erasing, scan: Scan, traces: &Traces) -> Result<()> {
    let repeats = |op: &Reading, scan: Scan, mask: &Mask| {
        let mut seqs = Vec::new();
        for stored in op.tx.entries(scan) {
            let stored = stored?;
            let payload = stored.payload()?;
            let (words, arguments) = (erasing::words(&payload), payload.fields.get("arguments"));
            let arguments = arguments.into_iter().flat_map(erasing::strings);
            let mut texts = words.iter().map(String::as_str).chain(arguments);
            seqs.extend(texts.any(|text| mask.finds(text)).then_some(stored.seq));
        }
        Ok::<_, Error>(seqs)
    };
    let (op, all, mask) = (erasing.op, scan.clone(), Arc::clone(&traces.mask));
    let name = Name::erasing(format!("repeats of {} in {scan:?}", traces.digest));
    let found =
        op.prepared(name, move |op| Ok((repeats(op, all, &mask)?, op.tx.head())), |_| Ok(true))?;
    let (earlier, seen) = &*found;
    let since = repeats(op, Scan { beyond: Some(*seen), ..scan }, &traces.mask)?;
    for seq in earlier.iter().chain(&since) {
        op.tx.entry_at(*seq)?.iter().try_for_each(|stored| erasing.entry(stored))?;
    }
    Ok(())
}

/// A local run's command, as its default title has it.
fn command_line(started: &Payload) -> Option<String> {
    let words =
        started.fields.get("command")?.as_array().filter(|_| started.str("task").is_none())?;
    Some(words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
}

/// Erases a run's last message and the handover that copies it, where they hold the traces or are
/// one of the `erased` texts.
pub(super) fn erase_report(
    erasing: &Erasing,
    run: &RunRow,
    traces: &Traces,
    erased: &[String],
) -> Result<()> {
    let tx = erasing.op.tx;
    let report = tx.require::<RunProgressRow>(run.id)?.report_seq;
    for seq in report.into_iter().chain(run.handover_seq.map(|first| first + 1)) {
        let stored = tx.entry_at(seq)?.ok_or(Error::NotFound)?;
        let is_copy =
            |text: &String| !text.is_empty() && (erased.contains(text) || traces.mask.finds(text));
        if erasing::words(&stored.payload()?).iter().any(is_copy) {
            erasing.entry(&stored)?;
            // A command's report is the end of its output.
            erase_repeats(
                erasing,
                Scan { kind: Some(EntryKind::Output), ..transcript(run) },
                traces,
            )?;
        }
    }
    Ok(())
}

/// A run's title is by default the beginning of its task.
fn erase_title(erasing: &Erasing, run: &RunRow, traces: &Traces, texts: &[String]) -> Result<()> {
    let Erasing { op, permit, .. } = erasing;
    let thread: ThreadRow = op.tx.require(run.thread_id)?;
    let plain = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let title = plain(&thread.title);
    let is_part =
        title.len() >= SHORTEST_SECRET && texts.iter().any(|text| plain(text).contains(&title));
    if !is_part && !traces.mask.finds(&thread.title) {
        return Ok(());
    }
    op.with(permit).put(&ThreadRow { title: REDACTED.into(), ..thread })?;
    for same in op.tx.all(RunRow::around(run.thread_id))? {
        let stored = op.tx.entry(same.started_by)?.ok_or(Error::NotFound)?;
        if let Some(Fact::ChildStarted { child_thread_id, .. }) = stored.payload()?.as_fact()
            && child_thread_id == run.thread_id
        {
            erasing.entry(&stored)?;
        }
    }
    Ok(())
}

pub fn redact_turn(op: &Writing, id: TurnId, Redaction { reason }: Redaction) -> Result<()> {
    let turn: TurnRow = op.find(id)?;
    let erasing = Erasing::begin(op, turn.thread_id, reason)?;
    if !turn.status.is_settled() {
        turns::stop(op, id, Nothing {})?;
    }
    for mut step in op.tx.all(TurnStepRow::of(id))? {
        for call in &mut step.calls {
            (call.arguments, call.result) = (REDACTED.into(), Some(REDACTED.into()));
        }
        op.with(&erasing.permit).put(&TurnStepRow { said: String::new(), ..step })?;
    }
    // Its sandbox calls are in the thread too, and their runs hold what they were given.
    let since =
        Scan { thread: Some(turn.thread_id), after: Some(turn.entry_id.seq()), ..Scan::default() };
    for kind in [EntryKind::ToolCall, EntryKind::CallWaiting, EntryKind::ChildStarted] {
        for stored in op.tx.entries(Scan { kind: Some(kind), ..since }) {
            let stored = stored?;
            let Entry { envelope, payload } = stored.parse()?;
            match payload.as_fact() {
                _ if envelope.stamp.via.id != id.to_string() => {}
                Some(Fact::ChildStarted { run_id, .. }) => {
                    erase_task(&erasing, &op.tx.require(run_id)?)?
                }
                _ if payload.fields.contains_key("arguments") => erasing.entry(&stored)?,
                _ => {}
            }
        }
    }
    erasing.record(Some(turn.thread_id), id)?;
    erasing.finish(None)
}

pub fn redact_rule_run(op: &Writing, id: RuleRunId, Redaction { reason }: Redaction) -> Result<()> {
    let erasing = Erasing::begin(op, WORKSPACE, reason)?;
    if !op.sees_all(&op.find::<RuleRunRow>(id)?.private_sources)? {
        return Err(Error::invalid(
            "this rule reads things that are private from you, so its run is not yours to redact",
        ));
    }
    rule_runs::cancel(op, id, Nothing {})?;
    let mut run: RuleRunRow = op.tx.require(id)?;
    run.firing.data.clear();
    for step in &mut run.steps {
        step.output = if step.output.is_null() { Value::Null } else { REDACTED.into() };
    }
    let errors = run.steps.iter_mut().flat_map(|step| &mut step.error).chain(&mut run.error);
    errors.for_each(|error| *error = REDACTED.into());
    op.with(&erasing.permit).put(&run)?;
    erasing.record(None, id)?;
    erasing.finish(None)
}
