//! Finds the names after an `@` in plain text.

use byline_types::limits;

use crate::name;
use crate::search::stands_alone;

const SIGNS: [char; 2] = ['@', '＠'];
/// Each of these addresses all who have joined a thread.
pub const HERE: [&str; 3] = ["here", "channel", "everyone"];

/// An `@` and what follows it.
#[derive(Debug)]
pub struct Mention {
    pub start: usize,
    /// Where words follow a name without a space, it may end in several places. The longest is first.
    spellings: Vec<Spelling>,
}

#[derive(Debug)]
pub struct Spelling {
    /// Folded.
    pub name: String,
    pub end: usize,
}

impl Mention {
    /// Whoever has the longest name that it can be read as.
    pub fn resolve<T, E>(
        &self,
        mut look_up: impl FnMut(&str) -> Result<Option<T>, E>,
    ) -> Result<Option<(T, &Spelling)>, E> {
        for spelling in &self.spellings {
            if let Some(found) = look_up(&spelling.name)? {
                return Ok(Some((found, spelling)));
            }
        }
        Ok(None)
    }
}

/// A quick look, which also works on JSON.
pub fn may_hold_one(text: &str) -> bool {
    text.contains(SIGNS[0]) || text.contains(SIGNS[1])
}

pub(crate) fn find(text: &str) -> Vec<Mention> {
    let (mut mentions, mut at) = (Vec::new(), 0);
    for word in text.split_inclusive([' ', '\t', '\n']) {
        for (sign, _) in word[..address_start(word)].match_indices(SIGNS) {
            let spellings = spellings(&text[..at + word.len()], at + sign);
            mentions
                .extend((!spellings.is_empty()).then_some(Mention { start: at + sign, spellings }));
        }
        at += word.len();
    }
    mentions
}

/// Where a word turns into a web address or a path, or its end if it does not.
fn address_start(word: &str) -> usize {
    let after_dot = word.find('.').and_then(|dot| Some(dot + word[dot..].find(['/', '?'])?));
    word.find(":/").into_iter().chain(after_dot).min().unwrap_or(word.len())
}

/// Chinese, Japanese and Thai go on without a space, and Korean adds its particles to a name.
fn may_follow_a_name(c: char) -> bool {
    stands_alone(c) || matches!(c, '가'..='힣')
}

fn spellings(text: &str, sign: usize) -> Vec<Spelling> {
    let joins = |c: char| {
        (c.is_alphanumeric() && !may_follow_a_name(c)) || matches!(c, '_' | '\\' | '\x0c' | '@')
    };
    let start = text.ceil_char_boundary(sign + 1);
    let in_name = |c: &char| name::is_name_char(*c) || c.is_alphanumeric();
    let chars = text[start..].chars().take(2 * limits::NAME_CHARS);
    let (run, rest) = text[start..].split_at(chars.take_while(in_name).map(char::len_utf8).sum());
    let goes_on = rest.starts_with('@')
        || rest
            .strip_prefix('/')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphanumeric()));
    if text[..sign].ends_with(joins) || (goes_on && !run.contains(may_follow_a_name)) {
        return Vec::new();
    }
    let breaks = run.rmatch_indices(may_follow_a_name).map(|(at, _)| at);
    let names =
        [run.len()].into_iter().chain(breaks).map(|end| run[..end].trim_end_matches(['.', '-']));
    let spelling = |typed: &str| Spelling { name: name::fold(typed), end: start + typed.len() };
    names.filter(|typed| !typed.is_empty()).map(spelling).collect()
}
