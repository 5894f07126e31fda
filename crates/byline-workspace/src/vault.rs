//! Encrypts secrets and model keys, with a key that is kept outside the database.

use byline_access::Action;
use byline_store::tables::{DestinationRow, ForwardingRow, ModelRow, RuleRow, SecretRow};
use byline_store::{Query, Record};
use byline_types::entry::Fact;
use byline_types::id::ResourceId;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};

use crate::access::WORKSPACE;
use crate::{Error, Result, Writing};

const NONCE_BYTES: usize = 24;

pub struct Vault(XChaCha20Poly1305);

impl Vault {
    /// A new key, as the 64 hexadecimal digits that [`Vault::from_hex`] reads.
    pub fn generate_key() -> String {
        hex::encode(rand::random::<[u8; 32]>())
    }

    pub fn from_hex(key: &str) -> Option<Self> {
        XChaCha20Poly1305::new_from_slice(&hex::decode(key.trim()).ok()?).ok().map(Self)
    }

    /// The result opens only under the same id, so it cannot be moved to another row.
    pub(crate) fn seal(&self, id: impl Into<ResourceId>, secret: &str) -> Result<Vec<u8>> {
        let (nonce, id) = (rand::random::<[u8; NONCE_BYTES]>(), id.into().to_string());
        let sealed =
            self.0.encrypt(&nonce.into(), Payload { msg: secret.as_bytes(), aad: id.as_bytes() });
        Ok([&nonce[..], &sealed.map_err(|error| Error::Internal(error.to_string()))?].concat())
    }

    /// `None` if it was sealed with another key.
    pub(crate) fn open(&self, id: impl Into<ResourceId>, sealed: &[u8]) -> Option<String> {
        let ((nonce, msg), id) =
            (sealed.split_first_chunk::<NONCE_BYTES>()?, id.into().to_string());
        String::from_utf8(self.0.decrypt(nonce.into(), Payload { msg, aad: id.as_bytes() }).ok()?)
            .ok()
    }
}

/// Gives how many of the workspace's values no key opens, and seals the rest under `new` if given. What
/// is already under `new` is left alone, so a rotation that was interrupted can be run again.
pub(crate) fn reseal(op: &Writing, new: Option<&Vault>) -> Result<usize> {
    type Sealed<'r> = Option<(ResourceId, &'r mut Vec<u8>)>;
    fn table<R: Record>(
        op: &Writing,
        new: Option<&Vault>,
        sealed: fn(&mut R) -> Sealed<'_>,
    ) -> Result<usize> {
        let (permit, mut lost) = (op.authorize(Action::Operate, WORKSPACE)?, 0);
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
        op.log_at(&op.authorize(Action::Operate, WORKSPACE)?, None, None, Fact::KeyRotated)?;
    }
    Ok(table::<SecretRow>(op, new, |row| Some((row.id.into(), &mut row.sealed)))?
        + table::<ModelRow>(op, new, |row| Some((row.id.into(), row.sealed_key.as_mut()?)))?
        + table::<RuleRow>(op, new, |row| Some((row.id.into(), row.sealed_secret.as_mut()?)))?
        + table::<DestinationRow>(op, new, |row| Some((row.id.into(), &mut row.sealed)))?
        + table::<ForwardingRow>(op, new, |row| Some((row.person_id.into(), &mut row.sealed)))?)
}
