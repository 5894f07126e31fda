//! The real binary, in processes of its own.

use std::process::Stdio;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};

use super::{Place, User, text};

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub async fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes()).await;
        let output = child.wait_with_output().await.unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout.trim_end().into()
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn fails(self, code: i32, cause: &str) {
        assert!(self.code == code && self.stderr.contains(cause), "{self:?}");
    }
}

impl Place {
    /// `byline`, with nothing of the developer's own set-up in its environment.
    pub fn byline(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_byline"));
        command.args(arguments).current_dir(self.folder.path()).kill_on_drop(true).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.folder.path());
        command.env("BYLINE_DATA", self.config().data);
        command.envs(self.postgres.iter().map(|url| ("BYLINE_DATABASE", url)));
        command
    }

    pub fn byline_as(&self, user: &User, arguments: &[&str]) -> Command {
        let mut command = self.byline(arguments);
        command.env("BYLINE_URL", &user.url).env("BYLINE_TOKEN", &user.token);
        command
    }

    pub async fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.byline(arguments), "").await
    }

    pub async fn run_as(&self, user: &User, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.byline_as(user, arguments), "").await
    }
}

/// `byline serve` after `byline admin init`.
pub struct Installation {
    pub server: Child,
    pub owner: User,
    pub place: Place,
}

impl Installation {
    pub async fn new() -> Self {
        let place = Place::new();
        let made = place.run(&["admin", "init", "--owner", "olive", "--json"]).await.json();
        let (server, url) = serve(&place, "127.0.0.1:0").await;
        let owner = User::stranger(&url, text(&made["workspace"]))
            .with_token(text(&made["key"]))
            .identified()
            .await;
        assert_eq!(owner.id, made["id"]);
        Self { server, owner, place }
    }

    /// Sends SIGKILL.
    pub async fn kill(&mut self) {
        self.server.kill().await.unwrap();
    }

    pub async fn start(&mut self) {
        self.server = serve(&self.place, self.owner.url.trim_start_matches("http://")).await.0;
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.place.folder.path().join("log")).unwrap()
    }
}

async fn serve(place: &Place, listen: &str) -> (Child, String) {
    let log = std::fs::File::options()
        .create(true)
        .append(true)
        .open(place.folder.path().join("log"))
        .unwrap();
    let mut command = place.byline(&["serve", "--listen", listen, "--rate-limit", "0"]);
    let mut server =
        command.env("BYLINE_LOG", "trace").stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    let line =
        BufReader::new(server.stdout.as_mut().unwrap()).lines().next_line().await.unwrap().unwrap();
    (server, line.rsplit(' ').next().unwrap().into())
}
