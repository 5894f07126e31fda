//! New ids, and the secrets that are shown once and stored as a hash.

use byline_core::hash_chain::Hash;
use byline_types::entry::ViaKind;
use sha2::{Digest, Sha256};

/// An id that sorts after those made before it.
pub(crate) fn fresh_id<Id: From<u128>>() -> Id {
    uuid::Uuid::now_v7().as_u128().into()
}

pub(crate) struct Token {
    pub secret: String,
    pub hash: Hash,
}

impl Token {
    fn new(prefix: &str) -> Self {
        let secret = format!("{prefix}{}", hex::encode(rand::random::<[u8; 24]>()));
        Self { hash: hash(&secret), secret }
    }

    pub(crate) fn for_invite() -> Self {
        Self::new("byi_")
    }

    pub(crate) fn for_credential(kind: ViaKind) -> Self {
        Self::new(match kind {
            ViaKind::Session => "bys_",
            ViaKind::Run => "byr_",
            ViaKind::Handover => "byh_",
            _ => "byl_",
        })
    }
}

/// A token has 192 random bits, so a fast hash is enough.
pub(crate) fn hash(secret: &str) -> Hash {
    Sha256::digest(secret).into()
}
