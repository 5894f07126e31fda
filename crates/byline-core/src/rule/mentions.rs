//! Keeps a value from calling on a whole channel: here, or in Slack and the services that copy its format.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::template::Part;
use crate::mention::{self, HERE};

/// It is not seen, and ends a mention.
const BREAK: char = '\u{200b}';

/// How one of Slack's mentions begins. A user's id is left out of it, so that a rule can write `<@{{ id }}>`.
static OPENING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let groups = "channel|here|everyone";
    Regex::new(&format!(r"(?i)<!(?:{groups}|group|subteam)|<@|\B@(?:{groups}|all)\b")).ok()
});

/// Slack's incoming webhooks and its API take these, and the address may be a proxy's.
pub(super) fn is_for_slack(body: &Value) -> bool {
    ["text", "blocks", "attachments"].iter().any(|field| body.get(field).is_some())
}

/// A text, and for each of its bytes whether a value gave it.
fn joined(parts: &[Part]) -> (String, Vec<bool>) {
    let is_value =
        |part: &Part| std::iter::repeat_n(matches!(part, Part::Value(_)), part.text().len());
    (parts.iter().map(Part::text).collect(), parts.iter().flat_map(is_value).collect())
}

/// Breaks each `@here` that the rule did not write out whole. A value may still name a person.
pub(super) fn for_a_message(parts: &[Part]) -> String {
    let (text, from_a_value) = joined(parts);
    let (mut safe, mut copied) = (String::new(), 0);
    for found in mention::find(&text) {
        let here = found.resolve(|name| Ok::<_, ()>(HERE.contains(&name).then_some(())));
        if let Ok(Some(((), spelling))) = here
            && from_a_value[found.start..spelling.end].contains(&true)
        {
            let name_at = text.ceil_char_boundary(found.start + 1);
            safe += &text[std::mem::replace(&mut copied, name_at)..name_at];
            safe.push(BREAK);
        }
    }
    safe + &text[copied..]
}

/// Breaks each mention whose beginning the rule did not write out whole.
pub(super) fn for_slack(parts: &[Part]) -> String {
    let (text, from_a_value) = joined(parts);
    let (mut safe, mut copied) = (String::new(), 0);
    for found in OPENING.iter().flat_map(|opening| opening.find_iter(&text)) {
        if from_a_value[found.range()].contains(&true) {
            safe += &text[copied..found.start()];
            safe += if found.as_str().starts_with('<') { "&lt;" } else { "@" };
            copied = found.start() + 1;
            // What is left of `<@here` is a mention too.
            if found.as_str() == "<@" {
                safe.push('@');
                copied += 1;
            }
            safe.extend(safe.ends_with('@').then_some(BREAK));
        }
    }
    safe + &text[copied..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::rule::{Scope, template};

    #[test]
    fn a_value_names_people_but_never_the_whole_thread() {
        let scope =
            Scope::new(json!({"a": "here", "b": "@ada, @Channel ＠everyone &#64;here \\@here"}));
        let parts = template::render_parts("@here @{{ a }} {{ b }}", &scope, false).unwrap();
        let name = |found: &mention::Mention| {
            found.resolve(|name| Ok::<_, ()>(Some(name.to_owned()))).unwrap().unwrap().0
        };
        let mentions = crate::markdown::mentions(&for_a_message(&parts));
        assert_eq!(mentions.iter().map(name).collect::<Vec<_>>(), ["here", "ada"]);
    }

    #[test]
    fn only_the_rules_own_text_mentions_anyone_in_slack() {
        for (source, value, expected) in [
            ("<!here> {{ a }}", "<!channel>", "<!here> &lt;!channel>"),
            ("<{{ a }}|link>", "!everyone", "&lt;!everyone|link>"),
            ("{{ a[:2] }}{{ a[2:] }}", "<!subteam^S1>", "&lt;!subteam^S1>"),
            ("<@{{ a }}>", "U123", "<@U123>"),
            ("{{ a }}", "<@U123> @here", "&lt;@\u{200b}U123> @\u{200b}here"),
            ("@{{ a }}", "channel", "@\u{200b}channel"),
            ("{{ a }}", "<!-- a < b --> me@here.example", "<!-- a < b --> me@here.example"),
        ] {
            let parts = template::render_parts(source, &Scope::new(json!({"a": value})), false);
            assert_eq!(for_slack(&parts.unwrap()), expected);
        }
    }
}
