//! Guardrails: an owner's `forbid` policies, which bind the very next check.

use byline_access::{ReadAction, WriteAction};
use byline_core::name;
use byline_store::Query;
use byline_store::tables::GuardrailRow;
use byline_types::Invalid;
use byline_types::api::{Guardrail, NewGuardrail, Nothing, Page, Paging};
use byline_types::entry::Fact;
use byline_types::id::GuardrailId;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

/// Every decision evaluates each of them.
const MOST: usize = 100;

pub fn create(op: &Writing, (): (), new: NewGuardrail) -> Result<Guardrail> {
    let permit = op.authorize(WriteAction::AddGuardrail, WORKSPACE)?;
    let name = name::slug(&new.name)?.to_owned();
    let others = op.tx.all(Query::<GuardrailRow>::every())?;
    if others.iter().any(|other| other.name == name) {
        return Err(Error::conflict(
            "name_taken",
            format!("there is already a guardrail called {name}"),
        ));
    }
    if others.len() >= MOST {
        return Err(Invalid::too_large(format!("a workspace may have {MOST} guardrails")).into());
    }
    let checked = op.shared.gate.with_guardrails([(&*name, &*new.policy)]);
    checked.map_err(|error| Invalid::new("invalid_policy", error.to_string()))?;

    let row = GuardrailRow {
        id: fresh_id(),
        name,
        policy: new.policy,
        created_by: op.author(),
        created_at: op.now(),
    };
    op.with(&permit).put(&row)?;
    op.log(
        &permit,
        row.id,
        Fact::GuardrailAdded { name: row.name.clone(), policy: row.policy.clone() },
    )?;
    Ok(show(row))
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Guardrail>> {
    op.authorize(ReadAction::ListGuardrails, WORKSPACE)?;
    op.page(Query::every(), &paging, |row| Ok(Some(show(row))))
}

pub fn remove(op: &Writing, id: GuardrailId, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::RemoveGuardrail, WORKSPACE)?;
    let row: GuardrailRow = op.find(id)?;
    op.with(&permit).delete(&row)?;
    op.log(&permit, id, Fact::GuardrailRemoved { name: row.name }).map(drop)
}

fn show(row: GuardrailRow) -> Guardrail {
    let GuardrailRow { id, name, policy, created_by, created_at } = row;
    Guardrail { id, name, policy, created_by, created_at }
}
