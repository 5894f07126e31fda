//! The log: appending stamped, chained entries, indexing them, and reading them back.

mod append;
mod audit;
pub(crate) mod entry;
pub(crate) mod filing;
mod lookup;
mod scan;
pub(crate) mod unfiled;
mod verify;

pub use self::append::Placement;
pub use self::audit::Stamped;
pub use self::entry::StoredEntry;
pub use self::scan::Scan;
pub use self::verify::{Break, ChainHead};
