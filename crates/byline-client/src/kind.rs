//! Values of [`Payload::kind`](crate::Payload::kind) that Byline itself reads.

pub use byline_types::entry::ERASED_PAYLOAD as REDACTED_PAYLOAD;
use byline_types::entry::EntryKind;

pub const CHAT: &str = EntryKind::Chat.as_str();
pub const REDACTED: &str = EntryKind::Erased.as_str();
/// The fact that records a redaction.
pub const REDACTION: &str = EntryKind::Redacted.as_str();
pub const FEEDBACK: &str = EntryKind::FeedbackGiven.as_str();
pub const TOOL_CALL: &str = EntryKind::ToolCall.as_str();
pub const TOOL_RESULT: &str = EntryKind::ToolResult.as_str();
pub const OUTPUT: &str = EntryKind::Output.as_str();
pub const PERMISSION: &str = EntryKind::Permission.as_str();
pub const ASSISTANT: &str = EntryKind::Assistant.as_str();
pub const STATUS_CHANGED: &str = EntryKind::StatusChanged.as_str();
pub const HEARTBEAT: &str = EntryKind::Heartbeat.as_str();
pub const SESSION_STARTED: &str = EntryKind::CodingSessionStarted.as_str();
pub const RUN_FAILED: &str = EntryKind::RunFailed.as_str();
