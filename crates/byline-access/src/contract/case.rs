//! One caller's one question, in the words that the contract's sentences use.

use byline_core::authority::Reach;
use byline_core::rule::{Allow, ThreadScope, Threads};
use byline_types::api::{GrantLevel, PrincipalKind, Right, Role};
use byline_types::id::{PrincipalId, ThreadId};

use super::subjects::{Caller, Came, Place, Who};
use crate::{Action, Actor, ArtifactFacts, Owned, ProposalFacts, Question, Resource, ThreadFacts};

#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    pub caller: &'a Caller,
    pub question: Question<'a>,
}

pub fn me() -> PrincipalId {
    Who::Me.into()
}

impl Case<'_> {
    pub fn does(&self, actions: &[Action]) -> bool {
        actions.contains(&self.question.action)
    }

    pub fn came(&self, with: &[Came]) -> bool {
        with.contains(&self.caller.came)
    }

    pub fn is(&self, kind: PrincipalKind) -> bool {
        self.caller.me.kind == kind
    }

    pub fn holds(&self, role: Role) -> bool {
        self.caller.me.role >= Some(role)
    }

    pub fn with_own_credential(&self) -> bool {
        self.came(&[Came::Cookie, Came::Key])
    }

    pub fn in_person(&self) -> bool {
        self.is(PrincipalKind::Person) && self.with_own_credential()
    }

    pub fn author(&self) -> PrincipalId {
        match self.caller.came {
            Came::Turn | Came::BotsRun => Who::HostedBot.into(),
            Came::Handover | Came::Instruction => Who::System.into(),
            _ => me(),
        }
    }

    pub fn written_by(&self, kind: PrincipalKind) -> bool {
        self.author() == me() && self.is(kind)
    }

    /// A run's two tokens reach one thread, whatever their principal's credential did.
    pub fn reach(&self) -> Reach {
        match self.caller.came {
            Came::Run | Came::BotsRun | Came::Handover => Reach::Run(Place::Home.into()),
            _ => self.caller.authority.reach.clone(),
        }
    }

    pub fn member(&self) -> Option<&Actor> {
        if let Resource::Member(member) = self.question.resource { Some(member) } else { None }
    }

    pub fn thread(&self) -> Option<&ThreadFacts> {
        if let Resource::Thread(thread) = self.question.resource { Some(thread) } else { None }
    }

    pub fn artifact(&self) -> Option<&ArtifactFacts> {
        if let Resource::Artifact(artifact) = self.question.resource {
            Some(artifact)
        } else {
            None
        }
    }

    pub fn proposal(&self) -> Option<ProposalFacts> {
        self.artifact()?.proposal
    }

    pub fn is_in(&self, places: &[Place]) -> bool {
        self.thread()
            .is_some_and(|thread| places.iter().any(|one| thread.id == ThreadId::from(*one)))
    }

    pub fn is_private(&self) -> bool {
        self.thread().is_some_and(|one| one.private)
            || self.artifact().is_some_and(|one| one.private)
    }

    pub fn made_it(&self) -> bool {
        self.thread().map(|one| one.creator).or(self.artifact().map(|one| one.creator))
            == Some(me())
    }

    pub fn grant(&self) -> Option<GrantLevel> {
        self.question.resource.grant().map(|held| held.level)
    }

    pub fn owner_of(&self, kind: Owned) -> Option<PrincipalId> {
        self.question.owned.filter(|(owned, _)| *owned == kind).map(|(_, owner)| owner)
    }

    /// A configured rule is checked as the application, which owns nothing and is in no thread.
    pub fn is_application(&self) -> bool {
        self.caller.me.rule.as_ref().is_some_and(|rule| rule.grant.is_none())
    }

    pub fn owns(&self, kind: Owned) -> bool {
        self.owner_of(kind) == Some(me()) && !self.is_application()
    }

    /// Whether this is a rule, or work for one, and its allowlist is so.
    pub fn allowlist(&self, is_so: impl Fn(&Allow) -> bool) -> bool {
        self.caller.me.rule.as_ref().is_some_and(|rule| is_so(&rule.allow))
    }

    pub fn names_one_of(&self, names: &[String]) -> bool {
        names.iter().any(|name| Some(name.as_str()) == self.question.named)
    }

    pub fn is_among(&self, threads: &Threads) -> bool {
        self.made_it()
            || match threads {
                Threads::Word(ThreadScope::Any) => true,
                Threads::Word(ThreadScope::Chain) => self.is_in(&[Place::Home, Place::UnderHome]),
                Threads::Listed(_) => self.is_in(&[Place::Listed]),
            }
    }

    /// Whether an admin has taken the right that this needs out of the rule's grant.
    pub fn is_withheld(&self) -> bool {
        let right = match self.question.action {
            Action::Open | Action::ListMembers => Right::Open,
            Action::ReadArtifacts => Right::ReadArtifacts,
            Action::ProposeChange | Action::WithdrawProposal => Right::ProposeChange,
            Action::PostMessage => Right::PostMessage,
            Action::CreateArtifact => Right::CreateArtifact,
            Action::EditArtifact => Right::EditArtifact,
            Action::CreateThread => Right::CreateThread,
            Action::Record if self.came(&[Came::Run, Came::BotsRun]) => Right::StartRun,
            Action::Record => Right::Record,
            Action::StartRun => Right::StartRun,
            Action::SendHttp => Right::SendHttp,
            Action::UseConnector => Right::UseConnector,
            _ => return false,
        };
        let grant = self.caller.me.rule.as_ref().and_then(|rule| rule.grant.as_ref());
        grant.is_some_and(|grant| !grant.contains(&right))
            && self.allowlist(|allow| allow.rights().contains(&right))
    }
}
