//! What others rely on a person for, and who takes it on when they are demoted or removed.

use std::collections::HashSet;

use byline_access::{Cascade, ReadAction};
use byline_core::name;
use byline_core::rule::StepAction;
use byline_store::Query;
use byline_store::tables::{
    ApprovalRow, ArtifactRow, GrantRow, InviteRow, PrincipalRow, RuleRow, RuleVersionRow,
};
use byline_types::api::{
    ApprovalStatus, GrantLevel, Hint, Holdings, Member, MemberChange, PrincipalKind, Role,
    Succession,
};
use byline_types::entry::Fact;
use byline_types::id::{PrincipalId, ResourceId};

use crate::automation::rule_cache;
use crate::conversation::approvals;
use crate::kernel::{Reading, Result, Writing, facts, membership};
use crate::oversight::inbox;
use crate::people::grants::{self, Vacancy};
use crate::people::{invites, members};

pub fn change_role(
    op: &Writing,
    id: PrincipalId,
    MemberChange { role }: MemberChange,
) -> Result<Member> {
    let (permit, row) = members::with_role(op, id, role)?;
    let duties = lost(op, &op.tx.require(id)?, Some(role), None)?;
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::RoleChanged { role })?;
    op.hint([id], &Hint::Access);

    let permit = permit.cascade(Cascade::MemberDemoted)?;
    for invite in &duties.invites {
        invites::end(op, &permit, &op.tx.require(invite.id)?)?;
    }
    for thing in duties.last_editor_of {
        grants::keep_an_editor(op, &permit, thing.resource_id, Some(id))?;
    }
    // Approvals, reviews and later failures fall to the admins by themselves.
    if role < Role::Admin {
        inbox::pass_failures_on(op, &permit, id)?;
    }
    members::show(op, row)
}

/// What a member can no longer do with `role`, or with none.
pub(super) fn lost(
    op: &Reading,
    person: &PrincipalRow,
    role: Option<Role>,
    heir: Option<PrincipalId>,
) -> Result<Holdings> {
    let mut lost = Holdings::default();
    let falls_below =
        |needed| role < Some(needed) && (role.is_none() || person.role >= Some(needed));
    if falls_below(Role::Member) {
        add_editorships(op, person.id, &mut lost)?;
    }
    if person.kind != PrincipalKind::Person {
        return Ok(lost);
    }
    for invite in op.tx.all(InviteRow::open_from(person.id, op.now()))? {
        let needed = if invite.role >= Role::Admin { Role::Owner } else { Role::Admin };
        if falls_below(needed) && invites::is_backed(op, &invite)? {
            lost.invites.push(invites::show(invite));
        }
    }
    for rule in op.tx.all(Query::<RuleRow>::every())? {
        let compiled = rule_cache::compiled(op, rule.id, rule.version)?;
        let (definition, version) =
            (&compiled.definition, RuleVersionRow::at(rule.id, rule.version));
        let is_theirs = op.tx.first(version)?.is_some_and(|row| row.installed_by == person.id);
        if is_theirs && person.role >= Some(Role::Admin) && falls_below(Role::Admin) {
            lost.rules.push(definition.name.clone());
        }
        let is_them =
            |named: &String| name::fold(named.trim_start_matches('@')) == person.folded_name;
        let asks_them = definition.steps.iter().any(|step| {
            matches!(&step.action, StepAction::Approval(asked) if asked.approvers.iter().any(is_them))
        });
        if asks_them && falls_below(Role::Member) {
            lost.approver_in.push(definition.name.clone());
        }
    }
    if falls_below(Role::Member) {
        add_reviews(op, person.id, heir, &mut lost)?;
        add_approvals(op, person.id, &mut lost)?;
    }
    Ok(lost)
}

/// Whether nobody but `leaving`, of these people, can edit something.
fn is_last(
    op: &Reading,
    leaving: PrincipalId,
    people: &[PrincipalId],
    grants_on: Option<ResourceId>,
) -> Result<bool> {
    let others: Vec<_> = people.iter().copied().filter(|id| *id != leaving).collect();
    Ok(others.is_empty() || facts::none_can_edit(op.tx, &others, grants_on)?)
}

fn add_reviews(
    op: &Reading,
    person: PrincipalId,
    heir: Option<PrincipalId>,
    lost: &mut Holdings,
) -> Result<()> {
    for artifact in op.tx.all(ArtifactRow::reviewed_by(person))? {
        lost.reviews.push(artifact.id);
        let inherits =
            heir.map(|heir| facts::can_edit(op.tx, heir, artifact.grants_on())).transpose()?;
        if inherits == Some(false) {
            lost.reviews_not_handed_on.push(artifact.id);
        }
        if inherits != Some(true) && is_last(op, person, &artifact.reviewers, artifact.grants_on())?
        {
            lost.reviews_for_admins.push(artifact.id);
        }
    }
    Ok(())
}

fn add_approvals(op: &Reading, person: PrincipalId, lost: &mut Holdings) -> Result<()> {
    for row in op.tx.all(ApprovalRow::with_status(Some(ApprovalStatus::Pending)))? {
        if approvals::status(op, &row) == ApprovalStatus::Pending
            && membership::expanded(op.tx, row.approvers.clone())?.contains(&person)
            && approvals::falls_without(op, &row, Some(person))?
        {
            lost.approvals.push(row.id);
        }
    }
    Ok(())
}

fn add_editorships(op: &Reading, person: PrincipalId, lost: &mut Holdings) -> Result<()> {
    let mut held = Vec::new();
    for holder in membership::with_groups(op.tx, person)? {
        held.extend(op.tx.all(GrantRow::held_by(holder).in_force(op.now()))?);
    }
    let mut seen = HashSet::new();
    for GrantRow { resource_id, level, .. } in held {
        if level == GrantLevel::Editor
            && seen.insert(resource_id)
            && let Vacancy::Open(heir) = grants::vacancy(op, resource_id, Some(person))?
        {
            let seeing = op.resource(resource_id)?.seen_by().unwrap_or(ReadAction::Open);
            let (has_heir, is_seen) = (heir.is_some(), op.may(seeing, resource_id)?);
            let heir_id = heir.map(|grant| grant.principal_id).filter(|_| is_seen);
            lost.last_editor_of.push(Succession { resource_id, has_heir, heir_id });
        }
    }
    Ok(())
}
