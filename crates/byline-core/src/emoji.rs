//! Emoji, by the codes that people type between colons.

use std::collections::HashMap;
use std::sync::LazyLock;

use byline_types::invalid::{Invalid, Quoted};
use emojis::Emoji;

use crate::name;

/// Slack's codes that neither GitHub nor Unicode's names have, or have for another emoji.
const SLACKS_OWN: &str = "\
    barely_sunny 🌥️ black_circle_for_record ⏺️ black_square_for_stop ⏹️ double_vertical_bar ⏸️ \
    dove_of_peace 🕊️ drum_with_drumsticks 🥁 face_palm 🤦 face_with_cowboy_hat 🤠 \
    first_place_medal 🥇 second_place_medal 🥈 third_place_medal 🥉 medal 🎖️ \
    frame_with_picture 🖼️ giraffe_face 🦒 heavy_heart_exclamation_mark_ornament ❣️ \
    helmet_with_white_cross ⛑️ hugging_face 🤗 i_love_you_hand_sign 🤟 juggling 🤹 \
    knife_fork_plate 🍽️ ladybug 🐞 lightning 🌩️ lion_face 🦁 lower_left_ballpoint_pen 🖊️ \
    lower_left_paintbrush 🖌️ mostly_sunny 🌤️ octagonal_sign 🛑 partly_sunny_rain 🌦️ \
    radioactive_sign ☢️ rain_cloud 🌧️ robot_face 🤖 scales ⚖️ shopping_trolley 🛒 \
    simple_smile 🙂 sleuth_or_spy 🕵️ smiling_face_with_3_hearts 🥰 snow_cloud 🌨️ \
    speaking_head_in_silhouette 🗣️ spiral_calendar_pad 🗓️ spiral_note_pad 🗒️ spock_hand 🖖 \
    the_horns 🤘 thunder_cloud_and_rain ⛈️ unicorn_face 🦄 waving_black_flag 🏴 \
    waving_white_flag 🏳️ white_frowning_face ☹️ zebra_face 🦓 \
    skin_tone_2 🏻 skin_tone_3 🏼 skin_tone_4 🏽 skin_tone_5 🏾 skin_tone_6 🏿";
/// Slack begins some codes in these ways, where the others have the second.
const BEGINNINGS: [(&str, &str); 3] = [("male_", "man_"), ("female_", "woman_"), ("large_", "")];
const LONGEST_CODE: usize = 64;

static BY_NAME: LazyLock<HashMap<String, &'static str>> = LazyLock::new(|| {
    let mut own = SLACKS_OWN.split_whitespace();
    let own = std::iter::from_fn(|| Some((own.next()?.to_owned(), own.next()?)));
    let code = |emoji: &Emoji| {
        let words = emoji.name().split(|c: char| !c.is_ascii_alphanumeric());
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").to_lowercase()
    };
    emojis::iter().map(|emoji| (code(emoji), emoji.as_str())).chain(own).collect()
});

/// Takes GitHub's codes, Slack's, and Unicode's names with `_` for their spaces.
fn by_code(code: &str) -> Option<&'static str> {
    if let Some(country) = code.strip_prefix("flag-").filter(|country| country.len() == 2) {
        let letter = |c: char| char::from_u32(0x1f1e6 + u32::from(c).checked_sub(u32::from('a'))?);
        let flag: String = country.chars().map(letter).collect::<Option<_>>()?;
        return emojis::get(&flag).map(Emoji::as_str);
    }
    let known = |code: &str| {
        emojis::get_by_shortcode(code).map(Emoji::as_str).or_else(|| BY_NAME.get(code).copied())
    };
    let plain = code.replace('-', "_");
    let begun_otherwise =
        |(slacks, usual): &(&str, &str)| known(&format!("{usual}{}", plain.strip_prefix(slacks)?));
    known(code).or_else(|| known(&plain)).or_else(|| BEGINNINGS.iter().find_map(begun_otherwise))
}

fn is_code_char(c: char) -> bool {
    c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '_' | '+' | '-')
}

