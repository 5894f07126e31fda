//! A text's syntax tree, and ways to walk and change it.

use std::borrow::Cow;

use comrak::nodes::{NodeCodeBlock, NodeValue};
use comrak::{Arena, Node, Options};

use crate::mention::{self, Mention};

pub struct Tree<'a> {
    pub root: Node<'a>,
    pub arena: &'a Arena<'a>,
    pub options: Options<'static>,
}

/// A stretch of plain text in a tree.
pub struct Text<'a> {
    pub node: Node<'a>,
    /// Whether the writer says it, and is not quoting it or labelling a link with it.
    pub is_own: bool,
}

impl Text<'_> {
    pub fn mentions(&self) -> Vec<Mention> {
        let is_escaped = |node: Node<'_>| matches!(node.data().value, NodeValue::Escaped);
        match self.node.data().value.text() {
            Some(text) if !self.node.parent().is_some_and(is_escaped) => mention::find(text),
            _ => Vec::new(),
        }
    }
}

impl<'a> Tree<'a> {
    pub fn texts(&self) -> impl Iterator<Item = Text<'a>> + use<'a> {
        let is_borrowed = |node: Node<'_>| {
            use NodeValue::{BlockQuote, Link, WikiLink};
            matches!(node.data().value, BlockQuote | Link(_) | WikiLink(_))
        };
        let texts = self.root.descendants().filter(|node| node.data().value.text().is_some());
        texts.map(move |node| Text { node, is_own: !node.ancestors().any(is_borrowed) })
    }

    pub fn node(&self, value: NodeValue) -> Node<'a> {
        self.arena.alloc(value.into())
    }

    pub fn text(&self, text: impl Into<Cow<'static, str>>) -> Node<'a> {
        self.node(NodeValue::Text(text.into()))
    }

    pub fn code(&self, literal: String, language: &str) -> Node<'a> {
        let mut code = NodeCodeBlock::default();
        (code.literal, code.info) = (literal, language.into());
        self.node(NodeValue::CodeBlock(code.into()))
    }

    /// Puts a node's children in its place, between two others.
    pub fn unwrap(&self, node: Node<'a>, [before, after]: [Node<'a>; 2]) {
        node.insert_before(before);
        while let Some(child) = node.first_child() {
            node.insert_before(child);
        }
        node.insert_before(after);
        node.detach();
    }
}
