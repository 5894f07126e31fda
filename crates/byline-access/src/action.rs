//! The actions that the policies name, and the narrower types that permits are made for.

use byline_types::api::Right;
use byline_types::entry::{Tier, ViaKind};
use byline_types::string_enum;

macro_rules! actions {
    (
        reads { $($(#[$read_meta:meta])* $read:ident = $read_word:literal,)+ }
        writes { $($(#[$write_meta:meta])* $write:ident = $write_word:literal,)+ }
        duties { $($(#[$duty_meta:meta])* $duty:ident,)+ }
    ) => {
        string_enum! {
            /// Something that a caller may or may not do, as policies and the audit view name it.
            pub enum Action {
                $($(#[$read_meta])* $read = $read_word,)+
                $($(#[$write_meta])* $write = $write_word,)+
                /// Byline's own work, and the operator's tools.
                Operate = "operate",
            }
        }

        /// An action whose permit writes nothing.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum ReadAction {
            $($(#[$read_meta])* $read,)+
            /// Byline's looking for work to do. To the policies it is `operate`.
            FindWork,
        }

        /// An action whose permit writes the rows and entries that name it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum WriteAction {
            $($(#[$write_meta])* $write,)+
            $($(#[$duty_meta])* $duty,)+
        }

        impl From<ReadAction> for Action {
            fn from(action: ReadAction) -> Self {
                match action {
                    $(ReadAction::$read => Self::$read,)+
                    ReadAction::FindWork => Self::Operate,
                }
            }
        }

        impl From<WriteAction> for Action {
            fn from(action: WriteAction) -> Self {
                match action {
                    $(WriteAction::$write => Self::$write,)+
                    $(WriteAction::$duty)|+ => Self::Operate,
                }
            }
        }

        #[cfg(test)]
        pub(crate) const READS: &[Action] = &[$(Action::$read),+];
    };
}

actions! {
    reads {
        Enter = "enter",
        ListMembers = "list_members",
        ReadUsage = "read_usage",
        ReadAudit = "read_audit",
        ListGuardrails = "list_guardrails",
        /// Asking what others may do.
        Explain = "explain",
        ListModels = "list_models",
        ListSecrets = "list_secrets",
        CallTool = "call_tool",
        ListRules = "list_rules",
        /// Reading a rule's runs, and previewing one.
        InspectRules = "inspect_rules",
        ListEnvironments = "list_environments",
        ListConnectors = "list_connectors",
        /// One's own inbox, and marks on threads.
        ReadInbox = "read_inbox",
        ListKeys = "list_keys",
        ReadToolCalls = "read_tool_calls",
        /// What was done for a member.
        ReadActivity = "read_activity",
        Open = "open",
        /// A hosted bot's being asked in a thread.
        Hear = "hear",
        ReadArtifacts = "read_artifacts",
    }

    writes {
        SignIn = "sign_in",
        SignOut = "sign_out",
        ChangePassword = "change_password",
        CreateThread = "create_thread",
        CreateBot = "create_bot",
        CreateGroup = "create_group",
        Invite = "invite",
        ManageKinds = "manage_kinds",
        AddGuardrail = "add_guardrail",
        RemoveGuardrail = "remove_guardrail",
        CreateHostedBot = "create_hosted_bot",
        ManageModels = "manage_models",
        ManageBudgets = "manage_budgets",
        KeepSecret = "keep_secret",
        ManageSharedSecrets = "manage_shared_secrets",
        ManageRules = "manage_rules",
        RunRule = "run_rule",
        /// A rule's starting a run of its own.
        Fire = "fire",
        SendHttp = "send_http",
        ManageDestinations = "manage_destinations",
        ManageEnvironments = "manage_environments",
        ManageConnectors = "manage_connectors",
        /// Disconnecting too.
        ConnectAccount = "connect_account",
        KeepInbox = "keep_inbox",
        ForwardInbox = "forward_inbox",
        AllowForwarding = "allow_forwarding",
        LinkIdentity = "link_identity",
        IssueKey = "issue_key",
        RevokeKey = "revoke_key",
        ChangeRole = "change_role",
        RemoveMember = "remove_member",
        /// Reactivating too.
        SuspendMember = "suspend_member",
        ChangeProfile = "change_profile",
        ManageGroup = "manage_group",
        ManageBot = "manage_bot",
        TransferBot = "transfer_bot",
        PostMessage = "post_message",
        EditMessage = "edit_message",
        DeleteMessage = "delete_message",
        React = "react",
        Record = "record",
        AppendFact = "append_fact",
        HandOver = "hand_over",
        StartRun = "start_run",
        UseConnector = "use_connector",
        StopRun = "stop_run",
        StopTurn = "stop_turn",
        ManageThread = "manage_thread",
        ResolveThread = "resolve_thread",
        RespondToApproval = "respond_to_approval",
        RespondToCall = "respond_to_call",
        /// Taking a bot's answer out of its thread.
        ShareAnswer = "share_answer",
        CreateArtifact = "create_artifact",
        EditArtifact = "edit_artifact",
        ArchiveArtifact = "archive_artifact",
        ManageArtifact = "manage_artifact",
        ProposeChange = "propose_change",
        RespondToProposal = "respond_to_proposal",
        WithdrawProposal = "withdraw_proposal",
        ReleaseProposal = "release_proposal",
        GiveFeedback = "give_feedback",
        Redact = "redact",
        Share = "share",
        GiveUpGrant = "give_up_grant",
        TakeOver = "take_over",
    }

    // The policies see each of these as `operate`, and each has a permit that writes only its own rows.
    duties {
        FoundWorkspace,
        ResetPassword,
        RotateKey,
        RestoreBackup,
        ConfigureRules,
        Prune,
        IndexSearch,
        /// Erasing the copies of deleted messages.
        SweepCopies,
        /// Moving the director's cursor.
        FanOut,
        FillInboxes,
        SendForwards,
        /// Making, starting and settling turns.
        ScheduleTurns,
        MeterUsage,
        /// Noting what has changed in connectors' tools, and renewing people's tokens.
        TendConnectors,
        RunSandboxes,
        ReconcileRuns,
        FireRules,
        StepRules,
    }
}

impl WriteAction {
    /// What it takes to append a payload of this tier.
    pub fn to_append(tier: Tier) -> Self {
        match tier {
            Tier::Conversation => Self::PostMessage,
            Tier::RunTranscript => Self::Record,
            Tier::RuntimeFact => Self::AppendFact,
        }
    }
}

impl Action {
    /// The tier that this action appends, which a refusal names.
    pub fn tier(self) -> Option<Tier> {
        Tier::ALL.iter().copied().find(|tier| self == WriteAction::to_append(*tier).into())
    }

    /// The part of a rule's grant that this action comes under, if a rule can hold it.
    pub(crate) fn right(self, via: ViaKind) -> Option<Right> {
        match self {
            Self::ListMembers => Some(Right::Open),
            Self::WithdrawProposal => Some(Right::ProposeChange),
            Self::Record if via == ViaKind::Run => Some(Right::StartRun),
            _ => self.as_str().parse().ok(),
        }
    }

    /// Who may do this, for a caller whom no policy permits it.
    pub(crate) fn needs(self) -> &'static str {
        use Action::*;
        match self {
            Enter | ListMembers | ReadUsage | Open | ReadArtifacts | GiveUpGrant | ListSecrets
            | CallTool => "membership",
            SignIn | SignOut | ChangePassword | LinkIdentity => "a person's sign-in cookie",
            ReadInbox | KeepInbox | ForwardInbox | ListConnectors | ConnectAccount => {
                "a person's own cookie or key"
            }
            AllowForwarding | ManageConnectors => "the admin role",
            ResolveThread | React | EditMessage | UseConnector => "the member role",
            DeleteMessage => "whoever wrote the message, or whoever a bot wrote it for",
            ChangeProfile => "the person themselves or, for a bot, its keeper or an admin",
            ManageGroup => "one of the group's managers",
            CreateThread | PostMessage | Record | StartRun | StopRun | Share | CreateArtifact
            | EditArtifact | ArchiveArtifact | ProposeChange | RespondToProposal | GiveFeedback
            | StopTurn | KeepSecret => "the member role",
            ListRules | RunRule | ListEnvironments => {
                "the member role, and one's own cookie or key"
            }
            InspectRules | ManageRules | ManageDestinations | ManageEnvironments => {
                "the admin role"
            }
            Fire | SendHttp => "a rule",
            RespondToApproval => "a person whom the approval names, by name or by role",
            RespondToCall => {
                "whoever asked the bot: for an outside bot its keeper, and for a rule an admin"
            }
            CreateBot | CreateGroup | ReleaseProposal | ShareAnswer => {
                "a person with the member role"
            }
            ManageThread | ManageArtifact => "the person who created it, or an admin",
            WithdrawProposal => "whoever wrote the proposal, or whoever it was written for",
            IssueKey => "the person who is to hold the key, or an outside bot's keeper",
            ManageBot => "the bot's keeper or an admin",
            ListKeys | RevokeKey | RemoveMember | SuspendMember | ChangeRole => {
                "the admin role, and the owner role if it concerns an admin or an owner"
            }
            Invite | ReadAudit | TransferBot | ManageKinds | Redact | Explain | ListGuardrails
            | CreateHostedBot | ListModels | ManageSharedSecrets => "the admin role",
            ReadActivity => "whoever it was done for, or an outside bot's keeper",
            ReadToolCalls => "whoever the turn acted for",
            ManageModels | ManageBudgets | TakeOver | AddGuardrail | RemoveGuardrail => {
                "the owner role"
            }
            Hear => "a hosted bot",
            HandOver => "the run's handover token",
            AppendFact | Operate => "Byline itself",
        }
    }
}
