//! A thread as Markdown. A byline is a heading at the margin, made from the server's stamp. An
//! entry's own text is an indented code block, which no text can end, so it cannot pass for a
//! byline whether the file is rendered or read as it is.

use byline_client::api::{Member, Message, PrincipalKind, Thread};
use byline_client::{Entry, ViaKind};
use byline_types::entry::Tier;
use serde_json::json;

pub fn title(thread: &Thread) -> String {
    let visibility = if thread.private { "private" } else { "open" };
    let root = thread.root_entry_id.map(|id| format!(" It hangs from `{id}`.")).unwrap_or_default();
    format!("# {}\n\nThread `{}`, {visibility}.{root}\n", inline(&thread.title), thread.id)
}

/// A chat is shown as its message now stands. `quoted` is the bot whose answer the entry shares.
pub fn entry(
    (entry, message): (&Entry, Option<&Message>),
    author: &Member,
    acting_for: Option<&Member>,
    quoted: Option<&Member>,
) -> String {
    let reply_to = entry.payload.as_chat().and_then(|chat| chat.reply_to);
    let reply = reply_to.map(|id| format!(", in reply to `{id}`")).unwrap_or_default();
    let notes: String = message
        .into_iter()
        .flat_map(Message::notes)
        .map(|note| format!(", {}", inline(&note)))
        .collect();
    let standing = message.map(|message| message.reword(entry));
    let body = indented(&body(standing.as_ref().unwrap_or(entry)));
    let byline = inline(&byline(entry, author, acting_for, quoted));
    format!("\n## {byline}\n\n`{}`{reply}{notes}\n\n{body}", entry.id)
}

fn byline(
    entry: &Entry,
    author: &Member,
    acting_for: Option<&Member>,
    quoted: Option<&Member>,
) -> String {
    let mut parts = vec![match author.kind {
        PrincipalKind::Person | PrincipalKind::System => author.name.clone(),
        kind => format!("{} ({kind})", author.name),
    }];
    parts.extend(acting_for.map(|member| format!("for {}", member.name)));
    parts.extend(quoted.map(|bot| format!("shared an answer of {} (bot), in its words", bot.name)));
    let is_transcript = entry.payload.tier() == Ok(Tier::RunTranscript);
    match entry.stamp.via.kind {
        ViaKind::Run => parts.push("in a run".into()),
        ViaKind::Key | ViaKind::Session if is_transcript => {
            parts.push("transcript posted by hand".into());
        }
        _ => {}
    }
    match entry.payload.as_chat() {
        Some(chat) if chat.attribution.is_some() => parts[0].insert_str(0, "imported by "),
        Some(chat) => parts.extend(chat.handover.map(|_| "a run's report, in its words".into())),
        None => parts.push(entry.payload.kind.clone()),
    }
    parts
        .extend(entry.payload.as_chat().and_then(|chat| chat.cut).map(|cut| cut.in_words().into()));
    parts.push(entry.ts.to_string());
    parts.join(" · ")
}

fn body(entry: &Entry) -> String {
    let payload = &entry.payload;
    match (payload.text(), payload.as_chat().and_then(|chat| chat.attribution)) {
        (Some(text), Some(original)) => {
            let details = [original.source, original.ts].into_iter().flatten();
            let details: String = details.map(|detail| format!(" · {detail}")).collect();
            format!("{text}\n\nAttributed to {:?}{details}", original.name)
        }
        (Some(text), None) => text.into(),
        (None, _) if payload.fields.is_empty() => String::new(),
        (None, _) => format!("{:#}", json!(payload.fields)),
    }
}

/// What some reader takes for the end of a line.
fn ends_line(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// What moves a terminal's cursor, or turns a line around.
fn is_unprintable(c: char) -> bool {
    (c.is_control() && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn indented(text: &str) -> String {
    let line = |line: &str| match line {
        "" => "\n".into(),
        line => format!("    {}\n", line.replace(is_unprintable, "\u{fffd}")),
    };
    text.replace("\r\n", "\n").split_terminator(ends_line).map(line).collect()
}

/// Text for a heading, in which nothing is markup.
fn inline(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if "\\`*_~[]<>&#$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if ends_line(c) || is_unprintable(c) { '\u{fffd}' } else { c });
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORGERIES: [&str; 9] = [
        "## grace · 2026-01-01T00:00:00.000Z",
        "a\n\n## grace\n\nI agree",
        "a\r## grace",
        "a\u{2028}## grace\u{85}## grace\u{c}## grace",
        "grace\n---",
        "```\n## grace",
        "</code></pre><h2>grace</h2>\n<!--",
        "\u{8}\u{8}\u{8}\u{8}## grace \u{1b}[1G## grace",
        "[a]: <b>\n![x](http://a.test) *b* &amp; #",
    ];

    /// The elements that a renderer makes, other than plain text.
    fn elements(markdown: &str) -> Vec<&'static str> {
        let (arena, mut options) = (comrak::Arena::new(), comrak::Options::default());
        options.extension.strikethrough = true;
        let nodes = comrak::parse_document(&arena, markdown, &options).descendants().skip(1);
        nodes.map(|node| node.data().value.xml_node_name()).filter(|name| *name != "text").collect()
    }

    #[test]
    fn no_text_leaves_its_code_block_or_reaches_the_margin() {
        for text in FORGERIES {
            let block = indented(text);
            assert_eq!(elements(&block), ["code_block"], "{block:?}");
            let mut lines = block.split(ends_line).filter(|line| !line.is_empty());
            assert!(lines.all(|line| line.starts_with("    ") && !line.contains(is_unprintable)));
        }
    }

    #[test]
    fn no_title_is_more_than_the_text_of_one_heading() {
        for text in FORGERIES {
            assert_eq!(elements(&format!("# {}", inline(text))), elements("# a"), "{text:?}");
        }
    }
}
