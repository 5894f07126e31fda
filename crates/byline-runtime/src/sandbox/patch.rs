//! A run's patch on its way out: it is looked through for secrets, and then pushed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use byline_core::mask::Mask;

use super::git::Remote;

/// The line after which git gives a binary file, compressed, where no search can see into it.
const BINARY: &str = "\nGIT binary patch\n";

pub(super) struct Push<'a> {
    pub branch: &'a str,
    pub author: &'a str,
    pub message: &'a str,
}

/// Pushes a patch, if there is a `push`. `start` is the branch and the commit that it was made on.
/// What is left in `patch` holds no secret, whatever the outcome.
pub(super) async fn deliver(
    remote: &Remote<'_>,
    scratch: &Path,
    start: (Option<&str>, &str),
    patch: &mut Vec<u8>,
    mask: &Mask,
    push: Option<Push<'_>>,
) -> Result<()> {
    let text = String::from_utf8_lossy(patch).into_owned();
    let whole = std::mem::replace(patch, mask.by_line().apply(&without_binaries(&text)).into());
    let holds_secret = "the change holds a secret, so it was not pushed, and its patch is masked";
    ensure!(!mask.finds(&text) && !mask.finds_in_file(&outcome(&whole)), holds_secret);

    let (clean, has_binaries) = (scratch.join("clean"), text.contains(BINARY));
    if has_binaries {
        let staging = remote.stage(&clean, start, &whole);
        staging.await.context("the change's binary files cannot be looked through for secrets")?;
        let changes = outcome(&remote.staged_as_text(&clean).await?);
        ensure!(!mask.finds_in_file(&changes), "{holds_secret} and has no binary files");
    }
    *patch = whole;
    let Some(Push { branch, author, message }) = push else { return Ok(()) };
    let pushing = async {
        if !has_binaries {
            remote.stage(&clean, start, patch).await?;
        }
        remote.push(&clean, branch, author, message).await
    };
    pushing.await.context("the branch cannot be pushed")
}

/// What a patch leaves in the places that it shows: the lines that it adds, and those around them.
fn outcome(patch: &[u8]) -> Vec<u8> {
    let lines = patch.split_inclusive(|byte| *byte == b'\n');
    lines
        .filter_map(|line| line.strip_prefix(b"+").or(line.strip_prefix(b" ")))
        .flatten()
        .copied()
        .collect()
}

fn without_binaries(patch: &str) -> String {
    let mut kept = String::new();
    let mut rest = patch;
    while let Some((before, binary)) = rest.split_once(BINARY) {
        kept.extend([before, "\nBinary files differ"]);
        rest = binary.find("\ndiff --git ").map_or("\n", |next| &binary[next..]);
    }
    kept + rest
}
