//! Destinations. An admin names them, so a rule's text never chooses where a request goes.

use byline_access::{ReadAction, WriteAction};
use byline_core::name;
use byline_store::Query;
use byline_store::tables::DestinationRow;
use byline_types::api::{Destination, NewDestination, Nothing, Page, Paging};
use byline_types::entry::Fact;
use byline_types::invalid::Quoted;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::{HttpTarget, web_address};
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::grants;

pub fn set(op: &Writing, (): (), new: NewDestination) -> Result<Destination> {
    let permit = op.authorize(WriteAction::ManageDestinations, WORKSPACE)?;
    let (name, url) = (name::member(&new.name)?, web_address("url", &new.url)?);
    let (origin, old) =
        (url.origin().ascii_serialization(), op.tx.first(DestinationRow::called(&name))?);
    if new.only_new && old.is_some() {
        return Err(Error::stale(&format!("the destination {name}"), 0, 1));
    }
    let id = old.as_ref().map_or_else(fresh_id, |old| old.id);
    let before = old.as_ref().and_then(|old| HttpTarget::unseal(&op.shared.vault, id, &old.sealed));
    let (secret, header) = match before.clone().filter(|before| before.secret.is_some()) {
        None => (new.secret, new.header),
        Some(before) if new.secret.is_some() => (new.secret, new.header.or(before.header)),
        // Otherwise an admin could read a secret that another had set, at their own server.
        Some(_) if old.is_some_and(|old| old.origin != origin) => {
            return Err(Error::invalid(
                "a secret is never sent to a new host; give it again, or an empty one to remove it",
            ));
        }
        Some(before) => (before.secret, new.header.or(before.header)),
    };
    let target = HttpTarget::checked(url, secret, header.filter(|header| !header.is_empty()))?;
    if before.is_none_or(|before| before.url != target.url) {
        grants::suspend_senders(op, &permit, |rule| rule.allow.destinations.contains(&name))?;
    }
    let (has_secret, target) = (target.secret.is_some(), serde_json::to_string(&target)?);
    let row = DestinationRow { id, name, origin, has_secret, sealed: op.seal(id, &target)? };
    op.with(&permit).put(&row)?;
    op.log(
        &permit,
        id,
        Fact::DestinationSaved { name: row.name.clone(), origin: row.origin.clone() },
    )?;
    Ok(show(row))
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Destination>> {
    op.authorize(ReadAction::InspectRules, WORKSPACE)?;
    op.page(Query::every(), &paging, |row| Ok(Some(show(row))))
}

pub fn remove(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageDestinations, WORKSPACE)?;
    let row = op.tx.first(DestinationRow::called(&name))?.ok_or(Error::NotFound)?;
    op.with(&permit).delete(&row)?;
    op.log(&permit, row.id, Fact::DestinationRemoved { name: row.name }).map(drop)
}

pub(crate) fn target(op: &Reading, name: &str) -> Result<HttpTarget> {
    let row = op.tx.first(DestinationRow::called(name))?;
    row.and_then(|row| HttpTarget::unseal(&op.shared.vault, row.id, &row.sealed)).ok_or_else(|| {
        let name = Quoted(name);
        Error::invalid(format!(
            "there is no destination {name}; an admin adds one with `byline destination set`"
        ))
    })
}

fn show(DestinationRow { id, name, origin, has_secret, .. }: DestinationRow) -> Destination {
    Destination { id, name, origin, has_secret }
}
