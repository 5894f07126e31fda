//! What a turn's model is shown: the thread's messages, each under its true author.
//!
//! Only chats go in. Every reader of the thread can see those, so nothing that one principal's
//! turn read can reach another's.

use std::sync::Arc;

use byline_access::ReadAction;
use byline_core::audience::Audience;
use byline_core::mask::Mask;
use byline_store::tables::{BotRow, EnvironmentRow, SummaryRow, ThreadRow, TurnRow, TurnStepRow};
use byline_store::{Query, Scan};
use byline_types::api::{Order, Tool, ToolCall, ToolInfo};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::{ModelId, Seq};

use crate::agents::labels::Labeller;
use crate::agents::models::{self, Endpoint};
use crate::agents::tools;
use crate::kernel::{Error, Reading, Result};

/// A cautious rate: JSON, code and most scripts take more tokens than English prose.
pub const BYTES_PER_TOKEN: usize = 3;

/// One message of the conversation.
pub enum Line {
    /// The bot's own earlier answer.
    Own(String),
    /// Anyone else's, as one line of JSON.
    Other(String),
}

/// Older messages that no longer fit, to be folded into the thread's summary.
pub struct Overflow {
    pub lines: Vec<String>,
    pub through: Seq,
    /// Whether there are still older ones, which no summary covers.
    pub has_gap: bool,
    /// Whether the asker's own secrets blot words out of it, so that its summary is theirs alone.
    pub is_personal: bool,
}

/// An answer of the model that called tools.
#[derive(Clone)]
pub struct Step {
    pub said: String,
    pub calls: Vec<ToolCall>,
}

/// Who reads a turn's thread, which bounds what the turn can reach.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Everyone,
    Several,
    AskerAlone,
}

pub struct TurnContext {
    pub bot: String,
    pub asker: String,
    pub title: String,
    pub readers: Readers,
    pub instructions: String,
    pub model: Endpoint,
    /// For a turn that nobody asked for, the model that decides whether to speak.
    pub judge: Option<Endpoint>,
    pub tools: Vec<ToolInfo>,
    pub mask: Arc<Mask>,
    pub summary: Option<String>,
    pub overflow: Option<Overflow>,
    /// Oldest first. The last is the message that asked.
    pub lines: Vec<Line>,
    /// What an earlier attempt at this turn had done.
    pub steps: Vec<Step>,
    /// The log's head when this was read.
    pub head: Seq,
}

/// `op` is the turn itself, so that this is read with its principal's rights.
pub(super) fn load(op: &Reading, turn: &TurnRow) -> Result<TurnContext> {
    op.authorize(ReadAction::Open, turn.thread_id)?;
    let bot: BotRow = op.tx.require(turn.bot_id)?;
    let endpoint =
        |id: Option<ModelId>| models::endpoint(op, op.tx.require(id.ok_or(Error::NotFound)?)?);
    let model = endpoint(bot.model_id)?;
    let summary = op
        .tx
        .get::<SummaryRow>(turn.thread_id)?
        .filter(|summary| summary.through < turn.entry_id.seq());
    // Half the window is for the conversation, and the rest for instructions, tools and the answer.
    let room = model.context_tokens as usize * BYTES_PER_TOKEN / 2;
    let (lines, overflow) = conversation(op, turn, summary.as_ref(), room)?;

    let has_sandboxes = op.tx.first(Query::<EnvironmentRow>::every())?.is_some();
    let is_usable =
        |info: &ToolInfo| has_sandboxes || !info.name.parse().is_ok_and(Tool::uses_a_sandbox);
    let describe = |mut info: ToolInfo| {
        // A turn's changes are shown in its own thread, whatever the model says.
        if let Some(fields) = info
            .input_schema
            .get_mut("properties")
            .and_then(|fields| fields.as_object_mut())
            .filter(|_| !info.read_only)
        {
            fields.shift_remove("threadId");
        }
        info
    };
    let steps = op.tx.all(TurnStepRow::of(turn.id))?.into_iter();
    Ok(TurnContext {
        bot: op.subject.author().name.clone(),
        asker: op.principal().name.clone(),
        title: op.tx.require::<ThreadRow>(turn.thread_id)?.title,
        readers: readers(op, turn)?,
        judge: turn.ambient.then(|| endpoint(bot.ambient_model_id.or(bot.model_id))).transpose()?,
        instructions: bot.instructions,
        model,
        tools: tools::offered(op)?.into_iter().filter(is_usable).map(describe).collect(),
        mask: op.work_mask(op.principal().id)?,
        summary: summary.map(|summary| summary.body),
        overflow,
        lines,
        steps: steps.map(|step| Step { said: step.said, calls: step.calls }).collect(),
        head: op.tx.head(),
    })
}

