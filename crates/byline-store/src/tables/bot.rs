use byline_types::api::{ModelApi, ModelTest, Provider, Tool, Trigger};
use byline_types::id::{ArtifactId, ModelId, PrincipalId, Seq, ThreadId};

use crate::sql::{Query, json_fields, query, record, text_fields};

text_fields!(ModelApi, Provider, Trigger);
json_fields!(ModelTest, Vec<String>, Vec<Tool>, Vec<ArtifactId>);

record! {
    ModelRow in "models" {
        written_by [ManageModels, RotateKey, MeterUsage]
        key { id: ModelId }
        name: String,
        /// `None` leaves it to the address.
        provider: Option<Provider>,
        api: ModelApi,
        base_url: String,
        model: String,
        sealed_key: Option<Vec<u8>>,
        /// The window that an owner has set.
        chosen_tokens: Option<u32>,
        max_output_tokens: Option<u32>,
        reasoning_effort: Option<String>,
        images: Option<bool>,
        silence_seconds: Option<u32>,
        /// Millionths of the currency, for a million tokens.
        input_price: Option<i64>,
        output_price: Option<i64>,
        cached_input_price: Option<i64>,
        cache_write_price: Option<i64>,
        last_test: Option<ModelTest>,
        /// The window that its server has told of.
        served_tokens: Option<u32>,
        /// Whether it named what was in its test's image.
        saw_image: Option<bool>,
    }
}

impl ModelRow {
    pub fn called(name_or_id: &str) -> Query<Self> {
        query!("? IN (name, id)", name_or_id.to_owned())
    }
}

record! {
    /// The settings of a bot that has not been removed.
    BotRow in "bots" {
        written_by [CreateBot, CreateHostedBot, ManageBot; MemberRemoved, ConnectorRemoved]
        belongs_to [id]
        key { id: PrincipalId }
        /// `None` for an outside bot.
        model_id: Option<ModelId>,
        instructions: String,
        speaks: Trigger,
        thread_ids: Vec<ThreadId>,
        ambient_model_id: Option<ModelId>,
        pause_seconds: u32,
        /// `None` for all of them.
        tools: Option<Vec<Tool>>,
        connectors: Vec<String>,
        artifact_ids: Vec<ArtifactId>,
        max_steps: u32,
        /// It hears nothing from before this entry, however far behind the director is.
        born_seq: Seq,
        /// Before this entry it hears only mentions.
        changed_seq: Seq,
    }
}

impl BotRow {
    pub fn using(model: ModelId) -> Query<Self> {
        query!("? IN (model_id, ambient_model_id)", model)
    }

    pub fn with_connectors() -> Query<Self> {
        query!("connectors <> '[]'")
    }

    /// Those that do not wait to be mentioned.
    pub fn unprompted() -> Query<Self> {
        query!("speaks <> ?", Trigger::Mention)
    }
}
