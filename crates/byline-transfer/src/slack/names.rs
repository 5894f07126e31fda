//! What Slack's ids stand for.

use std::collections::HashMap;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::json::Text;

const NAME_CHARS: usize = 100;

/// The names of users and public channels, by id.
#[derive(Default)]
pub struct Names(HashMap<String, String>);

impl Names {
    pub fn insert(&mut self, id: &str, name: &str) {
        self.0.insert(id.into(), short(name));
    }

    pub fn get(&self, id: &str) -> Option<&str> {
        let known = self.0.get(id).map(String::as_str);
        known.or((id == "USLACKBOT").then_some("Slackbot"))
    }
}

/// A record of `users.json`, or the profile in one or in a message.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub id: Text,
    name: Text,
    real_name: Text,
    display_name: Text,
    profile: Option<Box<User>>,
}

impl User {
    /// The name that Slack shows.
    pub fn name(&self) -> Option<&str> {
        let in_profile = self.profile.as_ref().and_then(|profile| profile.name());
        in_profile.or(self.display_name.filled()).or(self.real_name.filled()).or(self.name.filled())
    }
}

/// A name that a mention can expand to without swelling its message.
pub fn short(name: &str) -> String {
    one_line(name, NAME_CHARS)
}

pub fn one_line(text: &str, most_chars: usize) -> String {
    let chars = text.nfc().map(|c| if c.is_control() || c.is_whitespace() { ' ' } else { c });
    chars.take(most_chars).collect::<String>().trim().to_owned()
}
