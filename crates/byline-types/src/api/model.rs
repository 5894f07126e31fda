//! The language models that hosted bots use.

use serde::{Deserialize, Deserializer};

use super::{Nothing, Page, Paging};
use crate::id::ModelId;
use crate::string_enum;

string_enum! {
    /// The wire format that a model's server speaks.
    #[derive(Default)]
    pub open enum ModelApi {
        /// Chat completions, which most servers speak.
        #[default]
        OpenAi = "openai",
        OpenAiResponses = "openai-responses",
        Anthropic = "anthropic",
    }
}

string_enum! {
    /// A maker of models' servers whose address, format and ways Byline knows.
    pub open enum Provider {
        OpenAi = "openai",
        Anthropic = "anthropic",
        Gemini = "gemini",
        DeepSeek = "deepseek",
        OpenRouter = "openrouter",
        Ollama = "ollama",
    }
}

string_enum! {
    /// A setting that a model can do without.
    pub open enum ModelSetting {
        Provider = "provider",
        ContextTokens = "contextTokens",
        MaxOutputTokens = "maxOutputTokens",
        ReasoningEffort = "reasoningEffort",
        Images = "images",
        SilenceSeconds = "silenceSeconds",
        InputPrice = "inputPrice",
        OutputPrice = "outputPrice",
        CachedInputPrice = "cachedInputPrice",
        CacheWritePrice = "cacheWritePrice",
    }
}

string_enum! {
    /// What a model's test found it to lack.
    pub open enum ModelLack {
        Tools = "tools",
        Images = "images",
        /// Its server counts no tokens.
        Usage = "usage",
        /// Its window is under 8000 tokens.
        Window = "window",
    }
}

answer! {
    /// A model. Its key is never shown.
    pub struct Model {
        pub id: ModelId,
        pub name: String,
        pub provider: Option<Provider>,
        pub api: ModelApi,
        pub base_url: String,
        pub model: String,
        pub has_key: bool,
        /// The window in force: the smaller of the owner's and the server's, or else 32000.
        pub context_tokens: u32,
        /// The window that its server has told of.
        pub served_tokens: Option<u32>,
        pub max_output_tokens: Option<u32>,
        pub reasoning_effort: Option<String>,
        /// Whether it is sent images.
        #[serde(default)]
        pub images: bool,
        pub silence_seconds: Option<u32>,
        pub input_price: Option<f64>,
        pub output_price: Option<f64>,
        pub cached_input_price: Option<f64>,
        pub cache_write_price: Option<f64>,
        /// Which of `provider`, `contextTokens` and `images` an owner has set. Byline finds the rest.
        #[serde(default)]
        pub chosen: Vec<ModelSetting>,
        /// Null if it has not been tested since its address, model or key changed.
        pub last_test: Option<ModelTest>,
    }

    /// What came of having a model call a tool and look at an image.
    pub struct ModelTest {
        pub ok: bool,
        /// What is wrong: `address`, `key`, `api`, `model` or `server`.
        pub fault: Option<String>,
        #[serde(default)]
        pub lacks: Vec<ModelLack>,
        pub detail: String,
    }

    /// What naming a provider fills in.
    pub struct ProviderInfo {
        pub name: Provider,
        pub title: String,
        pub api: ModelApi,
        pub base_url: String,
        pub needs_key: bool,
    }
}

