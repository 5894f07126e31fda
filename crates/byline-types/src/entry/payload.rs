//! Payloads, their kinds, and the tier of each kind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{EntryKind, Fact};
use crate::api::RunStatus;
use crate::id::{AttachmentId, EntryId, PrincipalId, RunId, ThreadId};
use crate::invalid::{Invalid, Quoted};
use crate::string_enum;

/// What stands in the place of a redacted payload.
pub const ERASED_PAYLOAD: &str = r#"{"type":"redacted"}"#;

string_enum! {
    /// Who may append a payload depends on its tier.
    pub enum Tier {
        Conversation = "conversation",
        RunTranscript = "run_transcript",
        RuntimeFact = "runtime_fact",
    }
}

/// What an entry says: a `type`, and that kind's fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Payload {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

impl Payload {
    pub fn new(kind: &str) -> Self {
        Self { kind: kind.to_owned(), fields: Map::new() }
    }

    pub fn of(kind: EntryKind) -> Self {
        Self::new(kind.as_str())
    }

    pub fn entry_kind(&self) -> EntryKind {
        EntryKind::of(&self.kind)
    }

    pub fn is(&self, kind: EntryKind) -> bool {
        self.kind == kind.as_str()
    }

    pub fn chat(text: impl Into<String>) -> Self {
        Self::of(EntryKind::Chat).with("text", text.into())
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.fields.insert(field.to_owned(), value.into());
        self
    }

    /// A field that holds a string.
    pub fn str(&self, field: &str) -> Option<&str> {
        self.fields.get(field)?.as_str()
    }

    pub fn text(&self) -> Option<&str> {
        self.str("text")
    }

    pub fn as_chat(&self) -> Option<Chat> {
        self.is(EntryKind::Chat).then(|| Chat::deserialize(&self.fields).ok())?
    }

    pub fn as_fact(&self) -> Option<Fact> {
        serde_json::to_value(self).and_then(serde_json::from_value).ok()
    }

    /// An imported message, or the making of an imported thread or revision.
    pub fn is_import(&self) -> bool {
        match self.tier() {
            Ok(Tier::Conversation) => self.fields.contains_key("attribution"),
            Ok(Tier::RuntimeFact) => self.fields.contains_key("imported"),
            _ => false,
        }
    }

    /// A bot's answer, under the stamp of the person who shared it.
    pub fn is_shared_answer(&self) -> bool {
        self.is(EntryKind::Chat) && self.fields.contains_key("shared")
    }

    /// Whether an entry could have this kind. Agents name their own `pi.*`, but facts are Byline's.
    pub fn is_kind(kind: &str) -> bool {
        match Self::new(kind).tier() {
            Ok(Tier::RuntimeFact) => EntryKind::of(kind) != EntryKind::Unknown,
            tier => tier.is_ok(),
        }
    }

    pub fn tier(&self) -> Result<Tier, Invalid> {
        let in_family = |prefix| self.kind.strip_prefix(prefix).is_some_and(is_kind_suffix);
        match self.entry_kind() {
            EntryKind::Chat if self.fields.contains_key("handover") => Ok(Tier::RuntimeFact),
            EntryKind::Chat => Ok(Tier::Conversation),
            EntryKind::StatusChanged
            | EntryKind::Heartbeat
            | EntryKind::CodingSessionStarted
            | EntryKind::RunFailed => Ok(Tier::RunTranscript),
            _ if in_family("pi.") => Ok(Tier::RunTranscript),
            _ if in_family("signal.") => Ok(Tier::RuntimeFact),
            _ => Err(Invalid::new(
                "unknown_kind",
                format!("{} is not a kind of entry; send \"chat\" or \"pi.*\"", Quoted(&self.kind)),
            )),
        }
    }
}

fn is_kind_suffix(suffix: &str) -> bool {
    let plain = |b: u8| b.is_ascii_alphanumeric() || b"._-".contains(&b);
    (1..=100).contains(&suffix.len()) && suffix.bytes().all(plain)
}

/// The fields of a `chat`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Chat {
    pub text: String,
    /// A notice wakes no bot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub notice: bool,
    /// In a sandbox run's thread: it is for the agent, which goes on with it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub to_agent: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<EntryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attribution: Option<Attribution>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub handover: Option<Handover>,
    /// The one bot that a rule's message or a workflow's instruction is for. Only Byline sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<PrincipalId>,
    /// The text is a bot's answer, which the author has shared. Only Byline sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared: Option<SharedAnswer>,
    /// The text is a bot's answer that stops short. Only Byline sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cut: Option<Cut>,
    /// Files that the same author has attached in the same thread.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<AttachmentId>,
    /// With `attribution`: the reactions that it had where it first appeared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imported_reactions: Vec<ImportedReaction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportedReaction {
    pub emoji: String,
    pub count: usize,
    /// As many of those who reacted as are known.
    #[serde(default)]
    pub names: Vec<String>,
}

string_enum! {
    /// Why a model's answer stops short.
    pub open enum Cut {
        /// It reached the cap on output, or the end of the window.
        Length = "length",
        /// The provider's content filter ended it.
        Filter = "filter",
    }
}

impl Cut {
    /// What a reader is told.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Length => "cut short at the model's output limit",
            Self::Filter => "cut short by the provider's filter",
            Self::Unknown => "cut short",
        }
    }
}

/// Whose words a shared answer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SharedAnswer {
    pub bot_id: PrincipalId,
}

/// Where imported words first appeared. It is shown, and never counts as authorship.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Attribution {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ts: Option<String>,
}

/// How a child run ended, as told to its parent thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Handover {
    pub child_thread_id: ThreadId,
    pub run_id: RunId,
    pub status: RunStatus,
}

impl Handover {
    /// The pair that a runner appends to the parent thread with its handover token.
    pub fn request(self) -> [Payload; 2] {
        let handover = serde_json::json!(self);
        let fields = handover.as_object().cloned().unwrap_or_default();
        [
            Payload { kind: EntryKind::ChildFinished.as_str().into(), fields },
            Payload::of(EntryKind::Chat).with("handover", handover),
        ]
    }
}

/// A count of a model's tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tokens {
    pub input: u32,
    pub output: u32,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_match_exactly() {
        let cases = [
            ("chat", Some(Tier::Conversation)),
            ("pi.tool_call", Some(Tier::RunTranscript)),
            ("signal.thread.status_changed", Some(Tier::RunTranscript)),
            ("signal.thread.status_changed.x", Some(Tier::RuntimeFact)),
            ("signal.thread.child_finished", Some(Tier::RuntimeFact)),
            ("Chat", None),
            ("chat ", None),
            ("pi", None),
            ("pi.", None),
            ("pi.a b", None),
            ("pilot.x", None),
            ("redacted", None),
        ];
        for (kind, tier) in cases {
            assert_eq!(Payload::new(kind).tier().ok(), tier, "{kind:?}");
        }
    }

    #[test]
    fn any_handover_field_makes_a_chat_a_runtime_fact() {
        assert_eq!(Payload::chat("").with("handover", Value::Null).tier(), Ok(Tier::RuntimeFact));
    }
}
