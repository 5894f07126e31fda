//! A run's work: its folder, its set-up, its agent, and the patch that it leaves.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use byline_types::api::{Protocol, WORKSPACES};
use byline_types::entry::{EntryKind, Payload};
use byline_types::limits;
use byline_workspace::agents::sandboxes::launch::{self, Claim, Plan, Work};
use byline_workspace::{Caller, Workspaces};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;
use tokio_util::sync::CancellationToken;

use super::bubblewrap::{Sandbox, probe};
use super::disk::Footprint;
use super::gateway::Gateway;
use super::git::{self, Remote};
use super::host::Host;
use super::paths::{HOME, TOOLS, WORK};
use super::proxy::Proxy;
use super::{folders, patch, variables};
use crate::runner::{self, AgentTask, Failure, FailureClass, Outcome, TranscriptWriter};

/// For cloning and setting up, and again for making the patch and pushing it.
const SETUP_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const STATE: &str = "state.json";

pub(super) struct RunContext<'a> {
    pub workspaces: &'a Workspaces,
    pub system: &'a Caller,
    pub host: &'a Host,
    pub claim: &'a Claim,
    pub plan: &'a Plan,
    pub transcript: &'a TranscriptWriter,
    pub footprint: Footprint<'a>,
}

/// What a follow-up needs to know of its folder. It is kept where no sandbox sees it.
#[derive(Default, Serialize, Deserialize)]
struct FolderState {
    /// The repository's address, and the commit that was cloned.
    base: Option<(String, String)>,
    setup: Option<String>,
    session: Option<String>,
}

