//! What the gate needs to know of the thing that is acted on.

use byline_types::Timestamp;
use byline_types::api::GrantLevel;
use byline_types::id::{ArtifactId, GrantId, PrincipalId, ProposalId, ResourceId, ThreadId};

use crate::action::ReadAction;
use crate::subject::Actor;

#[derive(Clone, Debug)]
pub enum Resource {
    Workspace,
    Member(Actor),
    Thread(ThreadFacts),
    Artifact(ArtifactFacts),
}

/// An artifact that exists or is about to, or a proposal to change or create one.
#[derive(Clone, Debug)]
pub struct ArtifactFacts {
    /// `None` if it does not exist yet.
    pub id: Option<ArtifactId>,
    pub name: String,
    pub kind: String,
    pub private: bool,
    pub creator: PrincipalId,
    pub reviewers: Vec<PrincipalId>,
    pub proposals_only: bool,
    pub grant: Option<HeldGrant>,
    /// The private things whose grants open it. Reading it takes a grant on each.
    pub granted_through: Vec<ResourceId>,
    pub proposal: Option<ProposalFacts>,
}

impl ArtifactFacts {
    /// An artifact that is about to be made private, and so to be granted to whoever makes it.
    pub fn private_to_its_creator(self) -> Self {
        let grant = HeldGrant { id: 0.into(), level: GrantLevel::Editor, expires_at: None };
        Self { private: true, grant: Some(grant), ..self }
    }

    /// The same, for only those who also have a grant on a private thread. `held` is the principal's.
    pub fn held_in(mut self, root: ThreadId, held: Option<HeldGrant>) -> Self {
        let weaker = |(own, thread): (HeldGrant, HeldGrant)| HeldGrant {
            level: own.level.min(thread.level),
            expires_at: Timestamp::earliest(own.expires_at, thread.expires_at),
            ..own
        };
        self.grant = if self.private { self.grant.zip(held).map(weaker) } else { held };
        self.granted_through.push(root.into());
        Self { private: true, ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ProposalFacts {
    pub id: ProposalId,
    pub author: PrincipalId,
    /// Whose rights its author used.
    pub asker: PrincipalId,
}

#[derive(Clone, Debug)]
pub struct ThreadFacts {
    pub id: ThreadId,
    pub ancestors: Vec<ThreadId>,
    pub title: String,
    pub private: bool,
    /// It is, or it is a side thread of one that is.
    pub archived: bool,
    pub creator: PrincipalId,
    /// Empty unless it is a direct thread.
    pub members: Vec<PrincipalId>,
    /// That of the sandbox run whose thread it is.
    pub environment: Option<String>,
    pub grant: Option<HeldGrant>,
}

/// The unexpired grant that the checked principal holds on a resource.
#[derive(Clone, Copy, Debug)]
pub struct HeldGrant {
    pub id: GrantId,
    pub level: GrantLevel,
    pub expires_at: Option<Timestamp>,
}

impl Resource {
    /// For a proposal, its own id.
    pub fn id(&self) -> Option<ResourceId> {
        self.ids().into_iter().flatten().next()
    }

    /// Its id and, for a proposal, that of the artifact that it would change.
    pub(crate) fn ids(&self) -> [Option<ResourceId>; 2] {
        match self {
            Self::Workspace => [None, None],
            Self::Member(actor) => [Some(actor.id.into()), None],
            Self::Thread(thread) => [Some(thread.id.into()), None],
            Self::Artifact(ArtifactFacts { id, proposal, .. }) => {
                [proposal.map(|proposal| proposal.id.into()), id.map(Into::into)]
            }
        }
    }

    pub fn grant(&self) -> Option<HeldGrant> {
        match self {
            Self::Thread(thread) => thread.grant,
            Self::Artifact(artifact) => artifact.grant,
            Self::Workspace | Self::Member(_) => None,
        }
    }

    /// The private things whose grants open it. With none, every member reads it.
    pub fn granted_through(&self) -> Vec<ResourceId> {
        match self {
            Self::Thread(thread) if thread.private => {
                vec![thread.ancestors.first().copied().unwrap_or(thread.id).into()]
            }
            Self::Artifact(artifact) => artifact.granted_through.clone(),
            Self::Thread(_) | Self::Workspace | Self::Member(_) => Vec::new(),
        }
    }

    /// Its entity type in the policy schema.
    pub(crate) fn type_name(&self) -> &'static str {
        match self {
            Self::Workspace => "Workspace",
            Self::Member(_) => "Principal",
            Self::Thread(_) => "Thread",
            Self::Artifact(_) => "Artifact",
        }
    }

    /// The action without which a caller is not told that this exists.
    pub fn seen_by(&self) -> Option<ReadAction> {
        match self {
            Self::Artifact(_) => self.id().map(|_| ReadAction::ReadArtifacts),
            Self::Thread(_) => Some(ReadAction::Open),
            Self::Workspace | Self::Member(_) => None,
        }
    }
}
