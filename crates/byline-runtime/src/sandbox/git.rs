//! Git, outside the sandbox. It runs only in clones that no agent has touched, since a
//! repository's own settings and hooks can run commands.

use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use byline_types::api::Repository;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// Gives git the credential from variables, which keeps it out of arguments and of the clone.
const HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$BYLINE_GIT_USER" "$BYLINE_GIT_PASSWORD"; }; f"#;
/// Hosts that take a token as the password accept this name with it.
const TOKEN_USER: &str = "x-access-token";
const LARGEST_CHANGE: u64 = 64 << 20;

/// Runs the set-up `$1`, and notes what it has made of the commit `$2`. It runs inside the sandbox.
pub(super) const SET_UP: &str = r#"set -e
/bin/sh -c "$1"
[ -n "$2" ] || exit 0
export GIT_INDEX_FILE=/tmp/index GIT_CONFIG_GLOBAL=/dev/null
git read-tree "$2"
git add --all
git update-ref refs/byline/set-up "$(git write-tree)""#;

/// Prints what differs from the commit `$1`, committed or not, but for the files that are as the
/// set-up left them. It runs inside the sandbox.
pub(super) const PATCH: &str = r#"set -e
export GIT_INDEX_FILE=/tmp/index GIT_CONFIG_GLOBAL=/dev/null
git read-tree "$1"
git add --all
before=$(git rev-parse --quiet --verify refs/byline/set-up) || before=$1
git diff-index --cached --name-only -z "$before" >/tmp/changed
exec xargs -0 -r git --literal-pathspecs diff-index --cached --binary --no-ext-diff --no-textconv "$1" -- </tmp/changed"#;

pub(super) struct Remote<'a> {
    pub repository: &'a Repository,
    pub credential: Option<&'a str>,
}

impl Remote<'_> {
    async fn git(&self, folder: &Path, arguments: &[&str], input: &[u8]) -> Result<String> {
        let mut git = Command::new("git");
        git.current_dir(folder)
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        git.env("GIT_TERMINAL_PROMPT", "0")
            .env("GIT_ALLOW_PROTOCOL", "http:https")
            .env("LC_ALL", "C");
        if let Some(credential) = self.credential {
            let (user, password) = credential.split_once(':').unwrap_or((TOKEN_USER, credential));
            // A redirect to another host does not get it.
            let origin = reqwest::Url::parse(&self.repository.url)?.origin().ascii_serialization();
            git.env("GIT_CONFIG_COUNT", "1")
                .env("GIT_CONFIG_KEY_0", format!("credential.{origin}.helper"));
            git.env("GIT_CONFIG_VALUE_0", HELPER)
                .env("BYLINE_GIT_USER", user)
                .env("BYLINE_GIT_PASSWORD", password);
        }
        git.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = git
            .kill_on_drop(true)
            .spawn()
            .context("the server cannot start git; is it installed?")?;
        let mut stdin = child.stdin.take().context("git has no input")?;
        let (_, output) =
            tokio::join!(async move { stdin.write_all(input).await }, child.wait_with_output());
        let output = output?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            !said.contains("could not read Username"),
            "it needs credentials; name a shared secret with --credential"
        );
        ensure!(output.status.success(), "git: {}", said.trim());
        Ok(String::from_utf8_lossy(&output.stdout).trim().into())
    }

    /// Clones into an empty folder, and gives the commit.
    pub(super) async fn clone_into(&self, folder: &Path) -> Result<String> {
        let branch = self.repository.reference.iter().flat_map(|name| ["--branch", name]);
        let clone = ["clone", "--quiet", "--single-branch"].into_iter().chain(branch);
        let arguments: Vec<_> = clone.chain(["--", self.repository.url.trim(), "."]).collect();
        self.git(folder, &arguments, b"").await.context("the repository cannot be cloned")?;
        self.git(folder, &["rev-parse", "--verify", "HEAD"], b"")
            .await
            .context("the repository has no commit")
    }

    /// Applies a patch to `base`, in the index of a fresh clone.
    pub(super) async fn stage(&self, folder: &Path, base: &str, patch: &[u8]) -> Result<()> {
        std::fs::create_dir(folder)?;
        self.clone_into(folder).await?;
        self.git(folder, &["reset", "--quiet", "--hard", base], b"").await?;
        self.git(folder, &["apply", "--cached", "--whitespace=nowarn"], patch).await.map(drop)
    }

    /// What is staged, as a patch that shows binary files' bytes as they are.
    pub(super) async fn staged_as_text(&self, folder: &Path) -> Result<Vec<u8>> {
        let file = folder.with_extension("diff");
        let output = format!("--output={}", file.display());
        let diff =
            ["diff-index", "--cached", "--patch", "--text", "--no-textconv", &output, "HEAD"];
        self.git(folder, &diff, b"").await?;
        ensure!(
            file.metadata()?.len() <= LARGEST_CHANGE,
            "the change's binary files are over 64 MiB, too much to look through for secrets"
        );
        Ok(tokio::fs::read(file).await?)
    }

    /// Commits what is staged, and pushes that as a new branch.
    pub(super) async fn push(
        &self,
        folder: &Path,
        branch: &str,
        credit: &[String; 3],
    ) -> Result<()> {
        let [title, agent, principal] = credit;
        let (name, message) =
            (format!("user.name={agent}"), format!("{title}\n\nActing-for: {principal}\n"));
        let commit =
            ["-c", &name, "-c", "user.email=agent@byline.invalid", "commit", "--quiet", "--file=-"];
        self.git(folder, &commit, message.as_bytes()).await?;
        self.git(folder, &["push", "--quiet", "origin", &format!("HEAD:refs/heads/{branch}")], b"")
            .await
            .map(drop)
    }
}
