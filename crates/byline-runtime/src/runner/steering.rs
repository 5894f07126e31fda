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
    arrival: Notify,
}

impl SteeringQueue {
    pub(crate) fn add(&self, id: EntryId, text: String) {
        self.waiting.lock().push_back((id, text));
        self.arrival.notify_one();
    }

    /// Waits until there is one to take.
    pub(super) async fn ready(&self) {
        while self.waiting.lock().is_empty() {
            self.arrival.notified().await;
        }
    }

    /// Gives all that wait to `deliver`, as one text. If it says that the agent has them, they wait
    /// no more, and the thread is told.
    pub(super) async fn offer<F: Future<Output = bool>>(
        &self,
        transcript: &TranscriptWriter,
        deliver: impl FnOnce(String) -> F,
    ) -> Option<String> {
        let (ids, texts): (Vec<_>, Vec<_>) = self.waiting.lock().iter().cloned().unzip();
        let text = texts.join("\n\n");
        if ids.is_empty() || !deliver(text.clone()).await {
            return None;
        }
        self.waiting.lock().drain(..ids.len());
        for id in ids {
            transcript.post(Payload::of(EntryKind::Steered).with("entryId", id.to_string())).await;
        }
        Some(text)
    }

    pub(super) async fn take(&self, transcript: &TranscriptWriter) -> Option<String> {
        self.offer(transcript, |_| std::future::ready(true)).await
    }

    /// A task, and after it whatever has come while the agent was being set up.
    pub(super) async fn after(&self, task: &str, transcript: &TranscriptWriter) -> String {
        self.take(transcript).await.map_or(task.into(), |more| format!("{task}\n\n{more}"))
    }
}
