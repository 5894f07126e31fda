//! The system's own authority.

use std::sync::atomic::{AtomicBool, Ordering};

static TAKEN: AtomicBool = AtomicBool::new(false);

/// The right to act as Byline itself.
///
/// A process can take it once. The binary does so at start-up and hands it to the runtime, which
/// leaves none for a request handler.
#[derive(Debug)]
pub struct SystemAuthority(());

impl SystemAuthority {
    pub fn take() -> Option<Self> {
        (!TAKEN.swap(true, Ordering::SeqCst)).then_some(Self(()))
    }
}
