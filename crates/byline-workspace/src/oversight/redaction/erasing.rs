//! One redaction under way: the entries that it erases, and the record of each.

use byline_access::{Cascade, WriteAction, WritePermit};
use byline_store::StoredEntry;
use byline_store::tables::{ApprovalRow, NoticeRow, SummaryRow};
use byline_types::entry::{EntryKind, Fact, Payload};
use byline_types::id::{ResourceId, ThreadId};
use serde_json::{Map, Value};

use super::copies::{self, Traces};
use crate::conversation::attachments;
use crate::kernel::facts::Target;
use crate::kernel::{Result, Writing};

/// The fields of a payload, at any depth, that hold somebody's words.
const WORDS: [&str; 8] =
    ["text", "task", "command", "content", "comment", "message", "output", "result"];

pub(super) struct Erasing<'o, 't, 'c> {
    pub op: &'o Writing<'t, 'c>,
    pub permit: WritePermit,
    pub reason: Option<String>,
}

impl<'o, 't, 'c> Erasing<'o, 't, 'c> {
    pub(super) fn begin(
        op: &'o Writing<'t, 'c>,
        target: impl Into<Target>,
        reason: Option<String>,
    ) -> Result<Self> {
        let permit = op.authorize(WriteAction::Redact, target)?;
        let permit = permit.cascade(Cascade::Redacted)?;
        Ok(Self { op, permit, reason: op.remark("reason", reason)? })
    }

    /// Erases a payload, unless it is a redaction's record or is gone already. The entry that says
    /// so is what lets the chain verify.
    pub(super) fn entry(&self, stored: &StoredEntry) -> Result<()> {
        let Self { op, permit, .. } = self;
        if stored.kind() == EntryKind::Erased || is_record(stored) {
            return Ok(());
        }
        let entry = stored.parse()?;
        attachments::erase_with(op, permit, &entry)?;
        op.with(permit).erase_payload(stored)?;
        op.with(permit).delete_all(NoticeRow::about(stored.seq))?;
        for summary in
            stored.thread.map_or(Ok(Vec::new()), |id| op.tx.all(SummaryRow::of(id, 0)))?
        {
            op.with(permit).delete(&summary)?;
        }
        if let Some(
            Fact::ApprovalClosed { approval_id: id, .. } | Fact::CallClosed { call_id: id, .. },
        ) = entry.payload.as_fact()
        {
            op.with(permit).put(&ApprovalRow { comment: None, ..op.tx.require(id)? })?;
        }
        let was_import = entry.payload.is(EntryKind::Chat).then(|| entry.payload.is_import());
        let was = entry.payload.as_fact().map(|_| stored.kind().as_str().into());
        let fact = Fact::Redacted { reason: self.reason.clone(), was_import, was };
        op.log_at(permit, stored.thread, Some(entry.id.into()), fact).map(drop)
    }

    /// Logs the redaction of something that is not an entry.
    pub(super) fn record(
        &self,
        thread: Option<ThreadId>,
        about: impl Into<ResourceId>,
    ) -> Result<()> {
        let fact = Fact::Redacted { reason: self.reason.clone(), was_import: None, was: None };
        self.op.log_at(&self.permit, thread, Some(about.into()), fact).map(drop)
    }

    /// Erases the copies, and what the database's files still hold of all that has gone.
    pub(super) fn finish(self, traces: Option<&Traces>) -> Result<()> {
        traces.map(|traces| copies::erase(self.op, &self.permit, traces)).transpose()?;
        Ok(self.op.with(&self.permit).purge()?)
    }
}

/// Without one of these, the log would not verify.
pub(super) fn is_record(entry: &StoredEntry) -> bool {
    matches!(
        entry.kind(),
        EntryKind::Redacted | EntryKind::ArtifactRedacted | EntryKind::WorkspaceRestored
    )
}

/// What somebody wrote in a payload.
pub(super) fn words(payload: &Payload) -> Vec<String> {
    fn within(fields: &Map<String, Value>) -> Vec<String> {
        let of_field = |(name, value): (&String, &Value)| match value {
            Value::String(text) if WORDS.contains(&name.as_str()) => vec![text.clone()],
            Value::Object(fields) => within(fields),
            _ => Vec::new(),
        };
        fields.iter().flat_map(of_field).collect()
    }
    within(&payload.fields)
}