/// The emoji whose code starts `text`, colons and all, and the code's length. `before` is what
/// precedes it: in `10:100:1` and `a::b::c`, the middle is no emoji.
pub fn at_start(before: Option<char>, text: &str) -> Option<(&'static str, usize)> {
    let rest = text.strip_prefix(':')?;
    let length = rest.chars().take(LONGEST_CODE).take_while(|c| is_code_char(*c)).count();
    let after = rest[length..].strip_prefix(':')?;
    let is_joined = before.is_some_and(|c| c.is_ascii_digit() || c == ':')
        || after.starts_with(|c: char| c.is_ascii_alphanumeric());
    Some((by_code(&rest[..length]).filter(|_| !is_joined)?, length + 2))
}

/// The text with emoji in place of their codes.
pub fn spell_out(text: &str) -> String {
    let (mut spelled, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(colon) = rest.find(':') {
        spelled += &rest[..colon];
        let found = at_start(spelled.chars().next_back(), &rest[colon..]);
        let (shown, length) = found.unwrap_or((":", 1));
        if shown.starts_with(|c| matches!(c, '🏻'..='🏿')) && spelled.ends_with('\u{fe0f}') {
            spelled.pop();
        }
        spelled += shown;
        rest = &rest[colon + length..];
    }
    spelled + rest
}

/// A reaction in its one spelling: an emoji, from itself or its code. A code in colons that names
/// none is kept, as a team's own emoji are when they are imported.
pub fn reaction(text: &str) -> Result<String, Invalid> {
    let text = text.trim();
    let code = text.strip_prefix(':').and_then(|rest| rest.strip_suffix(':'));
    let in_colons = format!(":{}:", code.unwrap_or(text));
    let is_code = |code: &str| {
        (1..=LONGEST_CODE).contains(&code.len())
            && code.chars().all(|c| name::is_name_char(c) || matches!(c, '+' | '\''))
    };
    match emojis::get(text).or_else(|| emojis::get(&spell_out(&in_colons))) {
        Some(emoji) => Ok(emoji.as_str().into()),
        None if code.is_some_and(is_code) => Ok(in_colons),
        None => Err(Invalid::input(format!(
            "{} is not one emoji; send one such as 👍, or its code such as :+1:",
            Quoted(text)
        ))),
    }
}

/// Each emoji that has a code, in Unicode's order, with its codes and then its name.
pub fn all() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let with_code = emojis::iter().filter(|emoji| emoji.shortcode().is_some());
    with_code.map(|emoji| (emoji.as_str(), emoji.shortcodes().chain([emoji.name()]).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_become_emoji() {
        let cases = [
            (":tada::+1::skin-tone-3: :our_own:", "🎉👍🏼 :our_own:"),
            (":face_palm: :flag-de: :woman-shrugging:", "🤦 🇩🇪 🤷‍♀️"),
            (":thinking_face: :large_green_circle: :male-cook:", "🤔 🟢 👨‍🍳"),
            (":v::skin-tone-2: done:tada:", "✌🏻 done🎉"),
            (
                "10:100:1 a::b::c key:link:value :flag-zz: ::",
                "10:100:1 a::b::c key:link:value :flag-zz: ::",
            ),
        ];
        for (typed, shown) in cases {
            assert_eq!(spell_out(typed), shown);
        }
    }

    #[test]
    fn a_reaction_has_one_spelling() {
        for (sent, kept) in [("+1", "👍"), (":+1:", "👍"), ("❤", "❤️"), ("heart", "❤️")]
        {
            assert_eq!(reaction(sent).unwrap(), kept);
        }
        assert_eq!(reaction("+1::skin-tone-3").unwrap(), "👍🏼");
        assert_eq!(reaction(":our_own:").unwrap(), ":our_own:");
        for sent in ["", "yes please", "our_own", "👍👍", "::", ":<b>:"] {
            assert!(reaction(sent).is_err(), "{sent:?}");
        }
    }
}
