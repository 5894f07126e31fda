//! Idempotency keys: a repeated request is answered as the first was, and does nothing.

use std::sync::Arc;

use byline_access::Cascade;
use byline_store::tables::ReplayRow;
use byline_types::time::DAY;
use byline_types::{Invalid, limits};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::kernel::caller::{Caller, Origin, Presented, Retry};
use crate::kernel::error::{Error, Result};
use crate::kernel::operation::{SlowWork, Writing};
use crate::kernel::preparing::{Prepared, Wanted};

impl Caller {
    /// Marks a request as one that may be repeated. `request` is all that a repeat must match.
    ///
    /// The fingerprint is keyed with the caller's secret, which is not stored, so that it cannot be
    /// used to guess a password or a secret's value in the body.
    pub fn with_retry(
        self,
        label: &str,
        presented: Presented<'_>,
        request: [&[u8]; 2],
    ) -> Result<Self> {
        if label.is_empty() || label.len() > limits::LABEL_BYTES {
            return Err(Invalid::input("Idempotency-Key must have 1 to 255 characters").into());
        }
        let keyed = Sha256::new().chain_update(presented.secret());
        let fingerprint =
            request.iter().fold(keyed, |all, part| all.chain_update(Sha256::digest(part)));
        let retry = Retry { label: label.to_owned(), fingerprint: fingerprint.finalize().into() };
        Ok(Self { retry: Some(Arc::new(retry)), ..self })
    }

    /// The same caller, for one write that it will try until it knows the outcome.
    pub fn once(&self) -> Self {
        let retry = Retry { label: uuid::Uuid::now_v7().to_string(), fingerprint: rand::random() };
        Self { retry: Some(Arc::new(retry)), ..self.clone() }
    }
}

/// Why a write was undone.
pub(crate) enum Undone {
    Failed(Error),
    /// It was a repeat, of the request that had this outcome.
    Repeat(String),
    /// It waits for slow work, beyond what has been done.
    Unprepared(Box<Wanted<SlowWork>>, Vec<Prepared>),
}

impl<E: Into<Error>> From<E> for Undone {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(crate) fn once<T: Serialize>(
    op: &Writing,
    operation: impl FnOnce(&Writing) -> Result<T>,
) -> Result<T, Undone> {
    let (Some(retry), &Origin::Credential(credential_id)) = (&op.caller.retry, &op.caller.origin)
    else {
        return Ok(operation(op)?);
    };
    let first = op.tx.outcome(credential_id, &retry.label)?;
    if let Some(first) = first.filter(|first| first.expires_at > op.now()) {
        if first.fingerprint != retry.fingerprint {
            let message = "this Idempotency-Key was used for a different request";
            return Err(Error::conflict("idempotency_key_reused", message).into());
        }
        // Running it again, and undoing it, authorizes the repeat exactly as the first was.
        return Err(match operation(op) {
            Err(error) if error.refusal().is_some() || matches!(error, Error::Store(_)) => {
                error.into()
            }
            _ => Undone::Repeat(first.outcome),
        });
    }

    let outcome = operation(op)?;
    if let Some(permit) = op.first_permit.take() {
        let row = ReplayRow {
            credential_id,
            label: retry.label.clone(),
            fingerprint: retry.fingerprint,
            outcome: op.replay.take().map_or_else(|| serde_json::to_string(&outcome), Ok)?,
            expires_at: op.now() + DAY,
        };
        op.with(&permit.cascade(Cascade::OutcomeKept)?)
            .keep_outcome(row, op.answers_with_words.get())?;
    }
    Ok(outcome)
}

impl Writing<'_, '_> {
    /// Sets what a repeat is answered with. Call it before putting a secret in the outcome.
    pub(crate) fn repeat_as(&self, outcome: &impl Serialize) -> Result<()> {
        self.replay.replace(Some(serde_json::to_string(outcome)?));
        Ok(())
    }
}
