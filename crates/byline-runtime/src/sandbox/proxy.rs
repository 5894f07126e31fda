//! All that a sandbox can reach: its own thread, the model gateway, and its allowed hosts.

use std::convert::Infallible;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, CONNECTION, COOKIE, PROXY_AUTHORIZATION};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use byline_core::hosts;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpStream, UnixListener};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::{CancellationToken, DropGuard};
use tower::ServiceExt;

use super::error_response::error_response;
use super::gateway::Gateway;
use super::init::{ADDRESS, SOCKET};

const CONNECTIONS: usize = 128;
/// The gate confines the run's token. This list keeps out the routes that need no credential.
const ALLOWED_ROUTES: [&str; 11] = [
    "me",
    "members",
    "threads",
    "entries",
    "runs",
    "artifacts",
    "proposals",
    "search",
    "tools",
    "mcp",
    "stream",
];

#[derive(Default)]
pub(super) struct Proxy {
    /// Byline's API, the path of the run's workspace in it, and the run's token.
    pub thread: Option<(axum::Router, String, String)>,
    pub gateway: Option<Arc<Gateway>>,
    pub allowed_hosts: Vec<String>,
}

#[derive(Clone)]
struct Connection {
    proxy: Arc<Proxy>,
    closed: CancellationToken,
    _permit: Arc<OwnedSemaphorePermit>,
}

impl Proxy {
    /// Serves on the sandbox's socket until the guard is dropped.
    pub(super) fn open(self, runtime_dir: &Path) -> std::io::Result<DropGuard> {
        // A socket's path may have only 108 bytes, so the folder is named by its descriptor.
        let folder = std::fs::File::open(runtime_dir)?;
        let listener =
            UnixListener::bind(format!("/proc/self/fd/{}/{SOCKET}", folder.as_raw_fd()))?;
        let (proxy, closed, permits) =
            (Arc::new(self), CancellationToken::new(), Arc::new(Semaphore::new(CONNECTIONS)));
        let guard = closed.clone().drop_guard();
        tokio::spawn(closed.clone().run_until_cancelled_owned(async move {
            while let (Ok(permit), Ok((stream, _))) =
                (Arc::clone(&permits).acquire_owned().await, listener.accept().await)
            {
                let connection = Connection {
                    proxy: Arc::clone(&proxy),
                    closed: closed.clone(),
                    _permit: Arc::new(permit),
                };
                connection.spawn(connection.clone().serve(stream));
            }
        }));
        Ok(guard)
    }
}

impl Connection {
    fn spawn(&self, work: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(work));
    }

    fn serve(
        self,
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> BoxFuture<'static, ()> {
        let service = hyper::service::service_fn(move |request: Request<_>| {
            self.clone().answer(request.map(Body::new)).map(Ok::<_, Infallible>)
        });
        let serving = hyper::server::conn::http1::Builder::new()
            .serve_connection(TokioIo::new(stream), service);
        serving.with_upgrades().map(drop).boxed()
    }

    async fn answer(self, mut request: Request) -> Response {
        let uri = request.uri().clone();
        let is_ours =
            uri.authority().is_none_or(|to| [ADDRESS, "localhost:7420"].contains(&to.as_str()));
        let (host, port) = (uri.host().unwrap_or_default(), uri.port_u16().unwrap_or(80));
        if !is_ours && !hosts::allow(&self.proxy.allowed_hosts, host, port) {
            return error_response(
                StatusCode::FORBIDDEN,
                &format!("{host}:{port} is not among this environment's allowed hosts"),
            );
        }
        let reached = match (request.method() == Method::CONNECT, is_ours) {
            (false, true) => return self.answer_locally(request).await,
            (false, false) => relay(request).await,
            // Some clients tunnel everything, even what is meant for the proxy itself.
            (true, true) => {
                let (upgrade, connection) = (hyper::upgrade::on(&mut request), self.clone());
                self.spawn(async move {
                    if let Ok(tunnel) = upgrade.await {
                        connection.serve(TokioIo::new(tunnel)).await;
                    }
                });
                return StatusCode::OK.into_response();
            }
            (true, false) => self.tunnel(request, format!("{host}:{port}")).await,
        };
        reached.unwrap_or_else(|error| {
            error_response(
                StatusCode::BAD_GATEWAY,
                &format!("cannot reach {host}:{port}: {}", error.root_cause()),
            )
        })
    }

    async fn answer_locally(&self, mut request: Request) -> Response {
        let path = request.uri().path().to_owned();
        if let Some((gateway, operation)) =
            self.proxy.gateway.as_ref().zip(path.strip_prefix("/model/v1/"))
        {
            return gateway.answer(operation, request).await;
        }
        if let Some((api, workspace, token)) = &self.proxy.thread
            && let Some(rest) = path.strip_prefix(workspace)
            && ALLOWED_ROUTES.contains(&rest.split('/').next().unwrap_or_default())
            && let Ok(bearer) = HeaderValue::try_from(format!("Bearer {token}"))
        {
            // Whatever credential the agent has come by, from here it is the run.
            request.headers_mut().remove(COOKIE);
            request.headers_mut().insert(AUTHORIZATION, bearer);
            return api.clone().oneshot(request).await.into_response();
        }
        error_response(
            StatusCode::FORBIDDEN,
            "a sandbox reaches only its own thread, its environment's model and its allowed hosts",
        )
    }

    async fn tunnel(&self, mut request: Request, address: String) -> anyhow::Result<Response> {
        let (mut outside, connection) = (TcpStream::connect(address).await?, self.clone());
        self.spawn(async move {
            let _counted = connection;
            let mut inside = TokioIo::new(hyper::upgrade::on(&mut request).await?);
            anyhow::Ok(tokio::io::copy_bidirectional(&mut inside, &mut outside).await?)
        });
        Ok(StatusCode::OK.into_response())
    }
}

/// A redirect goes back to the agent, so that its next request is checked too.
async fn relay(request: Request) -> anyhow::Result<Response> {
    let (mut parts, body) = request.into_parts();
    // Left in, the agent's own Host could name another site at the same address.
    for name in [CONNECTION.as_str(), PROXY_AUTHORIZATION.as_str(), "proxy-connection", "host"] {
        parts.headers.remove(name);
    }
    let mut request =
        crate::http::client()?.request(parts.method, parts.uri.to_string()).headers(parts.headers);
    if !hyper::body::Body::is_end_stream(&body) {
        request = request.body(reqwest::Body::wrap_stream(body.into_data_stream()));
    }
    Ok(axum::http::Response::from(request.send().await?).map(Body::new))
}
