//! Reads what a caller's credential amounts to now: its holder, their role, and its limits.

use std::sync::Arc;

use byline_access::{
    Action, Actor, AskedIn, Proof, Reason, Refusal, RuleRights, Subject, SystemAuthority,
    subject_of,
};
use byline_core::authority::{Authority, Reach};
use byline_store::tables::{
    BotRow, CredentialRow, PrincipalRow, RuleRow, RuleRunRow, RunRow, ThreadRow, TurnRow,
};
use byline_store::{StoreError, Tx};
use byline_types::Timestamp;
use byline_types::api::{PrincipalKind, Tool};
use byline_types::entry::ViaKind;
use byline_types::id::{CredentialId, PrincipalId, ThreadId, TurnId};

use crate::kernel::cache::Grounded;
use crate::kernel::caller::{Caller, Origin};
use crate::kernel::error::{Error, Result};
use crate::kernel::shared::Shared;

pub(crate) const SUSPENDED: &str = "this membership is suspended; an admin can reactivate it";

/// Whether an authority still stands, and if so until when. If not, why.
type Standing = Result<Option<Timestamp>, &'static str>;

pub(crate) fn subject(tx: &Tx, shared: &Shared, caller: &Caller) -> Result<Grounded<Arc<Subject>>> {
    let key = caller.key().map(|key| (caller.workspace, key));
    shared.subjects.grounded(tx, key, || of_caller(tx, caller).map(Arc::new))
}

fn of_caller(tx: &Tx, caller: &Caller) -> Result<Subject> {
    Ok(match &caller.origin {
        Origin::Credential(id) => of_credential(tx, *id)?,
        Origin::Turn { runtime, id } => of_turn(tx, runtime, *id)?,
        Origin::Rule { rule, run } => {
            let run: Option<RuleRunRow> = run.map(|id| tx.require(id)).transpose()?;
            let part = run.as_ref().map_or("trigger".into(), |run| run.id.to_string());
            let authority = run.map_or(Authority::whole(*rule), |run| run.authority);
            let standing = standing(tx, &authority)?;
            conclude(tx, Proof::Rule { part, rule: actor(tx, *rule)?, authority }, standing)?
        }
        Origin::Instruction { runtime, run } => {
            let RuleRunRow { id, rule_id, authority, .. } = tx.require(*run)?;
            let (system, rule) = (system_agent(tx)?, actor(tx, rule_id)?);
            let standing = standing(tx, &authority)?;
            let part = id.to_string();
            conclude(tx, Proof::Instruction { runtime, part, system, rule, authority }, standing)?
        }
        Origin::System { authority, part, acting_for } => {
            let system = system_agent(tx)?;
            let proof = Proof::System { authority, system, part, acting_for: *acting_for };
            subject_of(tx.workspace(), proof, None)?
        }
    })
}

fn of_credential(tx: &Tx, id: CredentialId) -> Result<Subject> {
    let credential: CredentialRow = tx.require(id)?;
    let holder = actor(tx, credential.principal_id)?;
    let run: Option<RunRow> = credential.run_id.map(|id| tx.require(id)).transpose()?;
    let own = Authority { key: Some(id), ..Authority::whole(holder.id) };

    let (proof, standing) = match (credential.kind, run) {
        (ViaKind::Session, _) => (Proof::Session { id, person: holder }, standing(tx, &own)?),
        (ViaKind::Key, _) => {
            let authority = of_key(tx, credential)?;
            let standing = standing(tx, &authority)?;
            (Proof::Key { id, holder, authority }, standing)
        }
        (ViaKind::Run, Some(run)) => {
            let standing = match run.status.is_final() {
                true => Err("the run has ended, and its token with it"),
                false => standing(tx, &run.authority)?,
            };
            let principal = actor(tx, run.authority.principal)?;
            let (id, thread, authority) = (run.id, run.thread_id, run.authority);
            (Proof::Run { id, thread, agent: holder, principal, authority }, standing)
        }
        // A run's end is reported even if its principal has left meanwhile.
        (ViaKind::Handover, Some(run)) => {
            let (system, principal) = (system_agent(tx)?, actor(tx, run.authority.principal)?);
            (
                Proof::Handover { run: run.id, parent: run.parent_thread_id, system, principal },
                Ok(None),
            )
        }
        _ => return Err(StoreError::Corrupt(format!("credential {id} is of no known kind")).into()),
    };
    conclude(tx, proof, standing)
}

pub(crate) fn of_key(tx: &Tx, key: CredentialRow) -> Result<Authority> {
    let authority = Authority {
        key: Some(key.id),
        read_only: key.scope.read_only,
        reach: key.scope.thread_ids.map_or(Reach::Workspace, Reach::Threads),
        ..Authority::whole(key.principal_id)
    };
    Ok(through_bot(tx, authority.clone(), key.principal_id)?.unwrap_or(authority))
}

/// Narrows an authority by a bot's settings as they are now. `None` if there is no such bot.
pub(crate) fn through_bot(
    tx: &Tx,
    authority: Authority,
    bot: PrincipalId,
) -> Result<Option<Authority>> {
    let Some(settings) = tx.get::<BotRow>(bot)? else { return Ok(None) };
    let write_policy = tx.require::<PrincipalRow>(bot)?.write_policy;
    Ok(Some(authority.through(write_policy, &tools_of(&settings), &settings.connectors)))
}

