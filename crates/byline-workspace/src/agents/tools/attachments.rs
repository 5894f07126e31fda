//! The tool that reads an attached file.

use base64::prelude::{BASE64_STANDARD, Engine};
use byline_core::window::json_size;
use byline_types::id::AttachmentId;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agents::room::Room;
use crate::conversation::attachments::{self, FileText};
use crate::kernel::{Reading, Result};

/// Reads a file or an image that is attached to a message.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Read {
    attachment_id: AttachmentId,
    /// A `nextOffset`, for more.
    offset: Option<usize>,
}

pub(super) fn read(
    op: &Reading,
    Read { attachment_id, offset }: Read,
    room: Room,
) -> Result<Value> {
    let file = attachments::readable(op, attachment_id)?;
    let mut result = json!({"id": file.id, "name": file.name, "bytes": file.bytes});
    if attachments::is_image(&file) {
        (result["mediaType"], result["image"]) = (file.media_type.into(), true.into());
    } else if let Some(FileText { text, note }) = attachments::text(op, &file)? {
        if let Some(note) = note {
            result["note"] = note.into();
        }
        let text = op.mask_for_reading()?.apply(&text);
        (result["text"], result["nextOffset"]) = (json!(""), json!(text.len()));
        let (part, next) = room.less(json_size(&result)).part(&text, offset.unwrap_or(0));
        (result["text"], result["nextOffset"]) = (part.into(), next.into());
    } else {
        result["note"] = "This file cannot be shown: it is neither text in UTF-8 or UTF-16, nor a \
            PNG, JPEG, GIF or WebP image of up to 7.5 MB."
            .into();
    }
    Ok(result)
}

/// The image that a result of this tool stands for.
pub fn image_in(result: &Value) -> Option<AttachmentId> {
    result["id"].as_str().filter(|_| result["image"] == true)?.parse().ok()
}

/// Puts an image's bytes in its result. A turn's results are stored, so they go without.
pub(super) fn with_data(op: &Reading, mut result: Value) -> Result<Value> {
    if let Some(id) = image_in(&result) {
        result["data"] = BASE64_STANDARD.encode(attachments::content(op, id)?.1).into();
    }
    Ok(result)
}
