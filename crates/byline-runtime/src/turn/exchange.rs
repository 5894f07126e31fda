//! What a turn has said to its model so far, and how that is kept within the window.
//!
//! A prompt only grows at its end: servers cache its beginning, and sign their reasoning against all
//! that came before it. When its beginning has to change, the steps that have such opaque parts are
//! retold in the user's voice, so that none follows anything but what it was written after.

use std::collections::HashMap;
use std::sync::Arc;

use byline_core::mask::Mask;
use byline_core::{connector, window};
use byline_types::api::{Tool, ToolCall, ToolInfo};
use byline_types::id::{ArtifactId, AttachmentId};
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::tools::image_in;
use byline_workspace::agents::turns::context::{IMAGE_SIZE, ImageReach, Line, Step, TurnContext};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::prompt;
use crate::model::{Image, Message, Prompt};

const DROPPED: &str = r#"{"note":"Dropped to make room. Read it again if you need it."}"#;
const DROPPED_OUTSIDE: &str =
    r#"{"note":"Dropped to make room. Call it again only if the tool changes nothing."}"#;
const ANSWER_NOW: &str =
    r#"{"note":"No more tools. Answer now with what you have, and say what is missing."}"#;
/// A result up to this size is never dropped. Those of writes are this small, and must not be repeated.
const SMALL_RESULT: usize = 400;
/// A result gets this much even when the prompt leaves none.
const LEAST_ROOM: usize = 1_000;

pub(super) type Images = HashMap<AttachmentId, Option<Arc<Image>>>;

/// All that comes before the steps, and how they are shown. It is stored with the opaque parts.
#[derive(Serialize, Deserialize)]
struct Opening {
    /// The model that it was made for, and that model's room.
    server: [String; 3],
    room: usize,
    image_reach: ImageReach,
    system: String,
    tools: Vec<ToolInfo>,
    pinned: Vec<(ArtifactId, String)>,
    history: Vec<Line>,
    asking: String,
    images: Vec<AttachmentId>,
    layout: Layout,
}

impl Opening {
    /// The next turn repeats the pinned documents and the history, but not the asking line's time.
    fn prompt(&self, images: &Images) -> Prompt {
        let mut messages: Vec<_> =
            self.pinned.iter().map(|(_, line)| Message::User(line.clone())).collect();
        messages.push(Message::CacheMark);
        messages.extend(self.history.iter().cloned().map(|line| match line {
            Line::Own(text) => Message::said(text),
            Line::Other(line) => Message::User(line),
        }));
        messages.extend([Message::CacheMark, Message::User(self.asking.clone())]);
        messages.extend(self.images.iter().filter_map(|id| picture(images, id)));
        Prompt {
            system: self.system.clone(),
            messages,
            tools: self.tools.clone(),
            ..Prompt::default()
        }
    }

    fn room_for_steps(&self) -> usize {
        let taken = self.prompt(&Images::new()).size() + self.images.len() * IMAGE_SIZE;
        self.room.saturating_sub(taken + ANSWER_NOW.len()).max(LEAST_ROOM)
    }
}

/// How many of the first steps are retold, and how many have lost their large results.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct Layout {
    retold: usize,
    dropped: usize,
}

pub(super) struct Exchange {
    opening: Opening,
    is_stored: bool,
    /// What the opening leaves for the steps.
    room: usize,
    pub steps: Vec<Step>,
    /// For each step, the asker's messages that came after it.
    pub corrections: Vec<Vec<String>>,
    cache_key: String,
    mask: Arc<Mask>,
}

fn server(model: &Endpoint) -> [String; 3] {
    [model.api.to_string(), model.base_url.clone(), model.model.clone()]
}

impl Exchange {
    /// Goes on from the stored opening, if the model can still take it and the turn still read it.
    pub(super) fn resume(context: &TurnContext) -> Option<Self> {
        let (opening, model) =
            (Opening::deserialize(context.opening.as_ref()?).ok()?, &context.model);
        let is_readable = |(id, _): &(_, _)| context.pinned.iter().any(|(still, _)| still == id);
        let still_fits = opening.server == server(model)
            && opening.room <= model.prompt_room()
            && opening.image_reach <= context.image_reach
            && opening.pinned.iter().all(is_readable);
        still_fits.then(|| Self::new(context, opening, true))
    }

