//! Seams: unseen characters that keep the parser from taking typed text for marks.
//!
//! A seam is taken out again after parsing, so it does no harm in code, where an escape would show.

use byline_types::api::TextStyle;

/// The parser takes it for a space beside emphasis, and for a letter anywhere else.
const SEAM: char = '\x0c';
/// Only a real space begins or ends an address.
const BEFORE_ADDRESS: &str = "\x0b ";
const AFTER_ADDRESS: &str = " \x0b";
/// What a backslash escapes in a message. Before anything else it is part of a path or a pattern.
const MARKS: &str = "*_`~#>[]|@+-";

pub fn remove(text: &str) -> String {
    text.replace(AFTER_ADDRESS, "").replace(BEFORE_ADDRESS, "").replace([SEAM, '\x0b'], "")
}

pub fn insert(text: &str, style: TextStyle) -> String {
    let mut sewn = String::with_capacity(text.len());
    let mut fence = None;
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    for stretch in lines.split_inclusive(|line| line.trim().is_empty()) {
        let is_diff = stretch.iter().any(|line| line.starts_with("+ "));
        for line in stretch {
            if style == TextStyle::Document {
                line.split_inclusive(' ').for_each(|word| push_word(&mut sewn, word, style));
            } else if !push_code(&mut sewn, line, &mut fence) {
                push_line(&mut sewn, line, is_diff);
            }
        }
    }
    sewn
}

/// Adds a line if it is in a block of code. People close one at the end of its last line.
fn push_code<'a>(sewn: &mut String, line: &'a str, fence: &mut Option<&'a str>) -> bool {
    let typed = line.trim();
    let Some(open) = *fence else {
        let after = typed.trim_start_matches('`');
        let ticks = &typed[..typed.len() - after.len()];
        *fence = (ticks.len() >= 3 && !after.contains('`')).then_some(ticks);
        sewn.extend(fence.map(|_| line));
        return fence.is_some();
    };
    match typed.strip_suffix(open) {
        Some(code) if !code.contains('`') && !code.is_empty() => {
            let (code, closing) = line.split_at(line.trim_end().len() - open.len());
            sewn.extend([code, "\n", closing]);
            *fence = None;
        }
        closed => {
            sewn.push_str(line);
            *fence = fence.filter(|_| closed.is_none_or(|rest| rest.contains(|c| c != '`')));
        }
    }
    true
}

fn push_line(sewn: &mut String, line: &str, is_diff: bool) {
    let is_count = line.strip_prefix("# ").is_some_and(|rest| !rest.starts_with(can_head));
    if is_count || (is_diff && (line.starts_with("+ ") || line.starts_with("- "))) {
        sewn.push(SEAM);
    }
    // People quote without the space too.
    let line = match line.strip_prefix('>').filter(|rest| rest.starts_with(can_quote)) {
        Some(rest) => {
            sewn.push_str("> ");
            rest
        }
        None => line,
    };
    line.split_inclusive(' ').for_each(|word| push_word(sewn, word, TextStyle::Chat));
}

/// `# Seats` is a heading, and `# of seats` is not.
fn can_head(c: char) -> bool {
    !c.is_lowercase() && !c.is_whitespace()
}

/// `>Why?` is a quote, and `>5 ms` is not.
fn can_quote(c: char) -> bool {
    c.is_alphabetic() || matches!(c, '@' | '＠')
}

fn push_word(sewn: &mut String, word: &str, style: TextStyle) {
    let is_chat = style == TextStyle::Chat;
    let is_path = is_chat && word.match_indices('\\').any(|(at, _)| is_text(word, at));
    let (mut in_address, mut before, has_link) = (false, ' ', word.contains("]("));
    for (at, c) in word.char_indices() {
        let rest = &word[at..];
        let starts_address = rest.starts_with("www.") && !in_address;
        if in_address && ends_address(c) {
            sewn.push_str(AFTER_ADDRESS);
        } else if starts_address && !before.is_ascii() {
            sewn.push_str(BEFORE_ADDRESS);
        }
        in_address = (in_address && !ends_address(c)) || starts_address || starts_bare(word, at);
        let is_escaped = is_path && before == '\\';
        let defines_link = is_chat && before == ']' && c == ':';
        if !in_address && (is_escaped || defines_link) {
            sewn.push(SEAM);
        }
        sewn.push(c);
        let is_inert = match c {
            '*' | '_' | '~' => is_escaped,
            '&' => is_chat && !has_link,
            '<' => {
                is_chat
                    && !["<http://", "<https://", "<mailto:"].iter().any(|a| rest.starts_with(a))
            }
            _ => false,
        };
        if is_inert && !in_address {
            sewn.push(SEAM);
        }
        before = c;
    }
    // A backslash at the end of a line would be a line break.
    if is_path && before == '\\' {
        sewn.push(SEAM);
    }
}

/// Whether an address has its `://` at `at`, and is not the target of a `[link](…)`.
fn starts_bare(word: &str, at: usize) -> bool {
    let scheme = |c: char| c.is_ascii_alphabetic();
    word[at..].starts_with("://") && !word[..at].trim_end_matches(scheme).ends_with("](")
}

/// Whether the backslash at `at` is text, as in `C:\*.txt`, `\d+` and `¯\_(ツ)_/¯`.
fn is_text(word: &str, at: usize) -> bool {
    word[..at].ends_with([':', '¯']) || !word[at + 1..].starts_with(|c| MARKS.contains(c))
}

/// The sentence marks of scripts that leave no space after an address.
fn ends_address(c: char) -> bool {
    matches!(
        c,
        '“' | '”' | '…' | '、' | '。' | '〈'
            ..='】' | '！' | '（' | '）' | '，' | '：' | '；' | '？'
    )
}
