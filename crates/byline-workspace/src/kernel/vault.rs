//! Encrypts secrets and model keys, with a key that is kept outside the database.

use byline_types::id::ResourceId;
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};

use crate::kernel::error::{Error, Result};

const NONCE_BYTES: usize = 24;

pub struct Vault(XChaCha20Poly1305);

impl Vault {
    /// A new key, as the 64 hexadecimal digits that [`Vault::from_hex`] reads.
    pub fn generate_key() -> String {
        hex::encode(rand::random::<[u8; 32]>())
    }

    pub fn throwaway() -> Self {
        Self(XChaCha20Poly1305::new(&rand::random::<[u8; 32]>().into()))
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
