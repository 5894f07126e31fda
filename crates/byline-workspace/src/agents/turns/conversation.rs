//! The messages that a turn's model is shown, each under its true author.
//!
//! Only chats go in. Every reader of the thread can see those, so nothing that one principal's
//! turn read can reach another's.

use byline_core::mask::MASKED;
use byline_core::window::{self, BYTES_PER_TOKEN, json_size};
use byline_store::tables::{AttachmentRow, SummaryRow, ThreadRow, TurnRow};
use byline_store::{Scan, StoredEntry};
use byline_types::api::Order;
use byline_types::entry::{Chat, Entry, EntryKind};
use byline_types::id::{AttachmentId, EntryId, Seq};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::agents::labels::{self, Labeller};
use crate::agents::room::Room;
use crate::conversation::{attachments, messages};
use crate::kernel::{Error, Reading, Result};

/// What a screenshot takes of a window.
pub const IMAGE_SIZE: usize = 1_600 * BYTES_PER_TOKEN;
const IMAGES: usize = 4;
/// Gemini takes 20 MB in a request, in base64.
const IMAGE_BYTES: u32 = 12_000_000;
/// Images further back than this many messages are left to `read_attachment`.
const IMAGES_BACK: usize = 10;

/// One message of the conversation.
#[derive(Clone, Serialize, Deserialize)]
pub enum Line {
    /// The bot's own earlier answer.
    Own(String),
    /// Anyone else's, as one line of JSON.
    Other(String),
}

/// Older messages that no longer fit, to be folded into the thread's summary.
pub struct Overflow {
    pub lines: Vec<String>,
    pub(super) through: Seq,
    pub(super) scale: u32,
    /// Whether there are still older ones, which no summary covers.
    pub has_gap: bool,
    /// Whether the asker's own secrets blot words out of it, so that its summary is theirs alone.
    pub is_personal: bool,
    /// How large its summary may be.
    pub summary_room: usize,
}

pub struct Conversation {
    pub summary: Option<String>,
    pub overflow: Option<Overflow>,
    /// Oldest first.
    pub earlier: Vec<Line>,
    /// The message that asked.
    pub asking: String,
    /// The pictures that go with it.
    pub images: Vec<AttachmentId>,
    /// Whether some of them are those of other messages.
    pub has_unasked_images: bool,
}

/// Whose images go with the asking message.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ImageReach {
    None,
    /// Its own, and those of the message that it replies to.
    Asked,
    /// Also those of the messages just before it.
    #[default]
    Recent,
}

pub(super) struct Limits {
    /// For the messages, their images and the summary together.
    pub room: usize,
    /// For the messages that one request summarizes.
    pub summarized: usize,
    /// Which summaries serve this window.
    pub scale: u32,
    pub images: ImageReach,
}

struct Labelled {
    entry: Entry,
    line: String,
    /// The size of this and all newer ones.
    so_far: usize,
}

/// Reads back from the newest message only as far as fits, so a long thread costs no more.
pub(super) fn load(op: &Reading, turn: &TurnRow, limits: Limits) -> Result<Conversation> {
    let asking = op.tx.entry(turn.entry_id)?.ok_or(Error::NotFound)?.parse()?;
    if !asking.payload.is(EntryKind::Chat) {
        return Err(Error::conflict("redacted", "the message that asked has been redacted"));
    }
    let summaries = op.tx.all(SummaryRow::of(turn.thread_id, limits.scale))?;
    let summary = summaries.into_iter().find(|summary| summary.through < asking.seq);
    let root = root_of(op, turn)?;
    let (images, has_unasked_images) = images(op, (&asking, root.clone()), &limits)?;
    let room = limits.room - (images.len() * IMAGE_SIZE).min(limits.room / 2);
    let summary_room = room / 4;

    let mut labeller = Labeller::new(op)?;
    labeller.asking = Some(asking.id);
    let mut label = labeller.in_full(&asking, 0, Room::in_prompt(room - summary_room))?;
    label["now"] = json!(op.now());
    if !turn.ambient {
        label["youActFor"] = json!(op.principal().name);
    }
    let files = [&label["attachments"], &label["replyTo"]["attachments"]];
    let has_images = files
        .iter()
        .filter_map(|files| files.as_array())
        .flatten()
        .any(|file| file["image"] == true);
    if !images.is_empty() {
        label["imagesThatFollow"] = json!(images);
    } else if has_images {
        label["note"] = "You cannot be shown images.".into();
    }
    // What people have written since is theirs to ask in a turn of their own.
    let belongs = |entry: &Entry| {
        entry.seq < asking.seq || (entry.seq > asking.seq && entry.stamp.acting_for.is_some())
    };

    // Keeping only half of what would fit leaves room for many messages before the next summary.
    let (mut so_far, kept_room) = (json_size(&label), room / 2);
    let reach = so_far.max(kept_room) + limits.summarized;
    let (mut newest_first, mut has_gap) = (Vec::new(), false);
    let beyond = summary.as_ref().map(|summary| summary.through);
    let root = root.filter(|root| beyond < Some(root.seq));
    for stored in op.tx.entries(Scan { beyond, ..chats(&asking) }).chain(root.map(Ok)) {
        let entry = messages::standing(op.tx, stored?.parse()?)?.entry;
        has_gap = so_far > reach;
        if has_gap {
            break;
        }
        if belongs(&entry) {
            let line = labeller.label(&entry, Room::in_prompt(kept_room))?.to_string();
            so_far += window::size(&line);
            newest_first.push(Labelled { entry, line, so_far });
        }
    }

    // One that was written for a larger window is cut to this one's.
    let summary = summary.map(|summary| summary.body);
    let shown = summary
        .as_deref()
        .map(|body| labels::fit(body, Room::in_prompt(summary_room + window::CUT_SHORT.len())));
    let kept = match so_far + shown.as_deref().map_or(0, window::size) <= room {
        true => newest_first.len(),
        false => newest_first.partition_point(|message| message.so_far <= kept_room),
    };
    let older = newest_first.split_off(kept);
    let is_personal = !older.is_empty() && is_personal(op, &older, summary.as_deref())?;
    let overflow = older.first().map(|newest| newest.entry.seq).map(|through| {
        let lines = older.into_iter().rev().map(|message| message.line).collect();
        Overflow { lines, through, scale: limits.scale, has_gap, is_personal, summary_room }
    });
    let line = |Labelled { entry, line, .. }| match entry.payload.as_chat() {
        Some(Chat { text, cut: None, .. })
            if entry.stamp.author_id == turn.bot_id && window::size(&text) <= kept_room =>
        {
            Line::Own(text)
        }
        _ => Line::Other(line),
    };
    let earlier = newest_first.into_iter().rev().map(line).collect();
    Ok(Conversation {
        summary: shown,
        overflow,
        earlier,
        asking: label.to_string(),
        images,
        has_unasked_images,
    })
}

