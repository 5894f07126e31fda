//! Who is in a workspace, how they prove it, and what they have been granted.

pub mod audiences;
pub mod grants;
pub mod groups;
pub mod guardrails;
pub(crate) mod guessing;
pub mod invites;
pub mod keys;
pub mod members;
pub(crate) mod names;
pub(crate) mod passwords;
pub mod profiles;
pub mod sessions;
pub mod sso;
