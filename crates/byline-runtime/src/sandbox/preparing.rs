//! A run's work folder: a fresh clone with its set-up, or the last run's folder brought up to its branch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use byline_core::branch;
use byline_workspace::agents::sandboxes::history;
use tokio_util::sync::CancellationToken;

use super::context::{FolderState, RunContext, pushed_patch};
use super::git::Remote;
use super::paths::{HOME, TOOLS};
use super::proxy::Proxy;
use super::scripts::{self, shell};
use super::{folders, variables};
use crate::runner::{self, AgentTask};

pub(super) struct Prepared {
    pub folder: PathBuf,
    pub state: FolderState,
    /// Whether the agent finds its earlier conversation there.
    pub has_home: bool,
}

impl RunContext<'_> {
    pub(super) async fn prepare(&self) -> Result<Prepared> {
        let (folder, remote) = (self.folder()?, self.remote());
        let (url, setups) = (
            remote.as_ref().map(|remote| &remote.repository.url),
            folders::setups(&self.host.data)?,
        );
        let earlier = FolderState::load(&folder).filter(|state| {
            state.base.as_ref().map(|(url, _)| url) == url
                && state
                    .setup
                    .as_ref()
                    .is_none_or(|name| folders::touch(&setups.join(name)).is_ok())
        });
        let (branch, has_home) = (self.branch_to_continue().await?, earlier.is_some());
        let mut state = FolderState::default();
        if let Some(mut earlier) = earlier {
            folders::touch(&folder)?;
            if !earlier.needs_clone {
                if self.bring_up_to_date(&folder, &mut earlier, branch.as_ref()).await.is_ok() {
                    return Ok(Prepared { folder, state: earlier, has_home });
                }
                self.set_aside(&folder, &mut earlier).await?;
            }
            folders::remove(&folder.join("work")).await?;
            state.session = earlier.session;
        } else {
            if self.plan.folder != self.claim.id {
                self.remark("the earlier work folder is not here, so this run starts afresh").await;
            }
            folders::remove(&folder).await?;
        }
        ["work", "home"].iter().try_for_each(|part| std::fs::create_dir_all(folder.join(part)))?;
        state.branch = branch.map(|(name, _)| name);
        self.fill(&folder, &mut state).await?;
        state.save(&folder)?;
        Ok(Prepared { folder, state, has_home })
    }

    async fn set_aside(&self, folder: &Path, state: &mut FolderState) -> Result<()> {
        let aside = format!("earlier-work-{}", self.claim.id);
        std::fs::rename(folder.join("work"), folder.join("home").join(&aside))?;
        let _ = std::fs::remove_file(pushed_patch(folder));
        state.needs_clone = true;
        state.save(folder)?;
        self.remark(&format!(
            "the earlier files do not fit the branch as it is now, so this run starts from a fresh \
             clone, and they are in {HOME}/{aside}"
        ))
        .await;
        Ok(())
    }

    /// The thread's branch and its head, if the repository has it.
    async fn branch_to_continue(&self) -> Result<Option<(String, String)>> {
        let history = &self.plan.history;
        let Some(remote) = self.remote().filter(|remote| remote.repository.push) else {
            return Ok(None);
        };
        let is_allowed = |name: &&String| {
            remote.repository.push_to.iter().any(|pattern| branch::matches(pattern, name))
        };
        let own = history.is_follow_up.then_some(&history.own_branch);
        let names: Vec<_> =
            own.into_iter().chain(history.reference.as_ref().filter(is_allowed)).collect();
        if names.is_empty() {
            return Ok(None);
        }
        let mut branches = remote.heads().await?.branches;
        Ok(names.into_iter().find_map(|name| branches.remove_entry(name)))
    }

    /// Gives a folder the commits that its branch has gained, its own last push among them.
    async fn bring_up_to_date(
        &self,
        folder: &Path,
        state: &mut FolderState,
        branch: Option<&(String, String)>,
    ) -> Result<()> {
        let Some((remote, (url, base))) = self.remote().zip(state.base.clone()) else {
            return Ok(());
        };
        let (name, head) = match branch {
            Some(branch) => branch,
            None if state.branch.is_some() && remote.repository.push => bail!("the branch is gone"),
            None => return Ok(()),
        };
        let (pushed, mut head) = (pushed_patch(folder), head.clone());
        if head != base || pushed.metadata().is_ok_and(|patch| patch.len() > 0) {
            let scratch = self.scratch()?;
            let [clone, bundle] = ["clone", "bundle"].map(|name| scratch.path().join(name));
            head = remote.clone_into(&clone, Some(name)).await?;
            remote.bundle(&clone, &base, &bundle).await?;
            std::fs::File::options().append(true).create(true).open(&pushed)?;
            let given = [("commits.bundle", &*bundle), ("pushed.patch", &*pushed)];
            self.run_script((folder, state), (scripts::ADVANCE, &[&base, &head]), &given).await?;
            std::fs::remove_file(pushed)?;
        }
        (state.base, state.branch) = (Some((url, head)), Some(name.clone()));
        state.save(folder)
    }

    /// Clones into an empty work folder, and sets it up.
    async fn fill(&self, folder: &Path, state: &mut FolderState) -> Result<()> {
        let (work, remote) = (folder.join("work"), self.remote());
        if let Some(remote) = &remote {
            let commit = remote.clone_into(&work, state.branch.as_deref()).await?;
            state.base = Some((remote.repository.url.clone(), commit));
        }
        if let Some(script) = &self.plan.environment.setup {
            let (id, revision) = self.plan.revision;
            let commit = state.base.as_ref().map_or("", |(_, commit)| commit);
            let name = format!("{id}.{revision}.{commit}");
            let cache = folders::setups(&self.host.data)?.join(&name);
            self.set_up(shell(scripts::NOTE_SET_UP, &[script, commit]), &work, &cache).await?;
            state.setup = Some(name);
        }
        match remote {
            Some(Remote { repository, .. }) if !repository.push => {
                self.apply_last_patch(folder, state).await
            }
            _ => Ok(()),
        }
    }

    /// With no branch, the thread's work so far is in its last patch, which all its readers can take.
    async fn apply_last_patch(&self, folder: &Path, state: &FolderState) -> Result<()> {
        let Some(id) = self.plan.history.last_patch else { return Ok(()) };
        let patch = self.workspaces.read(self.system, move |op| history::patch(op, id)).await?;
        let scratch = self.scratch()?;
        let file = scratch.path().join("patch");
        let applying = async {
            tokio::fs::write(&file, patch.context("it has been redacted")?).await?;
            self.run_script((folder, state), (scripts::APPLY, &[]), &[("earlier.patch", &file)])
                .await
        };
        if let Err(error) = applying.await {
            self.remark(&format!("this run starts without the last run's patch: {error}")).await;
        }
        Ok(())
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
            let sandbox = sandbox.bind_writable(&staging.path().join("tools"), TOOLS);
            let process = sandbox.start(&command, &variables)?;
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
}
