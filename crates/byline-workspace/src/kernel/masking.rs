//! Hides secrets' values in what is stored, or sent to a model.

use std::collections::BTreeSet;
use std::sync::Arc;

use byline_core::mask::Mask;
use byline_core::name;
use byline_store::Query;
use byline_store::tables::{ConnectionRow, ConnectorRow, DestinationRow, ModelRow, SecretRow};
use byline_types::api::Edit;
use byline_types::entry::ViaKind;
use byline_types::id::PrincipalId;
use serde_json::Value;

use crate::kernel::connector_secrets::{Account, ConnectorTarget};
use crate::kernel::error::Result;
use crate::kernel::http_target::HttpTarget;
use crate::kernel::operation::Reading;
use crate::kernel::sealing;
use crate::kernel::shared::Masking;

/// Masking anything shorter would mangle ordinary text.
pub(crate) const SHORTEST_SECRET: usize = 6;

impl Reading<'_, '_> {
    /// For what the caller stores: their own secrets and the shared ones. With other people's too,
    /// anyone could test guesses at those by posting them, or blot a word out of everyone's text.
    pub(crate) fn own_mask(&self) -> Result<Arc<Mask>> {
        self.mask(self.principal().id, Masking::Stored)
    }

    /// For what Byline's work for a principal sends or gets: the keys that it calls with, too.
    pub(crate) fn work_mask(&self, principal: PrincipalId) -> Result<Arc<Mask>> {
        self.mask(principal, Masking::Work)
    }

    /// What the caller's masks hide and other people's do not.
    pub(crate) fn personal_mask(&self) -> Result<Arc<Mask>> {
        self.mask(self.principal().id, Masking::Personal)
    }

    /// For what a tool reads: a turn's goes to a model, and anyone else's to the caller.
    pub(crate) fn mask_for_reading(&self) -> Result<Arc<Mask>> {
        if self.subject.stamp().via.kind == ViaKind::Runtime {
            self.work_mask(self.principal().id)
        } else {
            self.own_mask()
        }
    }

    fn mask(&self, principal: PrincipalId, masking: Masking) -> Result<Arc<Mask>> {
        let key = (self.caller.workspace, principal, masking);
        self.shared.masks.get(self.tx, key, || self.make_mask(principal, masking).map(Arc::new))
    }

    fn make_mask(&self, principal: PrincipalId, masking: Masking) -> Result<Mask> {
        let vault = &self.shared.vault;
        let secrets = self.tx.all(match masking {
            Masking::Personal => SecretRow::held_by(Some(principal)),
            Masking::Stored | Masking::Work => SecretRow::open_to(principal),
        })?;
        // A secret that cannot be read cannot be masked, and would be stored as it was pasted.
        let open = |row: &SecretRow| vault.open(row.id, &row.sealed).ok_or_else(sealing::wrong_key);
        let mut values = secrets.iter().map(open).collect::<Result<Vec<_>>>()?;
        if masking == Masking::Work {
            for row in self.tx.all(Query::<DestinationRow>::every())? {
                let target = HttpTarget::unseal(vault, row.id, &row.sealed);
                values.extend(target.and_then(|target| target.secret));
            }
            for row in self.tx.all(Query::<ConnectorRow>::every())? {
                values.extend(
                    ConnectorTarget::unseal(vault, &row)
                        .into_iter()
                        .flat_map(ConnectorTarget::secrets),
                );
            }
            for row in self.tx.all(ConnectionRow::of(principal))? {
                values.extend(Account::unseal(vault, &row).into_iter().flat_map(Account::secrets));
            }
            let models = self.tx.all(Query::<ModelRow>::every())?;
            values.extend(
                models.iter().filter_map(|row| vault.open(row.id, row.sealed_key.as_ref()?)),
            );
        }
        // A value that was saved with its line end is as secret without it.
        let values = values
            .iter()
            .map(|value| value.trim())
            // A file that holds it may have other line endings.
            .flat_map(|value| {
                let plain = value.replace("\r\n", "\n");
                BTreeSet::from([value.to_owned(), plain.replace('\n', "\r\n"), plain])
            })
            .filter(|value| value.len() >= SHORTEST_SECRET);
        Ok(Mask::with_escaped(values.collect()))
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
