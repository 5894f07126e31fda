//! May this principal do that, and why? The answer comes from the gate itself, which is asked what
//! the request would ask it. Where that depends on something unsaid, the answer says so.

use byline_access::{
    Action, Actor, AskedIn, OutsideTool, Question, ReadAction, Reason, Resource, Subject,
    ThreadFacts, Verdict,
};
use byline_core::authority::Authority;
use byline_store::Query;
use byline_store::tables::{
    ApprovalRow, ConnectorRow, ConnectorToolRow, CredentialRow, DestinationRow, EnvironmentRow,
    PrincipalRow,
};
use byline_types::Invalid;
use byline_types::api::{
    AccessException, AccessQuestion, ConnectorCredential, Entitled, Explanation, Page, Paging,
    Role, Tool, WhoQuery,
};
use byline_types::entry::ViaKind;
use byline_types::id::{ResourceId, ThreadId};

use crate::agents::connectors::catalog;
use crate::conversation::approvals;
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::{Error, Reading, Result, identity};
use crate::people::{grants, members};

/// A question, with nobody in it yet.
struct Topic {
    action: Action,
    /// What the gate is asked about. With none, an ordinary thing of the right sort.
    resource: Option<ResourceId>,
    /// The destination or the environment.
    named: Option<String>,
    approval: Option<ApprovalRow>,
}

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
    let topic = parse(op, &question.action, question.resource_id)?;
    answer(op, (&op.find(question.principal_id)?, asked_in), &topic)
}

pub fn who(op: &Reading, (): (), query: WhoQuery) -> Result<Page<Entitled>> {
    op.authorize(ReadAction::Explain, WORKSPACE)?;
    let topic = parse(op, &query.action, query.resource_id)?;
    op.page(PrincipalRow::present(), &Paging { after: query.after, limit: query.limit }, |row| {
        let explanation = answer(op, (&row, None), &topic)?;
        explanation
            .allowed
            .then(|| Ok(Entitled { member: members::show(op, row)?, explanation }))
            .transpose()
    })
}

/// Only someone who can see a thing may ask about it.
fn parse(op: &Reading, action: &str, thing: Option<ResourceId>) -> Result<Topic> {
    use Action::{RespondToApproval, RespondToCall, SendHttp, StartRun};
    let action = action.parse::<Action>().map_err(|invalid| invalid.at("action"))?;
    let topic = Topic { action, resource: None, named: None, approval: None };
    let needs = |what: &str| -> Error {
        Invalid::new("needs_resource", format!("whether {action} is allowed depends on {what}"))
            .into()
    };
    Ok(match (action, thing) {
        (SendHttp, Some(ResourceId::Destination(id))) => {
            op.authorize(ReadAction::InspectRules, WORKSPACE)?;
            Topic { named: Some(op.find::<DestinationRow>(id)?.name), ..topic }
        }
        (StartRun, Some(ResourceId::Environment(id))) => {
            op.authorize(ReadAction::ListEnvironments, WORKSPACE)?;
            Topic { named: Some(op.find::<EnvironmentRow>(id)?.name), ..topic }
        }
        (RespondToApproval | RespondToCall, Some(ResourceId::Approval(id))) => {
            let approval: ApprovalRow = op.find(id)?;
            op.visible(approval.thread_id)?;
            Topic { resource: Some(approval.thread_id.into()), approval: Some(approval), ..topic }
        }
        (RespondToApproval | RespondToCall, _) => {
            return Err(needs("whom it asks; name the approval or the call"));
        }
        (Action::WithdrawProposal, thing) if !matches!(thing, Some(ResourceId::Proposal(_))) => {
            return Err(needs("who wrote it; name the proposal"));
        }
        (_, Some(id)) if op.shared.gate.applies(action, &op.visible(id)?) => {
            Topic { resource: thing, ..topic }
        }
        (_, Some(id)) => {
            return Err(Error::invalid(format!("{action} is not something that is done to {id}")));
        }
        (_, None) if ordinary(op, op.principal(), action)?.is_some() => topic,
        (_, None) => return Err(needs("whom it is done to; name that member")),
    })
}

