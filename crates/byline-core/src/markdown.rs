//! Markdown as HTML that is safe to put in a page.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

/// Quotes, lists and emphasis nested deeper than this are shown as they were typed.
const DEEPEST: usize = 32;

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
    let (mut depth, mut deepest) = (0usize, 0);
    let events = Parser::new_ext(text, options).inspect(|event| match event {
        Event::Start(_) => (depth, deepest) = (depth + 1, deepest.max(depth + 1)),
        Event::End(_) => depth = depth.saturating_sub(1),
        _ => {}
    });
    let mut page = String::new();
    html::push_html(&mut page, events.map(tame));
    if deepest > DEEPEST {
        return format!("<pre>{}</pre>", ammonia::clean_text(text));
    }
    SANITIZER.clean(&page).to_string()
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
}
