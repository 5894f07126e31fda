//! Where a sandbox sees its folders.

pub(super) const WORK: &str = "/work";
pub(super) const HOME: &str = "/home/agent";
pub(super) const TOOLS: &str = "/tools";
/// Holds the proxy's socket and the agent's settings, for one run.
pub(super) const RUNTIME_DIR: &str = "/run/byline";
