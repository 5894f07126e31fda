//! A run's work, in order: its folder, its agent, and what it leaves behind.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use byline_types::api::{Protocol, WORKSPACES};
use byline_types::entry::{EntryKind, Payload};
use byline_workspace::agents::sandboxes::launch::{self, Plan, Work};
use tokio_util::sync::CancellationToken;

use super::bubblewrap::probe;
use super::context::RunContext;
use super::gateway::Gateway;
use super::paths::WORK;
use super::preparing::Prepared;
use super::proxy::Proxy;
use super::scripts::shell;
use super::{folders, variables};
use crate::runner::{self, AgentTask, Failure, FailureClass, Outcome};

/// For cloning and setting up, and again for making the patch and pushing it.
const SETUP_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const COMMITTING: &str = "When you have finished, commit your change with a message that says what \
                          it does and why. Do not push: that is done for you.";

async fn within_setup_timeout<T>(
    what: &str,
    work: impl Future<Output = Result<T>>,
) -> Result<T, Failure> {
    match tokio::time::timeout(SETUP_TIMEOUT, work).await {
        Ok(done) => {
            done.map_err(|error| Failure::from_message(&format!("{error:#}"), FailureClass::Setup))
        }
        Err(_) => {
            Err(Failure::new(FailureClass::Timeout, format!("{what} took more than 15 minutes")))
        }
    }
}

