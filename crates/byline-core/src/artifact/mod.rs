//! The pure part of artifacts: applying an edit, merging, and storing one version against another.
//!
//! Content is always text here. A JSON artifact's is its indented form, so that it has lines to
//! compare and to blame. Whatever compares texts takes a deadline, after which its result is
//! coarser and still right.

mod blame;
mod content;
mod delta;
mod hunk;
mod merge;
mod regions;

pub use self::blame::Blame;
pub use self::content::Change;
pub use self::delta::{Delta, Piece, rebuild};
pub use self::hunk::{distance, unified_diff};
pub use self::merge::{Merged, merge};
