use std::fmt;

use byline_types::api::TextStyle::{self, Chat, Document};
use proptest::prelude::*;

use super::parsing::MOST_MARKS;
use super::{Targets, mentions, to_html, to_plain};

const MEMBERS: [&str; 4] = ["aide", "田中", "田中太郎", "first"];

struct Known;

impl Targets for Known {
    type Error = fmt::Error;

    fn has_name(&mut self, name: &str) -> Result<bool, fmt::Error> {
        Ok(MEMBERS.contains(&name))
    }

    fn page_of(&mut self, link: &str) -> Result<Option<String>, fmt::Error> {
        Ok(link.contains("Paging").then(|| "/paging".into()))
    }
}

fn html(text: &str, style: TextStyle) -> String {
    let html = to_html(text, style, &mut Known).unwrap();
    html.replace(" rel=\"noopener noreferrer\"", "").trim_end().into()
}

fn mentioned(text: &str) -> Vec<&'static str> {
    let look_up = |name: &str| Ok::<_, ()>(MEMBERS.into_iter().find(|member| *member == name));
    let found = mentions(text);
    found.iter().filter_map(|one| one.resolve(look_up).unwrap()).map(|(name, _)| name).collect()
}

#[test]
fn markup_stays_text_and_nothing_is_loaded() {
    let cases = [
        ("**a** <b>b</b>", "<p><strong>a</strong> &lt;b&gt;b&lt;/b&gt;</p>"),
        ("<script>x</script>", "<p>&lt;script&gt;x&lt;/script&gt;</p>"),
        ("![x](https://a.example/a.png)", "<p><a href=\"https://a.example/a.png\">x</a></p>"),
        (
            "[x](https://a.example/?a=\"&b)",
            "<p><a href=\"https://a.example/?a=%22&amp;b\">x</a></p>",
        ),
        ("```js\n1\n```", "<pre><code class=\"language-js\">1\n</code></pre>"),
        ("- [x] a", "<ul>\n<li>☑ a</li>\n</ul>"),
    ];
    for (text, expected) in cases {
        assert_eq!([html(text, Chat), html(text, Document)], [expected; 2]);
    }
    for target in ["javascript:alert(1)", "//a.example", "/\\a.example", "data:text/html,a"] {
        assert_eq!(html(&format!("[x]({target})"), Document), "<p><a>x</a></p>");
    }
}

#[test]
fn a_link_is_exactly_its_address() {
    let cases = [
        ("(see ", "https://wiki.example/Mutex_(computing)", ")"),
        ("", "https://git.example/pkg/__init__.py", "."),
        ("见", "https://a.example/x", "，然后"),
        ("(", "https://a.example/x", "。然后)"),
        ("", "http://localhost:8080/a*b*c", "?"),
        ("", "www.example.com", ", and"),
        ("见", "www.example.com", "。"),
    ];
    for (before, address, after) in cases {
        let scheme = if address.starts_with("www.") { "http://" } else { "" };
        let expected = format!("<p>{before}<a href=\"{scheme}{address}\">{address}</a>{after}</p>");
        let text = format!("{before}{address}{after}");
        assert_eq!([html(&text, Chat), html(&text, Document)], [expected.as_str(); 2]);
    }
    assert!(
        html("https://a.example/?a=1&b=2", Chat).contains("\"https://a.example/?a=1&amp;b=2\"")
    );
    assert!(html("[a](https://a.example/一，二)", Chat).contains("%EF%BC%8C%E4%BA%8C\">a</a>"));
}

#[test]
fn in_a_message_no_typed_text_vanishes() {
    let texts = [
        "[1]: https://example.com",
        "2*3*4 and (a+b)*c*d, x**2 + y**2",
        "src/*.py,lib/*.js",
        "__init__.py and 5~6~7",
        "3. a\n7. b",
        "42.",
        "-",
        "\\\\files\\team\\_old and _new",
        "C:\\*.txt ¯\\_(ツ)_/¯ \\d+\\.\\d",
        "make \\\ninstall",
        "- retries = 3\n+ retries = 5",
        "# of seats",
        "total\n=====",
        "handlers[i](event) &amp; &#35;",
        "<div>\n<!-- a -->",
        ">5 ms",
        "価格*2*3 and é*a*b",
        "[x](foo \"t\")",
        "| a | b |\n|---|---|\n| 1 | 2 | 3 |",
    ];
    for text in texts {
        assert_eq!(to_plain(text, Chat).trim(), text.replace('\n', " "));
    }
    let code = "<pre><code>SELECT id\nFROM users;\n</code></pre>";
    for ending in ["", "```", "\n```"] {
        assert_eq!(html(&format!("```SELECT id\nFROM users;{ending}"), Chat), code);
    }
    let followed = html("```hello\n> a & \\b```\nafter", Chat);
    assert_eq!(followed, "<pre><code>hello\n&gt; a &amp; \\b\n</code></pre>\n<p>after</p>");
}

