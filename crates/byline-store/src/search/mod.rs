//! The full-text index: FTS5 on SQLite, and GIN on PostgreSQL. It maps words to `seq`s.
//!
//! Each word is stored behind a tag that says whose workspace it is in and whether it is private,
//! and a private entry also has a word for what its grants are on. So a search passes over no other
//! workspace's matches, and can leave out those that its caller has no grant for.

mod finding;
mod indexing;

use byline_types::id::{ResourceId, Seq};

pub use self::finding::SearchFilter;
pub use self::indexing::Indexed;
use crate::WorkspaceKey;

/// The rowid of an entry in SQLite's index, from a workspace and a `seq`.
const ROWID: &str = "((? << 48) + ?)";
const LAST_SEQ: Seq = (1 << 48) - 1;

fn tag(workspace: WorkspaceKey, is_private: bool) -> String {
    format!("{}{}", workspace.0, if is_private { 'p' } else { 'o' })
}

fn grants_word(on: ResourceId) -> String {
    on.to_string().replace('_', "")
}
