//! Answers that are still being written. They are held in memory, and no row is stored for them.

use std::collections::HashMap;
use std::time::Duration;

use byline_access::ReadAction;
use byline_store::tables::TurnRow;
use byline_store::{Peers, WorkspaceKey};
use byline_types::api::DraftText;
use byline_types::id::{ThreadId, TurnId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::Instant;

use crate::conversation::follow::Follower;
use crate::kernel::{Caller, Result, Workspaces};

/// Tokens gather for this long, so that a reader's cost does not grow with the model's speed.
const GATHER: Duration = Duration::from_millis(40);

/// Escaped as JSON, a piece of this size still fits in a note to the other nodes.
const PIECE_BYTES: usize = 1024;
/// Another node's draft is dropped after this much silence, in case that node has died.
const STALE: Duration = Duration::from_secs(30);

struct LiveDraft {
    /// Changes each time that the draft starts afresh.
    start: u32,
    draft: DraftText,
    /// When another node last added to it. `None` for this node's own.
    heard_at: Option<Instant>,
}

impl LiveDraft {
    fn is_live(&self) -> bool {
        self.heard_at.is_none_or(|at| at.elapsed() < STALE)
    }
}

type DraftMap = HashMap<TurnId, LiveDraft>;

/// A change to a draft, as every node applies it.
#[derive(Serialize, Deserialize)]
enum DraftChange {
    Start(u32, DraftText),
    /// Text for a start of a turn's draft, and the offset that it goes at.
    Write((TurnId, u32, usize), String),
    End(TurnId, u32),
}

#[derive(Default)]
struct Drafts(Mutex<HashMap<WorkspaceKey, watch::Sender<DraftMap>>>);

impl Drafts {
    fn of_workspace(&self, workspace: WorkspaceKey) -> watch::Sender<DraftMap> {
        self.0.lock().entry(workspace).or_default().clone()
    }
}

/// From now on, shows this node's readers the drafts that other nodes are writing.
pub fn listen_to_peers(workspaces: &Workspaces) {
    let Some(peers) = workspaces.store.peers() else { return };
    let drafts = workspaces.shared.extension::<Drafts>();
    peers.on_note(move |workspace, note| {
        if let Ok(change) = serde_json::from_str(note) {
            let heard_at = Some(Instant::now());
            drafts.of_workspace(workspace).send_modify(|drafts| apply(drafts, change, heard_at));
        }
    });
}

/// After a change that was lost, a draft stands still until its answer is stored.
fn apply(drafts: &mut DraftMap, change: DraftChange, heard_at: Option<Instant>) {
    match change {
        DraftChange::Start(start, draft) => {
            drop(drafts.insert(draft.turn_id, LiveDraft { start, draft, heard_at }))
        }
        DraftChange::Write((turn, start, offset), text) => {
            if let Some(live) = drafts
                .get_mut(&turn)
                .filter(|live| (live.start, live.draft.text.len()) == (start, offset))
            {
                live.draft.text.push_str(&text);
                live.heard_at = heard_at;
            }
        }
        DraftChange::End(turn, start) => {
            drafts.retain(|id, live| (*id, live.start) != (turn, start) && live.is_live())
        }
    }
}

/// Writes one turn's draft, which lasts as long as the writer.
pub struct DraftWriter {
    drafts: watch::Sender<DraftMap>,
    peers: Option<(Peers, WorkspaceKey)>,
    blank: DraftText,
    /// Which start it is at, and how many bytes into it.
    place: Mutex<(u32, usize)>,
}

impl DraftWriter {
    pub(super) fn new(workspaces: &Workspaces, workspace: WorkspaceKey, turn: &TurnRow) -> Self {
        let &TurnRow { id: turn_id, thread_id, bot_id, .. } = turn;
        let acting_for = turn.authority.principal;
        let writer = Self {
            drafts: workspaces.shared.extension::<Drafts>().of_workspace(workspace),
            peers: workspaces.store.peers().map(|peers| (peers.clone(), workspace)),
            blank: DraftText {
                turn_id,
                thread_id,
                bot_id,
                acting_for,
                reset: true,
                text: String::new(),
            },
            place: Mutex::default(),
        };
        writer.restart();
        writer
    }

    fn publish(&self, change: DraftChange) {
        if let Some((peers, workspace)) = &self.peers {
            peers.tell(*workspace, serde_json::json!(change).to_string());
        }
        self.drafts.send_modify(|drafts| apply(drafts, change, None));
    }

    pub fn write(&self, mut text: &str) {
        let (start, offset) = &mut *self.place.lock();
        while !text.is_empty() {
            let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
            self.publish(DraftChange::Write((self.blank.turn_id, *start, *offset), piece.into()));
            (text, *offset) = (rest, *offset + piece.len());
        }
    }

    pub fn restart(&self) {
        let start = rand::random();
        *self.place.lock() = (start, 0);
        self.publish(DraftChange::Start(start, self.blank.clone()));
    }
}

impl Drop for DraftWriter {
    fn drop(&mut self) {
        self.publish(DraftChange::End(self.blank.turn_id, self.place.lock().0));
    }
}

/// Follows the drafts in one thread, or in all that the caller may read.
pub struct DraftReader {
    workspaces: Workspaces,
    caller: Caller,
    thread: Option<ThreadId>,
    drafts: watch::Receiver<DraftMap>,
    /// For each draft, which start this reader has and how many of its bytes.
    sent: HashMap<TurnId, (u32, usize)>,
    read_at: Instant,
}

impl DraftReader {
    /// Follows drafts in the same place as a stream's follower, and for the same reader.
    pub fn beside(follower: &Follower) -> Self {
        let (workspaces, caller, thread) = follower.place();
        let all = workspaces.shared.extension::<Drafts>();
        let mut drafts = all.of_workspace(caller.workspace).subscribe();
        drafts.mark_changed();
        Self {
            workspaces: workspaces.clone(),
            caller: caller.clone(),
            thread,
            drafts,
            sent: HashMap::new(),
            read_at: Instant::now(),
        }
    }

    /// Waits until there may be more.
    pub async fn changed(&mut self) {
        let _ = self.drafts.clone().changed().await;
        tokio::time::sleep_until(self.read_at + GATHER).await;
    }

    /// What is new. The reader's access is checked after the text is taken, never before.
    pub async fn read(&mut self) -> Result<Vec<DraftText>> {
        self.read_at = Instant::now();
        let mut news = Vec::new();
        {
            let drafts = self.drafts.borrow_and_update();
            self.sent.retain(|turn, _| drafts.contains_key(turn));
            for (turn, LiveDraft { start: starts, draft, .. }) in
                drafts.iter().filter(|(_, live)| {
                    live.is_live() && self.thread.is_none_or(|only| only == live.draft.thread_id)
                })
            {
                let (had_starts, had) =
                    self.sent.insert(*turn, (*starts, draft.text.len())).unwrap_or((*starts, 0));
                let from = if had_starts == *starts { had } else { 0 };
                if from < draft.text.len() || from < had {
                    let text = draft.text.get(from..).unwrap_or_default().into();
                    news.push(DraftText { reset: from == 0, text, ..*draft });
                }
            }
        }
        if news.is_empty() {
            return Ok(news);
        }
        let visible = self.workspaces.read_messages(&self.caller, |op| {
            let shown = news
                .into_iter()
                .map(|draft| Ok(op.may(ReadAction::Open, draft.thread_id)?.then_some(draft)));
            shown.filter_map(Result::transpose).collect()
        });
        visible.await
    }
}
