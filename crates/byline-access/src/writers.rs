//! Which permits may write what. Each table declares its own in the store, and entries' are here.

use byline_types::entry::{EntryKind, Tier};

use crate::action::WriteAction;

/// The actions and the cascades whose permits may write something.
#[derive(Clone, Copy, Debug)]
pub struct Writers {
    pub actions: &'static [WriteAction],
    pub cascades: &'static [Cascade],
}

/// `writers![actions; cascades]`.
#[macro_export]
macro_rules! writers {
    ($($action:ident),* $(; $($cascade:ident),+)?) => {
        $crate::Writers {
            actions: &[$($crate::WriteAction::$action),*],
            cascades: &[$($($crate::Cascade::$cascade),+)?],
        }
    };
}

/// Why a write goes beyond what the gate was asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cascade {
    /// An invite is used up, and its holder becomes a member.
    InviteAccepted,
    /// All that was theirs ends or, if they are only suspended, their work under way does.
    MemberRemoved,
    /// What they can no longer do passes to others, and the invites that they can no longer make end.
    MemberDemoted,
    /// Something private that has lost its last editor gets another.
    EditorLeft,
    /// The keys, invites and runs that it made end.
    KeyRevoked,
    /// Its keys and grants end.
    BotTransferred,
    /// It gets its first grants.
    PrivateThingCreated,
    /// Its copies go too, wherever they are stored.
    Redacted,
    /// It gets a thread.
    RunStarted,
    /// A message gets its side thread, or what follows from a message's words follows its new ones.
    MessageChanged,
    /// An outside bot's turn is settled or extended.
    RequestAnswered,
    /// The commands and the call that it was waiting for stop.
    TurnSettled,
    /// What it was waiting for stops.
    RuleRunCancelled,
    /// The turn or the rule's run that was waiting goes on.
    WaitEnded,
    /// Its text, or a place that it sends to, is another. Its grants on private things are suspended.
    RuleRewritten,
    /// A thread has more readers, or an environment or a tool is another, so "always" ends there, and
    /// so do the turns that may hold what a new reader may not know.
    TermsChanged,
    /// Its bots lose it, and everyone's tokens for it go.
    ConnectorRemoved,
    /// A write's outcome is kept under its idempotency key.
    OutcomeKept,
}

impl Cascade {
    /// The permits that can start it. `None` if any can.
    pub(crate) fn follows(self) -> Option<Writers> {
        Some(match self {
            Self::InviteAccepted => writers![SignIn],
            Self::MemberRemoved => {
                writers![RemoveMember, SuspendMember, ManageGroup, ManageRules, ConfigureRules; MemberRemoved]
            }
            Self::MemberDemoted => writers![ChangeRole],
            Self::EditorLeft => {
                writers![Share, GiveUpGrant, ManageGroup; MemberRemoved, MemberDemoted, BotTransferred]
            }
            Self::KeyRevoked => writers![RevokeKey, ResetPassword; MemberRemoved, BotTransferred],
            Self::BotTransferred => writers![TransferBot],
            Self::PrivateThingCreated => writers![CreateThread, CreateArtifact, RespondToProposal],
            Self::Redacted => writers![Redact, DeleteMessage, SweepCopies],
            Self::MessageChanged => writers![PostMessage, EditMessage; Redacted],
            Self::RunStarted => writers![StartRun],
            Self::RequestAnswered => writers![PostMessage],
            Self::TurnSettled => {
                writers![StopTurn, ScheduleTurns; MemberRemoved, KeyRevoked, RuleRunCancelled, TermsChanged]
            }
            Self::RuleRunCancelled => writers![ManageRules, ConfigureRules],
            Self::WaitEnded => writers![
                StopTurn, ScheduleTurns, HandOver, RespondToApproval, RespondToCall;
                MemberRemoved, KeyRevoked, RuleRunCancelled, RequestAnswered, TermsChanged
            ],
            Self::RuleRewritten => {
                writers![
                    ManageRules,
                    ConfigureRules,
                    ManageDestinations,
                    ManageEnvironments,
                    ManageConnectors
                ]
            }
            Self::TermsChanged => writers![
                Share,
                TakeOver,
                ManageGroup,
                ManageEnvironments,
                ManageConnectors,
                TendConnectors
            ],
            Self::ConnectorRemoved => writers![ManageConnectors],
            Self::OutcomeKept => return None,
        })
    }
}

