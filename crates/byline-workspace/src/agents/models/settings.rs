//! Checks an owner's settings for a model.

use std::ops::RangeInclusive;

use byline_core::name;
use byline_store::tables::ModelRow;
use byline_types::api::{ModelChange, ModelSetting};
use url::Url;

use super::endpoint::{LARGEST_WINDOW, SMALLEST_WINDOW};
use super::providers;
use crate::kernel::{Error, Result, Writing};

pub(super) const MILLION: f64 = 1e6;

/// The model as it is after a change.
pub(super) fn apply(op: &Writing, old: &ModelRow, change: ModelChange) -> Result<ModelRow> {
    use ModelSetting as Setting;
    let mut row = cleared(old.clone(), &change.clear)?;
    locate(&mut row, old, &change)?;
    row.sealed_key = key(op, &row, old, change.api_key.as_deref())?;
    row.model = name::title("model", change.model.as_ref().unwrap_or(&old.model))?;

    let window = SMALLEST_WINDOW..=LARGEST_WINDOW;
    for (which, asked, range, stored) in [
        (Setting::ContextTokens, change.context_tokens, window, &mut row.chosen_tokens),
        (
            Setting::MaxOutputTokens,
            change.max_output_tokens,
            16..=1_000_000,
            &mut row.max_output_tokens,
        ),
        (Setting::SilenceSeconds, change.silence_seconds, 1..=600, &mut row.silence_seconds),
    ] {
        *stored = asked.map(|number| within(which, number, range)).transpose()?.or(*stored);
    }
    for (asked, stored) in [
        (change.input_price, &mut row.input_price),
        (change.output_price, &mut row.output_price),
        (change.cached_input_price, &mut row.cached_input_price),
        (change.cache_write_price, &mut row.cache_write_price),
    ] {
        *stored = asked.map(price).transpose()?.or(*stored);
    }
    row.images = change.images.or(row.images);
    row.reasoning_effort =
        change.reasoning_effort.as_deref().map(effort).transpose()?.or(row.reasoning_effort);
    Ok(row)
}

fn cleared(mut row: ModelRow, settings: &[ModelSetting]) -> Result<ModelRow> {
    for setting in settings {
        match setting {
            ModelSetting::Provider => row.provider = None,
            ModelSetting::ContextTokens => row.chosen_tokens = None,
            ModelSetting::MaxOutputTokens => row.max_output_tokens = None,
            ModelSetting::ReasoningEffort => row.reasoning_effort = None,
            ModelSetting::Images => row.images = None,
            ModelSetting::SilenceSeconds => row.silence_seconds = None,
            ModelSetting::InputPrice => row.input_price = None,
            ModelSetting::OutputPrice => row.output_price = None,
            ModelSetting::CachedInputPrice => row.cached_input_price = None,
            ModelSetting::CacheWritePrice => row.cache_write_price = None,
            ModelSetting::Unknown => {
                let known: Vec<_> = ModelSetting::ALL.iter().map(|one| one.as_str()).collect();
                return Err(Error::invalid(format!("clear takes only {}", known.join(", "))));
            }
        }
    }
    Ok(row)
}

/// Sets the provider, the address and the format. A new provider brings its own of the other two.
fn locate(row: &mut ModelRow, old: &ModelRow, change: &ModelChange) -> Result<()> {
    let unknown = || {
        Error::invalid("provider must be openai, anthropic, gemini, deepseek, openrouter or ollama")
    };
    let named = change.provider.map(|name| providers::describe(name).ok_or_else(unknown));
    let is_new = |name| Some(name) != providers::of(old);
    let usual = named.transpose()?.filter(|known| is_new(known.name)).map(|known| known.base_url);
    let base_url = change.base_url.as_ref().or(usual.as_ref()).unwrap_or(&old.base_url);
    if base_url.is_empty() {
        return Err(Error::invalid("a model needs a provider or a baseUrl"));
    }
    row.base_url = address(base_url)?.as_str().trim_end_matches('/').into();
    row.provider = change.provider.or(row.provider);

    let moved_to = providers::of(row).filter(|name| is_new(*name)).and_then(providers::describe);
    let api = change.api.or(moved_to.map(|known| known.api)).unwrap_or(old.api);
    let unknown = |_| Error::invalid("api must be openai, openai-responses or anthropic");
    row.api = api.as_str().parse().map_err(unknown)?;
    Ok(())
}

fn key(op: &Writing, row: &ModelRow, old: &ModelRow, key: Option<&str>) -> Result<Option<Vec<u8>>> {
    let origin = |row: &ModelRow| address(&row.base_url).ok().map(|url| url.origin());
    match key.map(str::trim) {
        // Otherwise an owner could read a key that another had set, by pointing it at their own server.
        None if old.sealed_key.is_some() && origin(row) != origin(old) => Err(Error::invalid(
            "a key is never sent to a new host; give apiKey again, or an empty one",
        )),
        None => Ok(old.sealed_key.clone()),
        Some("") => Ok(None),
        Some(key) if key.len() <= 4096 && key.bytes().all(|b| b.is_ascii_graphic()) => {
            op.seal(old.id, key).map(Some)
        }
        Some(_) => Err(Error::invalid("apiKey must be plain ASCII, with no spaces or line breaks")),
    }
}

fn address(text: &str) -> Result<Url> {
    let is_plain = |url: &Url| {
        url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none()
    };
    let url = Url::parse(text.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url));
    url.ok_or_else(|| {
        Error::invalid(
            "baseUrl must look like http://127.0.0.1:11434/v1, with no password or query",
        )
    })
}

fn within(setting: ModelSetting, number: u32, range: RangeInclusive<u32>) -> Result<u32> {
    let wrong = || format!("{setting} must be from {} to {}", range.start(), range.end());
    range.contains(&number).then_some(number).ok_or_else(|| Error::invalid(wrong()))
}

fn price(asked: f64) -> Result<i64> {
    match asked {
        0.0..=MILLION => Ok((asked * MILLION).round() as i64),
        _ => Err(Error::invalid("a price is for a million tokens, from 0 to 1000000")),
    }
}

/// Each model has its own words for this, so any word is passed on.
fn effort(asked: &str) -> Result<String> {
    let word = asked.trim().to_ascii_lowercase();
    let is_a_word = (1..=32).contains(&word.len())
        && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    let wrong = || Error::invalid("reasoningEffort must be one word, such as low or high");
    is_a_word.then_some(word).ok_or_else(wrong)
}
