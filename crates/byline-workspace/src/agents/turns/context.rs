//! All that a turn starts from, and how it shares out its model's window.

use std::collections::BTreeSet;
use std::sync::Arc;

use byline_access::ReadAction;
use byline_core::audience::Audience;
use byline_core::connector;
use byline_core::mask::Mask;
use byline_core::window::{self, BYTES_PER_TOKEN, json_size};
use byline_store::Query;
use byline_store::tables::{
    ArtifactRow, BotRow, ConnectorRow, EnvironmentRow, ThreadRow, TurnOpeningRow, TurnRow,
    TurnStepRow,
};
use byline_types::Timestamp;
use byline_types::api::{Tool, ToolCall, ToolInfo};
use byline_types::id::{ArtifactId, ModelId, Seq, ThreadId};
use serde_json::{Value, json};

use crate::agents::connectors::catalog;
use crate::agents::connectors::requested::RequestedTool;
use crate::agents::models::{self, Endpoint};
use crate::agents::room::Room;
use crate::agents::tools::{self, schemas};
use crate::agents::turns::conversation::{self, Limits};
use crate::kernel::{Error, Reading, Result};

pub use crate::agents::turns::conversation::{
    Conversation, IMAGE_SIZE, ImageReach, Line, Overflow,
};

/// What Byline's own words in a system prompt take.
const SYSTEM_SIZE: usize = 1_300;
/// The asking message gets some room even beside instructions that fill the window.
const LEAST_ROOM: usize = 1_500;
/// Each mention pays for its whole prompt, so a window that no owner chose is filled only this far.
const THRIFTY_ROOM: usize = 80_000 * BYTES_PER_TOKEN;

/// OpenAI refuses a request with more.
const MOST_TOOLS: usize = 128;

/// An answer of the model that called tools.
#[derive(Clone)]
pub struct Step {
    pub said: String,
    pub calls: Vec<ToolCall>,
    /// What the model's server wants back unchanged.
    pub opaque: Option<Value>,
}

/// Who reads a turn's thread, which bounds what the turn can reach.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Everyone,
    Several,
    AskerAlone,
}

/// What a turn has found out about its model, beyond the model's settings.
#[derive(Clone, Copy, Default)]
pub struct Restraints {
    pub window: Option<u32>,
    pub images: ImageReach,
}

pub struct TurnContext {
    pub bot: String,
    pub thread: ThreadId,
    pub title: String,
    pub readers: Readers,
    pub instructions: String,
    pub max_steps: usize,
    pub model: Endpoint,
    /// For a turn that nobody asked for, the model that decides whether to speak.
    pub judge: Option<Endpoint>,
    pub tools: Vec<ToolInfo>,
    /// How many of its connectors' tools there was no room for.
    pub tools_left_out: usize,
    pub mask: Arc<Mask>,
    /// The pinned documents, each as one line of JSON.
    pub pinned: Vec<(ArtifactId, String)>,
    pub image_reach: ImageReach,
    pub conversation: Conversation,
    /// What an earlier attempt at this turn had done, and the prompt that it had begun with.
    pub steps: Vec<Step>,
    pub opening: Option<Value>,
    /// For each of those steps, the asker's messages that came after it.
    pub corrections: Vec<Vec<String>>,
    /// The time and the log's head when this was read.
    pub now: Timestamp,
    pub head: Seq,
}

