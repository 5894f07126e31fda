//! Markdown as HTML that is safe to put in a page.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

/// Quotes, lists and emphasis nested deeper than this are shown as they were typed.
const DEEPEST: usize = 32;
/// So is a text with more line breaks and punctuation than this, each of which the parser may keep
/// a few nodes for.
const MOST_MARKS: usize = 1_000_000;
/// And so is one list, table or other block with more parts than this, which the sanitizer builds a tree of.
const MOST_IN_A_BLOCK: usize = 200_000;
/// Blocks are sanitized together until they have this much HTML.
const SANITIZED_AT_ONCE: usize = 64 * 1024;

static SANITIZER: LazyLock<ammonia::Builder<'static>> = LazyLock::new(|| {
    let mut sanitizer = ammonia::Builder::default();
    sanitizer
        .rm_tags(["img"])
        .generic_attributes(HashSet::new())
        .tag_attributes(HashMap::from([
            ("a", HashSet::from(["href"])),
            ("code", HashSet::from(["class"])),
            ("ol", HashSet::from(["start"])),
        ]))
        .url_schemes(HashSet::from(["http", "https", "mailto"]));
    sanitizer
});

/// HTML in the source stays text. An image becomes a link: loading it would tell its host what a
/// bot had put in the address.
pub fn to_html(text: &str) -> String {
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let is_mark =
        |byte: &u8| *byte == b'\n' || (byte.is_ascii_punctuation() && !b".,;?/".contains(byte));
    if text.bytes().filter(is_mark).count() > MOST_MARKS {
        return as_typed(text);
    }
    let mut events = Parser::new_ext(text, options).into_offset_iter().peekable();
    let (mut page, mut raw) = (String::new(), String::new());
    while let Some(source) = events.peek().map(|(_, source)| source.clone()) {
        let (mut block, mut depth, mut is_too_long) = (Vec::new(), 0, false);
        for (event, _) in events.by_ref() {
            match event {
                Event::Start(_) if depth == DEEPEST => return as_typed(text),
                Event::Start(_) => depth += 1,
                Event::End(_) => depth -= 1,
                _ => {}
            }
            is_too_long |= block.len() == MOST_IN_A_BLOCK;
            block.extend((!is_too_long).then(|| tame(event)));
            if depth == 0 {
                break;
            }
        }
        match is_too_long {
            true => raw.push_str(&as_typed(&text[source])),
            false => html::push_html(&mut raw, block.into_iter()),
        }
        if raw.len() >= SANITIZED_AT_ONCE || events.peek().is_none() {
            page.push_str(&SANITIZER.clean(&std::mem::take(&mut raw)).to_string());
        }
    }
    page
}

fn as_typed(text: &str) -> String {
    let mut page = String::from("<pre>");
    html::push_html(&mut page, [Event::Text(text.into())].into_iter());
    page + "</pre>"
}

fn tame(event: Event<'_>) -> Event<'_> {
    match event {
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            Event::Start(Tag::Link { link_type, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        // The language becomes a class, so it is kept to one word.
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
            let language: String = info.chars().take_while(char::is_ascii_alphanumeric).collect();
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language.into())))
        }
        Event::TaskListMarker(done) => Event::Text(if done { "☑ " } else { "☐ " }.into()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_stays_text_and_nothing_is_loaded() {
        let link = |inside: &str| format!("<p><a {inside}rel=\"noopener noreferrer\">x</a></p>\n");
        let cases = [
            ("**a** <b>b</b>", "<p><strong>a</strong> &lt;b&gt;b&lt;/b&gt;</p>\n".into()),
            ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>\n".into()),
            ("![x](https://example.com/a.png)", link("href=\"https://example.com/a.png\" ")),
            ("[x](javascript:alert(1))", link("")),
            ("```js\tbyline\n1\n```", "<pre><code class=\"language-js\">1\n</code></pre>\n".into()),
        ];
        for (markdown, expected) in cases {
            assert_eq!(to_html(markdown), expected);
        }
        assert!(to_html(&">".repeat(10_000)).starts_with("<pre>&gt;"));
    }

    #[test]
    fn what_has_too_many_parts_is_shown_as_it_was_typed() {
        let page = to_html(&format!("# Title\n\n{}\n*end*", "- <\n".repeat(MOST_IN_A_BLOCK / 2)));
        assert!(page.starts_with("<h1>Title</h1>\n<pre>- &lt;\n- &lt;\n"));
        assert!(page.ends_with("<p><em>end</em></p>\n"));
        assert!(to_html(&"-\n".repeat(MOST_MARKS)).starts_with("<pre>-\n-\n"));
    }
}
