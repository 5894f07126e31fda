//! Every well-formed caller: each proof, with each role, scope, write policy and allowlist.

use std::fmt;
use std::sync::{Arc, LazyLock};

use byline_core::authority::{Authority, Reach};
use byline_core::rule::{Allow, ThreadScope, Threads};
use byline_types::WritePolicy;
use byline_types::api::{PrincipalKind, Right, Role, Tool};
use byline_types::id::{PrincipalId, ThreadId};

use crate::{
    Actor, AskedIn, Proof, RuleRights, Subject, SystemAuthority, WorkspaceKey, subject_of,
};

pub static RUNTIME: LazyLock<SystemAuthority> = LazyLock::new(|| SystemAuthority::take().unwrap());
pub const WORKSPACE: WorkspaceKey = WorkspaceKey(1);

/// The cast. `Me` is always the principal whose rights are used.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Me = 10,
    HostedBot,
    System,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// The thread that a key is scoped to, that a run works in, and that set a rule off.
    Home = 20,
    UnderHome,
    /// The one that a rule's `threads` lists.
    Listed,
    Elsewhere,
}

impl From<Who> for PrincipalId {
    fn from(who: Who) -> Self {
        (who as u128).into()
    }
}

impl From<Place> for ThreadId {
    fn from(place: Place) -> Self {
        (place as u128).into()
    }
}

/// What the write came with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Came {
    Cookie,
    Key,
    /// The token of a run that its principal started.
    Run,
    /// The token of a run that a hosted bot started for them.
    BotsRun,
    Handover,
    Turn,
    Rule,
    Instruction,
    System,
    /// A bot that the director considers asking.
    Considered,
}

pub struct Caller {
    pub came: Came,
    pub me: Actor,
    /// As the proof was given it.
    pub authority: Authority,
    pub subject: Arc<Subject>,
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {:?} with {:?}", self.came, self.me, self.authority)
    }
}

pub fn actor(who: Who, kind: PrincipalKind, role: Option<Role>) -> Actor {
    Actor { id: who.into(), name: format!("{who:?}"), kind, role, keeper: None, rule: None }
}

pub fn person(who: Who, role: Role) -> Actor {
    actor(who, PrincipalKind::Person, Some(role))
}

pub fn outside_bot(who: Who, role: Role, keeper: Who) -> Actor {
    Actor { keeper: Some(keeper.into()), ..actor(who, PrincipalKind::Bot, Some(role)) }
}

pub fn proof(came: Came, me: Actor, authority: Authority) -> Proof<'static> {
    let (runtime, thread, part) = (&*RUNTIME, Place::Home.into(), String::new());
    let bot = actor(Who::HostedBot, PrincipalKind::Bot, None);
    let system = actor(Who::System, PrincipalKind::System, None);
    match came {
        Came::Cookie => Proof::Session { id: 1.into(), person: me },
        Came::Key => Proof::Key { id: 1.into(), holder: me, authority },
        Came::Run => {
            Proof::Run { id: 1.into(), thread, agent: me.clone(), principal: me, authority }
        }
        Came::BotsRun => Proof::Run { id: 1.into(), thread, agent: bot, principal: me, authority },
        Came::Handover => Proof::Handover { run: 1.into(), parent: thread, system, principal: me },
        Came::Turn => Proof::Turn {
            runtime,
            id: 1.into(),
            asked_in: AskedIn::Open,
            bot,
            principal: me,
            authority,
        },
        Came::Rule => Proof::Rule { part, rule: me, authority },
        Came::Instruction => Proof::Instruction { runtime, part, system, rule: me, authority },
        Came::System => {
            Proof::System { authority: runtime, system: me, part: "", acting_for: None }
        }
        Came::Considered => Proof::Hypothetical { actor: me, authority, asked_in: None },
    }
}

impl Caller {
    pub fn new(came: Came, me: &Actor, authority: &Authority) -> Self {
        let subject = subject_of(WORKSPACE, proof(came, me.clone(), authority.clone()), None);
        Self {
            came,
            me: me.clone(),
            authority: authority.clone(),
            subject: subject.unwrap().into(),
        }
    }
}

pub fn whole() -> Authority {
    Authority::whole(Who::Me.into())
}

fn with_each_write_policy(authority: Authority) -> Vec<Authority> {
    let through = |policy: &WritePolicy| {
        authority.clone().through(*policy, &[Tool::Search], &["named".into()])
    };
    WritePolicy::ALL.iter().map(through).collect()
}

fn scoped(reaches: &[Reach]) -> Vec<Authority> {
    let scope = |reach: &Reach, read_only| Authority { reach: reach.clone(), read_only, ..whole() };
    reaches.iter().flat_map(|reach| [scope(reach, false), scope(reach, true)]).collect()
}

