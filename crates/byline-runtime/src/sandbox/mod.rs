//! Sandbox runs: claims those that wait, as far as there is room, and sees each to its handover.

mod bubblewrap;
mod cgroup;
mod commit_message;
mod context;
mod disk;
mod error_response;
mod folders;
mod forge;
mod gateway;
mod git;
mod host;
pub mod init;
mod job;
mod keeping;
mod patch;
mod paths;
mod pi_settings;
mod preparing;
mod provider_reach;
mod proxy;
mod scripts;
mod signatures;
#[cfg(target_os = "linux")]
mod syscall_filter;
mod variables;
mod work;
mod workers;

pub use self::bubblewrap::probe;
pub use self::cgroup::Cgroups;
pub use self::disk::Disk;
pub(crate) use self::folders::sweep;
pub use self::host::Host;
pub(crate) use self::workers::{Eraser, Launcher};
