//! Passwords: hashed with argon2id, away from the database's threads, and throttled.

use std::net::IpAddr;
use std::sync::Arc;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use byline_access::{Action, Reason, Refusal};
use byline_store::WorkspaceKey;
use byline_store::tables::PasswordRow;
use byline_types::Invalid;
use byline_types::entry::{Stamp, Via, ViaKind};
use tokio::sync::Semaphore;

use crate::kernel::{Error, Result, Workspaces, identity};
use crate::people::guessing::{Guesses, Source};

const SHORTEST: usize = 8;
const LONGEST: usize = 1024;

/// Each argon2 hash takes 19 MiB and a core, so only a few run at once.
struct Hashing(Arc<Semaphore>);

impl Default for Hashing {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(2)))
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

/// A guess at the password of `name`, who may not exist.
pub(crate) struct Attempt<'a> {
    pub workspace: WorkspaceKey,
    pub name: &'a str,
    pub stored: Option<&'a PasswordRow>,
    pub source: Source,
    pub address: IpAddr,
}

/// Only wrong guesses count against the throttles, and each goes into the audit view.
pub(crate) async fn check(
    workspaces: &Workspaces,
    attempt: Attempt<'_>,
    guess: String,
) -> Result<bool> {
    let Attempt { workspace, name, stored, source, address } = attempt;
    let guesses = workspaces.shared.extension::<Guesses>();
    let counted = guesses.count(source, (workspace, name), workspaces.clock().monotonic())?;
    workspaces.clock().sleep(counted.delay).await;

    let (person, stored) = stored.map(|row| (row.principal_id, row.hash.clone())).unzip();
    let right =
        with_argon2(workspaces, move |argon2| match stored.as_deref().map(PasswordHash::new) {
            Some(Ok(hash)) => argon2.verify_password(guess.as_bytes(), &hash).is_ok(),
            _ => {
                // An unknown name takes as long as a known one.
                let _ = argon2.hash_password(guess.as_bytes());
                false
            }
        });
    if right.await? {
        guesses.uncount(counted);
        return Ok(true);
    }
    // Nobody knows who is guessing, so Byline itself reports it.
    let recording = workspaces.store.write(workspace, None, move |tx| -> Result<()> {
        let via = Via { kind: ViaKind::Runtime, id: "passwords".into() };
        let text = format!("someone at {address} gave a wrong name or password");
        Ok(tx.record_refusal(&Refusal {
            stamp: Stamp { author_id: identity::system_agent(&tx)?.id, acting_for: None, via },
            action: Action::SignIn,
            resource: person.map(Into::into),
            reason: Reason { policy: "wrong_password".into(), text },
            hidden: false,
        })?)
    });
    recording.await.map(|()| false)
}

async fn with_argon2<T: Send + 'static>(
    workspaces: &Workspaces,
    work: impl FnOnce(Argon2) -> T + Send + 'static,
) -> Result<T> {
    // The turn moves into the task, which goes on even if the caller hangs up.
    let turn = Arc::clone(&workspaces.shared.extension::<Hashing>().0).acquire_owned().await;
    let task = tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work(Argon2::default())
    });
    task.await.map_err(|error| Error::Internal(error.to_string()))
}
