//! Secrets: encrypted at rest, and never returned.

use byline_access::{Owned, ReadAction, WriteAction, WritePermit};
use byline_store::tables::SecretRow;
use byline_types::Invalid;
use byline_types::api::{NewSecret, Nothing, Page, Paging, Secret};
use byline_types::entry::Fact;
use byline_types::id::{PrincipalId, SecretId};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

const LONGEST: usize = 16 * 1024;
const MOST: usize = 100;

/// Authorizes a change to a secret of `holder`'s, or to a shared one.
pub(crate) fn authorize(op: &Reading, holder: Option<PrincipalId>) -> Result<WritePermit> {
    match holder {
        Some(holder) => {
            op.authorize_owned(WriteAction::KeepSecret, WORKSPACE, (Owned::Secret, holder))
        }
        None => op.authorize(WriteAction::ManageSharedSecrets, WORKSPACE),
    }
}

pub fn set(op: &Writing, (): (), new: NewSecret) -> Result<Secret> {
    let NewSecret { name, value, shared, only_new } = new;
    let holder_id = (!shared).then(|| op.principal().id);
    let permit = authorize(op, holder_id)?;
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'));
    if !plain || !(1..=64).contains(&name.len()) {
        return Err(Error::invalid(
            "a secret's name is up to 64 letters, digits, '_', '-' and '.', as in API_TOKEN",
        ));
    }
    if value.trim().len() < SHORTEST_SECRET || value.len() > LONGEST {
        return Err(Error::invalid(format!(
            "a secret's value must have {SHORTEST_SECRET} to {LONGEST} bytes"
        )));
    }
    let held = op.tx.all(SecretRow::held_by(holder_id))?;
    let id = match held.iter().find(|row| row.name == name) {
        Some(_) if only_new => return Err(Error::stale(&format!("the secret {name}"), 0, 1)),
        Some(old) => old.id,
        None if held.len() < MOST => fresh_id(),
        None => {
            return Err(
                Invalid::too_large(format!("there may be {MOST} secrets for each holder")).into()
            );
        }
    };
    let row = SecretRow { id, name, holder_id, sealed: op.seal(id, &value)?, updated_at: op.now() };
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::SecretSaved { name: row.name.clone(), shared })?;
    Ok(show(row))
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Secret>> {
    op.authorize(ReadAction::ListSecrets, WORKSPACE)?;
    op.page(SecretRow::open_to(op.principal().id), &paging, |row| Ok(Some(show(row))))
}

pub fn remove(op: &Writing, id: SecretId, _: Nothing) -> Result<()> {
    let row: SecretRow = op.find(id)?;
    erase(op, &authorize(op, row.holder_id)?, &row)
}

pub(crate) fn erase(op: &Writing, permit: &WritePermit, row: &SecretRow) -> Result<()> {
    op.with(permit).delete(row)?;
    op.log(
        permit,
        row.id,
        Fact::SecretRemoved { name: row.name.clone(), shared: row.holder_id.is_none() },
    )
    .map(drop)
}

pub(crate) fn show(row: SecretRow) -> Secret {
    Secret {
        id: row.id,
        name: row.name,
        shared: row.holder_id.is_none(),
        updated_at: row.updated_at,
    }
}
