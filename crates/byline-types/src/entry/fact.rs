//! The facts that operations write about themselves.

use serde::{Deserialize, Serialize};

use super::Handover;
use crate::api::{
    ApprovalStatus, Budget, GrantLevel, KeyScope, PrincipalKind, ProposalStatus, Rating, Right,
    Role, RunStatus, Spark, Tool, Trigger, Version,
};
use crate::id::{
    ApprovalId, ArtifactId, AttachmentId, CredentialId, EntryId, InviteId, PrincipalId, ProposalId,
    RunId, ThreadId, TurnId,
};
use crate::{Timestamp, WritePolicy};

/// A `signal.*` payload that Byline composes. What it is about is the envelope's `resourceId`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all_fields = "camelCase")]
#[non_exhaustive]
pub enum Fact {
    #[serde(rename = "signal.workspace.created")]
    WorkspaceCreated { slug: String },

    #[serde(rename = "signal.member.joined")]
    MemberJoined {
        name: String,
        kind: PrincipalKind,
        role: Option<Role>,
        invite_id: Option<InviteId>,
    },
    #[serde(rename = "signal.member.role_changed")]
    RoleChanged { role: Role },
    #[serde(rename = "signal.member.removed")]
    MemberRemoved { transferred_to: Option<PrincipalId> },
    #[serde(rename = "signal.member.password_changed")]
    PasswordChanged { by_operator: bool },
    #[serde(rename = "signal.member.identity_changed")]
    IdentityChanged { linked: bool },
    #[serde(rename = "signal.forwarding.changed")]
    ForwardingChanged { origin: Option<String> },
    #[serde(rename = "signal.forwarding.hosts_set")]
    ForwardingHostsSet { hosts: Vec<String> },
    #[serde(rename = "signal.workspace.key_rotated")]
    KeyRotated,
    #[serde(rename = "signal.bot.transferred")]
    BotTransferred { keeper_id: PrincipalId },
    #[serde(rename = "signal.bot.changed")]
    BotChanged {
        write_policy: WritePolicy,
        trigger: Trigger,
        tools: Vec<Tool>,
        model: Option<String>,
    },

    #[serde(rename = "signal.invite.created")]
    InviteCreated { role: Role, expires_at: Timestamp },
    #[serde(rename = "signal.invite.revoked")]
    InviteRevoked,
    #[serde(rename = "signal.session.started")]
    SessionStarted,
    #[serde(rename = "signal.session.ended")]
    SessionEnded,
    #[serde(rename = "signal.key.created")]
    KeyCreated {
        holder_id: PrincipalId,
        name: String,
        scope: KeyScope,
        expires_at: Option<Timestamp>,
    },
    #[serde(rename = "signal.key.revoked")]
    KeyRevoked { key_id: CredentialId },

    #[serde(rename = "signal.thread.created")]
    ThreadCreated {
        title: String,
        private: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        imported: bool,
    },
    #[serde(rename = "signal.thread.changed")]
    ThreadChanged { title: String, suggest: bool },
    #[serde(rename = "signal.thread.resolved")]
    ThreadResolved,
    #[serde(rename = "signal.thread.reopened")]
    ThreadReopened,
    #[serde(rename = "signal.attachment.added")]
    AttachmentAdded { attachment_id: AttachmentId, bytes: usize },
    #[serde(rename = "signal.thread.child_started")]
    ChildStarted { child_thread_id: ThreadId, run_id: RunId, title: String },
    #[serde(rename = "signal.thread.child_finished")]
    ChildFinished(Handover),
    #[serde(rename = "signal.run.cancelled")]
    RunCancelled { run_id: RunId, reason: String },
    #[serde(rename = "signal.run.patched")]
    RunPatched { run_id: RunId, bytes: usize, branch: Option<String> },
    #[serde(rename = "signal.environment.saved")]
    EnvironmentSaved { name: String, revision: i64 },
    #[serde(rename = "signal.environment.removed")]
    EnvironmentRemoved { name: String },
    #[serde(rename = "signal.secret.approved")]
    SecretApproved { name: String, environment: String, revision: i64 },
    #[serde(rename = "signal.run.timed_out")]
    RunTimedOut { run_id: RunId, silent_seconds: u64 },

