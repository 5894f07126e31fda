//! Revoking a key, with all that derives from it. A bot's transfer revokes its keys too.

use byline_access::{Cascade, ReadAction, WriteAction, WritePermit};
use byline_store::tables::{CredentialRow, GrantRow, InviteRow, PrincipalRow, RunRow, TurnRow};
use byline_types::api::{Bot, BotTransfer, Nothing, TurnStatus};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::{CredentialId, PrincipalId};

use crate::agents::{bots, runs, turns};
use crate::kernel::{Error, Result, Writing};
use crate::people::{grants, invites, keys, members};

pub fn revoke_key(op: &Writing, id: CredentialId, _: Nothing) -> Result<()> {
    let key: CredentialRow = op.find(id)?;
    op.authorize(ReadAction::ListKeys, key.principal_id).map_err(Error::hidden)?;
    let permit = op.authorize(WriteAction::RevokeKey, key.principal_id)?;
    if key.kind != ViaKind::Key || key.revoked_at.is_some() {
        return Err(Error::NotFound);
    }
    end_key(op, &permit, id)
}

/// Revokes a key, and all that derives from it: the keys, invites and runs that it made.
pub(crate) fn end_key(op: &Writing, permit: &WritePermit, key: CredentialId) -> Result<()> {
    let cascade = permit.cascade(Cascade::KeyRevoked)?;
    let mut ending = vec![(key, permit)];
    while let Some((key_id, permit)) = ending.pop() {
        let key: CredentialRow = op.tx.require(key_id)?;
        if key.revoked_at.is_some() {
            continue;
        }
        op.with(permit).put(&CredentialRow { revoked_at: Some(op.now()), ..key })?;
        op.log(permit, key_id, Fact::KeyRevoked { key_id })?;
        for invite in op.tx.all(InviteRow::made_with(key_id))? {
            invites::end(op, &cascade, &invite)?;
        }
        for run in op.tx.all(RunRow::unsettled())? {
            if run.authority.key == Some(key_id) {
                runs::stop(op, &cascade, run, "the key that started it was revoked")?;
            }
        }
        // Any other turn of the key's finds out at its next step, and this one would take none.
        for turn in op.tx.all(TurnRow::unsettled().hosted(true))? {
            if turn.waiting_on.is_some() && turn.authority.key == Some(key_id) {
                let reason = "the key that asked for it was revoked";
                turns::settle(op, &cascade, turn, TurnStatus::Stopped, reason)?;
            }
        }
        let children = op.tx.all(CredentialRow::made_with(key_id))?;
        ending.extend(children.iter().map(|child| (child.id, &cascade)));
    }
    Ok(())
}

pub fn transfer_bot(
    op: &Writing,
    id: PrincipalId,
    BotTransfer { keeper_id }: BotTransfer,
) -> Result<Bot> {
    bots::show(op, change_keeper(op, id, keeper_id)?)
}

/// The old keeper has seen the bot's keys, so they end. Its grants end too, or a transfer would be
/// a quiet way into whatever is private to it.
pub(crate) fn change_keeper(
    op: &Writing,
    id: PrincipalId,
    keeper_id: PrincipalId,
) -> Result<PrincipalRow> {
    let row = members::find_bot(op, id)?;
    let permit = op.authorize(WriteAction::TransferBot, id)?;
    members::check_outside(&row)?;
    members::check_keeper(op, keeper_id)?;
    let cascade = permit.cascade(Cascade::BotTransferred)?;
    for key in keys::held_by(op, id)? {
        end_key(op, &cascade, key.id)?;
    }
    for grant in op.tx.all(GrantRow::held_by(id))? {
        grants::end(op, &cascade, &grant)?;
    }
    let row = PrincipalRow { keeper_id: Some(keeper_id), ..row };
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::BotTransferred { keeper_id })?;
    Ok(row)
}