impl RunContext<'_> {
    pub(super) async fn work(&self) -> Option<Failure> {
        let mut failure = self.within_disk().await.unwrap_or_else(|error| {
            Some(Failure::new(FailureClass::Setup, format!("the disk cannot be watched: {error}")))
        });
        // A sandbox that never started looks like a command that failed.
        if failure.as_ref().is_some_and(|failure| failure.message.contains("bwrap: "))
            && let Err(cause) = probe(&self.host.program, &self.host.data).await
        {
            failure = Some(Failure::new(FailureClass::Setup, cause.to_string()));
        }
        match failure {
            Some(Failure { class: FailureClass::Exit, code: Some(code), .. })
                if self.plan.is_private =>
            {
                Some(Failure {
                    code: Some(code),
                    ..Failure::new(FailureClass::Exit, "the command failed")
                })
            }
            failure => failure,
        }
    }

    /// A run that takes too much of the disk fails, whatever else became of it, and its files go.
    async fn within_disk(&self) -> std::io::Result<Option<Failure>> {
        self.footprint.add(&self.folder()?);
        if let Some(cause) = self.footprint.admit().await? {
            return Ok(Some(Failure::new(FailureClass::Setup, cause)));
        }
        let ended = tokio::select! {
            ended = self.prepare_and_run() => Ok(ended),
            cause = self.footprint.watch() => Err(cause?),
        };
        let cause = match ended {
            Ok(ended) => match self.footprint.excess().await? {
                Some(cause) => cause,
                None => tokio::select! {
                    kept = async { self.keep(ended?).await } => return Ok(kept.err()),
                    cause = self.footprint.watch() => cause?,
                },
            },
            Err(cause) => cause,
        };
        self.footprint.free().await;
        Ok(Some(Failure::new(FailureClass::Exit, format!("{cause}, so its files were removed"))))
    }

    async fn prepare_and_run(&self) -> Result<(Prepared, Outcome), Failure> {
        self.transcript.post(self.opening_entry()).await;
        let mut prepared =
            within_setup_timeout("preparing the work folder", self.prepare()).await?;
        let outcome = self.run_agent(&mut prepared).await;
        Ok((
            prepared,
            outcome.map_err(|error| Failure::new(FailureClass::Setup, format!("{error:#}")))?,
        ))
    }

    fn opening_entry(&self) -> Payload {
        let Plan { environment, work, is_private, history, .. } = self.plan;
        let mut entry = Payload::of(EntryKind::CodingSessionStarted)
            .with("environment", environment.name.as_str());
        entry
            .fields
            .extend(history.reference.iter().map(|name| ("ref".into(), name.as_str().into())));
        match work {
            Work::Task(task) => {
                entry.with("command", environment.agent.command.clone()).with("task", task.as_str())
            }
            Work::Script(script) => {
                entry.with("command", (!is_private).then_some(script.text.as_str()))
            }
        }
    }

    /// A task as a model is to read it. A plain command may run its task, so it gets that alone.
    fn briefing(&self, task: &str, has_home: bool) -> String {
        let Plan { environment, history, .. } = self.plan;
        if environment.agent.protocol == Protocol::Command {
            return task.into();
        }
        let earlier = history.first_task.as_ref().filter(|_| !has_home).map(|first| {
            format!("This continues earlier work, which was asked for in these words:\n\n{first}\n\nWhat is asked now:")
        });
        let pushes = environment.repository.as_ref().is_some_and(|repository| repository.push);
        let parts = [earlier.as_deref(), Some(task), pushes.then_some(COMMITTING)];
        parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    async fn keep(
        &self,
        (Prepared { folder, state, .. }, outcome): (Prepared, Outcome),
    ) -> Result<(), Failure> {
        let keeping = async {
            if self.plan.is_private {
                let (id, output) = (self.claim.id, format!("{}{}", outcome.stdout, outcome.stderr));
                self.workspaces
                    .write(self.system, move |op| launch::keep_output(op, id, &output))
                    .await?;
                return Ok(folders::remove(&folder).await?);
            }
            if let Some(report) = outcome.report() {
                self.transcript.post(report).await;
            }
            self.keep_change(&folder, state, &outcome).await
        };
        let kept = within_setup_timeout("keeping the patch", keeping).await;
        outcome.failure.map_or(kept, Err)
    }

    async fn run_agent(
        &self,
        Prepared { folder, state, has_home }: &mut Prepared,
    ) -> Result<Outcome> {
        let (Plan { environment, model, .. }, claim) = (self.plan, self.claim);
        let (sandbox, _scratch) = self.sandbox_with_tools(folder, state)?;
        let mut variables = [
            variables::common(environment),
            self.plan.secrets.clone(),
            variables::of_run(self.system.slug(), claim.thread, &claim.token),
            model.iter().flat_map(|model| variables::of_model(model, &claim.token)).collect(),
        ]
        .concat();
        let mut agent_task = AgentTask {
            folder: WORK.into(),
            session: state.session.clone(),
            steering: Some(self.steering),
            ..AgentTask::default()
        };
        let mut words = match &self.plan.work {
            Work::Task(task) => {
                agent_task.protocol = environment.agent.protocol;
                agent_task.task = self.briefing(task, *has_home);
                environment.agent.command.clone()
            }
            Work::Script(script) => {
                variables.extend(script.variables.clone());
                shell(&script.text, &[])
            }
        };
        if agent_task.protocol == Protocol::Pi {
            let (flags, more) =
                variables::for_pi(&sandbox.runtime_dir(), model.as_ref(), self.plan.folder)?;
            words.extend(flags);
            variables.extend(more);
        }

        let callers = [self.system.clone(), claim.as_run.clone()];
        let gateway = model.clone().map(|model| {
            Arc::new(Gateway::new(
                self.workspaces.clone(),
                callers,
                claim.id,
                model,
                self.plan.is_sealed,
            ))
        });
        let thread = (
            self.host.api.clone(),
            format!("{WORKSPACES}/{}/", self.system.slug()),
            claim.token.clone(),
        );
        let proxy = Proxy {
            thread: Some(thread),
            gateway: gateway.clone(),
            allowed_hosts: environment.allowed_hosts.clone(),
        };
        let proxy = proxy.open(&sandbox.runtime_dir())?;
        let (seconds, halt) = (environment.limits.seconds, CancellationToken::new());
        let _timer = tokio_util::task::AbortOnDropHandle::new(tokio::spawn({
            let (clock, halt) = (self.workspaces.clock().clone(), halt.clone());
            async move {
                clock.sleep(Duration::from_secs(seconds.into())).await;
                halt.cancel();
            }
        }));
        let mut outcome =
            runner::drive(sandbox.start(&words, &variables)?, &agent_task, self.transcript, &halt)
                .await?;
        drop(proxy);

        // The gateway knows the cause better than the agent's prose, and some agents hide it.
        if let Some(gateway) = gateway
            && let Some(cause) =
                gateway.close().await.filter(|cause| cause.class != FailureClass::Exit)
            && (outcome.failure.is_some() || agent_task.protocol != Protocol::Command)
        {
            outcome.failure = Some(cause);
        }
        if outcome.failure.is_some() && sandbox.ran_out_of_processes() {
            let limit = environment.limits.processes;
            let cause = format!("the sandbox went over its limit of {limit} processes");
            outcome.failure = Some(Failure::new(FailureClass::Exit, cause));
        }
        if sandbox.ran_out_of_memory() {
            let cause = format!(
                "the sandbox went over its limit of {} MiB of memory",
                environment.limits.memory_mib
            );
            outcome.failure = Some(Failure::new(FailureClass::Exit, cause));
        }
        if halt.is_cancelled() {
            outcome.failure = Some(Failure::new(
                FailureClass::Timeout,
                format!(
                    "the run reached its limit of {seconds} second{}",
                    if seconds == 1 { "" } else { "s" }
                ),
            ));
        }
        if outcome.session.is_some() {
            state.session.clone_from(&outcome.session);
            state.save(folder)?;
        }
        Ok(outcome)
    }
}
