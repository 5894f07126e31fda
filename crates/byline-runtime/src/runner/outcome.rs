//! How an agent's process ended, and what it printed.

use byline_types::entry::{EntryKind, Payload};

use super::failure::Failure;

#[derive(Default)]
pub struct Outcome {
    pub failure: Option<Failure>,
    /// The shell's code for how it ended.
    pub code: u8,
    /// The end of a `command`'s standard output. Other protocols post their own messages.
    pub stdout: String,
    pub stderr: String,
    pub session: Option<String>,
}

impl Outcome {
    /// The entry that the handover's text is taken from.
    pub fn report(&self) -> Option<Payload> {
        let text = self.stdout.trim();
        (!text.is_empty()).then(|| Payload::of(EntryKind::Assistant).with("text", text))
    }
}
