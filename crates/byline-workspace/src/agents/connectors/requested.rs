//! Whether a turn may call one of a connector's tools, and whether a person has to approve that.

use byline_access::{
    CallFacts, OutsideTool, Question, ReadAction, Resource, Verdict, WriteAction, WritePermit,
};
use byline_core::audience::Audience;
use byline_core::rule;
use byline_store::tables::{ConnectorRow, ConnectorToolRow};
use byline_types::Invalid;
use byline_types::api::{ConnectorCredential, ToolChange};
use byline_types::id::ThreadId;
use byline_types::invalid::Quoted;
use serde_json::json;

use crate::agents::sandboxes::exposure::Disclosure;
use crate::kernel::{Reading, Result};

/// A tool that a turn has asked for, with what the gate is to know of that.
pub(crate) struct RequestedTool {
    pub connector: ConnectorRow,
    pub tool: ConnectorToolRow,
    thread: Resource,
    shows_account: bool,
}

impl RequestedTool {
    pub(crate) fn find(op: &Reading, thread: ThreadId, full_name: &str) -> Result<Self> {
        let unknown =
            || Invalid::new("unknown_tool", format!("{} is not a tool here", Quoted(full_name)));
        let tool = op.tx.offered_tool(full_name)?.ok_or_else(unknown)?;
        Self::new(op, thread, op.tx.require(tool.connector_id)?, tool)
    }

    pub(crate) fn new(
        op: &Reading,
        thread: ThreadId,
        connector: ConnectorRow,
        tool: ConnectorToolRow,
    ) -> Result<Self> {
        let (thread, asker) = (op.resource(thread)?, Audience::Only([op.principal().id].into()));
        let shows_account = connector.credential == ConnectorCredential::Personal
            && !op.audience(&thread)?.is_within(&asker);
        Ok(Self { connector, tool, thread, shows_account })
    }

    fn outside_tool(&self) -> Option<OutsideTool<'_>> {
        let personal = self.connector.credential == ConnectorCredential::Personal;
        Some(OutsideTool { full_name: &self.tool.full_name, policy: self.tool.policy, personal })
    }

    fn question(&self, approved: bool) -> Question<'_, WriteAction> {
        Question {
            outside_tool: self.outside_tool(),
            call: Some(CallFacts { leaves: true, shows_secret: self.shows_account, approved }),
            ..Question::new(WriteAction::UseConnector, &self.thread)
        }
    }

    /// A call that would be refused even once it is approved is refused here.
    pub(crate) fn authorize(&self, op: &Reading) -> Result<WritePermit> {
        let calling = Question::new(ReadAction::CallTool, &Resource::Workspace);
        op.ask(Question { outside_tool: self.outside_tool(), ..calling })?;
        op.ask(self.question(true))
    }

    pub(crate) fn needs_approval(&self, op: &Reading) -> Result<Option<Disclosure>> {
        let Verdict { allowed, reasons } = op.verdict(&op.subject, self.question(false))?;
        let (ConnectorRow { id, origin, credential, .. }, tool) = (&self.connector, &self.tool);
        let mut effect = format!("Its arguments go to {origin}");
        if *credential == ConnectorCredential::Personal {
            effect += &format!(" as {}", op.principal().name);
        }
        if self.shows_account {
            effect += ", and all who read this thread may be told what comes back";
        }
        let differs = tool.change == Some(ToolChange::Differs);
        if differs || tool.change == Some(ToolChange::Changed) {
            effect += ". Its server has changed the tool since an admin last looked at it";
        }
        let terms =
            rule::digest(&json!([id, tool.digest, differs, self.shows_account]).to_string());
        Ok((!allowed).then(|| Disclosure::new(reasons, &effect, terms, (*id).into())))
    }
}
