//! Whom the names in a text stand for.

use std::collections::HashMap;

use byline_core::{markdown, mention};
use byline_store::Query;
use byline_store::tables::PrincipalRow;
use byline_types::api::PrincipalKind;
use byline_types::id::PrincipalId;

use crate::kernel::{Reading, Result, membership};

/// Up to this many names are looked up one by one. A text can hold far more than anyone has.
const LOOKED_UP: usize = 50;

#[derive(Clone, Copy)]
pub(crate) enum Named {
    Member(PrincipalId),
    Group(PrincipalId),
    /// All who have joined the thread.
    Here,
}

pub(crate) struct Names<'o, 't, 'c> {
    op: &'o Reading<'t, 'c>,
    known: HashMap<String, Option<Named>>,
    has_all: bool,
}

impl<'o, 't, 'c> Names<'o, 't, 'c> {
    pub(crate) fn new(op: &'o Reading<'t, 'c>) -> Self {
        Self { op, known: HashMap::new(), has_all: false }
    }

    /// The name is folded.
    pub(crate) fn find(&mut self, name: &str) -> Result<Option<Named>> {
        let named = |row: PrincipalRow| {
            let sort = if row.kind == PrincipalKind::Group { Named::Group } else { Named::Member };
            (row.folded_name, row.removed_at.is_none().then(|| sort(row.id)))
        };
        if !self.has_all && !self.known.contains_key(name) {
            self.has_all = self.known.len() >= LOOKED_UP;
            let rows = if self.has_all { Query::every() } else { PrincipalRow::named(name) };
            self.known.insert(name.into(), None);
            self.known.extend(self.op.tx.picked(rows, |row| Some(named(row)))?);
        }
        let here = mention::HERE.contains(&name).then_some(Named::Here);
        Ok(self.known.get(name).copied().flatten().or(here))
    }
}

/// Whom a message mentions.
#[derive(Default)]
pub(crate) struct Mentioned {
    /// Each once, in the message's order, and then the members of its groups.
    pub members: Vec<PrincipalId>,
    pub has_here: bool,
}

pub(crate) fn mentioned(op: &Reading, text: &str) -> Result<Mentioned> {
    let (mut names, mut found, mut groups) = (Names::new(op), Mentioned::default(), Vec::new());
    for mention in markdown::mentions(text) {
        match mention.resolve(|name| names.find(name))?.map(|(named, _)| named) {
            Some(Named::Member(id)) => found.members.push(id),
            Some(Named::Group(id)) => groups.push(id),
            Some(Named::Here) => found.has_here = true,
            None => {}
        }
    }
    found.members.extend(membership::expanded(op.tx, groups)?);
    let mut seen = std::collections::HashSet::new();
    found.members.retain(|id| seen.insert(*id));
    Ok(found)
}