    #[serde(rename = "signal.access.granted")]
    Granted { principal_id: PrincipalId, level: GrantLevel, expires_at: Option<Timestamp> },
    #[serde(rename = "signal.access.revoked")]
    GrantRevoked { principal_id: PrincipalId },
    #[serde(rename = "signal.access.taken_over")]
    TakenOver,
    #[serde(rename = "signal.guardrail.added")]
    GuardrailAdded { name: String, policy: String },
    #[serde(rename = "signal.guardrail.removed")]
    GuardrailRemoved { name: String },
    #[serde(rename = "signal.entry.redacted")]
    Redacted { reason: Option<String> },

    #[serde(rename = "signal.dispatch.started")]
    DispatchStarted(Dispatch),
    #[serde(rename = "signal.dispatch.completed")]
    DispatchCompleted(Dispatch),
    #[serde(rename = "signal.dispatch.skipped")]
    DispatchSkipped(Dispatch),
    #[serde(rename = "signal.dispatch.failed")]
    DispatchFailed(Dispatch),
    #[serde(rename = "signal.dispatch.stopped")]
    DispatchStopped(Dispatch),

    #[serde(rename = "signal.model.saved")]
    ModelSaved { name: String, model: String },
    #[serde(rename = "signal.model.removed")]
    ModelRemoved { name: String },
    #[serde(rename = "signal.secret.saved")]
    SecretSaved { name: String, shared: bool },
    #[serde(rename = "signal.secret.removed")]
    SecretRemoved { name: String, shared: bool },
    #[serde(rename = "signal.budget.saved")]
    BudgetSaved { budget: Budget },
    #[serde(rename = "signal.budget.removed")]
    BudgetRemoved,

    #[serde(rename = "signal.rule.installed")]
    RuleInstalled { name: String, version: i64, digest: String, actions: Vec<Right> },
    #[serde(rename = "signal.rule.changed")]
    RuleChanged { name: String, paused: bool, actions: Vec<Right> },
    #[serde(rename = "signal.rule.secret_set")]
    WebhookSecretSet { name: String },
    #[serde(rename = "signal.rule.fired")]
    RuleFired { name: String, trigger: Spark },
    #[serde(rename = "signal.rule.resumed_run")]
    RuleRunResumed { name: String, skipped: bool },
    #[serde(rename = "signal.rule.finished")]
    RuleFinished { name: String, status: RunStatus },
    #[serde(rename = "signal.rule.http_sent")]
    HttpSent { destination: String },
    #[serde(rename = "signal.approval.requested")]
    ApprovalRequested { approval_id: ApprovalId, text: String, expires_at: Timestamp },
    #[serde(rename = "signal.approval.closed")]
    ApprovalClosed { approval_id: ApprovalId, status: ApprovalStatus, comment: Option<String> },
    #[serde(rename = "signal.destination.saved")]
    DestinationSaved { name: String, origin: String },
    #[serde(rename = "signal.destination.removed")]
    DestinationRemoved { name: String },

    #[serde(rename = "signal.kind.defined")]
    KindDefined { name: String, proposals_only: bool },
    #[serde(rename = "signal.kind.removed")]
    KindRemoved { name: String },
    #[serde(rename = "signal.artifact.created")]
    ArtifactCreated {
        artifact_id: ArtifactId,
        kind: String,
        name: String,
        proposal_id: Option<ProposalId>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        imported: bool,
    },
    #[serde(rename = "signal.artifact.edited")]
    ArtifactEdited {
        artifact_id: ArtifactId,
        name: String,
        version: Version,
        proposal_id: Option<ProposalId>,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        imported: bool,
    },
    #[serde(rename = "signal.artifact.changed")]
    ArtifactChanged { name: String, reviewer_ids: Vec<PrincipalId> },
    #[serde(rename = "signal.artifact.archived")]
    ArtifactArchived { archived: bool },
    #[serde(rename = "signal.proposal.opened")]
    ProposalOpened { proposal_id: ProposalId, name: String },
    #[serde(rename = "signal.proposal.closed")]
    ProposalClosed { proposal_id: ProposalId, name: String, status: ProposalStatus },
    #[serde(rename = "signal.feedback.given")]
    FeedbackGiven { version: Option<Version>, rating: Rating, comment: Option<String> },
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
}
