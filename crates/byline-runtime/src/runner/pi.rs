//! The JSON mode of `pi`, which prints one event a line.

use byline_core::thought::without_thought;
use byline_types::entry::{EntryKind, Payload};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::io::AsyncRead;

use super::failure::{Failure, FailureClass};
use super::line_reader::lines;
use super::transcript::{TranscriptWriter, output};

const CUT: &str = "the agent's last message was cut short at its model's output limit (length)";

/// Mirrors the events. `pi` exits with 0 even when its model failed, so only they tell how it went.
pub(super) async fn follow(
    stdout: impl AsyncRead + Unpin,
    transcript: &TranscriptWriter,
) -> Option<Failure> {
    let (mut events, mut failure, mut has_settled) = (lines(stdout), None, false);
    while let Some(line) = events.next().await {
        let line = match line {
            Ok(line) => line,
            Err(error) => {
                return Some(Failure::new(
                    FailureClass::Exit,
                    format!("pi's output cannot be read: {error}"),
                ));
            }
        };
        let event: Value = serde_json::from_str(&line).unwrap_or_default();
        let call = |kind| {
            Payload::of(kind)
                .with("tool", text(&event["toolName"]))
                .with("call", text(&event["toolCallId"]))
        };
        match event["type"].as_str() {
            None => transcript.record(output("stdout", line + "\n")).await,
            // Other events repeat a message's usage, so only this one is counted.
            Some("message_end") if event["message"]["role"] == "assistant" => {
                let message = &event["message"];
                let reason = text(&message["stopReason"]);
                let has_failed = matches!(reason, "error" | "aborted");
                failure = match reason {
                    "length" => Some(Failure::new(FailureClass::Exit, CUT)),
                    _ => has_failed.then(|| {
                        Failure::from_message(text(&message["errorMessage"]), FailureClass::Exit)
                    }),
                };
                if !has_failed {
                    let said = Payload::of(EntryKind::Assistant)
                        .with("text", without_thought(&texts(&message["content"])));
                    transcript.record_message(said.with("usage", usage(&message["usage"]))).await;
                }
            }
            Some("tool_execution_start") => {
                transcript
                    .record(call(EntryKind::ToolCall).with("arguments", event["args"].to_string()))
                    .await
            }
            Some("tool_execution_end") => {
                let result = call(EntryKind::ToolResult).with("ok", event["isError"] != true);
                transcript.record(result.with("text", texts(&event["result"]["content"]))).await
            }
            Some("agent_settled") => has_settled = true,
            Some(_) => {}
        }
    }
    failure
        .or((!has_settled)
            .then(|| Failure::new(FailureClass::Exit, "pi ended before it had settled")))
}

/// `pi` counts the input that a cache read or wrote apart from the rest.
fn usage(counts: &Value) -> Value {
    let sum = |names: &[&str]| {
        let counts = names.iter().filter_map(|name| u32::try_from(counts[name].as_u64()?).ok());
        counts.fold(0, u32::saturating_add)
    };
    json!({"input": sum(&["input", "cacheRead", "cacheWrite"]), "output": sum(&["output"])})
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn texts(content: &Value) -> String {
    let blocks = content.as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str()).collect()
}
