//! Starts the server and its workers, and stops them in order.

use std::io::IsTerminal;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use byline_access::SystemAuthority;
use byline_runtime::{Runtime, sandbox};
use byline_server::{Metrics, Server};
use byline_store::Clock;
use byline_workspace::Workspaces;
use rustix::process::{Resource, Rlimit};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing_subscriber::EnvFilter;

use crate::config::Config;
use crate::{data, operator};

/// How long the requests in flight get to finish.
const GRACE: Duration = Duration::from_secs(10);
/// Connections leave this many descriptors for the database, sandboxes and calls to models.
const OWN_FILES: u64 = 1024;

pub struct Running {
    pub url: String,
    /// The link that makes the first owner, while workspace `main` has none.
    pub first_owner_link: Option<String>,
    stopping: CancellationToken,
    http: AbortOnDropHandle<()>,
    workers: JoinHandle<()>,
    workspaces: Workspaces,
    _lock: std::fs::File,
    _upkeep: AbortOnDropHandle<()>,
}

/// The system's authority goes to the runtime, and not to the router.
pub async fn start(
    config: &Config,
    authority: Arc<SystemAuthority>,
    clock: Clock,
) -> Result<Running> {
    let listener = TcpListener::bind(&config.listen).await;
    let listener = listener.with_context(|| {
        format!("cannot listen on {}; choose another with --listen", config.listen)
    })?;
    let mut address = listener.local_addr()?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let metrics = Metrics::global();
    let folder = data::DataFolder(&config.data);
    folder.make()?;
    let lock = folder.lock_shared()?;
    // A run that filled the disk may have outlived the server that would have cleaned up after it.
    let disk = sandbox::Disk::new(&config.data);
    disk.make_room().await?;
    let operator = operator::open_at(config, &authority, (&address.to_string(), clock)).await?;
    operator::check_key(&operator, config).await?;
    let workspaces = operator.workspaces.clone();
    let first_owner_link = operator.first_owner_link("main").await?;

    let stopping = CancellationToken::new();
    let router = byline_server::router(Server {
        workspaces: workspaces.clone(),
        metrics: metrics.clone(),
        sso: config.sso.clone().map(byline_server::Provider::new),
        trusted_proxies: config.trusted_proxies.clone(),
        stopping: stopping.clone(),
    });
    let host = sandbox::Host {
        data: config.data.clone(),
        program: config.program.clone(),
        api: router.clone(),
        disk,
        cgroups: sandbox::Cgroups::take(),
        permits: Arc::new(Semaphore::new(config.max_runs)),
    };
    let runtime = Runtime::start(workspaces.clone(), authority, host, stopping.clone()).await?;
    let workers = tokio::spawn(runtime.until_stopped());
    let http = byline_server::listen(listener, router, config.max_connections, stopping.clone());
    Ok(Running {
        url: format!("http://{address}"),
        first_owner_link,
        stopping,
        http: AbortOnDropHandle::new(tokio::spawn(http)),
        workers,
        workspaces,
        _lock: lock,
        _upkeep: AbortOnDropHandle::new(tokio::spawn(metrics.run_upkeep())),
    })
}

impl Running {
    /// Stops taking requests, ends the live readers, lets the rest finish, and closes the database.
    pub async fn stop(self) -> Result<()> {
        self.stopping.cancel();
        match tokio::time::timeout(GRACE, self.http).await {
            Ok(served) => served?,
            Err(_) => tracing::warn!("some requests did not finish in time, and were dropped"),
        }
        self.workers.await?;
        Ok(self.workspaces.close().await?)
    }
}

pub(crate) async fn until_signalled(
    mut config: Config,
    authority: Arc<SystemAuthority>,
) -> Result<()> {
    start_logging();
    // Each live reader holds a descriptor, and the usual soft limit is 1,024.
    let files = rustix::process::getrlimit(Resource::Nofile);
    let _ =
        rustix::process::setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    let room = rustix::process::getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let room = usize::try_from(room - OWN_FILES.min(room / 2)).unwrap_or(usize::MAX);
    config.max_connections = config.max_connections.min(room);
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let running = start(&config, authority, Clock::default()).await?;
    let Config { data, max_connections, .. } = &config;
    tracing::info!(url = running.url, data = %data.display(), max_connections, "listening");
    println!("Byline is listening on {}", running.url);
    if let Some(link) = &running.first_owner_link {
        println!("\nOpen this one-time link to become the owner of workspace main:\n\n  {link}\n");
    }
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    tracing::info!("stopping");
    running.stop().await
}

/// JSON lines, unless a person is watching. Only Byline's own events can be switched on, because
/// libraries log headers and query parameters at their finer levels, and `genai` logs what a model's
/// server said, which can repeat its key.
fn start_logging() {
    let level = std::env::var("BYLINE_LOG")
        .ok()
        .and_then(|level| level.parse().ok())
        .unwrap_or(tracing::Level::INFO);
    let filter = EnvFilter::new(format!("error,rmcp=off,byline={level}"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    if std::io::stderr().is_terminal() {
        logs.init()
    } else {
        logs.json().flatten_event(true).init()
    }
}
