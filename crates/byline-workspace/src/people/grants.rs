//! Grants, which open something private to one member or group.

use byline_access::{Cascade, Question, Resource, WriteAction, WritePermit};
use byline_store::Query;
use byline_store::tables::{GrantRow, PrincipalRow, RuleRow};
use byline_types::api::{
    Grant, GrantLevel, Hint, NewGrant, Nothing, Page, Paging, PrincipalKind, ResourceQuery,
};
use byline_types::entry::Fact;
use byline_types::id::{GrantId, PrincipalId, ResourceId};

use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, facts, identity, membership, waiting};
use crate::people::members;

pub(crate) fn create(op: &Writing, new: NewGrant) -> Result<(Grant, WritePermit)> {
    let resource = grantable(op, new.resource_id)?;
    let own_expiry = resource.grant().and_then(|held| held.expires_at);
    let widens = own_expiry.is_some_and(|own| new.expires_at.is_none_or(|asked| asked > own));
    let permit = op.ask(Question { widens, ..Question::new(WriteAction::Share, &resource) })?;
    check_private(&resource)?;
    op.check_future(new.expires_at)?;
    let grantee = identity::actor_of(op.tx, &members::grantee(op, new.principal_id)?)?;
    if grantee.rule.as_ref().is_some_and(|rule| rule.grant.is_none()) {
        return Err(Error::invalid(
            "a configured rule holds nothing private; install a stored one",
        ));
    }
    // A hosted bot's grant lets it hear a thread, and it reads with its asker's rights all the same.
    let may_hear = grantee.kind == PrincipalKind::Bot && matches!(resource, Resource::Thread(_));
    let is_group = grantee.kind == PrincipalKind::Group;
    if grantee.role.is_none() && grantee.rule.is_none() && !may_hear && !is_group {
        return Err(Error::invalid(
            "this principal has no rights of its own, so a grant would do nothing",
        ));
    }
    let (resource_id, principal_id) = (new.resource_id, new.principal_id);
    let grant = widen(op, &permit, new)?;
    if grant.level == GrantLevel::Viewer && principal_id == op.principal().id {
        keep_an_editor(op, &permit, resource_id, None)?;
    }
    Ok((grant, permit))
}

/// What losing `leaving` as an editor does to something private.
pub(crate) enum Vacancy {
    /// It has another editor.
    None,
    /// The grant of the person who has read it for longest, if anyone else does.
    Open(Option<GrantRow>),
}

pub(crate) fn vacancy(
    op: &Reading,
    thing: ResourceId,
    leaving: Option<PrincipalId>,
) -> Result<Vacancy> {
    let mut readers = Vec::new();
    for grant in op.tx.all(GrantRow::on(thing).in_force(op.now()))? {
        let mut holders = membership::expanded(op.tx, vec![grant.principal_id])?;
        let is_own = holders == [grant.principal_id];
        holders.retain(|id| leaving.is_none_or(|gone| ![*id, grant.principal_id].contains(&gone)));
        if !holders.is_empty() && !facts::none_can_edit(op.tx, &holders, None)? {
            if grant.level == GrantLevel::Editor {
                return Ok(Vacancy::None);
            }
            readers.extend(is_own.then_some(grant));
        }
    }
    Ok(Vacancy::Open(readers.into_iter().min_by_key(|grant| grant.expires_at.is_some())))
}

/// Makes a reader the editor of something that is losing its last. Nobody new can read it.
pub(crate) fn keep_an_editor(
    op: &Writing,
    permit: &WritePermit,
    resource_id: ResourceId,
    leaving: Option<PrincipalId>,
) -> Result<()> {
    if let Vacancy::Open(Some(GrantRow { principal_id, expires_at, .. })) =
        vacancy(op, resource_id, leaving)?
    {
        let new = NewGrant { resource_id, principal_id, level: GrantLevel::Editor, expires_at };
        give(op, &permit.cascade(Cascade::EditorLeft)?, new)?;
    }
    Ok(())
}

pub fn list(op: &Reading, (): (), query: ResourceQuery) -> Result<Page<Grant>> {
    let ResourceQuery { resource_id, after, limit } = query;
    grantable(op, resource_id)?;
    op.visible(resource_id)?;
    op.page(GrantRow::on(resource_id).unexpired(op.now()), &Paging { after, limit }, |row| {
        Ok(Some(show(row)))
    })
}

pub fn revoke(op: &Writing, id: GrantId, _: Nothing) -> Result<()> {
    let grant: GrantRow = op.find(id)?;
    let action = if grant.principal_id == op.principal().id {
        WriteAction::GiveUpGrant
    } else {
        WriteAction::Share
    };
    end(op, &op.authorize(action, grant.resource_id)?, &grant)
}

/// An owner's way into something private. It cannot be done quietly.
pub(crate) fn take_over(op: &Writing, resource_id: ResourceId) -> Result<(Grant, WritePermit)> {
    let resource = grantable(op, resource_id)?;
    let permit = op.authorize(WriteAction::TakeOver, resource_id)?;
    check_private(&resource)?;
    announce(op, &permit, resource_id, Fact::TakenOver)?;
    let (principal_id, level) = (op.principal().id, GrantLevel::Editor);
    Ok((
        widen(op, &permit, NewGrant { resource_id, principal_id, level, expires_at: None })?,
        permit,
    ))
}

fn grantable(op: &Reading, id: ResourceId) -> Result<Resource> {
    match id {
        ResourceId::Thread(_) | ResourceId::Artifact(_) => op.resource(id),
        _ => Err(Error::invalid("resourceId must be the id of a thread or an artifact")),
    }
}

