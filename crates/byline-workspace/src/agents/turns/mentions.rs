//! Makes a turn for each bot that a message asks, by name or through the bot's trigger.

use std::sync::Arc;

use byline_access::{Question, ReadAction, WriteAction, WritePermit};
use byline_core::authority::Authority;
use byline_core::turn_taking::{Listener, Message, choose_responders};
use byline_store::tables::{
    BotRow, FollowRow, PrincipalRow, RunRow, SandboxRow, ThreadRow, TurnRow,
};
use byline_store::{Query, StoredEntry, WorkspaceKey};
use byline_types::api::{PrincipalKind, Trigger, TurnStatus};
use byline_types::entry::{Entry, EntryKind, Handover, ViaKind};
use byline_types::id::{PrincipalId, ThreadId, TurnId};
use byline_types::{WritePolicy, limits};
use quick_cache::sync::Cache;

use crate::agents::sandboxes::follow_ups;
use crate::agents::turns::{announce, requests, settle};
use crate::agents::{causation, handover, stopping};
use crate::kernel::cache::AccessCache;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, facts, identity};

/// A bot with this many turns waiting in one thread is asked for no more there.
const WAITING: i64 = 100;

/// What a workspace has that could make a chat matter with no `@` in it.
pub(crate) struct BotTriggers {
    /// The bots that may speak unasked. A workspace can have thousands of the other sort.
    unprompted: Arc<[BotRow]>,
    has_bots: bool,
}

struct Unprompted(AccessCache<WorkspaceKey, Arc<[BotRow]>>);

impl Default for Unprompted {
    fn default() -> Self {
        Self(AccessCache::new(1024))
    }
}

impl BotTriggers {
    pub(crate) fn of(op: &Reading) -> Result<Self> {
        let reading = || Ok(op.tx.all(BotRow::unprompted())?.into());
        Ok(Self {
            unprompted: op.shared.extension::<Unprompted>().0.get(
                op.tx,
                op.caller.workspace,
                reading,
            )?,
            has_bots: op.tx.first(Query::<BotRow>::every())?.is_some(),
        })
    }

    /// Those that may speak unasked, and any of these that are bots, oldest first.
    fn with(&self, op: &Reading, others: Vec<PrincipalId>) -> Result<Vec<BotRow>> {
        let mut bots = op.tx.among(Query::<BotRow>::every(), others)?;
        bots.extend_from_slice(&self.unprompted);
        bots.sort_by_key(|bot| bot.id);
        bots.dedup_by_key(|bot| bot.id);
        Ok(bots)
    }

