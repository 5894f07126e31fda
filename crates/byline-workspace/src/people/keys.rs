//! API keys: shown once, stored hashed, and never wider than the credential that made them.

use byline_access::{Question, ReadAction, WriteAction};
use byline_core::authority::Reach;
use byline_core::name;
use byline_store::tables::{CredentialRow, PrincipalRow, ThreadRow};
use byline_types::api::{Key, KeyScope, NewKey, Page, Paging};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::PrincipalId;
use byline_types::limits;

use crate::kernel::token::{Token, fresh_id};
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::members;

pub fn create(op: &Writing, (): (), new: NewKey) -> Result<Key> {
    issue(op, op.principal().id, new)
}

pub fn create_for_bot(op: &Writing, bot: PrincipalId, new: NewKey) -> Result<Key> {
    issue(op, members::find_bot(op, bot)?.id, new)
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
        op.ask(Question { widens, ..Question::new(WriteAction::IssueKey, &op.resource(holder)?) })?;
    op.check_future(new.expires_at)?;
    for thread in named.unwrap_or_default() {
        op.authorize(ReadAction::Open, *thread)?;
    }
    check_room(op, holder)?;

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

/// An outside bot's keys count as its keeper's.
fn check_room(op: &Reading, holder: PrincipalId) -> Result<()> {
    let (member, most) =
        (op.tx.require::<PrincipalRow>(holder)?.answerable(), op.shared.settings.max_keys);
    if op.tx.count(CredentialRow::keys_answered_for_by(op.tx.workspace(), member, op.now()))?
        < most.into()
    {
        return Ok(());
    }
    let message = format!(
        "a member and their bots may hold {most} keys; revoke one, or ask the operator to raise --max-keys"
    );
    Err(Error::conflict("too_many_keys", message))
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
    list_of(op, members::find_bot(op, bot)?.id, &paging)
}

fn list_of(op: &Reading, holder: PrincipalId, paging: &Paging) -> Result<Page<Key>> {
    op.authorize(ReadAction::ListKeys, holder)?;
    op.page(CredentialRow::live(holder, ViaKind::Key, op.now()), paging, |row| Ok(Some(show(row))))
}

pub(crate) fn held_by(op: &Reading, holder: PrincipalId) -> Result<Vec<Key>> {
    Ok(op
        .tx
        .all(CredentialRow::live(holder, ViaKind::Key, op.now()))?
        .into_iter()
        .map(show)
        .collect())
}

pub(crate) fn show(row: CredentialRow) -> Key {
    let CredentialRow { id, name, principal_id, scope, created_at, expires_at, .. } = row;
    Key { id, name, holder_id: principal_id, scope, created_at, expires_at, key: None }
}