fn readers(op: &Reading, turn: &TurnRow) -> Result<Readers> {
    Ok(match &*op.audience(&op.resource(turn.thread_id)?)? {
        Audience::Everyone => Readers::Everyone,
        Audience::Only(members) if members.len() > 1 => Readers::Several,
        Audience::Only(_) => Readers::AskerAlone,
    })
}

/// Reads back from the newest message only as far as fits, so a long thread costs no more.
fn conversation(
    op: &Reading,
    turn: &TurnRow,
    summary: Option<&SummaryRow>,
    room: usize,
) -> Result<(Vec<Line>, Option<Overflow>)> {
    let asking = op.tx.entry(turn.entry_id)?.ok_or(Error::NotFound)?.parse()?;
    if !asking.payload.is(EntryKind::Chat) {
        return Err(Error::conflict("redacted", "the message that asked has been redacted"));
    }
    let summarized = summary.map_or(0, |summary| summary.through);
    let mut labeller = Labeller::new(op, room / 2)?;
    let asking_line = labeller.label(&asking)?.to_string();
    // What people have written since is theirs to ask in a turn of their own.
    let belongs = |entry: &Entry| {
        entry.seq < asking.seq || (entry.seq > asking.seq && entry.stamp.acting_for.is_some())
    };

    let scan = Scan {
        thread: Some(turn.thread_id),
        order: Order::Newest,
        kind: Some(EntryKind::Chat),
        ..Scan::default()
    };
    let (mut newest_first, mut bytes, mut has_gap) = (Vec::new(), asking_line.len(), false);
    for stored in op.tx.entries(Scan { beyond: Some(summarized), ..scan }) {
        let entry = stored?.parse()?;
        has_gap = bytes > room + room / 2;
        if has_gap {
            break;
        }
        if belongs(&entry) {
            let line = labeller.label(&entry)?.to_string();
            bytes += line.len();
            newest_first.push((bytes, entry, line));
        }
    }

    // Keeping only half of what would fit leaves room for many messages before the next summary.
    let kept = if bytes <= room {
        newest_first.len()
    } else {
        newest_first.partition_point(|(so_far, ..)| *so_far <= room / 2)
    };
    let older = newest_first.split_off(kept);
    let through = older.first().map(|(_, entry, _)| entry.seq);
    let overflow = match through {
        None => None,
        Some(through) => {
            let personal = op.personal_mask()?;
            let texts = older.iter().filter_map(|(_, entry, _)| entry.payload.text());
            let earlier = summary.map(|summary| &*summary.body);
            let is_personal = texts.chain(earlier).any(|text| personal.finds(text));
            let lines = older.into_iter().rev().map(|(.., line)| line).collect();
            Some(Overflow { lines, through, has_gap, is_personal })
        }
    };
    let line = |(_, entry, line): (_, Entry, _)| match entry.payload.text() {
        Some(text) if entry.stamp.author_id == turn.bot_id && text.len() <= room / 2 => {
            Line::Own(text.into())
        }
        _ => Line::Other(line),
    };
    Ok((
        newest_first.into_iter().rev().map(line).chain([Line::Other(asking_line)]).collect(),
        overflow,
    ))
}
