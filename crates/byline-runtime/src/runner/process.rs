//! A command that does not outlive whoever started it.

use std::io::IsTerminal;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

/// How long a command gets to tidy up after being asked to stop.
const GRACE: Duration = Duration::from_secs(3);

/// Leads the command's process group, and kills the group when its own input closes. That happens
/// however this process ends, `kill -9` included.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -s KILL 0";

pub struct Process {
    child: Child,
    watchdog: Option<Child>,
}

pub struct Pipes {
    /// `None` where the command reads this process's own input.
    pub stdin: Option<ChildStdin>,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Process {
    /// Starts a command on this machine. Unless it `takes_task`, it reads this process's input.
    ///
    /// A command that may read the terminal has to stay in the terminal's process group, so it gets
    /// no watchdog. There, Ctrl-C reaches all of its processes anyway.
    pub fn local(
        words: &[String],
        environment: &[(&str, &str)],
        takes_task: bool,
    ) -> Result<(Self, Pipes)> {
        let (program, arguments) = words.split_first().context("there is no command to run")?;
        let mut command = Command::new(program);
        command.args(arguments).envs(environment.iter().copied());
        command.stdin(if takes_task { Stdio::piped() } else { Stdio::inherit() });

        let mut watchdog = None;
        if takes_task || !std::io::stdin().is_terminal() {
            let mut shell = Command::new("/bin/sh");
            shell
                .args(["-c", WATCHDOG])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let leader = watchdog.insert(shell.process_group(0).spawn()?);
            command.process_group(pid(leader).context("the watchdog ended at once")?.as_raw_pid());
        }
        let (process, pipes) =
            Self::spawn(command).with_context(|| format!("cannot start {program:?}"))?;
        Ok((Self { watchdog, ..process }, pipes))
    }

    /// Starts a command that ends its own children when it is killed, as a sandbox does.
    pub(crate) fn spawn(mut command: Command) -> std::io::Result<(Self, Pipes)> {
        let mut child =
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true).spawn()?;
        let outputs = child.stdout.take().zip(child.stderr.take());
        let (stdout, stderr) =
            outputs.ok_or_else(|| std::io::Error::other("the command has no output"))?;
        let stdin = child.stdin.take();
        Ok((Self { child, watchdog: None }, Pipes { stdin, stdout, stderr }))
    }

    pub async fn wait(&mut self) -> std::io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Asks whatever is still running to stop, and then kills it.
    pub async fn end(mut self) {
        // Either signal fails only if its target has already gone.
        let _ = match (self.watchdog.as_ref().and_then(pid), pid(&self.child)) {
            (Some(group), _) => kill_process_group(group, Signal::TERM),
            (None, Some(child)) => kill_process(child, Signal::TERM),
            (None, None) => Ok(()),
        };
        let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
    }
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.cast_signed())
}
