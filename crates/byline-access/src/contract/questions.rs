//! Every question: each action, on each sort of thing that it is done to, under each grant.

use byline_types::api::{GrantLevel, PrincipalKind, Role, Tool, ToolPolicy};

use super::subjects::{Place, Who, actor, outside_bot, person};
use crate::{
    Action, Actor, ArtifactFacts, CallFacts, Gate, HeldGrant, OutsideTool, Overlap, Owned,
    ProposalFacts, Question, Resource, ThreadFacts,
};

/// Whether a thing is open, or private with no grant or with one.
const PRIVACY: [(bool, Option<GrantLevel>); 4] = [
    (false, None),
    (true, None),
    (true, Some(GrantLevel::Viewer)),
    (true, Some(GrantLevel::Editor)),
];

const NAMED: OutsideTool =
    OutsideTool { full_name: "named__tool", policy: ToolPolicy::Allow, personal: false };
const UNNAMED: OutsideTool = OutsideTool { full_name: "unnamed__tool", ..NAMED };

fn held(level: Option<GrantLevel>) -> Option<HeldGrant> {
    level.map(|level| HeldGrant { id: 1.into(), level, expires_at: None })
}

fn members(me: &Actor) -> Vec<Resource> {
    let others = [
        me.clone(),
        outside_bot(Who::Other, Role::Member, Who::Me),
        outside_bot(Who::Other, Role::Member, Who::System),
        actor(Who::HostedBot, PrincipalKind::Bot, None),
        actor(Who::Other, PrincipalKind::Rule, None),
        actor(Who::Other, PrincipalKind::Group, None),
        actor(Who::System, PrincipalKind::System, None),
    ];
    let people = Role::ALL.iter().map(|role| person(Who::Other, *role));
    people.chain(others).map(Resource::Member).collect()
}

fn threads(action: Action) -> Vec<Resource> {
    let places = [Place::Home, Place::UnderHome, Place::Listed, Place::Elsewhere];
    let made = places.map(|place| (place, Who::Other)).into_iter();
    let thread = |(place, creator): (Place, Who), (private, level)| ThreadFacts {
        id: place.into(),
        ancestors: (place == Place::UnderHome).then(|| Place::Home.into()).into_iter().collect(),
        title: format!("{place:?}"),
        private,
        archived: false,
        creator: creator.into(),
        members: Vec::new(),
        environment: None,
        grant: held(level),
    };
    let variants = |plain: ThreadFacts| match action {
        Action::Share | Action::GiveUpGrant | Action::TakeOver if plain.private => {
            let direct = |who: Who| ThreadFacts { members: vec![who.into()], ..plain.clone() };
            vec![direct(Who::Me), direct(Who::Other), plain]
        }
        Action::StartRun if plain.id == Place::Home.into() => {
            vec![ThreadFacts { environment: Some("named".into()), ..plain.clone() }, plain]
        }
        _ if plain.id == Place::UnderHome.into() && !plain.private => {
            vec![ThreadFacts { archived: true, ..plain.clone() }, plain]
        }
        _ => vec![plain],
    };
    let made = made.chain([(Place::Elsewhere, Who::Me)]);
    let plain = made.flat_map(|made| PRIVACY.map(|privacy| thread(made, privacy)));
    plain.flat_map(variants).map(Resource::Thread).collect()
}

/// An artifact varies in all that the contract says bears on this action.
fn artifacts(action: Action) -> Vec<Resource> {
    let plain = PRIVACY.map(|(private, level)| ArtifactFacts {
        id: Some(1.into()),
        name: "Runbook".into(),
        kind: "doc".into(),
        private,
        creator: Who::Other.into(),
        reviewers: Vec::new(),
        proposals_only: false,
        grant: held(level),
        granted_through: Vec::new(),
        proposal: None,
    });
    let variants = |plain: ArtifactFacts| {
        let proposed = |(author, asker): (Who, Who)| {
            let proposal =
                ProposalFacts { id: 1.into(), author: author.into(), asker: asker.into() };
            ArtifactFacts { proposal: Some(proposal), ..plain.clone() }
        };
        let proposals =
            [(Who::Other, Who::Other), (Who::Me, Who::Me), (Who::HostedBot, Who::Me)].map(proposed);
        let reviewed_by =
            |who: Who| ArtifactFacts { reviewers: vec![who.into()], ..proposals[0].clone() };
        match action {
            Action::CreateArtifact | Action::EditArtifact | Action::ArchiveArtifact => vec![
                ArtifactFacts { kind: "data".into(), ..plain.clone() },
                ArtifactFacts { proposals_only: true, ..plain.clone() },
                plain,
            ],
            Action::ManageArtifact => {
                vec![ArtifactFacts { creator: Who::Me.into(), ..plain.clone() }, plain]
            }
            Action::RespondToProposal => {
                [&proposals[..], &[Who::Me, Who::Other].map(reviewed_by)].concat()
            }
            Action::WithdrawProposal => proposals.into(),
            _ => vec![plain],
        }
    };
    plain.into_iter().flat_map(variants).map(Resource::Artifact).collect()
}

