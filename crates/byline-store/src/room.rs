//! Bounds the memory that reads of large texts take between them.

use std::sync::LazyLock;
use std::time::Duration;

use crate::Result;
use crate::sql::Budget;

const LARGE_BYTES: usize = 512 * 1024;
const AT_ONCE: usize = 2;
const CHECK_EVERY: Duration = Duration::from_millis(50);

/// It holds a message for each place that is taken.
static PLACES: LazyLock<(flume::Sender<()>, flume::Receiver<()>)> =
    LazyLock::new(|| flume::bounded(AT_ONCE));

pub(crate) struct Room(());

impl Room {
    /// It blocks. A small text needs no room.
    pub(crate) fn for_text(bytes: usize, budget: &Budget) -> Result<Option<Self>> {
        if bytes < LARGE_BYTES {
            return Ok(None);
        }
        while PLACES.0.send_timeout((), CHECK_EVERY).is_err() {
            budget.check()?;
        }
        Ok(Some(Self(())))
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        let _ = PLACES.1.try_recv();
    }
}
