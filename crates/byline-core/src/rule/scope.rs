//! The variables of conditions and templates.

use std::cell::OnceCell;

use minijinja::value::Serde;
use serde_json::Value;

use super::meter::Metered;

/// A delivery may be megabytes, so each language gets its copy only once it asks.
pub struct Scope {
    json: Value,
    for_conditions: OnceCell<Metered>,
    for_templates: OnceCell<minijinja::Value>,
}

impl Scope {
    /// `json` is an object with a field for each variable.
    pub fn new(json: Value) -> Self {
        Self { json, for_conditions: OnceCell::new(), for_templates: OnceCell::new() }
    }

    pub(super) fn for_conditions(&self) -> &Metered {
        self.for_conditions.get_or_init(|| Metered::new(&self.json))
    }

    pub(super) fn for_templates(&self) -> minijinja::Value {
        self.for_templates.get_or_init(|| Serde(&self.json).into()).clone()
    }
}
