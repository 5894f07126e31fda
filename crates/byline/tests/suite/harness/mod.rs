//! A server in this process, with a workspace and its owner, in one line.

mod database;
mod documents;
mod events;
mod model;
mod process;
mod rules;
mod user;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use byline::config::Config;
use byline::serve::{self, Running};
use byline_access::SystemAuthority;
use byline_server::{Metrics, Server};
use byline_store::Clock;
use byline_workspace::Caller;
use byline_workspace::oversight::operator::Operator;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use serde_json::{Value, json};

pub use self::database::Place;
pub use self::events::Events;
pub use self::process::{Installation, Outcome};
pub use self::user::{Reply, User};

pub const PASSWORD: &str = "correct horse";
/// Only a broken test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);

/// A process has one, so its servers share it.
static AUTHORITY: LazyLock<Arc<SystemAuthority>> =
    LazyLock::new(|| Arc::new(SystemAuthority::take().unwrap()));

pub struct World {
    pub owner: User,
    pub clock: Clock,
    pub config: Config,
    running: Option<Running>,
    pub place: Place,
}

impl World {
    pub async fn new() -> Self {
        Self::with(|_| {}).await
    }

    pub async fn with(adjust: impl FnOnce(&mut Config)) -> Self {
        let (place, clock) = (Place::new(), Clock::default());
        let mut config = place.config();
        adjust(&mut config);
        let running = serve::start(&config, AUTHORITY.clone(), clock.clone()).await.unwrap();
        config.listen = running.url.trim_start_matches("http://").into();
        let stranger = User::stranger(&running.url, "main");
        let code = running.first_owner_link.as_ref().unwrap().split_once('#').unwrap().1;
        let owner = stranger.join(code, "olive").await.with_new_key(json!({})).await;
        Self { owner, clock, config, running: Some(running), place }
    }

    pub async fn stop(&mut self) {
        self.running.take().unwrap().stop().await.unwrap();
    }

    pub async fn start(&mut self) {
        self.running =
            Some(serve::start(&self.config, AUTHORITY.clone(), self.clock.clone()).await.unwrap());
    }

    pub async fn restart(&mut self) {
        self.stop().await;
        self.start().await;
    }

    /// The operator's tools, on connections of their own, as another process would have.
    pub async fn operator(&self) -> Operator {
        let workspaces = self.config.open(&self.config.listen, self.clock.clone()).await.unwrap();
        Operator { workspaces, authority: AUTHORITY.clone() }
    }

    /// A client whose every request is made as the caller that the system becomes. Turns and rules
    /// have no credential, so it goes to a server of its own that attaches that caller.
    pub async fn acting_as(&self, caller_of: impl FnOnce(Caller) -> Caller) -> User {
        let workspaces = self.operator().await.workspaces;
        let main = workspaces.list().await.unwrap().into_iter().find(|(slug, _)| slug == "main");
        let caller = caller_of(Caller::system(&AUTHORITY, &main.unwrap(), "test"));
        // With no runtime of its own, this is how it hears of the other server's writes.
        let watcher = workspaces.clone();
        tokio::spawn(async move {
            while watcher.list().await.is_ok() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        });
        let stopping = CancellationToken::new();
        let server = Server {
            trusted_proxies: Vec::new(),
            workspaces,
            metrics: Metrics::global(),
            sso: None,
            stopping: stopping.clone(),
        };
        let router = byline_server::router(server).layer(axum::Extension(caller));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(byline_server::listen(listener, router, 20_000, stopping));
        User::stranger(&url, "main")
    }

    /// The owner of a new workspace.
    pub async fn workspace(&self, slug: &str) -> User {
        let key = self.operator().await.first_owner(slug, "otto").await.unwrap();
        User::stranger(&self.owner.url, slug).with_token(&key.key.unwrap()).identified().await
    }

    /// A new person, with their cookie.
    pub async fn browser(&self, name: &str, role: &str) -> User {
        let invite = self.owner.post("/invites", json!({"role": role})).await.ok();
        self.stranger().join(text(&invite["code"]), name).await
    }

    /// A new person, with a key.
    pub async fn person(&self, name: &str, role: &str) -> User {
        self.browser(name, role).await.with_new_key(json!({})).await
    }

    pub fn stranger(&self) -> User {
        User::stranger(&self.owner.url, "main")
    }

    pub async fn system_id(&self) -> String {
        let members = self.owner.list("/members").await;
        id(members.iter().find(|member| member["kind"] == "system").unwrap())
    }

    /// A time this far from now.
    pub fn after(&self, duration: Duration) -> String {
        (self.clock.now() + duration).to_string()
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

pub fn id(value: &Value) -> String {
    text(&value["id"]).to_owned()
}

pub fn chat(text: &str) -> Value {
    json!({"type": "chat", "text": text})
}

/// The texts of the chats among some entries.
pub fn chats(entries: &[Value]) -> Vec<&str> {
    of_kind(entries, "chat").into_iter().map(|entry| text(&entry["payload"]["text"])).collect()
}

pub fn of_kind<'a>(entries: &'a [Value], kind: &str) -> Vec<&'a Value> {
    entries.iter().filter(|entry| entry["payload"]["type"] == kind).collect()
}

/// A local run, with a user for each of its tokens.
pub struct LocalRun {
    pub id: String,
    pub thread: String,
    pub parent: String,
    pub agent: User,
    pub runner: User,
}

impl LocalRun {
    pub async fn start(starter: &User, parent: &str) -> Self {
        let run = starter
            .post("/runs", json!({"kind": "local", "parentThreadId": parent, "title": "Work"}))
            .await
            .ok();
        Self {
            id: id(&run),
            thread: text(&run["threadId"]).into(),
            parent: parent.into(),
            agent: starter.with_token(text(&run["token"])),
            runner: starter.with_token(text(&run["handoverToken"])),
        }
    }

    pub fn pair(&self, status: &str) -> Value {
        let handover = json!({"childThreadId": self.thread, "runId": self.id, "status": status});
        let mut finished = handover.clone();
        finished["type"] = "signal.thread.child_finished".into();
        json!([finished, {"type": "chat", "handover": handover}])
    }

    pub async fn hand_over(&self, status: &str) -> Reply {
        self.runner.append(&self.parent, self.pair(status)).await
    }

    pub async fn status(&self, reader: &User) -> String {
        text(&reader.get(&format!("/runs/{}", self.id)).await.ok()["status"]).into()
    }
}
