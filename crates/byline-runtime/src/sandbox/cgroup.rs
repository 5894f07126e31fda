//! The kernel's own limits for each sandbox, where the server has been delegated a cgroup (version 2).

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use byline_types::api::Limits;

const MOUNT: &str = "/sys/fs/cgroup";
/// For bubblewrap and the first process, which the limits do not count. It also lets the first
/// process notice an excess before the kernel does, and say which limit it was.
const SPARE_MIB: u64 = 64;
/// Ten times a sandbox's share of busy processors.
const SERVER_WEIGHT: &str = "1000";

/// A cgroup that is the server's to divide.
pub struct Cgroups(PathBuf);

/// One sandbox's. Dropping it kills what is left in it.
pub(super) struct Cgroup(PathBuf);

impl Cgroups {
    /// Moves this process into a child of its cgroup, since one that holds a process cannot hand
    /// limits down. `None` if that cgroup is not delegated, or other programs share it.
    pub fn take() -> Option<Self> {
        let own = std::fs::read_to_string("/proc/self/cgroup").ok()?;
        let own = Path::new(MOUNT).join(own.lines().find_map(|line| line.strip_prefix("0::/"))?);
        let taken = is_delegated(&own).then(|| Self::divide(own))?;
        taken.inspect_err(|error| tracing::warn!(%error, "sandboxes get no cgroups")).ok()
    }

    fn divide(root: PathBuf) -> io::Result<Self> {
        let server = root.join("server");
        std::fs::create_dir_all(&server)?;
        std::fs::write(server.join("cgroup.procs"), std::process::id().to_string())?;
        std::fs::write(root.join("cgroup.subtree_control"), "+memory +pids")?;
        // A user's own services are not always delegated the processors.
        if std::fs::write(root.join("cgroup.subtree_control"), "+cpu").is_ok() {
            std::fs::write(server.join("cpu.weight"), SERVER_WEIGHT)?;
        }
        Ok(Self(root))
    }

    pub(super) fn make(&self, Limits { memory_mib, processes, .. }: Limits) -> io::Result<Cgroup> {
        let path = self.0.join(format!("sandbox-{:016x}", rand::random::<u64>()));
        std::fs::create_dir(&path)?;
        let cgroup = Cgroup(path);
        cgroup.set("memory.max", (u64::from(memory_mib) + SPARE_MIB) << 20)?;
        cgroup.set("memory.oom.group", 1)?;
        cgroup.set("pids.max", 2 * u64::from(processes))?;
        // A kernel that does not count swap has no such file.
        if cgroup.0.join("memory.swap.max").exists() {
            cgroup.set("memory.swap.max", 0)?;
        }
        Ok(cgroup)
    }
}

/// systemd marks what it delegates, and gives it to the service's user. Root owns every cgroup.
fn is_delegated(cgroup: &Path) -> bool {
    let (me, mut mark) = (rustix::process::geteuid(), [0]);
    let is_marked =
        rustix::fs::getxattr(cgroup, "user.delegate", &mut mark).is_ok() && mark == *b"1";
    let is_owned =
        !me.is_root() && cgroup.metadata().is_ok_and(|folder| folder.uid() == me.as_raw());
    let processes = std::fs::read_to_string(cgroup.join("cgroup.procs")).unwrap_or_default();
    (is_marked || is_owned) && processes.trim() == std::process::id().to_string()
}

impl Cgroup {
    fn set(&self, file: &str, value: u64) -> io::Result<()> {
        std::fs::write(self.0.join(file), value.to_string())
    }

    /// A process joins it by writing its id here.
    pub(super) fn door(&self) -> PathBuf {
        self.0.join("cgroup.procs")
    }

    pub(super) fn ran_out_of_memory(&self) -> bool {
        self.has_counted("memory.events", "oom_kill ")
    }

    pub(super) fn ran_out_of_processes(&self) -> bool {
        self.has_counted("pids.events", "max ")
    }

    fn has_counted(&self, file: &str, event: &str) -> bool {
        let events = std::fs::read_to_string(self.0.join(file)).unwrap_or_default();
        events.lines().filter_map(|line| line.strip_prefix(event)).any(|count| count != "0")
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // Before Linux 5.14 this fails, and the end of the first process does the same.
        let _ = self.set("cgroup.kill", 1);
        let path = std::mem::take(&mut self.0);
        std::thread::spawn(move || {
            for _ in 0..100 {
                match std::fs::remove_dir(&path) {
                    Err(error) if error.kind() == io::ErrorKind::ResourceBusy => {
                        std::thread::sleep(Duration::from_millis(100));
                    }
                    _ => break,
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sandbox_gets_its_environments_limits_beside_the_server() {
        let root = tempfile::tempdir().unwrap();
        let read = |path: PathBuf| std::fs::read_to_string(path).unwrap();
        let cgroups = Cgroups::divide(root.path().into()).unwrap();
        assert_eq!(read(root.path().join("server/cgroup.procs")), std::process::id().to_string());

        let cgroup =
            cgroups.make(Limits { memory_mib: 64, processes: 10, ..Limits::default() }).unwrap();
        assert_eq!(
            ["memory.max", "pids.max"].map(|file| read(cgroup.0.join(file))),
            ["134217728", "20"]
        );
        for (events, ran_out) in [("oom 1\noom_kill 0\n", false), ("oom 1\noom_kill 3\n", true)] {
            std::fs::write(cgroup.0.join("memory.events"), events).unwrap();
            assert_eq!(cgroup.ran_out_of_memory(), ran_out);
        }
        for (events, ran_out) in [("max 0\n", false), ("max 2\n", true)] {
            std::fs::write(cgroup.0.join("pids.events"), events).unwrap();
            assert_eq!(cgroup.ran_out_of_processes(), ran_out);
        }
    }

    #[test]
    fn a_cgroup_that_other_programs_share_is_left_alone() {
        let shared = tempfile::tempdir().unwrap();
        std::fs::write(shared.path().join("cgroup.procs"), format!("1\n{}\n", std::process::id()))
            .unwrap();
        let _ = rustix::fs::setxattr(
            shared.path(),
            "user.delegate",
            b"1",
            rustix::fs::XattrFlags::empty(),
        );
        assert!(!is_delegated(shared.path()));
    }
}
