//! Secrets: encrypted at rest, never returned, and masked in what is stored or sent to a model.

use std::sync::Arc;

use byline_access::{Action, Permit};
use byline_core::mask::Mask;
use byline_core::name;
use byline_store::Query;
use byline_store::tables::{DestinationRow, ModelRow, SecretRow};
use byline_types::Invalid;
use byline_types::api::{Edit, NewSecret, Nothing, Page, Paging, Secret};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::{PrincipalId, SecretId};
use serde_json::Value;

use crate::access::WORKSPACE;
use crate::token::fresh_id;
use crate::{Error, Reading, Result, Writing, destinations};

/// Masking anything shorter would mangle ordinary text.
const SHORTEST: usize = 6;
const LONGEST: usize = 16 * 1024;
const MOST: usize = 100;

fn action(shared: bool) -> Action {
    if shared { Action::ManageSharedSecrets } else { Action::KeepSecret }
}

pub fn set(op: &Writing, (): (), NewSecret { name, value, shared }: NewSecret) -> Result<Secret> {
    let permit = op.authorize(action(shared), WORKSPACE)?;
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.'));
    if !plain || !(1..=64).contains(&name.len()) {
        return Err(Error::invalid(
            "a secret's name is up to 64 letters, digits, '_', '-' and '.', as in API_TOKEN",
        ));
    }
    if value.trim().len() < SHORTEST || value.len() > LONGEST {
        return Err(Error::invalid(format!(
            "a secret's value must have {SHORTEST} to {LONGEST} bytes"
        )));
    }
    let holder_id = (!shared).then(|| op.principal().id);
    let held = op.tx.all(SecretRow::held_by(holder_id))?;
    let id = match held.iter().find(|row| row.name == name) {
        Some(old) => old.id,
        None if held.len() < MOST => fresh_id(),
        None => {
            return Err(
                Invalid::too_large(format!("there may be {MOST} secrets for each holder")).into()
            );
        }
    };
    let row = SecretRow {
        id,
        name,
        holder_id,
        sealed: op.shared.vault.seal(id, &value)?,
        updated_at: op.now(),
    };
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::SecretSaved { name: row.name.clone(), shared })?;
    Ok(show(row))
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Secret>> {
    op.authorize(Action::ListSecrets, WORKSPACE)?;
    op.page(SecretRow::open_to(op.principal().id), &paging, |row| Ok(Some(show(row))))
}

pub fn remove(op: &Writing, id: SecretId, _: Nothing) -> Result<()> {
    let row: SecretRow = op.find(id)?;
    if row.holder_id.is_some_and(|holder| holder != op.principal().id) {
        return Err(Error::NotFound);
    }
    erase(op, &op.authorize(action(row.holder_id.is_none()), WORKSPACE)?, &row)
}

pub(crate) fn erase(op: &Writing, permit: &Permit, row: &SecretRow) -> Result<()> {
    op.with(permit).delete(row)?;
    op.log(
        permit,
        row.id,
        Fact::SecretRemoved { name: row.name.clone(), shared: row.holder_id.is_none() },
    )
    .map(drop)
}

pub(crate) fn show(row: SecretRow) -> Secret {
    Secret {
        id: row.id,
        name: row.name,
        shared: row.holder_id.is_none(),
        updated_at: row.updated_at,
    }
}

impl Reading<'_, '_> {
    /// For what the caller stores: their own secrets and the shared ones. With other people's too,
    /// anyone could test guesses at those by posting them.
    pub(crate) fn own_mask(&self) -> Result<Arc<Mask>> {
        self.mask(Some(self.principal().id))
    }

    /// For what goes to a model or comes from one: every secret, and the models' own keys.
    pub(crate) fn whole_mask(&self) -> Result<Arc<Mask>> {
        self.mask(None)
    }

    /// For what a tool reads: a turn's goes to a model, and anyone else's to the caller.
    pub(crate) fn mask_for_reading(&self) -> Result<Arc<Mask>> {
        if self.subject.stamp().via.kind == ViaKind::Runtime {
            self.whole_mask()
        } else {
            self.own_mask()
        }
    }

    fn mask(&self, principal: Option<PrincipalId>) -> Result<Arc<Mask>> {
        let (key, access, vault) =
            ((self.caller.workspace, principal), self.tx.access_version(), &self.shared.vault);
        if let Some(mask) = self.shared.masks.get(&key, access, self.now()) {
            return Ok(mask);
        }
        let secrets = self.tx.all(principal.map_or_else(Query::every, SecretRow::open_to))?;
        let mut values: Vec<_> =
            secrets.iter().filter_map(|row| vault.open(row.id, &row.sealed)).collect();
        if principal.is_none() {
            for row in self.tx.all(Query::<DestinationRow>::every())? {
                values.extend(destinations::unseal(self, &row).and_then(|target| target.secret));
            }
            let models = self.tx.all(Query::<ModelRow>::every())?;
            values.extend(
                models.iter().filter_map(|row| vault.open(row.id, row.sealed_key.as_ref()?)),
            );
        }
        // A value that was saved with its line end is as secret without it.
        let values = values
            .iter()
            .map(|value| value.trim().to_owned())
            .filter(|value| value.len() >= SHORTEST);
        let mask = Arc::new(Mask::with_escaped(values.collect()));
        self.shared.masks.insert(key, Arc::clone(&mask), access, None);
        Ok(mask)
    }

    pub(crate) fn masked(&self, mut content: Value) -> Result<Value> {
        self.own_mask()?.apply_to_json(&mut content);
        Ok(content)
    }

    pub(crate) fn masked_edit(&self, mut edit: Edit) -> Result<Edit> {
        let mask = self.own_mask()?;
        let patched =
            edit.patch.iter_mut().flatten().filter_map(|operation| operation.get_mut("value"));
        edit.content.iter_mut().chain(patched).for_each(|value| mask.apply_to_json(value));
        edit.edits
            .iter_mut()
            .flatten()
            .for_each(|replacement| replacement.new = mask.apply(&replacement.new));
        Ok(edit)
    }

    /// Checks and masks a title or a name, called `field` in any message.
    pub(crate) fn title(&self, field: &str, text: &str) -> Result<String> {
        Ok(name::title(field, &self.own_mask()?.apply(text))?)
    }

    /// Checks and masks free text that goes with a change, called `field` in any message.
    pub(crate) fn remark(&self, field: &str, text: Option<String>) -> Result<Option<String>> {
        let mask = self.own_mask()?;
        Ok(name::remark(field, text)?.map(|text| mask.apply(&text)))
    }
}
