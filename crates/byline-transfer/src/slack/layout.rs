//! The blocks and attachments that apps lay messages out with, flattened to Slack's markup.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::Text;
use super::markup::escape;

/// Any block, element or text object. They nest, and share their fields' names.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text,
    /// A string, or a text object.
    #[serde(borrow)]
    text: Option<&'a RawValue>,
    elements: Option<Vec<Block<'a>>>,
    fields: Option<Vec<Block<'a>>>,
    rows: Option<Vec<Vec<Option<Block<'a>>>>>,
    url: Text,
    alt_text: Text,
    name: Text,
    user_id: Text,
    channel_id: Text,
    range: Text,
}

#[derive(Deserialize)]
struct TextObject {
    text: Text,
}

/// A list of blocks. A shape that is not known counts as none, and leaves the message's own text.
pub fn blocks(json: Option<&RawValue>) -> Vec<Block<'_>> {
    json.and_then(|json| serde_json::from_str(json.get()).ok()).unwrap_or_default()
}

pub fn flatten(blocks: &[Block], separator: &str) -> String {
    join(blocks.iter().map(Block::markup), separator)
}

pub fn join(parts: impl IntoIterator<Item = impl AsRef<str>>, separator: &str) -> String {
    let mut joined = String::new();
    for part in parts.into_iter().filter(|part| !part.as_ref().is_empty()) {
        if !joined.is_empty() {
            joined += separator;
        }
        joined += part.as_ref();
    }
    joined
}

impl Block<'_> {
    /// What a person types, which the message's own text repeats in full.
    pub fn is_rich_text(&self) -> bool {
        &*self.kind == "rich_text"
    }

    fn text(&self) -> Text {
        let object = |json: &RawValue| serde_json::from_str::<TextObject>(json.get()).ok();
        let text = |json| object(json).map_or_else(|| Text::of(json), |object| object.text);
        self.text.map(text).unwrap_or_default()
    }

    fn markup(&self) -> String {
        let elements = self.elements.as_deref().unwrap_or_default();
        match &*self.kind {
            "text" | "raw_text" | "markdown" => escape(&self.text()),
            "link" => link(&self.url, &escape(&self.text())),
            "button" => link(&self.url, &self.text()),
            "user" => format!("<@{}>", &*self.user_id),
            "channel" => format!("<#{}>", &*self.channel_id),
            "broadcast" => format!("<!{}>", &*self.range),
            "emoji" => format!(":{}:", &*self.name),
            "image" => format!("[image: {}]", &*self.alt_text),
            "rich_text_section" => flatten(elements, ""),
            "rich_text_quote" => prefixed("&gt; ", &flatten(elements, "")),
            "rich_text_preformatted" => format!("```{}```", flatten(elements, "")),
            "rich_text_list" => prefixed("• ", &flatten(elements, "\n")),
            "context" | "actions" => flatten(elements, " · "),
            "table" => {
                let row = |cells: &Vec<Option<Block>>| {
                    let cell = |cell: &Option<Block>| cell.as_ref().map(Block::markup);
                    let cells: Vec<_> = cells.iter().map(|c| cell(c).unwrap_or_default()).collect();
                    cells.join(" | ")
                };
                join(self.rows.iter().flatten().map(row), "\n")
            }
            _ => {
                let fields = flatten(self.fields.as_deref().unwrap_or_default(), "\n");
                join([&*self.text(), &fields, &flatten(elements, "\n")], "\n")
            }
        }
    }
}

/// An app's card, a shared message, or the preview of a link.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Attachment<'a> {
    pretext: Text,
    author_name: Text,
    title: Text,
    title_link: Text,
    text: Text,
    fields: Option<Vec<Field>>,
    #[serde(borrow)]
    blocks: Option<&'a RawValue>,
    image_url: Text,
    footer: Text,
    fallback: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Field {
    title: Text,
    value: Text,
}

impl Attachment<'_> {
    pub fn markup(&self) -> String {
        let fields = self.fields.iter().flatten();
        let fields = join(fields.map(|field| join([&*field.title, &*field.value], ": ")), "\n");
        let (title, blocks) = (link(&self.title_link, &self.title), blocks(self.blocks));
        let mut body = join([&title, &*self.text, &fields, &flatten(&blocks, "\n")], "\n");
        if body.is_empty() && *self.fallback != *self.pretext {
            body = self.fallback.to_string();
        }
        let image = link(&self.image_url, "");
        join([&*self.pretext, &*self.author_name, &body, &image, &*self.footer], "\n")
    }
}

fn link(url: &str, label: &str) -> String {
    match url {
        "" => label.into(),
        url => format!("<{url}|{label}>"),
    }
}

pub fn prefixed(prefix: &str, text: &str) -> String {
    join(text.lines().map(|line| format!("{prefix}{line}")), "\n")
}
