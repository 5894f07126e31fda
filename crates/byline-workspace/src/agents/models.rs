//! Models. Owners add them, and their keys go to the model's server and nowhere else.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::name;
use byline_store::Query;
use byline_store::tables::{BotRow, EnvironmentRow, ModelRow, PrincipalRow};
use byline_types::api::{
    Model, ModelApi, ModelChange, ModelTest, NewModel, Nothing, Page, Paging, Price,
};
use byline_types::entry::Fact;
use byline_types::invalid::Quoted;
use url::Url;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

const HOW_TO_ADD: &str = "an owner adds one with `byline model add`";
const MILLION: f64 = 1e6;

/// All that is needed to call a model.
#[derive(Clone)]
pub struct Endpoint {
    pub name: String,
    pub api: ModelApi,
    pub base_url: String,
    pub model: String,
    pub key: Option<String>,
    pub context_tokens: u32,
    pub(crate) prices: (Option<i64>, Option<i64>),
}

pub(crate) fn endpoint(op: &Reading, row: ModelRow) -> Result<Endpoint> {
    let lost = || {
        let message = format!(
            "the key of model {} was encrypted with another secret key than this server's; set it again",
            row.name
        );
        Error::conflict("undecryptable", message)
    };
    let key = row
        .sealed_key
        .as_ref()
        .map(|sealed| op.shared.vault.open(row.id, sealed).ok_or_else(lost))
        .transpose()?;
    let ModelRow { name, api, base_url, model, context_tokens, input_price, output_price, .. } =
        row;
    Ok(Endpoint {
        name,
        api,
        base_url,
        model,
        key,
        context_tokens,
        prices: (input_price, output_price),
    })
}

/// A model as it stood when a test of it began.
pub struct Tested(ModelRow);

pub fn for_test(op: &Reading, name: &str) -> Result<(Tested, Endpoint)> {
    op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    let row = find(op, name)?.ok_or(Error::NotFound)?;
    Ok((Tested(row.clone()), endpoint(op, row)?))
}

/// Keeps a test's outcome, unless the model has become another meanwhile.
pub fn note_test(op: &Writing, Tested(tested): Tested, test: ModelTest) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    let Some(row) = op.tx.get(tested.id)?.filter(|row| is_same_server(row, &tested)) else {
        return Ok(());
    };
    op.log(&permit, row.id, Fact::ModelTested { name: row.name.clone(), ok: test.ok })?;
    let detail = op.work_mask(op.principal().id)?.apply(&test.detail).replace('\0', "");
    Ok(op.with(&permit).put(&ModelRow { last_test: Some(ModelTest { detail, ..test }), ..row })?)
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
    let NewModel { name, api, base_url, model, api_key, context_tokens, input_price, output_price } =
        new;
    let name = name::member(&name)?;
    if find(op, &name)?.is_some() {
        return Err(Error::conflict(
            "name_taken",
            format!("there is already a model called {name}"),
        ));
    }
    let (sealed_key, input, output) = (None, None, None);
    let row = ModelRow {
        id: fresh_id(),
        name,
        api,
        base_url,
        model,
        sealed_key,
        context_tokens: 32_000,
        input_price: input,
        output_price: output,
        last_test: None,
    };
    save(
        op,
        &permit,
        row,
        ModelChange {
            api_key,
            context_tokens,
            input_price,
            output_price,
            ..ModelChange::default()
        },
    )
}

pub fn change(op: &Writing, name: String, change: ModelChange) -> Result<Model> {
    let permit = op.authorize(WriteAction::ManageModels, WORKSPACE)?;
    let row = find(op, &name)?.ok_or(Error::NotFound)?;
    // Otherwise an owner could read a key that another had set, by pointing it at their own server.
    let moves =
        change.base_url.as_deref().map(address).transpose()?.is_some_and(|new| {
            address(&row.base_url).is_ok_and(|old| old.origin() != new.origin())
        });
    if moves && row.sealed_key.is_some() && change.api_key.is_none() {
        return Err(Error::invalid(
            "a key is never sent to a new host; give apiKey again, or an empty one",
        ));
    }
    save(op, &permit, row, change)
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

fn price(asked: Option<f64>, old: Option<i64>) -> Result<Option<i64>> {
    match asked {
        None => Ok(old),
        Some(price @ 0.0..=MILLION) => Ok(Some((price * MILLION).round() as i64)),
        Some(_) => Err(Error::invalid("a price is for a million tokens, from 0 to 1000000")),
    }
}

fn save(op: &Writing, permit: &WritePermit, old: ModelRow, change: ModelChange) -> Result<Model> {
    let sealed_key = match change.api_key.as_deref().map(str::trim) {
        None => old.sealed_key.clone(),
        Some("") => None,
        Some(key) if key.len() <= 4096 && key.bytes().all(|b| b.is_ascii_graphic()) => {
            Some(op.seal(old.id, key)?)
        }
        Some(_) => {
            return Err(Error::invalid(
                "apiKey must be plain ASCII, with no spaces or line breaks",
            ));
        }
    };
    let kept = |which, price: Option<i64>| price.filter(|_| !change.clear.contains(&which));
    let mut row = ModelRow {
        api: change
            .api
            .unwrap_or(old.api)
            .as_str()
            .parse()
            .map_err(|_| Error::invalid("api must be openai or anthropic"))?,
        base_url: address(&change.base_url.unwrap_or(old.base_url.clone()))?
            .as_str()
            .trim_end_matches('/')
            .into(),
        model: name::title("model", &change.model.unwrap_or(old.model.clone()))?,
        sealed_key,
        context_tokens: change.context_tokens.unwrap_or(old.context_tokens),
        input_price: price(change.input_price, kept(Price::Input, old.input_price))?,
        output_price: price(change.output_price, kept(Price::Output, old.output_price))?,
        ..old.clone()
    };
    if !is_same_server(&row, &old) {
        row.last_test = None;
    }
    if !(2_000..=2_000_000).contains(&row.context_tokens) {
        return Err(Error::invalid("contextTokens must be from 2000 to 2000000"));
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
    let ModelRow {
        id,
        name,
        api,
        base_url,
        model,
        sealed_key,
        context_tokens,
        input_price,
        output_price,
        last_test,
    } = row;
    let [input_price, output_price] =
        [input_price, output_price].map(|price| price.map(|price| price as f64 / MILLION));
    Model {
        id,
        name,
        api,
        base_url,
        model,
        has_key: sealed_key.is_some(),
        context_tokens,
        input_price,
        output_price,
        last_test,
    }
}
