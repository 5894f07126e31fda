//! One redaction under way: the entries that it erases, and the record of each.

use byline_access::{Cascade, WriteAction, WritePermit};
use byline_store::tables::{
    ApprovalRow, ErasedWords, MessageRow, NoticeRow, ReactionRow, SummaryRow,
};
use byline_store::{Scan, StoredEntry};
use byline_types::api::Hint;
use byline_types::entry::{Entry, EntryKind, Fact, Payload};
use byline_types::id::{ResourceId, ThreadId};
use serde_json::{Map, Value};

use super::copies::{self, Traces};
use crate::conversation::{attachments, messages, side_threads};
use crate::kernel::facts::Target;
use crate::kernel::{Reading, Result, Writing};

/// The fields of a payload, at any depth, that hold somebody's words.
const WORDS: [&str; 8] =
    ["text", "task", "command", "content", "comment", "message", "output", "result"];

pub(super) struct Erasing<'o, 't, 'c> {
    pub op: &'o Writing<'t, 'c>,
    pub permit: WritePermit,
    pub reason: Option<String>,
    /// For a member's deletion, its thread. A member chooses the words, so they are not looked for in
    /// other threads' work, which could otherwise be blotted out at will.
    pub deleting_in: Option<ThreadId>,
}

impl<'o, 't, 'c> Erasing<'o, 't, 'c> {
    pub(super) fn begin(
        op: &'o Writing<'t, 'c>,
        target: impl Into<Target>,
        reason: Option<String>,
    ) -> Result<Self> {
        let permit = op.authorize(WriteAction::Redact, target)?;
        let permit = permit.cascade(Cascade::Redacted)?;
        Ok(Self { op, permit, reason: op.remark("reason", reason)?, deleting_in: None })
    }

    pub(super) fn deleting(
        op: &'o Writing<'t, 'c>,
        permit: &WritePermit,
        thread: ThreadId,
    ) -> Result<Self> {
        let permit = permit.cascade(Cascade::Redacted)?;
        Ok(Self { op, permit, reason: None, deleting_in: Some(thread) })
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
        self.what_follows_from(&entry)?;
        op.with(permit).erase_payload(stored)?;
        op.hint(
            op.tx.picked(NoticeRow::about(stored.seq), |notice| Some(notice.person_id))?,
            &Hint::Inbox,
        );
        op.with(permit).delete_all(NoticeRow::about(stored.seq))?;
        stored.thread.map(|thread| self.summaries_of(thread)).transpose()?;
        if let Some(
            Fact::ApprovalClosed { approval_id: id, .. } | Fact::CallClosed { call_id: id, .. },
        ) = entry.payload.as_fact()
        {
            op.with(permit).put(&ApprovalRow { comment: None, ..op.tx.require(id)? })?;
        }
        let was_import = entry.payload.is(EntryKind::Chat).then(|| entry.payload.is_import());
        let was = entry.payload.as_fact().map(|_| stored.kind().as_str().into());
        let is_message = matches!(stored.kind(), EntryKind::Chat | EntryKind::MessageEdited);
        let (reason, deleted) = (self.reason.clone(), self.deleting_in.is_some() && is_message);
        let fact = Fact::Redacted { reason, was_import, was, deleted };
        op.log_at(permit, stored.thread, Some(entry.id.into()), fact).map(drop)
    }

    /// A message takes its other versions, its reactions and its side thread's title with it, and an
    /// approval's texts take the amendments that were made from them.
    fn what_follows_from(&self, entry: &Entry) -> Result<()> {
        let Self { op, permit, .. } = self;
        match (entry.payload.as_fact(), entry.resource()) {
            (Some(Fact::ReactionAdded { emoji }), Some(ResourceId::Entry(id))) => {
                let reaction = ReactionRow::at(id.seq(), emoji, entry.stamp.author_id);
                op.with(permit).delete_all(reaction)?;
            }
            (Some(Fact::ApprovalRequested { .. } | Fact::ApprovalAmended { .. }), _) => {
                // The last first, so that each is found once.
                amendments_after(op, entry)?.iter().rev().try_for_each(|later| self.entry(later))?
            }
            _ if entry.payload.is(EntryKind::Chat) => {
                op.with(permit).delete_all(ReactionRow::on(entry.seq))?;
                let Some(row) = op.tx.get::<MessageRow>(entry.seq)? else { return Ok(()) };
                messages::edits_of(op.tx, entry.id)?
                    .iter()
                    .try_for_each(|edit| self.entry(edit))?;
                row.side_thread_id.map(|thread| self.summaries_of(thread)).transpose()?;
                let following = permit.cascade(Cascade::MessageChanged)?;
                side_threads::follow_root(op, &following, &row, "")?;
                op.with(&following).put(&MessageRow { edit_seq: None, ..row })?;
            }
            _ => {}
        }
        Ok(())
    }

