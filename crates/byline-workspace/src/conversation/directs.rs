//! Direct threads: one private thread for each set of members.

use byline_access::{Cascade, WriteAction};
use byline_store::tables::{DirectRow, GrantRow, PrincipalRow, ThreadRow};
use byline_types::api::{GrantLevel, NewDirect, NewGrant, Nothing, PrincipalKind, Thread};
use byline_types::entry::Fact;
use byline_types::id::{PrincipalId, ThreadId};
use byline_types::{Invalid, limits};

use crate::conversation::threads;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::grants;

pub fn open(
    op: &Writing,
    (): (),
    NewDirect { member_ids: mut members }: NewDirect,
) -> Result<Thread> {
    let permit = op.authorize(WriteAction::CreateThread, WORKSPACE)?;
    members.push(op.principal().id);
    members.sort();
    members.dedup();
    if members.len() > limits::DIRECT_MEMBERS {
        let most = limits::DIRECT_MEMBERS;
        let message = format!("a direct thread may have {most} members; make a private thread");
        return Err(Invalid::too_large(message).into());
    }
    let mut names = members.iter().map(|id| name_of(op, *id)).collect::<Result<Vec<_>>>()?;
    if let Some(known) = existing(op, &members)? {
        return threads::get(op, known, Nothing {});
    }

    names.sort();
    let title: String = names.join(", ").chars().take(limits::TITLE_CHARS).collect();
    let row =
        ThreadRow { private: true, members: members.clone(), ..threads::new_row(op, &title)? };
    op.with(&permit).insert(&row)?;
    op.with(&permit).put(&DirectRow { members, thread_id: row.id })?;
    let created = Fact::ThreadCreated { title: row.title.clone(), private: true, imported: false };
    op.log(&permit, row.id, created)?;
    let (granting, resource_id) = (permit.cascade(Cascade::PrivateThingCreated)?, row.id.into());
    for &principal_id in &row.members {
        let level = GrantLevel::Editor;
        grants::give(
            op,
            &granting,
            NewGrant { resource_id, principal_id, level, expires_at: None },
        )?;
    }
    Ok(threads::show(row))
}

fn name_of(op: &Reading, id: PrincipalId) -> Result<String> {
    match op.tx.get::<PrincipalRow>(id)?.filter(|row| row.removed_at.is_none()) {
        Some(row) if matches!(row.kind, PrincipalKind::Person | PrincipalKind::Bot) => Ok(row.name),
        Some(row) => Err(Error::invalid(format!(
            "{} is not a person or a bot, and only those have direct threads",
            row.name
        ))),
        None => Err(Error::invalid(format!("{id} is not a member of this workspace"))),
    }
}

/// A bot that has a new keeper has lost its grants. That keeper is not let into its old threads.
fn existing(op: &Reading, members: &[PrincipalId]) -> Result<Option<ThreadId>> {
    let Some(DirectRow { thread_id, .. }) = op.tx.get(members.to_vec())? else { return Ok(None) };
    let grants = op.tx.all(GrantRow::on(thread_id.into()))?;
    let is_in = |member: &PrincipalId| grants.iter().any(|grant| grant.principal_id == *member);
    Ok(members.iter().all(is_in).then_some(thread_id))
}
