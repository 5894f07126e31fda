//! The providers whose addresses and formats Byline knows.

use byline_access::ReadAction;
use byline_store::tables::ModelRow;
use byline_types::api::{ModelApi, Nothing, Page, Provider, ProviderInfo};
use url::Url;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result};

pub(super) fn describe(name: Provider) -> Option<ProviderInfo> {
    use ModelApi::{Anthropic, OpenAi, OpenAiResponses};
    let (title, api, base_url) = match name {
        Provider::OpenAi => ("OpenAI", OpenAiResponses, "https://api.openai.com/v1"),
        Provider::Anthropic => ("Anthropic", Anthropic, "https://api.anthropic.com/v1"),
        Provider::Gemini => {
            ("Gemini", OpenAi, "https://generativelanguage.googleapis.com/v1beta/openai")
        }
        Provider::DeepSeek => ("DeepSeek", OpenAi, "https://api.deepseek.com"),
        Provider::OpenRouter => ("OpenRouter", OpenAi, "https://openrouter.ai/api/v1"),
        Provider::Ollama => ("Ollama", OpenAi, "http://127.0.0.1:11434/v1"),
        Provider::Unknown => return None,
    };
    let needs_key = name != Provider::Ollama;
    Some(ProviderInfo { name, title: title.into(), api, base_url: base_url.into(), needs_key })
}

fn all() -> impl Iterator<Item = ProviderInfo> {
    Provider::ALL.iter().copied().filter_map(describe)
}

/// The provider that an owner has named, or else the one at the model's address.
pub(super) fn of(row: &ModelRow) -> Option<Provider> {
    let address = Url::parse(&row.base_url).ok();
    let is_there = |known: &ProviderInfo| match (Url::parse(&known.base_url), &address) {
        // Ollama runs on any machine, at a port of its own.
        (Ok(usual), Some(address)) if usual.port().is_some() => usual.port() == address.port(),
        (Ok(usual), Some(address)) => usual.host() == address.host(),
        _ => false,
    };
    row.provider.or_else(|| all().find(is_there).map(|known| known.name))
}

pub fn list(op: &Reading, (): (), _: Nothing) -> Result<Page<ProviderInfo>> {
    op.authorize(ReadAction::ListModels, WORKSPACE)?;
    Ok(Page::whole(all().collect()))
}
