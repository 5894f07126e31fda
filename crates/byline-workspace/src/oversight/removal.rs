//! Removing a member or a rule, with all that is theirs in every layer, or suspending a member.

use byline_access::{Cascade, WriteAction, WritePermit};
use byline_store::tables::{
    BotRow, ConnectionRow, GrantRow, GroupPlaceRow, PasswordRow, PrincipalRow, ProposalRow,
    RuleRow, RuleRunRow, RuleValueRow, RunRow, SecretRow, TurnRow, WatchRow,
};
use byline_types::api::{Holdings, Member, MemberPreview, Nothing, Removal, TurnStatus};
use byline_types::entry::Fact;
use byline_types::id::PrincipalId;

use crate::agents::connectors::accounts;
use crate::agents::{runs, secrets, turns};
use crate::automation::{rule_runs, rules};
use crate::documents::{artifacts, proposals};
use crate::kernel::{Error, Reading, Result, Writing};
use crate::oversight::{groups, inbox, revocation, succession};
use crate::people::{grants, invites, keys, members, profiles, sso};

pub fn holdings(op: &Reading, id: PrincipalId, _: Nothing) -> Result<Holdings> {
    preview(op, id, MemberPreview::default())
}

pub fn preview(op: &Reading, id: PrincipalId, preview: MemberPreview) -> Result<Holdings> {
    let row = members::present(op, id)?;
    if let Some(role) = preview.role {
        members::with_role(op, id, role)?;
        return succession::lost(op, &row, Some(role), None);
    }
    op.authorize(WriteAction::RemoveMember, id)?;
    check_heir(op, id, preview.transfer_to)?;
    let mut holdings = own_holdings(op, &row, preview.transfer_to)?;
    for bot in &holdings.bots {
        let of_bot = own_holdings(op, &op.tx.require(bot.id)?, None)?;
        holdings.keys.extend(of_bot.keys);
        holdings.runs.extend(of_bot.runs);
        holdings.grants.extend(of_bot.grants);
        holdings.last_editor_of.extend(of_bot.last_editor_of);
        if preview.transfer_to.is_none() {
            holdings.proposals.extend(of_bot.proposals);
            holdings.secrets.extend(of_bot.secrets);
        }
    }
    Ok(holdings)
}