impl Writers {
    /// Who may append an entry. A new kind does not compile until it is here.
    pub fn of_entry(kind: EntryKind, tier: Tier) -> Self {
        use EntryKind::*;
        match kind {
            Chat if tier == Tier::RuntimeFact => writers![HandOver],
            // Byline's own chats are notices that some work cannot go on.
            Chat => writers![PostMessage, ScheduleTurns, FireRules, RunSandboxes, ReconcileRuns],
            Erased => writers![],
            Assistant | ToolCall | ToolResult | Output | Permission | Steered | StatusChanged
            | Heartbeat | CodingSessionStarted | RunFailed | Unknown => writers![Record],

            WorkspaceCreated => writers![FoundWorkspace],
            WorkspaceRestored => writers![RestoreBackup],
            KeyRotated | SecretsForgotten => writers![RotateKey],
            MemberJoined => writers![
                FoundWorkspace, CreateBot, CreateHostedBot, ManageRules, ConfigureRules;
                InviteAccepted
            ],
            RoleChanged => writers![ChangeRole],
            MemberRemoved => writers![; MemberRemoved],
            MemberSuspended | MemberReactivated => writers![SuspendMember],
            ProfileChanged => writers![ChangeProfile],
            GroupChanged => writers![CreateGroup, ManageGroup, TakeOver; MemberRemoved],
            GroupRemoved => writers![ManageGroup],
            GroupTakenOver => writers![TakeOver],
            PasswordChanged => writers![ChangePassword, ResetPassword],
            IdentityChanged => writers![LinkIdentity, ResetPassword; MemberRemoved],
            InviteCreated => writers![Invite],
            InviteRevoked => writers![
             Invite, FoundWorkspace, ResetPassword;
             MemberRemoved, MemberDemoted, KeyRevoked
            ],
            SessionStarted => writers![SignIn],
            SessionEnded => writers![SignOut, ChangePassword, ResetPassword],
            KeyCreated => writers![IssueKey],
            KeyRevoked => {
                writers![RevokeKey, ResetPassword; KeyRevoked, MemberRemoved, BotTransferred]
            }
            Granted => writers![Share, TakeOver; PrivateThingCreated, EditorLeft],
            GrantRevoked => writers![Share, GiveUpGrant; MemberRemoved, BotTransferred],
            GrantSuspended => writers![; RuleRewritten],
            TakenOver => writers![TakeOver],
            GuardrailAdded => writers![AddGuardrail],
            GuardrailRemoved => writers![RemoveGuardrail],

            ThreadCreated => writers![CreateThread],
            ThreadChanged | ThreadArchived => writers![ManageThread],
            SideThreadStarted => writers![PostMessage],
            MessageEdited => writers![EditMessage],
            ReactionAdded | ReactionRemoved => writers![React],
            ThreadResolved | ThreadReopened => writers![ResolveThread],
            AttachmentAdded => writers![PostMessage],

            KindDefined | KindRemoved => writers![ManageKinds],
            ArtifactCreated => writers![CreateArtifact, RespondToProposal],
            ArtifactEdited => writers![EditArtifact, RespondToProposal],
            ArtifactChanged => writers![ManageArtifact; MemberRemoved],
            ArtifactArchived => writers![ArchiveArtifact],
            ProposalOpened => writers![ProposeChange],
            ProposalReleased => writers![ReleaseProposal],
            ProposalClosed => writers![RespondToProposal, WithdrawProposal; MemberRemoved],
            FeedbackGiven | FeedbackWithdrawn => writers![GiveFeedback],

            BotChanged => writers![CreateBot, CreateHostedBot, ManageBot],
            ConnectorSaved | ConnectorRemoved => writers![ManageConnectors],
            ConnectorToolsChanged => writers![ManageConnectors, TendConnectors],
            ConnectionChanged => writers![ConnectAccount, TendConnectors; MemberRemoved],
            BotTransferred => writers![TransferBot],
            ModelSaved | ModelTested | ModelRemoved => writers![ManageModels],
            BudgetSaved | BudgetRemoved => writers![ManageBudgets],
            SecretSaved => writers![KeepSecret, ManageSharedSecrets],
            SecretRemoved => writers![KeepSecret, ManageSharedSecrets; MemberRemoved],
            SecretApproved => writers![KeepSecret],
            EnvironmentSaved | EnvironmentRemoved => writers![ManageEnvironments],
            TurnQueued | DispatchStarted => writers![ScheduleTurns],
            DispatchCompleted | DispatchSkipped | DispatchFailed => {
                writers![ScheduleTurns; RequestAnswered]
            }
            DispatchStopped => {
                writers![StopTurn, ScheduleTurns; MemberRemoved, KeyRevoked, RuleRunCancelled, TermsChanged]
            }
            CallWaiting | AccountNeeded => writers![Record],
            CallUnknown => writers![Record; TurnSettled],
            CallClosed => writers![RespondToCall, ScheduleTurns; TurnSettled],
            AlwaysEnded => writers![RespondToCall; TermsChanged],
            ChildStarted => writers![StartRun, AppendFact],
            ChildFinished => writers![HandOver],
            RunCancelled => writers![
                StopRun, RunSandboxes, ReconcileRuns;
                KeyRevoked, MemberRemoved, TurnSettled, RuleRunCancelled
            ],
            RunPatched => writers![RunSandboxes],
            RunTimedOut => writers![ReconcileRuns],
            WorkSetAside => {
                writers![FanOut, ScheduleTurns, FireRules, StepRules, RunSandboxes, ReconcileRuns]
            }

            RuleInstalled => writers![ManageRules, ConfigureRules],
            RuleChanged | WebhookSecretSet | RuleRunResumed => writers![ManageRules],
            RuleFired => writers![Fire, RunRule],
            RuleFinished => writers![StepRules, ManageRules, ConfigureRules],
            HttpSent => writers![SendHttp],
            ToolCalled => writers![UseConnector],
            RuleBound => writers![StepRules, ManageRules, ConfigureRules],
            ApprovalAmended | ApprovalGiven => writers![RespondToApproval],
            ApprovalRequested => writers![PostMessage],
            ApprovalClosed => writers![RespondToApproval, StepRules; RuleRunCancelled],
            DestinationSaved | DestinationRemoved => writers![ManageDestinations],

            ForwardingChanged => writers![ForwardInbox; MemberRemoved],
            PrivateWordsSet | PushDeviceChanged => writers![ForwardInbox],
            ForwardingHostsSet => writers![AllowForwarding],
            Redacted | ArtifactRedacted => writers![Redact; Redacted],
        }
    }
}
