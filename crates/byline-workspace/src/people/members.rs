//! Members: admitting them, and their roles.

use byline_access::{Question, ReadAction, WriteAction, WritePermit};
use byline_core::{mention, name};
use byline_store::Tx;
use byline_store::tables::{LikenessRow, PrincipalRow};
use byline_types::WritePolicy;
use byline_types::api::{Member, Nothing, Page, Paging, PrincipalKind, Role};
use byline_types::entry::Fact;
use byline_types::id::{InviteId, PrincipalId};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, identity};

pub fn me(op: &Reading, (): (), _: Nothing) -> Result<Member> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    show(op, op.tx.require(op.author())?)
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Member>> {
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    op.page(PrincipalRow::present(), &paging, |row| show(op, row).map(Some))
}

/// Anyone who has seen an id on an entry may learn whose it is, even after they have left.
pub fn get(op: &Reading, id: PrincipalId, _: Nothing) -> Result<Member> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    show(op, op.find(id)?)
}

/// Checks a change of role, and gives the row as it would then be.
pub(crate) fn with_role(
    op: &Reading,
    id: PrincipalId,
    role: Role,
) -> Result<(WritePermit, PrincipalRow)> {
    let row = present(op, id)?;
    let permit = op.ask(Question {
        role: Some(role),
        ..Question::new(WriteAction::ChangeRole, &op.resource(id)?)
    })?;
    if row.kind == PrincipalKind::Bot {
        check_outside(&row)?;
        check_bot_role(role)?;
    }
    if role != Role::Owner {
        keep_an_owner(op, &row)?;
    }
    Ok((permit, PrincipalRow { role: Some(role), ..row }))
}

pub(crate) fn keep_an_owner(op: &Reading, leaving: &PrincipalRow) -> Result<()> {
    if leaving.role == Some(Role::Owner)
        && leaving.is_active()
        && op.tx.all(PrincipalRow::owners())?.len() == 1
    {
        return Err(Error::conflict(
            "last_owner",
            "the last owner stays; make another owner first",
        ));
    }
    Ok(())
}

/// A member who has not left.
pub(crate) fn present(op: &Reading, id: PrincipalId) -> Result<PrincipalRow> {
    Some(grantee(op, id)?).filter(|row| row.kind != PrincipalKind::Group).ok_or(Error::NotFound)
}

/// Such a member, or a group.
pub(crate) fn grantee(op: &Reading, id: PrincipalId) -> Result<PrincipalRow> {
    Some(op.find::<PrincipalRow>(id)?).filter(|row| row.removed_at.is_none()).ok_or(Error::NotFound)
}

/// A principal, not yet stored, whose name cannot be mistaken for anyone's, past or present.
pub(crate) fn new_row(
    tx: &Tx,
    name: &str,
    kind: PrincipalKind,
    role: Option<Role>,
) -> Result<PrincipalRow> {
    let name = name::member(name)?;
    // A rule is never mentioned, and a rule file may have had such a name all along.
    if kind != PrincipalKind::Rule && mention::HERE.contains(&&*name::fold(&name)) {
        let message = format!("the name {name:?} is reserved: @{name} mentions a whole thread");
        return Err(Error::conflict("name_taken", message));
    }
    for likeness in name::likenesses(&name) {
        if let Some(taken) = tx.get::<LikenessRow>(likeness)? {
            let holder: PrincipalRow = tx.require(taken.principal_id)?;
            // A new rule or group may have an old one's name. It is a new principal all the same.
            let is_reused = matches!(kind, PrincipalKind::Rule | PrincipalKind::Group);
            if is_reused && holder.kind == kind && holder.removed_at.is_some() {
                continue;
            }
            let holder = holder.name;
            let message =
                format!("the name {name:?} is taken or reserved: it reads like {holder:?}");
            return Err(Error::conflict("name_taken", message));
        }
    }
    Ok(PrincipalRow {
        id: fresh_id(),
        folded_name: name::fold(&name),
        name,
        kind,
        role,
        keeper_id: None,
        write_policy: WritePolicy::Direct,
        created_at: tx.now(),
        removed_at: None,
        display_name: None,
        picture: None,
        suspended_at: None,
        joined_seq: tx.head(),
    })
}

/// Stores a principal, and keeps anyone else from a name like theirs.
pub(crate) fn reserve(op: &Writing, permit: &WritePermit, row: &PrincipalRow) -> Result<()> {
    op.with(permit).insert(row)?;
    for likeness in name::likenesses(&row.name) {
        op.with(permit).put(&LikenessRow { likeness, principal_id: row.id })?;
    }
    Ok(())
}

/// Frees a rule's or a group's name for a new one. Its likenesses keep it from anyone else.
pub(crate) fn without_name(row: PrincipalRow) -> PrincipalRow {
    PrincipalRow { folded_name: format!("#{}", row.id), ..row }
}

pub(crate) fn admit(
    op: &Writing,
    permit: &WritePermit,
    row: &PrincipalRow,
    invite_id: Option<InviteId>,
) -> Result<()> {
    reserve(op, permit, row)?;
    if row.kind != PrincipalKind::System {
        op.log(
            permit,
            row.id,
            Fact::MemberJoined {
                name: row.name.clone(),
                kind: row.kind,
                role: row.role,
                invite_id,
            },
        )?;
    }
    Ok(())
}

pub(crate) fn show(op: &Reading, row: PrincipalRow) -> Result<Member> {
    let role = identity::actor_of(op.tx, &row)?.role;
    let PrincipalRow {
        id,
        name,
        display_name,
        picture,
        kind,
        keeper_id,
        created_at,
        removed_at,
        suspended_at,
        ..
    } = row;
    Ok(Member {
        id,
        name,
        display_name,
        picture,
        kind,
        role,
        keeper_id,
        created_at,
        removed_at,
        suspended_at,
    })
}

pub(crate) fn check_outside(bot: &PrincipalRow) -> Result<()> {
    bot.keeper_id.map(drop).ok_or_else(|| {
        Error::invalid("a hosted bot has no keeper and no role: it acts for whoever asks")
    })
}

pub(crate) fn check_keeper(op: &Reading, id: PrincipalId) -> Result<()> {
    let keeper = present(op, id)?;
    if keeper.kind != PrincipalKind::Person
        || keeper.role < Some(Role::Member)
        || !keeper.is_active()
    {
        return Err(Error::invalid(format!(
            "{} is not an active person with the member role or above",
            keeper.name
        )));
    }
    Ok(())
}

pub(crate) fn check_bot_role(role: Role) -> Result<Role> {
    match role {
        Role::Viewer | Role::Member => Ok(role),
        Role::Admin | Role::Owner => Err(Error::invalid("a bot holds at most the member role")),
    }
}

pub(crate) fn find_bot(op: &Reading, id: PrincipalId) -> Result<PrincipalRow> {
    Some(present(op, id)?).filter(|row| row.kind == PrincipalKind::Bot).ok_or(Error::NotFound)
}
