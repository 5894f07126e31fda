//! Learns the window that a model is served with, and notices a prompt that was cut to fit it.

use std::time::Duration;

use axum::http::HeaderMap;
use byline_types::api::{ModelApi, Provider};
use byline_workspace::agents::models::Endpoint;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::content::{Answer, Prompt, items, text};
use super::fault::{Cause, Fault};
use super::transport::authorized;
use super::usage::Meter;

const PATIENCE: Duration = Duration::from_secs(3);
/// OpenRouter lists all of its models at once.
const LIST_BYTES: usize = 16 * 1024 * 1024;
/// Where a listed model has its window, for vLLM, llama.cpp, OpenRouter, Groq, DeepSeek, Mistral
/// and Anthropic.
const FIELDS: [&str; 6] = [
    "/max_model_len",
    "/meta/n_ctx",
    "/context_length",
    "/context_window",
    "/max_context_length",
    "/max_input_tokens",
];
/// No server cuts a prompt shorter, so a lower count is wrong for some other reason.
const SHORTEST_CUT: u32 = 1_000;

pub(super) fn is_ollama(model: &Endpoint, answer: &Answer) -> bool {
    answer.is_from_ollama || model.provider == Some(Provider::Ollama)
}

pub(super) fn how_to_widen(is_ollama: bool) -> &'static str {
    match is_ollama {
        true => "start Ollama with OLLAMA_CONTEXT_LENGTH=32000, and test the model again",
        false => "give it a larger one",
    }
}

/// Asks the model's own server, which may not tell.
pub(crate) async fn served(model: &Endpoint) -> Option<u32> {
    let Endpoint { base_url, model: name, .. } = model;
    if model.api == ModelApi::Anthropic {
        return in_listing(&get(model, format!("{base_url}/models/{name}")).await?);
    }
    match model.provider {
        Some(Provider::OpenAi) => None,
        Some(Provider::Gemini) => of_gemini(model).await,
        Some(Provider::Ollama) => of_ollama(model).await,
        Some(_) => listed(model).await,
        None => match tokio::join!(listed(model), of_llama_cpp(model)) {
            (None, None) => of_ollama(model).await,
            (listed, loaded) => loaded.or(listed),
        },
    }
}

/// The window that the server has, if there was cause to ask, and a fault if the prompt was cut.
pub(crate) async fn check(
    model: &Endpoint,
    prompt: &Prompt,
    answer: &Answer,
    meter: &Meter,
) -> (Option<u32>, Option<Fault>) {
    let is_too_few =
        |counted: &u32| *counted >= SHORTEST_CUT && (*counted as usize) < prompt.words() * 3 / 4;
    let too_few = meter.counted_input().filter(is_too_few);
    let is_ollama = is_ollama(model, answer);
    let told = match (is_ollama, too_few) {
        (true, _) => of_ollama(model).await,
        (false, Some(_)) => served(model).await,
        (false, None) => None,
    };
    let is_cut = |window: &u32| too_few.is_some() || looks_cut(model, prompt, *window, meter);
    let kept = told.map_or(too_few, |window| {
        Some(window).filter(|window| prompt.tokens() > *window).filter(is_cut)
    });
    let fault = kept.map(|kept| {
        let message = format!(
            "the server truncated a prompt of about {} tokens to its context window of {kept}; {}",
            prompt.tokens(),
            how_to_widen(is_ollama)
        );
        Fault::new(Cause::Truncation(kept), "server", message)
    });
    (told, fault)
}

/// Whether a prompt that was reckoned larger than the window really was. The reckoning is cautious,
/// so one that was made for this very window is cut only if the count shows it: Ollama keeps as much
/// as fits, or else half of the window.
fn looks_cut(model: &Endpoint, prompt: &Prompt, window: u32, meter: &Meter) -> bool {
    const SLACK: u32 = 8;
    let is_at_a_limit = |counted: u32| {
        counted >= window.saturating_sub(SLACK) || counted.abs_diff(window / 2) <= SLACK
    };
    window < model.context_tokens
        || prompt.tokens() / 3 * 2 > window
        || meter.counted_input().is_none_or(is_at_a_limit)
}

fn count(number: &Value) -> Option<u32> {
    u32::try_from(number.as_u64()?).ok().filter(|tokens| *tokens > 0)
}

fn in_listing(listing: &Value) -> Option<u32> {
    FIELDS.iter().find_map(|at| count(listing.pointer(at)?))
}

async fn listed(model: &Endpoint) -> Option<u32> {
    let list = get(model, format!("{}/models", model.base_url)).await?;
    in_listing(items(&list["data"]).iter().find(|listing| listing["id"] == model.model)?)
}

/// Where a local server has its own API.
fn root(model: &Endpoint) -> &str {
    model.base_url.trim_end_matches("/v1")
}

async fn of_llama_cpp(model: &Endpoint) -> Option<u32> {
    count(
        &get(model, format!("{}/props", root(model))).await?["default_generation_settings"]["n_ctx"],
    )
}

async fn of_gemini(model: &Endpoint) -> Option<u32> {
    let (base, name) =
        (model.base_url.trim_end_matches("/openai"), model.model.trim_start_matches("models/"));
    let request = crate::http::client().ok()?.get(format!("{base}/models/{name}"));
    let request =
        model.key.iter().fold(request, |request, key| request.header("x-goog-api-key", key));
    count(&fetch(request).await?["inputTokenLimit"])
}

/// Only a loaded model has the window that it is served with. The length that it was trained to,
/// which Ollama also tells, is usually far more.
async fn of_ollama(model: &Endpoint) -> Option<u32> {
    let is_it = |loaded: &&Value| {
        let [name, asked] =
            [text(&loaded["name"]), &model.model].map(|it| it.trim_end_matches(":latest"));
        name.eq_ignore_ascii_case(asked)
    };
    let loaded = get(model, format!("{}/api/ps", root(model))).await?;
    if let Some(window) = items(&loaded["models"]).iter().find(is_it).and_then(in_listing) {
        return Some(window);
    }
    let request = crate::http::client().ok()?.post(format!("{}/api/show", root(model)));
    let request = authorized(model, request.json(&json!({"model": model.model})), HeaderMap::new());
    let shown = fetch(request).await?;
    text(&shown["parameters"])
        .lines()
        .find_map(|line| line.strip_prefix("num_ctx")?.trim().parse().ok())
}

async fn get(model: &Endpoint, url: String) -> Option<Value> {
    fetch(authorized(model, crate::http::client().ok()?.get(url), HeaderMap::new())).await
}

async fn fetch(request: RequestBuilder) -> Option<Value> {
    let mut response = request.timeout(PATIENCE).send().await.ok()?.error_for_status().ok()?;
    serde_json::from_slice(&crate::http::body(&mut response, LIST_BYTES).await).ok()
}
