//! The operator's tools. Each takes the system's authority, so no request can reach one.

use std::sync::Arc;

use byline_access::{Proof, ReadAction, SystemAuthority, WriteAction, subject_of};
use byline_core::name;
use byline_store::tables::{InviteRow, ModelRow, PasswordRow, PrincipalRow};
use byline_store::{Budget, ChainHead, Query};
use byline_types::api::{Key, NewInvite, NewKey, PrincipalKind, Role};
use byline_types::entry::Fact;

use crate::agents::models::{self, Endpoint};
use crate::documents::indexing;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Error, Reading, Result, Vault, Workspaces, Writing, identity};
use crate::oversight::key_rotation::{self, Pass};
use crate::oversight::revocation;
use crate::oversight::verification::{self, Fault, Verified};
use crate::people::{invites, keys, members, passwords, sessions, sso};

const PART: &str = "operator";

pub struct Operator {
    pub workspaces: Workspaces,
    pub authority: Arc<SystemAuthority>,
}

impl Operator {
    /// Creates a workspace with its system agent, unless it exists.
    async fn ensure(&self, slug: &str) -> Result<Caller> {
        let (store, shared) = (&self.workspaces.store, Arc::clone(&self.workspaces.shared));
        let workspace = store.ensure_workspace(&self.authority, name::slug(slug)?).await?;
        let caller = Caller::system(&self.authority, &(slug.to_owned(), workspace), PART);
        let (authority, founder) = (Arc::clone(&self.authority), caller.clone());
        let founding = store.write(workspace, None, move |tx| -> Result<()> {
            if tx.head() > 0 {
                return Ok(());
            }
            let row = members::new_row(&tx, name::SYSTEM, PrincipalKind::System, None)?;
            let system = identity::actor_of(&tx, &row)?;
            let proof =
                Proof::System { authority: &authority, system, part: PART, acting_for: None };
            let subject = Arc::new(subject_of(workspace, proof, None)?);
            let reading = Reading {
                tx: tx.for_reading(),
                shared: &shared,
                caller: founder,
                subject,
                subject_grounds: None,
                caller_key: None,
            };
            let op = Writing::new(tx, reading);
            let permit = op.authorize(WriteAction::FoundWorkspace, WORKSPACE)?;
            members::admit(&op, &permit, &row, None)?;
            op.log_at(
                &permit,
                None,
                None,
                Fact::WorkspaceCreated { slug: op.caller.slug.to_string() },
            )
            .map(drop)
        });
        founding.await?;
        Ok(caller)
    }

    async fn existing(&self, slug: &str) -> Result<Caller> {
        let workspace = self.workspaces.find(slug).await?;
        let workspace =
            workspace.ok_or_else(|| Error::invalid(format!("there is no workspace {slug:?}")))?;
        Ok(Caller::system(&self.authority, &(slug.to_owned(), workspace), PART))
    }

    /// A one-time link that makes the workspace's first owner, or `None` if it has one.
    pub async fn first_owner_link(&self, slug: &str) -> Result<Option<String>> {
        let caller = self.ensure(slug).await?;
        let linking = self.workspaces.write(&caller, |op| match is_unclaimed(op)? {
            true => Ok(invites::create(
                op,
                (),
                NewInvite { role: Role::Owner, expires_at: None, uses: None },
            )?
            .url),
            false => Ok(None),
        });
        linking.await
    }

    /// Makes a workspace's first owner, and a key for them.
    pub async fn first_owner(&self, slug: &str, name: &str) -> Result<Key> {
        let name = name::member(name)?;
        let caller = self.ensure(slug).await?;
        let making = self.workspaces.write(&caller, move |op| {
            if !is_unclaimed(op)? {
                let message = format!("workspace {} already has an owner", op.caller.slug);
                return Err(Error::conflict("already_initialized", message));
            }
            let row = members::new_row(op.tx, &name, PrincipalKind::Person, Some(Role::Owner))?;
            members::admit(op, &op.authorize(WriteAction::FoundWorkspace, WORKSPACE)?, &row, None)?;
            keys::issue(op, row.id, NewKey { name: "first key".into(), ..NewKey::default() })
        });
        making.await
    }

