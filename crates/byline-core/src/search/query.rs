//! What a query asks for.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use byline_types::Timestamp;
use byline_types::id::{PrincipalId, ThreadId};
use byline_types::invalid::{Invalid, Quoted};
use jiff::civil::Date;
use unicode_normalization::UnicodeNormalization;

use super::words::{Word, stands_alone, words};

/// The index is asked for this many of a query's words, and its hits are read for the rest.
const INDEXED_TERMS: usize = 16;
/// A shorter word of a query must match a whole word. A Korean syllable counts as two letters.
const PREFIX_CHARS: usize = 3;
/// Words that must stand together beyond this many only have to occur.
const PHRASE_WORDS: usize = 32;
const PHRASES: usize = 16;
const QUOTES: [char; 4] = ['"', '“', '”', '„'];

/// Who wrote something, or where. It is indexed as a word that no text can hold.
#[derive(Clone, Copy)]
pub enum Facet {
    By(PrincipalId),
    In(ThreadId),
}

impl Facet {
    pub fn word(self) -> String {
        let id = match self {
            Self::By(id) => id.to_string(),
            Self::In(id) => id.to_string(),
        };
        format!("§{}", id.replace('_', ""))
    }
}

/// A word that a result must hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    word: String,
    is_prefix: bool,
    /// What must lie between it and the word before, if that matters.
    gap: Option<String>,
}

impl From<Facet> for Term {
    fn from(facet: Facet) -> Self {
        Self { word: facet.word(), is_prefix: false, gap: None }
    }
}

impl Term {
    pub fn word(&self) -> &str {
        &self.word
    }

    /// Whether it also matches the words that begin with it.
    pub fn is_prefix(&self) -> bool {
        self.is_prefix
    }

    fn matches(&self, word: &str) -> bool {
        if self.is_prefix { word.starts_with(&self.word) } else { word == self.word }
    }
}

/// Words in a row: those in quotes, or those typed with no space between them.
#[derive(Clone, Debug, PartialEq)]
struct Phrase(Vec<Term>);

impl Phrase {
    fn new(text: &str, is_quoted: bool) -> Self {
        let all: Vec<_> = words(text).collect();
        let is_number = |word: &Word<'_>| word.folded.ends_with(|c: char| c.is_ascii_digit());
        let term = |(index, word): (usize, &Word<'_>)| {
            let gap = index.checked_sub(1).map(|before| &all[before]).and_then(|before| {
                let gap = &text[before.end..word.start];
                let are_joined =
                    [before, word].iter().all(|one| one.folded.starts_with(stands_alone));
                let are_digits = is_number(before) && is_number(word) && !gap.contains(' ');
                ((are_joined && gap.is_empty()) || are_digits).then(|| gap.nfkc().collect())
            });
            let letters = word.folded.chars().map(|c| if matches!(c, '가'..='힣') { 2 } else { 1 });
            let is_prefix = !is_quoted
                && index + 1 == all.len()
                && gap.is_none()
                && !word.folded.starts_with(stands_alone)
                && letters.sum::<usize>() >= PREFIX_CHARS;
            Term { word: word.folded.to_string(), is_prefix, gap }
        };
        Self(all.iter().enumerate().map(term).collect())
    }

    /// Where it first occurs.
    fn find(&self, text: &str) -> Option<usize> {
        let terms = &self.0[..self.0.len().min(PHRASE_WORDS)];
        let mut row = VecDeque::with_capacity(terms.len());
        words(text).find_map(|word| {
            if row.len() == terms.len() {
                row.pop_front();
            }
            row.push_back(word);
            let fits = |(index, term): (usize, &Term)| {
                let word: &Word<'_> = &row[index];
                let is_spaced =
                    |gap: &String| text[row[index - 1].end..word.start].nfkc().eq(gap.chars());
                let as_number = word.last_number().filter(|_| index == 0);
                (term.matches(&word.folded) || as_number.is_some_and(|number| term.matches(number)))
                    && term.gap.as_ref().is_none_or(is_spaced)
            };
            (row.len() == terms.len() && terms.iter().enumerate().all(fits)).then(|| row[0].start)
        })
    }
}

