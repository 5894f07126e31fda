//! Runs: a child thread, a token that writes only there, and a token that reports the end.

use byline_access::{Cascade, ReadAction, WritePermit};
use byline_core::authority::Authority;
use byline_core::batch::Meaning;
use byline_store::Query;
use byline_store::tables::{CredentialRow, RunProgressRow, RunRow, SandboxRow, ThreadRow};
use byline_types::api::{
    NewRun, Nothing, Page, Paging, PatchInfo, Run, RunKind, RunStatus, TokenCount,
};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::{EntryId, RunId, Seq};
use byline_types::{Invalid, limits};

use crate::agents::usage;
use crate::conversation::threads;
use crate::kernel::caller::Origin;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Caller, Reading, Result, Writing};
use crate::people::keys;

/// Makes a run and its thread, with the caller as its agent.
pub(crate) fn open(
    op: &Writing,
    permit: &WritePermit,
    new: &NewRun,
    authority: Authority,
) -> Result<RunRow> {
    let parent: ThreadRow = op.find(new.parent_thread_id)?;
    let channel = parent.beside().map(|id| op.tx.require::<ThreadRow>(id)).transpose()?;
    let ancestors = [parent.ancestors, vec![parent.id]].concat();
    if ancestors.len() > limits::DEPTH as usize {
        return Err(
            Invalid::new("too_deep", format!("runs nest at most {} deep", limits::DEPTH)).into()
        );
    }

    let id = fresh_id();
    let child = ThreadRow {
        private: parent.private,
        suggest: parent.suggest || channel.is_some_and(|channel| channel.suggest),
        ancestors,
        run_id: Some(id),
        ..threads::new_row(op, &new.title)?
    };
    let started =
        Fact::ChildStarted { child_thread_id: child.id, run_id: id, title: child.title.clone() };
    let row = RunRow {
        id,
        kind: new.kind,
        status: if new.kind == RunKind::Sandbox { RunStatus::Queued } else { RunStatus::Running },
        thread_id: child.id,
        parent_thread_id: parent.id,
        agent_id: op.author(),
        authority,
        started_by: op.announce(permit, parent.id, started)?,
        created_at: op.now(),
        handover_seq: None,
    };
    op.with(&permit.cascade(Cascade::RunStarted)?).insert(&child)?;
    let writer = op.with(permit);
    writer.insert(&row)?;
    writer.insert(&RunProgressRow { id, heard_at: Some(op.now()), report_seq: None })?;
    Ok(row)
}

pub(crate) fn issue_token(
    op: &Writing,
    permit: &WritePermit,
    run: &RunRow,
    kind: ViaKind,
) -> Result<(String, Caller)> {
    let (credential, secret) = keys::mint(op, kind, run.agent_id);
    let holder = op.caller.becoming(Origin::Credential(credential.id), None);
    op.with(permit).insert(&CredentialRow { run_id: Some(run.id), ..credential })?;
    Ok((secret, holder))
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Run>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    op.page(Query::every(), &paging, |row: RunRow| {
        op.may(ReadAction::Open, row.thread_id)?.then(|| show(op, row)).transpose()
    })
}

pub fn list_unfinished(op: &Reading, (): (), paging: Paging) -> Result<Page<Run>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    op.page(RunRow::unsettled(), &paging, |row| {
        let is_shown = !row.status.is_final() && op.may(ReadAction::Open, row.thread_id)?;
        is_shown.then(|| show(op, row)).transpose()
    })
}

pub fn get(op: &Reading, id: RunId, _: Nothing) -> Result<Run> {
    let row: RunRow = op.find(id)?;
    op.authorize(ReadAction::Open, row.thread_id)?;
    show(op, row)
}

