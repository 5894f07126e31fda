//! A model as it is called: its owner's settings, filled out with what Byline has found.

use std::time::Duration;

use byline_core::window::BYTES_PER_TOKEN;
use byline_store::tables::ModelRow;
use byline_types::api::{ModelApi, Provider};
use byline_types::id::ModelId;

use super::providers;
use crate::agents::usage::Prices;
use crate::kernel::{Error, Reading, Result};

pub const SMALLEST_WINDOW: u32 = 2_000;
pub const LARGEST_WINDOW: u32 = 2_000_000;
const ASSUMED_WINDOW: u32 = 32_000;
/// How much of a large window is kept for an answer that has no cap.
const LONGEST_ANSWER: u32 = 32_000;

/// All that is needed to call a model.
#[derive(Clone)]
pub struct Endpoint {
    pub(super) id: ModelId,
    pub name: String,
    pub provider: Option<Provider>,
    pub api: ModelApi,
    pub base_url: String,
    pub model: String,
    pub key: Option<String>,
    pub context_tokens: u32,
    pub chosen_tokens: Option<u32>,
    pub served_tokens: Option<u32>,
    pub max_output_tokens: Option<u32>,
    pub reasoning_effort: Option<String>,
    pub images: bool,
    pub chosen_images: Option<bool>,
    /// How long its server may send nothing.
    pub silence: Duration,
    pub(crate) prices: Prices,
}

impl Endpoint {
    /// Claude caches only what is marked, also behind OpenRouter's chat completions.
    pub fn is_claude_at_openrouter(&self) -> bool {
        self.provider == Some(Provider::OpenRouter) && self.model.starts_with("anthropic/")
    }

    /// The part of the window that is kept for the answer.
    pub fn answer_tokens(&self) -> u32 {
        match self.max_output_tokens {
            Some(cap) => cap.min(self.context_tokens / 2),
            None => LONGEST_ANSWER.min(self.context_tokens / 4),
        }
    }

    /// The rest of it, as [`byline_core::window::size`] measures.
    pub fn prompt_room(&self) -> usize {
        (self.context_tokens - self.answer_tokens()) as usize * BYTES_PER_TOKEN
    }
}

pub(super) fn window(row: &ModelRow) -> u32 {
    let known = row.chosen_tokens.into_iter().chain(row.served_tokens).min();
    known.unwrap_or(ASSUMED_WINDOW).clamp(SMALLEST_WINDOW, LARGEST_WINDOW)
}

pub(super) fn takes_images(row: &ModelRow) -> bool {
    let all_do = [Provider::OpenAi, Provider::Anthropic, Provider::Gemini];
    let is_likely = providers::of(row).is_some_and(|provider| all_do.contains(&provider));
    row.images.or(row.saw_image).unwrap_or(is_likely)
}

/// Ollama sends nothing while it loads a model and reads a prompt, nor do some that reason at length.
fn silence(op: &Reading, row: &ModelRow) -> Duration {
    let is_slow = providers::of(row) == Some(Provider::Ollama)
        || matches!(row.reasoning_effort.as_deref(), Some("high" | "xhigh" | "max"));
    let usual = op.shared.settings.stuck_after * if is_slow { 5 } else { 2 };
    row.silence_seconds.map_or(usual, |seconds| Duration::from_secs(seconds.into()))
}

pub(crate) fn endpoint(op: &Reading, row: ModelRow) -> Result<Endpoint> {
    let lost = || {
        let message = format!(
            "the key of model {} was encrypted with another secret key than this server's; set it again",
            row.name
        );
        Error::conflict("undecryptable", message)
    };
    let open = |sealed: &Vec<u8>| op.shared.vault.open(row.id, sealed).ok_or_else(lost);
    Ok(Endpoint {
        key: row.sealed_key.as_ref().map(open).transpose()?,
        provider: providers::of(&row),
        context_tokens: window(&row),
        images: takes_images(&row),
        silence: silence(op, &row),
        prices: Prices::of(&row),
        id: row.id,
        name: row.name,
        api: row.api,
        base_url: row.base_url,
        model: row.model,
        chosen_tokens: row.chosen_tokens,
        served_tokens: row.served_tokens,
        max_output_tokens: row.max_output_tokens,
        reasoning_effort: row.reasoning_effort,
        chosen_images: row.images,
    })
}
