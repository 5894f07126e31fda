//! Reads lines of a bounded length.

use tokio::io::AsyncRead;
use tokio_util::codec::{FramedRead, LinesCodec};

/// The longest message of a protocol, or of a model's server.
const LINE_BYTES: usize = 16 * 1024 * 1024;

pub(crate) fn lines<R: AsyncRead>(source: R) -> FramedRead<R, LinesCodec> {
    FramedRead::new(source, LinesCodec::new_with_max_length(LINE_BYTES))
}
