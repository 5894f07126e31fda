//! A model's test: a round trip with a tool, a look at an image, and its window.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use byline_core::mask::Mask;
use byline_types::api::{ModelLack, ModelTest, ToolInfo};
use byline_workspace::agents::models::{Endpoint, Findings};
use byline_workspace::agents::turns::context::Step;
use serde_json::json;
use tokio::time::{Instant, timeout_at};

use super::content::{Answer, Image, Message, Prompt};
use super::fault::{Cause, Fault};
use super::streaming::stream;
use super::usage::Meter;
use super::window;

/// With the questions about the window, it ends before a proxy's usual minute.
const TIME: Duration = Duration::from_secs(50);
/// Below this, the tools leave little room for a thread.
const SMALL_WINDOW: u32 = 8_000;
const PICTURE: &[u8] = include_bytes!("yellow-green.png");

struct Trial<'a> {
    model: &'a Endpoint,
    deadline: Instant,
    meter: Meter,
    is_ollama: bool,
}

/// Does with a model what a bot's turn does, and names what is wrong or missing.
pub async fn test(model: &Endpoint) -> Findings {
    let deadline = Instant::now() + TIME;
    let mut trial = Trial { model, deadline, meter: Meter::default(), is_ollama: false };
    let calls_tools = match trial.call_a_tool().await {
        Ok(calls_tools) => calls_tools,
        Err(fault) => return failed(model, fault).await,
    };
    let saw_image =
        if model.chosen_images == Some(false) { None } else { trial.show_an_image().await };
    let served_tokens = window::served(model).await;

    let (mut lacks, mut detail) = (Vec::new(), Vec::<String>::new());
    let mut say = |lack: Option<ModelLack>, sentence: &str| {
        lacks.extend(lack);
        detail.push(sentence.into());
    };
    match calls_tools {
        true => say(None, "It answers, and uses tools."),
        false => say(
            Some(ModelLack::Tools),
            "It answers, but did not call the tool that it was asked to, so its bots may not use theirs.",
        ),
    }
    match saw_image {
        Some(true) => say(None, "It sees images."),
        Some(false) => say(Some(ModelLack::Images), "It does not see images."),
        None => {}
    }
    if trial.meter.counted_input().is_none() {
        say(Some(ModelLack::Usage), "It counts no tokens, so its usage will be estimated.");
    }
    match (served_tokens, model.chosen_tokens) {
        (Some(small @ ..SMALL_WINDOW), _) => {
            let advice = window::how_to_widen(trial.is_ollama);
            let sentence =
                format!("Its window is only {small} tokens, so its bots see little: {advice}.");
            say(Some(ModelLack::Window), &sentence)
        }
        (Some(tokens), _) => say(None, &format!("Its window is {tokens} tokens.")),
        (None, None) => say(None, "Its server tells no window, so 32000 tokens are assumed."),
        (None, Some(_)) => {}
    }
    let test = ModelTest { ok: true, fault: None, lacks, detail: detail.join(" ") };
    Findings { test, served_tokens, saw_image }
}

/// A model that takes no tools still serves bots that have none, so its window matters.
async fn failed(model: &Endpoint, fault: Fault) -> Findings {
    let test = ModelTest {
        ok: false,
        fault: Some(fault.part.into()),
        lacks: fault.lacks_tools.then_some(ModelLack::Tools).into_iter().collect(),
        detail: fault.summary(&Mask::default()),
    };
    let served_tokens = if fault.lacks_tools { window::served(model).await } else { None };
    Findings { test, served_tokens, saw_image: None }
}

impl Trial<'_> {
    async fn ask(&mut self, prompt: &Prompt) -> Result<Answer, Fault> {
        let slow = |_| {
            let message = format!("it gave no whole answer within {} seconds", TIME.as_secs());
            Fault::new(Cause::Permanent, "server", message)
        };
        let asking = stream(self.model, prompt, &mut self.meter, |_| {});
        let answer = timeout_at(self.deadline, asking).await.map_err(slow)??;
        self.is_ollama |= window::is_ollama(self.model, &answer);
        Ok(answer)
    }

    /// The newest Claude models cannot be made to call a tool, so the model is only asked to.
    async fn call_a_tool(&mut self) -> Result<bool, Fault> {
        let schema = json!({"type": "object", "properties": {"reason": {"type": "string"}}});
        let tool = ToolInfo {
            name: "get_code".into(),
            description: "Gives today's code.".into(),
            input_schema: schema.as_object().cloned().unwrap_or_default(),
            read_only: true,
        };
        let mut prompt = Prompt {
            system: "Be brief.".into(),
            messages: vec![Message::User("Call get_code, and tell me the code.".into())],
            tools: vec![tool],
            ..Prompt::default()
        };
        let Answer { text: said, mut calls, opaque, cut, .. } = self.ask(&prompt).await?;
        if let Some(cut) = cut {
            let message = format!("even a short answer was {}", cut.in_words());
            return Err(Fault::new(Cause::Permanent, "model", message));
        }
        if calls.is_empty() {
            return Ok(false);
        }
        calls.iter_mut().for_each(|call| call.result = Some(json!({"code": "heron"}).to_string()));
        prompt.messages.push(Message::Assistant(Step { said, calls, opaque }));
        self.ask(&prompt).await.map(|_| true)
    }

    /// Some servers drop an image and answer all the same, so only the answer tells.
    async fn show_an_image(&mut self) -> Option<bool> {
        let image =
            Image { media_type: "image/png".into(), base64: BASE64_STANDARD.encode(PICTURE) };
        let question = Message::User("Name the two colours in this image, in English.".into());
        let messages = vec![question, Message::Image(Arc::new(image))];
        match self.ask(&Prompt { system: "Be brief.".into(), messages, ..Prompt::default() }).await
        {
            Ok(Answer { text, cut: None, .. }) => {
                Some(["yellow", "green"].iter().all(|colour| text.to_lowercase().contains(colour)))
            }
            Err(Fault { cause: Cause::Images, .. }) => Some(false),
            _ => None,
        }
    }
}