fn of_turn(tx: &Tx, runtime: &SystemAuthority, id: TurnId) -> Result<Subject> {
    let TurnRow { bot_id, thread_id, authority: asked, .. } = tx.require(id)?;
    let (standing, authority) = match through_bot(tx, asked.clone(), bot_id)? {
        Some(authority) => (standing(tx, &authority)?, authority),
        None => (Err("the bot has been removed"), asked),
    };
    let (bot, principal) = (actor(tx, bot_id)?, actor(tx, authority.principal)?);
    let asked_in = asked_in(tx, thread_id)?;
    conclude(tx, Proof::Turn { runtime, id, asked_in, bot, principal, authority }, standing)
}

pub(crate) fn asked_in(tx: &Tx, thread: ThreadId) -> Result<AskedIn> {
    let thread: ThreadRow = tx.require(thread)?;
    Ok(if thread.private { AskedIn::Private(thread.root()) } else { AskedIn::Open })
}

fn conclude(tx: &Tx, proof: Proof<'_>, standing: Standing) -> Result<Subject> {
    match standing {
        Ok(until) => Ok(subject_of(tx.workspace(), proof, until)?),
        Err(why) => Err(Error::Ended(Box::new(Refusal {
            stamp: subject_of(tx.workspace(), proof, None)?.stamp().clone(),
            action: Action::Enter,
            resource: None,
            reason: Reason { policy: "credential_ended".into(), text: why.into() },
            hidden: false,
        }))),
    }
}

fn standing(tx: &Tx, authority: &Authority) -> Result<Standing> {
    let principal: PrincipalRow = tx.require(authority.principal)?;
    if principal.removed_at.is_some() {
        return Ok(Err("the membership that this rests on has ended"));
    }
    let keeper = principal.keeper_id.map(|id| tx.require::<PrincipalRow>(id)).transpose()?;
    if [Some(principal), keeper].iter().flatten().any(|row| row.suspended_at.is_some()) {
        return Ok(Err(SUSPENDED));
    }
    if let Reach::Run(thread) = authority.reach
        && let Some(run) = tx.require::<ThreadRow>(thread)?.run_id
        && tx.require::<RunRow>(run)?.status.is_final()
    {
        return Ok(Err("the run that this derives from has ended"));
    }
    let Some(key) = authority.key else { return Ok(Ok(None)) };
    let key: CredentialRow = tx.require(key)?;
    tx.note_expiry(key.expires_at);
    Ok(match key.expires_at {
        _ if key.revoked_at.is_some() => Err("the credential has been revoked"),
        Some(at) if at <= tx.now() => Err("the credential has expired"),
        until => Ok(until),
    })
}

/// Someone who is not the caller, for asking what they may do. `None` if their authority has ended.
pub(crate) fn hypothetical(
    tx: &Tx,
    authority: &Authority,
    asked_in: Option<AskedIn>,
) -> Result<Option<Subject>> {
    let Ok(until) = standing(tx, authority)? else { return Ok(None) };
    let (actor, authority) = (actor(tx, authority.principal)?, authority.clone());
    Ok(Some(subject_of(tx.workspace(), Proof::Hypothetical { actor, authority, asked_in }, until)?))
}

pub(crate) fn actor(tx: &Tx, id: PrincipalId) -> Result<Actor> {
    actor_of(tx, &tx.require(id)?)
}

/// An outside bot never holds more than its keeper's role, and whoever has left holds none.
pub(crate) fn actor_of(tx: &Tx, row: &PrincipalRow) -> Result<Actor> {
    let mut role = row.role.filter(|_| row.removed_at.is_none());
    if let Some(keeper) = row.keeper_id {
        role = role.min(actor(tx, keeper)?.role);
    }
    let rule = (row.kind == PrincipalKind::Rule).then(|| tx.get::<RuleRow>(row.id)).transpose()?;
    let rule = rule.flatten().map(|rule| RuleRights {
        allow: rule.allow.bound_by(&rule.bindings.unwrap_or_default()),
        grant: rule.granted,
    });
    Ok(Actor {
        id: row.id,
        name: row.name.clone(),
        kind: row.kind,
        role,
        keeper: row.keeper_id,
        rule,
    })
}

pub(crate) fn system_agent(tx: &Tx) -> Result<Actor> {
    let row = tx.first(PrincipalRow::named(byline_core::name::SYSTEM))?;
    actor_of(tx, &row.ok_or_else(|| StoreError::Corrupt("the system agent is missing".into()))?)
}

/// A hosted bot's answer is its message, so it has no tool for posting.
pub(crate) fn tools_of(bot: &BotRow) -> Vec<Tool> {
    let given = |tool: &Tool| bot.tools.as_ref().is_none_or(|tools| tools.contains(tool));
    Tool::ALL
        .iter()
        .copied()
        .filter(given)
        .filter(|tool| bot.model_id.is_none() || !tool.is_only_for_clients())
        .collect()
}
