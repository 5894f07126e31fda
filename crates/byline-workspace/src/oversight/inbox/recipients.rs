//! Works out whom an entry concerns, and why. `op` is the director's throughout.

use std::collections::{BTreeMap, HashMap};

use byline_core::audience::Audience;
use byline_core::mention;
use byline_store::StoredEntry;
use byline_store::tables::{
    MarkRow, PrincipalRow, RuleRunRow, RuleVersionRow, RunRow, SandboxJob, SandboxRow, ThreadRow,
    TurnRow,
};
use byline_types::api::{InboxKind, Notify, PrincipalKind, RunStatus};
use byline_types::entry::{Chat, Dispatch, Entry, EntryKind, Fact, Handover};
use byline_types::id::{PrincipalId, ResourceId, ThreadId};
use quick_cache::sync::Cache;

use crate::automation::requesters;
use crate::conversation::messages;
use crate::kernel::{Error, Reading, Result};
use crate::people::names::{self, Mentioned};

/// Whom to tell, each for the strongest of their reasons.
pub(super) type Told = BTreeMap<PrincipalId, InboxKind>;

/// For each thread, whether it is a direct or a side thread. That never changes.
struct Conversations(Cache<ThreadId, bool>);

impl Default for Conversations {
    fn default() -> Self {
        Self(Cache::new(20_000))
    }
}

/// A cheap test that is true of every entry that could reach an inbox, for one look at the log.
#[derive(Default)]
pub(crate) struct Sieve {
    /// Whether someone may be told of any message at all in a thread.
    is_followed: HashMap<ThreadId, bool>,
}

