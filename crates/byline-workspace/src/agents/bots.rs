//! Bots. A hosted one has no rights of its own, and acts for whoever asks. An outside one runs
//! elsewhere and acts as itself, with keys that only its keeper issues.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_store::tables::{BotRow, GrantRow, ModelRow, PrincipalRow};
use byline_types::api::{
    Bot, BotChange, GrantLevel, NewBot, NewGrant, Nothing, Page, Paging, PrincipalKind, Tool,
    Trigger,
};
use byline_types::entry::Fact;
use byline_types::id::{ArtifactId, ModelId, PrincipalId, ThreadId};
use byline_types::{WritePolicy, limits};

use crate::agents::{connectors, models};
use crate::documents::artifacts;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing, identity};
use crate::people::{grants, members};

const PINNED_DOCUMENTS: usize = 20;

pub fn create(op: &Writing, (): (), new: NewBot) -> Result<Bot> {
    let hosted = new.model.is_some();
    let permit = op.authorize(
        if hosted { WriteAction::CreateHostedBot } else { WriteAction::CreateBot },
        WORKSPACE,
    )?;
    let role = match (hosted, new.role) {
        (true, Some(_)) => {
            return Err(Error::invalid("a hosted bot has no role: it acts for whoever asks"));
        }
        (true, None) => None,
        (false, role) => Some(members::check_bot_role(role.unwrap_or_default())?),
    };
    let row = PrincipalRow {
        keeper_id: (!hosted).then(|| op.principal().id),
        write_policy: WritePolicy::default(),
        ..members::new_row(op.tx, &new.name, PrincipalKind::Bot, role)?
    };
    members::admit(op, &permit, &row, None)?;
    let settings = BotRow {
        id: row.id,
        model_id: None,
        instructions: String::new(),
        speaks: Trigger::Mention,
        thread_ids: Vec::new(),
        ambient_model_id: None,
        pause_seconds: 10,
        tools: None,
        connectors: Vec::new(),
        artifact_ids: Vec::new(),
        max_steps: 16,
        born_seq: op.tx.head(),
        changed_seq: op.tx.head(),
    };
    configure(op, &permit, row, settings, new.into())
}

pub fn change(op: &Writing, id: PrincipalId, change: BotChange) -> Result<Bot> {
    let row = members::find_bot(op, id)?;
    configure(op, &op.authorize(WriteAction::ManageBot, id)?, row, op.tx.require(id)?, change)
}

fn configure(
    op: &Writing,
    permit: &WritePermit,
    mut row: PrincipalRow,
    old: BotRow,
    change: BotChange,
) -> Result<Bot> {
    let is_outside = row.keeper_id.is_some();
    if is_outside
        && (change.model.is_some()
            || change.ambient_model.is_some()
            || change.trigger == Some(Trigger::Ambient))
    {
        return Err(Error::invalid(
            "an outside bot has no model, and so cannot be ambient; make a hosted bot",
        ));
    }
    if is_outside && change.artifact_ids.as_ref().is_some_and(|ids| !ids.is_empty()) {
        return Err(Error::invalid(
            "only a hosted bot has pinned documents; an outside one reads them with its key",
        ));
    }
    let pinned = change.artifact_ids.map(|ids| pin(op, &old.artifact_ids, ids)).transpose()?;
    let model = |name: Option<String>| {
        name.map(|name| models::named(op, &name).map(|model| model.id)).transpose()
    };
    let tools = change
        .tools
        .map(|names| names.iter().map(|name| name.parse()).collect::<Result<Vec<Tool>, _>>());
    let given = change.connectors.map(|names| connectors::for_bot(op, &old.connectors, &names));
    let listens_anew = change.trigger.is_some() || change.thread_ids.is_some();
    for thread in change.thread_ids.iter().flatten().take(limits::SCOPE_THREADS) {
        op.authorize(ReadAction::Open, *thread)?;
        let is_new = !old.thread_ids.contains(thread);
        if !is_outside && (is_new || op.may(WriteAction::Share, *thread)?) {
            add_if_private(op, row.id, *thread)?;
        }
    }
    // The caller was never shown these, so leaving them out is no choice of theirs.
    let mut thread_ids = change.thread_ids;
    for id in &old.thread_ids {
        if let Some(ids) = &mut thread_ids
            && !op.may(ReadAction::Open, *id)?
        {
            ids.push(*id);
        }
    }
    let settings = BotRow {
        model_id: model(change.model)?.or(old.model_id),
        ambient_model_id: model(change.ambient_model)?.or(old.ambient_model_id),
        instructions: match change.instructions {
            Some(text) => op.remark("instructions", Some(text))?.unwrap_or_default(),
            None => old.instructions,
        },
        speaks: change.trigger.unwrap_or(old.speaks),
        thread_ids: thread_ids.unwrap_or(old.thread_ids),
        pause_seconds: change.pause_seconds.unwrap_or(old.pause_seconds),
        tools: tools.transpose().map_err(|invalid| invalid.at("tools"))?.or(old.tools),
        connectors: given.transpose()?.unwrap_or(old.connectors),
        artifact_ids: pinned.unwrap_or(old.artifact_ids),
        max_steps: change.max_steps.unwrap_or(old.max_steps),
        changed_seq: if listens_anew { op.tx.head() } else { old.changed_seq },
        ..old
    };
    if settings.speaks == Trigger::Unknown {
        return Err(Error::invalid("trigger must be mention, always, follow or ambient"));
    }
    if settings.thread_ids.len() > limits::SCOPE_THREADS || settings.pause_seconds > 3600 {
        return Err(Error::invalid("a bot may have 100 threadIds, and a pause of 3600 seconds"));
    }
    if !(1..=100).contains(&settings.max_steps) {
        return Err(Error::invalid("maxSteps must be from 1 to 100"));
    }
    row.write_policy = change.write_policy.unwrap_or(row.write_policy);
    op.with(permit).put(&row)?;
    op.with(permit).put(&settings)?;

    let bot = show(op, row)?;
    let Bot { write_policy, trigger, tools, connectors, model, .. } = bot.clone();
    op.log(
        permit,
        settings.id,
        Fact::BotChanged { write_policy, trigger, tools, connectors, model },
    )?;
    Ok(bot)
}

