//! What every operation stands on: its caller, its transaction and the gate.

mod access;
mod audience;
mod authenticate;
pub(crate) mod cache;
pub(crate) mod caller;
pub(crate) mod connector_secrets;
mod error;
pub(crate) mod facts;
pub(crate) mod hints;
pub(crate) mod http_target;
pub(crate) mod identity;
pub(crate) mod lanes;
pub(crate) mod masking;
pub(crate) mod membership;
mod operation;
mod paging;
pub mod positions;
pub(crate) mod preparing;
mod read_limiter;
mod replay;
pub(crate) mod sealing;
pub(crate) mod shared;
pub(crate) mod throttle;
pub(crate) mod token;
pub(crate) mod troubles;
mod vault;
pub(crate) mod waiting;
mod workspaces;
mod writes;

pub use self::caller::{Caller, Presented};
pub use self::error::{Error, Result};
pub use self::http_target::HttpTarget;
pub use self::operation::{Reading, Writing};
pub use self::shared::Settings;
pub use self::vault::Vault;
pub use self::workspaces::Workspaces;
