//! A file does not say which version it was made from. This refuses one that would undo what
//! someone else has saved since.

use std::time::{Duration, Instant};

use anyhow::Result;
use byline_core::artifact::distance;
use byline_types::api::{self, Version};
use byline_types::id::PrincipalId;

use super::session::Session;
use crate::exit::{self, Exit};

/// A file that is older still is also nearer to the oldest of these than to the latest.
const COMPARED: usize = 50;
const COMPARING: Duration = Duration::from_secs(1);

/// The file is taken to come from the version that it differs least from. `versions` are oldest
/// first, each with whoever saved it.
pub async fn check(
    session: &Session,
    file: &str,
    versions: &[(Version, PrincipalId)],
    text_of: impl AsyncFn(Version) -> Result<String>,
) -> Result<()> {
    let me = session.client.get(api::ME, ()).await?.id;
    let foreign = versions.iter().skip(1).rposition(|(_, author)| *author != me);
    let (Some(before), Some(&(latest, _))) = (foreign, versions.last()) else { return Ok(()) };
    let (edit, author) = versions[before + 1];

    let apart = |text: &str| distance(text, file, Instant::now() + COMPARING);
    let current = text_of(latest).await?;
    let (mut least, mut source) = (apart(&current), None);
    for &(version, _) in versions[..=before].iter().rev().take(COMPARED) {
        let text = text_of(version).await?;
        let lines = apart(&text);
        if text != current && (lines < least || (lines == least && lines > 0 && source.is_none())) {
            (least, source) = (lines, Some(version));
        }
    }
    let Some(source) = source else { return Ok(()) };
    let name = session.who(author).await?.name;
    let message = format!(
        "this file may have been made from version {source}, and {name} saved version {edit} since. \
         Give --base {source} to keep what has changed since, or --base {latest} to replace it"
    );
    Err(Exit(exit::CONFLICT, message).into())
}