fn answer(
    op: &Reading,
    (principal, asked_in): (&PrincipalRow, Option<AskedIn>),
    topic: &Topic,
) -> Result<Explanation> {
    // With no resource named, a rule is asked about a thread that set it off.
    let set_off_in =
        identity::actor_of(op.tx, principal)?.rule.map(|_| 0.into()).into_iter().collect();
    let whole = Authority {
        write_policy: principal.write_policy,
        set_off_in,
        ..Authority::whole(principal.id)
    };
    let authority = identity::through_bot(op.tx, whole.clone(), principal.id)?.unwrap_or(whole);
    // Only a bot that they ask uses a connector.
    let asked_in = asked_in.or((topic.action == Action::UseConnector).then_some(AskedIn::Open));
    let Some(subject) = identity::hypothetical(op.tx, &authority, asked_in)? else {
        let text = "they are no longer a member".into();
        let reasons = vec![Reason { policy: "credential_ended".into(), text }];
        return Ok(Explanation { allowed: false, reasons, grant: None, exceptions: Vec::new() });
    };
    let resource = match topic.resource {
        Some(id) => facts::resource(op.tx, &authority, id)?,
        None => ordinary(op, subject.principal(), topic.action)?.ok_or(Error::NotFound)?,
    };
    let names = |approval| approvals::names(op, approval, subject.principal());
    let question = Question {
        named: topic.named.as_deref(),
        approver: topic.approval.as_ref().map_or(Ok(false), names)?,
        ..Question::new(topic.action, &resource)
    };

    let places = if topic.named.is_some() { Vec::new() } else { places(op, topic.action)? };
    let tools = outside_tools(op, topic)?;
    let (mut verdict, mut cases) = (op.verdict(&subject, question)?, Vec::new());
    let mut allowed = question;
    for (case, question) in variants(question, &places, &tools) {
        let variant = op.verdict(&subject, question)?;
        // A rule starts a run, sends a request or calls a tool only somewhere in particular.
        let is_particular = question.named.is_some() || question.outside_tool.is_some();
        if variant.allowed && !verdict.allowed && is_particular {
            (verdict, allowed) = (variant.clone(), question);
        }
        cases.push((case, variant));
    }
    let with_keys = with_each_key(op, &subject, allowed)?;
    // An outside bot has nothing but its keys to act with.
    if principal.keeper_id.is_some()
        && let Some((_, refused)) = with_keys.first()
        && with_keys.iter().all(|(_, verdict)| !verdict.allowed)
    {
        verdict = refused.clone();
    }
    let refused =
        cases.into_iter().chain(with_keys).filter(|(_, case)| verdict.allowed && !case.allowed);
    let exceptions = refused
        .filter_map(|(case, verdict)| {
            Some(AccessException { case, reason: verdict.reasons.into_iter().next()? })
        })
        .collect();
    let grant =
        resource.grant().map(|held| op.tx.require(held.id).map(grants::show)).transpose()?;
    Ok(Explanation { allowed: verdict.allowed, reasons: verdict.reasons, grant, exceptions })
}

/// The destinations or the environments that an action may name, if the caller may know of them.
fn places(op: &Reading, action: Action) -> Result<Vec<String>> {
    Ok(match action {
        Action::SendHttp if op.may(ReadAction::InspectRules, WORKSPACE)? => {
            op.tx.all(Query::<DestinationRow>::every())?.into_iter().map(|row| row.name).collect()
        }
        Action::StartRun if op.may(ReadAction::ListEnvironments, WORKSPACE)? => {
            op.tx.all(Query::<EnvironmentRow>::every())?.into_iter().map(|row| row.name).collect()
        }
        _ => Vec::new(),
    })
}

