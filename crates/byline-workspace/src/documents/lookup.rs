//! Finds a thread, an artifact or a member by the name that people know it by.

use std::fmt::Display;

use byline_access::ReadAction;
use byline_store::tables::{ArtifactRow, PrincipalRow, ThreadRow};
use byline_types::id::{ArtifactId, ResourceId, ThreadId};
use byline_types::invalid::Quoted;

use crate::kernel::{Error, Reading, Result};

pub(crate) fn thread(op: &Reading, given: &str) -> Result<ThreadId> {
    let given = given.trim();
    if let Ok(id) = given.parse() {
        return Ok(id);
    }
    let titled = |title| {
        readable(op, ReadAction::Open, op.tx.picked(ThreadRow::titled(title), |row| Some(row.id))?)
    };
    the_one(op, ("thread", given), &by_title(given, titled)?)
}

/// People put a `#` before a title, unless the title has one of its own.
pub(super) fn by_title<'g, T>(
    given: &'g str,
    titled: impl Fn(&'g str) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    match (titled(given)?, given.strip_prefix('#')) {
        (exact, Some(bare)) if exact.is_empty() => titled(bare),
        (exact, _) => Ok(exact),
    }
}

pub(crate) fn member(op: &Reading, name: &str) -> Result<Option<PrincipalRow>> {
    let row = op.tx.first(PrincipalRow::named(name.trim_start_matches('@')))?;
    Ok(row.filter(|row| row.removed_at.is_none()))
}

pub(crate) fn artifact(op: &Reading, given: &str) -> Result<ArtifactId> {
    let given = given.trim();
    if let Ok(id) = given.parse() {
        return Ok(id);
    }
    let ids = op.tx.picked(ArtifactRow::called(given), |row| Some(row.id))?;
    the_one(op, ("artifact", given), &readable(op, ReadAction::ReadArtifacts, ids)?)
}

fn readable<Id: Copy + Into<ResourceId>>(
    op: &Reading,
    seeing: ReadAction,
    ids: Vec<Id>,
) -> Result<Vec<Id>> {
    ids.into_iter()
        .filter_map(|id| op.may(seeing, id).map(|may| may.then_some(id)).transpose())
        .collect()
}

fn the_one<Id: Copy + Display>(op: &Reading, (noun, name): (&str, &str), ids: &[Id]) -> Result<Id> {
    const IDS_SHOWN: usize = 5;
    let reader = if op.subject.author().rule.is_some() { "the rule" } else { "you" };
    let name = Quoted(name);
    match ids {
        [id] => Ok(*id),
        [] => Err(Error::invalid(format!("no {noun} that {reader} can read is called {name}"))),
        several => {
            let ids: Vec<_> = several.iter().take(IDS_SHOWN).map(Id::to_string).collect();
            let ids = ids.join(", ");
            Err(Error::invalid(format!("more than one {noun} is called {name}; use an id: {ids}")))
        }
    }
}
