//! Sends a person's inbox to their browsers. A browser's push service carries each item, and cannot
//! read it, so the words of private things go too.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::authority::Authority;
use byline_core::hosts;
use byline_store::Query;
use byline_store::tables::{ForwardQueueRow, PushDeviceRow, PushKeyRow};
use byline_types::api::{InboxItem, NewPushDevice, Nothing, Page, PushDevice, PushKey};
use byline_types::entry::Fact;
use byline_types::id::PrincipalId;
use byline_types::time::HOUR;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::kernel::caller::Origin;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::web_address;
use crate::kernel::{Error, Reading, Result, Writing, sealing};
use crate::oversight::inbox::web_push::{Recipient, Sender};
use crate::oversight::inbox::{forwarding, items};

/// Chrome's, Firefox's, Safari's and Edge's. Any other needs an admin to allow it.
const SERVICES: [&str; 5] = [
    "fcm.googleapis.com:443",
    "jmt17.google.com:443",
    "*.push.services.mozilla.com:443",
    "*.push.apple.com:443",
    "*.notify.windows.com:443",
];
/// A further one takes the place of the oldest.
const MOST_DEVICES: usize = 10;
const ENDPOINT_BYTES: usize = 2_048;

fn failed(_: aws_lc_rs::error::Unspecified) -> Error {
    Error::Internal("a notification cannot be signed or encrypted".into())
}

fn sender(op: &Reading, person: PrincipalId) -> Result<Option<Sender>> {
    let Some(row) = op.tx.get::<PushKeyRow>(person)? else { return Ok(None) };
    let stored = op.shared.vault.open(person, &row.sealed);
    stored.and_then(|stored| Sender::parse(&stored)).ok_or_else(sealing::wrong_key).map(Some)
}

pub fn key(op: &Writing, (): (), _: Nothing) -> Result<PushKey> {
    let (permit, person_id) = (op.authorize(WriteAction::ForwardInbox, WORKSPACE)?, op.author());
    if op.tx.get::<PushKeyRow>(person_id)?.is_none() {
        let sealed = op.seal(person_id, &Sender::generate().map_err(failed)?)?;
        op.with(&permit).insert(&PushKeyRow { person_id, sealed })?;
    }
    Ok(PushKey { public_key: sender(op, person_id)?.ok_or(Error::NotFound)?.public_key() })
}

fn check_host(op: &Reading, endpoint: &str) -> Result<url::Url> {
    let url = web_address("endpoint", endpoint)?;
    let (host, port) =
        (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    match url.scheme() == "https" && hosts::allow(&SERVICES.map(String::from), host, port) {
        true => Ok(url),
        false => forwarding::check_host(op, endpoint),
    }
}

pub fn add(op: &Writing, (): (), new: NewPushDevice) -> Result<PushDevice> {
    let (permit, person_id) = (op.authorize(WriteAction::ForwardInbox, WORKSPACE)?, op.author());
    let Origin::Credential(credential_id) = op.caller.origin else { return Err(Error::NotFound) };
    if new.endpoint.len() > ENDPOINT_BYTES || Recipient::parse(&new.p256dh, &new.auth).is_none() {
        return Err(Error::invalid(
            "endpoint, p256dh and auth must be those of a browser's subscription",
        ));
    }
    let origin = check_host(op, &new.endpoint)?.origin().ascii_serialization();
    key(op, (), Nothing {})?;
    let id = hex::encode(&Sha256::digest(format!("{person_id} {}", new.endpoint))[..16]);
    let known = op.tx.get::<PushDeviceRow>(id.clone())?;
    let created_at = known.as_ref().map_or(op.now(), |known| known.created_at);
    let sealed = op.seal(person_id, &serde_json::to_string(&new)?)?;
    let row = PushDeviceRow { id, person_id, credential_id, origin, sealed, created_at };
    if known.is_none() {
        let others = op.tx.all(PushDeviceRow::of(person_id))?;
        let oldest = others.iter().min_by_key(|other| other.created_at);
        oldest
            .filter(|_| others.len() >= MOST_DEVICES)
            .map(|oldest| forget(op, &permit, oldest))
            .transpose()?;
        op.log_at(
            &permit,
            None,
            None,
            Fact::PushDeviceChanged { origin: row.origin.clone(), added: true },
        )?;
    }
    op.with(&permit).put(&row)?;
    Ok(show(row))
}

pub fn list(op: &Reading, (): (), _: Nothing) -> Result<Page<PushDevice>> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    let mut devices = Vec::new();
    for row in op.tx.all(PushDeviceRow::of(op.author()))? {
        devices.extend(is_signed_in(op, &row)?.then(|| show(row)));
    }
    Ok(Page::whole(devices))
}

