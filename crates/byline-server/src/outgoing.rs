//! Bounds the memory that answers take while they wait for their callers to read them.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::response::Response;
use byline_workspace::Error;
use bytes::Bytes;
use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::problem::Answer;

const SMALL_BYTES: usize = 64 * 1024;
const ANSWERS_KIB: usize = 128 * 1024;

/// Bytes that give their room back once they are sent, or their connection has ended.
struct ReservedBytes {
    bytes: Bytes,
    _permit: SemaphorePermit<'static>,
}

impl AsRef<[u8]> for ReservedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

fn reserve(bytes: Bytes) -> Result<Bytes, Error> {
    static MEMORY: Semaphore = Semaphore::const_new(ANSWERS_KIB);
    if bytes.len() <= SMALL_BYTES {
        return Ok(bytes);
    }
    let permit = MEMORY.try_acquire_many((bytes.len() / 1024).min(ANSWERS_KIB) as u32);
    let busy =
        |_| Error::TooFast { what: "too many large answers are under way", wait: Duration::ZERO };
    Ok(Bytes::from_owner(ReservedBytes { bytes, _permit: permit.map_err(busy)? }))
}

/// With no room, a read is refused and a stream is cut. A write has happened, so it is answered.
pub(crate) async fn bounded(response: Response, is_read: bool) -> Answer {
    let size = response.body().size_hint().exact();
    if size.is_some_and(|size| size <= SMALL_BYTES as u64) {
        return Ok(response);
    }
    let (parts, body) = response.into_parts();
    let failed = |error: axum::Error| Error::Internal(error.to_string());
    let body = if size.is_some() {
        let bytes = axum::body::to_bytes(body, usize::MAX).await.map_err(failed)?;
        reserve(bytes.clone()).or_else(|busy| if is_read { Err(busy) } else { Ok(bytes) })?.into()
    } else {
        let mut pieces =
            body.into_data_stream().map(move |piece| reserve(piece.map_err(failed)?)).fuse();
        // A stream's first piece is often ready, and then its reader can still be told to wait.
        let first =
            is_read.then(|| pieces.next().now_or_never()).flatten().flatten().transpose()?;
        Body::from_stream(stream::iter(first.map(Ok)).chain(pieces))
    };
    Ok(Response::from_parts(parts, body))
}
