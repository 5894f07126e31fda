//! Environments, and which secrets may enter one.

use std::path::{Component, Path};

use byline_access::{ReadAction, WriteAction};
use byline_core::{branch, hosts, name};
use byline_store::Query;
use byline_store::tables::{EnvironmentRow, SecretApprovalRow, SecretRow};
use byline_types::Invalid;
use byline_types::api::{
    Environment, Forge, Limits, NewEnvironment, NewEnvironmentRevision, Nothing, Page, Paging,
    Preset, Protocol, Repository, Secret, SecretApproval,
};
use byline_types::entry::Fact;
use byline_types::id::{PrincipalId, SecretId};
use byline_types::invalid::Quoted;

use crate::agents::{models, secrets};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::web_address;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, waiting};
use crate::people::grants;

const SETTINGS_BYTES: usize = 64 * 1024;
const SANDBOXES_OWN: [&str; 6] = ["/work", "/home/agent", "/tools", "/run/byline", "/proc", "/dev"];

pub(crate) fn find(op: &Reading, name: &str) -> Result<Option<EnvironmentRow>> {
    Ok(op.tx.first(EnvironmentRow::called(name))?)
}

/// The environment that a run names. With no name, the only one.
pub(crate) fn named(op: &Reading, name: Option<&str>) -> Result<EnvironmentRow> {
    let mut all = op.tx.all(Query::<EnvironmentRow>::every())?;
    let known = all.iter().map(|row| row.name.as_str()).collect::<Vec<_>>().join(", ");
    let is_only = all.len() == 1;
    all.retain(|row| name.map_or(is_only, |name| row.name == name));
    all.pop().ok_or_else(|| {
        Error::invalid(match (name, known.as_str()) {
            (_, "") => {
                "there is no environment yet; an admin adds one with `byline environment add`"
                    .into()
            }
            (Some(name), _) => format!("there is no environment {}, only {known}", Quoted(name)),
            (None, _) => format!("name an environment: {known}"),
        })
    })
}

/// Saves settings that say which revision they were made from, so that no one else's is lost.
pub fn save(op: &Writing, name: String, new: NewEnvironmentRevision) -> Result<Environment> {
    op.authorize(WriteAction::ManageEnvironments, WORKSPACE)?;
    let name = name::member(&name)?;
    if name::member(&new.settings.name)? != name {
        return Err(Error::invalid("an environment keeps its name; add another for a new one"));
    }
    match find(op, &name)?.map_or(0, |old| old.revision) {
        revision if revision == new.base_revision => set(op, (), new.settings),
        revision => {
            Err(Error::stale(&format!("the environment {name}"), new.base_revision, revision))
        }
    }
}

pub fn set(op: &Writing, (): (), mut settings: NewEnvironment) -> Result<Environment> {
    let permit = op.authorize(WriteAction::ManageEnvironments, WORKSPACE)?;
    settings.name = name::member(&settings.name)?;
    settings.allowed_hosts =
        settings.allowed_hosts.iter().map(|host| hosts::pattern(host)).collect::<Result<_, _>>()?;
    settings.repository = settings.repository.map(checked_repository).transpose()?;
    check(op, &settings)?;
    let old = find(op, &settings.name)?;
    if reaches_out(&settings) && old.as_ref().is_none_or(|old| old.settings != settings) {
        let name = &settings.name;
        grants::suspend_senders(op, &permit, |rule| rule.allow.environments.contains(name))?;
    }
    let (id, revision) = old.map_or_else(|| (fresh_id(), 1), |old| (old.id, old.revision + 1));
    let row = EnvironmentRow { id, name: settings.name.clone(), revision, settings };
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::EnvironmentSaved { name: row.name.clone(), revision })?;
    waiting::end_always_resting_on(op, &permit, id)?;
    show(op, row)
}

/// Whether what a sandbox is given can leave Byline.
pub(crate) fn reaches_out(settings: &NewEnvironment) -> bool {
    !settings.allowed_hosts.is_empty() || pushes_to(settings).is_some()
}

