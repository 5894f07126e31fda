//! Who is calling. A request gets a [`Caller`] only by presenting a credential, and the runtime
//! only by holding the system's authority.

use std::sync::Arc;

use byline_access::SystemAuthority;
use byline_core::hash_chain::Hash;
use byline_store::WorkspaceKey;
use byline_types::id::{CredentialId, EntryId, PrincipalId, ResourceId, RuleRunId, TurnId};

use crate::kernel::error::{Error, Result};

/// A secret, and how it arrived.
#[derive(Clone, Copy)]
pub enum Presented<'a> {
    Bearer(&'a str),
    Cookie(&'a str),
}

impl<'a> Presented<'a> {
    pub(crate) fn secret(self) -> &'a str {
        let (Self::Bearer(secret) | Self::Cookie(secret)) = self;
        secret
    }
}

/// Names a caller and holds no rights: those are read inside each transaction.
#[derive(Clone)]
pub struct Caller {
    pub(crate) workspace: WorkspaceKey,
    pub(crate) slug: Arc<str>,
    pub(crate) origin: Origin,
    /// Whose share of the server it uses. Byline's own work has none.
    pub(crate) member: Option<PrincipalId>,
    /// The entry that this caller's writes follow from.
    pub(crate) cause: Option<EntryId>,
    pub(crate) retry: Option<Arc<Retry>>,
}

/// A request's idempotency key, and a hash of all that a repeat must match.
pub(crate) struct Retry {
    pub label: String,
    pub fingerprint: Hash,
}

#[derive(Clone)]
pub(crate) enum Origin {
    Credential(CredentialId),
    Turn {
        runtime: Arc<SystemAuthority>,
        id: TurnId,
    },
    /// A rule: in one of its runs, or else deciding whether to fire.
    Rule {
        rule: PrincipalId,
        run: Option<RuleRunId>,
    },
    Instruction {
        runtime: Arc<SystemAuthority>,
        run: RuleRunId,
    },
    System {
        authority: Arc<SystemAuthority>,
        part: &'static str,
        acting_for: Option<PrincipalId>,
    },
}

/// What a caller's standing and decisions are remembered under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum CallerKey {
    Of(ResourceId),
    /// A part of the system, acting for nobody.
    Part(&'static str),
    /// A member through whose eyes the system looks.
    AsIf(PrincipalId),
}

impl Caller {
    /// Byline itself, naming whose run it reports on. Any other caller stays as it is.
    pub(crate) fn reporting_for(&self, principal: PrincipalId) -> Self {
        let mut caller = self.clone();
        if let Origin::System { acting_for, .. } = &mut caller.origin {
            *acting_for = Some(principal);
        }
        caller
    }

    pub(crate) fn new(workspace: WorkspaceKey, slug: &str, origin: Origin) -> Self {
        Self { workspace, slug: slug.into(), origin, member: None, cause: None, retry: None }
    }

    /// Byline itself. `part` names the worker or tool, and is stamped as `via.id`.
    pub fn system(
        authority: &Arc<SystemAuthority>,
        (slug, workspace): &(String, WorkspaceKey),
        part: &'static str,
    ) -> Self {
        Self::new(
            *workspace,
            slug,
            Origin::System { authority: Arc::clone(authority), part, acting_for: None },
        )
    }

    pub fn workspace(&self) -> WorkspaceKey {
        self.workspace
    }

    pub fn slug(&self) -> &str {
        &self.slug
    }

    fn runtime(&self) -> Result<Arc<SystemAuthority>> {
        match &self.origin {
            Origin::System { authority, .. } => Ok(Arc::clone(authority)),
            _ => Err(Error::Internal("only the runtime speaks in another's voice".into())),
        }
    }

    pub(crate) fn becoming(&self, origin: Origin, cause: Option<EntryId>) -> Self {
        Self { origin, cause, retry: None, ..self.clone() }
    }

    /// A hosted bot's turn. Only the system can become one.
    pub fn in_turn(&self, id: TurnId, asked_by: EntryId) -> Result<Self> {
        Ok(self.becoming(Origin::Turn { runtime: self.runtime()?, id }, Some(asked_by)))
    }

    /// A rule, in one of its runs. Only the system can become one.
    pub fn in_rule_run(&self, rule: PrincipalId, run: RuleRunId, cause: EntryId) -> Result<Self> {
        self.runtime()?;
        Ok(self.becoming(Origin::Rule { rule, run: Some(run) }, Some(cause)).sharing_with(rule))
    }

    pub(crate) fn sharing_with(self, member: PrincipalId) -> Self {
        Self { member: Some(member), ..self }
    }

    /// A workflow's instruction. Only the system can give one.
    pub(crate) fn instructing(&self, run: RuleRunId, cause: EntryId) -> Result<Self> {
        Ok(self.becoming(Origin::Instruction { runtime: self.runtime()?, run }, Some(cause)))
    }

    /// Nothing is remembered of the system while it acts for someone.
    pub(crate) fn key(&self) -> Option<CallerKey> {
        match self.origin {
            Origin::Credential(id) => Some(CallerKey::Of(id.into())),
            Origin::Turn { id, .. } => Some(CallerKey::Of(id.into())),
            Origin::Rule { rule, run } => Some(CallerKey::Of(run.map_or(rule.into(), Into::into))),
            Origin::System { part, acting_for: None, .. } => Some(CallerKey::Part(part)),
            Origin::Instruction { .. } | Origin::System { .. } => None,
        }
    }
}
