//! Revoking a key, with all that derives from it. A bot's transfer revokes its keys too.

use std::collections::HashSet;

use byline_access::{Cascade, ReadAction, WriteAction, WritePermit};
use byline_store::tables::{CredentialRow, GrantRow, InviteRow, PrincipalRow, RunRow, TurnRow};
use byline_types::api::{Bot, BotTransfer, Holdings, Key, Nothing, TurnStatus};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::{CredentialId, PrincipalId};

use crate::agents::{bots, runs, turns};
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::{grants, invites, keys, members};

pub fn holdings(op: &Reading, id: CredentialId, _: Nothing) -> Result<Holdings> {
    authorize(op, id)?;
    let mut holdings = derived(op, id)?;
    holdings.keys.retain(|key| key.id != id && key.expires_at.is_none_or(|at| at > op.now()));
    holdings.invites.retain(|invite| invite.expires_at > op.now());
    Ok(holdings)
}

pub fn revoke_key(op: &Writing, id: CredentialId, _: Nothing) -> Result<()> {
    end_key(op, &authorize(op, id)?, id)
}

fn authorize(op: &Reading, id: CredentialId) -> Result<WritePermit> {
    let key: CredentialRow = op.find(id)?;
    op.authorize(ReadAction::ListKeys, key.principal_id).map_err(Error::hidden)?;
    let permit = op.authorize(WriteAction::RevokeKey, key.principal_id)?;
    if key.kind != ViaKind::Key || key.revoked_at.is_some() {
        return Err(Error::NotFound);
    }
    Ok(permit)
}

/// A key, and all that derives from it: the keys, invites, runs and turns that it made.
fn derived(op: &Reading, id: CredentialId) -> Result<Holdings> {
    let (mut derived, mut next) = (Holdings::default(), vec![op.tx.require::<CredentialRow>(id)?]);
    while let Some(key) = next.pop() {
        if key.revoked_at.is_none() {
            next.extend(op.tx.all(CredentialRow::made_with(key.id))?);
            let invites = op.tx.all(InviteRow::made_with(key.id))?;
            derived.invites.extend(invites.into_iter().map(invites::show));
            derived.keys.push(keys::show(key));
        }
    }
    let ids: HashSet<_> = derived.keys.iter().map(|key| Some(key.id)).collect();
    for run in op.tx.all(RunRow::unsettled())? {
        if !run.status.is_final() && ids.contains(&run.authority.key) {
            derived.runs.push(runs::show(op, run)?);
        }
    }
    let turns = op.tx.all(TurnRow::unsettled().hosted(true))?.into_iter();
    derived
        .turns
        .extend(turns.filter(|turn| ids.contains(&turn.authority.key)).map(|turn| turn.id));
    Ok(derived)
}

pub(crate) fn end_key(op: &Writing, permit: &WritePermit, id: CredentialId) -> Result<()> {
    let (cascade, derived) = (permit.cascade(Cascade::KeyRevoked)?, derived(op, id)?);
    for key_id in derived.keys.iter().map(|key| key.id) {
        let permit = if key_id == id { permit } else { &cascade };
        op.with(permit)
            .put(&CredentialRow { revoked_at: Some(op.now()), ..op.tx.require(key_id)? })?;
        op.log(permit, key_id, Fact::KeyRevoked { key_id })?;
    }
    for invite in derived.invites {
        invites::end(op, &cascade, &op.tx.require(invite.id)?)?;
    }
    for run in derived.runs {
        runs::stop(op, &cascade, op.tx.require(run.id)?, "the key that started it was revoked")?;
    }
    for turn in derived.turns {
        // Any other turn of the key's finds out at its next step, and this one would take none.
        let turn: TurnRow = op.tx.require(turn)?;
        if turn.waiting_on.is_some() {
            let reason = "the key that asked for it was revoked";
            turns::settle(op, &cascade, turn, TurnStatus::Stopped, reason)?;
        }
    }
    Ok(())
}

/// Ends a person's keys and invites, and the keys of the bots that they keep. It names the keys.
pub(crate) fn end_all_of(
    op: &Writing,
    permit: &WritePermit,
    person: PrincipalId,
) -> Result<Vec<String>> {
    let mut held = keys::held_by(op, person)?;
    for bot in op.tx.all(PrincipalRow::kept_by(person))? {
        let of_bot = keys::held_by(op, bot.id)?.into_iter();
        held.extend(of_bot.map(|key| Key { name: format!("{} of {}", key.name, bot.name), ..key }));
    }
    held.iter().try_for_each(|key| end_key(op, permit, key.id))?;
    for invite in op.tx.all(InviteRow::open_from(person, op.now()))? {
        invites::end(op, permit, &invite)?;
    }
    Ok(held.into_iter().map(|key| key.name).collect())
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