    pub(super) fn open(context: &TurnContext) -> Self {
        let opening = Opening {
            server: server(&context.model),
            room: context.model.prompt_room(),
            image_reach: context.image_reach,
            system: prompt::system(context),
            tools: context.tools.clone(),
            pinned: context.pinned.clone(),
            history: prompt::history(context),
            asking: context.conversation.asking.clone(),
            images: context.conversation.images.clone(),
            layout: Layout::default(),
        };
        let mut exchange = Self::new(context, opening, false);
        let (retold, all) = (exchange.with_opaque_parts(), exchange.steps.len());
        exchange.lay_out(Layout { retold, dropped: 0 });
        // The newest results may have been paged for a larger window.
        let is_finished = |step: &Step| step.calls.iter().all(|call| call.result.is_some());
        if exchange.size(exchange.tightest()) > exchange.room
            && exchange.steps.iter().all(is_finished)
        {
            exchange.lay_out(Layout { retold, dropped: all });
        }
        exchange
    }

    fn new(context: &TurnContext, opening: Opening, is_stored: bool) -> Self {
        let (steps, mask) = (context.steps.clone(), Arc::clone(&context.mask));
        let cache_key = context.thread.to_string();
        Self {
            room: opening.room_for_steps(),
            opening,
            is_stored,
            steps,
            corrections: context.corrections.clone(),
            cache_key,
            mask,
        }
    }

    /// Adds a step, and gives the opening if that is now to be stored.
    pub(super) fn add(&mut self, step: Step) -> Option<Value> {
        self.steps.push(step);
        self.corrections.push(Vec::new());
        let is_due = !self.is_stored && self.with_opaque_parts() > self.opening.layout.retold;
        self.is_stored |= is_due;
        is_due.then(|| json!(self.opening))
    }

    /// For a server that takes no earlier step as its model's own, or no tool is to be in view.
    pub(super) fn retell_all(&mut self) {
        self.lay_out(Layout { retold: self.steps.len(), ..self.opening.layout });
    }

    fn lay_out(&mut self, layout: Layout) {
        self.is_stored &= layout == self.opening.layout;
        self.opening.layout = layout;
    }

    /// How many steps there are up to the last that has opaque parts.
    fn with_opaque_parts(&self) -> usize {
        self.steps.iter().rposition(|step| step.opaque.is_some()).map_or(0, |last| last + 1)
    }

    /// The layout that keeps least: only the newest step whole.
    fn tightest(&self) -> Layout {
        let Layout { retold, dropped } = self.opening.layout;
        let dropped = dropped.max(self.steps.len().saturating_sub(1));
        Layout { retold: retold.max(dropped).max(self.with_opaque_parts()), dropped }
    }

    fn size(&self, layout: Layout) -> usize {
        let shown = (0..self.steps.len()).map(|number| self.step(number, layout).size());
        let corrections = self.corrections.iter().flatten().map(|line| window::size(line));
        shown.chain(corrections).sum::<usize>() + self.step_images(layout).len() * IMAGE_SIZE
    }

    /// The share of one call that is yet to be made. A step takes what is free, or pushes older
    /// results out for half of the room. It leaves a quarter for small steps after it.
    pub(super) fn room_for_result(&self) -> usize {
        let calls = self.steps.last().map_or(&[][..], |step| &step.calls);
        let taken: usize =
            calls.iter().flat_map(|call| &call.result).map(|it| window::size(it)).sum();
        let room = self.room;
        let free = |layout| room.saturating_sub(self.size(layout));
        let (least, most) =
            ((room / 2).saturating_sub(taken), (room * 3 / 4).saturating_sub(taken));
        let share = free(self.opening.layout).clamp(least, most).min(free(self.tightest()));
        let open = calls.iter().filter(|call| call.result.is_none()).count();
        share.max(LEAST_ROOM) / open.max(1)
    }

    /// Drops old results if the steps no longer fit, and then enough for a few steps more.
    pub(super) fn make_room(&mut self) {
        let (room, mut layout, tightest) = (self.room, self.opening.layout, self.tightest());
        if self.size(layout) <= room {
            return;
        }
        layout.retold = layout.retold.max(self.with_opaque_parts());
        if self.size(layout) > room {
            while layout.dropped < tightest.dropped && self.size(layout) > room * 3 / 4 {
                layout.dropped += 1;
            }
        }
        self.lay_out(if self.size(layout) > room { tightest } else { layout });
    }

    fn takes_images(&self) -> bool {
        self.opening.image_reach != ImageReach::None
    }

