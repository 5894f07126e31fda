//! Hides secrets in text, whole or arriving in pieces.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde_json::Value;

pub const MASKED: &str = "[secret]";
pub const REDACTED: &str = "[redacted]";
const LONGEST_IN_A_TABLE: usize = 512;

/// A set of secrets to hide.
#[derive(Clone, Default)]
pub struct Mask {
    secrets: Vec<String>,
    finder: Option<AhoCorasick>,
    redacts: bool,
}

/// Building fails only past billions of states, far beyond the limits on secrets.
fn finder_of(texts: &[impl AsRef<[u8]>]) -> Option<AhoCorasick> {
    // For few texts the library builds a table, in time that grows with the square of one that
    // repeats itself. A deleted message is looked for whole, and may be a megabyte.
    let is_long = texts.iter().any(|text| text.as_ref().len() > LONGEST_IN_A_TABLE);
    let kind = is_long.then_some(AhoCorasickKind::ContiguousNFA);
    AhoCorasick::builder().kind(kind).build(texts).ok()
}

impl Mask {
    pub fn new(secrets: impl IntoIterator<Item = String>) -> Self {
        let secrets: Vec<_> = secrets.into_iter().filter(|secret| !secret.is_empty()).collect();
        let finder = (!secrets.is_empty()).then(|| finder_of(&secrets)).flatten();
        Self { secrets, finder, redacts: false }
    }

    /// Also hides each secret as it looks inside a JSON string.
    pub fn with_escaped(secrets: Vec<String>) -> Self {
        let escaped = secrets.iter().map(|secret| Value::from(secret.as_str()).to_string());
        let escaped: Vec<_> =
            escaped.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect();
        Self::new(secrets.into_iter().chain(escaped))
    }

    /// For texts that an admin has erased, which are marked as such.
    pub fn redacting(texts: Vec<String>) -> Self {
        Self { redacts: true, ..Self::with_escaped(texts) }
    }

    /// Also hides each line of a secret, for a text such as a patch that sets its lines apart.
    pub fn by_line(&self) -> Self {
        let lines = self
            .secrets
            .iter()
            .flat_map(|secret| secret.lines())
            .map(|line| line.trim().to_owned());
        Self::new(self.secrets.iter().cloned().chain(lines.filter(|line| line.len() > 3)))
    }

    /// Whether a file holds a secret, in UTF-8 or UTF-16 and with either line ending.
    pub fn finds_in_file(&self, bytes: &[u8]) -> bool {
        let texts =
            self.secrets.iter().flat_map(|secret| [secret.clone(), secret.replace('\n', "\r\n")]);
        let encoded = texts.flat_map(|text| {
            let wide = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
            [wide(u16::to_le_bytes), wide(u16::to_be_bytes), text.clone().into_bytes()]
        });
        finder_of(&encoded.collect::<Vec<Vec<u8>>>()).is_some_and(|finder| finder.is_match(bytes))
    }

    /// The same, and one more secret.
    pub fn with(&self, secret: String) -> Self {
        Self::new(self.secrets.iter().cloned().chain([secret]))
    }

    /// How many bytes the longest secret has.
    pub fn longest(&self) -> usize {
        self.secrets.iter().map(String::len).max().unwrap_or(0)
    }

    pub fn finds(&self, text: &str) -> bool {
        self.finder.as_ref().is_some_and(|finder| finder.is_match(text))
    }

    /// Masks each string in a value, the names of its fields too.
    pub fn apply_to_json(&self, value: &mut Value) {
        match value {
            Value::String(text) if self.finds(text) => *text = self.apply(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply_to_json(item)),
            Value::Object(fields) => {
                if fields.keys().any(|name| self.finds(name)) {
                    for (name, field) in std::mem::take(fields) {
                        // Two names may now read the same, and neither value is to be lost.
                        let mut name = self.apply(&name);
                        while fields.contains_key(&name) {
                            name += &format!(" {}", fields.len() + 1);
                        }
                        fields.insert(name, field);
                    }
                }
                fields.values_mut().for_each(|field| self.apply_to_json(field))
            }
            _ => {}
        }
    }

