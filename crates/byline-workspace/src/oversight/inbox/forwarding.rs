//! Forwards a person's inbox to an address of their own, on a host that an admin has allowed. Both
//! the host and the person's access are checked again as each item leaves.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::hosts;
use byline_store::tables::{ForwardQueueRow, ForwardingHostRow, ForwardingRow};
use byline_store::{Query, StoredEntry};
use byline_types::Invalid;
use byline_types::api::{
    ForwardKind, Forwarding, ForwardingChange, ForwardingHosts, InboxItem, InboxKind,
    NewForwarding, Nothing,
};
use byline_types::entry::{EntryKind, Fact};
use byline_types::id::{PrincipalId, ResourceId};
use serde_json::{Value, json};

use crate::automation::requests::Response;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::{HttpTarget, web_address};
use crate::kernel::{Error, Reading, Result, Writing};
use crate::oversight::inbox::items;

const MOST_HOSTS: usize = 100;

fn allowed_hosts(op: &Reading) -> Result<Vec<String>> {
    let mut rows = op.tx.all(Query::<ForwardingHostRow>::every())?;
    rows.sort_by_key(|row| row.place);
    Ok(rows.into_iter().map(|row| row.host).collect())
}

pub(super) fn check_host(op: &Reading, address: &str) -> Result<url::Url> {
    let url = web_address("url", address)?;
    let (host, port) =
        (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    if hosts::allow(&allowed_hosts(op)?, host, port) {
        return Ok(url);
    }
    let message = format!(
        "no admin has allowed forwarding to {host}:{port}; one can with `byline inbox allow`"
    );
    Err(Invalid::new("host_not_allowed", message).into())
}

pub fn get(op: &Reading, (): (), _: Nothing) -> Result<Forwarding> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    let row = op.tx.get::<ForwardingRow>(op.author())?;
    Ok(Forwarding {
        kind: row.as_ref().map(|row| row.kind),
        origin: row.as_ref().map(|row| row.origin.clone()),
        private_words: row.as_ref().is_some_and(|row| row.private_words),
        last_error: row.and_then(|row| row.last_error),
        allowed_hosts: allowed_hosts(op)?,
    })
}

pub fn set(
    op: &Writing,
    (): (),
    NewForwarding { kind, url, secret }: NewForwarding,
) -> Result<Forwarding> {
    let (permit, person_id) = (op.authorize(WriteAction::ForwardInbox, WORKSPACE)?, op.author());
    if kind == ForwardKind::Unknown {
        return Err(Error::invalid("kind must be slack or ntfy"));
    }
    let url = check_host(op, &url)?;
    let origin = url.origin().ascii_serialization();
    let old = op.tx.get::<ForwardingRow>(person_id)?.filter(|old| old.origin == origin);
    let kept =
        old.and_then(|old| HttpTarget::unseal(&op.shared.vault, person_id, &old.sealed)?.secret);
    let target = HttpTarget::checked(url, secret.or(kept), None)?;
    let sealed = op.seal(person_id, &serde_json::to_string(&target)?)?;
    op.with(&permit).put(&ForwardingRow {
        person_id,
        kind,
        origin: origin.clone(),
        sealed,
        last_error: None,
        private_words: false,
    })?;
    op.log_at(&permit, None, None, Fact::ForwardingChanged { origin: Some(origin) })?;
    get(op, (), Nothing {})
}

pub fn change(op: &Writing, (): (), change: ForwardingChange) -> Result<Forwarding> {
    let permit = op.authorize(WriteAction::ForwardInbox, WORKSPACE)?;
    let none =
        || Error::conflict("not_forwarded", "your inbox is not forwarded; give an address first");
    let row: ForwardingRow = op.tx.get(op.author())?.ok_or_else(none)?;
    if let Some(forwarded) = change.private_words.filter(|chosen| *chosen != row.private_words) {
        op.with(&permit).put(&ForwardingRow { private_words: forwarded, ..row })?;
        op.log_at(&permit, None, None, Fact::PrivateWordsSet { forwarded })?;
    }
    get(op, (), Nothing {})
}

pub fn stop(op: &Writing, (): (), _: Nothing) -> Result<()> {
    end(op, &op.authorize(WriteAction::ForwardInbox, WORKSPACE)?, op.author())
}

pub(super) fn end(op: &Writing, permit: &WritePermit, person: PrincipalId) -> Result<()> {
    let Some(row) = op.tx.get::<ForwardingRow>(person)? else { return Ok(()) };
    op.with(permit).delete(&row)?;
    op.with(permit).delete_all(ForwardQueueRow::to(person, ""))?;
    op.log_at(permit, None, None, Fact::ForwardingChanged { origin: None }).map(drop)
}

