//! Groups of people. Each is a principal, so its name is like no other and a grant can name it.

use std::collections::BTreeMap;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_store::tables::{GroupPlaceRow, PrincipalRow};
use byline_types::api::{Group, GroupChange, Hint, NewGroup, Nothing, Page, Paging, PrincipalKind};
use byline_types::entry::Fact;
use byline_types::id::PrincipalId;
use byline_types::{Invalid, limits};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::members;

pub fn create(op: &Writing, (): (), NewGroup { name, member_ids }: NewGroup) -> Result<Group> {
    let permit = op.authorize(WriteAction::CreateGroup, WORKSPACE)?;
    let name = name.trim().trim_start_matches('@');
    let row = members::new_row(op.tx, name, PrincipalKind::Group, None)?;
    members::reserve(op, &permit, &row)?;
    let (add_member_ids, add_manager_ids) = (member_ids, vec![op.author()]);
    apply(op, &permit, row, &GroupChange { add_member_ids, add_manager_ids, ..Default::default() })
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Group>> {
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    op.page(PrincipalRow::of_kind(PrincipalKind::Group), &paging, |row| show(op, row).map(Some))
}

pub fn get(op: &Reading, id: PrincipalId, _: Nothing) -> Result<Group> {
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    show(op, find(op, id)?)
}

pub(crate) fn find(op: &Reading, id: PrincipalId) -> Result<PrincipalRow> {
    let is_group = |row: &PrincipalRow| row.kind == PrincipalKind::Group;
    Some(members::grantee(op, id)?).filter(is_group).ok_or(Error::NotFound)
}

/// Changes who is in a group, and logs who then is.
pub(crate) fn apply(
    op: &Writing,
    permit: &WritePermit,
    group: PrincipalRow,
    change: &GroupChange,
) -> Result<Group> {
    let old = op.tx.all(GroupPlaceRow::in_group(group.id))?;
    let old: BTreeMap<_, _> = old.into_iter().map(|place| (place.person_id, place)).collect();
    let new = changed(op, group.id, old.clone(), change)?;
    for place in new.values().filter(|place| old.get(&place.person_id) != Some(place)) {
        match place.is_member || place.is_manager {
            true => op.with(permit).put(place)?,
            false => op.with(permit).delete(place)?,
        }
        op.hint([place.person_id], &Hint::Access);
    }
    let shown = show(op, group)?;
    if new != old {
        let Group { id, name, member_ids, manager_ids } = shown.clone();
        op.log(permit, id, Fact::GroupChanged { name, member_ids, manager_ids })?;
    }
    Ok(shown)
}

fn changed(
    op: &Reading,
    group_id: PrincipalId,
    mut places: BTreeMap<PrincipalId, GroupPlaceRow>,
    change: &GroupChange,
) -> Result<BTreeMap<PrincipalId, GroupPlaceRow>> {
    let too_many =
        || Invalid::too_large(format!("a group may have {} people", limits::GROUP_MEMBERS));
    for (ids, as_manager) in [(&change.add_member_ids, false), (&change.add_manager_ids, true)] {
        for &person_id in ids {
            let blank = GroupPlaceRow { group_id, person_id, is_member: false, is_manager: false };
            if !places.contains_key(&person_id) {
                check_person(op, person_id)?;
            }
            let place = places.entry(person_id).or_insert(blank);
            *(if as_manager { &mut place.is_manager } else { &mut place.is_member }) = true;
            if places.len() > limits::GROUP_MEMBERS {
                return Err(too_many().into());
            }
        }
    }
    for id in &change.remove_member_ids {
        places.entry(*id).and_modify(|place| place.is_member = false);
    }
    for id in &change.remove_manager_ids {
        places.entry(*id).and_modify(|place| place.is_manager = false);
    }
    Ok(places)
}

fn check_person(op: &Reading, id: PrincipalId) -> Result<()> {
    match op.tx.get::<PrincipalRow>(id)?.filter(|row| row.removed_at.is_none()) {
        Some(row) if row.kind == PrincipalKind::Person => Ok(()),
        Some(row) => Err(Error::invalid(format!(
            "{} is not a person, and a group has only people",
            row.name
        ))),
        None => Err(Error::invalid(format!("{id} is not a member of this workspace"))),
    }
}

pub(crate) fn show(op: &Reading, PrincipalRow { id, name, .. }: PrincipalRow) -> Result<Group> {
    let places = op.tx.all(GroupPlaceRow::in_group(id))?;
    let those = |has: fn(&&GroupPlaceRow) -> bool| {
        places.iter().filter(has).map(|place| place.person_id).collect()
    };
    Ok(Group {
        id,
        name,
        member_ids: those(|one| one.is_member),
        manager_ids: those(|one| one.is_manager),
    })
}