/// A command's changes are not kept, but its token can start a run whose changes are.
pub(crate) fn pushes_to(settings: &NewEnvironment) -> Option<&str> {
    let repository = settings.repository.as_ref();
    repository.filter(|repository| repository.push).map(|repository| &*repository.url)
}

fn checked_repository(mut repository: Repository) -> Result<Repository> {
    let url = web_address("repository.url", &repository.url)?;
    let Repository { reference, push, push_to, pull_request, credential, .. } = &mut repository;
    *reference = reference.as_ref().map(|name| branch::name("repository.ref", name)).transpose()?;
    for pattern in push_to.iter_mut() {
        *pattern = branch::pattern("repository.pushTo", pattern)?;
    }
    // Neither means anything without it.
    *push |= pull_request.is_some() || !push_to.is_empty();
    let message = match pull_request {
        Some(Forge::Unknown) => "repository.pullRequest must be github, gitlab or forgejo",
        Some(_) if credential.is_none() => {
            "opening a pull request takes the repository's credential"
        }
        Some(_) if !url.path().trim_matches('/').contains('/') => {
            "for pull requests, the repository's address must end with OWNER/NAME"
        }
        _ => return Ok(repository),
    };
    Err(Error::invalid(message))
}

fn check(op: &Reading, settings: &NewEnvironment) -> Result<()> {
    let text = serde_json::to_string(settings)?;
    if text.len() > SETTINGS_BYTES {
        return Err(Invalid::too_large("an environment's settings may be 64 KiB").into());
    }
    let require =
        |holds: bool, message: &str| if holds { Ok(()) } else { Err(Error::invalid(message)) };
    require(
        !op.own_mask()?.finds(&text),
        "members can read an environment, and this holds a secret's value; name it in secrets",
    )?;
    require(
        settings.agent.protocol != Protocol::Unknown,
        "agent.protocol must be command, pi or acp",
    )?;
    require(!settings.agent.command.is_empty(), "agent.command must name a program")?;
    settings.model.as_ref().map(|model| models::named(op, model)).transpose()?;
    let Limits { seconds, memory_mib, processes, output_mib, disk_mib } = settings.limits;
    require(
        (1..=86_400).contains(&seconds)
            && (16..=1 << 20).contains(&memory_mib)
            && (4..=32_768).contains(&processes)
            && (1..=256).contains(&output_mib)
            && (1..=1 << 20).contains(&disk_mib),
        "limits must be within 1 to 86400 seconds, 16 to 1048576 memoryMib, 4 to 32768 processes, \
         1 to 256 outputMib and 1 to 1048576 diskMib",
    )?;
    for name in settings.secrets.iter().chain(settings.variables.keys()) {
        let is_variable =
            !name.is_empty() && !name.contains(['=', ' ']) && !name.starts_with("BYLINE_");
        require(
            is_variable,
            &format!("{} cannot be a variable's name, and BYLINE_ ones are reserved", Quoted(name)),
        )?;
    }
    if let Some(repository) = &settings.repository {
        let is_inside =
            repository.credential.as_ref().is_some_and(|name| settings.secrets.contains(name));
        require(
            !is_inside,
            "the repository's credential stays outside the sandbox; take it out of secrets",
        )?;
    }
    for mount in &settings.mounts {
        let path = Path::new(mount);
        require(
            !SANDBOXES_OWN.iter().any(|own| path.starts_with(own)),
            &format!(
                "{} is a folder of the sandbox's own; mount a link to it from elsewhere",
                Quoted(mount)
            ),
        )?;
        let is_allowed = path.components().all(|part| part != Component::ParentDir)
            && op.shared.settings.mount_roots.iter().any(|root| path.starts_with(root));
        require(
            is_allowed,
            &format!(
                "{} is not under a folder that the operator allows with --allow-mount",
                Quoted(mount)
            ),
        )?;
    }
    Ok(())
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Environment>> {
    op.authorize(ReadAction::ListEnvironments, WORKSPACE)?;
    op.page(Query::every(), &paging, |row| show(op, row).map(Some))
}

pub fn presets(op: &Reading, (): (), _: Nothing) -> Result<Page<Preset>> {
    op.authorize(ReadAction::ListEnvironments, WORKSPACE)?;
    Ok(Page::whole(byline_types::api::presets()))
}

pub fn get(op: &Reading, name: String, _: Nothing) -> Result<Environment> {
    op.authorize(ReadAction::ListEnvironments, WORKSPACE)?;
    show(op, find(op, &name)?.ok_or(Error::NotFound)?)
}

pub fn remove(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageEnvironments, WORKSPACE)?;
    let row = find(op, &name)?.ok_or(Error::NotFound)?;
    op.with(&permit).delete(&row)?;
    waiting::end_always_resting_on(op, &permit, row.id)?;
    op.log(&permit, row.id, Fact::EnvironmentRemoved { name: row.name }).map(drop)
}