pub fn allow(op: &Writing, (): (), given: ForwardingHosts) -> Result<Forwarding> {
    let permit = op.authorize(WriteAction::AllowForwarding, WORKSPACE)?;
    if given.hosts.len() > MOST_HOSTS {
        return Err(Invalid::too_large(format!("there may be {MOST_HOSTS} hosts")).into());
    }
    op.with(&permit).delete_all(Query::<ForwardingHostRow>::every())?;
    for (host, place) in given.hosts.iter().zip(0..) {
        op.with(&permit).put(&ForwardingHostRow { host: hosts::pattern(host)?, place })?;
    }
    op.log_at(&permit, None, None, Fact::ForwardingHostsSet { hosts: allowed_hosts(op)? })?;
    get(op, (), Nothing {})
}

pub(super) fn people(op: &Reading) -> Result<Vec<PrincipalId>> {
    Ok(op.tx.picked(Query::every(), |row: ForwardingRow| Some(row.person_id))?)
}

/// What an entry is in a person's inbox, if they may send that out of Byline. `op` is the system's.
pub(super) fn item(
    op: &Reading,
    person: PrincipalId,
    entry: &StoredEntry,
) -> Result<Option<InboxItem>> {
    match op.as_if(person)? {
        Some(theirs) if theirs.may(WriteAction::ForwardInbox, WORKSPACE)? => {
            items::of_entry(&theirs, entry)
        }
        _ => Ok(None),
    }
}

/// What a person's address is to be sent about an entry, if anything.
fn text(op: &Reading, person: PrincipalId, entry: &StoredEntry) -> Result<Option<String>> {
    let home = op.home();
    if entry.kind() == EntryKind::ForwardingChanged {
        return Ok(Some(format!("Your Byline inbox is forwarded here.\n{home}/inbox")));
    }
    let Some(item) = item(op, person, entry)? else { return Ok(None) };
    let may_quote =
        op.tx.require::<ForwardingRow>(person)?.private_words || !is_private(op, entry)?;
    let (place, text) = match (may_quote, item.kind) {
        (true, _) => (format!("{:?}", item.title), &*item.text),
        (false, InboxKind::Proposal) => ("something, in private".into(), ""),
        (false, _) => ("a private thread".into(), ""),
    };
    let headline = items::headline(op, &item, &place)?;
    // On one quoted line, nobody's text can pass for a headline or for the link.
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let quoted = if words.is_empty() { words } else { format!("\n“{words}”") };
    Ok(Some(format!("{headline}{quoted}\n{home}/inbox")))
}

/// Whether an entry is in a private thread, or about something that is private.
fn is_private(op: &Reading, entry: &StoredEntry) -> Result<bool> {
    let proposal = entry.about.filter(|about| matches!(about, ResourceId::Proposal(_)));
    let mut things = entry.thread.map(Into::into).into_iter().chain(proposal);
    things.try_fold(false, |any, id| Ok(any || !op.resource(id)?.granted_through().is_empty()))
}

/// A request to a person's address.
#[derive(Clone)]
pub struct Forward {
    pub target: HttpTarget,
    pub body: Value,
    pub idempotency_key: String,
    /// The forwarding as it stood when this left.
    under: ForwardingRow,
}

pub(super) fn compose(
    op: &Reading,
    &ForwardQueueRow { person_id, seq, .. }: &ForwardQueueRow,
) -> Result<Option<Forward>> {
    let Some((row, entry)) = op.tx.get::<ForwardingRow>(person_id)?.zip(op.tx.entry_at(seq)?)
    else {
        return Ok(None);
    };
    let Some(text) = text(op, person_id, &entry)? else { return Ok(None) };
    let lost = || Error::invalid("the address was encrypted with another secret key; set it again");
    let target: HttpTarget =
        HttpTarget::unseal(&op.shared.vault, person_id, &row.sealed).ok_or_else(lost)?;
    check_host(op, &target.url)?;
    let body = match row.kind {
        // Slack reads these three as markup. Mattermost reads a bare @channel too.
        ForwardKind::Slack => {
            let text = text
                .replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('>', "&gt;")
                .replace('@', "@\u{200b}");
            json!({"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false})
        }
        _ => text.into(),
    };
    Ok(Some(Forward { target, body, idempotency_key: format!("{person_id}-{seq}"), under: row }))
}

pub(super) fn note_response(
    op: &Writing,
    permit: &WritePermit,
    sent: &Forward,
    response: Response,
) -> Result<()> {
    let (then, person) = (&sent.under, sent.under.person_id);
    // A late answer says nothing of a newer address, or of a failure since its request left.
    let now = op.tx.get::<ForwardingRow>(person)?;
    let Some(now) = now.filter(|now| now.sealed == then.sealed) else { return Ok(()) };
    match response {
        Response::Answered(_) if now.last_error != then.last_error => Ok(()),
        Response::Answered(_) => note(op, permit, person, None),
        Response::Transient(cause, _) | Response::Refused(cause) => {
            note(op, permit, person, Some(cause))
        }
    }
}

pub(super) fn note(
    op: &Writing,
    permit: &WritePermit,
    person: PrincipalId,
    last_error: Option<String>,
) -> Result<()> {
    let changed = op.tx.get::<ForwardingRow>(person)?.filter(|row| row.last_error != last_error);
    Ok(changed.map_or(Ok(()), |row| op.with(permit).put(&ForwardingRow { last_error, ..row }))?)
}
