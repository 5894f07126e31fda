//! Markdown. One reading of a text gives its HTML, its links, its mentions and its plain words.

mod chat;
mod html;
mod links;
mod parsing;
mod seams;
mod tree;

use byline_types::api::TextStyle;
use comrak::Arena;
use comrak::nodes::NodeValue;

pub use self::html::{Targets, to_html};
pub use self::links::{DocumentLink, document_name};
use self::parsing::parse;
use crate::mention;

/// What each `@` in a message may name, in the message's order. An `@` in code, a quote, a link
/// or a package's name addresses nobody.
pub fn mentions(text: &str) -> Vec<mention::Mention> {
    if !mention::may_hold_one(text) {
        return Vec::new();
    }
    let arena = Arena::new();
    let tree = parse(&arena, text, TextStyle::Chat);
    tree.texts().filter(|text| text.is_own).flat_map(|text| text.mentions()).collect()
}

/// The words that a reader sees, without the marks that lay them out.
pub fn to_plain(text: &str, style: TextStyle) -> String {
    let arena = Arena::new();
    let tree = parse(&arena, text, style);
    let mut plain = String::new();
    for node in tree.root.descendants() {
        match &node.data().value {
            NodeValue::Text(text) => plain += text,
            NodeValue::Code(code) => plain += &code.literal,
            NodeValue::CodeBlock(code) => plain.extend([" ", &code.literal]),
            NodeValue::SoftBreak | NodeValue::LineBreak => plain += " ",
            other if other.block() => plain += " ",
            _ => {}
        }
    }
    seams::remove(&plain)
}

#[cfg(test)]
mod tests;
