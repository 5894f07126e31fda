//! From what a request proved, to who it writes as and whose rights it is checked with.

use std::borrow::Cow;

use byline_core::authority::{Authority, Reach};
use byline_core::rule::Allow;
use byline_types::Timestamp;
use byline_types::api::{PrincipalKind, Right, Role};
use byline_types::entry::{Stamp, Via, ViaKind};
use byline_types::id::{CredentialId, PrincipalId, RunId, ThreadId, TurnId};

use crate::system::SystemAuthority;

/// The application belongs to no workspace, so it has no row, and this id in all of them.
const APPLICATION: u128 = 1;

/// A workspace, as every table's key begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkspaceKey(pub i64);

/// A principal, as the policies see one.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    pub id: PrincipalId,
    pub name: String,
    pub kind: PrincipalKind,
    /// The role in force. Those who have left, and the system agent, have none.
    pub role: Option<Role>,
    pub keeper: Option<PrincipalId>,
    pub rule: Option<RuleRights>,
}

/// What a rule holds in place of a role.
#[derive(Clone, Debug, PartialEq)]
pub struct RuleRights {
    pub allow: Allow,
    /// `None` for a configured rule, which is checked as the application.
    pub grant: Option<Vec<Right>>,
}

impl Actor {
    /// Whom the policies see in this principal's place.
    pub(crate) fn checked_as(&self) -> Cow<'_, Self> {
        match &self.rule {
            Some(RuleRights { grant: None, .. }) => Cow::Owned(Self {
                id: APPLICATION.into(),
                name: "application".into(),
                kind: PrincipalKind::Application,
                ..self.clone()
            }),
            _ => Cow::Borrowed(self),
        }
    }
}

/// The thread that a hosted bot was asked in, as far as its audience goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AskedIn {
    Open,
    /// This private thread, or one under it.
    Private(ThreadId),
}

/// What a write came with.
pub enum Proof<'a> {
    Session {
        id: CredentialId,
        person: Actor,
    },
    Key {
        id: CredentialId,
        holder: Actor,
        authority: Authority,
    },
    Run {
        id: RunId,
        thread: ThreadId,
        agent: Actor,
        principal: Actor,
        authority: Authority,
    },
    Handover {
        run: RunId,
        parent: ThreadId,
        system: Actor,
        principal: Actor,
    },
    /// A hosted bot's turn, which only the runtime can run.
    Turn {
        runtime: &'a SystemAuthority,
        id: TurnId,
        asked_in: AskedIn,
        bot: Actor,
        principal: Actor,
        authority: Authority,
    },
    /// A rule, as itself. `part` is its run's id.
    Rule {
        part: String,
        rule: Actor,
        authority: Authority,
    },
    /// A workflow's instruction: the system agent's voice, with only the rule's rights.
    Instruction {
        runtime: &'a SystemAuthority,
        part: String,
        system: Actor,
        rule: Actor,
        authority: Authority,
    },
    /// Byline itself. `part` names the worker or tool.
    System {
        authority: &'a SystemAuthority,
        system: Actor,
        part: &'a str,
        acting_for: Option<PrincipalId>,
    },
    /// Someone who is not the caller, for asking what they may do. Its permits write nothing.
    Hypothetical {
        actor: Actor,
        authority: Authority,
        /// For asking what a bot may do for them there.
        asked_in: Option<AskedIn>,
    },
}

/// A proof that names a principal who cannot have it, such as a rule's that names the system agent.
#[derive(Clone, Debug, thiserror::Error)]
#[error("a proof names a principal of a kind that cannot hold it")]
pub struct IllFormedProof;

impl Proof<'_> {
    fn is_well_formed(&self) -> bool {
        use PrincipalKind::{Bot, Person, Rule, System};
        let is_outside_bot = |actor: &Actor| actor.kind == Bot && actor.keeper.is_some();
        let is_hosted_bot = |actor: &Actor| actor.kind == Bot && actor.keeper.is_none();
        let has_keys = |actor: &Actor| actor.kind == Person || is_outside_bot(actor);
        // No chain of work ends in the system's authority, or in a hosted bot's, which is none.
        let can_ask = |actor: &Actor| has_keys(actor) || actor.kind == Rule;
        match self {
            Self::Session { person, .. } => person.kind == Person,
            Self::Key { holder, .. } => has_keys(holder),
            Self::Run { agent, principal, .. } => {
                can_ask(principal) && (agent.id == principal.id || is_hosted_bot(agent))
            }
            Self::Handover { system, principal, .. } => system.kind == System && can_ask(principal),
            Self::Turn { bot, principal, .. } => is_hosted_bot(bot) && can_ask(principal),
            Self::Rule { rule, .. } => rule.kind == Rule,
            Self::Instruction { system, rule, .. } => system.kind == System && rule.kind == Rule,
            Self::System { system, .. } => system.kind == System,
            Self::Hypothetical { .. } => true,
        }
    }
}

