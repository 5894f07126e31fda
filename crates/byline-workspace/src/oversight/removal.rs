//! Removing a member or a rule, with all that is theirs in every layer.

use byline_access::{Cascade, WriteAction, WritePermit};
use byline_store::tables::{
    ArtifactRow, BotRow, GrantRow, InviteRow, PasswordRow, PrincipalRow, ProposalRow, RuleRow,
    RuleRunRow, RunRow, SecretRow, TurnRow, WatchRow,
};
use byline_types::api::{Holdings, Nothing, ProposalStatus, Removal, TurnStatus};
use byline_types::entry::Fact;
use byline_types::id::PrincipalId;

use crate::agents::{runs, secrets, turns};
use crate::automation::{rule_runs, rules};
use crate::documents::{artifacts, proposals};
use crate::kernel::{Error, Reading, Result, Writing};
use crate::oversight::{inbox, revocation};
use crate::people::{grants, invites, keys, members, sso};

pub fn holdings(op: &Reading, id: PrincipalId, _: Nothing) -> Result<Holdings> {
    let row = members::present(op, id)?;
    op.authorize(WriteAction::RemoveMember, id)?;
    let mut holdings = own_holdings(op, row.id)?;
    for bot in &holdings.bots {
        let of_bot = own_holdings(op, bot.id)?;
        holdings.keys.extend(of_bot.keys);
        holdings.runs.extend(of_bot.runs);
        holdings.grants.extend(of_bot.grants);
    }
    Ok(holdings)
}

fn own_holdings(op: &Reading, id: PrincipalId) -> Result<Holdings> {
    let runs = op.tx.all(RunRow::unsettled())?.into_iter();
    let theirs = |run: &RunRow| {
        !run.status.is_final() && [run.agent_id, run.authority.principal].contains(&id)
    };
    let involves = |turn: &&TurnRow| [turn.bot_id, turn.authority.principal].contains(&id);
    let bots = op.tx.all(PrincipalRow::kept_by(id))?.into_iter();
    Ok(Holdings {
        keys: keys::held_by(op, id)?,
        invites: op
            .tx
            .all(InviteRow::open_from(id, op.now()))?
            .into_iter()
            .map(invites::show)
            .collect(),
        runs: runs.filter(theirs).map(|run| runs::show(op, run)).collect::<Result<_>>()?,
        bots: bots.map(|bot| members::show(op, bot)).collect::<Result<_>>()?,
        grants: op.tx.all(GrantRow::held_by(id))?.into_iter().map(grants::show).collect(),
        secrets: op.tx.all(SecretRow::held_by(Some(id)))?.iter().map(|row| row.id).collect(),
        turns: op.tx.all(TurnRow::unsettled())?.iter().filter(involves).map(|row| row.id).collect(),
        proposals: op.tx.all(ProposalRow::pending().by(id))?.iter().map(|row| row.id).collect(),
        reviews: op.tx.all(ArtifactRow::reviewed_by(id))?.iter().map(|row| row.id).collect(),
    })
}

pub fn remove_member(
    op: &Writing,
    id: PrincipalId,
    Removal { transfer_to }: Removal,
) -> Result<()> {
    let row = members::present(op, id)?;
    let permit = op.authorize(WriteAction::RemoveMember, id)?;
    members::keep_an_owner(op, &row)?;
    if let Some(heir) = transfer_to {
        members::check_keeper(op, heir)?;
        if heir == id {
            return Err(Error::invalid("transferTo names the member who is being removed"));
        }
    }
    end_member(op, &permit, row, transfer_to)
}

fn end_member(
    op: &Writing,
    permit: &WritePermit,
    row: PrincipalRow,
    heir: Option<PrincipalId>,
) -> Result<()> {
    let permit = &permit.cascade(Cascade::MemberRemoved)?;
    // Taken apart in full, so that a new sort of holding does not compile until it is dealt with.
    let Holdings { keys, invites, runs, bots, grants, proposals, reviews, secrets, turns } =
        own_holdings(op, row.id)?;
    for turn in turns {
        turns::settle(
            op,
            permit,
            op.tx.require(turn)?,
            TurnStatus::Stopped,
            "its bot or its asker was removed",
        )?;
    }
    for secret in secrets {
        secrets::erase(op, permit, &op.tx.require(secret)?)?;
    }
    if let Some(settings) = op.tx.get::<BotRow>(row.id)? {
        op.with(permit).delete(&settings)?;
    }
    for proposal in proposals {
        proposals::close(op, permit, op.tx.require(proposal)?, ProposalStatus::Withdrawn)?;
    }
    for artifact in reviews {
        artifacts::replace_reviewer(op, permit, artifact, row.id, heir)?;
    }
    for bot in bots {
        match heir {
            Some(heir) => revocation::change_keeper(op, bot.id, heir).map(drop)?,
            None => end_member(op, permit, op.tx.require(bot.id)?, None)?,
        }
    }
    for run in runs {
        runs::stop(op, permit, op.tx.require(run.id)?, "its principal was removed")?;
    }
    for invite in invites {
        invites::end(op, permit, &op.tx.require(invite.id)?)?;
    }
    for key in keys {
        revocation::end_key(op, permit, key.id)?;
    }
    for grant in grants {
        grants::end(op, permit, &op.tx.require(grant.id)?)?;
    }
    if let Some(password) = op.tx.get::<PasswordRow>(row.id)? {
        op.with(permit).delete(&password)?;
    }
    inbox::close(op, permit, row.id)?;
    sso::forget(op, permit, row.id)?;
    op.log(permit, row.id, Fact::MemberRemoved { transferred_to: heir })?;
    Ok(op.with(permit).put(&PrincipalRow { removed_at: Some(op.now()), ..row })?)
}

pub fn remove_rule(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let (permit, row) = rules::manage(op, &name)?;
    rules::check_stored(&row)?;
    end_rule(op, &permit, &row)
}

pub(crate) fn end_rule(op: &Writing, permit: &WritePermit, row: &RuleRow) -> Result<()> {
    for run in op.tx.all(RuleRunRow::unfinished(row.id))? {
        rule_runs::cancel_run(op, permit, run, "its rule was removed")?;
    }
    op.with(permit).delete_all(WatchRow::of(row.id, None))?;
    op.with(permit).delete(row)?;
    // This frees the name for a new rule. Its likenesses keep it from anyone else.
    let principal = PrincipalRow { folded_name: format!("#{}", row.id), ..op.tx.require(row.id)? };
    end_member(op, permit, principal, None)
}
