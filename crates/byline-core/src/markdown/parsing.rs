//! Reads a text into a tamed tree: HTML stays text, and nothing in it loads by itself.

use byline_types::api::TextStyle;
use comrak::nodes::{NodeList, NodeValue};
use comrak::{Arena, Node, Options};

use super::tree::Tree;
use super::{chat, seams};

/// A block with quotes, lists and emphasis nested deeper than this is shown as it was typed.
const DEEPEST: usize = 32;
/// So is the rest of a text after this many line breaks and marks, each of which the parser may
/// keep a few nodes for.
pub(super) const MOST_MARKS: usize = 200_000;

pub fn parse<'a>(arena: &'a Arena<'a>, text: &str, style: TextStyle) -> Tree<'a> {
    let (head, rest) = text.split_at(parsed_length(text));
    let (source, options) = (seams::insert(head, style), options(style));
    let tree = Tree { root: comrak::parse_document(arena, &source, &options), arena, options };
    let lines: Vec<_> = source.lines().flat_map(|line| line.split('\r')).collect();
    for block in tree.root.children().collect::<Vec<_>>() {
        if depth(block) > DEEPEST {
            let place = block.data().sourcepos;
            let typed = lines.get(place.start.line - 1..place.end.line).unwrap_or_default();
            block.insert_before(tree.code(typed.join("\n"), ""));
            block.detach();
        }
    }
    for node in tree.root.descendants().collect::<Vec<_>>() {
        if style == TextStyle::Chat {
            chat::keep_typed(&tree, node, &lines);
        }
        tame(&tree, node);
    }
    if !rest.is_empty() {
        tree.root.append(tree.code(rest.into(), ""));
    }
    tree
}

fn tame<'a>(tree: &Tree<'a>, node: Node<'a>) {
    let value = &mut node.data_mut().value;
    match value {
        NodeValue::HtmlInline(text) => *value = NodeValue::Text(std::mem::take(text).into()),
        NodeValue::HtmlBlock(html) => {
            node.append(tree.text(html.literal.trim_end().to_owned()));
            *value = NodeValue::Paragraph;
        }
        // Loading it would tell its host what a bot had put in the address.
        NodeValue::Image(link) => *value = NodeValue::Link(std::mem::take(link)),
        // The language becomes a class, so it is kept to one word.
        NodeValue::CodeBlock(code) => {
            code.info = code.info.chars().take_while(char::is_ascii_alphanumeric).collect();
        }
        NodeValue::TaskItem(task) => {
            let tick = tree.text(if task.symbol.is_some() { "☑ " } else { "☐ " });
            node.first_child().unwrap_or(node).prepend(tick);
            *value = NodeValue::Item(NodeList::default());
        }
        NodeValue::FrontMatter(text) => {
            let lines: Vec<_> = text.trim().lines().skip(1).collect();
            let fields = lines.split_last().map_or(String::new(), |(_, all)| all.join("\n"));
            let open = "<details><summary>Front matter</summary>";
            node.insert_after(tree.node(NodeValue::Raw("</details>\n".into())));
            node.insert_after(tree.code(fields, "yaml"));
            *value = NodeValue::Raw(open.into());
        }
        _ => {}
    }
}

fn options(style: TextStyle) -> Options<'static> {
    let (mut options, is_chat) = (Options::default(), style == TextStyle::Chat);
    let extension = &mut options.extension;
    extension.table = true;
    extension.strikethrough = true;
    extension.tasklist = true;
    extension.autolink = true;
    extension.cjk_friendly_emphasis = true;
    // A quote then ends with its line.
    extension.greentext = is_chat;
    extension.wikilinks_title_after_pipe = !is_chat;
    extension.front_matter_delimiter = (!is_chat).then(|| "---".into());
    options.parse.ignore_setext = is_chat;
    options.parse.escaped_char_spans = true;
    options.render.hardbreaks = is_chat;
    options
}

/// How much of a text is parsed.
fn parsed_length(text: &str) -> usize {
    let is_mark = |byte: u8| {
        matches!(byte, b'\n' | b'\r') || (byte.is_ascii_punctuation() && !b".,;?/".contains(&byte))
    };
    let too_many = text.bytes().enumerate().filter(|(_, byte)| is_mark(*byte)).nth(MOST_MARKS);
    too_many.map_or(text.len(), |(at, _)| text[..at].rfind('\n').map_or(at, |end| end + 1))
}

fn depth(block: Node<'_>) -> usize {
    let steps = block.traverse().scan(0, |depth, edge| {
        match edge {
            comrak::arena_tree::NodeEdge::Start(_) => *depth += 1,
            comrak::arena_tree::NodeEdge::End(_) => *depth -= 1,
        }
        Some(*depth)
    });
    steps.max().unwrap_or_default()
}
