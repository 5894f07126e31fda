//! The JSON and RPC modes of `pi`, in which it prints one event a line.

use std::fmt::Display;

use byline_core::thought::without_thought;
use byline_types::entry::{EntryKind, Payload};
use futures_util::StreamExt;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::sync::mpsc;

use super::failure::{Failure, FailureClass};
use super::line_reader::lines;
use super::steering::SteeringQueue;
use super::transcript::{TranscriptWriter, output};

const CUT: &str = "the agent's last message was cut short at its model's output limit (length)";

/// `pi` exits with 0 even when its model failed, so only its events tell how it went.
struct Mirror<'a> {
    transcript: &'a TranscriptWriter,
    failure: Option<Failure>,
    has_settled: bool,
}

impl<'a> Mirror<'a> {
    fn new(transcript: &'a TranscriptWriter) -> Self {
        Self { transcript, failure: None, has_settled: false }
    }

    /// Records what a line says, and gives its event.
    async fn take(&mut self, line: Result<String, impl Display>) -> Result<Value, Failure> {
        let unreadable = |error| {
            Failure::new(FailureClass::Exit, format!("pi's output cannot be read: {error}"))
        };
        let (transcript, line) = (self.transcript, line.map_err(unreadable)?);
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
                self.failure = match reason {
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
            Some("agent_settled") => self.has_settled = true,
            Some(_) => {}
        }
        Ok(event)
    }

    fn failure(self) -> Option<Failure> {
        let unsettled = || Failure::new(FailureClass::Exit, "pi ended before it had settled");
        self.failure.or_else(|| (!self.has_settled).then(unsettled))
    }
}

/// The JSON mode, which has been given its task.
pub(super) async fn follow(
    stdout: impl AsyncRead + Unpin,
    transcript: &TranscriptWriter,
) -> Option<Failure> {
    let (mut events, mut mirror) = (lines(stdout), Mirror::new(transcript));
    while let Some(line) = events.next().await {
        if let Err(failure) = mirror.take(line).await {
            return Some(failure);
        }
    }
    mirror.failure()
}

/// The RPC mode, which takes further messages until it has settled. Closing its input ends it.
pub(super) async fn converse(
    (stdin, stdout): (Option<ChildStdin>, impl AsyncRead + Unpin),
    task: &str,
    steering: &SteeringQueue,
    transcript: &TranscriptWriter,
) -> Option<Failure> {
    // It stops reading while its output is not read, so another task writes.
    let (commands, mut unwritten) = mpsc::unbounded_channel::<Value>();
    if let Some(mut stdin) = stdin {
        tokio::spawn(async move {
            while let Some(command) = unwritten.recv().await
                && stdin.write_all(format!("{command}\n").as_bytes()).await.is_ok()
            {}
        });
    }
    // While it works, this comes before its next call to the model. Otherwise it starts it again.
    let prompt =
        |text: String| json!({"type": "prompt", "message": text, "streamingBehavior": "steer"});
    let _ = commands.send(prompt(steering.after(task, transcript).await));

    let (mut events, mut mirror) = (lines(stdout), Mirror::new(transcript));
    let (mut commands, mut awaits_response, mut is_working) = (Some(commands), true, false);
    loop {
        let event = tokio::select! {
            line = events.next() => match line {
                None => return mirror.failure(),
                Some(line) => match mirror.take(line).await {
                    Ok(event) => event,
                    Err(failure) => return Some(failure),
                },
            },
            () = steering.ready(), if commands.is_some() && !awaits_response => Value::Null,
        };
        let Some(sender) = &commands else { continue };
        match text(&event["type"]) {
            "response" if event["success"] != true => {
                return Some(Failure::from_message(text(&event["error"]), FailureClass::Exit));
            }
            "response" => {
                awaits_response = false;
                is_working |= event["data"]["disposition"] != "handled";
                mirror.has_settled = false;
            }
            "agent_settled" => is_working = false,
            // Nobody is there to answer an extension's dialog.
            "extension_ui_request" => {
                let _ = sender.send(
                    json!({"type": "extension_ui_response", "id": event["id"], "cancelled": true}),
                );
            }
            _ => {}
        }
        if awaits_response {
            continue;
        }
        if let Some(message) = steering.take(transcript).await {
            awaits_response = sender.send(prompt(message)).is_ok();
        } else if !is_working {
            (commands, mirror.has_settled) = (None, true);
        }
    }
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
