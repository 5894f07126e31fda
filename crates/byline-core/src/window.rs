//! How much of a model's window a text takes, without knowing the model's tokenizer.

use serde_json::Value;

/// A cautious rate: JSON, code and most scripts take more tokens than English prose.
pub const BYTES_PER_TOKEN: usize = 3;

/// What a model is shown at the end of a text that goes on.
pub const CUT_SHORT: &str = "… [cut short]";

/// Many tokenizers spend a whole token on each digit, and logs and ids are full of them.
fn char_size(character: char) -> usize {
    if character.is_ascii_digit() { BYTES_PER_TOKEN } else { character.len_utf8() }
}

/// A text's bytes, with each digit counted as a token's worth. Room is measured the same way.
pub fn size(text: &str) -> usize {
    text.chars().map(char_size).sum()
}

/// About how many tokens a text of this size has.
pub fn tokens(size: usize) -> u32 {
    u32::try_from(size.div_ceil(BYTES_PER_TOKEN)).unwrap_or(u32::MAX)
}

pub fn json_size(value: &Value) -> usize {
    size(&value.to_string())
}

/// The beginning of a text that fits in `room` as a JSON string. It has at least one character, so
/// that paging always moves on, and ends with a line if one ends in its second half.
pub fn beginning(text: &str, room: usize) -> &str {
    let mut taken = 0;
    for (at, character) in text.char_indices() {
        taken += match character {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            ..' ' => size(r"\u0000"),
            other => char_size(other),
        };
        if taken > room && at > 0 {
            let line_end = text[..at].rfind('\n').filter(|end| *end >= at / 2);
            return &text[..line_end.map_or(at, |end| end + 1)];
        }
    }
    text
}

/// No usual tokenizer joins two words, so a text has at least about this many tokens.
pub fn words(text: &str) -> usize {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_part_ends_with_a_line_unless_that_wastes_half_of_it() {
        assert_eq!(beginning("one two\nthree", 12), "one two\n");
        assert_eq!(beginning("a\nbcdefghijklmnop", 12), "a\nbcdefghij");
    }

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn each_part_fits_and_moves_on(text in "[a1é\"\n\u{1}🎉]{0,200}", room in 16..64usize) {
            let mut rest = text.as_str();
            while !rest.is_empty() {
                let part = beginning(rest, room);
                prop_assert!(!part.is_empty() && json_size(&part.into()) <= room + "\"\"".len());
                rest = &rest[part.len()..];
            }
        }
    }
}
