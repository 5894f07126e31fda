//! Telling a person who can read something, before they widen that.

use byline_access::ReadAction;
use byline_core::audience::Audience;
use byline_store::tables::PrincipalRow;
use byline_types::api::{self, AudienceQuery, PrincipalKind};
use byline_types::id::{PrincipalId, ResourceId};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result};

pub fn get(
    op: &Reading,
    (): (),
    AudienceQuery { resource_id }: AudienceQuery,
) -> Result<api::Audience> {
    if !matches!(
        resource_id,
        ResourceId::Thread(_) | ResourceId::Artifact(_) | ResourceId::Proposal(_)
    ) {
        return Err(Error::invalid(
            "resourceId must be the id of a thread, an artifact or a proposal",
        ));
    }
    let audience = op.audience(&op.visible(resource_id)?)?;
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    show(op, &audience, |_| true)
}

/// An audience, with those of its present members that `is_wanted` keeps.
pub(crate) fn show(
    op: &Reading,
    audience: &Audience,
    is_wanted: impl Fn(PrincipalId) -> bool,
) -> Result<api::Audience> {
    let mut members = op.tx.all(PrincipalRow::present())?;
    members.retain(|row| row.kind != PrincipalKind::System && !row.is_hosted_bot());
    let ids = members.into_iter().map(|row| row.id);
    Ok(api::Audience {
        everyone: *audience == Audience::Everyone,
        member_ids: ids.filter(|id| audience.includes(*id) && is_wanted(*id)).collect(),
    })
}