    fn summaries_of(&self, thread: ThreadId) -> Result<()> {
        Ok(self.op.with(&self.permit).delete_all(SummaryRow::of(thread, 0)).map(drop)?)
    }

    pub(super) fn copies(&self, traces: &Traces) -> Result<()> {
        copies::erase(self.op, &self.permit, traces, self.deleting_in)
    }

    /// Logs the redaction of something that is not an entry.
    pub(super) fn record(
        &self,
        thread: Option<ThreadId>,
        about: impl Into<ResourceId>,
    ) -> Result<()> {
        let fact = Fact::Redacted {
            reason: self.reason.clone(),
            was_import: None,
            was: None,
            deleted: false,
        };
        self.op.log_at(&self.permit, thread, Some(about.into()), fact).map(drop)
    }

    /// Erases the copies, and what the database's files still hold of all that has gone.
    pub(super) fn finish(self, traces: Option<&Traces>) -> Result<()> {
        traces.map(|traces| self.copies(traces)).transpose()?;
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

/// What tells the copies of an entry, in all of its versions.
pub(super) fn words_of(op: &Reading, entry: &Entry) -> Result<ErasedWords> {
    let (mut versions, via) = (words(&entry.payload), entry.stamp.via.id.clone());
    let mut other_ids: Vec<_> =
        attachments::named_by(entry).into_iter().map(|id| id.to_string()).collect();
    if let Some(row) = op.tx.get::<MessageRow>(entry.seq)? {
        for edit in messages::edits_of(op.tx, entry.id)? {
            let edit = edit.parse()?;
            versions.extend(words(&edit.payload));
            other_ids.push(edit.id.to_string());
        }
        if let Some(thread) = row.side_thread_id {
            let titles: Vec<_> = versions.iter().map(|it| side_threads::title_from(it)).collect();
            versions.extend(titles.into_iter().filter(|title| title != side_threads::UNTITLED));
            other_ids.push(thread.to_string());
        }
    }
    for later in amendments_after(op, entry)? {
        versions.extend(words(&later.payload()?));
    }
    Ok(ErasedWords { id: entry.id, via, written_at: entry.ts, versions, other_ids })
}

/// For an entry that has an approval's texts: those that amend them further.
fn amendments_after(op: &Reading, entry: &Entry) -> Result<Vec<StoredEntry>> {
    let Some(approval) =
        entry.payload.fields.get("texts").and(entry.payload.fields.get("approvalId"))
    else {
        return Ok(Vec::new());
    };
    let (after, kind) = (Some(entry.seq), Some(EntryKind::ApprovalAmended));
    let mut later = Vec::new();
    for stored in op.tx.entries(Scan { thread: entry.thread_id, after, kind, ..Scan::default() }) {
        let stored = stored?;
        later.extend(
            (stored.payload()?.fields.get("approvalId") == Some(approval)).then_some(stored),
        );
    }
    Ok(later)
}

/// What somebody wrote in a payload.
pub(super) fn words(payload: &Payload) -> Vec<String> {
    fn within(fields: &Map<String, Value>) -> Vec<String> {
        let of_field = |(name, value): (&String, &Value)| match value {
            Value::String(text) if WORDS.contains(&name.as_str()) => vec![text.clone()],
            Value::Object(_) if name == "texts" => {
                strings(value).into_iter().map(String::from).collect()
            }
            Value::Object(fields) => within(fields),
            _ => Vec::new(),
        };
        fields.iter().flat_map(of_field).collect()
    }
    within(&payload.fields)
}

pub(super) fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text.trim()],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}
