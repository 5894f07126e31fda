//! The variables of conditions and templates.

use std::cell::OnceCell;

use minijinja::value::Serde;
use serde_json::Value;

use super::meter::Metered;

/// A delivery may be megabytes, so each language gets its copy only once it asks.
pub struct Scope {
    json: Value,
    /// The size of its large values, which a template may go through.
    pub(super) large_bytes: usize,
    for_conditions: OnceCell<Metered>,
    for_templates: OnceCell<minijinja::Value>,
}

impl Scope {
    /// `json` is an object with a field for each variable.
    pub fn new(json: Value) -> Self {
        Self::with_large(json, 0)
    }

    /// For work on a snapshot, where nobody waits for it.
    pub fn with_large(json: Value, large_bytes: usize) -> Self {
        Self { json, large_bytes, for_conditions: OnceCell::new(), for_templates: OnceCell::new() }
    }

    pub fn into_variables(self) -> Value {
        self.json
    }

    pub(super) fn for_conditions(&self) -> &Metered {
        self.for_conditions.get_or_init(|| Metered::new(&self.json))
    }

    pub(super) fn for_templates(&self) -> minijinja::Value {
        self.for_templates.get_or_init(|| Serde(&self.json).into()).clone()
    }
}
