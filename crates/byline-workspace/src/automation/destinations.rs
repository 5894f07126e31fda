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
    let (origin, target) =
        (url.origin().ascii_serialization(), HttpTarget::checked(url, new.secret, new.header)?);
    let old = op.tx.first(DestinationRow::called(&name))?;
    let id = old.as_ref().map_or_else(fresh_id, |old| old.id);
    let before = old.and_then(|old| HttpTarget::unseal(&op.shared.vault, id, &old.sealed));
    if before.is_none_or(|before| before.url != target.url) {
        grants::suspend_senders(op, &permit, |rule| rule.allow.destinations.contains(&name))?;
    }
    let (has_secret, target) = (target.secret.is_some(), serde_json::to_string(&target)?);
    let row =
        DestinationRow { id, name, origin, has_secret, sealed: op.shared.vault.seal(id, &target)? };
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
