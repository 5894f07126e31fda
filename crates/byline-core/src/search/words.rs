//! Splits a text into words, each in the one spelling that is indexed.

use std::borrow::Cow;

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const WORD_CHARS: usize = 48;

/// Scripts that are written without spaces. Each of their characters is a word.
pub(crate) fn stands_alone(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
        || matches!(c, '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{3ffff}')
}

/// Half-width kana have their voicing marks as letters.
fn is_mark(c: char) -> bool {
    !c.is_ascii() && (is_combining_mark(c) || matches!(c, '\u{ff9e}' | '\u{ff9f}'))
}

/// Accents, Hebrew's and Arabic's vowel signs, and variation selectors. Any other mark makes
/// another word: `パス` is not `バス`.
fn is_optional(mark: char) -> bool {
    matches!(mark, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{670}')
        || matches!(mark, '\u{fe00}'..='\u{fe0f}' | '\u{20e3}' | '\u{e0100}'..='\u{e01ef}')
}

pub(super) struct Word<'a> {
    pub start: usize,
    pub end: usize,
    pub folded: Cow<'a, str>,
}

impl Word<'_> {
    /// The number that ends a word such as `v1` or `INC4521`, which is found by itself too.
    pub fn last_number(&self) -> Option<&str> {
        let letters = self.folded.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_labelled = !letters.is_empty() && letters.chars().all(char::is_alphabetic);
        Some(&self.folded[letters.len()..]).filter(|number| is_labelled && !number.is_empty())
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut chars = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = chars.find(|(_, c)| c.is_alphanumeric())?;
        let goes_on = |(_, c): &(usize, char)| {
            is_mark(*c) || (!stands_alone(first) && !stands_alone(*c) && c.is_alphanumeric())
        };
        let last = std::iter::from_fn(|| chars.next_if(goes_on)).last().unwrap_or((start, first));
        let end = last.0 + last.1.len_utf8();
        Some(Word { start, end, folded: fold(&text[start..end]) })
    })
    .filter(|word| !word.folded.is_empty())
}

fn fold(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        let word = &word[..word.len().min(WORD_CHARS)];
        let has_capitals = word.bytes().any(|byte| byte.is_ascii_uppercase());
        return if has_capitals { word.to_ascii_lowercase().into() } else { word.into() };
    }
    let mut plain = String::new();
    for c in word.chars().take(4 * WORD_CHARS).nfkd().default_case_fold().nfkd() {
        match c {
            // Letters with a stroke, and ligatures, which Unicode does not take apart.
            'ł' => plain.push('l'),
            'ø' => plain.push('o'),
            'đ' | 'ð' => plain.push('d'),
            'ħ' => plain.push('h'),
            'ı' => plain.push('i'),
            'æ' => plain += "ae",
            'œ' => plain += "oe",
            'þ' => plain += "th",
            // `й` is a letter of its own.
            '\u{306}' if plain.ends_with('и') => plain.push(c),
            _ if is_mark(c) && is_optional(c) => {}
            _ => plain.extend((c.is_alphanumeric() || is_mark(c)).then_some(c)),
        }
    }
    plain.nfc().take(WORD_CHARS).collect()
}

/// The distinct words to index, between spaces. None holds ASCII punctuation, so none needs escaping.
pub fn vocabulary(text: &str) -> String {
    // A long text's repeats are dropped as they come, so that they are never held together.
    let (mut distinct, mut tidy_at) = (Vec::new(), 1 << 16);
    let tidy = |words: &mut Vec<Cow<'_, str>>| {
        words.sort_unstable();
        words.dedup();
    };
    for word in words(text) {
        distinct.extend(word.last_number().map(|number| Cow::Owned(number.into())));
        distinct.push(word.folded);
        if distinct.len() >= tidy_at {
            tidy(&mut distinct);
            tidy_at = tidy_at.max(2 * distinct.len());
        }
    }
    tidy(&mut distinct);
    distinct.join(" ")
}
