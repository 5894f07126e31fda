//! A workspace's own row, which every transaction reads first.

use byline_core::hash_chain::Hash;
use byline_types::id::Seq;

use crate::access::AccessVersion;
use crate::sql::{Connection, Field, Mode};
use crate::{Result, StoreError, WorkspaceKey};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Head {
    pub seq: Seq,
    pub hash: Hash,
    pub access: AccessVersion,
    /// The log's index covers the entries up to here.
    pub filed: Seq,
}

impl Head {
    /// For a write on PostgreSQL, this is also where the workspace is locked.
    pub(crate) fn read(
        connection: &mut Connection,
        workspace: WorkspaceKey,
        mode: Mode,
    ) -> Result<Self> {
        const READ: &str =
            "SELECT seq, hash, access_version, filed FROM workspaces WHERE workspace = ?";
        const LOCK: &str = "SELECT seq, hash, access_version, filed FROM workspaces WHERE workspace = ? FOR UPDATE";
        let sql = if mode == Mode::Write && connection.is_postgres() { LOCK } else { READ };
        let row = connection.rows(sql, &[workspace.to_value()])?.pop();
        let mut row = row.ok_or_else(|| StoreError::Corrupt("a workspace is missing".into()))?;
        Ok(Self {
            seq: row.take()?,
            hash: row.take()?,
            access: AccessVersion(row.take()?),
            filed: row.take()?,
        })
    }

    pub(crate) fn save(&self, connection: &mut Connection, workspace: WorkspaceKey) -> Result<()> {
        let Self { seq, hash, access: AccessVersion(access), filed } = self;
        connection.send(
            "UPDATE workspaces SET seq = ?, hash = ?, access_version = ?, filed = ? WHERE workspace = ?",
            &[seq.to_value(), hash.to_value(), access.to_value(), filed.to_value(), workspace.to_value()],
        )
    }
}
