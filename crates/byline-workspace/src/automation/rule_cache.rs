//! Rules in the form that runs, kept so that each version is compiled once.

use std::sync::Arc;

use byline_core::rule::{self, Compiled, RuleIndex};
use byline_store::tables::{RuleRow, RuleVersionRow};
use byline_store::{Query, StoreError, WorkspaceKey};
use byline_types::Invalid;
use byline_types::id::PrincipalId;
use quick_cache::sync::Cache;

use crate::kernel::cache::AccessCache;
use crate::kernel::{Reading, Result};

struct RuleCache {
    /// By the text, since a version's number may be used again after a write is undone.
    compiled: Cache<String, Arc<Compiled>>,
    current: AccessCache<WorkspaceKey, Arc<ActiveRules>>,
}

impl Default for RuleCache {
    fn default() -> Self {
        Self { compiled: Cache::new(20_000), current: AccessCache::new(1024) }
    }
}

/// A workspace's rules that are not paused, in the order that `rule_index` knows them by.
pub(crate) struct ActiveRules {
    pub rows: Vec<RuleRow>,
    pub compiled: Vec<Arc<Compiled>>,
    pub rule_index: RuleIndex,
}

pub(crate) fn source(op: &Reading, rule: PrincipalId, version: i64) -> Result<String> {
    let row = op.tx.first(RuleVersionRow::at(rule, version))?;
    Ok(row.ok_or_else(|| StoreError::Corrupt("a rule's text is missing".into()))?.source)
}

pub(crate) fn compiled(op: &Reading, rule: PrincipalId, version: i64) -> Result<Arc<Compiled>> {
    let source = source(op, rule, version)?;
    op.shared
        .extension::<RuleCache>()
        .compiled
        .get_or_insert_with(&source, || compile(&source).map(Arc::new))
}

/// For a snapshot, which holds only versions that are committed.
pub(crate) fn active(op: &Reading) -> Result<Arc<ActiveRules>> {
    let (cache, workspace) = (op.shared.extension::<RuleCache>(), op.caller.workspace);
    cache.current.get(op.tx, workspace, || {
        let mut rows = op.tx.all(Query::<RuleRow>::every())?;
        rows.retain(|row| !row.paused);
        let compiled = rows.iter().map(|row| compiled(op, row.id, row.version));
        let compiled = compiled.collect::<Result<Vec<_>>>()?;
        let rule_index = RuleIndex::new(compiled.iter().map(Arc::as_ref));
        Ok(Arc::new(ActiveRules { rule_index, rows, compiled }))
    })
}

pub(crate) fn compile(source: &str) -> Result<Compiled> {
    rule::read(source).map_err(|mistakes| {
        let mistakes: Vec<_> = mistakes.iter().take(10).map(ToString::to_string).collect();
        Invalid::new("invalid_rule", mistakes.join("; ")).into()
    })
}
