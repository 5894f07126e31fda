//! `byline model`.

use anyhow::{Context, Result, bail};
use byline_client::api::{self, ModelApi, ModelChange, ModelSetting, Provider};

use super::session::{Session, everything};
use crate::input::{one_of, read_hidden};

pub const EXAMPLES: &str = "\
Examples:
  byline model add local --provider ollama --model qwen3
  byline model add claude --provider anthropic --model MODEL --key
  byline model add own --base-url http://127.0.0.1:8080/v1 --model MODEL
  byline model test local

The server makes the calls, so an address is as the server sees it.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a model, and test it
    Add {
        /// What bots will call it
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Change a model, and test it
    Set {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the models
    List,
    /// Have a model call a tool and look at an image, learn its window, and name what it lacks
    Test { name: String },
    /// Remove a model that no bot uses
    Remove { name: String },
}

#[derive(clap::Args)]
pub struct Settings {
    /// Fills in the address and the wire format
    #[arg(long, value_parser = one_of(Provider::ALL, Provider::as_str))]
    provider: Option<Provider>,
    /// Its wire format [default: the provider's, or else openai]
    #[arg(long, value_parser = one_of(ModelApi::ALL, ModelApi::as_str))]
    api: Option<ModelApi>,
    /// Such as http://127.0.0.1:11434/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// What its server calls it
    #[arg(long)]
    model: Option<String>,
    /// Ask for its API key, or read it from standard input
    #[arg(long)]
    key: bool,
    /// The size of its window [default: what its server tells, or else 32000]
    #[arg(long, value_name = "N")]
    context_tokens: Option<u32>,
    /// The cap on one answer, its reasoning included [default: its server's]
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<u32>,
    /// A word that its server knows, such as low or high [default: none is sent]
    #[arg(long, value_name = "WORD")]
    reasoning_effort: Option<String>,
    /// Whether it is sent images [default: what its test finds]
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    images: Option<bool>,
    /// How long its server may send nothing [default: 120, or 300 for Ollama or a high effort]
    #[arg(long, value_name = "SECONDS")]
    silence: Option<u32>,
    /// For a million tokens
    #[arg(long, value_name = "PRICE")]
    input_price: Option<f64>,
    /// For a million tokens
    #[arg(long, value_name = "PRICE")]
    output_price: Option<f64>,
    /// For a million tokens read from its server's cache [default: the input price]
    #[arg(long, value_name = "PRICE")]
    cached_input_price: Option<f64>,
    /// For a million tokens written to that cache [default: the input price]
    #[arg(long, value_name = "PRICE")]
    cache_write_price: Option<f64>,
    /// Remove all its prices
    #[arg(long, conflicts_with_all = ["input_price", "output_price", "cached_input_price", "cache_write_price"])]
    no_prices: bool,
    /// Put these settings back to their defaults
    #[arg(long, value_name = "SETTING", value_delimiter = ',')]
    #[arg(value_parser = one_of(ModelSetting::ALL, ModelSetting::as_str))]
    clear: Vec<ModelSetting>,
    /// Save it without calling it
    #[arg(long)]
    no_test: bool,
}

impl Settings {
    fn change(&self) -> Result<ModelChange> {
        use ModelSetting::{CacheWritePrice, CachedInputPrice, InputPrice, OutputPrice};
        let prices = [InputPrice, OutputPrice, CachedInputPrice, CacheWritePrice];
        Ok(ModelChange {
            provider: self.provider,
            api: self.api,
            base_url: self.base_url.clone(),
            model: self.model.clone(),
            api_key: self.key.then(|| read_hidden("API key")).transpose()?,
            context_tokens: self.context_tokens,
            max_output_tokens: self.max_output_tokens,
            reasoning_effort: self.reasoning_effort.clone(),
            images: self.images,
            silence_seconds: self.silence,
            input_price: self.input_price,
            output_price: self.output_price,
            cached_input_price: self.cached_input_price,
            cache_write_price: self.cache_write_price,
            clear: [&self.clear[..], if self.no_prices { &prices } else { &[] }].concat(),
        })
    }
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let (model, no_test) = match command {
        Command::Add { name, settings } => {
            let has_address = settings.provider.is_some() || settings.base_url.is_some();
            if !has_address || settings.model.is_none() {
                Err(byline_types::Invalid::input(
                    "a new model needs --model, and --provider or --base-url",
                ))?;
            }
            let new = settings.change()?.named(name);
            (client.call(api::CREATE_MODEL, (), &new).await?, settings.no_test)
        }
        Command::Set { name, settings } => {
            (client.call(api::CHANGE_MODEL, name, &settings.change()?).await?, settings.no_test)
        }
        Command::List => {
            let none = "No model is set up. Add one with `byline model add`, or do without: `byline bot serve --help`.";
            let fields = [
                "name",
                "api",
                "baseUrl",
                "model",
                "hasKey",
                "contextTokens",
                "images",
                "inputPrice",
                "outputPrice",
            ];
            return output.table(
                &client.all(api::LIST_MODELS, (), &everything()).await?,
                &fields,
                none,
            );
        }
        Command::Test { name } => {
            let passed = test(session, name).await?;
            return output.show(&passed, &passed.detail);
        }
        Command::Remove { name } => {
            client.get(api::REMOVE_MODEL, name).await?;
            return output.done("Removed the model.");
        }
    };
    let name = &model.name;
    if !no_test {
        let passed = test(session, name.clone()).await;
        output.note(
            passed
                .with_context(|| {
                    format!(
                        "{name} is saved but does not work; mend it with `byline model set {name}`"
                    )
                })?
                .detail,
        );
    }
    output
        .show(&model, format!("Saved {name}. Use it with `byline bot create NAME --model {name}`."))
}

async fn test(session: &Session, name: String) -> Result<api::ModelTest> {
    let result = session.client.get(api::TEST_MODEL, name).await?;
    if let Some(fault) = &result.fault {
        bail!("the {fault} is at fault: {}", result.detail);
    }
    Ok(result)
}