/// People and outside bots, all that acts for them, and Byline itself.
pub fn members() -> Vec<Caller> {
    let home = Place::Home.into();
    let keys = [Reach::Workspace, Reach::Threads(vec![home])];
    let through_a_bot = |reaches: &[Reach]| -> Vec<Authority> {
        scoped(reaches).into_iter().flat_map(with_each_write_policy).collect()
    };
    let people = Role::ALL.iter().map(|role| person(Who::Me, *role));
    let bots = [Role::Viewer, Role::Member].map(|role| outside_bot(Who::Me, role, Who::Other));
    let mut callers = Vec::new();
    for me in people.chain(bots) {
        let mut add = |came, authorities: Vec<Authority>| {
            callers.extend(authorities.iter().map(|one| Caller::new(came, &me, one)));
        };
        if me.kind == PrincipalKind::Person {
            add(Came::Cookie, vec![whole()]);
            add(Came::Key, scoped(&keys));
            add(Came::Run, scoped(&keys[..1]));
        } else {
            add(Came::Key, through_a_bot(&keys));
            add(Came::Run, through_a_bot(&keys[..1]));
        }
        add(Came::BotsRun, through_a_bot(&keys[..1]));
        add(Came::Turn, through_a_bot(&keys));
        add(Came::Turn, through_a_bot(&[Reach::Run(home)]));
        add(Came::Handover, vec![whole()]);
    }
    let without_role = |came, kind| Caller::new(came, &actor(Who::Me, kind, None), &whole());
    callers.push(without_role(Came::Handover, PrincipalKind::Person));
    callers.push(without_role(Came::System, PrincipalKind::System));
    callers.push(without_role(Came::Considered, PrincipalKind::Bot));
    callers
}

/// Each of the five fields given or not, with each form of `threads`. The widest is last.
pub fn allowlists() -> Vec<Allow> {
    let forms = [
        Threads::Word(ThreadScope::Chain),
        Threads::Listed(vec![byline_types::id::ThreadId::from(Place::Listed).to_string()]),
        Threads::Word(ThreadScope::Any),
    ];
    let allow = |given: u8, threads: &Threads| {
        let has = |field: u8| given >> field & 1 == 1;
        let names = |field, name: &str| if has(field) { vec![name.into()] } else { Vec::new() };
        Allow {
            direct: names(0, "doc"),
            create_threads: has(1),
            turns: has(2),
            environments: names(3, "named"),
            destinations: names(4, "named"),
            // Both send outside, and a field of its own would double the cases.
            connectors: names(4, "named"),
            threads: threads.clone(),
        }
    };
    (0..32).flat_map(|given| forms.iter().map(move |threads| allow(given, threads))).collect()
}

fn rule(allow: &Allow, grant: Option<Vec<Right>>) -> Actor {
    let rule = Some(RuleRights { allow: allow.clone(), grant });
    Actor { rule, ..actor(Who::Me, PrincipalKind::Rule, None) }
}

fn stored_and_configured(allow: &Allow) -> [Actor; 2] {
    [rule(allow, Some(allow.rights())), rule(allow, None)]
}

fn of_a_firing() -> Authority {
    Authority { set_off_in: vec![Place::Home.into()], ..whole() }
}

/// The narrowest and the widest rule, by each proof. And the widest, with each right withheld.
pub fn rules_by_every_proof() -> Vec<Caller> {
    let allowlists = allowlists();
    let (narrowest, widest) = (&allowlists[0], allowlists.last().unwrap());
    let mut callers = Vec::new();
    for me in [narrowest, widest].into_iter().flat_map(stored_and_configured) {
        for came in [Came::Rule, Came::Instruction, Came::Run, Came::Handover] {
            callers.push(Caller::new(came, &me, &of_a_firing()));
        }
        for authority in with_each_write_policy(of_a_firing()) {
            callers
                .extend([Came::Turn, Came::BotsRun].map(|came| Caller::new(came, &me, &authority)));
        }
    }
    for withheld in Right::ALL {
        let grant = Right::ALL.iter().copied().filter(|right| right != withheld).collect();
        let me = rule(widest, Some(grant));
        callers.extend([Came::Rule, Came::Run].map(|came| Caller::new(came, &me, &of_a_firing())));
    }
    callers
}

/// Every allowlist, stored and configured, as the rule and as a turn that acts for it.
pub fn rules_by_every_allowlist() -> Vec<Caller> {
    let rules = allowlists().iter().flat_map(stored_and_configured).collect::<Vec<_>>();
    let by = |me| [Came::Rule, Came::Turn].map(|came| Caller::new(came, me, &of_a_firing()));
    rules.iter().flat_map(by).collect()
}
