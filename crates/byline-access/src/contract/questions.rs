//! Every question: each action, on each sort of thing that it is done to, under each grant.

use byline_types::api::{GrantLevel, PrincipalKind, Role, Tool};

use super::subjects::{Place, Who, actor, outside_bot, person};
use crate::{
    Action, Actor, ArtifactFacts, Gate, HeldGrant, Owned, ProposalFacts, Question, Resource,
    ThreadFacts,
};

/// Whether a thing is open, or private with no grant or with one.
const PRIVACY: [(bool, Option<GrantLevel>); 4] = [
    (false, None),
    (true, None),
    (true, Some(GrantLevel::Viewer)),
    (true, Some(GrantLevel::Editor)),
];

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
        actor(Who::System, PrincipalKind::System, None),
    ];
    let people = Role::ALL.iter().map(|role| person(Who::Other, *role));
    people.chain(others).map(Resource::Member).collect()
}

fn threads() -> Vec<Resource> {
    let places = [Place::Home, Place::UnderHome, Place::Listed, Place::Elsewhere];
    let made = places.map(|place| (place, Who::Other)).into_iter();
    let thread = |(place, creator): (Place, Who), (private, level)| {
        Resource::Thread(ThreadFacts {
            id: place.into(),
            ancestors: (place == Place::UnderHome)
                .then(|| Place::Home.into())
                .into_iter()
                .collect(),
            title: format!("{place:?}"),
            private,
            creator: creator.into(),
            grant: held(level),
        })
    };
    let made = made.chain([(Place::Elsewhere, Who::Me)]);
    made.flat_map(|made| PRIVACY.map(|privacy| thread(made, privacy))).collect()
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
    let common = [vec![Resource::Workspace], members(me), threads()].concat();
    let mut targets = Vec::new();
    for &action in Action::ALL {
        let resources = common.iter().cloned().chain(artifacts(action));
        targets.extend(resources.filter(|one| gate.applies(action, one)).map(|one| (action, one)));
    }
    targets
}

/// The ways in which operations put an action to the gate.
pub fn forms(action: Action, resource: &Resource) -> Vec<Question<'_>> {
    let plain = Question::new(action, resource);
    let owned = |kind, owners: &[Who]| -> Vec<_> {
        let of = |who: &Who| Question { owned: Some((kind, (*who).into())), ..plain };
        owners.iter().map(of).collect()
    };
    let is_home = resource.id() == Some(byline_types::id::ThreadId::from(Place::Home).into());
    let more = match action {
        Action::Invite | Action::ChangeRole => {
            Role::ALL.iter().map(|role| Question { role: Some(*role), ..plain }).collect()
        }
        Action::IssueKey | Action::Share => vec![Question { widens: true, ..plain }],
        Action::CallTool => [Tool::Search, Tool::RunCommand]
            .map(|tool| Question { tool: Some(tool), ..plain })
            .into(),
        Action::StartRun | Action::SendHttp => {
            ["named", "unnamed"].map(|name| Question { named: Some(name), ..plain }).into()
        }
        Action::RespondToApproval => vec![Question { approver: true, ..plain }],
        Action::KeepSecret => owned(Owned::Secret, &[Who::Me, Who::Other]),
        Action::ReadUsage => owned(Owned::Budget, &[Who::Me, Who::Other]),
        Action::PostMessage if is_home => [Owned::Request, Owned::Attachment]
            .map(|kind| owned(kind, &[Who::Me, Who::HostedBot, Who::Other]))
            .concat(),
        _ => Vec::new(),
    };
    [vec![plain], more].concat()
}
