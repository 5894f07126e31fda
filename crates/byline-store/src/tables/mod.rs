//! The tables, a module for each noun: the shape of its rows and the queries that select them.

mod approval;
mod artifact;
mod attachment;
mod bot;
mod connector;
mod credential;
mod cursor;
mod grant;
mod group;
mod inbox;
mod member;
mod message;
mod proposal;
mod refusal;
pub(crate) mod retry;
mod rule;
mod run;
mod sandbox;
mod secret;
mod thread;
mod turn;
mod usage;
mod visibility;

use byline_types::id::*;

pub use self::{
    approval::*, artifact::*, attachment::*, bot::*, connector::*, credential::*, cursor::*,
    grant::*, group::*, inbox::*, member::*, message::*, proposal::*, refusal::*, retry::*,
    rule::*, run::*, sandbox::*, secret::*, thread::*, turn::*, usage::*, visibility::*,
};

crate::sql::text_fields!(
    ResourceId,
    PrincipalId,
    CredentialId,
    InviteId,
    ThreadId,
    EntryId,
    RunId,
    GrantId,
    ModelId,
    TurnId,
    SecretId,
    BudgetId,
    GuardrailId,
    ArtifactId,
    ProposalId,
    RuleRunId,
    ApprovalId,
    AttachmentId,
    ConnectorId,
    DestinationId,
    EnvironmentId
);