impl Sieve {
    pub(crate) fn may_care(&mut self, op: &Reading, entry: &StoredEntry) -> Result<bool> {
        use EntryKind::*;
        Ok(match (entry.kind(), entry.thread) {
            (Chat, _) if entry.json.contains(r#""attribution":{"#) => false,
            (Chat, Some(thread)) => {
                mention::may_hold_one(&entry.json)
                    || entry.json.contains(r#""replyTo":"#)
                    || self.is_followed(op, thread)?
            }
            (MessageEdited, _) => mention::may_hold_one(&entry.json),
            (
                ChildFinished | RuleFinished | DispatchFailed | CallUnknown | ForwardingChanged,
                _,
            ) => true,
            (ProposalOpened | ProposalReleased | ApprovalRequested | CallWaiting, _) => true,
            _ => false,
        })
    }

    pub(super) fn is_followed(&mut self, op: &Reading, thread: ThreadId) -> Result<bool> {
        if let Some(known) = self.is_followed.get(&thread) {
            return Ok(*known);
        }
        let is_conversation =
            op.shared.extension::<Conversations>().0.get_or_insert_with(&thread, || {
                let row: ThreadRow = op.tx.require(thread)?;
                Ok::<_, Error>(row.root_entry_id.is_some() || !row.members.is_empty())
            })?;
        let is_followed = is_conversation || op.tx.count(MarkRow::listening_in(thread))? > 0;
        self.is_followed.insert(thread, is_followed);
        Ok(is_followed)
    }
}

/// `mentioned` are those whom its text names.
pub(super) fn told_of(op: &Reading, entry: &Entry, mentioned: &Mentioned) -> Result<Told> {
    let mut told = match (entry.payload.as_chat(), entry.payload.as_fact(), entry.resource()) {
        (Some(Chat { attribution: Some(_), .. } | Chat { handover: Some(_), .. }), ..) => {
            Told::new()
        }
        (Some(chat), ..) => of_message(op, entry, &chat, mentioned)?,
        (_, Some(Fact::MessageEdited { text }), Some(ResourceId::Entry(id))) => {
            let first = op.tx.entry(id)?.ok_or(Error::NotFound)?.parse()?;
            let before = messages::as_of(op.tx, first, entry.seq - 1)?.entry;
            of_edit(op, entry, [before.payload.text().unwrap_or_default(), &text])?
        }
        (_, Some(fact), about) => return of_work(op, fact, about),
        _ => Told::new(),
    };
    told.remove(&entry.stamp.author_id);
    Ok(told)
}

fn thread_of(op: &Reading, entry: &Entry) -> Result<ThreadRow> {
    Ok(op.tx.require(entry.thread_id.ok_or(Error::NotFound)?)?)
}

fn of_message(op: &Reading, entry: &Entry, chat: &Chat, mentioned: &Mentioned) -> Result<Told> {
    let (thread, mut told) = (thread_of(op, entry)?, Told::new());
    let mut tell =
        |people: Vec<PrincipalId>, kind| told.extend(people.into_iter().map(|id| (id, kind)));
    for id in thread.beside().into_iter().chain([thread.id]) {
        let listeners = op.tx.picked(MarkRow::listening_in(id), |mark| Some(mark.person_id))?;
        tell(listeners, InboxKind::Message);
    }
    if thread.root_entry_id.is_some() {
        tell(joined(op, &thread)?, InboxKind::Reply);
    }
    if let Some(parent) = chat.reply_to.map(|id| op.tx.entry(id)).transpose()?.flatten() {
        tell(own_author(&parent)?.into_iter().collect(), InboxKind::Reply);
    }
    let direct = thread.beside().map_or(Ok(thread.clone()), |id| op.tx.require(id))?;
    tell(direct.members, InboxKind::Direct);
    // Only an author's own words mention anyone.
    if chat.shared.is_none() {
        tell(addressed(op, &thread, mentioned)?, InboxKind::Mention);
    }
    without_the_silenced(op, &thread, told)
}

/// An edit tells only those whom it is the first to mention.
fn of_edit(op: &Reading, entry: &Entry, versions: [&str; 2]) -> Result<Told> {
    let thread = thread_of(op, entry)?;
    let [before, after] = versions.map(|text| addressed(op, &thread, &names::mentioned(op, text)?));
    let mut told: Told = after?.into_iter().map(|id| (id, InboxKind::Mention)).collect();
    before?.iter().for_each(|id| _ = told.remove(id));
    without_the_silenced(op, &thread, told)
}

fn addressed(op: &Reading, thread: &ThreadRow, mentioned: &Mentioned) -> Result<Vec<PrincipalId>> {
    let here = mentioned.has_here.then(|| joined(op, thread)).transpose()?;
    Ok([mentioned.members.clone(), here.unwrap_or_default()].concat())
}

/// An importer is not answered by a reply to what they imported.
fn own_author(message: &StoredEntry) -> Result<Option<PrincipalId>> {
    let is_own = message.kind() == EntryKind::Chat && !message.payload()?.is_import();
    Ok(is_own.then(|| message.author()).transpose()?)
}

/// Those who have joined a thread, and those who are in it without that and have not left.
fn joined(op: &Reading, thread: &ThreadRow) -> Result<Vec<PrincipalId>> {
    let root = thread.root_entry_id.map(|id| op.tx.entry(id)).transpose()?.flatten();
    let unasked = match (root, &*op.audience(&op.resource(thread.id)?)?) {
        (Some(root), _) => own_author(&root)?.into_iter().collect(),
        (None, Audience::Only(readers)) => readers.iter().copied().collect(),
        (None, Audience::Everyone) => vec![thread.created_by],
    };
    let mut is_in: BTreeMap<_, _> = unasked.into_iter().map(|id| (id, true)).collect();
    is_in
        .extend(op.tx.picked(MarkRow::on(thread.id), |mark| Some((mark.person_id, mark.joined?)))?);
    Ok(is_in.into_iter().filter_map(|(id, is_in)| is_in.then_some(id)).collect())
}

/// A channel's `none` goes for its side threads too, unless one of them is set to `all`.
fn without_the_silenced(op: &Reading, thread: &ThreadRow, mut told: Told) -> Result<Told> {
    let (people, mut setting): (Vec<_>, _) = (told.keys().copied().collect(), HashMap::new());
    for id in thread.beside().into_iter().chain([thread.id]).filter(|_| !people.is_empty()) {
        let marks = op.tx.marks_of(id, &people)?.into_iter();
        setting.extend(
            marks
                .filter(|mark| mark.notify != Notify::Mentions)
                .map(|mark| (mark.person_id, mark.notify)),
        );
    }
    told.retain(|id, _| setting.get(id) != Some(&Notify::None));
    Ok(told)
}

/// The end of some work is for whoever asked for it.
fn of_work(op: &Reading, fact: Fact, about: Option<ResourceId>) -> Result<Told> {
    let (people, kind) = match (fact, about) {
        (Fact::ChildFinished(Handover { run_id, status, .. }), _) => {
            let asker = op.tx.require::<RunRow>(run_id)?.authority.principal;
            // A command is one step of a turn, whose answer is yet to come.
            let job = op.tx.get::<SandboxRow>(run_id)?.map(|sandbox| sandbox.job);
            let is_a_step =
                matches!(job, Some(SandboxJob::Script(_) | SandboxJob::PrivateCommand(_)));
            match status {
                RunStatus::Failed => (vec![asker], InboxKind::FailedRun),
                RunStatus::Completed if !is_a_step => (vec![asker], InboxKind::Finished),
                _ => return Ok(Told::new()),
            }
        }
        (Fact::DispatchFailed(Dispatch { turn_id, ambient: false, .. }), _) => {
            let turn: TurnRow = op.tx.require(turn_id)?;
            (vec![turn.authority.principal], InboxKind::FailedTurn)
        }
        (Fact::CallUnknown { turn_id, .. }, _) => {
            let asker = op.tx.require::<TurnRow>(turn_id)?.authority.principal;
            let asker: PrincipalRow = op.tx.require(asker)?;
            let people = match asker.kind {
                PrincipalKind::Rule => {
                    op.tx.picked(PrincipalRow::admins(), |admin| Some(admin.id))?
                }
                _ => vec![asker.keeper_id.unwrap_or(asker.id)],
            };
            (people, InboxKind::UnknownCall)
        }
        (Fact::RuleFinished { status, .. }, Some(ResourceId::RuleRun(id))) => {
            let run: RuleRunRow = op.tx.require(id)?;
            match status {
                RunStatus::Failed => (
                    [keepers_of(op, &run)?, requesters::direct(op, &run)?].concat(),
                    InboxKind::FailedRun,
                ),
                RunStatus::Completed => (run.firing.by.into_iter().collect(), InboxKind::Finished),
                _ => return Ok(Told::new()),
            }
        }
        _ => return Ok(Told::new()),
    };
    Ok(people.into_iter().map(|id| (id, kind)).collect())
}

/// Whoever installed a run's rule or, if they are no longer an admin, every admin.
fn keepers_of(op: &Reading, run: &RuleRunRow) -> Result<Vec<PrincipalId>> {
    let version = op.tx.first(RuleVersionRow::at(run.rule_id, run.version))?;
    let admins: Vec<_> = op.tx.all(PrincipalRow::admins())?.iter().map(|row| row.id).collect();
    let installer = version.map(|row| row.installed_by).filter(|id| admins.contains(id));
    Ok(installer.map_or(admins, |id| vec![id]))
}
