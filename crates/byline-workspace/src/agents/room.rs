//! How much of something a model or a tool's caller is given at once.

use byline_core::window;
use serde_json::Value;

use crate::kernel::Result;

/// No result has more text than this, whatever the window.
const PAGE_BYTES: usize = 48 * 1024;
/// A part is never smaller, so that reading on always gets somewhere.
const LEAST: usize = 200;

#[derive(Clone, Copy)]
pub struct Room {
    pub(super) bytes: usize,
    /// What is left of a model's window, as [`window::size`] measures.
    pub(super) size: usize,
}

impl Room {
    /// For a caller whose window Byline does not know.
    pub(super) const PAGE: Self = Self { bytes: PAGE_BYTES, size: usize::MAX };

    /// For a tool's result.
    pub fn for_result(size: usize) -> Self {
        Self { size, ..Self::PAGE }
    }

    /// For a part of a prompt.
    pub(super) fn in_prompt(size: usize) -> Self {
        Self { bytes: usize::MAX, size }
    }

    /// What is left beside something of this size.
    pub(super) fn less(self, size: usize) -> Self {
        Self { size: self.size.saturating_sub(size), ..self }
    }

    /// The part of a text from `offset` that fits, and where the next part begins. Mask the text
    /// first, or a cut may leave half of a secret showing.
    pub(super) fn part(self, text: &str, offset: usize) -> (&str, Option<usize>) {
        let start = text.floor_char_boundary(offset);
        let page = &text[start..text.floor_char_boundary(start.saturating_add(self.bytes))];
        let part = window::beginning(page, self.size.max(LEAST));
        (part, Some(start + part.len()).filter(|end| *end < text.len()))
    }

    /// A page of a list, with as many items up to `most` as fit.
    pub(super) fn page(self, most: usize, list: impl Fn(usize) -> Result<Value>) -> Result<Value> {
        let mut limit = most;
        loop {
            let page = list(limit)?;
            let (items, size) =
                (page["items"].as_array().map_or(0, Vec::len), window::json_size(&page));
            if size <= self.size || items <= 1 {
                return Ok(page);
            }
            limit = (items * self.size / size).max(1);
        }
    }
}
