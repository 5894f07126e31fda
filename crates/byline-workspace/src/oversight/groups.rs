//! Changing a group, which changes who can read all that it has been granted.

use byline_access::{Cascade, Question, WriteAction, WritePermit};
use byline_store::tables::{ArtifactRow, GrantRow, GroupPlaceRow, PrincipalRow};
use byline_types::api::{GrantLevel, Group, GroupChange, Nothing};
use byline_types::entry::Fact;
use byline_types::id::{PrincipalId, ResourceId};

use crate::agents::granting;
use crate::documents::artifacts;
use crate::kernel::{Error, Reading, Result, Writing, waiting};
use crate::people::{grants, groups, members};

fn manage(op: &Reading, id: PrincipalId) -> Result<(PrincipalRow, WritePermit)> {
    let (row, resource) = (groups::find(op, id)?, op.resource(id)?);
    let place = op.tx.first(GroupPlaceRow::at(id, op.principal().id))?;
    let approver = place.is_some_and(|place| place.is_manager);
    Ok((row, op.ask(Question { approver, ..Question::new(WriteAction::ManageGroup, &resource) })?))
}

pub fn change(op: &Writing, id: PrincipalId, change: GroupChange) -> Result<Group> {
    let (row, permit) = manage(op, id)?;
    let group = apply(op, permit, row, &change)?;
    match group.manager_ids.is_empty() {
        true => Err(Error::conflict("last_manager", "the last manager stays; name another first")),
        false => Ok(group),
    }
}

/// An owner's way into a group. It cannot be done quietly.
pub fn take_over(op: &Writing, id: PrincipalId, _: Nothing) -> Result<Group> {
    let (row, permit) = (groups::find(op, id)?, op.authorize(WriteAction::TakeOver, id)?);
    if !groups::show(op, row.clone())?.manager_ids.contains(&op.author()) {
        for thing in opened_by(op, id)? {
            grants::announce(op, &permit, thing, Fact::GroupTakenOver { principal_id: id })?;
        }
    }
    apply(
        op,
        permit,
        row,
        &GroupChange { add_manager_ids: vec![op.author()], ..Default::default() },
    )
}

fn opened_by(op: &Reading, group: PrincipalId) -> Result<Vec<ResourceId>> {
    Ok(op
        .tx
        .picked(GrantRow::held_by(group).in_force(op.now()), |grant| Some(grant.resource_id))?)
}

fn apply(
    op: &Writing,
    permit: WritePermit,
    row: PrincipalRow,
    change: &GroupChange,
) -> Result<Group> {
    let (things, before) = (opened_by(op, row.id)?, groups::show(op, row.clone())?);
    let is_new =
        |id: &PrincipalId| !before.member_ids.contains(id) && !before.manager_ids.contains(id);
    granting::widening(op, &things, || {
        let group = groups::apply(op, &permit, row, change)?;
        if !change.remove_member_ids.is_empty() {
            keep_editors(op, &permit, group.id)?;
        }
        if group.member_ids.iter().chain(&group.manager_ids).any(is_new) {
            things
                .iter()
                .try_for_each(|thing| waiting::end_always_resting_on(op, &permit, *thing))?;
        }
        Ok((group, permit))
    })
}

pub fn remove(op: &Writing, id: PrincipalId, _: Nothing) -> Result<()> {
    let (row, permit) = manage(op, id)?;
    let ending = permit.cascade(Cascade::MemberRemoved)?;
    for grant in op.tx.all(GrantRow::held_by(id))? {
        grants::end(op, &ending, &grant)?;
    }
    for artifact in op.tx.all(ArtifactRow::reviewed_by(id))? {
        artifacts::replace_reviewer(op, &ending, artifact.id, id, None)?;
    }
    op.with(&ending).delete_all(GroupPlaceRow::in_group(id))?;
    op.log(&permit, id, Fact::GroupRemoved)?;
    Ok(op
        .with(&permit)
        .put(&PrincipalRow { removed_at: Some(op.now()), ..members::without_name(row) })?)
}

/// Takes out someone who is leaving the workspace. A group may then have no manager.
pub(super) fn drop_person(
    op: &Writing,
    permit: &WritePermit,
    group: PrincipalId,
    person: PrincipalId,
) -> Result<()> {
    let (remove_member_ids, remove_manager_ids) = (vec![person], vec![person]);
    let change = GroupChange { remove_member_ids, remove_manager_ids, ..Default::default() };
    groups::apply(op, permit, op.tx.require(group)?, &change)?;
    keep_editors(op, permit, group)
}

/// For a group that someone has left, who may have been the last editor of what it is granted.
fn keep_editors(op: &Writing, permit: &WritePermit, group: PrincipalId) -> Result<()> {
    for grant in op.tx.all(GrantRow::held_by(group).in_force(op.now()))? {
        if grant.level == GrantLevel::Editor {
            grants::keep_an_editor(op, permit, grant.resource_id, None)?;
        }
    }
    Ok(())
}
