//! Keeps a node that has another `secret.key` from sealing anything, which no one key would then open.

use byline_store::tables::{
    ConnectorRow, DestinationRow, ForwardingRow, ModelRow, PushKeyRow, SecretRow,
};
use byline_store::{Query, Tx};
use byline_types::id::ResourceId;

use crate::kernel::error::{Error, Result};
use crate::kernel::operation::Reading;
use crate::kernel::vault::Vault;

pub(crate) fn wrong_key() -> Error {
    let message = "this server's secret.key does not open the workspace's secrets; its operator has \
                   to give every server the same key";
    Error::conflict("undecryptable", message)
}

/// A server starts only with a key that opens everything, so a sample tells of what came since.
pub(crate) fn check_key(tx: &Tx, vault: &Vault) -> Result<()> {
    let models = tx.all(Query::<ModelRow>::every())?.into_iter();
    let connectors = tx.all(Query::<ConnectorRow>::every())?.into_iter();
    let samples: [Option<(ResourceId, Vec<u8>)>; 6] = [
        tx.first(Query::<SecretRow>::every())?.map(|row| (row.id.into(), row.sealed)),
        models.filter_map(|row| Some((row.id.into(), row.sealed_key?))).next(),
        connectors.filter_map(|row| Some((row.id.into(), row.sealed?))).next(),
        tx.first(Query::<DestinationRow>::every())?.map(|row| (row.id.into(), row.sealed)),
        tx.first(Query::<ForwardingRow>::every())?.map(|row| (row.person_id.into(), row.sealed)),
        tx.first(Query::<PushKeyRow>::every())?.map(|row| (row.person_id.into(), row.sealed)),
    ];
    let opens = samples.iter().flatten().all(|(id, sealed)| vault.open(*id, sealed).is_some());
    opens.then_some(()).ok_or_else(wrong_key)
}

impl Reading<'_, '_> {
    /// Encrypts a value that is to be stored.
    pub(crate) fn seal(&self, id: impl Into<ResourceId>, secret: &str) -> Result<Vec<u8>> {
        check_key(self.tx, &self.shared.vault)?;
        self.shared.vault.seal(id, secret)
    }
}