fn check_private(resource: &Resource) -> Result<()> {
    match resource {
        Resource::Thread(thread) if thread.private => match thread.ancestors.first() {
            Some(root) => {
                Err(Error::invalid(format!("a child thread follows its parent; use {root}")))
            }
            None => Ok(()),
        },
        Resource::Artifact(artifact) if artifact.private => Ok(()),
        _ => Err(Error::invalid("this is not private, so every member can already see it")),
    }
}

pub(crate) fn give_to_caller(
    op: &Writing,
    permit: &WritePermit,
    resource_id: ResourceId,
) -> Result<Grant> {
    let principal_id = op.principal().id;
    give(
        op,
        permit,
        NewGrant { resource_id, principal_id, level: GrantLevel::Editor, expires_at: None },
    )
}

/// Opens what was made in a private thread to that thread's audience.
pub(crate) fn copy(
    op: &Writing,
    permit: &WritePermit,
    from: ResourceId,
    resource_id: ResourceId,
) -> Result<()> {
    for GrantRow { principal_id, level, expires_at, .. } in
        op.tx.all(GrantRow::on(from).in_force(op.now()))?
    {
        if !op.tx.require::<PrincipalRow>(principal_id)?.is_hosted_bot() {
            give(op, permit, NewGrant { resource_id, principal_id, level, expires_at })?;
        }
    }
    Ok(())
}

/// A grant to a rule is for the text that is installed now.
pub(crate) fn give(op: &Writing, permit: &WritePermit, new: NewGrant) -> Result<Grant> {
    let NewGrant { resource_id, principal_id, level, expires_at } = new;
    let old = op.tx.first(GrantRow::between(resource_id, principal_id))?;
    let row = GrantRow {
        id: old.map_or_else(fresh_id, |old| old.id),
        resource_id,
        principal_id,
        level,
        granted_by: op.author(),
        expires_at,
        rule_version: op.tx.get::<RuleRow>(principal_id)?.map(|rule| rule.version),
        suspended: false,
    };
    op.with(permit).put(&row)?;
    op.hint(membership::expanded(op.tx, vec![principal_id])?, &Hint::Access);
    op.log(permit, resource_id, Fact::Granted { principal_id, level, expires_at })?;
    Ok(show(row))
}

/// Gives a grant on something that is already in use. A new reader ends each "always" said there.
fn widen(op: &Writing, permit: &WritePermit, new: NewGrant) -> Result<Grant> {
    let held = GrantRow::between(new.resource_id, new.principal_id).in_force(op.now());
    let is_new_reader = op.tx.first(held)?.is_none()
        && !op.tx.require::<PrincipalRow>(new.principal_id)?.is_hosted_bot();
    let grant = give(op, permit, new)?;
    if is_new_reader {
        waiting::end_always_resting_on(op, permit, grant.resource_id)?;
    }
    Ok(grant)
}

/// Suspends the grants of a rule whose text has changed, and says so where each was given.
pub(crate) fn suspend(op: &Writing, permit: &WritePermit, principal_id: PrincipalId) -> Result<()> {
    for grant in op.tx.all(GrantRow::held_by(principal_id).in_force(op.now()))? {
        let (permit, thing) = (permit.cascade(Cascade::RuleRewritten)?, grant.resource_id);
        op.with(&permit).put(&GrantRow { suspended: true, ..grant })?;
        announce(op, &permit, thing, Fact::GrantSuspended { principal_id })?;
    }
    Ok(())
}

/// The same for each rule that may send somewhere whose name now stands for another place.
pub(crate) fn suspend_senders(
    op: &Writing,
    permit: &WritePermit,
    sends_there: impl Fn(&RuleRow) -> bool,
) -> Result<()> {
    let rules = op.tx.all(Query::<RuleRow>::every())?;
    rules.into_iter().filter(sends_there).try_for_each(|rule| suspend(op, permit, rule.id))
}

/// Logs a fact about a private thing and, if that is a thread, in it.
pub(crate) fn announce(
    op: &Writing,
    permit: &WritePermit,
    thing: ResourceId,
    fact: Fact,
) -> Result<()> {
    let thread = if let ResourceId::Thread(id) = thing { Some(id) } else { None };
    op.log_at(permit, thread, Some(thing), fact).map(drop)
}

pub(crate) fn end(op: &Writing, permit: &WritePermit, grant: &GrantRow) -> Result<()> {
    op.with(permit).delete(grant)?;
    if grant.level == GrantLevel::Editor {
        keep_an_editor(op, permit, grant.resource_id, None)?;
    }
    op.hint(membership::expanded(op.tx, vec![grant.principal_id])?, &Hint::Access);
    op.log(permit, grant.resource_id, Fact::GrantRevoked { principal_id: grant.principal_id })
        .map(drop)
}

pub(crate) fn show(row: GrantRow) -> Grant {
    let GrantRow {
        id, resource_id, principal_id, level, granted_by, expires_at, suspended, ..
    } = row;
    Grant { id, resource_id, principal_id, level, granted_by, expires_at, suspended }
}

/// What a principal has grants on, of their own or through a group.
pub(crate) fn opened_to(op: &Reading, principal: PrincipalId) -> Result<Vec<ResourceId>> {
    let mut things = Vec::new();
    for holder in membership::with_groups(op.tx, principal)? {
        let held = GrantRow::held_by(holder).unexpired(op.now());
        things.extend(op.tx.picked(held, |grant| Some(grant.resource_id))?);
    }
    Ok(things)
}

/// Adds the private things that a principal can read now to `sources`.
pub(crate) fn note_held(
    op: &Reading,
    principal: PrincipalId,
    sources: &mut Vec<ResourceId>,
) -> Result<()> {
    sources.extend(opened_to(op, principal)?);
    sources.sort();
    sources.dedup();
    Ok(())
}
