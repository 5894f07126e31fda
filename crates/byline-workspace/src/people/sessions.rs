//! Joining, signing in and out, and changing a password.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use byline_access::{Actor, Cascade, Proof, WriteAction, WritePermit, subject_of};
use byline_store::tables::{CredentialRow, MarkRow, PasswordRow, PrincipalRow, ThreadRow};
use byline_store::{Budget, Tx, WorkspaceKey, WriteTx};
use byline_types::api::{Join, Member, Nothing, PasswordChange, PrincipalKind, SignIn};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::{CredentialId, PrincipalId};
use byline_types::time::DAY;

use crate::kernel::caller::Origin;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::shared::Shared;
use crate::kernel::token::{self, fresh_id};
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing, identity};
use crate::people::guessing::Source;
use crate::people::passwords::Attempt;
use crate::people::{invites, keys, members, passwords};

pub const SESSION_LIFE: Duration = DAY.saturating_mul(30);

const WRONG: Error = Error::Unauthenticated("the name or the password is wrong");

/// A person, and the secret for their cookie.
pub struct Session {
    pub member: Member,
    pub secret: String,
    /// For a second cookie, which outlasts the session and proves only that this browser has been
    /// signed in under the present password. Others' wrong guesses do not count against it.
    pub browser: Option<String>,
}

/// Makes a person from an invite, puts them in the default channels, and signs them in.
pub async fn join(workspaces: &Workspaces, slug: &str, join: Join) -> Result<Session> {
    let workspace = workspaces.find(slug).await?.ok_or(invites::NOT_VALID)?;
    let Join { code, name, password } = join;
    // Hashing is costly, so it is done only for someone who holds an invite.
    let offered = code.clone();
    workspaces
        .store
        .read(workspace, Budget::default(), move |tx| invites::offered(tx, &offered))
        .await?;
    let hash = passwords::hash(workspaces, password).await?;

    let (shared, slug) = (Arc::clone(&workspaces.shared), slug.to_owned());
    let joining = workspaces.store.write(workspace, None, move |tx| {
        let invite = invites::offered(&tx, &code)?;
        let row = members::new_row(&tx, &name, PrincipalKind::Person, Some(invite.role))?;
        let (op, id) = as_new_session(tx, &shared, &slug, identity::actor_of(&tx, &row)?)?;
        invites::is_backed(&op, &invite)?.then_some(()).ok_or(invites::NOT_VALID)?;
        let permit = op.authorize(WriteAction::SignIn, WORKSPACE)?;
        let joining = permit.cascade(Cascade::InviteAccepted)?;
        invites::use_once(&op, &joining, &invite)?;
        members::admit(&op, &joining, &row, Some(invite.id))?;
        op.with(&joining).insert(&PasswordRow { principal_id: row.id, hash })?;
        for channel in op.tx.all(ThreadRow::defaults())? {
            let mark = MarkRow::blank(row.id, channel.id);
            op.with(&joining).put(&MarkRow { joined: Some(true), ..mark })?;
        }
        start(&op, &permit, id, &row)
    });
    joining.await
}

pub async fn sign_in(
    workspaces: &Workspaces,
    slug: &str,
    (address, browser): (IpAddr, Option<&str>),
    sign_in: SignIn,
) -> Result<Session> {
    let workspace = workspaces.find(slug).await?.ok_or(WRONG)?;
    let named = PrincipalRow::named(&sign_in.name);
    let stored =
        workspaces.store.read(workspace, Budget::default(), move |tx| match tx.first(named)? {
            Some(person) => tx.get::<PasswordRow>(person.id),
            None => Ok(None),
        });
    let stored = stored.await?;
    let known = browser.zip(stored.as_ref()).and_then(|(cookie, password)| {
        let sealed = hex::decode(cookie).ok()?;
        let mark = workspaces.shared.vault.open(password.principal_id, &sealed)?;
        (mark == browser_mark(password)).then(|| Source::Browser(token::hash(&hex::encode(sealed))))
    });
    let source = known.unwrap_or(Source::at(address));
    let attempt =
        Attempt { workspace, name: &sign_in.name, stored: stored.as_ref(), source, address };
    let right = passwords::check(workspaces, attempt, sign_in.password).await?;
    let stored = stored.filter(|_| right).ok_or(WRONG)?;

    // The password may have been changed, or its person removed, while it was being checked.
    let still_theirs = move |tx: &Tx| match tx.get(stored.principal_id)?.as_ref() == Some(&stored) {
        true => Ok(stored.principal_id),
        false => Err(WRONG),
    };
    start_session(workspaces, (slug, workspace), still_theirs).await
}

fn browser_mark(password: &PasswordRow) -> String {
    hex::encode(token::hash(&password.hash))
}

