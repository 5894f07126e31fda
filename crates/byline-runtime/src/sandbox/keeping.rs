//! What a run leaves behind: its patch, a commit on its thread's branch, and a pull request.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use byline_core::mask::Mask;
use byline_types::limits;
use byline_workspace::agents::sandboxes::launch::{self, Change, Work};

use super::commit_message::CommitMessage;
use super::context::{FolderState, RunContext, pushed_patch};
use super::forge::{PullRequest, PullRequests};
use super::git::Remote;
use super::patch::{self, Push};
use super::scripts;
use crate::runner::Outcome;

impl RunContext<'_> {
    pub(super) async fn keep_change(
        &self,
        folder: &Path,
        mut state: FolderState,
        outcome: &Outcome,
    ) -> Result<()> {
        let Some((remote, (_, base))) = self.remote().zip(state.base.clone()) else {
            return Ok(());
        };
        let arguments = [base.as_str()];
        let making = self.run_script((folder, &state), (scripts::MAKE_PATCH, &arguments), &[]);
        let printed = making.await.context("the patch cannot be made")?;
        let mut parts = printed.splitn(2, |byte| *byte == 0);
        let committed = String::from_utf8_lossy(parts.next().unwrap_or_default());
        let mut patch = parts.next().unwrap_or_default().to_vec();
        ensure!(
            patch.len() <= limits::ARTIFACT_BYTES,
            "the patch is over 8 MiB; list what is built or fetched in .gitignore"
        );
        let (history, pushes) =
            (&self.plan.history, remote.repository.push && outcome.failure.is_none());
        // An earlier run may have pushed the branch, and then failed to open this.
        let lacks_pull_request = history.has_pushed && history.pull_request.is_none();
        let is_owed = pushes && lacks_pull_request && remote.repository.pull_request.is_some();
        if patch.is_empty() && !(is_owed && state.branch.is_some()) {
            return Ok(());
        }

        // This is also the last look at whether the run was stopped, before anything leaves.
        let mask = self.workspaces.read(&self.claim.as_run, launch::check).await?;
        let in_words = mask.with(self.claim.token.clone());
        let message = self.commit_message(&committed, outcome, &in_words);
        let branch = state.branch.clone().unwrap_or_else(|| history.own_branch.clone());
        let push = Push { branch: &branch, author: &self.plan.agent, message: &message.for_git() };
        let (scratch, start) = (self.scratch()?, (state.branch.as_deref(), base.as_str()));
        let mut ended = match patch.is_empty() {
            true => Ok(()),
            false => {
                let push = pushes.then_some(push);
                patch::deliver(&remote, scratch.path(), start, &mut patch, &mask, push).await
            }
        };
        let mut change = Change { patch, branch: None, pull_request: None };
        if pushes && ended.is_ok() {
            tokio::fs::write(pushed_patch(folder), &change.patch).await?;
            state.branch = Some(branch.clone());
            state.save(folder)?;
            // This run's message may tell of only the least of the branch's commits.
            let whole =
                || CommitMessage::new(&in_words.apply(&self.plan.title), &self.plan.principal);
            let message = if is_owed { whole() } else { message };
            match self.open_pull_request(&remote, &branch, &message).await {
                Ok(page) => change.pull_request = page,
                Err(error) => {
                    ended =
                        Err(error.context(format!("{branch} was pushed, but got no pull request")))
                }
            }
            change.branch = Some(branch);
        }
        let id = self.claim.id;
        self.workspaces.write(self.system, move |op| launch::keep_change(op, id, change)).await?;
        ended
    }

    /// That of the agent's own commits. With none, what it was asked and its last message.
    fn commit_message(&self, committed: &str, outcome: &Outcome, mask: &Mask) -> CommitMessage {
        let text = match &self.plan.work {
            _ if !committed.trim().is_empty() => committed.to_owned(),
            Work::Task(task) => {
                let asked = if self.plan.history.is_follow_up { task } else { &self.plan.title };
                let report = self.transcript.last_message().unwrap_or(outcome.stdout.clone());
                format!("{}\n\n{report}", asked.trim().lines().next().unwrap_or_default())
            }
            Work::Script(_) => self.plan.title.clone(),
        };
        CommitMessage::new(&mask.by_line().apply(&text), &self.plan.principal)
    }

    async fn open_pull_request(
        &self,
        remote: &Remote<'_>,
        head: &str,
        message: &CommitMessage,
    ) -> Result<Option<String>> {
        let Some((forge, credential)) = remote.repository.pull_request.zip(remote.credential)
        else {
            return Ok(None);
        };
        // It goes to the branch that the work began from. A tag is none, and nor is its own branch.
        let heads = remote.heads().await?;
        let origins =
            [remote.reference.filter(|name| *name != head), remote.repository.reference.as_deref()];
        let base = origins.into_iter().flatten().find(|name| heads.branches.contains_key(*name));
        let base =
            base.or(heads.default.as_deref()).context("the repository has no default branch")?;
        if base == head {
            return Ok(None);
        }
        let (url, slug) = (&self.workspaces.settings().public_url, self.system.slug());
        let body =
            message.for_pull_request(&format!("{url}/w/{slug}/threads/{}", self.claim.thread));
        let new = PullRequest { head, base, title: &message.subject, body: &body };
        PullRequests::of(forge, &remote.repository.url, credential)?.ensure(new).await.map(Some)
    }
}
