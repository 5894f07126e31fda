//! The asker's messages to an agent that is already at work.

use std::collections::VecDeque;

use byline_types::entry::{EntryKind, Payload};
use byline_types::id::EntryId;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::transcript::TranscriptWriter;

#[derive(Default)]
pub struct SteeringQueue {
    waiting: Mutex<VecDeque<(EntryId, String)>>,
    taken: Mutex<Vec<EntryId>>,
    arrival: Notify,
}

impl SteeringQueue {
    pub(crate) fn add(&self, id: EntryId, text: String) {
        self.waiting.lock().push_back((id, text));
        self.arrival.notify_one();
    }

    /// The messages that have been given to the agent.
    pub(crate) fn taken(&self) -> Vec<EntryId> {
        self.taken.lock().clone()
    }

    /// Waits until there is one to take.
    pub(super) async fn ready(&self) {
        while self.waiting.lock().is_empty() {
            self.arrival.notified().await;
        }
    }

    /// All that wait, as one text. The thread is told that each has reached the agent.
    pub(super) async fn take(&self, transcript: &TranscriptWriter) -> Option<String> {
        let (ids, texts): (Vec<_>, Vec<_>) =
            std::mem::take(&mut *self.waiting.lock()).into_iter().unzip();
        self.taken.lock().extend(&ids);
        for id in ids {
            transcript.post(Payload::of(EntryKind::Steered).with("entryId", id.to_string())).await;
        }
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    /// A task, and after it whatever has come while the agent was being set up.
    pub(super) async fn after(&self, task: &str, transcript: &TranscriptWriter) -> String {
        self.take(transcript).await.map_or(task.into(), |more| format!("{task}\n\n{more}"))
    }
}
