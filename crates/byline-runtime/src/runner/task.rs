//! What an agent is asked.

use byline_types::api::Protocol;

#[derive(Default)]
pub struct AgentTask {
    pub protocol: Protocol,
    pub task: String,
    /// The agent's work folder, as it sees it.
    pub folder: String,
    /// An ACP session to go on with.
    pub session: Option<String>,
    /// Puts an ACP agent's request for a permission to a person, and blocks. Without it, each is granted.
    pub consent: Option<fn(&str) -> bool>,
}
