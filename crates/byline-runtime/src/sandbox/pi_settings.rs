//! The settings that fit `pi` to a model. It knows nothing of one behind the gateway.

use byline_types::api::{ModelApi, Provider};
use byline_workspace::agents::models::Endpoint;
use serde_json::{Value, json};

/// `pi` caps an answer at what its input leaves of the window, less this, and at 1 if that is nothing.
const MARGIN: u32 = 4096;
/// A smaller window has no room for that margin, so `pi` is told of one that includes most of it.
const ROOMY: u32 = 32_000;
/// What stays of the margin then, for `pi`'s guess at the size of a tool's result.
const SMALL_MARGIN: u32 = 512;
/// `pi`'s own default.
const USUAL_CAP: u32 = 16_384;

fn cap(model: &Endpoint) -> u32 {
    model.max_output_tokens.unwrap_or(model.answer_tokens().min(USUAL_CAP))
}

/// The content of `models.json`. The gateway adds the model's effort, so `pi` is to send none.
pub(super) fn models(model: &Endpoint, base_url: &str) -> Value {
    let mut compat = json!({});
    let api = match model.api {
        ModelApi::Anthropic => "anthropic-messages",
        ModelApi::OpenAiResponses => "openai-responses",
        _ => {
            // Gemini and Mistral refuse `store`. Ollama and DeepSeek ignore the newer name of the cap.
            compat["supportsStore"] = false.into();
            if model.provider != Some(Provider::OpenAi) {
                compat["maxTokensField"] = "max_tokens".into();
            }
            if model.is_claude_at_openrouter() {
                compat["cacheControlFormat"] = "anthropic".into();
            }
            "openai-completions"
        }
    };
    let mut entry = json!({
        "id": model.model,
        "contextWindow": told_window(model),
        "maxTokens": cap(model),
        "input": if model.images { &["text", "image"][..] } else { &["text"] },
        "compat": compat,
    });
    if model.api == ModelApi::OpenAiResponses {
        entry["samplingParams"] = json!({"include": ["reasoning.encrypted_content"]});
    }
    let provider =
        json!({"baseUrl": base_url, "api": api, "apiKey": "$BYLINE_TOKEN", "models": [entry]});
    json!({"providers": {"byline": provider}})
}

fn told_window(model: &Endpoint) -> u32 {
    model.context_tokens + if model.context_tokens < ROOMY { MARGIN - SMALL_MARGIN } else { 0 }
}

/// The content of `settings.json`. By its own defaults, `pi` never compacts in a small window.
pub(super) fn settings(model: &Endpoint) -> Value {
    let reserve = MARGIN + cap(model).min(model.answer_tokens());
    let recent = (model.context_tokens / 8).min(20_000);
    json!({"compaction": {"enabled": true, "reserveTokens": reserve, "keepRecentTokens": recent}})
}
