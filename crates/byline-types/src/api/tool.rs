//! The tools of bots and of MCP clients.

use serde_json::{Map, Value};

use super::{Nothing, Page};
use crate::string_enum;

string_enum! {
    pub open enum Tool {
        Search = "search",
        ListThreads = "list_threads",
        ReadThread = "read_thread",
        ReadRecent = "read_recent",
        ReadAttachment = "read_attachment",
        ListArtifacts = "list_artifacts",
        ReadArtifact = "read_artifact",
        CreateArtifact = "create_artifact",
        EditArtifact = "edit_artifact",
        DraftRule = "draft_rule",
        RunCommand = "run_command",
        DelegateTask = "delegate_task",
        /// Only for MCP clients. A hosted bot's answer is its message.
        PostMessage = "post_message",
        /// Only for MCP clients too.
        CreateThread = "create_thread",
    }
}

impl Tool {
    pub fn writes(self) -> bool {
        self.only_adds() || self == Self::EditArtifact || self.uses_a_sandbox()
    }

    /// Whether it writes, and yet replaces and removes nothing.
    pub fn only_adds(self) -> bool {
        matches!(self, Self::CreateArtifact | Self::DraftRule) || self.is_only_for_clients()
    }

    pub fn is_only_for_clients(self) -> bool {
        matches!(self, Self::PostMessage | Self::CreateThread)
    }

    pub fn uses_a_sandbox(self) -> bool {
        matches!(self, Self::RunCommand | Self::DelegateTask)
    }
}

answer! {
    pub struct ToolInfo {
        pub name: String,
        pub description: String,
        pub input_schema: Map<String, Value>,
        pub read_only: bool,
    }
}

routes! {
    /// Lists the tools that the caller has.
    LIST_TOOLS: Get "/tools", ((), Nothing) -> 200 Page<ToolInfo>;
    /// Calls a tool with these arguments, as MCP does.
    CALL_TOOL: Post "/tools/{name}", (String, Map<String, Value>) -> 200 Value;
}
