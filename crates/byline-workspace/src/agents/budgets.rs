//! Daily and monthly caps, for the workspace, a bot or a principal.

use byline_access::{Owned, ReadAction, WriteAction, WritePermit};
use byline_store::Query;
use byline_store::tables::{BudgetRow, PrincipalRow};
use byline_types::api::{Budget, BudgetChange, Cap, NewBudget, Nothing, Page, Paging, Period};
use byline_types::entry::Fact;
use byline_types::id::{BudgetId, PrincipalId};
use byline_types::time::DAY;

use crate::agents::usage::COST_UNITS;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::members;

pub fn set(
    op: &Writing,
    (): (),
    NewBudget { principal_id, period, tokens, cost }: NewBudget,
) -> Result<Budget> {
    let permit = op.authorize(WriteAction::ManageBudgets, WORKSPACE)?;
    principal_id.map(|id| members::present(op, id)).transpose()?;
    let mut others = op.tx.all(Query::<BudgetRow>::every())?.into_iter();
    let old = others.find(|old| (old.principal_id, old.period) == (principal_id, period));
    let blank = || BudgetRow { id: fresh_id(), principal_id, period, tokens: None, cost: None };
    save(op, &permit, old.unwrap_or_else(blank), BudgetChange { tokens, cost, clear: Vec::new() })
}

pub fn change(op: &Writing, id: BudgetId, change: BudgetChange) -> Result<Budget> {
    let permit = op.authorize(WriteAction::ManageBudgets, WORKSPACE)?;
    save(op, &permit, op.find(id)?, change)
}

fn save(
    op: &Writing,
    permit: &WritePermit,
    old: BudgetRow,
    change: BudgetChange,
) -> Result<Budget> {
    let BudgetChange { tokens, cost, clear } = change;
    let in_range = tokens.is_none_or(|tokens| tokens >= 0)
        && cost.is_none_or(|cost| (0.0..=1e9).contains(&cost));
    let cost = cost.map(|cost| (cost * COST_UNITS).round() as i64);
    let row = BudgetRow {
        tokens: tokens.or(old.tokens.filter(|_| !clear.contains(&Cap::Tokens))),
        cost: cost.or(old.cost.filter(|_| !clear.contains(&Cap::Cost))),
        ..old
    };
    if !in_range || (row.tokens.is_none() && row.cost.is_none()) {
        return Err(Error::invalid(
            "give tokens or cost, each 0 or more, and a cost of at most a billion",
        ));
    }
    op.with(permit).put(&row)?;
    let budget = show(op, &row)?;
    op.log(permit, row.id, Fact::BudgetSaved { budget: budget.clone() })?;
    Ok(budget)
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Budget>> {
    op.authorize(ReadAction::ReadUsage, WORKSPACE)?;
    let sees_all = op.may(ReadAction::ReadAudit, WORKSPACE)?;
    op.page(Query::every(), &paging, |row: BudgetRow| {
        // The workspace's caps and a hosted bot's bind whoever asks, so they are everyone's.
        let is_open = |whose| -> Result<bool> {
            Ok(op.tx.require::<PrincipalRow>(whose)?.is_hosted_bot()
                || op.may_use(ReadAction::ReadUsage, WORKSPACE, (Owned::Budget, whose))?)
        };
        (sees_all || row.principal_id.map_or(Ok(true), is_open)?)
            .then(|| show(op, &row))
            .transpose()
    })
}

pub fn remove(op: &Writing, id: BudgetId, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageBudgets, WORKSPACE)?;
    op.with(&permit).delete(&op.find::<BudgetRow>(id)?)?;
    op.log(&permit, id, Fact::BudgetRemoved).map(drop)
}

/// Refuses another model call if the workspace, the bot or the principal has reached a cap.
pub(crate) fn check(op: &Reading, bot: PrincipalId, principal: PrincipalId) -> Result<()> {
    let rows = op.tx.all(Query::<BudgetRow>::every())?;
    for row in
        rows.iter().filter(|row| row.principal_id.is_none_or(|id| id == bot || id == principal))
    {
        let Budget { tokens, cost, used_tokens, used_cost, period, .. } = show(op, row)?;
        if tokens.is_some_and(|cap| used_tokens >= cap) || cost.is_some_and(|cap| used_cost >= cap)
        {
            let whose = row.principal_id.map(|id| op.tx.require::<PrincipalRow>(id)).transpose()?;
            let whose = whose.map_or("the workspace".into(), |row| row.name);
            let message = format!(
                "the budget of {whose} for this {period} is used up; an owner can raise its cap"
            );
            return Err(Error::conflict("over_budget", message));
        }
    }
    Ok(())
}

fn show(op: &Reading, row: &BudgetRow) -> Result<Budget> {
    let &BudgetRow { id, principal_id, period, tokens, cost } = row;
    let since = if period == Period::Day { op.now().floor(DAY) } else { op.now().floor_to_month() };
    let (used_tokens, used) = op.tx.spent(since, principal_id)?;
    let cost = cost.map(|cost| cost as f64 / COST_UNITS);
    Ok(Budget {
        id,
        principal_id,
        period,
        tokens,
        cost,
        used_tokens,
        used_cost: used as f64 / COST_UNITS,
    })
}