    /// Sets a person's password. If they had one, the account may have been taken, so this also ends
    /// their sessions, their link to single sign-on and, unless they are to be kept, the keys and
    /// invites that whoever had the account could have made. It gives the names of those keys.
    pub async fn reset_password(
        &self,
        (slug, name): (&str, &str),
        password: String,
        keep_keys: bool,
    ) -> Result<Vec<String>> {
        let (caller, name) = (self.existing(slug).await?, name.to_owned());
        let hash = passwords::hash(&self.workspaces, password).await?;
        let resetting = self.workspaces.write(&caller, move |op| {
            let person = op.tx.first(PrincipalRow::named(&name))?;
            let person =
                person.filter(|row| row.kind == PrincipalKind::Person && row.removed_at.is_none());
            let person =
                person.ok_or_else(|| Error::invalid(format!("nobody here is called {name:?}")))?;
            let permit = op.authorize(WriteAction::ResetPassword, WORKSPACE)?;
            let is_reset = op.tx.get::<PasswordRow>(person.id)?.is_some();
            sso::forget(op, &permit, person.id)?;
            sessions::set_password(op, &permit, person.id, hash)?;
            if is_reset && !keep_keys {
                revocation::end_all_of(op, &permit, person.id)
            } else {
                Ok(Vec::new())
            }
        });
        resetting.await
    }

    /// Marks where a backup ends, in a copy of it that is about to be served.
    pub async fn mark_restored(&self, slug: &str) -> Result<()> {
        let caller = self.existing(slug).await?;
        let marking = self.workspaces.write(&caller, |op| {
            let permit = op.authorize(WriteAction::RestoreBackup, WORKSPACE)?;
            op.with(&permit).skip_lost_numbers()?;
            op.log_at(&permit, None, None, Fact::WorkspaceRestored).map(drop)
        });
        marking.await
    }

    /// Builds a workspace's search index afresh, and says how many entries that covers.
    pub async fn reindex(&self, slug: &str) -> Result<i64> {
        indexing::rebuild(&self.workspaces, &self.existing(slug).await?).await
    }

    /// Encrypts every secret under a new key, and lists those that neither key opens.
    pub async fn reseal(&self, new: Vault) -> Result<Vec<String>> {
        self.each_sealed(move |op| key_rotation::go_through(op, Pass::Reseal(&new))).await
    }

    /// Lists the secrets that the key does not open.
    pub async fn unopened(&self) -> Result<Vec<String>> {
        self.each_sealed(|op| key_rotation::go_through(op, Pass::Check)).await
    }

    /// Deletes those, and lists them.
    pub async fn forget_unopened(&self) -> Result<Vec<String>> {
        self.each_sealed(|op| key_rotation::go_through(op, Pass::Forget)).await
    }

    async fn each_sealed(
        &self,
        pass: impl Fn(&Writing) -> Result<Vec<String>> + Send + Sync + 'static,
    ) -> Result<Vec<String>> {
        let (pass, mut lost) = (Arc::new(pass), Vec::new());
        for (slug, workspace) in self.workspaces.list().await? {
            // One whose founding was cut short has no system agent yet, and nothing sealed.
            if self.workspaces.latest(workspace) > 0 {
                let pass = Arc::clone(&pass);
                let found =
                    self.workspaces.write(&self.existing(&slug).await?, move |op| pass(op)).await?;
                lost.extend(found.into_iter().map(|what| format!("{what}, in workspace {slug}")));
            }
        }
        Ok(lost)
    }

    /// Each of a workspace's models by name, with the way to it or what stands in that way.
    pub async fn models(&self, slug: &str) -> Result<Vec<(String, Result<Endpoint>)>> {
        let caller = self.existing(slug).await?;
        let listing = self.workspaces.read(&caller, |op| {
            op.authorize(ReadAction::FindWork, WORKSPACE)?;
            let rows = op.tx.all(Query::<ModelRow>::every())?.into_iter();
            Ok(rows.map(|row| (row.name.clone(), models::endpoint(op, row))).collect())
        });
        listing.await
    }

    pub async fn verify(
        &self,
        slug: &str,
        saved: Vec<ChainHead>,
    ) -> Result<Result<Verified, Fault>> {
        let workspace = self.existing(slug).await?.workspace;
        let verifying = move |tx: &byline_store::Tx| verification::verify(tx, &saved);
        self.workspaces.store.read(workspace, Budget::default(), verifying).await
    }
}

/// Whether the workspace still has no owner. If so, any earlier link to become one is ended.
fn is_unclaimed(op: &Writing) -> Result<bool> {
    if op.tx.first(PrincipalRow::owners())?.is_some() {
        return Ok(false);
    }
    let permit = op.authorize(WriteAction::FoundWorkspace, WORKSPACE)?;
    for invite in op.tx.all(InviteRow::open(op.now()))? {
        invites::end(op, &permit, &invite)?;
    }
    Ok(true)
}
