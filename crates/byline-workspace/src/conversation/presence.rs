//! Who is here and who is typing. It is held in memory, and no row or entry is stored for it.

use std::collections::HashMap;
use std::time::Duration;

use byline_access::{ReadAction, WriteAction};
use byline_store::WorkspaceKey;
use byline_types::Timestamp;
use byline_types::api::{Hint, Presence, PresenceReport};
use byline_types::id::PrincipalId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::broadcast::Receiver;

use crate::conversation::follow::Follower;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Result, Workspaces};

const ACTIVE_FOR: Duration = Duration::from_secs(120);
/// Readers hear of one person's typing no oftener than this.
const TYPING_EVERY: Duration = Duration::from_secs(1);

/// When each person last said that they are here, and that they are typing.
#[derive(Default)]
struct LastHeard(Mutex<HashMap<WorkspaceKey, HashMap<PrincipalId, [Timestamp; 2]>>>);

/// What the other nodes are told of each report.
#[derive(Serialize, Deserialize)]
struct Here {
    here: PrincipalId,
}

/// From now on, this node hears the other nodes' hints and reports.
pub fn listen_to_peers(workspaces: &Workspaces) {
    let Some(peers) = workspaces.store.peers() else { return };
    let (shared, clock) = (std::sync::Arc::clone(&workspaces.shared), workspaces.clock().clone());
    peers.on_note(move |workspace, note| {
        if let Ok(hint) = serde_json::from_str(note) {
            shared.hints.deliver(workspace, hint);
        } else if let Ok(Here { here }) = serde_json::from_str(note) {
            let heard = shared.extension::<LastHeard>();
            heard.0.lock().entry(workspace).or_default().entry(here).or_default()[0] = clock.now();
        }
    });
}

pub async fn report(
    workspaces: &Workspaces,
    caller: &Caller,
    report: PresenceReport,
) -> Result<Presence> {
    let checking = workspaces.read(caller, move |op| {
        op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
        let mut typing_in = report.typing_in;
        if let Some(thread) = typing_in {
            op.authorize(ReadAction::Open, thread)?;
            typing_in = op.may(WriteAction::PostMessage, thread)?.then_some(thread);
        }
        Ok((op.author(), typing_in, op.now()))
    });
    let (person_id, typing_in, now) = checking.await?;
    let heard = workspaces.shared.extension::<LastHeard>();
    let mut all = heard.0.lock();
    let people = all.entry(caller.workspace).or_default();
    people.retain(|_, [here, _]| now < *here + ACTIVE_FOR);
    if !people.contains_key(&person_id) {
        workspaces.send_hint(caller.workspace, (None, Hint::Active { person_id }));
    }
    let [here, typed] = people.entry(person_id).or_default();
    *here = now;
    if let Some(thread_id) = typing_in.filter(|_| *typed + TYPING_EVERY <= now) {
        *typed = now;
        workspaces.send_hint(caller.workspace, (None, Hint::Typing { person_id, thread_id }));
    }
    if let Some(peers) = workspaces.store.peers() {
        peers.tell(caller.workspace, serde_json::json!(Here { here: person_id }).to_string());
    }
    let mut active_ids: Vec<_> = people.keys().copied().collect();
    active_ids.sort_unstable();
    Ok(Presence { active_ids })
}

/// Follows the hints for one person, and those for everyone.
pub struct HintReader(Option<[Receiver<Hint>; 2]>);

impl HintReader {
    /// They are for a person with all of their rights, as the inbox is. Anyone else hears none.
    pub async fn beside(follower: &Follower) -> Result<Self> {
        let (workspaces, caller, _) = follower.place();
        let checking = workspaces
            .read(caller, |op| Ok(op.may(ReadAction::ReadInbox, WORKSPACE)?.then(|| op.author())));
        let subscribe = |to| workspaces.shared.hints.subscribe((caller.workspace, to));
        Ok(Self(checking.await?.map(|person| [Some(person), None].map(subscribe))))
    }

    /// Waits for one. The reader may yet have no right to it: see [`Follower::may_hear`].
    pub async fn next(&mut self) -> Hint {
        let Some([own, common]) = &mut self.0 else { return std::future::pending().await };
        loop {
            tokio::select! {
                // Whoever has missed some of their own has to look at everything again.
                own = own.recv() => return own.unwrap_or(Hint::Access),
                common = common.recv() => if let Ok(hint) = common { return hint },
            }
        }
    }
}
