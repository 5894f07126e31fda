//! Destinations. An admin names them, so a rule's text never chooses where a request goes.

use byline_access::Action;
use byline_core::name;
use byline_store::Query;
use byline_store::tables::DestinationRow;
use byline_types::api::{Destination, NewDestination, Nothing, Page, Paging};
use byline_types::entry::Fact;
use byline_types::invalid::Quoted;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::access::WORKSPACE;
use crate::token::fresh_id;
use crate::{Error, Reading, Result, Writing};

/// Where a request goes, and what it proves itself with.
#[derive(Clone, Serialize, Deserialize)]
pub struct HttpTarget {
    pub url: String,
    pub secret: Option<String>,
    pub header: Option<String>,
}

impl HttpTarget {
    pub(crate) fn checked(
        url: Url,
        secret: Option<String>,
        header: Option<String>,
    ) -> Result<Self> {
        let secret =
            secret.map(|secret| secret.trim().to_owned()).filter(|secret| !secret.is_empty());
        let fits = |text: &Option<String>, allowed: fn(u8) -> bool| {
            text.as_ref()
                .is_none_or(|text| (1..=4096).contains(&text.len()) && text.bytes().all(allowed))
        };
        if !fits(&secret, |b| b == b' ' || b.is_ascii_graphic())
            || !fits(&header, |b| b == b'-' || b.is_ascii_alphanumeric())
        {
            return Err(Error::invalid(
                "secret must be one line of ASCII, and header a header's name",
            ));
        }
        Ok(Self { url: url.into(), secret, header })
    }
}

pub(crate) fn web_address(field: &str, text: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().is_none()
    };
    let url = Url::parse(text.trim()).ok().filter(|url| is_plain(url) && text.len() <= 2048);
    url.ok_or_else(|| {
        Error::invalid(format!("{field} must be an http or https address, with no password in it"))
    })
}

pub fn set(op: &Writing, (): (), new: NewDestination) -> Result<Destination> {
    let permit = op.authorize(Action::ManageDestinations, WORKSPACE)?;
    let (name, url) = (name::member(&new.name)?, web_address("url", &new.url)?);
    let (origin, target) =
        (url.origin().ascii_serialization(), HttpTarget::checked(url, new.secret, new.header)?);
    let id = op.tx.first(DestinationRow::called(&name))?.map_or_else(fresh_id, |old| old.id);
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
    op.authorize(Action::InspectRules, WORKSPACE)?;
    op.page(Query::every(), &paging, |row| Ok(Some(show(row))))
}

pub fn remove(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(Action::ManageDestinations, WORKSPACE)?;
    let row = op.tx.first(DestinationRow::called(&name))?.ok_or(Error::NotFound)?;
    op.with(&permit).delete(&row)?;
    op.log(&permit, row.id, Fact::DestinationRemoved { name: row.name }).map(drop)
}

pub(crate) fn unseal(op: &Reading, row: &DestinationRow) -> Option<HttpTarget> {
    serde_json::from_str(&op.shared.vault.open(row.id, &row.sealed)?).ok()
}

pub(crate) fn target(op: &Reading, name: &str) -> Result<HttpTarget> {
    let row = op.tx.first(DestinationRow::called(name))?;
    row.and_then(|row| unseal(op, &row)).ok_or_else(|| {
        let name = Quoted(name);
        Error::invalid(format!(
            "there is no destination {name}; an admin adds one with `byline destination set`"
        ))
    })
}

fn show(DestinationRow { id, name, origin, has_secret, .. }: DestinationRow) -> Destination {
    Destination { id, name, origin, has_secret }
}
