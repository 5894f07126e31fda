//! What is asked of the gate.

use byline_types::api::{Role, Tool};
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
    /// The environment of a run, or the destination of a request.
    pub named: Option<&'a str>,
    /// Whether an approval names the principal, or their role.
    pub approver: bool,
    /// What is acted on, if it belongs to one principal.
    pub owned: Option<(Owned, PrincipalId)>,
}

impl<'a, A: Into<Action>> Question<'a, A> {
    pub fn new(action: A, resource: &'a Resource) -> Self {
        Self {
            action,
            resource,
            role: None,
            widens: false,
            tool: None,
            named: None,
            approver: false,
            owned: None,
        }
    }

    /// The question as the policies see it.
    pub(crate) fn for_policies(self) -> Question<'a> {
        let Self { action, resource, role, widens, tool, named, approver, owned } = self;
        Question { action: action.into(), resource, role, widens, tool, named, approver, owned }
    }
}

string_enum! {
    /// The things that belong to one principal.
    pub enum Owned {
        Secret = "secret",
        Budget = "budget",
        Request = "request",
        Attachment = "attachment",
    }
}
