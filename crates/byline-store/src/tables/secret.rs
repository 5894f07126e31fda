use byline_types::Timestamp;
use byline_types::id::{PrincipalId, SecretId};

use crate::sql::{Query, query, record};

record! {
    SecretRow in "secrets" {
        written_by [KeepSecret, ManageSharedSecrets, RotateKey; MemberRemoved]
        key { id: SecretId }
        name: String,
        /// `None` for a shared one.
        holder_id: Option<PrincipalId>,
        sealed: Vec<u8>,
        updated_at: Timestamp,
    }
}

impl SecretRow {
    pub fn held_by(holder: Option<PrincipalId>) -> Query<Self> {
        holder.map_or(query!("holder_id IS NULL"), |holder| query!("holder_id = ?", holder))
    }

    /// A principal's own, and the shared ones.
    pub fn open_to(principal: PrincipalId) -> Query<Self> {
        query!("holder_id = ? OR holder_id IS NULL", principal)
    }
}
