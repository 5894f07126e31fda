//! The bubblewrap sandbox: all that a process inside one can see is listed here.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use byline_types::api::Limits;
use tokio::process::Command;

use super::cgroup::{Cgroup, Cgroups};
use super::init::{self, VARIABLE_PREFIX};
use super::paths::{RUNTIME_DIR, WORK};
use crate::runner::{Pipes, Process};

const INIT: &str = "/run/init";

const ISOLATION: &str = "--unshare-all --unshare-user --uid 1000 --gid 1000 --hostname sandbox \
                         --cap-drop ALL --new-session --die-with-parent --as-pid-1 --proc /proc --dev /dev";
/// The system's programs. Of /etc, which holds secrets too, only what they need to start.
const SYSTEM: [&str; 16] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/localtime",
    "/etc/os-release",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
];
const IDENTITY: [(&str, &str); 3] = [
    ("passwd", "agent:x:1000:1000::/home/agent:/bin/sh\n"),
    ("group", "agent:x:1000:\n"),
    ("hosts", "127.0.0.1 localhost sandbox\n"),
];

#[derive(Clone)]
pub(super) struct Sandbox {
    program: PathBuf,
    data: PathBuf,
    scratch: PathBuf,
    limits: Limits,
    cgroup: Option<Arc<Cgroup>>,
    /// Each a flag, a folder outside and its place inside.
    binds: Vec<(&'static str, PathBuf, PathBuf)>,
}

impl Sandbox {
    /// `scratch` is a fresh folder that lasts as long as the run.
    pub(super) fn new(program: &Path, data: &Path, scratch: &Path, limits: Limits) -> Result<Self> {
        for (name, content) in IDENTITY {
            std::fs::write(scratch.join(name), content)?;
        }
        std::fs::create_dir(scratch.join("door"))?;
        let sandbox = Self {
            program: program.into(),
            data: data.canonicalize()?,
            scratch: scratch.into(),
            limits,
            cgroup: None,
            binds: Vec::new(),
        };
        Ok(sandbox.clone().bind_writable(&sandbox.runtime_dir(), RUNTIME_DIR))
    }

    pub(super) fn within(self, cgroups: Option<&Cgroups>) -> Result<Self> {
        let cgroup = cgroups.map(|cgroups| cgroups.make(self.limits)).transpose();
        Ok(Self {
            cgroup: cgroup.context("the sandbox's cgroup cannot be made")?.map(Arc::new),
            ..self
        })
    }

    /// Whether the kernel has killed it, which leaves it no last words.
    pub(super) fn ran_out_of_memory(&self) -> bool {
        self.cgroup.as_ref().is_some_and(|cgroup| cgroup.ran_out_of_memory())
    }

    /// Whether the kernel has refused it a process or a thread.
    pub(super) fn ran_out_of_processes(&self) -> bool {
        self.cgroup.as_ref().is_some_and(|cgroup| cgroup.ran_out_of_processes())
    }

    pub(super) fn runtime_dir(&self) -> PathBuf {
        self.scratch.join("door")
    }

    pub(super) fn bind_writable(mut self, folder: &Path, place: &str) -> Self {
        self.binds.push(("--bind", folder.into(), place.into()));
        self
    }

    pub(super) fn bind_read_only(mut self, folder: &Path, place: &str) -> Self {
        self.binds.push(("--ro-bind", folder.into(), place.into()));
        self
    }

    /// A link may lead anywhere, so it is the real path that must be under one of `roots`.
    pub(super) fn mount_allowed(self, place: &str, roots: &[PathBuf]) -> Result<Self> {
        let real =
            Path::new(place).canonicalize().with_context(|| format!("cannot mount {place}"))?;
        let is_allowed =
            roots.iter().flat_map(|root| root.canonicalize()).any(|root| real.starts_with(root));
        if !is_allowed || real.starts_with(&self.data) {
            bail!(
                "{place} leads outside the folders that the operator allows with --allow-mount, or into the data folder"
            );
        }
        Ok(self.bind_read_only(&real, place))
    }