/// The documents that are asked for, and those already pinned that the caller was never shown.
fn pin(op: &Reading, old: &[ArtifactId], asked: Vec<ArtifactId>) -> Result<Vec<ArtifactId>> {
    if asked.len() > PINNED_DOCUMENTS {
        return Err(Error::invalid(format!("a bot may have {PINNED_DOCUMENTS} artifactIds")));
    }
    let mut pinned = Vec::new();
    for id in asked {
        if !pinned.contains(&id) {
            pinned.push(artifacts::readable(op, id)?.id);
        }
    }
    for id in old {
        if !op.may(ReadAction::ReadArtifacts, *id)? {
            pinned.push(*id);
        }
    }
    Ok(pinned)
}

/// Naming a private thread for a hosted bot adds the bot to it, which takes one of its editors.
fn add_if_private(op: &Writing, principal_id: PrincipalId, thread: ThreadId) -> Result<()> {
    let thread = op.resource(thread)?;
    let expires_at = thread.grant().and_then(|own| own.expires_at);
    for resource_id in thread.granted_through() {
        if op.tx.first(GrantRow::between(resource_id, principal_id).in_force(op.now()))?.is_none() {
            let level = GrantLevel::Viewer;
            grants::create(op, NewGrant { resource_id, principal_id, level, expires_at })?;
        }
    }
    Ok(())
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Bot>> {
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    op.page(PrincipalRow::of_kind(PrincipalKind::Bot), &paging, |row| show(op, row).map(Some))
}

pub fn get(op: &Reading, id: PrincipalId, _: Nothing) -> Result<Bot> {
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    show(op, members::find_bot(op, id)?)
}

pub(crate) fn show(op: &Reading, row: PrincipalRow) -> Result<Bot> {
    let settings: BotRow = op.tx.require(row.id)?;
    let name = |id: Option<ModelId>| {
        id.map(|id| op.tx.require::<ModelRow>(id).map(|model| model.name)).transpose()
    };
    let seen = settings.thread_ids.iter().filter_map(|id| op.if_open(Some(*id)).transpose());
    let mut artifact_ids = Vec::new();
    for id in &settings.artifact_ids {
        artifact_ids.extend(op.may(ReadAction::ReadArtifacts, *id)?.then_some(*id));
    }
    Ok(Bot {
        artifact_ids,
        max_steps: settings.max_steps,
        model: name(settings.model_id)?,
        ambient_model: name(settings.ambient_model_id)?,
        tools: identity::tools_of(&settings),
        connectors: settings.connectors,
        trigger: settings.speaks,
        thread_ids: seen.collect::<Result<_>>()?,
        pause_seconds: settings.pause_seconds,
        instructions: settings.instructions,
        write_policy: row.write_policy,
        member: members::show(op, row)?,
    })
}
