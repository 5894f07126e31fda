//! Puts every well-formed caller's every question to the real `subject_of` and policies, and holds
//! each answer against the contract's sentences.

mod case;
mod questions;
mod sentences;
mod subjects;

use std::collections::HashSet;

use byline_types::api::{PrincipalKind, Role};
use byline_types::entry::ViaKind;

use self::case::{Case, me};
use self::sentences::{MAY, NEVER, Sentence};
use self::subjects::{Caller, Came, WORKSPACE, Who, actor, outside_bot, person, whole};
use crate::cedar::Policies;
use crate::{Action, Gate, Owned, Question, Resource, Verdict, subject_of};

fn each_case(callers: &[Caller], mut visit: impl FnMut(Case)) {
    let gate = Gate::new().unwrap();
    for of_one in callers.chunk_by(|a, b| a.me == b.me) {
        let targets = questions::targets(&gate, &of_one[0].me);
        for (action, resource) in &targets {
            for question in questions::forms(*action, resource) {
                for caller in of_one {
                    let case = Case { caller, question };
                    visit(case);
                    // An audience only ever takes away.
                    if caller.came == Came::Turn && is_promised(&case) {
                        let others = questions::with_other_audiences(question);
                        others.into_iter().for_each(|question| visit(Case { caller, question }));
                    }
                }
            }
        }
    }
}

fn holding(sentences: &[Sentence], case: &Case) -> Vec<&'static str> {
    sentences.iter().filter(|(_, holds)| holds(case)).map(|(words, _)| *words).collect()
}

fn is_promised(case: &Case) -> bool {
    MAY.iter().any(|(_, holds)| holds(case)) && !NEVER.iter().any(|(_, holds)| holds(case))
}

/// What a verdict goes against, if anything.
fn breach(case: &Case, verdict: &Verdict) -> Option<String> {
    let policy = verdict.reasons[0].policy.as_str();
    let (may, never) = (holding(MAY, case), holding(NEVER, case));
    match (verdict.allowed, may.first(), never.first()) {
        _ if policy == "evaluation_error" => Some(verdict.reasons[0].text.clone()),
        (true, _, Some(sentence)) => Some(format!("allowed, though {sentence}")),
        (true, None, None) => Some(format!("allowed by {policy}, and the default is deny")),
        (false, Some(sentence), None) => Some(format!("refused by {policy}, though {sentence}")),
        (false, _, Some(sentence)) if policy == "default_deny" => {
            Some(format!("refused only by default, though {sentence}"))
        }
        _ => None,
    }
}

fn check(callers: &[Caller], is_wanted: impl Fn(&Case) -> bool) {
    let (gate, mut checked) = (Gate::new().unwrap(), 0);
    each_case(callers, |case| {
        if is_wanted(&case) {
            let verdict = gate.explain(&case.caller.subject, case.question);
            assert_eq!(breach(&case, &verdict), None, "{case:#?}");
            checked += 1;
        }
    });
    println!("{} callers, {checked} cases", callers.len());
    assert!(checked > callers.len());
}

fn every_caller() -> Vec<Caller> {
    subjects::members().into_iter().chain(subjects::rules_by_every_proof()).collect()
}

#[test]
fn the_gate_keeps_the_contract_with_credentials_and_runs() {
    check(&subjects::members(), |case| !case.came(&[Came::Turn]));
}

#[test]
fn the_gate_keeps_the_contract_with_turns() {
    check(&subjects::members(), |case| case.came(&[Came::Turn]));
}

#[test]
fn the_gate_keeps_the_contract_with_all_that_acts_for_a_rule() {
    check(&subjects::rules_by_every_proof(), |_| true);
}

/// No allowlist bears on private things or on members, which the test above has.
#[test]
fn the_gate_keeps_the_contract_with_every_allowlist() {
    let is_open = |case: &Case| !case.is_private() && case.member().is_none();
    check(&subjects::rules_by_every_allowlist(), is_open);
}

#[test]
fn deleting_any_one_forbid_breaches_the_contract() {
    let policies = Policies::built_in().unwrap();
    let mut unnoticed: Vec<_> =
        policies.forbids().into_iter().map(|id| (policies.without(&id), id)).collect();
    let mut tried = HashSet::new();
    each_case(&every_caller(), |case| {
        // One case is enough for a sentence, if nothing else refuses it and it could be allowed.
        let is_telling = case.does(&[Action::AppendFact]) || !holding(MAY, &case).is_empty();
        if let [sentence] = holding(NEVER, &case)[..]
            && is_telling
            && tried.insert(sentence)
        {
            unnoticed.retain(|(weakened, _)| {
                breach(&case, &weakened.decide(&case.caller.subject, case.question)).is_none()
            });
        }
    });
    assert_eq!(unnoticed.into_iter().map(|(_, id)| id).collect::<Vec<_>>(), [""; 0]);
    assert_eq!(tried.len(), NEVER.len(), "some sentence never decides a case");
}

/// The gate agrees with the sentences, so what follows from them is true of it.
#[test]
fn work_is_allowed_nothing_that_its_asker_is_not() {
    let mut callers = subjects::members();
    callers.retain(|caller| [Came::Run, Came::BotsRun, Came::Turn].contains(&caller.came));
    each_case(&callers, |case| {
        // A bot's own files are not its asker's.
        if is_promised(&case) && case.question.owned.is_none() {
            let asker = Caller::new(Came::Key, &case.caller.me, &case.caller.authority);
            // Nobody calls a connector by hand. It takes the right to ask a bot there.
            let question = match case.question.action {
                Action::UseConnector => Question::new(Action::PostMessage, case.question.resource),
                _ => case.question,
            };
            assert!(is_promised(&Case { caller: &asker, question }), "{case:#?}");
        }
    });
}

