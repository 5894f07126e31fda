//! Entries: the envelope that the server stamps, and the payloads inside it.

mod fact;
mod payload;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::id::{EntryId, PrincipalId, ResourceId, Seq, ThreadId};
use crate::{Timestamp, string_enum};

pub use self::fact::{Dispatch, EntryKind, Fact};
pub use self::payload::{
    Attribution, Chat, Cut, ERASED_PAYLOAD, Handover, ImportedReaction, Payload, SharedAnswer,
    Tier, Tokens,
};

string_enum! {
    /// The sort of credential that a write came with.
    pub open enum ViaKind {
        Session = "session",
        Key = "key",
        Run = "run",
        Handover = "handover",
        Runtime = "runtime",
    }
}

/// How a write arrived.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Via {
    pub kind: ViaKind,
    /// The id of the session, key or run, or the name of the part of Byline that wrote.
    pub id: String,
}

/// Who a write is by. Only the gate makes the stamp that is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    pub author_id: PrincipalId,
    /// Whose authority the author used, if not their own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub acting_for: Option<PrincipalId>,
    pub via: Via,
}

/// All of an entry but its payload.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    pub id: EntryId,
    /// The entry's place in the workspace's log. A reader of one thread sees gaps.
    pub seq: Seq,
    pub ts: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread_id: Option<ThreadId>,
    /// What a fact is about. Only those who can see that thing see the entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_id: Option<String>,
    #[serde(flatten)]
    pub stamp: Stamp,
    /// The entry that led to this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause_id: Option<EntryId>,
}

impl Envelope {
    pub fn resource(&self) -> Option<ResourceId> {
        self.resource_id.as_deref()?.parse().ok()
    }
}

/// One entry of the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    #[serde(flatten)]
    pub envelope: Envelope,
    pub payload: Payload,
}

impl Entry {
    /// An imported message's own date, if it has one from before its import.
    pub fn imported_from(&self) -> Option<Timestamp> {
        let attribution = self.payload.fields.get("attribution");
        let own = attribution.filter(|_| self.payload.is(EntryKind::Chat))?["ts"].as_str()?;
        own.parse().ok().filter(|own| *own < self.ts)
    }

    /// Whether it only changes how a message stands, and so is shown with that message.
    pub fn amends_a_message(&self) -> bool {
        use EntryKind::{MessageEdited, ReactionAdded, ReactionRemoved, SideThreadStarted};
        let kind = self.payload.entry_kind();
        matches!(kind, MessageEdited | ReactionAdded | ReactionRemoved | SideThreadStarted)
    }

    /// When its words were first written.
    pub fn written_at(&self) -> Timestamp {
        self.imported_from().unwrap_or(self.ts)
    }
}

impl std::ops::Deref for Entry {
    type Target = Envelope;

    fn deref(&self) -> &Envelope {
        &self.envelope
    }
}