request! {
    /// What is left out stays as it is, but a key is never sent to a new host: give it again.
    #[derive(Default)]
    pub struct ModelChange {
        /// Another one also sets `api` and `baseUrl`, unless they are given.
        pub provider: Option<Provider>,
        pub api: Option<ModelApi>,
        pub base_url: Option<String>,
        pub model: Option<String>,
        /// An empty one removes the key.
        pub api_key: Option<String>,
        pub context_tokens: Option<u32>,
        pub max_output_tokens: Option<u32>,
        pub reasoning_effort: Option<String>,
        pub images: Option<bool>,
        pub silence_seconds: Option<u32>,
        pub input_price: Option<f64>,
        pub output_price: Option<f64>,
        pub cached_input_price: Option<f64>,
        pub cache_write_price: Option<f64>,
        /// The settings to remove.
        #[serde(default)]
        pub clear: Vec<ModelSetting>,
    }

    pub struct NewModel {
        /// What bots call it.
        pub name: String,
        /// By default, it is recognized from the address.
        pub provider: Option<Provider>,
        /// By default the provider's, or else `openai`.
        #[serde(
            default = "ModelApi::left_out",
            deserialize_with = "ModelApi::known",
            skip_serializing_if = "ModelApi::is_left_out"
        )]
        pub api: ModelApi,
        /// Such as `http://127.0.0.1:11434/v1`. By default the provider's.
        #[serde(default)]
        pub base_url: String,
        /// What its server calls it. It is sent as it is.
        pub model: String,
        pub api_key: Option<String>,
        /// Its window. By default what its server tells, or else 32000.
        pub context_tokens: Option<u32>,
        /// The cap on one answer, its reasoning included.
        pub max_output_tokens: Option<u32>,
        /// A word that its server knows, such as `low`. By default none is sent.
        pub reasoning_effort: Option<String>,
        /// Whether it takes images. By default, what its test found.
        pub images: Option<bool>,
        /// How long its server may send nothing.
        pub silence_seconds: Option<u32>,
        /// For a million tokens, in any one currency.
        pub input_price: Option<f64>,
        pub output_price: Option<f64>,
        /// For input that is read from the server's cache. By default, `inputPrice`.
        pub cached_input_price: Option<f64>,
        /// For input that is written to it. By default, `inputPrice`.
        pub cache_write_price: Option<f64>,
    }
}

/// In a [`NewModel`], `Unknown` stands for a format that is left to the server.
impl ModelApi {
    fn left_out() -> Self {
        Self::Unknown
    }

    fn is_left_out(&self) -> bool {
        *self == Self::Unknown
    }

    fn known<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Default for NewModel {
    fn default() -> Self {
        ModelChange::default().named(String::new())
    }
}

impl ModelChange {
    /// A new model with these settings.
    pub fn named(self, name: String) -> NewModel {
        NewModel {
            name,
            provider: self.provider,
            api: self.api.unwrap_or_else(ModelApi::left_out),
            base_url: self.base_url.unwrap_or_default(),
            model: self.model.unwrap_or_default(),
            api_key: self.api_key,
            context_tokens: self.context_tokens,
            max_output_tokens: self.max_output_tokens,
            reasoning_effort: self.reasoning_effort,
            images: self.images,
            silence_seconds: self.silence_seconds,
            input_price: self.input_price,
            output_price: self.output_price,
            cached_input_price: self.cached_input_price,
            cache_write_price: self.cache_write_price,
        }
    }
}

impl From<NewModel> for ModelChange {
    fn from(new: NewModel) -> Self {
        Self {
            provider: new.provider,
            api: Some(new.api).filter(|api| !api.is_left_out()),
            base_url: Some(new.base_url).filter(|url| !url.is_empty()),
            model: Some(new.model),
            api_key: new.api_key,
            context_tokens: new.context_tokens,
            max_output_tokens: new.max_output_tokens,
            reasoning_effort: new.reasoning_effort,
            images: new.images,
            silence_seconds: new.silence_seconds,
            input_price: new.input_price,
            output_price: new.output_price,
            cached_input_price: new.cached_input_price,
            cache_write_price: new.cache_write_price,
            clear: Vec::new(),
        }
    }
}

routes! {
    /// Adds a model.
    CREATE_MODEL: Post "/models", ((), NewModel) -> 201 Model;
    /// Lists the models.
    LIST_MODELS: Get "/models", ((), Paging) -> 200 Page<Model>;
    /// Changes a model, given by its name or id.
    CHANGE_MODEL: Patch "/models/{name}", (String, ModelChange) -> 200 Model;
    /// Removes a model that no bot uses.
    REMOVE_MODEL: Delete "/models/{name}", (String, Nothing) -> 204 ();
    /// Has a model call a tool and look at an image, learns its window, and names what it lacks.
    TEST_MODEL: Post "/models/{name}/test", (String, Nothing) -> 200 ModelTest;
    /// Lists the providers whose address and format Byline knows.
    LIST_PROVIDERS: Get "/providers", ((), Nothing) -> 200 Page<ProviderInfo>;
}
