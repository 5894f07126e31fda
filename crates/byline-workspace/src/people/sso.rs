//! Single sign-on identities. One is linked only by its person, while they are signed in, and never
//! by a name or an address that the provider gives. So the provider cannot choose whom to become.

use byline_access::{WriteAction, WritePermit};
use byline_store::tables::IdentityRow;
use byline_types::api::{Nothing, SsoLink};
use byline_types::entry::Fact;
use byline_types::id::{CredentialId, PrincipalId};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Workspaces, Writing};
use crate::people::sessions::{self, Session};

const NOT_LINKED: Error = Error::Unauthenticated("this identity is linked to nobody here");

/// What the provider has vouched for.
#[derive(Clone)]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
}

/// Who is asking to link an identity.
pub fn linker(op: &Reading) -> Result<PrincipalId> {
    op.authorize(WriteAction::LinkIdentity, WORKSPACE).map(|_| op.author())
}

pub fn get(op: &Reading, (): (), _: Nothing) -> Result<SsoLink> {
    Ok(SsoLink { linked: op.tx.get::<IdentityRow>(linker(op)?)?.is_some() })
}

/// `person_id` is who began it, and must still be the one who is signed in.
pub fn link(
    op: &Writing,
    person_id: PrincipalId,
    Identity { issuer, subject }: Identity,
) -> Result<()> {
    let permit = op.authorize(WriteAction::LinkIdentity, WORKSPACE)?;
    if op.author() != person_id {
        return Err(Error::Unauthenticated("someone else has signed in since this began"));
    }
    if op
        .tx
        .first(IdentityRow::known_as(&issuer, &subject))?
        .is_some_and(|row| row.person_id != person_id)
    {
        return Err(Error::conflict("identity_taken", "this identity is linked to another person"));
    }
    op.with(&permit).put(&IdentityRow { person_id, issuer, subject })?;
    op.log(&permit, person_id, Fact::IdentityChanged { linked: true }).map(drop)
}

pub fn unlink(op: &Writing, (): (), _: Nothing) -> Result<()> {
    forget(op, &op.authorize(WriteAction::LinkIdentity, WORKSPACE)?, op.author())
}

pub(crate) fn forget(op: &Writing, permit: &WritePermit, person: PrincipalId) -> Result<()> {
    let Some(row) = op.tx.get::<IdentityRow>(person)? else { return Ok(()) };
    op.with(permit).delete(&row)?;
    op.log(permit, person, Fact::IdentityChanged { linked: false }).map(drop)
}

pub async fn sign_in_as(
    workspaces: &Workspaces,
    slug: &str,
    Identity { issuer, subject }: Identity,
) -> Result<Session> {
    let workspace = workspaces.find(slug).await?.ok_or(NOT_LINKED)?;
    let linked = move |tx: &byline_store::Tx| {
        Ok(tx.first(IdentityRow::known_as(&issuer, &subject))?.ok_or(NOT_LINKED)?.person_id)
    };
    sessions::start_session(workspaces, (slug, workspace), linked).await
}

/// For what a browser carries through the provider: any node can open it, and nobody can forge it.
pub fn seal_for_browser(workspaces: &Workspaces, text: &str) -> Result<String> {
    workspaces.shared.vault.seal(CredentialId::from(0), text).map(hex::encode)
}

pub fn open_from_browser(workspaces: &Workspaces, sealed: &str) -> Option<String> {
    workspaces.shared.vault.open(CredentialId::from(0), &hex::decode(sealed).ok()?)
}
