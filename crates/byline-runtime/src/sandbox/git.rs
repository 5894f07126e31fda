//! Git, outside the sandbox. It runs only in clones that no agent has touched, since a
//! repository's own settings and hooks can run commands.

use std::collections::HashMap;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use byline_types::api::Repository;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// Gives git the credential from variables, which keeps it out of arguments and of the clone.
const HELPER: &str =
    r#"!f() { printf 'username=%s\npassword=%s\n' "$BYLINE_GIT_USER" "$BYLINE_GIT_PASSWORD"; }; f"#;
/// Hosts that take a token as the password accept this name with it.
const TOKEN_USER: &str = "x-access-token";
const LARGEST_CHANGE: u64 = 64 << 20;

/// How often a push may find that someone else has pushed first.
const PUSHES: usize = 3;

pub(super) struct Heads {
    pub default: Option<String>,
    /// Each with its commit.
    pub branches: HashMap<String, String>,
}

pub(super) struct Remote<'a> {
    pub repository: &'a Repository,
    /// The branch or the tag that work starts from, if not the default.
    pub reference: Option<&'a str>,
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

    pub(super) async fn heads(&self) -> Result<Heads> {
        let listing =
            ["ls-remote", "--symref", "--", self.repository.url.trim(), "HEAD", "refs/heads/*"];
        let listed = self
            .git(Path::new("/"), &listing, b"")
            .await
            .context("the repository cannot be read")?;
        let mut heads = Heads { default: None, branches: HashMap::new() };
        for (target, name) in listed.lines().filter_map(|line| line.split_once('\t')) {
            match (target.strip_prefix("ref: refs/heads/"), name.strip_prefix("refs/heads/")) {
                (Some(default), None) => heads.default = Some(default.into()),
                (None, Some(branch)) => _ = heads.branches.insert(branch.into(), target.into()),
                _ => {}
            }
        }
        Ok(heads)
    }

    /// Clones a branch, or else what work starts from, into an empty folder, and gives the commit.
    pub(super) async fn clone_into(&self, folder: &Path, branch: Option<&str>) -> Result<String> {
        std::fs::create_dir_all(folder)?;
        let branch = branch.or(self.reference).into_iter().flat_map(|name| ["--branch", name]);
        let clone = ["clone", "--quiet", "--single-branch"].into_iter().chain(branch);
        let arguments: Vec<_> = clone.chain(["--", self.repository.url.trim(), "."]).collect();
        self.git(folder, &arguments, b"").await.context("the repository cannot be cloned")?;
        self.git(folder, &["rev-parse", "--verify", "HEAD"], b"")
            .await
            .context("the repository has no commit")
    }

    /// Writes a clone's commits since `base` to a file. It fails if `base` is not among them.
    pub(super) async fn bundle(&self, folder: &Path, base: &str, file: &Path) -> Result<()> {
        let (file, range) = (file.to_string_lossy(), format!("{base}..HEAD"));
        self.git(folder, &["bundle", "create", "--quiet", &file, &range], b"").await.map(drop)
    }

    /// Applies a patch to `base`, in the index of a fresh clone of the branch that it was made on.
    pub(super) async fn stage(
        &self,
        folder: &Path,
        (branch, base): (Option<&str>, &str),
        patch: &[u8],
    ) -> Result<()> {
        self.clone_into(folder, branch).await?;
        let resetting = self.git(folder, &["reset", "--quiet", "--hard", base], b"").await;
        resetting.context("the commit that the run started from is no longer on its branch")?;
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

    /// Commits what is staged, and pushes that on top of whatever the branch has by now. Nothing
    /// is ever forced.
    pub(super) async fn push(
        &self,
        folder: &Path,
        branch: &str,
        author: &str,
        message: &str,
    ) -> Result<()> {
        let (name, target) = (format!("user.name={author}"), format!("refs/heads/{branch}"));
        let git = async |arguments: &[&str], input: &str| {
            let identity = ["-c", &name, "-c", "user.email=agent@byline.invalid"];
            self.git(folder, &[&identity, arguments].concat(), input.as_bytes()).await
        };
        git(&["commit", "--quiet", "--file=-"], message).await?;
        let commit = git(&["rev-parse", "HEAD"], "").await?;
        for _ in 0..PUSHES {
            match git(&["push", "--quiet", "origin", &format!("HEAD:{target}")], "").await {
                Err(error)
                    if ["(fetch first)", "(non-fast-forward)"]
                        .iter()
                        .any(|why| error.to_string().contains(why)) => {}
                pushed => return pushed.map(drop),
            }
            git(&["fetch", "--quiet", "origin", &target], "").await?;
            git(&["checkout", "--quiet", "--force", "--detach", "FETCH_HEAD"], "").await?;
            if git(&["cherry-pick", "--keep-redundant-commits", &commit], "").await.is_err() {
                let clashing =
                    ["-c", "core.quotePath=false", "diff", "--name-only", "--diff-filter=U"];
                let files = git(&clashing, "").await?.replace('\n', ", ");
                bail!(
                    "someone has pushed to {branch} meanwhile, and changed the same lines of {files}; ask again"
                );
            }
        }
        bail!("others keep pushing to {branch}; ask again")
    }
}
