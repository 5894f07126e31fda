//! Starts and ends the threads that own the database's connections.

use std::thread::{self, JoinHandle};

use crate::Result;

/// Operations run on these threads, and Cedar needs more stack than the default to evaluate.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    Ok(thread::Builder::new().name(name.into()).stack_size(16 << 20).spawn(work)?)
}

/// Waits for them all but this one.
pub(crate) fn join(threads: Vec<JoinHandle<()>>) {
    for handle in threads {
        if handle.thread().id() != thread::current().id() {
            let _ = handle.join();
        }
    }
}
