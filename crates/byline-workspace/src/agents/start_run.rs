//! Starting a run: a local one, whose tokens its caller is given, or one in a sandbox.

use byline_access::WriteAction;
use byline_store::tables::SandboxJob;
use byline_types::api::{NewRun, Run, RunKind, Tool};
use byline_types::entry::ViaKind;

use crate::agents::sandboxes::{self, SandboxRequest};
use crate::agents::{runs, tools};
use crate::kernel::{Error, Result, Writing};

pub fn start(op: &Writing, (): (), new: NewRun) -> Result<Run> {
    let authority = op.subject.authority().clone();
    if let (RunKind::Sandbox, Some(task)) = (new.kind, new.task.clone()) {
        op.visible(new.parent_thread_id)?;
        tools::authorize(op, Tool::DelegateTask)?;
        let request = SandboxRequest::new(SandboxJob::Task(task), authority);
        return runs::show(op, sandboxes::request(op, new, request)?);
    }
    let permit = op.authorize(WriteAction::StartRun, new.parent_thread_id)?;
    if new.kind != RunKind::Local
        || new.environment.is_some()
        || new.task.is_some()
        || new.reference.is_some()
    {
        return Err(Error::invalid(
            r#"kind must be "local", or "sandbox" with an environment and a task"#,
        ));
    }
    let row = runs::open(op, &permit, &new, authority)?;
    let [token, handover_token] =
        [ViaKind::Run, ViaKind::Handover].map(|kind| runs::issue_token(op, &permit, &row, kind));
    let stuck_after_seconds = Some(op.shared.settings.stuck_after.as_secs());
    let run = Run { stuck_after_seconds, ..runs::show(op, row)? };
    op.repeat_as(&run)?;
    Ok(Run { token: Some(token?.0), handover_token: Some(handover_token?.0), ..run })
}
