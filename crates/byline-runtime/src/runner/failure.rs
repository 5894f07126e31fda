//! Why a run failed, in a class that a rule or a person can act on.

use byline_types::entry::{EntryKind, Payload};
use byline_types::string_enum;

const QUOTED_BYTES: usize = 1000;

string_enum! {
    pub enum FailureClass {
        Auth = "auth",
        Quota = "quota",
        Network = "network",
        Exit = "exit",
        Timeout = "timeout",
        /// The agent was never started, or its result could not be kept.
        Setup = "setup",
    }
}

/// Agents report their model's errors as prose, so the class is read from the words.
const KEYWORDS: [(FailureClass, &[&str]); 3] = [
    (FailureClass::Auth, &["401", "403", "unauthorized", "authentication", "credentials", "login"]),
    (FailureClass::Quota, &["402", "429", "quota", "budget", "credit", "billing"]),
    (
        FailureClass::Network,
        &["502", "503", "504", "econnrefused", "enotfound", "connect", "connection"],
    ),
];

#[derive(Clone, Debug)]
pub struct Failure {
    pub class: FailureClass,
    pub message: String,
    pub code: Option<u8>,
}

impl Failure {
    pub fn new(class: FailureClass, message: impl Into<String>) -> Self {
        Self { class, message: message.into(), code: None }
    }

    /// A failure that an agent or a tool has put in its own words.
    pub fn from_message(message: &str, otherwise: FailureClass) -> Self {
        let lower = message.to_lowercase();
        let has = |keyword: &&str| {
            lower.split(|c: char| !c.is_alphanumeric()).any(|word| word == *keyword)
        };
        let class = KEYWORDS.iter().find(|(_, keywords)| keywords.iter().any(has));
        Self::new(class.map_or(otherwise, |(class, _)| *class), message)
    }

    pub(super) fn of_exit(code: u8, stderr: &str) -> Self {
        let last = stderr.trim().lines().next_back().unwrap_or_default();
        let last = &last[..last.floor_char_boundary(QUOTED_BYTES)];
        let message = format!("the command ended with exit code {code}");
        let message = if last.is_empty() { message } else { format!("{message}: {last}") };
        Self { code: Some(code), ..Self::new(FailureClass::Exit, message) }
    }

    pub fn entry(&self) -> Payload {
        let entry = Payload::of(EntryKind::RunFailed)
            .with("class", self.class.as_str())
            .with("message", self.message.as_str());
        self.code.into_iter().fold(entry, |entry, code| entry.with("exitCode", code))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_class_is_read_from_whole_words() {
        for (message, class) in [
            ("401 Incorrect API key provided", FailureClass::Auth),
            ("fatal: Authentication failed for 'http://git/'", FailureClass::Auth),
            ("429: You exceeded your current quota", FailureClass::Quota),
            ("Connection error.", FailureClass::Network),
            ("line 14010 is wrong", FailureClass::Exit),
        ] {
            assert_eq!(
                Failure::from_message(message, FailureClass::Exit).class,
                class,
                "{message}"
            );
        }
    }
}
