//! Turns a presented secret into a [`Caller`].

use byline_core::hash_chain::Hash;
use byline_store::Budget;
use byline_store::tables::{CredentialRow, PrincipalRow};
use byline_types::entry::ViaKind;
use byline_types::id::{CredentialId, ResourceId};

use crate::kernel::caller::{Caller, CallerKey, Origin, Presented};
use crate::kernel::error::{Error, Result};
use crate::kernel::token;
use crate::kernel::workspaces::Workspaces;

const UNKNOWN: Error = Error::Unauthenticated("the credential is not valid in this workspace");

impl Workspaces {
    pub(crate) fn count_request(&self, by: ResourceId) -> Result<()> {
        let Some(requests) = &self.shared.requests else { return Ok(()) };
        let too_fast =
            |wait| Error::TooFast { what: "this credential is over its rate limit", wait };
        requests.take(by, 1, self.clock().monotonic()).map(drop).map_err(too_fast)
    }

    /// Finds who holds a secret, and counts the request against their rate limit.
    ///
    /// This turns strangers away before their body is read. Each operation checks again, inside
    /// its own transaction, which is what makes revocation exact.
    pub async fn authenticate(&self, slug: &str, presented: Presented<'_>) -> Result<Caller> {
        let hash = token::hash(presented.secret());
        let (caller, id, kind) = match self.shared.tokens.get(&hash) {
            Some(known) => known,
            None => Box::pin(self.look_up(slug, hash)).await?,
        };
        let is_cookie = matches!(presented, Presented::Cookie(_));
        if *caller.slug != *slug || is_cookie != (kind == ViaKind::Session) {
            return Err(UNKNOWN);
        }
        self.count_request(id.into())?;
        let (key, access) =
            ((caller.workspace, CallerKey::Of(id.into())), self.recent(caller.workspace).access());
        if self.shared.subjects.peek(&key, &access, self.clock().now()).is_none() {
            self.read_messages(&caller, |_| Ok(())).await?;
        }
        Ok(caller)
    }

    async fn look_up(&self, slug: &str, hash: Hash) -> Result<(Caller, CredentialId, ViaKind)> {
        let workspace = self.find(slug).await?.ok_or(UNKNOWN)?;
        let finding = self.store.read(workspace, Budget::default(), move |tx| -> Result<_> {
            let row = tx.first(CredentialRow::hashed(hash))?.ok_or(UNKNOWN)?;
            Ok((tx.require::<PrincipalRow>(row.principal_id)?.answerable(), row))
        });
        let (member, row) = finding.await?;
        let caller = Caller::new(workspace, slug, Origin::Credential(row.id));
        let known = (caller.sharing_with(member), row.id, row.kind);
        self.shared.tokens.insert(hash, known.clone());
        Ok(known)
    }
}
