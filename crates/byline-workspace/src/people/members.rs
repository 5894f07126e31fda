//! Members: admitting them, and their roles.

use std::collections::HashMap;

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

/// Up to this many names are looked up one by one.
const LOOKED_UP: usize = 50;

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
    if leaving.role == Some(Role::Owner) && op.tx.all(PrincipalRow::owners())?.len() == 1 {
        return Err(Error::conflict(
            "last_owner",
            "the last owner stays; make another owner first",
        ));
    }
    Ok(())
}

/// The members whom a text mentions, in its order.
pub(crate) fn mentioned(op: &Reading, text: &str) -> Result<Vec<PrincipalRow>> {
    let names = mention::mentions(text);
    // A text can hold far more names than a workspace has members.
    let rows = match names.len() > LOOKED_UP {
        true => op.tx.all(PrincipalRow::present())?,
        false => {
            let rows = names.iter().map(|name| op.tx.first(PrincipalRow::named(name)));
            rows.filter_map(Result::transpose).collect::<Result<_, _>>()?
        }
    };
    let mut rows: HashMap<_, _> =
        rows.into_iter().map(|row| (row.folded_name.clone(), row)).collect();
    Ok(names.iter().filter_map(|name| rows.remove(&name::fold(name))).collect())
}

/// A member who has not left.
pub(crate) fn present(op: &Reading, id: PrincipalId) -> Result<PrincipalRow> {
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
    for likeness in name::likenesses(&name) {
        if let Some(taken) = tx.get::<LikenessRow>(likeness)? {
            let holder: PrincipalRow = tx.require(taken.principal_id)?;
            // A new rule may have an old one's name. It is a new principal all the same.
            if (kind, holder.kind) == (PrincipalKind::Rule, kind) && holder.removed_at.is_some() {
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
    })
}

pub(crate) fn admit(
    op: &Writing,
    permit: &WritePermit,
    row: &PrincipalRow,
    invite_id: Option<InviteId>,
) -> Result<()> {
    op.with(permit).insert(row)?;
    for likeness in name::likenesses(&row.name) {
        op.with(permit).put(&LikenessRow { likeness, principal_id: row.id })?;
    }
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
    let PrincipalRow { id, name, kind, keeper_id, created_at, removed_at, .. } = row;
    Ok(Member { id, name, kind, role, keeper_id, created_at, removed_at })
}

pub(crate) fn check_outside(bot: &PrincipalRow) -> Result<()> {
    bot.keeper_id.map(drop).ok_or_else(|| {
        Error::invalid("a hosted bot has no keeper and no role: it acts for whoever asks")
    })
}

pub(crate) fn check_keeper(op: &Reading, id: PrincipalId) -> Result<()> {
    let keeper = present(op, id)?;
    if keeper.kind != PrincipalKind::Person || keeper.role < Some(Role::Member) {
        return Err(Error::invalid(format!(
            "{} is not a person with the member role or above",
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