/// Each action, with each resource that the schema says it applies to.
pub fn targets(gate: &Gate, me: &Actor) -> Vec<(Action, Resource)> {
    let common = [vec![Resource::Workspace], members(me)].concat();
    let mut targets = Vec::new();
    for &action in Action::ALL {
        let resources = common.iter().cloned().chain(threads(action)).chain(artifacts(action));
        targets.extend(resources.filter(|one| gate.applies(action, one)).map(|one| (action, one)));
    }
    targets
}

/// The ways in which operations put an action to the gate.
pub fn forms(action: Action, resource: &Resource) -> Vec<Question<'_>> {
    let overlap =
        |thread_may_read, only_thread_reads| Some(Overlap { thread_may_read, only_thread_reads });
    let plain = Question { overlap: overlap(true, true), ..Question::new(action, resource) };
    let owned = |kind, owners: &[Who]| -> Vec<_> {
        let of = |who: &Who| Question { owned: Some((kind, (*who).into())), ..plain };
        owners.iter().map(of).collect()
    };
    let is_home = resource.id() == Some(byline_types::id::ThreadId::from(Place::Home).into());
    let outside = |tool| Question { outside_tool: Some(tool), ..plain };
    let call = |facts: u8| {
        let [leaves, shows_secret, approved] = [1, 2, 4].map(|bit| facts & bit != 0);
        Some(CallFacts { leaves, shows_secret, approved })
    };
    let more = match action {
        Action::Invite | Action::ChangeRole => {
            Role::ALL.iter().map(|role| Question { role: Some(*role), ..plain }).collect()
        }
        Action::IssueKey | Action::Share => vec![Question { widens: true, ..plain }],
        Action::CallTool => {
            let own =
                [Tool::Search, Tool::RunCommand].map(|tool| Question { tool: Some(tool), ..plain });
            [own, [NAMED, UNNAMED].map(outside)].concat()
        }
        Action::UseConnector if matches!(resource, Resource::Workspace) => {
            let denied = OutsideTool { policy: ToolPolicy::Deny, ..NAMED };
            [NAMED, UNNAMED, denied, OutsideTool { personal: true, ..NAMED }].map(outside).into()
        }
        Action::UseConnector if is_home => {
            let asks = OutsideTool { policy: ToolPolicy::Ask, ..NAMED };
            let denied = OutsideTool { policy: ToolPolicy::Deny, ..NAMED };
            let tools = [NAMED, UNNAMED, denied, OutsideTool { personal: true, ..NAMED }];
            let calls = [(NAMED, 1), (NAMED, 3), (NAMED, 7), (asks, 1), (asks, 5)];
            let calls = calls.map(|(tool, facts)| Question { call: call(facts), ..outside(tool) });
            tools.map(outside).into_iter().chain(calls).collect()
        }
        Action::UseConnector => vec![outside(NAMED)],
        Action::StartRun if is_home => {
            let calls = (0..8).map(call).chain([None]);
            let named = calls.map(|call| Question { named: Some("named"), call, ..plain });
            named.chain([Question { named: Some("unnamed"), ..plain }]).collect()
        }
        Action::Hear => vec![Question { mentioned: true, ..plain }],
        Action::StartRun | Action::SendHttp => {
            ["named", "unnamed"].map(|name| Question { named: Some(name), ..plain }).into()
        }
        Action::RespondToApproval | Action::RespondToCall | Action::ManageGroup => {
            vec![Question { approver: true, ..plain }]
        }
        Action::KeepSecret => owned(Owned::Secret, &[Who::Me, Who::Other]),
        Action::ReadUsage => owned(Owned::Budget, &[Who::Me, Who::Other]),
        Action::GiveFeedback if is_home => owned(Owned::Feedback, &[Who::Me, Who::Other]),
        Action::EditMessage | Action::DeleteMessage if is_home => {
            owned(Owned::Message, &[Who::Me, Who::HostedBot, Who::Other])
        }
        Action::PostMessage if is_home => [Owned::Request, Owned::Attachment]
            .map(|kind| owned(kind, &[Who::Me, Who::HostedBot, Who::Other]))
            .concat(),
        _ => Vec::new(),
    };
    [vec![plain], more].concat()
}

/// The same question, where the audiences of a turn's thread and of the resource are not the same.
pub fn with_other_audiences(question: Question<'_>) -> [Question<'_>; 3] {
    let narrower = Overlap { thread_may_read: false, only_thread_reads: true };
    let wider = Overlap { thread_may_read: true, only_thread_reads: false };
    [Some(narrower), Some(wider), None].map(|overlap| Question { overlap, ..question })
}
