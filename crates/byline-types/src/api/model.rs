//! The language models that hosted bots use.

use super::{Nothing, Page, Paging};
use crate::id::ModelId;
use crate::string_enum;

string_enum! {
    /// The wire format that a model's server speaks.
    #[derive(Default)]
    pub open enum ModelApi {
        #[default]
        OpenAi = "openai",
        Anthropic = "anthropic",
    }
}

string_enum! {
    pub enum Price {
        Input = "inputPrice",
        Output = "outputPrice",
    }
}

answer! {
    /// A model. Its key is never shown.
    pub struct Model {
        pub id: ModelId,
        pub name: String,
        pub api: ModelApi,
        pub base_url: String,
        pub model: String,
        pub has_key: bool,
        pub context_tokens: u32,
        pub input_price: Option<f64>,
        pub output_price: Option<f64>,
        /// Null if it has not been tested since its address, model or key changed.
        pub last_test: Option<ModelTest>,
    }

    /// What came of sending a model one short request.
    pub struct ModelTest {
        pub ok: bool,
        /// What is wrong: `address`, `key`, `model` or `server`.
        pub fault: Option<String>,
        pub detail: String,
    }
}

request! {
    #[derive(Default)]
    pub struct NewModel {
        /// What bots call it.
        pub name: String,
        pub api: ModelApi,
        /// Such as `http://127.0.0.1:11434/v1`.
        pub base_url: String,
        /// What its server calls it.
        pub model: String,
        pub api_key: Option<String>,
        /// Its window. 32000 by default.
        pub context_tokens: Option<u32>,
        /// For a million tokens, in any one currency.
        pub input_price: Option<f64>,
        pub output_price: Option<f64>,
    }

    /// What is left out stays as it is, but a key is never sent to a new host: give it again.
    #[derive(Default)]
    pub struct ModelChange {
        pub api: Option<ModelApi>,
        pub base_url: Option<String>,
        pub model: Option<String>,
        /// An empty one removes the key.
        pub api_key: Option<String>,
        pub context_tokens: Option<u32>,
        pub input_price: Option<f64>,
        pub output_price: Option<f64>,
        /// The prices to remove.
        #[serde(default)]
        pub clear: Vec<Price>,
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
    /// Sends a model one short request, and names what is wrong.
    TEST_MODEL: Post "/models/{name}/test", (String, Nothing) -> 200 ModelTest;
}
