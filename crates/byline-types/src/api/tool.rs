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
    }
}

impl Tool {
    pub fn writes(self) -> bool {
        use Tool::{CreateArtifact, DraftRule, EditArtifact, PostMessage};
        matches!(self, CreateArtifact | EditArtifact | PostMessage | DraftRule)
            || self.uses_a_sandbox()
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