/// A caller, ready to be checked.
#[derive(Clone, Debug)]
pub struct Subject {
    workspace: WorkspaceKey,
    stamp: Stamp,
    author: Actor,
    principal: Actor,
    authority: Authority,
    asked_in: Option<AskedIn>,
    until: Option<Timestamp>,
    is_hypothetical: bool,
}

/// The one place that decides authorship. `until` is when the credential expires.
pub fn subject_of(
    workspace: WorkspaceKey,
    proof: Proof<'_>,
    until: Option<Timestamp>,
) -> Result<Subject, IllFormedProof> {
    if !proof.is_well_formed() {
        return Err(IllFormedProof);
    }
    let subject = |author: Actor, principal: Actor, kind, id, authority| Subject {
        workspace,
        stamp: Stamp {
            author_id: author.id,
            acting_for: (principal.id != author.id).then_some(principal.id),
            via: Via { kind, id },
        },
        author,
        principal,
        authority,
        asked_in: None,
        until,
        is_hypothetical: false,
    };
    Ok(match proof {
        Proof::Session { id, person } => {
            let authority = Authority::whole(person.id);
            subject(person.clone(), person, ViaKind::Session, id.to_string(), authority)
        }
        Proof::Key { id, holder, authority } => {
            subject(holder.clone(), holder, ViaKind::Key, id.to_string(), authority)
        }
        Proof::Run { id, thread, agent, principal, authority } => {
            let authority = Authority { reach: Reach::Run(thread), ..authority };
            subject(agent, principal, ViaKind::Run, id.to_string(), authority)
        }
        Proof::Handover { run, parent, system, principal } => {
            let authority =
                Authority { reach: Reach::Run(parent), ..Authority::whole(principal.id) };
            subject(system, principal, ViaKind::Handover, run.to_string(), authority)
        }
        Proof::Turn { runtime: _, id, asked_in, bot, principal, authority } => {
            let subject = subject(bot, principal, ViaKind::Runtime, id.to_string(), authority);
            Subject { asked_in: Some(asked_in), ..subject }
        }
        Proof::Rule { part, rule, authority } => {
            subject(rule.clone(), rule, ViaKind::Runtime, part, authority)
        }
        Proof::Instruction { runtime: _, part, system, rule, authority } => {
            subject(system, rule, ViaKind::Runtime, part, authority)
        }
        Proof::System { authority: _, system, part, acting_for } => {
            let authority = Authority::whole(system.id);
            let mut subject =
                subject(system.clone(), system, ViaKind::Runtime, part.into(), authority);
            subject.stamp.acting_for = acting_for;
            subject
        }
        Proof::Hypothetical { actor, authority, asked_in } => {
            let via = match actor.kind {
                _ if asked_in.is_some() => ViaKind::Runtime,
                PrincipalKind::Person if authority == Authority::whole(actor.id) => {
                    ViaKind::Session
                }
                PrincipalKind::Rule => ViaKind::Runtime,
                _ => ViaKind::Key,
            };
            let subject = subject(actor.clone(), actor, via, String::new(), authority);
            Subject { is_hypothetical: true, asked_in, ..subject }
        }
    })
}

impl Subject {
    pub(crate) fn workspace(&self) -> WorkspaceKey {
        self.workspace
    }

    pub(crate) fn is_hypothetical(&self) -> bool {
        self.is_hypothetical
    }

    pub fn stamp(&self) -> &Stamp {
        &self.stamp
    }

    /// Who the write is by.
    pub fn author(&self) -> &Actor {
        &self.author
    }

    /// Whose rights are checked.
    pub fn principal(&self) -> &Actor {
        &self.principal
    }

    pub fn authority(&self) -> &Authority {
        &self.authority
    }

    /// For a hosted bot's turn: the thread whose audience bounds what it reads and writes.
    pub fn asked_in(&self) -> Option<AskedIn> {
        self.asked_in
    }

    /// When the credential expires.
    pub fn until(&self) -> Option<Timestamp> {
        self.until
    }
}
