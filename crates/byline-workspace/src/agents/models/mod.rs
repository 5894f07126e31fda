//! Models. Owners add them, and their keys go to the model's server and nowhere else.

mod endpoint;
pub mod providers;
mod settings;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::name;
use byline_store::Query;
use byline_store::tables::{BotRow, EnvironmentRow, ModelRow, PrincipalRow};
use byline_types::api::{
    Model, ModelApi, ModelChange, ModelSetting, ModelTest, NewModel, Nothing, Page, Paging,
};
use byline_types::entry::Fact;
use byline_types::invalid::Quoted;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

pub(crate) use self::endpoint::endpoint;
pub use self::endpoint::{Endpoint, SMALLEST_WINDOW};

const HOW_TO_ADD: &str = "an owner adds one with `byline model add`";

/// A model as it stood when a test of it began.
#[derive(Clone)]
pub struct Tested(ModelRow);

/// What a test found.
#[derive(Clone)]
pub struct Findings {
    pub test: ModelTest,
    pub served_tokens: Option<u32>,
    pub saw_image: Option<bool>,
}

pub fn for_test(op: &Reading, name: &str) -> Result<(Tested, Endpoint)> {
    op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    let row = find(op, name)?.ok_or(Error::NotFound)?;
    Ok((Tested(row.clone()), endpoint(op, row)?))
}

/// Keeps a test's findings, unless the model has become another meanwhile.
pub fn note_test(op: &Writing, Tested(tested): Tested, findings: Findings) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    let Some(row) = op.tx.get(tested.id)?.filter(|row| is_same_server(row, &tested)) else {
        return Ok(());
    };
    let Findings { test, served_tokens, saw_image } = findings;
    op.log(&permit, row.id, Fact::ModelTested { name: row.name.clone(), ok: test.ok })?;
    let detail = op.work_mask(op.principal().id)?.apply(&test.detail).replace('\0', "");
    Ok(op.with(&permit).put(&ModelRow {
        // A server that works and tells no window may have been given a larger one.
        served_tokens: served_tokens.or(row.served_tokens.filter(|_| !test.ok)),
        saw_image: saw_image.or(row.saw_image),
        last_test: Some(ModelTest { detail, ..test }),
        ..row
    })?)
}

/// Keeps the window that a server has told of in a turn. `op` is the system's.
pub(crate) fn note_window(op: &Writing, called: &Endpoint, tokens: u32) -> Result<()> {
    let permit = op.authorize(WriteAction::MeterUsage, WORKSPACE)?;
    let is_same = |row: &ModelRow| (&row.base_url, &row.model) == (&called.base_url, &called.model);
    let is_news = |row: &ModelRow| row.served_tokens != Some(tokens);
    match op.tx.get(called.id)?.filter(is_same).filter(is_news) {
        Some(row) => Ok(op.with(&permit).put(&ModelRow { served_tokens: Some(tokens), ..row })?),
        None => Ok(()),
    }
}

fn is_same_server(one: &ModelRow, other: &ModelRow) -> bool {
    (one.api, &one.base_url, &one.model, &one.sealed_key)
        == (other.api, &other.base_url, &other.model, &other.sealed_key)
}

fn find(op: &Reading, name: &str) -> Result<Option<ModelRow>> {
    Ok(if name.contains('\0') { None } else { op.tx.first(ModelRow::called(name))? })
}

/// The model that a bot's settings name.
pub(crate) fn named(op: &Reading, name: &str) -> Result<ModelRow> {
    if let Some(row) = find(op, name)? {
        return Ok(row);
    }
    let known: Vec<_> =
        op.tx.all(Query::<ModelRow>::every())?.into_iter().map(|row| row.name).collect();
    Err(Error::invalid(match known.is_empty() {
        true => {
            format!("no model is set up yet; {HOW_TO_ADD}, or leave model out")
        }
        false => {
            format!("there is no model {}, only {}; {HOW_TO_ADD}", Quoted(name), known.join(", "))
        }
    }))
}

pub fn create(op: &Writing, (): (), new: NewModel) -> Result<Model> {
    let permit = op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    let name = name::member(&new.name)?;
    if find(op, &name)?.is_some() {
        return Err(Error::conflict(
            "name_taken",
            format!("there is already a model called {name}"),
        ));
    }
    let blank = ModelRow {
        id: fresh_id(),
        name,
        provider: None,
        api: ModelApi::default(),
        base_url: String::new(),
        model: String::new(),
        sealed_key: None,
        chosen_tokens: None,
        max_output_tokens: None,
        reasoning_effort: None,
        images: None,
        silence_seconds: None,
        input_price: None,
        output_price: None,
        cached_input_price: None,
        cache_write_price: None,
        last_test: None,
        served_tokens: None,
        saw_image: None,
    };
    save(op, &permit, blank, new.into())
}

pub fn change(op: &Writing, name: String, change: ModelChange) -> Result<Model> {
    let permit = op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    save(op, &permit, find(op, &name)?.ok_or(Error::NotFound)?, change)
}

fn save(op: &Writing, permit: &WritePermit, old: ModelRow, change: ModelChange) -> Result<Model> {
    let mut row = settings::apply(op, &old, change)?;
    if !is_same_server(&row, &old) {
        row.last_test = None;
    }
    if (&row.base_url, &row.model) != (&old.base_url, &old.model) {
        (row.served_tokens, row.saw_image) = (None, None);
    }
    op.with(permit).put(&row)?;
    op.log(permit, row.id, Fact::ModelSaved { name: row.name.clone(), model: row.model.clone() })?;
    Ok(show(row))
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Model>> {
    op.authorize(ReadAction::ListModels, WORKSPACE)?;
    op.page(Query::every(), &paging, |row| Ok(Some(show(row))))
}

pub fn remove(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    let row = find(op, &name)?.ok_or(Error::NotFound)?;
    if let Some(bot) = op.tx.first(BotRow::using(row.id))? {
        let bot = op.tx.require::<PrincipalRow>(bot.id)?.name;
        return Err(Error::conflict("in_use", format!("the bot {bot} uses this model")));
    }
    let mut environments = op.tx.all(Query::<EnvironmentRow>::every())?.into_iter();
    if let Some(user) = environments.find(|one| one.settings.model.as_ref() == Some(&row.name)) {
        return Err(Error::conflict(
            "in_use",
            format!("the environment {} uses this model", user.name),
        ));
    }
    op.with(&permit).delete(&row)?;
    op.log(&permit, row.id, Fact::ModelRemoved { name: row.name }).map(drop)
}

fn show(row: ModelRow) -> Model {
    let price = |price: Option<i64>| price.map(|price| price as f64 / settings::MILLION);
    let chosen = [
        row.provider.map(|_| ModelSetting::Provider),
        row.chosen_tokens.map(|_| ModelSetting::ContextTokens),
        row.images.map(|_| ModelSetting::Images),
    ];
    Model {
        provider: providers::of(&row),
        context_tokens: endpoint::window(&row),
        images: endpoint::takes_images(&row),
        chosen: chosen.into_iter().flatten().collect(),
        id: row.id,
        name: row.name,
        api: row.api,
        base_url: row.base_url,
        model: row.model,
        has_key: row.sealed_key.is_some(),
        served_tokens: row.served_tokens,
        max_output_tokens: row.max_output_tokens,
        reasoning_effort: row.reasoning_effort,
        silence_seconds: row.silence_seconds,
        input_price: price(row.input_price),
        output_price: price(row.output_price),
        cached_input_price: price(row.cached_input_price),
        cache_write_price: price(row.cache_write_price),
        last_test: row.last_test,
    }
}
