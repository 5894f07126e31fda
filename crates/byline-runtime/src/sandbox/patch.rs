//! A run's patch on its way out: it is looked through for secrets, and then pushed.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use byline_core::mask::Mask;

use super::git::Remote;

/// The line after which git gives a binary file, compressed, where no search can see into it.
const BINARY: &str = "\nGIT binary patch\n";

/// Pushes a patch as a branch, if `push` names one with its credit, and says whether it did. What
/// is left in `patch` holds no secret, whatever the outcome.
pub(super) async fn deliver(
    remote: &Remote<'_>,
    scratch: &Path,
    (base, patch): (&str, &mut Vec<u8>),
    mask: &Mask,
    push: Option<(&str, &[String; 3])>,
) -> Result<bool> {
    let text = String::from_utf8_lossy(patch).into_owned();
    let whole = std::mem::replace(patch, mask.by_line().apply(&without_binaries(&text)).into());
    let holds_secret = "the change holds a secret, so it was not pushed, and its patch is masked";
    ensure!(!mask.finds(&text) && !mask.finds_in_file(&outcome(&whole)), holds_secret);

    let (clean, has_binaries) = (scratch.join("clean"), text.contains(BINARY));
    if has_binaries {
        let staging = remote.stage(&clean, base, &whole);
        staging.await.context("the change's binary files cannot be looked through for secrets")?;
        let changes = outcome(&remote.staged_as_text(&clean).await?);
        ensure!(!mask.finds_in_file(&changes), "{holds_secret} and has no binary files");
    }
    *patch = whole;
    let Some((branch, credit)) = push else { return Ok(false) };
    let pushing = async {
        if !has_binaries {
            remote.stage(&clean, base, patch).await?;
        }
        remote.push(&clean, branch, credit).await
    };
    pushing.await.context("the branch cannot be pushed").map(|()| true)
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
