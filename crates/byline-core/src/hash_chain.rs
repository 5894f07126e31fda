//! The hash chain over a workspace's log.
//!
//! A link covers the previous link, the envelope, the action that the gate allowed, and a salted
//! digest of the payload. The payload and its salt can therefore be erased, leaving the digest,
//! without breaking the chain or leaving anything to test guesses against.

use sha2::{Digest, Sha256};

pub type Hash = [u8; 32];
pub type Salt = [u8; 16];

/// What the first entry links to.
pub const ORIGIN: Hash = [0; 32];

pub fn digest(salt: &[u8], payload: &str) -> Hash {
    Sha256::new().chain_update(salt).chain_update(payload).finalize().into()
}

pub fn link(previous: &Hash, envelope: &str, action: &str, digest: &Hash) -> Hash {
    let stamped = Sha256::new().chain_update(previous).chain_update(envelope).chain_update(action);
    stamped.chain_update(digest).finalize().into()
}