pub fn approve_secret(op: &Writing, id: SecretId, approval: SecretApproval) -> Result<Secret> {
    // A shared secret enters any environment that names it, so there is nothing of it to approve.
    let secret = op.tx.get::<SecretRow>(id)?.filter(|row| row.holder_id.is_some());
    let secret = secret.ok_or(Error::NotFound)?;
    let permit = secrets::authorize(op, secret.holder_id)?;
    let EnvironmentRow { id: environment_id, name, revision, .. } =
        named(op, Some(&approval.environment))?;
    if approval.revision.is_some_and(|read| read != revision) {
        return Err(Error::conflict(
            "edited",
            "the environment has been edited since; read it again",
        ));
    }
    op.with(&permit).put(&SecretApprovalRow { secret_id: id, environment_id, revision })?;
    op.log(
        &permit,
        id,
        Fact::SecretApproved { name: secret.name.clone(), environment: name, revision },
    )?;
    Ok(secrets::show(secret))
}

/// The holder's own secrets that may enter it.
pub(crate) fn approved(
    op: &Reading,
    environment: &EnvironmentRow,
    holder: PrincipalId,
) -> Result<Vec<SecretRow>> {
    let mut approved = Vec::new();
    for secret in op.tx.all(SecretRow::held_by(Some(holder)))? {
        let approval = op.tx.first(SecretApprovalRow::at(secret.id, environment.id))?;
        approved.extend(
            approval.filter(|given| given.revision == environment.revision).map(|_| secret),
        );
    }
    Ok(approved)
}

/// The values of these secrets: the principal's own where they have approved it, or else the shared one.
pub(crate) fn reveal<'n>(
    op: &Reading,
    environment: &EnvironmentRow,
    principal: Option<PrincipalId>,
    names: impl IntoIterator<Item = &'n String>,
) -> Result<Vec<(String, String)>> {
    let mut rows =
        principal.map(|holder| approved(op, environment, holder)).transpose()?.unwrap_or_default();
    rows.extend(op.tx.all(SecretRow::held_by(None))?);
    let value = |name: &String| {
        let row = rows.iter().find(|row| row.name == *name);
        let value = row.and_then(|row| op.shared.vault.open(row.id, &row.sealed));
        let missing = format!(
            "environment {0} needs the secret {name}; set a shared one, or set your own and run \
             `byline secret approve {name} {0}`",
            environment.name
        );
        Ok((name.clone(), value.ok_or_else(|| Invalid::new("missing_secret", missing))?))
    };
    names.into_iter().map(value).collect()
}

fn show(op: &Reading, row: EnvironmentRow) -> Result<Environment> {
    let approved_secrets =
        approved(op, &row, op.principal().id)?.into_iter().map(|secret| secret.name).collect();
    Ok(Environment { id: row.id, revision: row.revision, approved_secrets, settings: row.settings })
}
