//! In a message, what Markdown would swallow is put back: nothing that was typed vanishes.

use comrak::Node;
use comrak::nodes::{ListDelimType, ListType, NodeCodeBlock, NodeLink, NodeValue};

use super::links::is_address;
use super::tree::Tree;

/// Any other word after a fence is the code's first line.
const LANGUAGES: &str = "\
    bash bat c c# c++ cedar cel clojure cmake console cpp cs csharp css csv dart diff docker \
    dockerfile elixir erlang go golang graphql groovy haskell hcl html http ini java javascript \
    jinja js json json5 jsonc jsonl jsx julia kotlin kt latex log lua makefile markdown matlab md \
    mermaid nginx nix objc ocaml patch perl php plain plaintext powershell proto protobuf ps1 py \
    python r rb regex rs ruby rust scala scss sh shell sql svelte swift terraform tex text tf toml \
    ts tsx txt typescript vue xml yaml yml zig zsh";

pub fn keep_typed<'a>(tree: &Tree<'a>, node: Node<'a>, lines: &[&str]) {
    let value = node.data().value.clone();
    let around =
        |before: String, after: String| tree.unwrap(node, [tree.text(before), tree.text(after)]);
    match value {
        NodeValue::Emph(_) | NodeValue::Strong(_) | NodeValue::Strikethrough(_) => {
            if let Some(marks) = typed_marks(node, lines) {
                around(marks.clone(), marks);
            }
        }
        NodeValue::Link(link) if !is_address(&link.url) && !is_autolink(node, &link.url) => {
            around("[".into(), format!("]({}{})", link.url, title(&link)));
        }
        NodeValue::Image(link) if !is_address(&link.url) => {
            around("![".into(), format!("]({}{})", link.url, title(&link)));
        }
        NodeValue::Link(link) | NodeValue::Image(link) if !link.title.is_empty() => {
            node.insert_after(tree.text(title(&link)));
        }
        NodeValue::Table(table) => spell_if_ragged(tree, node, lines, table.num_columns),
        NodeValue::List(list) if !is_in_order(node, list.list_type) => spell_markers(tree, node),
        NodeValue::CodeBlock(mut code) if !names_language(&code) => {
            code.literal = format!("{}\n{}", std::mem::take(&mut code.info), code.literal);
            node.data_mut().value = NodeValue::CodeBlock(code);
        }
        _ => {}
    }
}

fn title(link: &NodeLink) -> String {
    if link.title.is_empty() { String::new() } else { format!(" \"{}\"", link.title) }
}

/// A table drops the cells that its head has no column for.
fn spell_if_ragged<'a>(tree: &Tree<'a>, table: Node<'a>, lines: &[&str], columns: usize) {
    let place = table.data().sourcepos;
    let lines = lines.get(place.start.line - 1..place.end.line).unwrap_or_default();
    let rows = lines.iter().map(|line| line.trim_start_matches(['>', ' ']).trim_end());
    let cells = |row: &str| row.replace("\\|", "").trim_matches('|').split('|').count();
    if rows.clone().any(|row| cells(row) > columns) {
        let paragraph = tree.node(NodeValue::Paragraph);
        for row in rows {
            paragraph.extend([tree.text(row.to_owned()), tree.node(NodeValue::SoftBreak)]);
        }
        paragraph.last_child().inspect(|last| last.detach());
        table.insert_before(paragraph);
        table.detach();
    }
}

fn is_autolink(node: Node<'_>, url: &str) -> bool {
    node.first_child().is_some_and(|child| child.data().value.text() == Some(url))
}

fn names_language(code: &NodeCodeBlock) -> bool {
    let is_known = || LANGUAGES.split(' ').any(|name| name.eq_ignore_ascii_case(&code.info));
    code.info.is_empty() || (!code.literal.is_empty() && is_known())
}

/// The marks around some emphasis, if they are text: in `2*3*4`, `a/*.py,b/*.js` and `__init__`.
fn typed_marks(node: Node<'_>, lines: &[&str]) -> Option<String> {
    let start = node.data().sourcepos.start;
    let line = lines.get(start.line.checked_sub(1)?)?;
    let (before, from) = line.split_at_checked(start.column.checked_sub(1)?)?;
    let mark = from.chars().next().filter(|c| "*_~".contains(*c))?;
    let count = match node.data().value {
        NodeValue::Strong(_) => 2,
        NodeValue::Strikethrough(_) if from.starts_with("~~") => 2,
        _ => 1,
    };
    // A script with no case may have no spaces either, so there emphasis can begin after a letter.
    let is_product = count == 1 && from[1..].starts_with(|c: char| c.is_ascii_digit());
    let joins = |c: char| {
        let has_case = c.is_lowercase() || c.is_uppercase();
        has_case || c.is_ascii_digit() || ")]/.=^".contains(c) || (is_product && c.is_alphabetic())
    };
    let is_text = before.trim_end_matches(mark).ends_with(joins) || from.starts_with("__");
    is_text.then(|| mark.to_string().repeat(count))
}

/// A list draws its own numbers, and shows nothing much for an empty item.
fn is_in_order(list: Node<'_>, sort: ListType) -> bool {
    let numbers: Vec<_> = list.children().filter_map(|item| marker(item).map(|(_, n)| n)).collect();
    list.children().all(|item| item.first_child().is_some())
        && (sort == ListType::Bullet || numbers.windows(2).all(|pair| pair[0] + 1 == pair[1]))
}

/// An item's marker as it was typed, and its number.
fn marker(item: Node<'_>) -> Option<(String, usize)> {
    let NodeValue::Item(item) = &item.data().value else { return None };
    let typed = match (item.list_type, item.delimiter) {
        (ListType::Bullet, _) => format!("{} ", char::from(item.bullet_char)),
        (ListType::Ordered, ListDelimType::Period) => format!("{}. ", item.start),
        (ListType::Ordered, ListDelimType::Paren) => format!("{}) ", item.start),
    };
    Some((typed, item.start))
}

fn spell_markers<'a>(tree: &Tree<'a>, list: Node<'a>) {
    let is_paragraph = |node: &Node<'_>| matches!(node.data().value, NodeValue::Paragraph);
    let mut open: Option<Node<'a>> = None;
    for item in list.children() {
        let paragraph = open.unwrap_or_else(|| tree.node(NodeValue::Paragraph));
        match open {
            Some(_) => paragraph.append(tree.node(NodeValue::SoftBreak)),
            None => list.insert_before(paragraph),
        }
        paragraph.append(tree.text(marker(item).map(|(typed, _)| typed).unwrap_or_default()));
        if let Some(first) = item.first_child().filter(is_paragraph) {
            paragraph.extend(first.children().collect::<Vec<_>>());
            first.detach();
        }
        open = item.first_child().is_none().then_some(paragraph);
        while let Some(block) = item.first_child() {
            list.insert_before(block);
        }
    }
    list.detach();
}