/// The asker's messages that came while the turn was at work, as they now stand.
pub(super) fn corrections(op: &Reading, ids: &[EntryId]) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for id in ids {
        let entry =
            messages::standing(op.tx, op.tx.entry(*id)?.ok_or(Error::NotFound)?.parse()?)?.entry;
        if entry.payload.is(EntryKind::Chat) {
            let mut label =
                Labeller::new(op)?.in_full(&entry, 0, Room::in_prompt(CORRECTION_BYTES))?;
            label["note"] =
                "Whoever asked has written this while you worked. Heed it from here on, \
                             and answer both."
                    .into();
            lines.push(label.to_string());
        }
    }
    Ok(lines)
}

pub(super) const CORRECTION_BYTES: usize = 2_000;

/// Whether a model is shown all of this, as a correction. Its label takes some of the room.
pub(super) fn fits_as_correction(chat: &Chat) -> bool {
    chat.attachments.is_empty() && json!(chat.text).to_string().len() <= CORRECTION_BYTES * 3 / 4
}

/// A side thread's conversation begins with the message that it hangs from.
fn root_of(op: &Reading, turn: &TurnRow) -> Result<Option<StoredEntry>> {
    let root = op.tx.require::<ThreadRow>(turn.thread_id)?.root_entry_id;
    let root = root.map(|id| op.tx.entry(id)).transpose()?.flatten();
    let Some(root) = root.filter(|root| root.kind() == EntryKind::Chat) else { return Ok(None) };
    Ok(op.sees(&root)?.then_some(root))
}

fn chats(asking: &Entry) -> Scan {
    let (thread, kind) = (asking.thread_id, Some(EntryKind::Chat));
    Scan { thread, order: Order::Newest, kind, ..Scan::default() }
}

fn is_personal(op: &Reading, messages: &[Labelled], summary: Option<&str>) -> Result<bool> {
    let personal = op.personal_mask()?;
    let masks = |text: &str| text.matches(MASKED).count();
    // A line also holds the message's files, and what it replies to.
    let is_blotted = |Labelled { entry, line, .. }: &Labelled| {
        let text = entry.payload.text().unwrap_or_default();
        personal.finds(text) || (personal.longest() > 0 && masks(line) > masks(text))
    };
    Ok(messages.iter().any(is_blotted) || summary.is_some_and(|text| personal.finds(text)))
}

/// The images to show, in the order of [`ImageReach`], and whether any is beyond `Asked`. They take
/// up to half of the room, but the first is always shown.
fn images(
    op: &Reading,
    (asking, root): (&Entry, Option<StoredEntry>),
    limits: &Limits,
) -> Result<(Vec<AttachmentId>, bool)> {
    let back = match limits.images {
        ImageReach::None => return Ok((Vec::new(), false)),
        ImageReach::Asked => 0,
        ImageReach::Recent => IMAGES_BACK,
    };
    let files = |stored: StoredEntry| {
        Ok::<_, Error>(stored.payload()?.as_chat().unwrap_or_default().attachments)
    };
    let mut ids = attachments::named_by(asking);
    let parent = labels::reply_to(asking).map(|id| op.tx.entry(id)).transpose()?.flatten();
    if let Some(parent) = parent
        && op.sees(&parent)?
    {
        ids.extend(files(parent)?);
    }
    let asked = ids.len();
    let earlier = op.tx.entries(Scan { after: Some(asking.seq), ..chats(asking) });
    for stored in earlier.chain(root.map(Ok)).take(back) {
        ids.extend(files(stored?)?);
    }

    let (mut chosen, mut bytes) = (Vec::new(), 0);
    for id in &ids {
        let file = op.tx.get::<AttachmentRow>(*id)?.filter(attachments::is_image);
        let Some(file) = file.filter(|_| !chosen.contains(id)) else { continue };
        bytes += file.bytes;
        if bytes > IMAGE_BYTES || chosen.len() == (limits.room / 2 / IMAGE_SIZE).clamp(1, IMAGES) {
            break;
        }
        chosen.push(*id);
    }
    let has_unasked = chosen.iter().any(|id| !ids[..asked].contains(id));
    Ok((chosen, has_unasked))
}
