//! A file does not say which version it was made from. This refuses one that would undo what
//! someone else has saved since.

use std::time::{Duration, Instant};

use anyhow::Result;
use byline_core::artifact::distance;
use byline_types::api::{self, Version};
use byline_types::id::PrincipalId;

use super::session::Session;
use crate::exit::{self, Exit};

/// How many of other people's latest versions a file is held against.
const COMPARED: usize = 50;
const COMPARING: Duration = Duration::from_secs(1);

/// A version, and who wrote it.
pub struct Saved {
    pub version: Version,
    pub author: PrincipalId,
    /// Whoever added edits of their own while accepting it.
    pub amender: Option<PrincipalId>,
}

/// A file lacks a version's change if it is no nearer to that version than to the one before,
/// unless the latest lacks it just as much. `versions` are oldest first.
pub async fn check(
    session: &Session,
    file: &str,
    versions: &[Saved],
    text_of: impl AsyncFn(Version) -> Result<String>,
) -> Result<()> {
    let me = session.client.get(api::ME, ()).await?.id;
    let foreign = versions.iter().skip(1).rev().filter_map(|saved| {
        let other = [Some(saved.author), saved.amender].into_iter().flatten().find(|id| *id != me);
        Some((saved, other?))
    });
    let foreign: Vec<_> = foreign.take(COMPARED).collect();
    let Some(latest) = versions.last().filter(|_| !foreign.is_empty()) else { return Ok(()) };
    let (current, mut undone) = (text_of(latest.version).await?, None);
    for (saved, other) in foreign {
        let [before, after] = [text_of(saved.version - 1).await?, text_of(saved.version).await?];
        let apart =
            |one: &str, text: &str| distance(one, text, Instant::now() + COMPARING).cast_signed();
        let [in_file, in_latest] =
            [file, &current].map(|text| apart(&before, text) - apart(&after, text));
        // Where part of the version is the caller's own, having that part proves nothing.
        if in_file < in_latest && (in_file <= 0 || saved.author == me) {
            undone = Some((saved.version, other));
        }
    }
    let Some((version, other)) = undone else { return Ok(()) };
    let message = format!(
        "{} saved version {version}, and this file would undo some of that. Give --base {} to keep \
         what has changed since, or --base {} to replace it",
        session.who(other).await?.name,
        version - 1,
        latest.version
    );
    Err(Exit(exit::CONFLICT, message).into())
}