/// Ends a run, and so its token. Only Byline can write its handover, so the reconciler does that.
pub(crate) fn stop(
    op: &Writing,
    permit: &WritePermit,
    run: RunRow,
    reason: &str,
) -> Result<RunRow> {
    if run.status.is_final() {
        return Ok(run);
    }
    let run = RunRow { status: RunStatus::Cancelled, ..run };
    op.with(permit).put(&run)?;
    op.with(permit).put(&RunProgressRow { heard_at: None, ..op.tx.require(run.id)? })?;
    op.announce(
        permit,
        run.thread_id,
        Fact::RunCancelled { run_id: run.id, reason: reason.into() },
    )?;
    Ok(run)
}

/// The run whose token of this kind the caller holds.
pub(crate) fn of_token(op: &Reading, kind: ViaKind) -> Result<Option<RunRow>> {
    let via = &op.subject.stamp().via;
    if via.kind != kind {
        return Ok(None);
    }
    Ok(Some(op.tx.require(via.id.parse()?)?))
}

/// What an append says about a run. Only an append with the run's own token says anything.
pub(crate) struct Evidence {
    run: RunRow,
    status: RunStatus,
    progress: RunProgressRow,
    reported: TokenCount,
}

impl Evidence {
    pub(crate) fn of_caller(op: &Reading) -> Result<Option<Self>> {
        let Some(run) = of_token(op, ViaKind::Run)? else { return Ok(None) };
        let progress = RunProgressRow { heard_at: Some(op.now()), ..op.tx.require(run.id)? };
        Ok(Some(Self { status: run.status, run, progress, reported: TokenCount::default() }))
    }

    pub(crate) fn cause(&self) -> EntryId {
        self.run.started_by
    }

    pub(crate) fn take_in(&mut self, seq: Seq, meaning: Meaning) {
        match meaning {
            Meaning::Chat { .. } => self.progress.report_seq = Some(seq),
            Meaning::Assistant { has_text, usage } => {
                self.progress.report_seq = has_text.then_some(seq).or(self.progress.report_seq);
                self.reported.input_tokens += i64::from(usage.input);
                self.reported.output_tokens += i64::from(usage.output);
            }
            // In a sandbox run, only the runner's word counts.
            Meaning::Status(status)
                if self.run.kind == RunKind::Local && !self.status.is_final() =>
            {
                self.status = status
            }
            Meaning::Status(_) | Meaning::Other => {}
        }
    }

    pub(crate) fn save(self, op: &Writing, permit: &WritePermit) -> Result<()> {
        op.with(permit).put(&self.progress)?;
        // Admins read these figures, and in a private thread a model would be choosing them.
        let is_hosted = self.run.agent_id != self.run.authority.principal;
        if self.reported != TokenCount::default()
            && !(is_hosted && op.tx.require::<ThreadRow>(self.run.thread_id)?.private)
        {
            usage::add(op, permit, (op.author(), op.principal().id, self.run.thread_id), |day| {
                day.reported_input += self.reported.input_tokens;
                day.reported_output += self.reported.output_tokens;
            })?;
        }
        if self.status != self.run.status {
            op.with(permit).put(&RunRow { status: self.status, ..self.run })?;
        }
        Ok(())
    }
}

pub(crate) fn show(op: &Reading, row: RunRow) -> Result<Run> {
    let sandbox = op.tx.get::<SandboxRow>(row.id)?;
    let patch = sandbox.as_ref().and_then(|sandbox| {
        Some(PatchInfo {
            bytes: sandbox.patch_bytes? as usize,
            branch: sandbox.branch.clone(),
            pull_request: sandbox.pull_request.clone(),
        })
    });
    Ok(Run {
        environment: sandbox.map(|sandbox| sandbox.environment),
        patch,
        id: row.id,
        kind: row.kind,
        status: row.status,
        thread_id: row.thread_id,
        parent_thread_id: row.parent_thread_id,
        agent_id: row.agent_id,
        principal_id: row.authority.principal,
        created_at: row.created_at,
        handed_over: row.handover_seq.is_some(),
        token: None,
        handover_token: None,
        stuck_after_seconds: None,
    })
}
