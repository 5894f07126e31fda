//! Rules in the form that runs, kept so that each version is compiled once.

use std::sync::Arc;

use byline_core::rule::{Book, Compiled};
use byline_store::tables::{RuleRow, RuleVersionRow};
use byline_store::{Query, StoreError, WorkspaceKey};
use byline_types::id::PrincipalId;
use quick_cache::sync::Cache;

use crate::access::Memo;
use crate::{Reading, Result};

pub(crate) struct Library {
    /// By the text, since a version's number may be used again after a write is undone.
    compiled: Cache<String, Arc<Compiled>>,
    current: Memo<WorkspaceKey, Arc<Listeners>>,
    latest: Cache<WorkspaceKey, Arc<Listeners>>,
}

impl Default for Library {
    fn default() -> Self {
        Self { compiled: Cache::new(20_000), current: Memo::new(1024), latest: Cache::new(1024) }
    }
}

/// A workspace's rules that are not paused, in the order that `book` knows them by.
pub(super) struct Listeners {
    pub rows: Vec<RuleRow>,
    pub compiled: Vec<Arc<Compiled>>,
    pub book: Book,
}

pub(super) fn source(op: &Reading, rule: PrincipalId, version: i64) -> Result<String> {
    let row = op.tx.first(RuleVersionRow::at(rule, version))?;
    Ok(row.ok_or_else(|| StoreError::Corrupt("a rule's text is missing".into()))?.source)
}

pub(super) fn compiled(op: &Reading, rule: PrincipalId, version: i64) -> Result<Arc<Compiled>> {
    let source = source(op, rule, version)?;
    op.shared.library.compiled.get_or_insert_with(&source, || super::compile(&source).map(Arc::new))
}

/// For a snapshot, which holds only versions that are committed.
pub(super) fn listeners(op: &Reading) -> Result<Arc<Listeners>> {
    let (library, workspace, access) =
        (&op.shared.library, op.caller.workspace, op.tx.access_version());
    if let Some(known) = library.current.get(&workspace, access, op.now()) {
        return Ok(known);
    }
    let mut rows = op.tx.all(Query::<RuleRow>::every())?;
    rows.retain(|row| !row.paused);
    // Most changes of access are not to rules, and leave the index as it was.
    let listeners = match library.latest.get(&workspace).filter(|latest| latest.rows == rows) {
        Some(unchanged) => unchanged,
        None => {
            let compiled = rows.iter().map(|row| compiled(op, row.id, row.version));
            let compiled = compiled.collect::<Result<Vec<_>>>()?;
            Arc::new(Listeners {
                book: Book::new(compiled.iter().map(Arc::as_ref)),
                rows,
                compiled,
            })
        }
    };
    library.latest.insert(workspace, Arc::clone(&listeners));
    library.current.insert(workspace, Arc::clone(&listeners), access, None);
    Ok(listeners)
}
