//! The facts that operations write about themselves.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Handover;
use crate::api::{
    ApprovalStatus, Budget, GrantLevel, KeyScope, PrincipalKind, ProposalStatus, Rating, Right,
    Role, RunStatus, Tool, ToolPolicy, Trigger, TriggerKind, Version,
};
use crate::id::{
    ApprovalId, ArtifactId, AttachmentId, CredentialId, EntryId, InviteId, PrincipalId, ProposalId,
    RunId, ThreadId, TurnId,
};
use crate::{Timestamp, WritePolicy};

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

/// Declares [`Fact`], and [`EntryKind`] with a variant for each fact and each other kind.
macro_rules! entry_kinds {
    (
        others { $($(#[$meta:meta])* $other_word:literal => $other:ident,)+ }
        facts { $(
            $word:literal => $fact:ident
            $({ $($(#[$field_meta:meta])* $field:ident: $type:ty),* $(,)? })?
            $(($inner:ty))?,
        )+ }
    ) => {
        /// A `signal.*` payload that Byline composes. What it is about is the envelope's `resourceId`.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "type", rename_all_fields = "camelCase")]
        #[non_exhaustive]
        pub enum Fact {
            $(#[serde(rename = $word)] $fact $({ $($(#[$field_meta])* $field: $type),* })? $(($inner))?,)+
        }

        /// A payload's `type`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum EntryKind {
            $($(#[$meta])* $other,)+
            $($fact,)+
            /// One that Byline does not read, such as a `pi.*` that an agent named.
            Unknown,
        }

        impl EntryKind {
            pub fn of(word: &str) -> Self {
                match word {
                    $($other_word => Self::$other,)+
                    $($word => Self::$fact,)+
                    _ => Self::Unknown,
                }
            }

            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$other => $other_word,)+
                    $(Self::$fact => $word,)+
                    Self::Unknown => "unknown",
                }
            }

            /// The names of a fact's fields in JSON, where they are listed here.
            pub fn fields(self) -> Option<Vec<String>> {
                let names: &[&str] = match self {
                    $(Self::$fact => &[$($(stringify!($field)),*)?],)+
                    _ => &[],
                };
                (!names.is_empty()).then(|| names.iter().map(|name| camel_case(name)).collect())
            }
        }
    };
}

entry_kinds! {
    others {
        "chat" => Chat,
        /// What stands in the place of a redacted payload.
        "redacted" => Erased,
        "pi.assistant" => Assistant,
        "pi.tool_call" => ToolCall,
        "pi.tool_result" => ToolResult,
        "pi.output" => Output,
        "pi.permission" => Permission,
        /// A message has reached an agent that was at work.
        "pi.steered" => Steered,
        "signal.thread.status_changed" => StatusChanged,
        "signal.thread.pi_heartbeat" => Heartbeat,
        "signal.thread.coding_session_started" => CodingSessionStarted,
        "signal.thread.pi_failed" => RunFailed,
    }

    facts {
        "signal.workspace.created" => WorkspaceCreated { slug: String },
        "signal.workspace.restored" => WorkspaceRestored,

        "signal.member.joined" => MemberJoined {
            name: String,
            kind: PrincipalKind,
            role: Option<Role>,
            invite_id: Option<InviteId>,
        },
        "signal.member.role_changed" => RoleChanged { role: Role },
        "signal.member.removed" => MemberRemoved { transferred_to: Option<PrincipalId> },
        "signal.member.suspended" => MemberSuspended,
        "signal.member.reactivated" => MemberReactivated,
        "signal.member.profile_changed" => ProfileChanged { display_name: Option<String>, picture: Option<String> },
        "signal.group.changed" => GroupChanged { name: String, member_ids: Vec<PrincipalId>, manager_ids: Vec<PrincipalId> },
        "signal.group.removed" => GroupRemoved,
        "signal.member.password_changed" => PasswordChanged { by_operator: bool },
        "signal.member.identity_changed" => IdentityChanged { linked: bool },
        "signal.forwarding.changed" => ForwardingChanged { origin: Option<String> },
        "signal.forwarding.private_words_set" => PrivateWordsSet { forwarded: bool },
        "signal.forwarding.device_changed" => PushDeviceChanged { origin: String, added: bool },
        "signal.forwarding.hosts_set" => ForwardingHostsSet { hosts: Vec<String> },
        "signal.workspace.key_rotated" => KeyRotated,
        "signal.workspace.secrets_forgotten" => SecretsForgotten { count: usize },
        "signal.bot.transferred" => BotTransferred { keeper_id: PrincipalId },
        "signal.bot.changed" => BotChanged {
            write_policy: WritePolicy,
            trigger: Trigger,
            tools: Vec<Tool>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            connectors: Vec<String>,
            model: Option<String>,
        },

        "signal.invite.created" => InviteCreated {
            role: Role,
            expires_at: Timestamp,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            uses: Option<u32>,
        },
        "signal.invite.revoked" => InviteRevoked,
        "signal.session.started" => SessionStarted,
        "signal.session.ended" => SessionEnded,
        "signal.key.created" => KeyCreated {
            holder_id: PrincipalId,
            name: String,
            scope: KeyScope,
            expires_at: Option<Timestamp>,
        },
        "signal.key.revoked" => KeyRevoked { key_id: CredentialId },

        "signal.thread.created" => ThreadCreated {
            title: String,
            private: bool,
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            imported: bool,
        },
        "signal.thread.changed" => ThreadChanged {
            /// Empty for a side thread that goes by its message.
            title: String,
            suggest: bool,
            /// This and the next are there only if they changed.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            description: Option<String>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            is_default: Option<bool>,
        },
        "signal.thread.archived" => ThreadArchived { archived: bool },
        "signal.thread.side_started" => SideThreadStarted {
            child_thread_id: ThreadId,
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            imported: bool,
        },
        "signal.message.edited" => MessageEdited { text: String },
        "signal.reaction.added" => ReactionAdded { emoji: String },
        "signal.reaction.removed" => ReactionRemoved { emoji: String },
        "signal.thread.resolved" => ThreadResolved,
        "signal.thread.reopened" => ThreadReopened,
        "signal.attachment.added" => AttachmentAdded { attachment_id: AttachmentId, bytes: usize },
        "signal.thread.child_started" => ChildStarted { child_thread_id: ThreadId, run_id: RunId, title: String },
        "signal.thread.child_finished" => ChildFinished(Handover),
        "signal.run.cancelled" => RunCancelled { run_id: RunId, reason: String },
        "signal.run.patched" => RunPatched {
            run_id: RunId,
            bytes: usize,
            branch: Option<String>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pull_request: Option<String>,
        },
        "signal.environment.saved" => EnvironmentSaved { name: String, revision: i64 },
        "signal.environment.removed" => EnvironmentRemoved { name: String },
        "signal.secret.approved" => SecretApproved { name: String, environment: String, revision: i64 },
        "signal.work.set_aside" => WorkSetAside { worker: String, item: String },
        "signal.run.timed_out" => RunTimedOut { run_id: RunId, silent_seconds: u64 },

        "signal.access.granted" => Granted { principal_id: PrincipalId, level: GrantLevel, expires_at: Option<Timestamp> },
        "signal.access.revoked" => GrantRevoked { principal_id: PrincipalId },
        "signal.access.suspended" => GrantSuspended { principal_id: PrincipalId },
        "signal.access.taken_over" => TakenOver,
        "signal.access.group_taken_over" => GroupTakenOver { principal_id: PrincipalId },
        "signal.guardrail.added" => GuardrailAdded { name: String, policy: String },
        "signal.guardrail.removed" => GuardrailRemoved { name: String },
        "signal.entry.redacted" => Redacted {
            reason: Option<String>,
            /// For a message: whether it was imported, which its attribution no longer says.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            was_import: Option<bool>,
            /// For a fact: its type.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            was: Option<String>,
            /// Its author has deleted a message, or whoever it was written for has.
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            deleted: bool,
        },

        "signal.turn.queued" => TurnQueued(Dispatch),
        "signal.dispatch.started" => DispatchStarted(Dispatch),
        "signal.dispatch.completed" => DispatchCompleted(Dispatch),
        "signal.dispatch.skipped" => DispatchSkipped(Dispatch),
        "signal.dispatch.failed" => DispatchFailed(Dispatch),
        "signal.dispatch.stopped" => DispatchStopped(Dispatch),
        "signal.call.waiting" => CallWaiting {
            call_id: ApprovalId,
            tool: String,
            arguments: Value,
            reason: String,
            expires_at: Timestamp,
        },
        "signal.call.closed" => CallClosed { call_id: ApprovalId, status: ApprovalStatus, always: bool, comment: Option<String> },
        "signal.call.always_ended" => AlwaysEnded { call_id: ApprovalId, tool: String },

        "signal.call.unknown" => CallUnknown { turn_id: TurnId, call: i64, tool: String },
        "signal.call.needs_account" => AccountNeeded { connector: String, tool: String },
        "signal.connector.saved" => ConnectorSaved {
            name: String,
            origin: String,
            /// Those that were set, by tool.
            policies: BTreeMap<String, ToolPolicy>,
        },
        "signal.connector.tools_changed" => ConnectorToolsChanged {
            name: String,
            added: Vec<String>,
            changed: Vec<String>,
            removed: Vec<String>,
        },
        "signal.connector.removed" => ConnectorRemoved { name: String },
        "signal.connector.account_changed" => ConnectionChanged { name: String, person_id: PrincipalId, connected: bool },
        "signal.model.saved" => ModelSaved { name: String, model: String },
        "signal.model.tested" => ModelTested { name: String, ok: bool },
        "signal.model.removed" => ModelRemoved { name: String },
        "signal.secret.saved" => SecretSaved { name: String, shared: bool },
        "signal.secret.removed" => SecretRemoved { name: String, shared: bool },
        "signal.budget.saved" => BudgetSaved { budget: Budget },
        "signal.budget.removed" => BudgetRemoved,

        "signal.rule.installed" => RuleInstalled { name: String, version: i64, digest: String, actions: Vec<Right> },
        "signal.rule.changed" => RuleChanged { name: String, paused: bool, actions: Vec<Right> },
        "signal.rule.secret_set" => WebhookSecretSet { name: String },
        "signal.rule.fired" => RuleFired { name: String, trigger: TriggerKind },
        "signal.rule.resumed_run" => RuleRunResumed { name: String, skipped: bool },
        "signal.rule.finished" => RuleFinished { name: String, status: RunStatus },
        "signal.rule.http_sent" => HttpSent { destination: String },
        "signal.rule.tool_called" => ToolCalled { tool: String },
        "signal.rule.bound" => RuleBound { name: String },
        "signal.approval.requested" => ApprovalRequested {
            approval_id: ApprovalId,
            text: String,
            expires_at: Timestamp,
            #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
            texts: BTreeMap<String, String>,
        },
        "signal.approval.amended" => ApprovalAmended { approval_id: ApprovalId, texts: BTreeMap<String, String> },
        "signal.approval.given" => ApprovalGiven { approval_id: ApprovalId, comment: Option<String>, count: usize, quorum: usize },
        "signal.approval.closed" => ApprovalClosed { approval_id: ApprovalId, status: ApprovalStatus, comment: Option<String> },
        "signal.destination.saved" => DestinationSaved { name: String, origin: String },
        "signal.destination.removed" => DestinationRemoved { name: String },

        "signal.kind.defined" => KindDefined { name: String, proposals_only: bool },
        "signal.kind.removed" => KindRemoved { name: String },
        "signal.artifact.created" => ArtifactCreated {
            artifact_id: ArtifactId,
            kind: String,
            name: String,
            proposal_id: Option<ProposalId>,
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            imported: bool,
            /// Of its text, with a salt that is kept beside that.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            digest: Option<String>,
        },
        "signal.artifact.edited" => ArtifactEdited {
            artifact_id: ArtifactId,
            name: String,
            version: Version,
            proposal_id: Option<ProposalId>,
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            imported: bool,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            restored_from: Option<Version>,
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            reverts: Vec<Version>,
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            amended: bool,
            /// Of its text, with a salt that is kept beside that.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            digest: Option<String>,
        },
        "signal.artifact.redacted" => ArtifactRedacted {
            name: String,
            reason: Option<String>,
            /// The versions that were rewritten, each with its new digest.
            digests: Vec<(Version, String)>,
        },
        "signal.artifact.changed" => ArtifactChanged { name: String, reviewer_ids: Vec<PrincipalId> },
        "signal.artifact.archived" => ArtifactArchived { archived: bool },
        "signal.proposal.opened" => ProposalOpened { proposal_id: ProposalId, name: String },
        "signal.proposal.released" => ProposalReleased { proposal_id: ProposalId, name: String },
        "signal.proposal.closed" => ProposalClosed {
            proposal_id: ProposalId,
            name: String,
            status: ProposalStatus,
            /// It was withdrawn because its author was removed, and not by anyone's choice.
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            author_removed: bool,
        },
        "signal.feedback.given" => FeedbackGiven { version: Option<Version>, rating: Rating, comment: Option<String> },
        "signal.feedback.withdrawn" => FeedbackWithdrawn { version: Option<Version> },
    }
}

impl EntryKind {
    /// Whether its `text` is somebody's words in a conversation.
    pub fn is_message(self) -> bool {
        matches!(self, Self::Chat | Self::Assistant)
    }
}

/// What became of one bot's being asked by one entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dispatch {
    pub bot_id: PrincipalId,
    /// What asked for it.
    pub entry_id: EntryId,
    pub turn_id: TurnId,
    pub reason: String,
    /// Nobody asked the bot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ambient: bool,
}
