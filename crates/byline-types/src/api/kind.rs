//! The kinds of artifact.

use serde_json::Value;

use super::{Nothing, Page};
pub use crate::content::Format;

answer! {
    pub struct Kind {
        pub name: String,
        pub format: Format,
        pub built_in: bool,
        /// The JSON Schema that each new revision must fit.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub schema: Option<Value>,
        /// Bots and rules may only propose changes to artifacts of this kind.
        pub proposals_only: bool,
    }
}

request! {
    #[derive(Default)]
    pub struct NewKind {
        pub name: String,
        /// It may refer only to parts of itself.
        pub schema: Value,
        #[serde(default)]
        pub proposals_only: bool,
    }

    #[derive(Default)]
    pub struct KindChange {
        /// Applies to revisions from now on.
        pub schema: Option<Value>,
        pub proposals_only: Option<bool>,
    }
}

routes! {
    /// Defines a kind of JSON artifact.
    CREATE_KIND: Post "/kinds", ((), NewKind) -> 201 Kind;
    /// Lists the kinds, the built-in ones among them.
    LIST_KINDS: Get "/kinds", ((), Nothing) -> 200 Page<Kind>;
    /// Changes a kind.
    CHANGE_KIND: Patch "/kinds/{name}", (String, KindChange) -> 200 Kind;
    /// Removes a kind that nothing uses.
    REMOVE_KIND: Delete "/kinds/{name}", (String, Nothing) -> 204 ();
}
