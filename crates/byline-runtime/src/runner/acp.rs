//! The Agent Client Protocol, as the client of one task.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use agent_client_protocol::UntypedMessage;
use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::ConnectionTo;
use agent_client_protocol::v1::schema::{
    CancelNotification, ContentBlock, ContentChunk, InitializeRequest, LoadSessionRequest,
    MessageId, NewSessionRequest, PermissionOptionKind, PromptRequest, RequestPermissionOutcome,
    RequestPermissionRequest, RequestPermissionResponse, SelectedPermissionOutcome, SessionId,
    SessionNotification, SessionUpdate, SetSessionModeRequest, StopReason, TextContent, ToolCall,
    ToolCallId, ToolCallStatus, ToolCallUpdate,
};
use agent_client_protocol::{Agent, Client, Lines};
use byline_types::entry::{EntryKind, Payload};
use futures_util::{SinkExt, TryStreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::AsyncRead;
use tokio::process::ChildStdin;
use tokio_util::codec::{FramedWrite, LinesCodec};

use super::failure::{Failure, FailureClass};
use super::line_reader::lines;
use super::outcome::Outcome;
use super::steering::SteeringQueue;
use super::task::AgentTask;
use super::transcript::TranscriptWriter;

/// A message is stored whole, so that no secret is split between entries. Past this, the rest is dropped.
const MESSAGE_BYTES: usize = 1024 * 1024;

/// Calls whose arguments have yet to come are held back, up to this many.
const HELD_CALLS: usize = 64;

struct UpdateRecorder {
    transcript: TranscriptWriter,
    message: Mutex<String>,
    message_id: Mutex<Option<MessageId>>,
    held: Mutex<HashMap<ToolCallId, ToolCall>>,
    /// Until the prompt is sent, updates only replay an earlier session.
    is_live: AtomicBool,
}

pub(super) async fn run_session(
    stdin: Option<ChildStdin>,
    stdout: impl AsyncRead + Send + Unpin + 'static,
    agent_task: &AgentTask<'_>,
    transcript: &TranscriptWriter,
) -> Outcome {
    let consent = agent_task.consent;
    let failed = |failure| Outcome { failure: Some(failure), ..Outcome::default() };
    let Some(stdin) = stdin else {
        return failed(Failure::new(FailureClass::Setup, "an ACP agent needs a task"));
    };
    let outgoing = SinkExt::<String>::sink_map_err(
        FramedWrite::new(stdin, LinesCodec::new()),
        std::io::Error::other,
    );
    let transport = Lines::new(outgoing, lines(stdout).map_err(std::io::Error::other));
    let recorder = Arc::new(UpdateRecorder {
        transcript: transcript.clone(),
        message: Mutex::default(),
        message_id: Mutex::default(),
        held: Mutex::default(),
        is_live: false.into(),
    });
    let (hearing, asked) = (Arc::clone(&recorder), Arc::clone(&recorder));
    let conversing = Client
        .v1()
        .on_receive_notification(
            async move |notification: SessionNotification, _| {
                hearing.on_update(notification.update).await;
                Ok(())
            },
            agent_client_protocol::on_receive_notification!(),
        )
        .on_receive_request(
            async move |request: RequestPermissionRequest, responder, _| {
                responder
                    .respond(RequestPermissionResponse::new(asked.grant(request, consent).await))
            },
            agent_client_protocol::on_receive_request!(),
        )
        .connect_with(transport, |agent: ConnectionTo<Agent>| prompt(agent, agent_task, &recorder));
    let ended = conversing.await;
    let held = std::mem::take(&mut *recorder.held.lock());
    for call in held.values() {
        recorder.record_call(call).await;
    }
    recorder.end_message().await;
    match ended {
        Ok((session, StopReason::EndTurn)) => {
            Outcome { session: Some(session.to_string()), ..Outcome::default() }
        }
        Ok((session, reason)) => Outcome {
            session: Some(session.to_string()),
            ..failed(Failure::new(
                FailureClass::Exit,
                format!("the agent stopped short, with {}", json!(reason)),
            ))
        },
        Err(error) if error.to_string().contains("transport closed") => {
            failed(Failure::new(FailureClass::Exit, "the agent ended before it answered"))
        }
        Err(error) => failed(Failure::from_message(&error.to_string(), FailureClass::Exit)),
    }
}

async fn prompt(
    agent: ConnectionTo<Agent>,
    agent_task: &AgentTask<'_>,
    recorder: &UpdateRecorder,
) -> Result<(SessionId, StopReason), agent_client_protocol::Error> {
    let greeting =
        agent.send_request(InitializeRequest::new(ProtocolVersion::V1)).block_task().await?;
    let mut loaded = None;
    if let Some(earlier) =
        agent_task.session.clone().filter(|_| greeting.agent_capabilities.load_session)
    {
        let loading =
            agent.send_request(LoadSessionRequest::new(earlier.clone(), &agent_task.folder));
        loaded =
            loading.block_task().await.ok().map(|answer| (SessionId::new(earlier), answer.modes));
    }
    let (session, modes) = match loaded {
        Some(loaded) => loaded,
        None => {
            let new =
                agent.send_request(NewSessionRequest::new(&agent_task.folder)).block_task().await?;
            (new.session_id, new.modes)
        }
    };
    // In `auto`, Claude Code has a model judge its tool calls, and asks nobody. An agent with no
    // `default` mode refuses this, and goes on as it is.
    if modes.is_some_and(|modes| &*modes.current_mode_id.0 == "auto") {
        let asking = SetSessionModeRequest::new(session.clone(), "default");
        let _ = agent.send_request(asking).block_task().await;
    }
    recorder.is_live.store(true, Ordering::Relaxed);
    let unsteered = SteeringQueue::default();
    let steering = agent_task.steering.unwrap_or(&unsteered);
    let can_inject = json!(greeting.meta)["steering"]["supported"] == true;
    let mut text = steering.after(&agent_task.task, &recorder.transcript).await;
    loop {
        let mut answer = std::pin::pin!(
            agent.send_request(PromptRequest::new(session.clone(), blocks(text))).block_task()
        );
        let mut takes_more = true;
        let reason = loop {
            tokio::select! {
                answer = &mut answer => break answer?.stop_reason,
                () = steering.ready(), if takes_more => {}
            }
            takes_more = if can_inject {
                let injecting = |message| inject(&agent, &session, message);
                steering.offer(&recorder.transcript, injecting).await.is_some()
            } else {
                // The protocol itself has only this way to interrupt.
                agent.send_notification(CancelNotification::new(session.clone()))?;
                false
            };
        };
        recorder.end_message().await;
        match steering.take(&recorder.transcript).await {
            Some(left) => text = left,
            None => return Ok((session, reason)),
        }
    }
}

fn blocks(text: String) -> Vec<ContentBlock> {
    vec![ContentBlock::Text(TextContent::new(text))]
}

/// Puts a message into the prompt that is under way, by the extension that Claude Code's and
/// Codex's adapters have. It fails if that prompt has just ended.
async fn inject(agent: &ConnectionTo<Agent>, session: &SessionId, message: String) -> bool {
    let params = json!({
        "sessionId": session,
        "prompt": blocks(message),
        "_meta": {"steering": {"idleBehavior": "promptRequired"}},
    });
    let request = UntypedMessage { method: "_session/steering".into(), params };
    agent
        .send_request(request)
        .block_task()
        .await
        .is_ok_and(|answer| answer["outcome"] == "injected")
}

impl UpdateRecorder {
    async fn on_update(&self, update: SessionUpdate) {
        match update {
            _ if !self.is_live.load(Ordering::Relaxed) => {}
            SessionUpdate::AgentMessageChunk(ContentChunk {
                content: ContentBlock::Text(piece),
                message_id,
                ..
            }) => {
                let before = std::mem::replace(&mut *self.message_id.lock(), message_id.clone());
                if before != message_id {
                    self.end_message().await;
                }
                let mut message = self.message.lock();
                if message.len() < MESSAGE_BYTES {
                    message.push_str(&piece.text);
                }
            }
            SessionUpdate::ToolCall(call) => {
                self.end_message().await;
                self.held.lock().insert(call.tool_call_id.clone(), call.clone());
                self.on_tool_update(call.into()).await;
            }
            SessionUpdate::ToolCallUpdate(update) => self.on_tool_update(update).await,
            _ => {}
        }
    }

    /// Claude Code announces a call while its model is still writing the arguments. So a call is
    /// recorded once it has some, or once it is `due`.
    async fn release(&self, update: &ToolCallUpdate, due: bool) {
        let ready = {
            let mut held = self.held.lock();
            let due = due || held.len() > HELD_CALLS;
            let Some(call) = held.get_mut(&update.tool_call_id) else { return };
            call.update(update.fields.clone());
            let is_known = call.raw_input.as_ref().is_some_and(|input| *input != json!({}));
            (is_known || due).then(|| held.remove(&update.tool_call_id)).flatten()
        };
        if let Some(call) = ready {
            self.record_call(&call).await;
        }
    }

    async fn record_call(&self, call: &ToolCall) {
        let entry = Payload::of(EntryKind::ToolCall).with("tool", call.title.as_str());
        let entry = entry.with("call", call.tool_call_id.to_string());
        self.transcript.record(entry.with("arguments", json!(call.raw_input).to_string())).await;
    }

    async fn on_tool_update(&self, update: ToolCallUpdate) {
        let has_begun =
            update.fields.status.is_some_and(|status| status != ToolCallStatus::Pending);
        self.release(&update, has_begun).await;
        let ToolCallUpdate { tool_call_id, fields, .. } = update;
        let Some(status @ (ToolCallStatus::Completed | ToolCallStatus::Failed)) = fields.status
        else {
            return;
        };
        let content = json!(fields.content);
        let blocks = content.as_array().into_iter().flatten();
        let text: String = blocks.filter_map(|block| block["content"]["text"].as_str()).collect();
        let raw = fields.raw_output.filter(|_| text.is_empty());
        let text =
            raw.map_or(text, |raw| raw.as_str().map_or_else(|| raw.to_string(), String::from));
        let entry = Payload::of(EntryKind::ToolResult).with("call", tool_call_id.to_string());
        self.transcript
            .record(entry.with("ok", status == ToolCallStatus::Completed).with("text", text))
            .await;
    }

    async fn end_message(&self) {
        let text = std::mem::take(&mut *self.message.lock());
        if !text.trim().is_empty() {
            self.transcript
                .record_message(Payload::of(EntryKind::Assistant).with("text", text.trim()))
                .await;
        }
    }

    /// The sandbox is the limit, so whatever the agent asks for is granted, and recorded.
    async fn grant(
        &self,
        request: RequestPermissionRequest,
        consent: Option<fn(&str) -> bool>,
    ) -> RequestPermissionOutcome {
        self.release(&request.tool_call, true).await;
        let offered = |kind| request.options.iter().find(|option| option.kind == kind);
        let ToolCallUpdate { tool_call_id, fields, .. } = &request.tool_call;
        let arguments = fields.raw_input.as_ref().map(Value::to_string);
        let what = fields.title.iter().chain(&arguments).cloned().collect::<Vec<_>>().join(" ");
        let agreed = match consent {
            Some(ask) => {
                // A task of the runtime's that waits for a person would keep the process from exiting.
                let (answer, answered) = tokio::sync::oneshot::channel();
                std::thread::spawn(move || answer.send(ask(&what)));
                answered.await.unwrap_or(false)
            }
            None => true,
        };
        let allowing =
            offered(PermissionOptionKind::AllowOnce).or(offered(PermissionOptionKind::AllowAlways));
        let granted = allowing.filter(|_| agreed);
        let choice = granted.or(offered(PermissionOptionKind::RejectOnce));
        let entry = Payload::of(EntryKind::Permission).with("call", tool_call_id.to_string());
        let entry = entry.with("tool", fields.title.clone()).with("granted", granted.is_some());
        self.transcript.record(entry.with("arguments", arguments)).await;
        choice.map_or(RequestPermissionOutcome::Cancelled, |choice| {
            RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(
                choice.option_id.clone(),
            ))
        })
    }
}
