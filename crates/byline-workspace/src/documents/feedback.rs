//! Feedback on a message or a revision. It lives only in the log, so that it can be redacted.

use std::collections::HashMap;

use byline_access::{Owned, WriteAction};
use byline_store::{Placement, Scan};
use byline_types::api::{Feedback, NewFeedback, Nothing, Page, Paging, ResourceQuery, Version};
use byline_types::entry::{Entry, EntryKind, Fact};
use byline_types::id::{EntryId, PrincipalId, ResourceId, Seq, ThreadId};

use crate::conversation::entries;
use crate::documents::{artifacts, revisions};
use crate::kernel::{Error, Reading, Result, Writing};

pub fn give(op: &Writing, (): (), new: NewFeedback) -> Result<Feedback> {
    let thread = thread_of(op, new.resource_id)?;
    let permit =
        op.authorize(WriteAction::GiveFeedback, thread.map_or(new.resource_id, Into::into))?;
    let version = match (new.resource_id, new.version) {
        (ResourceId::Artifact(id), version) => Some(revisions::find(op.tx, id, version)?.version),
        (_, None) => None,
        (_, Some(_)) => return Err(Error::invalid("version is for feedback on an artifact")),
    };
    let fact = Fact::FeedbackGiven {
        version,
        rating: new.rating,
        comment: op.remark("comment", new.comment)?,
    };
    let placement = Placement { thread, about: Some(new.resource_id), cause: None };
    show(op.with(&permit).append(placement, fact.into())?.1.parse()?).ok_or(Error::NotFound)
}

/// The feedback stays in the log, and leaves the list.
pub fn withdraw(op: &Writing, id: EntryId, _: Nothing) -> Result<()> {
    let entry = entries::visible(op, id)?.parse()?;
    let thread = entry.thread_id;
    let given = show(entry).ok_or(Error::NotFound)?;
    let (target, owned) =
        (thread.map_or(given.resource_id, Into::into), (Owned::Feedback, given.author_id));
    let permit = op.authorize_owned(WriteAction::GiveFeedback, target, owned)?;
    if !Withdrawals::on(op, given.resource_id)?.cover(&given) {
        let fact = Fact::FeedbackWithdrawn { version: given.version };
        op.log_at(&permit, thread, Some(given.resource_id), fact)?;
    }
    Ok(())
}

/// When each author last took back their feedback on a thing, or on each of its versions.
struct Withdrawals(HashMap<(PrincipalId, Option<Version>), Seq>);

impl Withdrawals {
    fn on(op: &Reading, thing: ResourceId) -> Result<Self> {
        let (about, kind) = (Some(thing), Some(EntryKind::FeedbackWithdrawn));
        let mut latest = HashMap::new();
        for stored in op.tx.entries(Scan { about, kind, ..Scan::default() }) {
            let entry = stored?.parse()?;
            if let Some(Fact::FeedbackWithdrawn { version }) = entry.payload.as_fact() {
                latest.insert((entry.stamp.author_id, version), entry.seq);
            }
        }
        Ok(Self(latest))
    }

    fn cover(&self, given: &Feedback) -> bool {
        self.0.get(&(given.author_id, given.version)).is_some_and(|seq| *seq > given.id.seq())
    }
}

pub fn list(op: &Reading, (): (), query: ResourceQuery) -> Result<Page<Feedback>> {
    thread_of(op, query.resource_id)?;
    let paging = Paging { after: query.after, limit: query.limit };
    let scan = Scan {
        about: Some(query.resource_id),
        kind: Some(EntryKind::FeedbackGiven),
        after: paging.cursor()?,
        ..Scan::default()
    };
    let Page { items, next } = entries::page(op, scan, paging.size()?)?;
    let items = items.iter().map(|entry| entry.parse()).collect::<Result<Vec<_>, _>>()?;
    let withdrawals = Withdrawals::on(op, query.resource_id)?;
    let standing = items.into_iter().filter_map(show).filter(|given| !withdrawals.cover(given));
    Ok(Page { items: standing.collect(), next })
}

/// Checks that the caller can see what the feedback is on. For a message, gives its thread.
fn thread_of(op: &Reading, resource: ResourceId) -> Result<Option<ThreadId>> {
    let neither = || Error::invalid("resourceId must be the id of a message or an artifact");
    match resource {
        ResourceId::Artifact(id) => artifacts::readable(op, id).map(|_| None),
        ResourceId::Entry(id) => {
            let entry = entries::visible(op, id)?.parse()?;
            let kind = entry.payload.entry_kind();
            let is_message = kind.is_message() || kind == EntryKind::Erased;
            entry
                .thread_id
                .filter(|_| is_message && entry.resource_id.is_none())
                .map(Some)
                .ok_or_else(neither)
        }
        _ => Err(neither()),
    }
}

fn show(entry: Entry) -> Option<Feedback> {
    let Fact::FeedbackGiven { version, rating, comment } = entry.payload.as_fact()? else {
        return None;
    };
    let (id, author_id, ts) = (entry.id, entry.stamp.author_id, entry.ts);
    Some(Feedback { id, resource_id: entry.resource()?, version, author_id, rating, comment, ts })
}
