//! The names of members and workspaces, and the one-line titles of things.

use byline_types::invalid::{Invalid, Quoted};
use byline_types::limits;
use unicode_normalization::UnicodeNormalization;
use unicode_security::GeneralSecurityProfile;

pub const SYSTEM: &str = "system";

/// Whether a character can be part of a member's name, and so of a mention.
pub fn is_name_char(c: char) -> bool {
    matches!(c, '-' | '_' | '.') || (c.identifier_allowed() && !is_punctuation(c))
}

/// Unicode allows these in identifiers, but in a sentence they end a name.
fn is_punctuation(c: char) -> bool {
    (c.is_ascii() && !c.is_ascii_alphanumeric())
        || matches!(c, '\u{2019}' | '\u{2010}' | '\u{2027}')
}

/// Checks a member's name and returns it in normal form.
///
/// A name has no spaces, brackets or invisible characters, so it cannot pass for part of a byline.
pub fn member(text: &str) -> Result<String, Invalid> {
    let wrong =
        |why: String| Invalid::new("invalid_name", format!("the name {} {why}", Quoted(text)));
    let name: String = text.trim().nfkc().take(limits::NAME_CHARS + 1).collect();
    if name.is_empty() || name.chars().count() > limits::NAME_CHARS {
        return Err(wrong(format!("must have 1 to {} characters", limits::NAME_CHARS)));
    }
    if let Some(c) = name.chars().find(|c| !is_name_char(*c)) {
        return Err(wrong(format!("contains {c:?}; use letters, digits, '-', '_' and '.'")));
    }
    if !name.starts_with(char::is_alphanumeric) || name.ends_with(['-', '.']) {
        return Err(wrong("must start with a letter or digit, and not end with '-' or '.'".into()));
    }
    Ok(name)
}

/// Checks a name that is shown beside a handle. It cannot pass for one, or turn one around.
pub fn display(text: &str) -> Result<Option<String>, Invalid> {
    let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_unseen = |c: char| {
        c.is_control()
            || matches!(c, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}')
            || matches!(c, '\u{61c}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{feff}')
    };
    match name.nfkc().find(|c| *c == '@').or(name.chars().find(|c| is_unseen(*c))) {
        Some(c) => Err(Invalid::input(format!("a display name cannot contain {c:?}"))),
        None if name.chars().count() > limits::NAME_CHARS => {
            Err(Invalid::input("a display name may have 64 characters"))
        }
        None => Ok(Some(name).filter(|name| !name.is_empty())),
    }
}

/// The form in which two spellings of one name are equal: `Ada`, `ada`.
pub fn fold(name: &str) -> String {
    name.trim().nfkc().flat_map(char::to_lowercase).collect()
}

/// The form in which names that a reader could mistake for each other are equal.
///
/// Look-alikes depend on case (`I` passes for `l`, and Greek `Ν` for `N` though `ν` passes for
/// `v`), so a name has one such form for each case, and none of them may be taken.
pub fn likenesses(name: &str) -> [String; 2] {
    let skeleton = |text: &str| unicode_security::skeleton(text).collect::<String>().to_lowercase();
    [skeleton(&fold(name)), skeleton(&skeleton(name))]
}

/// Checks the name of a workspace or a kind, which appears in addresses.
pub fn slug(text: &str) -> Result<&str, Invalid> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let fits = text.len() <= limits::NAME_CHARS && text.starts_with(plain);
    if fits && text.chars().all(|c| plain(c) || c == '-') {
        return Ok(text);
    }
    Err(Invalid::new(
        "invalid_name",
        format!("the name {} must be lowercase letters, digits and '-', 64 at most", Quoted(text)),
    ))
}

/// Checks a one-line title or label, called `field` in any message, and trims it.
pub fn title(field: &str, text: &str) -> Result<String, Invalid> {
    let title = text.trim();
    if title.is_empty() || title.chars().count() > limits::TITLE_CHARS {
        let limit = limits::TITLE_CHARS;
        return Err(Invalid::input(format!("{field} must have 1 to {limit} characters")));
    }
    if title.contains(char::is_control) {
        return Err(Invalid::input(format!(
            "{field} must be one line, with no control characters"
        )));
    }
    Ok(title.to_owned())
}

/// Checks free text that goes with a change, called `field` in any message.
pub fn remark(field: &str, text: Option<String>) -> Result<Option<String>, Invalid> {
    match text {
        Some(text) if text.len() > limits::REMARK_BYTES => {
            Err(Invalid::too_large(format!("{field} may be at most 16 KiB")))
        }
        text => Ok(text.filter(|text| !text.trim().is_empty())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clash(a: &str, b: &str) -> bool {
        let (a, b) = (likenesses(&member(a).unwrap()), likenesses(&member(b).unwrap()));
        a.iter().any(|form| b.contains(form))
    }

    #[test]
    fn look_alike_names_clash() {
        let pairs = [
            ("ada", "ADA"),
            ("ada", "\u{430}d\u{430}"),
            ("system", "\u{ff33}ystem"),
            ("system", "systern"),
            ("alice", "aIice"),
            ("alice", "a1ice"),
            ("alice", "ALICE"),
            ("bob", "b0b"),
            ("Nia", "\u{39d}ia"),
            ("Max", "\u{41c}ax"),
            ("zo\u{eb}", "zoe\u{308}"),
        ];
        for (a, b) in pairs {
            assert!(clash(a, b), "{a} and {b}");
        }
    }

    #[test]
    fn a_display_name_cannot_pass_for_a_handle() {
        assert_eq!(display(" Ada \n Lovelace ").unwrap().as_deref(), Some("Ada Lovelace"));
        assert_eq!(display(" ").unwrap(), None);
        for name in ["@ada", "Ada ＠ada", "a\u{202e}da", "\u{3164}", &"a".repeat(65)] {
            assert!(display(name).is_err(), "{name:?}");
        }
    }

    #[test]
    fn distinct_names_do_not_clash() {
        for (a, b) in [("ada", "adam"), ("lia", "ila"), ("bot-1", "bot-2"), ("李雷", "韩梅梅")]
        {
            assert!(!clash(a, b), "{a} and {b}");
        }
    }

    #[test]
    fn a_name_cannot_hold_spaces_markup_or_invisible_characters() {
        let long = "a".repeat(65);
        for name in ["", "a b", "<b>", "a\u{200b}da", "a\u{202e}da", "ada:", "-a", "a.", &long] {
            assert!(member(name).is_err(), "{name:?}");
        }
    }
}
