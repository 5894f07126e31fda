//! The words of a text. Both databases index these, so both find the same things.

use std::borrow::Cow;
use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const WORD_CHARS: usize = 48;
/// The index is asked for this many of a query's words, and its hits are read for the rest.
pub const INDEXED_TERMS: usize = 16;
/// A shorter word of a query must match a whole word.
const PREFIX_CHARS: usize = 3;
const SNIPPET_BEFORE: usize = 60;
const SNIPPET_BYTES: usize = 240;

/// Scripts that are written without spaces. Each of their characters is a word.
pub(crate) fn stands_alone(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

/// Each word with where it starts, in lower case and without accents.
fn words(text: &str) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = chars.find(|(_, c)| c.is_alphanumeric())?;
        let goes_on = |(_, c): &(usize, char)| {
            !stands_alone(first)
                && !stands_alone(*c)
                && (c.is_alphanumeric() || is_combining_mark(*c))
        };
        let end = std::iter::from_fn(|| chars.next_if(goes_on)).last().unwrap_or((start, first));
        Some((start, fold(&text[start..end.0 + end.1.len_utf8()])))
    })
    .filter(|(_, word)| !word.is_empty())
}

fn fold(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        let word = &word[..word.len().min(WORD_CHARS)];
        let has_capitals = word.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capitals { word.to_ascii_lowercase().into() } else { word.into() };
    }
    let letters = word.nfkd().flat_map(char::to_lowercase);
    letters.filter(|c| c.is_alphanumeric() && !is_combining_mark(*c)).take(WORD_CHARS).collect()
}

/// The distinct words to index, between spaces. Each is only letters and digits, so none needs escaping.
pub fn vocabulary(text: &str) -> String {
    // A long text's repeats are dropped as they come, so that they are never held together.
    let (mut distinct, mut tidy_at) = (Vec::new(), 1 << 16);
    let tidy = |words: &mut Vec<Cow<'_, str>>| {
        words.sort_unstable();
        words.dedup();
    };
    for (_, word) in words(text) {
        distinct.push(word);
        if distinct.len() == tidy_at {
            tidy(&mut distinct);
            tidy_at = tidy_at.max(2 * distinct.len());
        }
    }
    tidy(&mut distinct);
    distinct.join(" ")
}

/// A word that a result must hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    word: String,
}

impl Term {
    pub fn word(&self) -> &str {
        &self.word
    }

    /// Whether it also matches the words that begin with it.
    pub fn is_prefix(&self) -> bool {
        self.word.chars().count() >= PREFIX_CHARS
    }

    fn matches(&self, word: &str) -> bool {
        if self.is_prefix() { word.starts_with(&self.word) } else { word == self.word }
    }
}

/// Any text is a query: its words count, and nothing else in it means anything.
pub fn terms(query: &str) -> Vec<Term> {
    words(query).map(|(_, word)| Term { word: word.into() }).collect()
}

pub fn has_all(text: &str, terms: &[Term]) -> bool {
    let known: BTreeSet<_> = words(text).map(|(_, word)| word).collect();
    let first_from = |term: &Term| known.range(Cow::Owned(term.word.clone())..).next();
    terms.iter().all(|term| first_from(term).is_some_and(|word| term.matches(word)))
}

/// The text around the first match, on one line.
pub fn snippet(text: &str, terms: &[Term]) -> String {
    let found = words(text).find(|(_, word)| terms.iter().any(|term| term.matches(word)));
    let start =
        text.floor_char_boundary(found.map_or(0, |(at, _)| at.saturating_sub(SNIPPET_BEFORE)));
    let end = text.floor_char_boundary(start + SNIPPET_BYTES);
    let mark = |cut: bool| if cut { "…" } else { "" };
    let line = text[start..end].split_whitespace().collect::<Vec<_>>().join(" ");
    format!("{}{line}{}", mark(start > 0), mark(end < text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_ignore_case_accents_and_punctuation() {
        assert_eq!(vocabulary("Café, CAFE\u{301} cafe; \"a\" OR b* 東京x"), "a b cafe or x 京 東");
        assert_eq!(terms("\"'*:()- ½"), [Term { word: "12".into() }]);
    }

    #[test]
    fn a_snippet_shows_the_first_match() {
        let text = format!("{} the Deployment\nfailed {}", "é".repeat(100), "x".repeat(300));
        let snippet = snippet(&text, &terms("deploy"));
        assert!(
            snippet.starts_with('…')
                && snippet.contains("the Deployment failed")
                && snippet.ends_with('…')
        );
    }
}
