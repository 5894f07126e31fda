//! What an agent is asked.

use byline_types::api::Protocol;

use super::steering::SteeringQueue;

#[derive(Default)]
pub struct AgentTask<'a> {
    pub protocol: Protocol,
    pub task: String,
    /// The agent's work folder, as it sees it.
    pub folder: String,
    /// An ACP session to go on with.
    pub session: Option<String>,
    /// With this, `pi` is to be in its RPC mode. Without it, in its JSON mode.
    pub steering: Option<&'a SteeringQueue>,
    /// Puts an ACP agent's request for a permission to a person, and blocks. Without it, each is granted.
    pub consent: Option<fn(&str) -> bool>,
}
