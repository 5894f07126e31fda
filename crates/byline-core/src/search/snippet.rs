//! The words around a match.

use byline_types::api::TextStyle;

use super::query::Query;
use crate::markdown;

const BEFORE: usize = 60;
const BYTES: usize = 240;
/// Only this much on each side of the match is read as Markdown.
const REACH: usize = 1_000;

/// The text around the first match, on one line and without Markdown's marks.
pub fn snippet(text: &str, style: Option<TextStyle>, query: &Query) -> String {
    let found = query.first_match(text);
    let at = found.unwrap_or_default();
    let from = text.floor_char_boundary(at.saturating_sub(REACH));
    let line = text[from..at].find('\n').filter(|_| from > 0).map_or(from, |end| from + end + 1);
    let near = &text[line..text.floor_char_boundary(at + REACH)];
    let plain = style.map(|style| markdown::to_plain(near, style));
    // What matched may be a link's address, which the plain words do not have.
    let plain = plain.filter(|plain| found.is_none() || query.first_match(plain).is_some());
    let shown = plain.as_deref().unwrap_or(near).split_whitespace().collect::<Vec<_>>().join(" ");

    let at = query.first_match(&shown).unwrap_or_default();
    let start = shown.floor_char_boundary(at.saturating_sub(BEFORE));
    let start =
        shown[start..at].find(' ').filter(|_| start > 0).map_or(start, |gap| start + gap + 1);
    let end = shown.floor_char_boundary(start + BYTES);
    let mark = |is_cut: bool| if is_cut { "…" } else { "" };
    let has_more = end < shown.len() || line + near.len() < text.len();
    format!("{}{}{}", mark(start > 0 || line > 0), &shown[start..end], mark(has_more))
}