    /// A cheap test that is true of every entry that could start or settle a turn.
    pub(crate) fn may_care(
        &self,
        op: &Reading,
        entry: &StoredEntry,
        may_name_anyone: bool,
    ) -> Result<bool> {
        let Some(thread) = entry.thread else { return Ok(false) };
        let hears_all =
            |bot: &BotRow| bot.thread_ids.is_empty() || bot.thread_ids.contains(&thread);
        Ok(match entry.kind() {
            EntryKind::Chat => {
                may_name_anyone
                    || entry.json.contains(r#""handover":"#)
                    // A rule's step has made this one's turn, which has yet to be started.
                    || entry.json.contains(r#""to":"#)
                    || self.unprompted.iter().any(hears_all)
                    || entry.json.contains(r#""toAgent":true"#)
                    || (self.has_bots && lone_bot(op, thread)?.is_some())
            }
            EntryKind::CallClosed
            | EntryKind::DispatchStarted
            | EntryKind::DispatchCompleted
            | EntryKind::DispatchSkipped
            | EntryKind::DispatchFailed
            | EntryKind::DispatchStopped => true,
            _ => false,
        })
    }
}

/// For each thread, the bot that is alone with one person in it, or in the one that it hangs in.
/// That never changes.
struct LoneBots(Cache<ThreadId, Option<PrincipalId>>);

impl Default for LoneBots {
    fn default() -> Self {
        Self(Cache::new(20_000))
    }
}

fn lone_bot(op: &Reading, thread: ThreadId) -> Result<Option<PrincipalId>> {
    op.shared.extension::<LoneBots>().0.get_or_insert_with(&thread, || {
        let row: ThreadRow = op.tx.require(thread)?;
        let direct = row.beside().map_or(Ok(row), |id| op.tx.require(id))?;
        let [one, other] = direct.members[..] else { return Ok(None) };
        let kind = |id| op.tx.require::<PrincipalRow>(id).map(|row| row.kind);
        Ok(match (kind(one)?, kind(other)?) {
            (PrincipalKind::Bot, PrincipalKind::Person) => Some(one),
            (PrincipalKind::Person, PrincipalKind::Bot) => Some(other),
            _ => None,
        })
    })
}

/// `named` are the members whom its text mentions.
pub(crate) fn hear(
    op: &Writing,
    permit: &WritePermit,
    triggers: &BotTriggers,
    (thread, entry): (ThreadId, &Entry),
    named: &[PrincipalId],
) -> Result<()> {
    let Some(chat) = entry.payload.as_chat() else { return Ok(()) };
    if let Some(handover) = chat.handover {
        return wake_delegator(op, permit, entry, handover);
    }
    if chat.to_agent {
        return follow_ups::follow_up(op, thread, entry);
    }
    let author: PrincipalRow = op.tx.require(entry.stamp.author_id)?;
    let message = Message {
        author: author.id,
        author_kind: author.kind,
        in_person: author.kind == PrincipalKind::Person
            && matches!(entry.stamp.via.kind, ViaKind::Session | ViaKind::Key),
        quiet: chat.notice || chat.attribution.is_some() || chat.shared.is_some(),
        addressed: named.into(),
    };
    let (mut listeners, lone_bot) = (Vec::new(), lone_bot(op, thread)?);
    let bots = triggers.with(op, named.iter().copied().chain(lone_bot).collect())?;
    for bot in bots.iter().filter(|bot| bot.born_seq < entry.seq) {
        let is_its_place = bot.changed_seq < entry.seq
            && (bot.thread_ids.is_empty() || bot.thread_ids.contains(&thread));
        let trigger = match bot.speaks {
            _ if lone_bot == Some(bot.id) => Trigger::Always,
            trigger if is_its_place => trigger,
            _ => Trigger::Mention,
        };
        let listens = trigger != Trigger::Mention && can_answer(op, bot, thread, false)?;
        listeners.push(Listener {
            id: bot.id,
            trigger: if listens { trigger } else { Trigger::Mention },
        });
    }
    let following =
        op.tx.first(FollowRow::at(thread, author.id))?.map(|row| row.bots).unwrap_or_default();
    let responders = choose_responders(&message, &listeners, &following);
    if responders.following != following {
        op.with(permit).put(&FollowRow {
            thread_id: thread,
            person_id: author.id,
            bots: responders.following,
        })?;
    }

    if message.in_person
        && !message.quiet
        && listeners.iter().any(|bot| bot.trigger == Trigger::Ambient)
    {
        // The pause is over before it ended. Nobody asked for these turns, so nobody is told.
        let waiting = op.tx.all(TurnRow::unsettled().in_thread(thread))?.into_iter();
        for turn in waiting.filter(|turn| turn.ambient && turn.status == TurnStatus::Queued) {
            op.with(permit).delete(&turn)?;
        }
    }
    let asked = responders
        .asked
        .iter()
        .map(|id| (id, false))
        .chain(responders.ambient.iter().map(|id| (id, true)));
    for (id, ambient) in asked {
        if let (Some(bot), Some(chain)) =
            (bots.iter().find(|bot| bot.id == *id), causation::behind(op, entry)?)
        {
            ask(op, permit, bot, ambient, (thread, entry), chain)?;
        }
    }
    Ok(())
}

/// A hosted bot has only to hear. An outside bot answers as itself, so it must be able to post.
fn can_answer(op: &Reading, bot: &BotRow, thread: ThreadId, mentioned: bool) -> Result<bool> {
    let as_itself = Authority::whole(bot.id);
    let resource = facts::resource(op.tx, &as_itself, thread)?;
    let hearing = Question { mentioned, ..Question::new(ReadAction::Hear, &resource) };
    Ok(op.would_refuse(&as_itself, hearing)?.is_none()
        || op.would_allow(&as_itself, WriteAction::PostMessage, thread)?)
}

/// A handover wakes the bot that delegated, acting for the same principal as before.
fn wake_delegator(
    op: &Writing,
    permit: &WritePermit,
    entry: &Entry,
    handover: Handover,
) -> Result<()> {
    let sandbox = op.tx.get::<SandboxRow>(handover.run_id)?.filter(|sandbox| sandbox.wakes);
    let Some(sandbox) = sandbox else { return Ok(()) };
    let run: RunRow = op.tx.require(sandbox.id)?;
    if let Some(bot) = op.tx.get::<BotRow>(run.agent_id)?
        && handover::is_genuine(op, entry, handover)?
        && !stopping::is_stopped_since(op, run.parent_thread_id, run.started_by.seq())?
    {
        let link = (causation::deeper(run.authority), sandbox.root_id);
        ask(op, permit, &bot, false, (run.parent_thread_id, entry), link)?;
    }
    Ok(())
}

/// Makes a bot's turn for an entry, which may be settled at once.
pub(crate) fn ask(
    op: &Writing,
    permit: &WritePermit,
    bot: &BotRow,
    ambient: bool,
    (thread_id, entry): (ThreadId, &Entry),
    (asker, root_id): causation::Cause,
) -> Result<TurnId> {
    let mut authority = identity::through_bot(op.tx, asker, bot.id)?.ok_or(Error::NotFound)?;
    if ambient {
        authority = authority.through(WritePolicy::None, &[], &[]);
    }
    let pause = std::time::Duration::from_secs(if ambient { bot.pause_seconds.into() } else { 0 });
    let turn = TurnRow {
        id: fresh_id(),
        status: TurnStatus::Queued,
        bot_id: bot.id,
        asker_id: authority.principal,
        hosted: bot.model_id.is_some(),
        ambient,
        thread_id,
        entry_id: entry.id,
        root_id,
        authority,
        created_at: op.now(),
        due_at: Some(entry.ts + pause),
        fence: 0,
        attempts: 0,
        waiting_on: None,
        has_queued: false,
    };
    let id = turn.id;
    let skip = |turn, reason: &str| settle(op, permit, turn, TurnStatus::Skipped, reason).map(drop);
    let made = if turn.authority.depth >= limits::DEPTH {
        causation::note_the_limit(op, permit, root_id, (thread_id, entry.id))?;
        skip(turn, "the chain of bots reached the depth limit")
    } else if stopping::is_stopped_since(op, thread_id, entry.seq)? {
        settle(op, permit, turn, TurnStatus::Stopped, "its thread was stopped").map(drop)
    } else if !can_answer(op, bot, thread_id, true)? {
        skip(turn, "this outside bot may not post in this thread")
    } else if op.tx.count(TurnRow::in_line().in_thread(thread_id).for_bot(bot.id))? >= WAITING {
        skip(turn, "too many turns of this bot are already waiting here")
    } else if turn.hosted {
        Ok(op.with(permit).insert(&turn)?)
    } else {
        let request = TurnRow {
            status: TurnStatus::Started,
            due_at: Some(requests::deadline(op)),
            fence: 1,
            ..turn
        };
        announce(op, permit, &request, "it waits for the outside bot")
    };
    made.map(|()| id)
}