fn shell(script: &str, arguments: &[&str]) -> Vec<String> {
    ["/bin/sh", "-c", script, "sh"].iter().chain(arguments).map(|word| (*word).into()).collect()
}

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

    fn folder(&self) -> std::io::Result<PathBuf> {
        folders::of_run(&self.host.data, self.plan.folder)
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

    async fn prepare_and_run(&self) -> Result<(PathBuf, FolderState, Outcome), Failure> {
        let (folder, mut state) =
            within_setup_timeout("preparing the work folder", self.prepare()).await?;
        let outcome = self
            .run_agent(&folder, &mut state)
            .await
            .map_err(|error| Failure::new(FailureClass::Setup, format!("{error:#}")))?;
        Ok((folder, state, outcome))
    }

    async fn keep(
        &self,
        (folder, state, outcome): (PathBuf, FolderState, Outcome),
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
            self.keep_patch(&folder, &state, outcome.failure.is_none()).await
        };
        let kept = within_setup_timeout("keeping the patch", keeping).await;
        outcome.failure.map_or(kept, Err)
    }

    fn remote(&self) -> Option<Remote<'_>> {
        let credential = self.plan.git_credential.as_deref();
        self.plan
            .environment
            .repository
            .as_ref()
            .map(|repository| Remote { repository, credential })
    }

    /// A sandbox around a folder's `work`, and the scratch folder that must outlive it.
    fn sandbox(&self, folder: &Path) -> Result<(Sandbox, tempfile::TempDir)> {
        let (Host { program, data, .. }, environment) = (self.host, &self.plan.environment);
        let scratch = tempfile::tempdir_in(folders::runs(data)?)?;
        self.footprint.add(folder);
        self.footprint.add(scratch.path());
        let roots = &self.workspaces.settings().mount_roots;
        let sandbox = Sandbox::new(program, data, scratch.path(), environment.limits)?;
        let sandbox = environment
            .mounts
            .iter()
            .try_fold(sandbox, |sandbox, mount| sandbox.mount_allowed(mount, roots))?;
        Ok((
            sandbox
                .bind_writable(&folder.join("work"), WORK)
                .bind_writable(&folder.join("home"), HOME),
            scratch,
        ))
    }

    async fn prepare(&self) -> Result<(PathBuf, FolderState)> {
        let folder = self.folder()?;
        let url = self.remote().map(|remote| &remote.repository.url);
        let earlier = std::fs::read(folder.join(STATE))
            .ok()
            .and_then(|text| serde_json::from_slice::<FolderState>(&text).ok());
        if let Some(state) = earlier.filter(|state| state.base.as_ref().map(|(url, _)| url) == url)
        {
            let setups = folders::setups(&self.host.data)?;
            if state.setup.as_ref().is_none_or(|name| folders::touch(&setups.join(name)).is_ok()) {
                folders::touch(&folder)?;
                return Ok((folder, state));
            }
        }
        if self.plan.folder != self.claim.id {
            let text = "[byline: the earlier work folder is not here, so this run starts afresh]\n";
            self.transcript
                .post(Payload::of(EntryKind::Output).with("stream", "stderr").with("text", text))
                .await;
        }
        folders::remove(&folder).await?;
        ["work", "home"].iter().try_for_each(|part| std::fs::create_dir_all(folder.join(part)))?;
        let mut state = FolderState::default();
        if let Some(remote) = self.remote() {
            state.base = Some((
                remote.repository.url.clone(),
                remote.clone_into(&folder.join("work")).await?,
            ));
        }
        if let Some(script) = &self.plan.environment.setup {
            let ((id, revision), commit) =
                (self.plan.revision, state.base.as_ref().map_or("", |(_, commit)| commit));
            let name = format!("{id}-{revision}-{commit}");
            self.set_up(
                shell(git::SET_UP, &[script, commit]),
                &folder.join("work"),
                &folders::setups(&self.host.data)?.join(&name),
            )
            .await?;
            state.setup = Some(name);
        }
        std::fs::write(folder.join(STATE), serde_json::to_vec(&state)?)?;
        Ok((folder, state))
    }

    /// Replaces `work` with the set-up's result, which is made first if `cache` does not hold it.
    /// Other principals' runs will use that, so its sandbox has no token and no personal secret.
    async fn set_up(&self, command: Vec<String>, work: &Path, cache: &Path) -> Result<()> {
        if !cache.try_exists()? {
            let staging = tempfile::tempdir_in(folders::setups(&self.host.data)?)?;
            std::fs::rename(work, staging.path().join("work"))?;
            ["tools", "home"]
                .iter()
                .try_for_each(|part| std::fs::create_dir(staging.path().join(part)))?;
            let (sandbox, _scratch) = self.sandbox(staging.path())?;
            let _proxy = Proxy {
                allowed_hosts: self.plan.environment.allowed_hosts.clone(),
                ..Proxy::default()
            }
            .open(&sandbox.runtime_dir())?;
            let variables =
                [variables::common(&self.plan.environment), self.plan.shared_secrets.clone()]
                    .concat();
            let process = sandbox
                .bind_writable(&staging.path().join("tools"), TOOLS)
                .start(&command, &variables)?;
            let outcome = runner::drive(
                process,
                &AgentTask::default(),
                self.transcript,
                &CancellationToken::new(),
            )
            .await?;
            if let Some(failure) = outcome.failure {
                bail!("the set-up failed: {}", failure.message);
            }
            // It may have ended between two looks, and once it is shared it counts for no run.
            if let Some(cause) = self.footprint.excess().await? {
                bail!("{cause}, so its set-up was not kept");
            }
            folders::remove(&staging.path().join("home")).await?;
            // Another run may have finished the same set-up first.
            std::fs::rename(staging.path(), cache)
                .or_else(|error| if cache.exists() { Ok(()) } else { Err(error) })?;
        }
        folders::touch(cache)?;
        folders::remove(work).await?;
        folders::copy(&cache.join("work"), work).await
    }

    fn sandbox_with_tools(
        &self,
        folder: &Path,
        state: &FolderState,
    ) -> Result<(Sandbox, tempfile::TempDir)> {
        let ((sandbox, scratch), setups) =
            (self.sandbox(folder)?, folders::setups(&self.host.data)?);
        Ok((
            state.setup.iter().fold(sandbox, |sandbox, name| {
                sandbox.bind_read_only(&setups.join(name).join("tools"), TOOLS)
            }),
            scratch,
        ))
    }

    async fn run_agent(&self, folder: &Path, state: &mut FolderState) -> Result<Outcome> {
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
            ..AgentTask::default()
        };
        let mut started = Payload::of(EntryKind::CodingSessionStarted)
            .with("environment", environment.name.as_str());
        let mut words = match &self.plan.work {
            Work::Task(task) => {
                (agent_task.protocol, agent_task.task) = (environment.agent.protocol, task.clone());
                started = started
                    .with("command", environment.agent.command.clone())
                    .with("task", task.as_str());
                environment.agent.command.clone()
            }
            Work::Script(script) => {
                variables.extend(script.variables.clone());
                started = started
                    .with("command", (!self.plan.is_private).then_some(script.text.as_str()));
                shell(&script.text, &[])
            }
        };
        if agent_task.protocol == Protocol::Pi {
            let (flags, more) =
                variables::for_pi(&sandbox.runtime_dir(), model.as_ref(), self.plan.folder)?;
            words.extend(flags);
            variables.extend(more);
        }
        self.transcript.post(started).await;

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
            std::fs::write(folder.join(STATE), serde_json::to_vec(state)?)?;
        }
        Ok(outcome)
    }

    async fn keep_patch(
        &self,
        folder: &Path,
        state: &FolderState,
        has_completed: bool,
    ) -> Result<()> {
        let Some((remote, (_, base))) = self.remote().zip(state.base.as_ref()) else {
            return Ok(());
        };
        let (sandbox, scratch) = self.sandbox_with_tools(folder, state)?;
        let (mut process, pipes) = sandbox
            .start(&shell(git::PATCH, &[base]), &variables::common(&self.plan.environment))?;
        let (mut patch, mut said) = (Vec::new(), Vec::new());
        tokio::try_join!(
            async {
                pipes.stdout.take(limits::ARTIFACT_BYTES as u64 + 1).read_to_end(&mut patch).await
            },
            async { pipes.stderr.take(limits::ENTRY_BYTES as u64).read_to_end(&mut said).await },
        )?;
        ensure!(
            patch.len() <= limits::ARTIFACT_BYTES,
            "the patch is over 8 MiB; list what is built or fetched in .gitignore"
        );
        ensure!(
            process.wait().await?.success(),
            "the patch cannot be made: {}",
            String::from_utf8_lossy(&said).trim()
        );
        if patch.is_empty() {
            return Ok(());
        }

        // This is also the last look at whether the run was stopped, before anything leaves.
        let mask = self.workspaces.read(&self.claim.as_run, launch::check).await?;
        let id = self.claim.id;
        let (branch, credit) = (format!("byline/{id}"), &self.plan.credit);
        let push = (remote.repository.push && has_completed).then_some((&*branch, credit));
        let pushed = patch::deliver(&remote, scratch.path(), (base, &mut patch), &mask, push).await;
        let branch = Some(branch).filter(|_| matches!(pushed, Ok(true)));
        self.workspaces
            .write(self.system, move |op| launch::keep_patch(op, id, patch, branch))
            .await?;
        pushed.map(drop)
    }
}
