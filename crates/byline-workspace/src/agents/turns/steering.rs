//! What its asker writes while a turn is at work, which reaches the model before its next step.

use byline_access::WriteAction;
use byline_core::authority::Authority;
use byline_store::Scan;
use byline_store::tables::{TurnRow, TurnStepRow};
use byline_types::api::{PrincipalKind, TurnStatus};
use byline_types::entry::{Chat, Entry, EntryKind, ViaKind};
use byline_types::id::{EntryId, Seq};

use crate::agents::causation;
use crate::agents::turns::running::RunningTurn;
use crate::agents::turns::{self, conversation};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::positions::DIRECTOR;
use crate::kernel::{Error, Reading, Result, identity};
use crate::people::names;

/// The rest come at later steps.
const BYTES_AT_ONE_STEP: usize = 16_000;

impl RunningTurn {
    /// Takes in the messages that have come since the last look, after the step `number`. One that
    /// has asked this bot for a turn of its own gets none, so that nothing is done twice.
    pub async fn hear(&self, number: usize) -> Result<Vec<String>> {
        let found = self.read(|op, turn| corrections(op, &turn)).await?;
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let workspace = self.system.workspace();
        self.workspaces.await_worker(DIRECTOR, workspace).await;
        // Past here, the director has yet to make those turns.
        let heard: Seq = self.workspaces.positions().of((DIRECTOR, workspace));
        let system = self.system.clone();
        self.write(move |op, turn| {
            let scheduling = op.as_caller(system)?;
            let permit = scheduling.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
            let mut taken = Vec::new();
            for id in found.into_iter().filter(|id| id.seq() <= heard) {
                match op.tx.first(TurnRow::asked_by(id).for_bot(turn.bot_id))? {
                    Some(own) if own.status != TurnStatus::Queued => continue,
                    Some(own) => {
                        let reason = "the message went to the turn that it was already taking";
                        turns::settle(&scheduling, &permit, own, TurnStatus::Skipped, reason)?;
                    }
                    None => {}
                }
                taken.push(id);
            }
            let step = op.tx.first(TurnStepRow::at(turn.id, number as i64))?;
            let mut step = step.ok_or(Error::NotFound)?;
            step.heard.extend(&taken);
            op.with(&op.authorize(WriteAction::Record, turn.thread_id)?).put(&step)?;
            conversation::corrections(op, &taken)
        })
        .await
    }
}

/// The asker's messages that are for this turn, and that it has not heard.
fn corrections(op: &Reading, turn: &TurnRow) -> Result<Vec<EntryId>> {
    if turn.ambient || op.principal().kind != PrincipalKind::Person {
        return Ok(Vec::new());
    }
    let since =
        Scan { thread: Some(turn.thread_id), after: Some(turn.entry_id.seq()), ..Scan::default() };
    let (id, mut has_started, mut found) = (turn.id.to_string(), false, Vec::new());
    for stored in op.tx.entries(since) {
        let stored = stored?;
        has_started |= stored.kind() == EntryKind::DispatchStarted && stored.json.contains(&id);
        if stored.kind() != EntryKind::Chat || stored.author()? != turn.asker_id {
            continue;
        }
        let entry = stored.parse()?;
        // A question that was asked before this turn began is no correction of it.
        let is_free = match op.tx.first(TurnRow::asked_by(entry.id).for_bot(turn.bot_id))? {
            Some(own) => {
                let fits = entry
                    .payload
                    .as_chat()
                    .is_some_and(|chat| conversation::fits_as_correction(&chat));
                has_started && own.status == TurnStatus::Queued && fits
            }
            None => true,
        };
        if is_free && is_for(op, turn, &entry)? {
            found.push((entry.id, stored.json.len().min(conversation::CORRECTION_BYTES)));
        }
    }
    if !found.is_empty() {
        let heard = op.tx.picked(TurnStepRow::of(turn.id), |step| Some(step.heard))?.concat();
        found.retain(|(id, _)| !heard.contains(id));
    }
    let fitting = found.into_iter().scan(BYTES_AT_ONE_STEP, |room, (id, size)| {
        *room = room.checked_sub(size)?;
        Some(id)
    });
    Ok(fitting.collect())
}

/// It is to this bot or to nobody, and its author could have asked for this very turn with it.
fn is_for(op: &Reading, turn: &TurnRow, entry: &Entry) -> Result<bool> {
    let is_plain = |chat: &Chat| {
        !chat.notice && !chat.to_agent && chat.attribution.is_none() && chat.shared.is_none()
    };
    let in_person = matches!(entry.stamp.via.kind, ViaKind::Session | ViaKind::Key);
    let Some(chat) = entry.payload.as_chat().filter(|chat| in_person && is_plain(chat)) else {
        return Ok(false);
    };
    let named = names::mentioned(op, &chat.text)?.members;
    let Some((asker, _)) = causation::behind(op, entry)? else { return Ok(false) };
    let [theirs, own] = [asker, turn.authority.clone()].map(|authority| {
        identity::through_bot(op.tx, Authority { key: None, ..authority }, turn.bot_id)
    });
    Ok((named.is_empty() || named.contains(&turn.bot_id)) && theirs? == own?)
}
