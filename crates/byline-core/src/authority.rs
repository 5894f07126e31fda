//! What a caller's rights are narrowed by, and how they narrow along a chain of work.

use byline_types::WritePolicy;
use byline_types::api::Tool;
use byline_types::id::{CredentialId, PrincipalId, ThreadId};
use serde::{Deserialize, Serialize};

use crate::connector;

/// Whose rights a piece of work uses, and all that has narrowed them on the way to it.
///
/// A run or a turn stores the authority that started it. The principal's role and the key's validity are
/// not in here: they are read afresh for each check, so that revoking either ends the work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Authority {
    pub principal: PrincipalId,
    /// The key at the head of the chain, if it began with one.
    pub key: Option<CredentialId>,
    pub read_only: bool,
    pub reach: Reach,
    pub write_policy: WritePolicy,
    /// The tools that every bot on the way had. `None` until the first bot.
    #[serde(default)]
    pub tools: Option<Vec<Tool>>,
    /// Once there are `tools`: the connectors that every bot on the way had or, from a rule's step,
    /// the full names of single tools of those.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outside_tools: Vec<String>,
    /// How many turns on the way no person directly caused.
    #[serde(default)]
    pub depth: u32,
    /// For a rule: the threads that set it off.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub set_off_in: Vec<ThreadId>,
    /// For a rule: the version that its run follows. `None` for the one that is installed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_version: Option<i64>,
}

/// The threads that an authority extends to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reach {
    Workspace,
    /// These threads and their children.
    Threads(Vec<ThreadId>),
    /// A run's own thread and nothing else.
    Run(ThreadId),
}

impl Authority {
    /// All of a principal's rights.
    pub fn whole(principal: PrincipalId) -> Self {
        Self {
            principal,
            key: None,
            read_only: false,
            reach: Reach::Workspace,
            write_policy: WritePolicy::Direct,
            tools: None,
            outside_tools: Vec::new(),
            depth: 0,
            set_off_in: Vec::new(),
            rule_version: None,
        }
    }

    /// What is left after passing through a bot. It is never more than before.
    pub fn through(self, write_policy: WritePolicy, tools: &[Tool], connectors: &[String]) -> Self {
        let mut outside_tools = match self.tools {
            Some(_) => self.outside_tools.clone(),
            None => connectors.to_vec(),
        };
        outside_tools.retain(|name| connectors.iter().any(|one| one == connector::of_tool(name)));
        let tools = Some(tools.iter().copied().filter(|tool| self.has_tool(*tool)).collect());
        Self { write_policy: self.write_policy.min(write_policy), tools, outside_tools, ..self }
    }

    pub fn has_outside_tool(&self, full_name: &str) -> bool {
        let names = [full_name, connector::of_tool(full_name)];
        self.tools.is_none() || self.outside_tools.iter().any(|one| names.contains(&one.as_str()))
    }

    pub fn has_tool(&self, tool: Tool) -> bool {
        self.tools.as_ref().is_none_or(|tools| tools.contains(&tool))
    }
}

impl Reach {
    /// Whether this extends to `thread`, which lies under `ancestors`.
    pub fn covers(&self, thread: ThreadId, ancestors: &[ThreadId]) -> bool {
        match self {
            Self::Workspace => true,
            Self::Threads(named) => named.iter().any(|id| *id == thread || ancestors.contains(id)),
            Self::Run(own) => *own == thread,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outside_tool_is_held_only_if_every_hop_had_it() {
        let through = |authority: Authority, connectors: &[&str]| {
            let connectors: Vec<_> = connectors.iter().map(ToString::to_string).collect();
            authority.through(WritePolicy::Direct, &[], &connectors)
        };
        let held = |authority: &Authority| {
            ["git__push", "git__log", "github__push"].map(|tool| authority.has_outside_tool(tool))
        };
        let first = through(Authority::whole(1.into()), &["git"]);
        assert_eq!(held(&first), [true, true, false]);
        assert_eq!(held(&through(first.clone(), &["git", "github"])), [true, true, false]);
        assert_eq!(held(&through(first.clone(), &["github"])), [false; 3]);

        let of_a_step = Authority { outside_tools: vec!["git__log".into()], ..first };
        assert_eq!(held(&through(of_a_step, &["git", "github"])), [false, true, false]);
    }
}
