//! Accepts connections, and gives up on those that do not say what they want.

use std::convert::Infallible;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, Request};
use axum::http::StatusCode;
use axum::http::header::RETRY_AFTER;
use axum::response::IntoResponse;
use futures_util::future::BoxFuture;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::problem::Failure;

/// For a request's head, for a connection to sit idle, and for a caller to read more of an answer.
/// Proxies keep their connections for 60 s, and know to retry when one has been closed.
const PATIENCE: Duration = Duration::from_secs(30);
/// Bounds a request's head, and what one connection buffers.
const BUFFER_BYTES: usize = 64 * 1024;
/// Past the limit, so many connections at a time get this long to be told why. The rest are closed.
const MOST_REFUSALS: usize = 128;
const REFUSING: Duration = Duration::from_secs(2);
/// Accepting fails when the process has no descriptors left, until some connection ends.
const AFTER_FAILURE: Duration = Duration::from_millis(50);

/// Serves until `stopping`, and then until the requests in flight have finished.
///
/// An `async fn` is compiled in the crate that polls it. The box keeps the whole HTTP path in this
/// one, which is optimized for speed.
pub fn listen(
    listener: TcpListener,
    router: Router,
    max_connections: usize,
    stopping: CancellationToken,
) -> BoxFuture<'static, ()> {
    Box::pin(serve(listener, router, max_connections, stopping))
}

async fn serve(
    listener: TcpListener,
    router: Router,
    max_connections: usize,
    stopping: CancellationToken,
) {
    let (mut connections, mut refusals) = (JoinSet::new(), JoinSet::new());
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            Some(_) = connections.join_next() => continue,
            () = stopping.cancelled() => break,
        };
        let Ok((stream, peer)) = accepted else {
            tokio::time::sleep(AFTER_FAILURE).await;
            continue;
        };
        while connections.try_join_next().or_else(|| refusals.try_join_next()).is_some() {}
        if connections.len() >= max_connections {
            metrics::counter!("byline_connections_refused_total").increment(1);
            if refusals.len() < MOST_REFUSALS {
                refusals.spawn(refuse(stream));
            }
            continue;
        }
        // A socket that refuses this is only slower.
        let _ = stream.set_nodelay(true);
        #[cfg(target_os = "linux")]
        let _ = socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(PATIENCE));
        let (router, stopping) = (router.clone(), stopping.child_token());
        let service = hyper::service::service_fn(move |mut request: Request<_>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            router.clone().oneshot(request)
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(BUFFER_BYTES);
        let connection = http.serve_connection(TokioIo::new(stream), service);
        connections.spawn(async move {
            let mut connection = std::pin::pin!(connection);
            if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        });
    }
    drop(listener);
    while connections.join_next().await.is_some() {}
}

/// Answers one request with 503.
async fn refuse(stream: TcpStream) {
    let service = hyper::service::service_fn(async |_| {
        let detail = "the server has as many connections as it may; try again, or ask the operator \
                      to raise --max-connections";
        let failure = Failure::new(StatusCode::SERVICE_UNAVAILABLE, "too_many_connections", detail);
        Ok::<_, Infallible>(failure.header(RETRY_AFTER, 1).into_response())
    });
    let mut http = http1::Builder::new();
    let answering = http.keep_alive(false).serve_connection(TokioIo::new(stream), service);
    let _ = tokio::time::timeout(REFUSING, answering).await;
}