/// Any text is a query. Its words count, and so do `from:`, `in:`, `before:`, `after:` and `on:`.
#[derive(Clone, Debug, Default)]
pub struct Query {
    phrases: Vec<Phrase>,
    /// A member's name, without its `@`.
    pub from: Option<String>,
    /// A thread's title, without its `#`.
    pub within: Option<String>,
    /// The first day, and the day after the last.
    pub(super) days: Range<Option<Date>>,
}

impl Query {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let (mut query, mut rest) = (Self::default(), text.trim_start());
        while !rest.is_empty() {
            let filter = ["from:", "in:", "before:", "after:", "on:"].into_iter().find(|filter| {
                let value = rest.strip_prefix(filter);
                value.is_some_and(|value| {
                    value.starts_with(|c: char| !c.is_whitespace() && c != ':')
                })
            });
            rest = &rest[filter.map_or(0, str::len)..];
            let quoted = rest.strip_prefix(QUOTES).and_then(|rest| rest.split_once(QUOTES));
            let (value, after) =
                quoted.or(rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
            match filter {
                Some("from:") => query.from = Some(value.trim_start_matches(['@', '＠']).into()),
                Some("in:") => query.within = Some(value.into()),
                Some(filter) => query.bound(filter, value)?,
                None => query.phrases.push(Phrase::new(value, quoted.is_some())),
            }
            rest = after.trim_start();
        }
        query.phrases.retain(|phrase| !phrase.0.is_empty());
        Ok(query)
    }

    fn bound(&mut self, filter: &str, value: &str) -> Result<(), Invalid> {
        let day: Date = value.parse().map_err(|_| {
            Invalid::input(format!(
                "{filter} takes a date such as 2026-03-31, not {}",
                Quoted(value)
            ))
        })?;
        let next = day.tomorrow().unwrap_or(day);
        match filter {
            "before:" => self.days.end = Some(day),
            "after:" => self.days.start = Some(next),
            _ => self.days = Some(day)..Some(next),
        }
        Ok(())
    }

    /// When its first day begins and its last ends, in a time zone or else in UTC.
    pub fn times(
        &self,
        zone: Option<&str>,
    ) -> Result<(Option<Timestamp>, Option<Timestamp>), Invalid> {
        let time = |day: Date| {
            let start = day.in_tz(zone.unwrap_or("UTC"));
            let start = start.map_err(|error| Invalid::input(format!("timeZone: {error}")))?;
            Ok(Timestamp::from_millis(start.timestamp().as_millisecond()))
        };
        Ok((self.days.start.map(time).transpose()?, self.days.end.map(time).transpose()?))
    }

    fn terms(&self) -> impl Iterator<Item = &Term> {
        self.phrases.iter().flat_map(|phrase| &phrase.0)
    }

    /// What the index is asked for.
    pub fn indexed(&self) -> Vec<Term> {
        self.terms().take(INDEXED_TERMS).cloned().collect()
    }

    /// Whether a text that the index has found is a result. The index knows no order of words.
    pub fn accepts(&self, text: &str) -> bool {
        let mut rest = self.terms().skip(INDEXED_TERMS).peekable();
        let mut known = BTreeSet::new();
        for word in rest.peek().is_some().then(|| words(text)).into_iter().flatten() {
            known.extend(word.last_number().map(String::from));
            known.insert(word.folded.into_owned());
        }
        let has = |term: &Term| {
            known.range(term.word.clone()..).next().is_some_and(|word| term.matches(word))
        };
        let mut rows = self.phrases.iter().filter(|phrase| phrase.0.len() > 1).take(PHRASES);
        rest.all(has) && rows.all(|phrase| phrase.find(text).is_some())
    }

    /// Where a text first has one of the first few things that are asked for.
    pub(super) fn first_match(&self, text: &str) -> Option<usize> {
        self.phrases.iter().take(3).find_map(|phrase| phrase.find(text))
    }
}
