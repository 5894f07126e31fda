//! Encrypts all that a workspace keeps sealed under a new key.

use byline_access::WriteAction;
use byline_store::tables::{DestinationRow, ForwardingRow, ModelRow, RuleRow, SecretRow};
use byline_store::{Query, Record};
use byline_types::entry::Fact;
use byline_types::id::ResourceId;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Result, Vault, Writing};

/// Gives how many of the workspace's values no key opens, and seals the rest under `new` if given. What
/// is already under `new` is left alone, so a rotation that was interrupted can be run again.
pub(crate) fn reseal(op: &Writing, new: Option<&Vault>) -> Result<usize> {
    type Sealed<'r> = Option<(ResourceId, &'r mut Vec<u8>)>;
    fn table<R: Record>(
        op: &Writing,
        new: Option<&Vault>,
        sealed: fn(&mut R) -> Sealed<'_>,
    ) -> Result<usize> {
        let (permit, mut lost) = (op.authorize(WriteAction::RotateKey, WORKSPACE)?, 0);
        for mut row in op.tx.all(Query::<R>::every())? {
            let Some((id, value)) = sealed(&mut row) else { continue };
            match (op.shared.vault.open(id, value), new) {
                (Some(secret), Some(new)) => {
                    *value = new.seal(id, &secret)?;
                    op.with(&permit).put(&row)?;
                }
                (Some(_), None) => {}
                (None, _) => lost += usize::from(new.and_then(|new| new.open(id, value)).is_none()),
            }
        }
        Ok(lost)
    }
    if new.is_some() {
        op.log_at(&op.authorize(WriteAction::RotateKey, WORKSPACE)?, None, None, Fact::KeyRotated)?;
    }
    Ok(table::<SecretRow>(op, new, |row| Some((row.id.into(), &mut row.sealed)))?
        + table::<ModelRow>(op, new, |row| Some((row.id.into(), row.sealed_key.as_mut()?)))?
        + table::<RuleRow>(op, new, |row| Some((row.id.into(), row.sealed_secret.as_mut()?)))?
        + table::<DestinationRow>(op, new, |row| Some((row.id.into(), &mut row.sealed)))?
        + table::<ForwardingRow>(op, new, |row| Some((row.person_id.into(), &mut row.sealed)))?)
}
