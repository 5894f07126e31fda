//! HTML that is safe to put in a page. The library escapes all text, and every tag that is added
//! here has fixed names and escaped values.

use std::fmt;

use byline_types::api::TextStyle;
use comrak::html::{escape, escape_href};
use comrak::nodes::NodeValue;
use comrak::{Arena, Node};

use super::links::is_address;
use super::parsing::parse;
use super::seams;
use super::tree::{Text, Tree};
use crate::emoji;

/// What the names in a text stand for.
pub trait Targets {
    type Error: From<fmt::Error>;

    /// Whether a folded name can be mentioned.
    fn has_name(&mut self, name: &str) -> Result<bool, Self::Error>;

    /// The page that a relative link or a `[[wiki link]]` leads to.
    fn page_of(&mut self, link: &str) -> Result<Option<String>, Self::Error>;
}

pub fn to_html<T: Targets>(
    text: &str,
    style: TextStyle,
    targets: &mut T,
) -> Result<String, T::Error> {
    let arena = Arena::new();
    let tree = parse(&arena, text, style);
    for text in tree.texts().collect::<Vec<_>>() {
        mark_up(&tree, &text, style, targets)?;
    }
    for node in tree.root.descendants().collect::<Vec<_>>() {
        let url = match &node.data().value {
            NodeValue::Link(link) => seams::remove(&link.url),
            NodeValue::WikiLink(link) => seams::remove(&link.url),
            _ => continue,
        };
        let is_ready = is_address(&url) || url.starts_with('#');
        let href = if is_ready { Some(url.clone()) } else { targets.page_of(&url)? };
        if node.first_child().is_none() {
            node.append(tree.text(url));
        }
        link(&tree, node, href)?;
    }
    let mut html = String::new();
    comrak::format_html(tree.root, &tree.options, &mut html)?;
    Ok(seams::remove(&html))
}

fn link<'a>(tree: &Tree<'a>, node: Node<'a>, href: Option<String>) -> fmt::Result {
    let mut open = String::from("<a ");
    if let Some(href) = href {
        open += "href=\"";
        escape_href(&mut open, &href, true)?;
        open += "\" ";
    }
    open += "rel=\"noopener noreferrer\">";
    tree.unwrap(node, [open, "</a>".into()].map(|tag| tree.node(NodeValue::Raw(tag))));
    Ok(())
}

/// Marks the mentions in some text, and in a message spells its emoji out.
fn mark_up<'a, T: Targets>(
    tree: &Tree<'a>,
    text: &Text<'a>,
    style: TextStyle,
    targets: &mut T,
) -> Result<(), T::Error> {
    let node = text.node;
    let Some(words) = node
        .data()
        .value
        .text()
        .filter(|words| words.contains([':', '@', '＠']))
        .map(str::to_owned)
    else {
        return Ok(());
    };
    let is_link = |node: Node<'_>| matches!(node.data().value, NodeValue::Link(_));
    let has_emoji = style == TextStyle::Chat && !node.parent().is_some_and(is_link);
    let plain =
        |words: &str| tree.text(if has_emoji { emoji::spell_out(words) } else { words.into() });
    let mut done = 0;
    for mention in text.mentions().into_iter().filter(|_| text.is_own) {
        let known =
            mention.resolve(|name| Ok::<_, T::Error>(targets.has_name(name)?.then_some(())))?;
        let Some(((), spelling)) = known else { continue };
        let mut tag = String::from("<span class=\"mention\" data-name=\"");
        escape(&mut tag, &spelling.name)?;
        tag += "\">";
        escape(&mut tag, &words[mention.start..spelling.end])?;
        node.insert_before(plain(&words[done..mention.start]));
        node.insert_before(tree.node(NodeValue::Raw(tag + "</span>")));
        done = spelling.end;
    }
    node.insert_before(plain(&words[done..]));
    node.detach();
    Ok(())
}
