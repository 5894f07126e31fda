//! Who is in which group.

use byline_store::Tx;
use byline_store::tables::{GroupPlaceRow, PrincipalRow};
use byline_types::api::PrincipalKind;
use byline_types::id::PrincipalId;

use crate::kernel::error::Result;

/// A principal and their groups: those whose grants they hold.
pub(crate) fn with_groups(tx: &Tx, id: PrincipalId) -> Result<Vec<PrincipalId>> {
    let mut ids =
        tx.picked(GroupPlaceRow::of(id), |place| place.is_member.then_some(place.group_id))?;
    ids.push(id);
    Ok(ids)
}

pub(crate) fn members_of(tx: &Tx, group: PrincipalId) -> Result<Vec<PrincipalId>> {
    Ok(tx.picked(GroupPlaceRow::in_group(group), |place| {
        place.is_member.then_some(place.person_id)
    })?)
}

/// These principals, with each group's members in its place.
pub(crate) fn expanded(tx: &Tx, mut ids: Vec<PrincipalId>) -> Result<Vec<PrincipalId>> {
    if ids.is_empty() {
        return Ok(ids);
    }
    for group in tx.among(PrincipalRow::of_kind(PrincipalKind::Group), ids.clone())? {
        ids.retain(|id| *id != group.id);
        ids.extend(members_of(tx, group.id)?);
    }
    ids.sort_unstable();
    ids.dedup();
    Ok(ids)
}