    pub(super) fn start(
        &self,
        words: &[String],
        variables: &[(String, String)],
    ) -> Result<(Process, Pipes)> {
        let Limits { memory_mib, processes, .. } = self.limits;
        let mut bwrap = Command::new("bwrap");
        if let Some(cgroup) = &self.cgroup {
            bwrap = Command::new(&self.program);
            bwrap.args([init::FLAG, init::JOIN]).arg(cgroup.door()).arg("bwrap");
        }
        bwrap.args(ISOLATION.split(' '));
        for place in ["/tmp", "/dev/shm"] {
            bwrap.args(["--size", &(u64::from(memory_mib) << 19).to_string(), "--tmpfs", place]);
        }
        let system = SYSTEM.iter().filter_map(|place| {
            Some(("--ro-bind", Path::new(place).canonicalize().ok()?, PathBuf::from(place)))
        });
        for (flag, outside, place) in system.chain(self.binds.iter().cloned()) {
            bwrap.args([OsStr::new(flag), outside.as_ref(), place.as_ref()]);
            if let Ok(below) = self.data.strip_prefix(&outside) {
                let hidden = place.join(below);
                bwrap.arg("--tmpfs").arg(&hidden).arg("--remount-ro").arg(&hidden);
            }
        }
        for (name, _) in IDENTITY {
            bwrap.arg("--ro-bind").arg(self.scratch.join(name)).arg(format!("/etc/{name}"));
        }
        bwrap.arg("--ro-bind").arg(&self.program).arg(INIT);
        // Both are memory with no bound on its size.
        bwrap.args([
            "--remount-ro",
            "/dev",
            "--remount-ro",
            "/",
            "--chdir",
            WORK,
            "--",
            INIT,
            init::FLAG,
        ]);
        bwrap.args([memory_mib.to_string(), processes.to_string()]).args(words);

        // Arguments are public on the host, and a variable such as LD_PRELOAD must not act on
        // bubblewrap itself. So variables travel under a prefix, which the first process takes off.
        bwrap.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        bwrap.envs(
            variables.iter().map(|(name, value)| (format!("{VARIABLE_PREFIX}{name}"), value)),
        );
        bwrap.stdin(Stdio::piped()).process_group(0);
        Process::spawn(bwrap).map_err(|error| match error.kind() {
            std::io::ErrorKind::NotFound => anyhow::anyhow!(MISSING),
            _ => anyhow::anyhow!("bubblewrap cannot be started: {error}"),
        })
    }
}

const MISSING: &str = "sandboxes need Linux with bubblewrap, and the server has no `bwrap` on its PATH; \
    on Debian or Ubuntu run `apt-get install bubblewrap`, and on macOS run Byline in a Linux machine";

/// Starts an empty sandbox, and says why if that cannot be done.
pub async fn probe(program: &Path, data: &Path) -> Result<()> {
    let scratch = tempfile::tempdir_in(data)?;
    let sandbox = Sandbox::new(program, data, scratch.path(), Limits::default())?;
    let (mut process, pipes) = sandbox
        .clone()
        .bind_writable(&sandbox.runtime_dir(), WORK)
        .start(&["/bin/true".into()], &[])?;
    let mut said = String::new();
    tokio::io::AsyncReadExt::read_to_string(&mut { pipes.stderr }, &mut said).await?;
    if process.wait().await?.success() {
        return Ok(());
    }
    let is_set = |path, value| std::fs::read_to_string(path).is_ok_and(|text| text.trim() == value);
    let remedy = if is_set("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor keeps it from making namespaces; give /usr/bin/bwrap a profile with `userns,`, as the manual shows"
    } else {
        "it needs version 0.7 or later and unprivileged user namespaces; check the sysctl \
         user.max_user_namespaces, a service's RestrictNamespaces, or a container's seccomp profile"
    };
    bail!("bubblewrap cannot run here ({}): {remedy}", said.trim())
}