/// For `use_connector`: each connector's tools, and whether they use people's own accounts.
fn outside_tools(op: &Reading, topic: &Topic) -> Result<Vec<(ConnectorToolRow, bool)>> {
    let mut tools = Vec::new();
    if topic.action == Action::UseConnector && op.may(ReadAction::ListConnectors, WORKSPACE)? {
        for connector in op.tx.all(Query::<ConnectorRow>::every())? {
            let personal = connector.credential == ConnectorCredential::Personal;
            tools
                .extend(catalog::offered(op, connector.id)?.into_iter().map(|row| (row, personal)));
        }
    }
    Ok(tools)
}

/// The question again, with each value of what a real request would add to it.
fn variants<'q>(
    question: Question<'q>,
    places: &'q [String],
    tools: &'q [(ConnectorToolRow, bool)],
) -> Vec<(String, Question<'q>)> {
    let at = |word: &'static str| {
        let named = move |name: &'q String| Question { named: Some(name), ..question };
        places.iter().map(move |name| (format!("{word} {name}"), named(name))).collect()
    };
    match question.action {
        Action::SendHttp => at("to the destination"),
        Action::StartRun => at("in the environment"),
        Action::UseConnector => {
            let calling = |(row, personal): &'q (ConnectorToolRow, bool)| {
                let tool = OutsideTool {
                    full_name: &row.full_name,
                    policy: row.policy,
                    personal: *personal,
                };
                (
                    format!("the tool {}", row.full_name),
                    Question { outside_tool: Some(tool), ..question },
                )
            };
            tools.iter().map(calling).collect()
        }
        Action::Invite | Action::ChangeRole => {
            let giving = |role: &Role| Question { role: Some(*role), ..question };
            Role::ALL
                .iter()
                .map(|role| (format!("to give the {role} role"), giving(role)))
                .collect()
        }
        Action::CallTool => {
            let calling = |tool: &Tool| Question { tool: Some(*tool), ..question };
            Tool::ALL.iter().map(|tool| (format!("the tool {tool}"), calling(tool))).collect()
        }
        _ => Vec::new(),
    }
}

/// The verdict under each of a member's keys, which are named only to those who may list them.
fn with_each_key(
    op: &Reading,
    subject: &Subject,
    question: Question<'_>,
) -> Result<Vec<(String, Verdict)>> {
    let (holder, mut verdicts) = (subject.principal().id, Vec::new());
    for key in op.tx.all(CredentialRow::live(holder, ViaKind::Key, op.now()))? {
        let case = match op.may(ReadAction::ListKeys, holder)? {
            true => format!("with the key {:?}", key.name),
            false => "with one of their keys".into(),
        };
        let authority = identity::of_key(op.tx, key)?;
        if let Some(subject) = identity::hypothetical(op.tx, &authority, subject.asked_in())? {
            verdicts.push((case, op.verdict(&subject, question)?));
        }
    }
    Ok(verdicts)
}

/// What a question with no resource is about: the workspace, or someone else's open thread or
/// document. `None` if the action is done to a member.
fn ordinary(op: &Reading, principal: &Actor, action: Action) -> Result<Option<Resource>> {
    let nobody = 0.into();
    let direct = principal.rule.as_ref().and_then(|rule| rule.allow.direct.first());
    let kind = direct.map_or("doc", String::as_str);
    let thread = ThreadFacts {
        id: 0.into(),
        ancestors: Vec::new(),
        title: String::new(),
        private: false,
        archived: false,
        creator: nobody,
        members: Vec::new(),
        environment: None,
        grant: None,
    };
    // People use a connector from a thread, and only a rule's step uses one from no thread.
    if action == Action::UseConnector {
        return Ok(Some(Resource::Thread(thread)));
    }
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
    Ok(candidates.into_iter().find(|resource| op.shared.gate.applies(action, resource)))
}
