//! Members: admitting them, their roles, and removing them with all that is theirs.

use byline_access::{Action, Permit, Question};
use byline_core::name;
use byline_store::Tx;
use byline_store::tables::{
    ArtifactRow, BotRow, GrantRow, InviteRow, LikenessRow, PasswordRow, PrincipalRow, ProposalRow,
    RunRow, SecretRow, TurnRow,
};
use byline_types::WritePolicy;
use byline_types::api::{
    Holdings, Member, MemberChange, Nothing, Page, Paging, PrincipalKind, ProposalStatus, Removal,
    Role, TurnStatus,
};
use byline_types::entry::Fact;
use byline_types::id::{InviteId, PrincipalId};

use crate::access::WORKSPACE;
use crate::token::fresh_id;
use crate::{
    Error, Reading, Result, Writing, artifacts, bots, grants, identity, invites, keys, proposals,
    runs, secrets, turns,
};

pub fn me(op: &Reading, (): (), _: Nothing) -> Result<Member> {
    op.authorize(Action::Enter, WORKSPACE)?;
    show(op, op.tx.require(op.author())?)
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Member>> {
    op.authorize(Action::ListMembers, WORKSPACE)?;
    op.page(PrincipalRow::present(), &paging, |row| show(op, row).map(Some))
}

/// Anyone who has seen an id on an entry may learn whose it is, even after they have left.
pub fn get(op: &Reading, id: PrincipalId, _: Nothing) -> Result<Member> {
    op.authorize(Action::Enter, WORKSPACE)?;
    show(op, op.find(id)?)
}

pub fn change(
    op: &Writing,
    id: PrincipalId,
    MemberChange { role }: MemberChange,
) -> Result<Member> {
    let row = present(op, id)?;
    let permit = op.ask(Question {
        role: Some(role),
        ..Question::new(Action::ChangeRole, &op.resource(id)?)
    })?;
    if row.kind == PrincipalKind::Bot {
        bots::check_outside(&row)?;
        bots::check_role(role)?;
    }
    if role != Role::Owner {
        keep_an_owner(op, &row)?;
    }
    let row = PrincipalRow { role: Some(role), ..row };
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::RoleChanged { role })?;
    show(op, row)
}

pub fn holdings(op: &Reading, id: PrincipalId, _: Nothing) -> Result<Holdings> {
    let row = present(op, id)?;
    op.authorize(Action::RemoveMember, id)?;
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
        bots: bots.map(|bot| show(op, bot)).collect::<Result<_>>()?,
        grants: op.tx.all(GrantRow::held_by(id))?.into_iter().map(grants::show).collect(),
        secrets: op.tx.all(SecretRow::held_by(Some(id)))?.iter().map(|row| row.id).collect(),
        turns: op.tx.all(TurnRow::unsettled())?.iter().filter(involves).map(|row| row.id).collect(),
        proposals: op.tx.all(ProposalRow::pending().by(id))?.iter().map(|row| row.id).collect(),
        reviews: op.tx.all(ArtifactRow::reviewed_by(id))?.iter().map(|row| row.id).collect(),
    })
}

pub fn remove(op: &Writing, id: PrincipalId, Removal { transfer_to }: Removal) -> Result<()> {
    let row = present(op, id)?;
    let permit = op.authorize(Action::RemoveMember, id)?;
    keep_an_owner(op, &row)?;
    if let Some(heir) = transfer_to {
        bots::check_keeper(op, heir)?;
        if heir == id {
            return Err(Error::invalid("transferTo names the member who is being removed"));
        }
    }
    end(op, &permit, row, transfer_to)
}

pub(crate) fn end(
    op: &Writing,
    permit: &Permit,
    row: PrincipalRow,
    heir: Option<PrincipalId>,
) -> Result<()> {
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
            Some(heir) => bots::change_keeper(op, bot.id, heir).map(drop)?,
            None => end(op, permit, op.tx.require(bot.id)?, None)?,
        }
    }
    for run in runs {
        runs::stop(op, permit, op.tx.require(run.id)?, "its principal was removed")?;
    }
    for invite in invites {
        invites::end(op, permit, &op.tx.require(invite.id)?)?;
    }
    for key in keys {
        keys::end(op, permit, key.id)?;
    }
    for grant in grants {
        grants::end(op, permit, &op.tx.require(grant.id)?)?;
    }
    if let Some(password) = op.tx.get::<PasswordRow>(row.id)? {
        op.with(permit).delete(&password)?;
    }
    crate::inbox::close(op, permit, row.id)?;
    crate::sso::forget(op, permit, row.id)?;
    op.log(permit, row.id, Fact::MemberRemoved { transferred_to: heir })?;
    Ok(op.with(permit).put(&PrincipalRow { removed_at: Some(op.now()), ..row })?)
}

fn keep_an_owner(op: &Reading, leaving: &PrincipalRow) -> Result<()> {
    if leaving.role == Some(Role::Owner) && op.tx.all(PrincipalRow::owners())?.len() == 1 {
        return Err(Error::conflict(
            "last_owner",
            "the last owner stays; make another owner first",
        ));
    }
    Ok(())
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
    permit: &Permit,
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
