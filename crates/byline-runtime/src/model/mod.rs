//! Calls a language model, in either wire format, through `genai`.

mod fault;
mod frames;
mod usage;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use byline_types::api::{ModelApi, ModelTest, ToolCall, ToolInfo};
use byline_types::entry::Tokens;
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::turns::context::BYTES_PER_TOKEN;
use byline_workspace::agents::usage::Used;
use futures_util::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{
    self, ChatMessage, ChatOptions, ChatRequest, ChatStreamEvent, ContentPart, MessageContent,
    StreamEnd,
};
use genai::resolver::AuthData;
use genai::{ModelIden, ServiceTarget};
use serde_json::{Value, json};

use self::frames::Frames;
use self::usage::reported_tokens;

pub(crate) use self::fault::Fault;

/// Escaped as JSON, an answer of this size still fits in an entry.
const ANSWER_BYTES: usize = 160 * 1024;
/// Anthropic's format has no default.
const ANTHROPIC_OUTPUT_TOKENS: u32 = 8192;
const TEST_TIME: Duration = Duration::from_secs(25);

/// A redirect is not followed, since it would take the key elsewhere.
static CLIENT: LazyLock<Result<genai::Client, String>> = LazyLock::new(|| {
    let http = reqwest::Client::builder()
        .connect_timeout(Duration::from_secs(10))
        .read_timeout(Duration::from_secs(300))
        .redirect(reqwest::redirect::Policy::none());
    let http = http.build().map_err(|error| error.to_string())?;
    genai::Client::builder().with_reqwest(http).build().map_err(|error| error.to_string())
});

pub(crate) enum Message {
    User(String),
    Assistant(String, Vec<ToolCall>),
    /// Each a call's id and its result.
    Results(Vec<(String, String)>),
}

pub(crate) struct Prompt {
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolInfo>,
}

pub(crate) struct Answer {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// `None` if the server did not say, which is not the same as zero.
    usage: Option<Tokens>,
}

impl Answer {
    pub(crate) fn used(&self, prompt: &Prompt) -> Used {
        self.usage.map_or_else(
            || prompt.estimate(self.text.len() + json!(self.calls).to_string().len()),
            Used::Metered,
        )
    }
}

impl Prompt {
    pub(crate) fn estimate(&self, received_bytes: usize) -> Used {
        let tokens =
            |bytes: usize| u32::try_from(bytes.div_ceil(BYTES_PER_TOKEN)).unwrap_or(u32::MAX);
        Used::Estimated(Tokens {
            input: tokens(json!(self.request()).to_string().len()),
            output: tokens(received_bytes),
        })
    }

    fn request(&self) -> ChatRequest {
        let messages = self.messages.iter().map(|message| match message {
            Message::User(text) => ChatMessage::user(text.as_str()),
            Message::Assistant(text, calls) => {
                let said = (!text.trim().is_empty()).then(|| ContentPart::Text(text.clone()));
                let parts: Vec<_> = said.into_iter().chain(calls.iter().map(call_part)).collect();
                ChatMessage::assistant(MessageContent::from_parts(parts))
            }
            Message::Results(results) => results
                .iter()
                .map(|(id, text)| chat::ToolResponse::new(id, text))
                .collect::<Vec<_>>()
                .into(),
        });
        let request = ChatRequest::new(messages.collect()).with_system(&self.system);
        let tool = |tool: &ToolInfo| {
            chat::Tool::new(tool.name.clone())
                .with_description(&tool.description)
                .with_schema(tool.input_schema.clone().into())
        };
        if self.tools.is_empty() {
            request
        } else {
            request.with_tools(self.tools.iter().map(tool))
        }
    }
}

/// Servers refuse a history whose arguments are not an object, even if their model wrote it.
fn call_part(call: &ToolCall) -> ContentPart {
    let fn_arguments = if call.arguments.is_object() { call.arguments.clone() } else { json!({}) };
    ContentPart::ToolCall(chat::ToolCall {
        call_id: call.id.clone(),
        fn_name: call.tool.clone(),
        fn_arguments,
        thought_signatures: None,
    })
}