fn own_holdings(op: &Reading, row: &PrincipalRow, heir: Option<PrincipalId>) -> Result<Holdings> {
    let id = row.id;
    let runs = op.tx.all(RunRow::unsettled())?.into_iter();
    let theirs = |run: &RunRow| {
        !run.status.is_final() && [run.agent_id, run.authority.principal].contains(&id)
    };
    let involves = |turn: &&TurnRow| [turn.bot_id, turn.authority.principal].contains(&id);
    let bots = op.tx.all(PrincipalRow::kept_by(id))?.into_iter();
    Ok(Holdings {
        keys: keys::held_by(op, id)?,
        runs: runs.filter(theirs).map(|run| runs::show(op, run)).collect::<Result<_>>()?,
        bots: bots.map(|bot| members::show(op, bot)).collect::<Result<_>>()?,
        grants: op.tx.all(GrantRow::held_by(id))?.into_iter().map(grants::show).collect(),
        secrets: op.tx.all(SecretRow::held_by(Some(id)))?.iter().map(|row| row.id).collect(),
        turns: op.tx.all(TurnRow::unsettled())?.iter().filter(involves).map(|row| row.id).collect(),
        proposals: op.tx.all(ProposalRow::pending().by(id))?.iter().map(|row| row.id).collect(),
        connections: accounts::held_by(op, id)?,
        groups: op.tx.picked(GroupPlaceRow::of(id), |place| Some(place.group_id))?,
        ..succession::lost(op, row, None, heir)?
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
    check_heir(op, id, transfer_to)?;
    end_member(op, &permit, row, transfer_to)
}

fn check_heir(op: &Reading, leaving: PrincipalId, heir: Option<PrincipalId>) -> Result<()> {
    match heir {
        Some(heir) if heir == leaving => {
            Err(Error::invalid("transferTo names the member who is being removed"))
        }
        heir => heir.map_or(Ok(()), |heir| members::check_keeper(op, heir)),
    }
}

fn end_member(
    op: &Writing,
    permit: &WritePermit,
    row: PrincipalRow,
    heir: Option<PrincipalId>,
) -> Result<()> {
    let permit = &permit.cascade(Cascade::MemberRemoved)?;
    // Taken apart in full, so that a new sort of holding does not compile until it is dealt with.
    let Holdings {
        keys,
        invites,
        runs,
        bots,
        grants,
        proposals,
        reviews,
        secrets,
        turns,
        groups,
        // Attempts that never got tokens go too.
        connections: _,
        // Ending a grant finds another editor, and the rest fall to the admins by themselves.
        last_editor_of: _,
        reviews_not_handed_on: _,
        reviews_for_admins: _,
        approvals: _,
        rules: _,
        approver_in: _,
    } = own_holdings(op, &row, heir)?;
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
    for connection in op.tx.all(ConnectionRow::of(row.id))? {
        accounts::erase(op, permit, &connection)?;
    }
    if let Some(settings) = op.tx.get::<BotRow>(row.id)? {
        op.with(permit).delete(&settings)?;
    }
    for proposal in proposals {
        proposals::orphan(op, permit, op.tx.require(proposal)?)?;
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
    for group in groups {
        groups::drop_person(op, permit, group, row.id)?;
    }
    profiles::erase_picture(op, permit, row.id)?;
    if let Some(password) = op.tx.get::<PasswordRow>(row.id)? {
        op.with(permit).delete(&password)?;
    }
    inbox::pass_failures_on(op, permit, row.id)?;
    inbox::close(op, permit, row.id)?;
    sso::forget(op, permit, row.id)?;
    op.log(permit, row.id, Fact::MemberRemoved { transferred_to: heir })?;
    Ok(op.with(permit).put(&PrincipalRow { removed_at: Some(op.now()), picture: None, ..row })?)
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
    op.with(permit).delete_all(RuleValueRow::of(row.id, None))?;
    op.with(permit).delete(row)?;
    end_member(op, permit, members::without_name(op.tx.require(row.id)?), None)
}

/// Shuts a member out and stops their work under way. All else that is theirs stays.
pub fn suspend(op: &Writing, id: PrincipalId, _: Nothing) -> Result<Member> {
    let (row, permit) = (members::present(op, id)?, op.authorize(WriteAction::SuspendMember, id)?);
    if row.is_hosted_bot() || id == op.principal().id {
        return Err(Error::invalid("only another person, or an outside bot, can be suspended"));
    }
    if row.suspended_at.is_some() {
        return members::show(op, row);
    }
    members::keep_an_owner(op, &row)?;
    let stopping = permit.cascade(Cascade::MemberRemoved)?;
    for one in op.tx.all(PrincipalRow::kept_by(id))?.iter().chain([&row]) {
        let Holdings { turns, runs, .. } = own_holdings(op, one, None)?;
        for turn in turns {
            let reason = "its bot or its asker was suspended";
            turns::settle(op, &stopping, op.tx.require(turn)?, TurnStatus::Stopped, reason)?;
        }
        for run in runs {
            runs::stop(op, &stopping, op.tx.require(run.id)?, "its principal was suspended")?;
        }
    }
    inbox::pass_failures_on(op, &stopping, id)?;
    let row = PrincipalRow { suspended_at: Some(op.now()), ..row };
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::MemberSuspended)?;
    members::show(op, row)
}

pub fn reactivate(op: &Writing, id: PrincipalId, _: Nothing) -> Result<Member> {
    let (mut row, permit) =
        (members::present(op, id)?, op.authorize(WriteAction::SuspendMember, id)?);
    if row.suspended_at.take().is_some() {
        op.with(&permit).put(&row)?;
        op.log(&permit, id, Fact::MemberReactivated)?;
    }
    members::show(op, row)
}
