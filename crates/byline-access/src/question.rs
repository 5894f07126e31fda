//! What is asked of the gate.

use byline_types::api::{Role, Tool, ToolPolicy};
use byline_types::id::PrincipalId;
use byline_types::string_enum;

use crate::action::Action;
use crate::resource::Resource;

#[derive(Clone, Copy, Debug)]
pub struct Question<'a, A = Action> {
    pub action: A,
    pub resource: &'a Resource,
    /// The role that is being given out, if one is.
    pub role: Option<Role>,
    /// Whether what is being given out goes beyond what the caller holds.
    pub widens: bool,
    /// The tool that is being called, if one is.
    pub tool: Option<Tool>,
    /// The same, if it is a connector's.
    pub outside_tool: Option<OutsideTool<'a>>,
    /// The environment of a run, or the destination of a request.
    pub named: Option<&'a str>,
    /// Whether an approval names the principal or their role, or a group has them as a manager.
    pub approver: bool,
    /// What is acted on, if it belongs to one principal.
    pub owned: Option<(Owned, PrincipalId)>,
    /// Whether a message names the bot that would hear it.
    pub mentioned: bool,
    /// For a turn.
    pub overlap: Option<Overlap>,
    /// For a hosted bot's sandbox or outside tool.
    pub call: Option<CallFacts>,
}

/// How the audience of a resource lies to that of a turn's thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Overlap {
    /// Everyone who reads the thread may read the resource.
    pub thread_may_read: bool,
    /// Nobody else reads the resource.
    pub only_thread_reads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutsideTool<'a> {
    /// `CONNECTOR__TOOL`.
    pub full_name: &'a str,
    pub policy: ToolPolicy,
    /// Its connector uses each person's own account.
    pub personal: bool,
}

/// What a call could let out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallFacts {
    /// It can send what it is given outside Byline.
    pub leaves: bool,
    /// It uses the asker's personal secret, in a thread that others read.
    pub shows_secret: bool,
    pub approved: bool,
}

impl<'a, A: Into<Action>> Question<'a, A> {
    pub fn new(action: A, resource: &'a Resource) -> Self {
        Self {
            action,
            resource,
            role: None,
            widens: false,
            tool: None,
            outside_tool: None,
            named: None,
            approver: false,
            owned: None,
            mentioned: false,
            overlap: None,
            call: None,
        }
    }

    /// The question as the policies see it.
    pub(crate) fn for_policies(self) -> Question<'a> {
        Question {
            action: self.action.into(),
            resource: self.resource,
            role: self.role,
            widens: self.widens,
            tool: self.tool,
            outside_tool: self.outside_tool,
            named: self.named,
            approver: self.approver,
            owned: self.owned,
            mentioned: self.mentioned,
            overlap: self.overlap,
            call: self.call,
        }
    }
}

string_enum! {
    /// The things that belong to one principal.
    pub enum Owned {
        Secret = "secret",
        Budget = "budget",
        Request = "request",
        Attachment = "attachment",
        Message = "message",
        Feedback = "feedback",
    }
}
