//! What the manual promises about who may do what, a sentence at a time and with no use of Cedar.
//!
//! A case is allowed if some sentence of [`MAY`] and none of [`NEVER`] holds of it.

use byline_core::authority::Reach;
use byline_types::WritePolicy;
use byline_types::api::PrincipalKind::{Bot, Group, Person, Rule, System};
use byline_types::api::Role::{Admin, Member, Owner, Viewer};
use byline_types::api::{GrantLevel, Tool, ToolPolicy};

use super::case::{Case, me};
use super::subjects::{Came, Place};
use crate::Action::{self, *};
use crate::Owned;
use crate::action::READS;

pub type Sentence = (&'static str, fn(&Case) -> bool);

const CHANGES: &[Action] = &[CreateArtifact, EditArtifact, ArchiveArtifact];
const RUNS_AND_TURNS: &[Came] = &[Came::Run, Came::BotsRun, Came::Turn];

/// All that a run or a turn may ever write.
#[rustfmt::skip]
const WORK: &[Action] = &[
    PostMessage, Record, StartRun, StopRun, StopTurn, CreateThread, ResolveThread, CreateArtifact,
    EditArtifact, ArchiveArtifact, ProposeChange, WithdrawProposal, GiveFeedback, UseConnector,
];

#[rustfmt::skip]
pub const MAY: &[Sentence] = &[
    ("a viewer reads, gives a grant up, and deletes their messages", |c| {
        c.holds(Viewer) && c.does(&[
            Enter, ListMembers, ReadUsage, Open, ReadArtifacts, ListSecrets, CallTool, GiveUpGrant,
            DeleteMessage,
        ])
    }),
    ("a member posts, edits, proposes, responds, starts runs and keeps secrets", |c| {
        c.holds(Member) && c.does(&[
            PostMessage, Record, CreateThread, ResolveThread, StartRun, StopRun, StopTurn, Share,
            CreateArtifact, EditArtifact, ArchiveArtifact, ProposeChange, RespondToProposal,
            GiveFeedback, KeepSecret, ListEnvironments, ReleaseProposal, ShareAnswer, EditMessage,
            React, UseConnector,
        ])
    }),
    ("a person who is a member makes outside bots and groups", |c| {
        c.holds(Member) && c.is(Person) && c.does(&[CreateBot, CreateGroup])
    }),
    ("a group's managers change it", |c| {
        c.holds(Member) && c.does(&[ManageGroup]) && c.question.approver
    }),
    ("a profile is its member's to set and, if that is a bot, its keeper's and the admins'", |c| {
        c.holds(Viewer) && c.does(&[ChangeProfile]) && c.member().is_some_and(|one| {
            one.id == me() || one.keeper == Some(me()) || (one.kind == Bot && c.holds(Admin))
        })
    }),
    ("a member reads rules and runs them by hand", |c| {
        c.holds(Member) && c.with_own_credential() && c.does(&[ListRules, RunRule])
    }),
    ("a thing's settings are for its creator, its editors if it is private, and admins", |c| {
        c.holds(Member)
            && c.written_by(Person)
            && c.does(&[ManageThread, ManageArtifact])
            && (c.made_it() || c.is_private() || c.holds(Admin))
    }),
    ("an admin invites, manages the workspace's set-up, redacts and audits", |c| {
        c.holds(Admin) && c.does(&[
            Invite, CreateHostedBot, ManageBot, TransferBot, ManageRules, InspectRules, ManageKinds,
            ManageEnvironments, ManageDestinations, ManageSharedSecrets, AllowForwarding, Redact,
            ReadAudit, Explain, ListGuardrails, ListModels, ManageConnectors,
        ])
    }),
    ("an admin manages viewers and members, and an owner everyone", |c| {
        let is_below = c.member().is_some_and(|member| member.role < Some(Admin));
        c.does(&[ChangeRole, RemoveMember, SuspendMember, ListKeys, RevokeKey])
            && (c.holds(Owner) || (c.holds(Admin) && is_below))
    }),
    ("an owner manages models, budgets and guardrails, and takes over", |c| {
        c.holds(Owner)
            && c.does(&[ManageModels, ManageBudgets, AddGuardrail, RemoveGuardrail, TakeOver])
    }),
    ("a person looks after their account with their cookie", |c| {
        c.came(&[Came::Cookie]) && c.does(&[SignIn, SignOut, ChangePassword, LinkIdentity])
    }),
    ("a person keeps their own inbox", |c| {
        c.in_person() && c.does(&[ReadInbox, KeepInbox, ForwardInbox])
    }),
    ("a person sees the connectors, and connects their own account", |c| {
        c.holds(Viewer) && c.in_person() && c.does(&[ListConnectors, ConnectAccount])
    }),
    ("a person gets keys for themselves, and for no other person", |c| {
        c.is(Person) && c.does(&[IssueKey]) && c.member().is_some_and(|member| member.id == me())
    }),
    ("anyone sees and revokes their own keys, sees what was done for them, and leaves", |c| {
        c.holds(Viewer)
            && c.does(&[ListKeys, RevokeKey, ReadToolCalls, ReadActivity, RemoveMember])
            && c.member().is_some_and(|member| member.id == me())
    }),
    ("an outside bot's keeper manages it, and alone issues its keys", |c| {
        c.holds(Viewer)
            && c.does(&[IssueKey, ListKeys, RevokeKey, ManageBot, ReadActivity, RemoveMember])
            && c.member().is_some_and(|bot| bot.keeper == Some(me()))
    }),
    ("admins see the tool calls made for a rule", |c| {
        c.holds(Admin) && c.does(&[ReadToolCalls]) && c.member().is_some_and(|one| one.kind == Rule)
    }),
    ("a proposal is withdrawn by whoever wrote it, or whoever it was written for", |c| {
        c.holds(Viewer) && c.does(&[WithdrawProposal]) && c.proposal().is_some_and(|proposal| {
            proposal.asker == me() && [me(), proposal.author].contains(&c.author())
        })
    }),
    ("an approval or a call is decided in person, by someone whom it names", |c| {
        c.holds(Member)
            && c.in_person()
            && c.does(&[RespondToApproval, RespondToCall])
            && c.question.approver
    }),
    ("a hosted bot can be asked", |c| {
        c.is(Bot) && c.caller.me.keeper.is_none() && c.does(&[Hear])
    }),
    ("a handover token reports its run's end", |c| {
        c.came(&[Came::Handover]) && c.does(&[HandOver])
    }),
    ("Byline itself keeps the workspace running", |c| c.came(&[Came::System])),

    ("a rule always fires, reads, proposes and posts", |c| {
        c.is(Rule) && c.does(&[
            Enter, Fire, CallTool, Open, ListMembers, ReadArtifacts, ProposeChange, PostMessage,
        ])
    }),
    ("a rule replaces its own proposals", |c| {
        c.is(Rule) && c.does(&[WithdrawProposal]) && c.proposal().is_some_and(|p| p.asker == me())
    }),
    ("a rule changes the kinds that it names in `direct`", |c| {
        c.does(&[CreateArtifact, EditArtifact])
            && c.allowlist(|allow| c.artifact().is_some_and(|one| allow.direct.contains(&one.kind)))
    }),
    ("a rule with `create_threads` creates threads", |c| {
        c.does(&[CreateThread]) && c.allowlist(|allow| allow.create_threads)
    }),
    ("a rule with `turns` has turns act for it", |c| {
        c.does(&[Record]) && c.allowlist(|allow| allow.turns)
    }),
    ("a rule starts runs in the environments that it names", |c| {
        c.does(&[StartRun]) && c.allowlist(|allow| c.names_one_of(&allow.environments))
    }),
    ("such a run keeps its transcript", |c| {
        c.does(&[Record])
            && c.came(&[Came::Run, Came::BotsRun])
            && c.allowlist(|allow| !allow.environments.is_empty())
    }),
    ("a rule uses the connectors that it names", |c| {
        let connector = c.question.outside_tool.and_then(|tool| tool.full_name.split("__").next());
        c.does(&[UseConnector])
            && c.allowlist(|allow| allow.connectors.iter().any(|one| Some(&**one) == connector))
    }),
    ("a rule sends to the destinations that it names", |c| {
        c.does(&[SendHttp]) && c.allowlist(|allow| c.names_one_of(&allow.destinations))
    }),
];

/// A `forbid` must refuse each of these, so that no `permit` added later can allow it.
#[rustfmt::skip]
pub const NEVER: &[Sentence] = &[
    ("what is private is open only to its grantees, whatever the role", |c| {
        c.is_private()
            && c.grant().is_none()
            && !c.came(&[Came::System, Came::Handover])
            && !c.does(&[TakeOver])
            && !(c.does(&[Hear]) && c.question.mentioned)
    }),
    ("a viewer's grant only reads", |c| {
        c.grant() == Some(GrantLevel::Viewer)
            && !c.came(&[Came::Handover])
            && !c.does(READS)
            && !c.does(&[GiveUpGrant, TakeOver, RespondToCall, DeleteMessage])
    }),
    ("nobody is added to a direct thread, and none of its members leaves", |c| {
        c.thread().is_some_and(|thread| {
            (c.does(&[Share]) && !thread.members.is_empty())
                || (c.does(&[GiveUpGrant]) && thread.members.contains(&me()) && !c.is_application())
        })
    }),
    ("the system agent gets no key, and is not changed or removed", |c| {
        c.member().is_some_and(|member| member.kind == System)
    }),
    ("a rule gets no key or role, and is not removed as a member", |c| {
        c.member().is_some_and(|member| member.kind == Rule) && !c.does(&[ReadToolCalls])
    }),
    ("a group is managed or taken over and nothing else, and no member is", |c| {
        c.member().is_some_and(|one| (one.kind == Group) != c.does(&[ManageGroup, TakeOver]))
    }),
    ("nothing is added to an archived channel, but by Byline", |c| {
        c.thread().is_some_and(|thread| thread.archived)
            && c.does(&[PostMessage, EditMessage, React, StartRun, UseConnector])
            && !c.is(System)
    }),
    ("only an owner makes admins and owners", |c| {
        c.question.role >= Some(Admin) && !c.holds(Owner) && !c.is(System)
    }),
    ("nobody gives more than they hold", |c| c.question.widens),
    ("runtime facts are Byline's alone", |c| c.does(&[AppendFact]) && !c.is(System)),

    ("a read-only key, and all that it sets off, only reads", |c| {
        c.caller.authority.read_only && !c.does(READS)
    }),
    ("a scope holds its threads and their children, and a run's token one thread", |c| {
        c.thread().is_some() && match c.reach() {
            Reach::Workspace => false,
            Reach::Threads(_) => !c.is_in(&[Place::Home, Place::UnderHome]),
            Reach::Run(_) => !c.is_in(&[Place::Home]),
        }
    }),
    ("beyond its threads, a scoped key only lists members and makes keys", |c| {
        let is_excepted = c.does(&[Enter, CallTool])
            || (c.came(&[Came::Key]) && c.does(&[ListMembers, IssueKey]));
        c.reach() != Reach::Workspace && c.thread().is_none() && !is_excepted
    }),
    ("a scoped key takes nothing over", |c| c.reach() != Reach::Workspace && c.does(&[TakeOver])),
    ("a handover token is good for the handover alone", |c| {
        c.came(&[Came::Handover]) && !c.does(&[HandOver])
    }),
    ("a local run's token never claims a hosted bot, a rule or the system", |c| {
        let is_outside_bot = c.author() == me() && c.caller.me.keeper.is_some();
        c.does(&[StartRun]) && c.question.named.is_none() && !c.written_by(Person) && !is_outside_bot
    }),

    ("nothing that acts for someone invites, issues a key, changes a role or manages", |c| {
        c.came(RUNS_AND_TURNS) && !c.is(Rule) && !c.does(READS) && !c.does(WORK)
    }),
    ("a turn has only the tools that every bot before it had", |c| {
        c.caller.authority.tools.is_some() && c.question.tool == Some(Tool::RunCommand)
    }),
    ("a turn has only the connectors that every bot before it had", |c| {
        c.caller.authority.tools.is_some()
            && c.question.outside_tool.is_some_and(|tool| tool.full_name == "unnamed__tool")
    }),
    ("no key, cookie or run calls a connector's tool", |c| {
        c.does(&[UseConnector])
            && !c.came(&[Came::Turn, Came::Rule, Came::Instruction, Came::System])
    }),
    ("only a rule's own step calls a tool from no thread", |c| {
        c.does(&[UseConnector]) && c.thread().is_none() && !c.came(&[Came::Rule])
    }),
    ("only a person's turn uses a person's account", |c| {
        c.does(&[UseConnector])
            && c.question.outside_tool.is_some_and(|tool| tool.personal)
            && !c.is(Person)
    }),
    ("a tool that is denied is never called", |c| {
        c.does(&[UseConnector])
            && c.question.outside_tool.is_some_and(|tool| tool.policy == ToolPolicy::Deny)
    }),
    ("a tool that asks is called only once it is approved", |c| {
        c.question.outside_tool.is_some_and(|tool| tool.policy != ToolPolicy::Allow)
            && c.question.call.is_some_and(|call| !call.approved)
    }),
    ("the write policy `none` changes and proposes nothing", |c| {
        c.caller.authority.write_policy == WritePolicy::None
            && (c.does(CHANGES) || c.does(&[ProposeChange]))
    }),
    ("the write policy `propose` changes nothing directly", |c| {
        c.caller.authority.write_policy == WritePolicy::Propose && c.does(CHANGES)
    }),
    ("where proposals are required, only a person changes anything directly", |c| {
        c.does(CHANGES) && c.artifact().is_some_and(|one| one.proposals_only) && !c.written_by(Person)
    }),
    ("only a person, with their own cookie or key, responds to a proposal", |c| {
        c.does(&[RespondToProposal]) && !c.in_person()
    }),
    ("nobody responds to a proposal that they wrote", |c| {
        c.does(&[RespondToProposal]) && c.proposal().is_some_and(|one| one.author == me())
    }),
    ("where an artifact names reviewers, only they respond", |c| {
        c.does(&[RespondToProposal])
            && c.artifact().is_some_and(|one| one.reviewers.iter().any(|id| *id != me()))
    }),

    ("a turn reads only what its whole thread may read", |c| {
        c.came(&[Came::Turn]) && !c.question.overlap.is_some_and(|both| both.thread_may_read)
    }),
    ("a turn reads nothing that is for its asker or for admins alone", |c| {
        c.came(&[Came::Turn])
            && c.does(READS)
            && !c.does(&[Enter, CallTool, ListMembers, ListEnvironments, Open, ReadArtifacts])
    }),
    ("a turn writes only where nobody else reads", |c| {
        c.came(&[Came::Turn])
            && !c.does(READS)
            && !c.question.overlap.is_some_and(|both| both.only_thread_reads)
    }),
    ("only a person releases a proposal or shares an answer", |c| {
        c.does(&[ReleaseProposal, ShareAnswer]) && !c.in_person()
    }),
    ("a call leaves a private thread only once it is approved", |c| {
        c.is_private() && c.question.call.is_some_and(|call| call.leaves && !call.approved)
    }),
    ("a call shows others a personal secret only once it is approved", |c| {
        c.question.call.is_some_and(|call| call.shows_secret && !call.approved)
    }),
    ("a run starts further runs only in its own environment", |c| {
        let own = c.thread().and_then(|thread| thread.environment.as_deref());
        matches!(c.reach(), Reach::Run(_))
            && c.does(&[StartRun])
            && c.question.named.is_some_and(|named| Some(named) != own)
    }),

    ("a personal secret is its holder's", |c| {
        c.owner_of(Owned::Secret).is_some() && !c.owns(Owned::Secret)
    }),
    ("a budget is its principal's to read", |c| {
        c.owner_of(Owned::Budget).is_some() && !c.owns(Owned::Budget)
    }),
    ("a request is answered by its bot, with its key", |c| {
        c.owner_of(Owned::Request).is_some_and(|bot| bot != me() || !c.came(&[Came::Key, Came::Considered]))
    }),
    ("a message is edited only by its author", |c| {
        c.does(&[EditMessage]) && c.owner_of(Owned::Message).is_some_and(|one| one != c.author())
    }),
    ("a message is deleted only by whose it is", |c| {
        c.does(&[DeleteMessage]) && c.owner_of(Owned::Message).is_some_and(|one| one != c.author())
    }),
    ("feedback is taken back only by whoever gave it", |c| {
        c.owner_of(Owned::Feedback).is_some_and(|author| author != c.author())
    }),
    ("a message shows only its author's files", |c| {
        c.owner_of(Owned::Attachment).is_some_and(|author| author != c.author())
    }),

    ("a rule posts and starts work only in its `threads`", |c| {
        c.does(&[PostMessage, Record, StartRun, UseConnector])
            && c.thread().is_some()
            && c.allowlist(|allow| !c.is_among(&allow.threads))
    }),
    ("each of a rule's actions must pass its grant as well", |c| c.is_withheld()),
];
