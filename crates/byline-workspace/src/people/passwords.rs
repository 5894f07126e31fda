//! Passwords: hashed with argon2id, away from the database's threads, and throttled.

use std::net::IpAddr;
use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use byline_core::hash_chain::Hash;
use byline_core::name;
use byline_store::WorkspaceKey;
use byline_types::Invalid;
use byline_types::time::MINUTE;
use tokio::sync::Semaphore;

use crate::kernel::throttle::Throttle;
use crate::kernel::{Error, Result, Workspaces, token};

const SHORTEST: usize = 8;
const LONGEST: usize = 1024;

/// What bounds the work that strangers can cause with passwords.
struct Limits {
    guesses_by_name: Throttle<(WorkspaceKey, Hash)>,
    guesses_by_address: Throttle<IpAddr>,
    /// Each argon2 hash takes 19 MiB and a core, so only a few run at once.
    hashing: Arc<Semaphore>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            guesses_by_name: Throttle::new(5, 5 * MINUTE),
            guesses_by_address: Throttle::new(50, 5 * MINUTE),
            hashing: Arc::new(Semaphore::new(2)),
        }
    }
}

pub(crate) async fn hash(workspaces: &Workspaces, password: String) -> Result<String> {
    if !(SHORTEST..=LONGEST).contains(&password.chars().count()) {
        let message = format!("a password must have {SHORTEST} to {LONGEST} characters");
        return Err(Invalid::new("invalid_password", message).into());
    }
    let hashed =
        with_argon2(workspaces, move |argon2| argon2.hash_password(password.as_bytes())).await?;
    hashed.map(|hash| hash.to_string()).map_err(|error| Error::Internal(error.to_string()))
}

/// Checks a guess at `name`'s password. Only wrong guesses count against the throttles.
pub(crate) async fn check(
    workspaces: &Workspaces,
    (workspace, name, address): (WorkspaceKey, &str, IpAddr),
    guess: String,
    stored: Option<String>,
) -> Result<bool> {
    let (limits, now) = (workspaces.shared.extension::<Limits>(), workspaces.clock().now());
    let by_name = (workspace, token::hash(&name::fold(name)));
    let too_fast = |wait| Error::TooFast { what: "there have been too many wrong passwords", wait };
    limits.guesses_by_address.take(address, now).map_err(too_fast)?;
    limits.guesses_by_name.take(by_name, now).map_err(too_fast)?;

    let right =
        with_argon2(workspaces, move |argon2| match stored.as_deref().map(PasswordHash::new) {
            Some(Ok(hash)) => argon2.verify_password(guess.as_bytes(), &hash).is_ok(),
            _ => {
                // An unknown name takes as long as a known one.
                let _ = argon2.hash_password(guess.as_bytes());
                false
            }
        });
    let right = right.await?;
    if right {
        limits.guesses_by_address.give_back(&address);
        limits.guesses_by_name.give_back(&by_name);
    }
    Ok(right)
}

async fn with_argon2<T: Send + 'static>(
    workspaces: &Workspaces,
    work: impl FnOnce(Argon2) -> T + Send + 'static,
) -> Result<T> {
    // The turn moves into the task, which goes on even if the caller hangs up.
    let turn = Arc::clone(&workspaces.shared.extension::<Limits>().hashing).acquire_owned().await;
    let task = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work(Argon2::default())
    });
    task.await.map_err(|error| Error::Internal(error.to_string()))
}