    pub fn apply(&self, text: &str) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut shown = 0;
        for (start, end) in self.spans(text) {
            masked.push_str(&text[shown..start]);
            masked.push_str(if self.redacts { REDACTED } else { MASKED });
            shown = end;
        }
        masked + &text[shown..]
    }

    /// Hides the end of a secret that began in `before`, which has been shown already.
    pub fn apply_to_rest(&self, before: &str, text: &str) -> Option<String> {
        let spans = self.spans(&format!("{before}{text}"));
        let (_, end) =
            spans.into_iter().find(|(start, end)| *start < before.len() && *end > before.len())?;
        Some(format!("{MASKED}{}", &text[end - before.len()..]))
    }

    /// Where the secrets are. Those that overlap are joined, so that no part of either shows.
    fn spans(&self, text: &str) -> Vec<(usize, usize)> {
        let mut spans: Vec<(usize, usize)> = Vec::new();
        for found in self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(text)) {
            let mut start = found.start();
            while let Some((earlier, _)) = spans.pop_if(|(_, end)| *end > start) {
                start = start.min(earlier);
            }
            spans.push((start, found.end()));
        }
        spans
    }

    /// Where the end of `text` could be the beginning of a secret.
    fn undecided_from(&self, text: &str) -> usize {
        let mut starts = (text.len().saturating_sub(self.longest())..text.len())
            .filter(|at| text.is_char_boundary(*at));
        let begins_one = |tail: &str| {
            self.secrets.iter().any(|secret| secret.len() > tail.len() && secret.starts_with(tail))
        };
        let from = starts.find(|at| begins_one(&text[*at..])).unwrap_or(text.len());
        let within =
            self.spans(text).into_iter().find(|(start, end)| (*start..*end).contains(&from));
        within.map_or(from, |(start, _)| start)
    }
}

/// Masks text that arrives in pieces, holding back whatever might be the start of a secret.
pub struct MaskedStream {
    mask: Mask,
    held: String,
}

impl MaskedStream {
    pub fn new(mask: Mask) -> Self {
        Self { mask, held: String::new() }
    }

    /// Takes a piece, and returns what is now safe to show.
    pub fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        let undecided = self.held.split_off(self.mask.undecided_from(&self.held));
        self.mask.apply(&std::mem::replace(&mut self.held, undecided))
    }

    /// Returns what was held back, now that nothing follows.
    pub fn finish(&mut self) -> String {
        self.mask.apply(&std::mem::take(&mut self.held))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mask() -> Mask {
        Mask::new(["hunter2", "hunter2-x", "2-xyz", "pässword"].map(String::from))
    }

    #[test]
    fn overlapping_secrets_leave_nothing_showing() {
        assert_eq!(mask().apply("a hunter2-xyz b hunter2"), "a [secret] b [secret]");
    }

    #[test]
    fn a_stream_gives_the_same_text_however_it_is_cut() {
        let text = "hunt hunter2-xyz, pässword and hunter2 hunter";
        let cuts: Vec<_> = text.char_indices().map(|(at, _)| at).collect();
        for (index, &first) in cuts.iter().enumerate() {
            for &second in &cuts[index..] {
                let mut stream = MaskedStream::new(mask());
                let pieces = [&text[..first], &text[first..second], &text[second..]];
                let shown = pieces.map(|piece| stream.push(piece)).concat() + &stream.finish();
                assert_eq!(shown, "hunt [secret], [secret] and [secret] hunter");
            }
        }
    }

    #[test]
    fn a_long_text_is_found_with_no_table_of_its_states() {
        let text = "More.\n".repeat(20_000);
        let mask = Mask::redacting(vec![text.clone()]);

        assert_eq!(mask.apply(&format!("<{text}>")), "<[redacted]>");
        assert_ne!(mask.finder.unwrap().kind(), AhoCorasickKind::DFA);
    }
}