/// `op` is the turn itself, so that this is read with its principal's rights.
pub(super) fn load(op: &Reading, turn: &TurnRow, restraints: Restraints) -> Result<TurnContext> {
    op.authorize(ReadAction::Open, turn.thread_id)?;
    let bot: BotRow = op.tx.require(turn.bot_id)?;
    let endpoint = |id: Option<ModelId>| {
        let mut model = models::endpoint(op, op.tx.require(id.ok_or(Error::NotFound)?)?)?;
        model.context_tokens = model.context_tokens.min(restraints.window.unwrap_or(u32::MAX));
        Ok::<_, Error>(model)
    };
    let (model, mut tools) = (endpoint(bot.model_id)?, usable_tools(op)?);
    let tools_left_out =
        add_outside_tools(op, turn.thread_id, &mut tools, model.prompt_room() / 2)?;

    let most = if model.chosen_tokens.is_some() { usize::MAX } else { THRIFTY_ROOM };
    let fixed = SYSTEM_SIZE + window::size(&bot.instructions) + json_size(&json!(tools));
    let free = model.prompt_room().saturating_sub(fixed).clamp(LEAST_ROOM, most);
    let pinned = pinned(op, &bot.artifact_ids, free / 3)?;
    let free = free.saturating_sub(pinned.iter().map(|(_, line)| window::size(line)).sum());
    let half = model.context_tokens as usize * BYTES_PER_TOKEN / 2;
    let image_reach = if model.images { restraints.images } else { ImageReach::None };
    let limits = Limits {
        // The rest is for the tools' results.
        room: half.min(if tools.is_empty() { free } else { free * 3 / 5 }),
        summarized: half.min(most),
        scale: model.context_tokens.ilog2(),
        images: image_reach,
    };

    let steps = op.tx.all(TurnStepRow::of(turn.id))?;
    let step = |TurnStepRow { said, calls, opaque, .. }| Step { said, calls, opaque };
    Ok(TurnContext {
        bot: op.subject.author().name.clone(),
        thread: turn.thread_id,
        title: op.tx.require::<ThreadRow>(turn.thread_id)?.title,
        readers: readers(op, turn)?,
        judge: turn.ambient.then(|| endpoint(bot.ambient_model_id.or(bot.model_id))).transpose()?,
        instructions: bot.instructions,
        max_steps: bot.max_steps as usize,
        model,
        tools,
        tools_left_out,
        mask: op.work_mask(op.principal().id)?,
        pinned,
        image_reach,
        conversation: conversation::load(op, turn, limits)?,
        corrections: steps
            .iter()
            .map(|step| conversation::corrections(op, &step.heard))
            .collect::<Result<_>>()?,
        steps: steps.into_iter().map(step).collect(),
        opening: op.tx.get::<TurnOpeningRow>(turn.id)?.map(|opening| opening.body),
        now: op.now(),
        head: op.tx.head(),
    })
}

fn usable_tools(op: &Reading) -> Result<Vec<ToolInfo>> {
    let has_sandboxes = op.tx.first(Query::<EnvironmentRow>::every())?.is_some();
    let is_usable =
        |info: &ToolInfo| has_sandboxes || !info.name.parse().is_ok_and(Tool::uses_a_sandbox);
    Ok(tools::offered(op)?.into_iter().filter(is_usable).map(schemas::for_model).collect())
}

/// Adds the connectors' tools that it may call, as far as they fit in `room`, and says how many do not.
fn add_outside_tools(
    op: &Reading,
    thread: ThreadId,
    tools: &mut Vec<ToolInfo>,
    mut room: usize,
) -> Result<usize> {
    let (authority, mut left_out) = (op.subject.authority(), 0);
    let names: BTreeSet<_> =
        authority.outside_tools.iter().map(|it| connector::of_tool(it)).collect();
    for name in names {
        let Some(row) = op.tx.first(ConnectorRow::called(name))? else { continue };
        for tool in catalog::offered(op, row.id)? {
            let requested = RequestedTool::new(op, thread, row.clone(), tool)?;
            match requested.authorize(op) {
                Err(error) if error.refusal().is_some() => continue,
                authorized => authorized?,
            };
            let tool = requested.tool;
            let info = ToolInfo {
                input_schema: tool.definition.schema_for_models(),
                name: tool.full_name,
                description: tool.definition.description,
                read_only: false,
            };
            match room.checked_sub(json_size(&json!(info))).filter(|_| tools.len() < MOST_TOOLS) {
                Some(left) => {
                    room = left;
                    tools.push(info);
                }
                None => left_out += 1,
            }
        }
    }
    Ok(left_out)
}

/// Those that the turn may read. Short ones leave the rest of their share to the long ones.
fn pinned(op: &Reading, ids: &[ArtifactId], mut room: usize) -> Result<Vec<(ArtifactId, String)>> {
    let show = |row: &ArtifactRow, room| {
        let document =
            tools::artifacts::with_content(op, json!({}), row, 0, Room::in_prompt(room))?;
        Ok::<_, Error>(json!({"pinnedDocument": document}).to_string())
    };
    let mut documents = Vec::new();
    for id in ids {
        let row =
            op.may(ReadAction::ReadArtifacts, *id)?.then(|| op.tx.require::<ArtifactRow>(*id));
        if let Some(row) = row.transpose()?.filter(|row| !row.archived) {
            documents.push((show(&row, room)?, row));
        }
    }
    let mut shortest_first: Vec<_> = documents.iter_mut().collect();
    shortest_first.sort_by_key(|(line, _)| line.len());
    for (left, (line, row)) in (1..=shortest_first.len()).rev().zip(shortest_first) {
        if window::size(line) > room / left {
            *line = show(row, room / left)?;
        }
        room = room.saturating_sub(window::size(line));
    }
    Ok(documents.into_iter().map(|(line, row)| (row.id, line)).collect())
}

fn readers(op: &Reading, turn: &TurnRow) -> Result<Readers> {
    Ok(match &*op.audience(&op.resource(turn.thread_id)?)? {
        Audience::Everyone => Readers::Everyone,
        Audience::Only(members) if members.len() > 1 => Readers::Several,
        Audience::Only(_) => Readers::AskerAlone,
    })
}
