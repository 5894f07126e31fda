//! What each stage of a run's work has at hand, and the sandboxes that they start.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use byline_types::entry::{EntryKind, Payload};
use byline_types::limits;
use byline_workspace::agents::sandboxes::launch::{Claim, Plan};
use byline_workspace::{Caller, Workspaces};
use serde::{Deserialize, Serialize};
use tokio::io::AsyncReadExt;

use super::bubblewrap::Sandbox;
use super::disk::Footprint;
use super::git::Remote;
use super::host::Host;
use super::paths::{HOME, TOOLS, WORK};
use super::scripts::shell;
use super::{folders, variables};
use crate::runner::{SteeringQueue, TranscriptWriter};

const STATE: &str = "state.json";
/// What a script may print: a patch, and a commit's message.
const PRINTED_BYTES: usize = limits::ARTIFACT_BYTES + 16 * 1024;

pub(super) struct RunContext<'a> {
    pub workspaces: &'a Workspaces,
    pub system: &'a Caller,
    pub host: &'a Host,
    pub claim: &'a Claim,
    pub plan: &'a Plan,
    pub transcript: &'a TranscriptWriter,
    pub steering: &'a SteeringQueue,
    pub footprint: Footprint<'a>,
}

/// What a follow-up needs to know of its folder. It is kept where no sandbox sees it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct FolderState {
    /// The repository's address, and the commit that the folder's changes are against.
    pub base: Option<(String, String)>,
    /// The thread's branch, once the folder has been taken from it or pushed to it.
    pub branch: Option<String>,
    pub setup: Option<String>,
    pub session: Option<String>,
    /// Its files have been set aside, and no fresh clone has taken their place yet.
    #[serde(default)]
    pub needs_clone: bool,
}

impl FolderState {
    pub(super) fn load(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(STATE)).ok()?).ok()
    }

    pub(super) fn save(&self, folder: &Path) -> Result<()> {
        Ok(std::fs::write(folder.join(STATE), serde_json::to_vec(self)?)?)
    }
}

/// Beside the state: what of the folder's changes has been pushed.
pub(super) fn pushed_patch(folder: &Path) -> PathBuf {
    folder.join("pushed.patch")
}

impl RunContext<'_> {
    pub(super) fn folder(&self) -> std::io::Result<PathBuf> {
        folders::of_run(&self.host.data, self.plan.folder)
    }

    pub(super) fn remote(&self) -> Option<Remote<'_>> {
        let (repository, credential) =
            (self.plan.environment.repository.as_ref()?, self.plan.git_credential.as_deref());
        let reference = self.plan.history.reference.as_deref().or(repository.reference.as_deref());
        Some(Remote { repository, reference, credential })
    }

    /// Tells the run's thread something in Byline's own voice.
    pub(super) async fn remark(&self, text: &str) {
        let output = Payload::of(EntryKind::Output).with("stream", "stderr");
        self.transcript.post(output.with("text", format!("[byline: {text}]\n"))).await;
    }

    /// A folder that is removed when it is dropped, and counts against the run's disk until then.
    pub(super) fn scratch(&self) -> Result<tempfile::TempDir> {
        let scratch = tempfile::tempdir_in(folders::runs(&self.host.data)?)?;
        self.footprint.add(scratch.path());
        Ok(scratch)
    }

    /// A sandbox around a folder's `work`, and the scratch folder that must outlive it.
    pub(super) fn sandbox(&self, folder: &Path) -> Result<(Sandbox, tempfile::TempDir)> {
        let (Host { program, data, cgroups, .. }, environment) =
            (self.host, &self.plan.environment);
        let (scratch, roots) = (self.scratch()?, &self.workspaces.settings().mount_roots);
        self.footprint.add(folder);
        let mut sandbox = Sandbox::new(program, data, scratch.path(), environment.limits)?
            .within(cgroups.as_ref())?;
        for mount in &environment.mounts {
            sandbox = sandbox.mount_allowed(mount, roots)?;
        }
        let sandbox = sandbox.bind_writable(&folder.join("work"), WORK);
        Ok((sandbox.bind_writable(&folder.join("home"), HOME), scratch))
    }

    pub(super) fn sandbox_with_tools(
        &self,
        folder: &Path,
        state: &FolderState,
    ) -> Result<(Sandbox, tempfile::TempDir)> {
        let ((mut sandbox, scratch), setups) =
            (self.sandbox(folder)?, folders::setups(&self.host.data)?);
        if let Some(name) = &state.setup {
            sandbox = sandbox.bind_read_only(&setups.join(name).join("tools"), TOOLS);
        }
        Ok((sandbox, scratch))
    }

    /// Runs one of Byline's scripts with no secret and no network, and gives what it prints. The
    /// files `given` are put in its runtime folder.
    pub(super) async fn run_script(
        &self,
        (folder, state): (&Path, &FolderState),
        (script, arguments): (&str, &[&str]),
        given: &[(&str, &Path)],
    ) -> Result<Vec<u8>> {
        let (sandbox, _scratch) = self.sandbox_with_tools(folder, state)?;
        for (name, file) in given {
            tokio::fs::copy(file, sandbox.runtime_dir().join(name)).await?;
        }
        let variables = variables::common(&self.plan.environment);
        let (mut process, pipes) = sandbox.start(&shell(script, arguments), &variables)?;
        let (mut printed, mut said) = (Vec::new(), Vec::new());
        tokio::try_join!(
            async { pipes.stdout.take(PRINTED_BYTES as u64 + 1).read_to_end(&mut printed).await },
            async { pipes.stderr.take(limits::ENTRY_BYTES as u64).read_to_end(&mut said).await },
        )?;
        let is_cut = printed.len() > PRINTED_BYTES;
        ensure!(
            is_cut || process.wait().await?.success(),
            "{}",
            String::from_utf8_lossy(&said).trim()
        );
        Ok(printed)
    }
}
