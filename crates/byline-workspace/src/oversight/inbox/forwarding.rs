//! Forwards a person's inbox to an address of their own, on a host that an admin has allowed. Both
//! the host and the person's access are checked again as each item leaves.

use std::time::Duration;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::hosts;
use byline_store::tables::{ForwardQueueRow, ForwardingHostRow, ForwardingRow, PrincipalRow};
use byline_store::{Query, StoredEntry};
use byline_types::api::{
    ForwardKind, Forwarding, ForwardingChange, ForwardingHosts, InboxItem, InboxKind,
    NewForwarding, Nothing,
};
use byline_types::entry::{EntryKind, Fact};
use byline_types::id::{PrincipalId, ResourceId, Seq};
use byline_types::time::HOUR;
use byline_types::{Backoff, Invalid, Timestamp};
use serde_json::{Value, json};

use crate::automation::executor::{REQUEST_TIME, Response};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::{HttpTarget, web_address};
use crate::kernel::{Error, Reading, Result, Writing};
use crate::oversight::inbox::items;

const MOST_HOSTS: usize = 100;
const AT_ONCE: usize = 16;
const ATTEMPTS: i64 = 5;
const BACKOFF: Backoff = Backoff { first: Duration::from_secs(2), factor: 4, longest: HOUR };

fn allowed_hosts(op: &Reading) -> Result<Vec<String>> {
    let mut rows = op.tx.all(Query::<ForwardingHostRow>::every())?;
    rows.sort_by_key(|row| row.place);
    Ok(rows.into_iter().map(|row| row.host).collect())
}

fn check_host(op: &Reading, address: &str) -> Result<url::Url> {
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
    op.with(permit).delete_all(ForwardQueueRow::to(person))?;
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

/// What a person is to be sent about an entry, if anything. `op` is the system's.
pub(super) fn text(
    op: &Reading,
    person: PrincipalId,
    entry: &StoredEntry,
) -> Result<Option<String>> {
    let Some(theirs) = op.as_if(person)? else { return Ok(None) };
    let home = format!("{}/w/{}", op.shared.settings.public_url, op.caller.slug);
    if !theirs.may(WriteAction::ForwardInbox, WORKSPACE)? {
        return Ok(None);
    }
    if entry.kind() == EntryKind::ForwardingChanged {
        return Ok((entry.parse()?.stamp.author_id == person)
            .then(|| format!("Your Byline inbox is forwarded here.\n{home}/inbox")));
    }
    let Some(InboxItem { kind, author_id, title, text, .. }) = items::of_entry(&theirs, entry)?
    else {
        return Ok(None);
    };
    let author = op
        .tx
        .require::<PrincipalRow>(author_id)
        .map(|row| format!("{} ({})", row.name, row.kind))?;
    let may_quote =
        op.tx.require::<ForwardingRow>(person)?.private_words || !is_private(op, entry)?;
    let (place, text) = match (may_quote, kind) {
        (true, _) => (format!("{title:?}"), text),
        (false, InboxKind::Proposal) => ("something, in private".into(), String::new()),
        (false, _) => ("a private thread".into(), String::new()),
    };
    let headline = match kind {
        InboxKind::Mention => format!("{author} mentioned you in {place}"),
        InboxKind::Proposal => format!("{author} proposes a change to {place}"),
        InboxKind::Approval | InboxKind::Call => {
            format!("{author} asks for your approval in {place}")
        }
        _ => format!("A run failed: {place}"),
    };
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

/// A request that is made outside any transaction.
#[derive(Clone)]
pub struct ForwardRequest {
    pub target: HttpTarget,
    pub body: Value,
    pub idempotency_key: String,
    seq: Seq,
    /// The forwarding as it stood when this left.
    under: ForwardingRow,
}

/// Takes the requests that are due, for as long as sending one may take, and says when more will be.
pub fn take_due(op: &Writing) -> Result<(Vec<ForwardRequest>, Option<Timestamp>)> {
    let permit = op.authorize(WriteAction::SendForwards, WORKSPACE)?;
    let (mut requests, mut next) = (Vec::new(), None);
    for mut row in op.tx.next_forwards(AT_ONCE + 1)? {
        if row.due_at <= op.now() && requests.len() < AT_ONCE {
            match op.attempt(|| compose(op, &row))? {
                Ok(Some(request)) if row.attempts < ATTEMPTS => requests.push(request),
                // It may be the database's fault, and so it counts as one attempt.
                Err(Error::Store(_)) if row.attempts < ATTEMPTS => {}
                dropped => {
                    dropped
                        .err()
                        .map(|error| note(op, &permit, row.person_id, Some(error.to_string())))
                        .transpose()?;
                    op.with(&permit).delete(&row)?;
                    next = Some(op.now());
                    continue;
                }
            }
            (row.attempts, row.due_at) = (row.attempts + 1, op.now() + 2 * REQUEST_TIME);
            op.with(&permit).put(&row)?;
        }
        next = Timestamp::earliest(next, Some(row.due_at.max(op.now() + BACKOFF.first / 2)));
    }
    Ok((requests, next))
}

fn compose(
    op: &Reading,
    &ForwardQueueRow { person_id, seq, .. }: &ForwardQueueRow,
) -> Result<Option<ForwardRequest>> {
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
    Ok(Some(ForwardRequest {
        target,
        body,
        idempotency_key: format!("{person_id}-{seq}"),
        seq,
        under: row,
    }))
}

pub fn take_response(op: &Writing, request: &ForwardRequest, response: Response) -> Result<()> {
    let permit = op.authorize(WriteAction::SendForwards, WORKSPACE)?;
    let (then, person) = (&request.under, request.under.person_id);
    let Some(row) = op.tx.first(ForwardQueueRow::at(person, request.seq))? else { return Ok(()) };
    match &response {
        Response::Transient(_, wait) => {
            let due_at = op.now() + wait.unwrap_or(BACKOFF.after(row.attempts as u32));
            op.with(&permit).put(&ForwardQueueRow { due_at, ..row })?
        }
        _ => op.with(&permit).delete(&row)?,
    }
    // A late answer says nothing of a newer address, or of a failure since its request left.
    let now = op.tx.get::<ForwardingRow>(person)?;
    let Some(now) = now.filter(|now| now.sealed == then.sealed) else { return Ok(()) };
    match response {
        Response::Answered(_) if now.last_error != then.last_error => Ok(()),
        Response::Answered(_) => note(op, &permit, person, None),
        Response::Transient(cause, _) | Response::Refused(cause) => {
            note(op, &permit, person, Some(cause))
        }
    }
}

fn note(
    op: &Writing,
    permit: &WritePermit,
    person: PrincipalId,
    last_error: Option<String>,
) -> Result<()> {
    let changed = op.tx.get::<ForwardingRow>(person)?.filter(|row| row.last_error != last_error);
    Ok(changed.map_or(Ok(()), |row| op.with(permit).put(&ForwardingRow { last_error, ..row }))?)
}