#[test]
fn a_message_is_marked_up_as_people_mean_it() {
    let cases = [
        ("> ship today?\nNo.", "<blockquote>\n<p>ship today?</p>\n</blockquote>\n<p>No.</p>"),
        (">ship?", "<blockquote>\n<p>ship?</p>\n</blockquote>"),
        ("**注意：**先备份", "<p><strong>注意：</strong>先备份</p>"),
        ("(*a*) ***b*** ~~c~~", "<p>(<em>a</em>) <em><strong>b</strong></em> <del>c</del></p>"),
        ("\\*a\\* `a\\b&c<d`", "<p>*a* <code>a\\b&amp;c&lt;d</code></p>"),
        ("a\nb", "<p>a<br />\nb</p>"),
        ("# Plan", "<h1>Plan</h1>"),
        ("3. a\n4. b", "<ol start=\"3\">\n<li>a</li>\n<li>b</li>\n</ol>"),
        (":face_palm: :flag-de: `:tada:`", "<p>🤦 🇩🇪 <code>:tada:</code></p>"),
        (
            "＠Aide님 @nobody",
            "<p><span class=\"mention\" data-name=\"aide\">＠Aide</span>님 @nobody</p>",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(html(text, Chat), expected);
    }
}

#[test]
fn a_document_links_to_others_and_sets_its_front_matter_apart() {
    let links = "<p><a href=\"/paging\">a</a> <a href=\"/paging\">Paging</a> <a>Gone</a></p>";
    assert_eq!(html("[a](ops/Paging.md) [[Paging]] [[Gone]]", Document), links);
    let apart = "<details><summary>Front matter</summary>\n\
                 <pre><code class=\"language-yaml\">title: &lt;a&gt;</code></pre>\n</details>\n<p>b</p>";
    for ending in ["\n", "\r\n"] {
        assert_eq!(html(&"---\ntitle: <a>\n---\nb".replace('\n', ending), Document), apart);
    }
}

#[test]
fn what_is_too_deep_or_too_long_is_shown_as_it_was_typed() {
    let deep = html(&format!("*a*\n\n{}\n\n*b*", ">".repeat(10_000)), Document);
    assert!(deep.starts_with("<p><em>a</em></p>\n<pre><code>&gt;&gt;"));
    assert!(deep.ends_with("<p><em>b</em></p>"));
    let long = format!("@aide\n\n{}*end*", "-\n".repeat(MOST_MARKS));
    assert!(html(&long, Document).ends_with("-\n-\n*end*</code></pre>"));
    assert_eq!(mentioned(&long), ["aide"]);
}

#[test]
fn these_address_aide() {
    let texts = [
        "@Aide",
        "(@aide)",
        "@aide, hello",
        "Ask @aide.",
        "Well...@aide?",
        "**@aide**",
        "_@aide_",
        "＠aide",
        "＠ａｉｄｅ",
        "@aide's turn",
        "@aide님 확인",
        "请@aide帮忙",
        "> a quote\n@aide is that so?",
        "`code` @aide `more`",
        "```\ncode\n```\r\n@aide",
        "```\ncode```\n@aide",
        "<div>\n@aide",
        "https://example.com @aide",
        "https://example.com，@aide",
    ];
    for text in texts {
        assert_eq!(mentioned(text), ["aide"], "{text:?}");
    }
}

#[test]
fn a_name_without_a_space_after_it_is_the_longest_that_someone_has() {
    assert_eq!(mentioned("@田中さん、@田中太郎さん"), ["田中", "田中太郎"]);
}

#[test]
fn these_address_nobody() {
    let texts = [
        "jane@aide.com",
        "jane@aide",
        "@aide-dev",
        "@aide.com",
        "@aides",
        "`@aide`",
        "``a ` @aide``",
        "```\n@aide\n```",
        "```\nnever closed @aide",
        "text\n\n    @aide",
        "> @aide",
        ">@aide",
        "- > @aide said",
        "https://example.com/@aide",
        "example.com/?to=@aide",
        "[link](https://example.com/@aide)",
        "npm i @aide/core",
        "@aide@example.social",
        "\\@aide",
        "C:\\users\\@aide",
    ];
    for text in texts {
        assert_eq!(mentioned(text), [""; 0], "{text:?}");
    }
}

const CLUTTER: &str = "(```|https://a.b|www.|@aide|\\]\\(|1\\. |:x:|[@`<>\\\\/?.*_~|\\[\\]!&\" \r\n\ta1é请，🎉+-]|\\PC){0,40}";
const TAGS: &str = "p br hr a span em strong del code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 \
                    table thead tbody tr th td details summary";

proptest! {
    #![proptest_config(crate::seeded(2_000))]

    #[test]
    fn any_text_gives_only_known_tags_and_links_that_are_addresses(text in CLUTTER) {
        for page in [html(&text, Chat), html(&text, Document)] {
            for tag in page.split('<').skip(1) {
                let name = tag.trim_start_matches('/').split([' ', '>']).next().unwrap();
                prop_assert!(TAGS.split_whitespace().any(|known| known == name), "{}", page);
                let href = tag.strip_prefix("a href=\"").unwrap_or("#");
                prop_assert!(super::links::is_address(href) || href.starts_with('#'), "{}", page);
            }
        }
    }

    #[test]
    fn the_page_marks_exactly_those_who_are_mentioned(text in CLUTTER) {
        let marked = html(&text, Chat).matches("<span class=\"mention\"").count();
        prop_assert_eq!(marked, mentioned(&text).len());
    }

    #[test]
    fn nothing_in_a_later_paragraph_hides_a_mention(text in CLUTTER) {
        prop_assert_eq!(mentioned(&format!("@first\n\n{text}"))[0], "first");
    }

    #[test]
    fn nothing_in_a_fence_or_a_quote_is_a_mention(text in CLUTTER) {
        prop_assert_eq!(mentioned(&format!("~~~~~~\n{text}\n~~~~~~")), [""; 0]);
        let quoted = format!("> {}", text.replace('\r', "\n").replace('\n', "\n> "));
        prop_assert_eq!(mentioned(&quoted), [""; 0]);
    }
}
