//! `byline model`.

use anyhow::{Context, Result, bail};
use byline_client::api::{self, ModelApi, ModelChange, NewModel};

use super::session::{Session, everything};
use crate::input::{one_of, read_hidden};

pub const EXAMPLES: &str = "\
Examples:
  byline model add local --base-url http://127.0.0.1:11434/v1 --model qwen3 --context-tokens 8000
  byline model add claude --api anthropic --base-url https://api.anthropic.com/v1 --model MODEL --key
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
    /// Send a model one short request, and name what is wrong
    Test { name: String },
    /// Remove a model that no bot uses
    Remove { name: String },
}

#[derive(clap::Args)]
pub struct Settings {
    /// Its wire format [default: openai]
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
    /// The size of its window [default: 32000]
    #[arg(long, value_name = "N")]
    context_tokens: Option<u32>,
    /// For a million tokens
    #[arg(long, value_name = "PRICE")]
    input_price: Option<f64>,
    /// For a million tokens
    #[arg(long, value_name = "PRICE")]
    output_price: Option<f64>,
    /// Remove both prices
    #[arg(long, conflicts_with_all = ["input_price", "output_price"])]
    no_prices: bool,
    /// Save it without calling it
    #[arg(long)]
    no_test: bool,
}

impl Settings {
    fn change(&self) -> Result<ModelChange> {
        let &Self { api, context_tokens, input_price, output_price, .. } = self;
        let api_key = self.key.then(|| read_hidden("API key")).transpose()?;
        Ok(ModelChange {
            clear: if self.no_prices { api::Price::ALL.into() } else { Vec::new() },
            api,
            base_url: self.base_url.clone(),
            model: self.model.clone(),
            api_key,
            context_tokens,
            input_price,
            output_price,
        })
    }
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let (model, no_test) = match command {
        Command::Add { name, settings } => {
            let needed =
                || byline_types::Invalid::input("a new model needs --base-url and --model");
            let (base_url, model) =
                settings.base_url.clone().zip(settings.model.clone()).ok_or_else(needed)?;
            let ModelChange { api, api_key, context_tokens, input_price, output_price, .. } =
                settings.change()?;
            let new = NewModel {
                name,
                api: api.unwrap_or_default(),
                base_url,
                model,
                api_key,
                context_tokens,
                input_price,
                output_price,
            };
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
