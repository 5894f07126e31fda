//! The pure part of artifacts: applying an edit, merging, and storing one version against another.
//!
//! Content is always text here. A JSON artifact's is its indented form, so that it has lines to
//! compare and to blame. Whatever compares texts takes a deadline, after which its result is
//! coarser and still right.

mod content;
mod delta;
mod hunk;
mod merge;

pub use self::content::Change;
pub use self::delta::{Blame, Delta, Piece, rebuild};
pub use self::hunk::unified_diff;
pub use self::merge::merge;