/// Sends one request, and hands each piece of text to `on_text` as it arrives.
pub(crate) async fn stream(
    model: &Endpoint,
    prompt: &Prompt,
    mut on_text: impl FnMut(&str),
) -> Result<Answer, Fault> {
    let frames = Arc::new(Frames::default());
    let options = ChatOptions::default().with_capture_usage(true);
    let (adapter, options) = match model.api {
        ModelApi::Anthropic => {
            let most = ANTHROPIC_OUTPUT_TOKENS.min(model.context_tokens / 4);
            (AdapterKind::Anthropic, options.with_capture_tool_calls(true).with_max_tokens(most))
        }
        _ => (AdapterKind::OpenAI, options.with_raw_frame_sink_arc(frames.clone())),
    };
    let target = ServiceTarget {
        endpoint: genai::resolver::Endpoint::from_owned(format!("{}/", model.base_url)),
        auth: AuthData::Key(model.key.clone().unwrap_or("none".into())),
        model: ModelIden::new(adapter, model.model.clone()),
    };
    let client = CLIENT.as_ref().map_err(|error| Fault::permanent("server", error))?;
    let fault = |error| Fault::of(model, &error);
    let mut events = client
        .exec_chat_stream(target, prompt.request(), Some(&options))
        .await
        .map_err(fault)?
        .stream;

    let (mut text, mut end) = (String::new(), None);
    while let Some(event) = events.next().await {
        let piece = match event {
            Ok(ChatStreamEvent::Chunk(chunk)) => chunk.content,
            Ok(ChatStreamEvent::End(ending)) => {
                end = Some(ending);
                continue;
            }
            Ok(_) => String::new(),
            Err(genai::Error::ChatResponse { body: Value::Null, .. }) => frames.take_skipped_text(),
            Err(error) => return Err(fault(error)),
        };
        let piece = piece.replace('\0', "");
        on_text(&piece);
        text += &piece;
        if text.len() > ANSWER_BYTES || frames.is_oversized() {
            return Err(Fault::permanent("server", "its answer is too long"));
        }
    }
    let (calls, usage) = match adapter {
        AdapterKind::Anthropic => captured(end.ok_or_else(|| Fault::cut(text.is_empty()))?),
        _ => frames.finish(end.is_some())?,
    };
    Ok(Answer { text, calls, usage })
}

fn captured(end: StreamEnd) -> (Vec<ToolCall>, Option<Tokens>) {
    let usage = end.captured_usage.as_ref().and_then(|usage| {
        reported_tokens(usage.prompt_tokens?.into(), usage.completion_tokens?.into())
    });
    let call = |call: chat::ToolCall| match call.fn_arguments {
        Value::String(text) => frames::tool_call(call.call_id, call.fn_name, &text),
        parsed => frames::tool_call(call.call_id, call.fn_name, &parsed.to_string()),
    };
    (end.captured_into_tool_calls().unwrap_or_default().into_iter().map(call).collect(), usage)
}

/// Sends a model one short request, and names what is wrong.
pub async fn test(model: &Endpoint) -> ModelTest {
    let prompt = Prompt {
        system: "Answer with one word.".into(),
        messages: vec![Message::User("Say OK.".into())],
        tools: Vec::new(),
    };
    let slow = || Fault::permanent("server", "it gave no whole answer within 25 seconds");
    match tokio::time::timeout(TEST_TIME, stream(model, &prompt, |_| {}))
        .await
        .unwrap_or_else(|_| Err(slow()))
    {
        Ok(Answer { usage: Some(_), .. }) => {
            ModelTest { ok: true, fault: None, detail: "It answers.".into() }
        }
        Ok(_) => ModelTest {
            ok: true,
            fault: None,
            detail: "It answers, but counts no tokens, so its usage will be estimated.".into(),
        },
        Err(fault) => ModelTest {
            ok: false,
            fault: Some(fault.part.into()),
            detail: fault.summary(&Default::default()),
        },
    }
}
