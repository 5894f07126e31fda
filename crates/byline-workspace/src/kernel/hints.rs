//! Hints for live readers: news that is not in the log. They are held nowhere, and may be lost.

use std::collections::HashMap;

use byline_store::WorkspaceKey;
use byline_types::api::Hint;
use byline_types::id::PrincipalId;
use parking_lot::Mutex;
use tokio::sync::broadcast;

/// A reader that is further behind than this is told to look at everything again.
const BACKLOG: usize = 32;

/// A hint, and the one person that it is for if it is not for everyone.
pub(crate) type Addressed = (Option<PrincipalId>, Hint);

type Topic = (WorkspaceKey, Option<PrincipalId>);

#[derive(Default)]
pub(crate) struct Hints(Mutex<HashMap<Topic, broadcast::Sender<Hint>>>);

impl Hints {
    pub(crate) fn subscribe(&self, topic: Topic) -> broadcast::Receiver<Hint> {
        self.0.lock().entry(topic).or_insert_with(|| broadcast::Sender::new(BACKLOG)).subscribe()
    }

    /// Tells this process's readers.
    pub(crate) fn deliver(&self, workspace: WorkspaceKey, (to, hint): Addressed) {
        let mut topics = self.0.lock();
        if topics.get(&(workspace, to)).is_some_and(|topic| topic.send(hint).is_err()) {
            topics.remove(&(workspace, to));
        }
    }
}
