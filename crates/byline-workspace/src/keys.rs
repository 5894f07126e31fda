//! API keys: shown once, stored hashed, and never wider than the credential that made them.

use byline_access::{Action, Permit, Question};
use byline_core::authority::Reach;
use byline_core::name;
use byline_store::tables::{CredentialRow, InviteRow, RunRow, ThreadRow};
use byline_types::api::{Key, KeyScope, NewKey, Nothing, Page, Paging};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::{CredentialId, PrincipalId};
use byline_types::limits;

use crate::token::{Token, fresh_id};
use crate::{Error, Reading, Result, Writing, bots, invites, runs};

pub fn create(op: &Writing, (): (), new: NewKey) -> Result<Key> {
    issue(op, op.principal().id, new)
}

pub fn create_for_bot(op: &Writing, bot: PrincipalId, new: NewKey) -> Result<Key> {
    issue(op, bots::find(op, bot)?.id, new)
}

pub(crate) fn issue(op: &Writing, holder: PrincipalId, new: NewKey) -> Result<Key> {
    let scope = new.scope.unwrap_or_default();
    let named = scope.thread_ids.as_deref();
    if named.is_some_and(|named| !(1..=limits::SCOPE_THREADS).contains(&named.len())) {
        return Err(Error::invalid("scope.threadIds must name 1 to 100 threads, or be left out"));
    }
    let authority = op.subject.authority();
    let own_expiry = authority.key.and(op.subject.until());
    let outlives = own_expiry.is_some_and(|own| new.expires_at.is_none_or(|asked| asked > own));
    let widens = outlives || reaches_further(op, &scope)?;
    let permit =
        op.ask(Question { widens, ..Question::new(Action::IssueKey, &op.resource(holder)?) })?;
    op.check_future(new.expires_at)?;
    for thread in named.unwrap_or_default() {
        op.authorize(Action::Open, *thread)?;
    }

    let (row, secret) = mint(op, ViaKind::Key, holder);
    let row = CredentialRow {
        name: name::title("name", &new.name)?,
        scope,
        expires_at: new.expires_at,
        made_with: authority.key,
        ..row
    };
    op.with(&permit).insert(&row)?;
    let key = show(row);
    let Key { holder_id, name, scope, expires_at, .. } = key.clone();
    op.log(&permit, key.id, Fact::KeyCreated { holder_id, name, scope, expires_at })?;
    op.repeat_as(&key)?;
    Ok(Key { key: Some(secret), ..key })
}

fn reaches_further(op: &Reading, scope: &KeyScope) -> Result<bool> {
    let reach = &op.subject.authority().reach;
    let Some(named) = &scope.thread_ids else { return Ok(*reach != Reach::Workspace) };
    for id in named {
        let ancestors = op.tx.get::<ThreadRow>(*id)?.map(|row| row.ancestors).unwrap_or_default();
        if !reach.covers(*id, &ancestors) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A new credential with no limits, not yet stored, and its secret.
pub(crate) fn mint(op: &Reading, kind: ViaKind, holder: PrincipalId) -> (CredentialRow, String) {
    let token = Token::for_credential(kind);
    let row = CredentialRow {
        id: fresh_id(),
        hash: token.hash,
        kind,
        principal_id: holder,
        run_id: None,
        made_with: None,
        name: String::new(),
        scope: KeyScope::default(),
        created_at: op.now(),
        expires_at: None,
        revoked_at: None,
    };
    (row, token.secret)
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Key>> {
    list_of(op, op.principal().id, &paging)
}

pub fn list_for_bot(op: &Reading, bot: PrincipalId, paging: Paging) -> Result<Page<Key>> {
    list_of(op, bots::find(op, bot)?.id, &paging)
}

fn list_of(op: &Reading, holder: PrincipalId, paging: &Paging) -> Result<Page<Key>> {
    op.authorize(Action::ListKeys, holder)?;
    op.page(CredentialRow::live(holder, ViaKind::Key, op.now()), paging, |row| Ok(Some(show(row))))
}

pub fn revoke(op: &Writing, id: CredentialId, _: Nothing) -> Result<()> {
    let key: CredentialRow = op.find(id)?;
    op.authorize(Action::ListKeys, key.principal_id).map_err(Error::hidden)?;
    let permit = op.authorize(Action::RevokeKey, key.principal_id)?;
    if key.kind != ViaKind::Key || key.revoked_at.is_some() {
        return Err(Error::NotFound);
    }
    end(op, &permit, id)
}

/// Revokes a key, and all that derives from it: the keys, invites and runs that it made.
pub(crate) fn end(op: &Writing, permit: &Permit, key: CredentialId) -> Result<()> {
    let mut ending = vec![key];
    while let Some(key_id) = ending.pop() {
        let key: CredentialRow = op.tx.require(key_id)?;
        if key.revoked_at.is_some() {
            continue;
        }
        op.with(permit).put(&CredentialRow { revoked_at: Some(op.now()), ..key })?;
        op.log(permit, key_id, Fact::KeyRevoked { key_id })?;
        for invite in op.tx.all(InviteRow::made_with(key_id))? {
            invites::end(op, permit, &invite)?;
        }
        for run in op.tx.all(RunRow::unsettled())? {
            if run.authority.key == Some(key_id) {
                runs::stop(op, permit, run, "the key that started it was revoked")?;
            }
        }
        ending.extend(op.tx.all(CredentialRow::made_with(key_id))?.iter().map(|child| child.id));
    }
    Ok(())
}

pub(crate) fn held_by(op: &Reading, holder: PrincipalId) -> Result<Vec<Key>> {
    Ok(op
        .tx
        .all(CredentialRow::live(holder, ViaKind::Key, op.now()))?
        .into_iter()
        .map(show)
        .collect())
}

fn show(row: CredentialRow) -> Key {
    let CredentialRow { id, name, principal_id, scope, created_at, expires_at, .. } = row;
    Key { id, name, holder_id: principal_id, scope, created_at, expires_at, key: None }
}