/// Signs in whoever `proven` names, in the same transaction.
pub(crate) async fn start_session(
    workspaces: &Workspaces,
    (slug, workspace): (&str, WorkspaceKey),
    proven: impl FnOnce(&Tx) -> Result<PrincipalId> + Send + 'static,
) -> Result<Session> {
    let (shared, slug) = (Arc::clone(&workspaces.shared), slug.to_owned());
    let outcome = workspaces.store.write(workspace, None, move |tx| {
        let row: PrincipalRow = tx.require(proven(&tx)?)?;
        if row.suspended_at.is_some() {
            return Err(Error::Unauthenticated(identity::SUSPENDED));
        }
        let (op, id) = as_new_session(tx, &shared, &slug, identity::actor_of(&tx, &row)?)?;
        start(&op, &op.authorize(WriteAction::SignIn, WORKSPACE)?, id, &row)
    });
    workspaces.audited(workspace, outcome.await).await
}

pub async fn change_password(
    workspaces: &Workspaces,
    caller: &Caller,
    address: IpAddr,
    change: PasswordChange,
) -> Result<()> {
    let stored = workspaces.read(caller, |op| {
        op.authorize(WriteAction::ChangePassword, WORKSPACE)?;
        let session = token::hash(&op.subject.stamp().via.id);
        Ok((op.principal().name.clone(), session, op.tx.require::<PasswordRow>(op.author())?))
    });
    let (name, session, stored) = stored.await?;
    let (workspace, source) = (caller.workspace, Source::Browser(session));
    let attempt = Attempt { workspace, name: &name, stored: Some(&stored), source, address };
    if !passwords::check(workspaces, attempt, change.current).await? {
        return Err(Error::invalid("current is not your present password"));
    }
    let hash = passwords::hash(workspaces, change.password).await?;
    let changing = workspaces.write(caller, |op| {
        set_password(op, &op.authorize(WriteAction::ChangePassword, WORKSPACE)?, op.author(), hash)
    });
    changing.await
}

/// An operation for someone who has just proved who they are, under the session they are to get.
fn as_new_session<'t, 'c>(
    tx: WriteTx<'t, 'c>,
    shared: &'t Shared,
    slug: &str,
    person: Actor,
) -> Result<(Writing<'t, 'c>, CredentialId)> {
    let id = fresh_id();
    let caller = Caller::new(tx.workspace(), slug, Origin::Credential(id));
    let subject = Arc::new(subject_of(tx.workspace(), Proof::Session { id, person }, None)?);
    let reading = Reading {
        tx: tx.for_reading(),
        shared,
        caller,
        subject,
        subject_grounds: None,
        caller_key: None,
    };
    Ok((Writing::new(tx, reading), id))
}

fn start(
    op: &Writing,
    permit: &WritePermit,
    id: CredentialId,
    person: &PrincipalRow,
) -> Result<Session> {
    let (row, secret) = keys::mint(op, ViaKind::Session, person.id);
    op.with(permit).insert(&CredentialRow {
        id,
        expires_at: Some(op.now() + SESSION_LIFE),
        ..row
    })?;
    op.log(permit, id, Fact::SessionStarted)?;
    let password = op.tx.get::<PasswordRow>(person.id)?;
    let browser = password.map(|row| op.shared.vault.seal(person.id, &browser_mark(&row)));
    let browser = browser.transpose()?.map(hex::encode);
    Ok(Session { member: members::show(op, person.clone())?, secret, browser })
}

pub fn sign_out(op: &Writing, (): (), _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::SignOut, WORKSPACE)?;
    if let Origin::Credential(id) = op.caller.origin {
        end(op, &permit, op.tx.require(id)?)?;
    }
    Ok(())
}

fn end(op: &Writing, permit: &WritePermit, session: CredentialRow) -> Result<()> {
    op.log(permit, session.id, Fact::SessionEnded)?;
    Ok(op.with(permit).put(&CredentialRow { revoked_at: Some(op.now()), ..session })?)
}

/// Sets a password, and ends each of its person's sessions but the caller's own.
pub(crate) fn set_password(
    op: &Writing,
    permit: &WritePermit,
    person: PrincipalId,
    hash: String,
) -> Result<()> {
    op.with(permit).put(&PasswordRow { principal_id: person, hash })?;
    op.log(permit, person, Fact::PasswordChanged { by_operator: op.author() != person })?;
    for session in op.tx.all(CredentialRow::live(person, ViaKind::Session, op.now()))? {
        if op.caller.key() != Some(crate::kernel::caller::CallerKey::Of(session.id.into())) {
            end(op, permit, session)?;
        }
    }
    Ok(())
}
