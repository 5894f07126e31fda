//! Markdown, rendered for a page.

use super::{Nothing, Page};
use crate::id::ArtifactId;
use crate::string_enum;

string_enum! {
    pub enum TextStyle {
        /// With front matter, and links to other documents by their names.
        Document = "document",
        /// Lines stay lines, emoji codes become emoji, and nothing that was typed vanishes.
        Chat = "chat",
    }
}

request! {
    #[derive(Default)]
    pub struct Texts {
        /// Up to 1000.
        pub texts: Vec<String>,
        /// `document` unless given.
        pub style: Option<TextStyle>,
        /// The document whose folder a relative link starts from.
        pub artifact_id: Option<ArtifactId>,
    }
}

answer! {
    pub struct Emoji {
        pub emoji: String,
        /// Its codes, and last its name.
        pub names: Vec<String>,
    }
}

routes! {
    /// Renders Markdown as safe HTML that loads nothing, with its links and mentions. It stores nothing.
    RENDER: Post "/render", ((), Texts) -> 200 Page<String>;
    /// Lists the emoji that have codes.
    LIST_EMOJI: Get "/emoji", ((), Nothing) -> 200 Page<Emoji>;
}
