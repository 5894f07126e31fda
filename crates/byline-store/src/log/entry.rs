//! An entry as it is served, and as it waits to be inserted.

use std::sync::Arc;

use byline_access::Action;
use byline_core::batch::NewEntry;
use byline_core::hash_chain::{Hash, Salt};
use byline_types::Timestamp;
use byline_types::entry::{ERASED_PAYLOAD, Entry, EntryKind, Payload};
use byline_types::id::{EntryId, PrincipalId, ResourceId, Seq, ThreadId};

use crate::sql::{Connection, Field, Row, Value};
use crate::{Result, StoreError, WorkspaceKey};

/// An entry as the bytes that every reader is served.
#[derive(Clone, Debug)]
pub struct StoredEntry {
    pub seq: Seq,
    pub thread: Option<ThreadId>,
    pub about: Option<ResourceId>,
    pub json: Arc<String>,
    payload_at: usize,
}

impl StoredEntry {
    pub fn id(&self) -> Result<EntryId> {
        Ok(self.parse()?.id)
    }

    /// With nothing else parsed. No text of anyone's comes before it.
    pub fn author(&self) -> Result<PrincipalId> {
        let after = self.json[..self.payload_at].split_once(r#""authorId":""#);
        let id = after.and_then(|(_, rest)| rest.split('"').next()?.parse().ok());
        id.ok_or_else(|| StoreError::Corrupt(format!("entry {} has no author", self.seq)))
    }

    fn payload_json(&self) -> &str {
        &self.json[self.payload_at..self.json.len() - 1]
    }

    /// The payload's kind, with nothing parsed. It is always the payload's first field.
    pub fn kind(&self) -> EntryKind {
        EntryKind::of(self.kind_name())
    }

    pub(crate) fn is_chat(&self) -> bool {
        self.payload_json().starts_with(r#"{"type":"chat""#)
    }

    /// The `seq` of the entry whose erasure it records.
    pub fn redacts(&self) -> Option<Seq> {
        let Some(ResourceId::Entry(id)) = self.about else { return None };
        (self.kind() == EntryKind::Redacted).then(|| id.seq())
    }

    pub fn is_deletion(&self) -> bool {
        self.redacts().is_some() && self.payload_json().ends_with(r#""deleted":true}"#)
    }

    /// Its thread, if whoever reads that sees it. A fact about a message is in the message's thread.
    pub fn shown_by(&self) -> Option<ThreadId> {
        use EntryKind::{MessageEdited, ReactionAdded, ReactionRemoved, SideThreadStarted};
        let is_about_a_message = || {
            matches!(
                self.kind(),
                MessageEdited | ReactionAdded | ReactionRemoved | SideThreadStarted
            ) || self.is_deletion()
        };
        self.thread.filter(|_| self.about.is_none() || is_about_a_message())
    }

    pub(crate) fn erased(&self) -> Self {
        let json = [&self.json[..self.payload_at], ERASED_PAYLOAD, "}"].concat().into();
        Self { json, ..self.clone() }
    }

    pub fn kind_name(&self) -> &str {
        let rest = self.payload_json().strip_prefix(r#"{"type":""#).unwrap_or_default();
        &rest[..rest.bytes().position(|byte| byte == b'"').unwrap_or(rest.len())]
    }

    pub fn payload(&self) -> Result<Payload> {
        Ok(serde_json::from_str(self.payload_json())?)
    }

    pub fn parse(&self) -> Result<Entry> {
        Ok(serde_json::from_str(&self.json)?)
    }

    pub(crate) fn take(row: &mut Row) -> Result<Self> {
        let place = (row.take()?, row.take()?, row.take()?);
        Ok(Self::join(place, &row.lend()?, &row.lend()?))
    }

    /// Puts the payload inside the envelope, with neither serialized again.
    pub(crate) fn join(
        (seq, thread, about): (Seq, Option<ThreadId>, Option<ResourceId>),
        envelope: &str,
        payload: &str,
    ) -> Self {
        let open = envelope.strip_suffix('}').unwrap_or(envelope);
        let json = [open, r#","payload":"#, payload, "}"].concat();
        Self { seq, thread, about, payload_at: json.len() - payload.len() - 1, json: json.into() }
    }
}

/// An entry that is chained, and waits to be inserted.
pub(crate) struct Staged {
    pub entry: StoredEntry,
    pub author: PrincipalId,
    pub acting_for: Option<PrincipalId>,
    pub action: Action,
    pub ts: Timestamp,
    pub envelope: String,
    pub new: NewEntry,
    pub salt: Salt,
    pub hash: Hash,
}

pub(crate) fn insert(
    connection: &mut Connection,
    workspace: WorkspaceKey,
    staged: &[Staged],
) -> Result<()> {
    const INTO: &str = "INSERT INTO entries (workspace, seq, thread_id, resource_id, author_id, \
                        acting_for, action, kind, ts, envelope, payload, seal, hash)";
    let rows = staged.iter().map(|row| {
        [
            workspace.to_value(),
            row.entry.seq.to_value(),
            row.entry.thread.to_value(),
            row.entry.about.to_value(),
            row.author.to_value(),
            row.acting_for.to_value(),
            Value::Text(row.action.as_str().into()),
            row.new.kind.to_value(),
            row.ts.to_value(),
            row.envelope.to_value(),
            row.new.json.to_value(),
            row.salt.to_value(),
            row.hash.to_value(),
        ]
    });
    connection.send_rows([INTO, ""], rows)
}
