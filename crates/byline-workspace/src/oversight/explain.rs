//! May this principal do that, and why? The answer comes from the gate itself.

use byline_access::{Action, Actor, AskedIn, Question, ReadAction, Reason, Resource, ThreadFacts};
use byline_core::authority::Authority;
use byline_store::tables::PrincipalRow;
use byline_types::api::{AccessQuestion, Entitled, Explanation, Page, Paging, WhoQuery};
use byline_types::id::{ResourceId, ThreadId};

use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::{Error, Reading, Result, identity};
use crate::people::{grants, members};

pub fn explain(op: &Reading, (): (), question: AccessQuestion) -> Result<Explanation> {
    explain_in(op, None, question)
}

/// The same for a turn that the principal asks for in this thread, of a bot that narrows nothing.
pub fn explain_turn(
    op: &Reading,
    thread: ThreadId,
    question: AccessQuestion,
) -> Result<Explanation> {
    op.authorize(ReadAction::Open, thread)?;
    explain_in(op, Some(identity::asked_in(op.tx, thread)?), question)
}

fn explain_in(
    op: &Reading,
    asked_in: Option<AskedIn>,
    question: AccessQuestion,
) -> Result<Explanation> {
    let own = question.principal_id == op.principal().id;
    op.authorize(if own { ReadAction::Enter } else { ReadAction::Explain }, WORKSPACE)?;
    let action = parse(op, &question.action, question.resource_id)?;
    answer(op, (&op.find(question.principal_id)?, asked_in), action, question.resource_id)
}

pub fn who(op: &Reading, (): (), query: WhoQuery) -> Result<Page<Entitled>> {
    op.authorize(ReadAction::Explain, WORKSPACE)?;
    let action = parse(op, &query.action, query.resource_id)?;
    op.page(PrincipalRow::present(), &Paging { after: query.after, limit: query.limit }, |row| {
        let explanation = answer(op, (&row, None), action, query.resource_id)?;
        explanation
            .allowed
            .then(|| Ok(Entitled { member: members::show(op, row)?, explanation }))
            .transpose()
    })
}

/// Only someone who can see a resource may ask about it.
fn parse(op: &Reading, action: &str, resource: Option<ResourceId>) -> Result<Action> {
    let action = action.parse::<Action>().map_err(|invalid| invalid.at("action"))?;
    if let Some(id) = resource
        && !op.shared.gate.applies(action, &op.visible(id)?)
    {
        return Err(Error::invalid(format!("{action} is not something that is done to {id}")));
    }
    Ok(action)
}

fn answer(
    op: &Reading,
    (principal, asked_in): (&PrincipalRow, Option<AskedIn>),
    action: Action,
    resource: Option<ResourceId>,
) -> Result<Explanation> {
    // With no resource named, a rule is asked about a thread that set it off.
    let set_off_in =
        identity::actor_of(op.tx, principal)?.rule.map(|_| 0.into()).into_iter().collect();
    let authority = Authority {
        write_policy: principal.write_policy,
        set_off_in,
        ..Authority::whole(principal.id)
    };
    let Some(subject) = identity::hypothetical(op.tx, &authority, asked_in)? else {
        let reason = Reason {
            policy: "credential_ended".into(),
            text: "they are no longer a member".into(),
        };
        return Ok(Explanation { allowed: false, reasons: vec![reason], grant: None });
    };
    let resource = match resource {
        Some(id) => facts::resource(op.tx, &authority, id)?,
        None => ordinary(op, subject.principal(), action)?,
    };
    let named = subject.principal().rule.as_ref().and_then(|rule| match action {
        Action::StartRun => Some(rule.allow.environments.first().map_or("", String::as_str)),
        Action::SendHttp => rule.allow.destinations.first().map(String::as_str),
        _ => None,
    });
    let verdict = op.verdict(&subject, Question { named, ..Question::new(action, &resource) })?;
    let grant =
        resource.grant().map(|held| op.tx.require(held.id).map(grants::show)).transpose()?;
    Ok(Explanation { allowed: verdict.allowed, reasons: verdict.reasons, grant })
}

/// What a question with no resource is about: the workspace, someone else's open thread or
/// document, or else the principal themselves.
fn ordinary(op: &Reading, principal: &Actor, action: Action) -> Result<Resource> {
    let nobody = 0.into();
    let direct = principal.rule.as_ref().and_then(|rule| rule.allow.direct.first());
    let kind = direct.map_or("doc", String::as_str);
    let thread = ThreadFacts {
        id: 0.into(),
        ancestors: Vec::new(),
        title: String::new(),
        private: false,
        creator: nobody,
        members: Vec::new(),
        environment: None,
        grant: None,
    };
    let candidates = [
        Resource::Workspace,
        Resource::Thread(thread),
        Resource::Artifact(facts::new_artifact_facts(
            op.tx,
            &Authority::whole(nobody),
            (kind, ""),
            None,
        )?),
    ];
    match candidates.into_iter().find(|resource| op.shared.gate.applies(action, resource)) {
        Some(resource) => Ok(resource),
        None => facts::resource(op.tx, &Authority::whole(principal.id), principal.id),
    }
}