    /// The attachments whose pictures the prompt shows.
    pub(super) fn images(&self) -> Vec<AttachmentId> {
        let of_steps = self.step_images(self.opening.layout).into_iter().map(|(_, id)| id);
        self.opening.images.iter().copied().chain(of_steps).collect()
    }

    /// Each with the number of the step that read it.
    fn step_images(&self, layout: Layout) -> Vec<(usize, AttachmentId)> {
        let steps =
            self.steps.iter().enumerate().skip(layout.dropped).filter(|_| self.takes_images());
        let calls =
            steps.flat_map(|(number, step)| step.calls.iter().map(move |call| (number, call)));
        calls.filter_map(|(number, call)| Some((number, image_of(call)?))).collect()
    }

    /// The last thing before a request leaves: whatever its source, no secret goes with it.
    pub(super) fn prompt(&self, images: &Images, must_answer: bool) -> Prompt {
        let (mut prompt, layout) = (self.opening.prompt(images), self.opening.layout);
        let step_images = self.step_images(layout);
        for number in 0..self.steps.len() {
            // The last request ended here, further back than a server may look by itself.
            prompt.messages.extend((number + 1 == self.steps.len()).then_some(Message::CacheMark));
            prompt.messages.push(self.step(number, layout));
            let own = step_images.iter().filter(|(step, _)| *step == number);
            prompt.messages.extend(own.filter_map(|(_, id)| picture(images, id)));
            prompt.messages.extend(self.corrections[number].iter().cloned().map(Message::User));
        }
        if !prompt.tools.is_empty() {
            let end =
                if must_answer { Message::User(ANSWER_NOW.into()) } else { Message::CacheMark };
            prompt.messages.push(end);
        }
        for message in &mut prompt.messages {
            match message {
                Message::User(text) => *text = self.mask.apply(text),
                Message::Assistant(step) => mask_step(&self.mask, step),
                Message::Image(_) | Message::CacheMark => {}
            }
        }
        let cache_key = Some(self.cache_key.clone());
        Prompt { system: self.mask.apply(&prompt.system), must_answer, cache_key, ..prompt }
    }

    fn step(&self, number: usize, layout: Layout) -> Message {
        let (mut step, is_dropped) = (self.steps[number].clone(), number < layout.dropped);
        for call in &mut step.calls {
            let is_image = image_of(call).is_some();
            let Some(result) = &mut call.result else { continue };
            if is_dropped && (is_image || window::size(result) > SMALL_RESULT) {
                *result =
                    if connector::is_full_name(&call.tool) { DROPPED_OUTSIDE } else { DROPPED }
                        .into();
            } else if is_image && !self.takes_images() {
                *result = json!({"note": "This is an image, and you cannot be shown images."})
                    .to_string();
            }
        }
        if number < layout.retold { retold(step, is_dropped) } else { Message::Assistant(step) }
    }
}

fn retold(Step { said, calls, .. }: Step, is_dropped: bool) -> Message {
    let tell = |ToolCall { tool, mut arguments, result, .. }| {
        if is_dropped && window::json_size(&arguments) > SMALL_RESULT {
            arguments =
                format!("{}…", window::beginning(&arguments.to_string(), SMALL_RESULT)).into();
        }
        let result = result.map(|text| serde_json::from_str(&text).unwrap_or(Value::String(text)));
        json!({"tool": tool, "arguments": arguments, "result": result})
    };
    let calls: Vec<_> = calls.into_iter().map(tell).collect();
    Message::User(json!({"yourEarlierStep": {"youSaid": said, "calls": calls}}).to_string())
}

fn image_of(call: &ToolCall) -> Option<AttachmentId> {
    let result = call.result.as_ref().filter(|_| call.tool == Tool::ReadAttachment.as_str())?;
    image_in(&serde_json::from_str(result).ok()?)
}

fn picture(images: &Images, id: &AttachmentId) -> Option<Message> {
    images.get(id)?.clone().map(Message::Image)
}

pub(super) fn mask_step(mask: &Mask, Step { said, calls, opaque }: &mut Step) {
    *said = mask.apply(said);
    opaque.iter_mut().for_each(|parts| mask.apply_to_json(parts));
    for call in calls {
        (call.id, call.tool) = (mask.apply(&call.id), mask.apply(&call.tool));
        mask.apply_to_json(&mut call.arguments);
        call.result = call.result.as_deref().map(|result| mask.apply(result));
    }
}
