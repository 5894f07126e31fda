//! Finds the names that a message addresses.

use std::collections::HashSet;
use std::ops::Range;

use byline_types::limits;
use pulldown_cmark::{Event, Parser, Tag};

use crate::name;
use crate::search::stands_alone;

/// The names after an `@`, folded, once each and in order. An `@` in code, a quote, an address or
/// a package's name addresses nobody.
pub fn mentions(text: &str) -> Vec<String> {
    if !text.contains('@') {
        return Vec::new();
    }
    let mut code = code_spans(text).into_iter().peekable();
    let (mut names, mut seen, mut at) = (Vec::new(), HashSet::new(), 0);
    for line in text.split_inclusive('\n') {
        // Markdown would carry a quote on into the next line, where people mean their own words.
        let is_quote = line.trim_start().starts_with('>');
        for word in line.split_inclusive(char::is_whitespace) {
            for (sign, _) in word[..address_start(word)].match_indices('@').filter(|_| !is_quote) {
                while code.next_if(|span| span.end <= at + sign).is_some() {}
                let in_code = code.peek().is_some_and(|span| span.contains(&(at + sign)));
                let name = name_after(&word[..sign], &word[sign + 1..]).filter(|_| !in_code);
                names.extend(name.filter(|name| seen.insert(name.clone())));
            }
            at += word.len();
        }
    }
    names
}

fn code_spans(text: &str) -> Vec<Range<usize>> {
    let is_code =
        |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
    Parser::new(text)
        .into_offset_iter()
        .filter(|(event, _)| is_code(event))
        .map(|(_, span)| span)
        .collect()
}

/// Where a word turns into a web address or a path, or its end if it does not.
fn address_start(word: &str) -> usize {
    let after_dot = word.find('.').and_then(|dot| Some(dot + word[dot..].find(['/', '?'])?));
    word.find(":/").into_iter().chain(after_dot).min().unwrap_or(word.len())
}

fn name_after(before: &str, after: &str) -> Option<String> {
    let joins =
        |c: char| (c.is_alphanumeric() && !stands_alone(c)) || matches!(c, '_' | '\\' | '@');
    if before.ends_with(joins) {
        return None;
    }
    // In a script without spaces, a Latin name ends where the sentence goes on.
    let is_latin = after.starts_with(|c: char| c.is_ascii());
    let in_name = |c: &char| name::is_name_char(*c) && !(is_latin && stands_alone(*c));
    let length: usize =
        after.chars().take(2 * limits::NAME_CHARS).take_while(in_name).map(char::len_utf8).sum();
    let (name, rest) = after.split_at(length);
    let goes_on = rest.starts_with('@')
        || rest.strip_prefix('/').is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let name = name.trim_end_matches(['.', '-']);
    (!goes_on && !name.is_empty()).then(|| name::fold(name))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn these_address_scribe_once() {
        let texts = [
            "@Scribe",
            "(@scribe)",
            "@scribe, hello",
            "Ask @scribe.",
            "Well...@scribe?",
            "**@scribe** and @SCRIBE",
            "@scribe's turn",
            "> a quote\n@scribe is that so?",
            "`code` @scribe `more`",
            "```\ncode\n```\r\n@scribe",
            "https://example.com @scribe",
            "请@scribe帮忙",
        ];
        for text in texts {
            assert_eq!(mentions(text), ["scribe"], "{text:?}");
        }
    }

    #[test]
    fn these_do_not_address_scribe() {
        let texts = [
            "jane@scribe.com",
            "jane@scribe",
            "@scribe-dev",
            "@scribe.com",
            "@scribes",
            "`@scribe`",
            "``a ` @scribe``",
            "```\n@scribe\n```",
            "```\nnever closed @scribe",
            "text\n\n    @scribe",
            "> @scribe",
            "https://example.com/@scribe",
            "example.com/?to=@scribe",
            "[link](https://example.com/@scribe)",
            "npm i @scribe/core",
            "@scribe@example.social",
            "\\@scribe",
        ];
        for text in texts {
            assert!(!mentions(text).contains(&"scribe".into()), "{text:?}");
        }
    }

    const CLUTTER: &str = "(```|https:/|@scribe|[@`>\\\\/?.*_ \r\n\ta1é请🎉-]|\\PC){0,40}";

    proptest! {
        #![proptest_config(crate::seeded(2_000))]

        #[test]
        fn any_text_gives_distinct_names_and_no_more_than_its_signs(text in CLUTTER) {
            let names = mentions(&text);
            prop_assert!(names.len() <= text.matches('@').count());
            prop_assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
        }

        #[test]
        fn nothing_in_a_later_paragraph_hides_a_mention(text in CLUTTER) {
            let names = mentions(&format!("@first\n\n{text}"));
            prop_assert_eq!(names.first().map(String::as_str), Some("first"));
        }

        #[test]
        fn nothing_in_a_fence_or_a_quote_is_a_mention(text in CLUTTER) {
            prop_assert_eq!(mentions(&format!("~~~~~~\n{text}\n~~~~~~")), [""; 0]);
            prop_assert_eq!(mentions(&format!("> {}", text.replace('\n', "\n> "))), [""; 0]);
        }
    }
}