#[test]
fn the_stamp_follows_from_the_proof_alone() {
    for caller in every_caller() {
        let (author, acting_for, via) = match caller.came {
            Came::Cookie => (Who::Me, None, ViaKind::Session),
            Came::Key | Came::Considered => (Who::Me, None, ViaKind::Key),
            Came::Run => (Who::Me, None, ViaKind::Run),
            Came::BotsRun => (Who::HostedBot, Some(me()), ViaKind::Run),
            Came::Handover => (Who::System, Some(me()), ViaKind::Handover),
            Came::Turn => (Who::HostedBot, Some(me()), ViaKind::Runtime),
            Came::Instruction => (Who::System, Some(me()), ViaKind::Runtime),
            Came::Rule | Came::System => (Who::Me, None, ViaKind::Runtime),
        };
        let stamp = caller.subject.stamp();
        let found = (stamp.author_id, stamp.acting_for, stamp.via.kind);
        assert_eq!(found, (author.into(), acting_for, via), "{caller:?}");
    }
}

#[test]
fn each_proof_takes_only_the_principals_who_can_have_it() {
    let actors = [
        ("person", person(Who::Me, Role::Owner)),
        ("outside bot", outside_bot(Who::Me, Role::Member, Who::Other)),
        ("hosted bot", actor(Who::Me, PrincipalKind::Bot, None)),
        ("rule", actor(Who::Me, PrincipalKind::Rule, None)),
        ("application", actor(Who::Me, PrincipalKind::Application, None)),
        ("system", actor(Who::Me, PrincipalKind::System, None)),
    ];
    let askers = ["person", "outside bot", "rule"];
    for (came, expected) in [
        (Came::Cookie, &askers[..1]),
        (Came::Key, &askers[..2]),
        (Came::Run, &askers),
        (Came::BotsRun, &askers),
        (Came::Handover, &askers),
        (Came::Turn, &askers),
        (Came::Rule, &["rule"]),
        (Came::Instruction, &["rule"]),
        (Came::System, &["system"]),
    ] {
        let taken = actors.iter().filter(|(_, actor)| {
            subject_of(WORKSPACE, subjects::proof(came, actor.clone(), whole()), None).is_ok()
        });
        assert_eq!(taken.map(|(name, _)| *name).collect::<Vec<_>>(), expected, "{came:?}");
    }
}

#[test]
fn a_refusal_is_hidden_exactly_when_the_caller_may_not_see_the_thing() {
    let gate = Gate::new().unwrap();
    let mut callers = every_caller();
    callers.retain(|caller| caller.authority.tools.is_none() && !caller.authority.read_only);
    each_case(&callers, |case| {
        if !case.does(&[Action::Redact, Action::KeepSecret]) {
            return;
        }
        let Err(refusal) = gate.authorize(&case.caller.subject, case.question) else { return };
        let seeing = match case.question.resource {
            Resource::Workspace | Resource::Member(_) => None,
            // A handover token was told of its parent thread.
            Resource::Thread(_) if case.came(&[Came::Handover]) => Some(Action::HandOver),
            Resource::Thread(_) => Some(Action::Open),
            Resource::Artifact(_) => Some(Action::ReadArtifacts),
        };
        let sees = seeing.is_none_or(|action| {
            is_promised(&Case {
                question: Question { action, owned: None, ..case.question },
                ..case
            })
        });
        let is_anothers_secret =
            case.owner_of(Owned::Secret).is_some() && !case.owns(Owned::Secret);
        assert_eq!(refusal.hidden, !sees || is_anothers_secret, "{case:#?}");
    });
}

#[test]
fn a_guardrail_binds_all_but_bylines_own_work_and_an_owners_way_to_remove_it() {
    use Action::*;
    let everything = [("all", "forbid (principal, action, resource);")];
    let gate = Gate::new().unwrap().with_guardrails(everything).unwrap();
    let mut callers = every_caller();
    callers.retain(|caller| caller.authority.write_policy == byline_types::WritePolicy::Direct);
    each_case(&callers, |case| {
        if !is_promised(&case) {
            return;
        }
        let is_way_out = case.does(&[Enter, SignIn, ListGuardrails, RemoveGuardrail])
            || (case.does(&[IssueKey, ListMembers]) && case.came(&[Came::Cookie]));
        let is_exempt = case.came(&[Came::System, Came::Handover])
            || case.does(&[Fire, Hear, SignOut])
            || (case.holds(Role::Owner) && case.in_person() && is_way_out);
        let verdict = gate.explain(&case.caller.subject, case.question);
        assert_eq!(verdict.allowed, is_exempt, "{case:#?}");
    });
}

#[test]
fn an_error_in_evaluating_a_policy_is_a_refusal() {
    let overflows = "forbid (principal, action, resource) when { 9223372036854775807 + 1 < 0 };";
    let gate = Gate::new().unwrap().with_guardrails([("broken", overflows)]).unwrap();
    let owner = Caller::new(Came::Cookie, &person(Who::Me, Role::Owner), &whole());
    let verdict = gate.explain(&owner.subject, Question::new(Action::Invite, &Resource::Workspace));
    assert_eq!((verdict.allowed, &*verdict.reasons[0].policy), (false, "evaluation_error"));
}