pub fn remove(op: &Writing, id: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ForwardInbox, WORKSPACE)?;
    let own = op.tx.get::<PushDeviceRow>(id)?.filter(|row| row.person_id == op.author());
    let row = own.ok_or(Error::NotFound)?;
    forget(op, &permit, &row)?;
    op.log_at(&permit, None, None, Fact::PushDeviceChanged { origin: row.origin, added: false })
        .map(drop)
}

pub(super) fn forget(op: &Writing, permit: &WritePermit, device: &PushDeviceRow) -> Result<()> {
    op.with(permit).delete_all(ForwardQueueRow::to(device.person_id, &device.id))?;
    Ok(op.with(permit).delete(device)?)
}

pub(super) fn end(op: &Writing, permit: &WritePermit, person: PrincipalId) -> Result<()> {
    op.tx.all(PushDeviceRow::of(person))?.iter().try_for_each(|row| forget(op, permit, row))?;
    Ok(op.tx.get::<PushKeyRow>(person)?.map_or(Ok(()), |key| op.with(permit).delete(&key))?)
}

fn show(PushDeviceRow { id, origin, created_at, .. }: PushDeviceRow) -> PushDevice {
    PushDevice { id, origin, created_at }
}

/// Each device, with whose it is.
pub(super) fn devices(op: &Reading) -> Result<Vec<(PrincipalId, String)>> {
    Ok(op.tx.picked(Query::every(), |row: PushDeviceRow| Some((row.person_id, row.id)))?)
}

/// A browser that has been signed out of is told nothing more.
fn is_signed_in(op: &Reading, device: &PushDeviceRow) -> Result<bool> {
    let authority =
        Authority { key: Some(device.credential_id), ..Authority::whole(device.person_id) };
    op.would_allow(&authority, ReadAction::Enter, WORKSPACE)
}

/// A request to a push service.
#[derive(Clone)]
pub struct Push {
    pub endpoint: String,
    pub authorization: String,
    pub body: Vec<u8>,
}

/// What a device is to be sent, if anything. `op` is the system's.
pub(super) fn compose(op: &Reading, queued: &ForwardQueueRow) -> Result<Option<Push>> {
    let (person, device) = (queued.person_id, op.tx.get::<PushDeviceRow>(queued.device.clone())?);
    let (Some(device), Some(entry), Some(sender)) =
        (device, op.tx.entry_at(queued.seq)?, sender(op, person)?)
    else {
        return Ok(None);
    };
    let Some(item) = forwarding::item(op, person, &entry)? else { return Ok(None) };
    if !is_signed_in(op, &device)? {
        return Ok(None);
    }
    let stored = op.shared.vault.open(person, &device.sealed).ok_or_else(sealing::wrong_key)?;
    let NewPushDevice { endpoint, p256dh, auth } = serde_json::from_str(&stored)?;
    check_host(op, &endpoint)?;

    let title = items::headline(op, &item, &format!("“{}”", item.title))?;
    let message =
        json!({"title": title, "body": item.text, "path": path_of(op, &item), "tag": item.id});
    let recipient = Recipient::parse(&p256dh, &auth).ok_or(Error::NotFound)?;
    let (contact, until) = (&op.shared.settings.public_url, (op.now() + HOUR).millis() / 1000);
    Ok(Some(Push {
        authorization: sender.authorization(&device.origin, contact, until).map_err(failed)?,
        body: recipient.encrypt(message.to_string().as_bytes()).map_err(failed)?,
        endpoint,
    }))
}

fn path_of(op: &Reading, item: &InboxItem) -> String {
    let home = format!("/w/{}", op.caller.slug);
    match item.thread_id.zip(item.message_id) {
        Some((thread, message)) => format!("{home}/threads/{thread}/{message}"),
        None => format!("{home}/inbox"),
    }
}
