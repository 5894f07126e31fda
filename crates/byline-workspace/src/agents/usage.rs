//! Token usage. What was metered, what was estimated and what runs reported are kept apart.

use std::collections::BTreeMap;

use byline_access::{ReadAction, WritePermit};
use byline_store::tables::{ModelRow, UsageRow, WorkUsageRow};
use byline_types::api::{Grouping, Paging, Spending, TokenCount, Usage, UsageItem, UsageQuery};
use byline_types::id::{PrincipalId, ResourceId, ThreadId};
use byline_types::time::DAY;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result, Writing};

/// Costs are stored in billionths of the currency.
pub(crate) const COST_UNITS: f64 = 1e9;

pub fn get(op: &Reading, (): (), query: UsageQuery) -> Result<Usage> {
    op.authorize(ReadAction::ReadUsage, WORKSPACE)?;
    let paging = Paging { after: query.after, limit: query.limit };
    let (skip, size) = (paging.cursor()?.unwrap_or(0usize), paging.size()?);
    let only = (!op.may(ReadAction::ReadAudit, WORKSPACE)?).then(|| op.principal().id);
    let rows = op.tx.all(
        UsageRow::between(query.since.map(|since| since.floor(DAY)), query.until)
            .for_principal(only),
    )?;

    let by = |grouping| query.group_by.is_none_or(|only| only == grouping);
    let mut groups: BTreeMap<_, Vec<&UsageRow>> = BTreeMap::new();
    for row in &rows {
        let thread = op.if_open(by(Grouping::Thread).then_some(row.thread_id))?;
        let (agent, principal) = (
            by(Grouping::Bot).then_some(row.agent_id),
            by(Grouping::Principal).then_some(row.principal_id),
        );
        groups
            .entry((by(Grouping::Day).then_some(row.day), agent, principal, thread))
            .or_default()
            .push(row);
    }
    let next = Some(skip.saturating_add(size))
        .filter(|end| *end < groups.len())
        .map(|end| end.to_string());
    let items = groups.into_iter().skip(skip).take(size).map(
        |((day, agent_id, principal_id, thread_id), rows)| UsageItem {
            day,
            agent_id,
            principal_id,
            thread_id,
            spending: total(&rows),
        },
    );
    Ok(Usage { items: items.collect(), total: total(&rows.iter().collect::<Vec<_>>()), next })
}

fn total(rows: &[&UsageRow]) -> Spending {
    let sum =
        |part: fn(&UsageRow) -> i64| rows.iter().map(|row| part(row)).fold(0, i64::saturating_add);
    let count = |input, output| TokenCount { input_tokens: sum(input), output_tokens: sum(output) };
    Spending {
        metered: count(|row| row.input_tokens, |row| row.output_tokens),
        cached_input_tokens: sum(|row| row.cached_tokens),
        cache_write_tokens: sum(|row| row.cache_write_tokens),
        estimated: count(|row| row.estimated_input, |row| row.estimated_output),
        reported: count(|row| row.reported_input, |row| row.reported_output),
        cost: sum(|row| row.cost) as f64 / COST_UNITS,
    }
}

/// What one call to a model used.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Used {
    /// All of it, with what was read from a cache or written to one.
    pub input: u32,
    pub cached: u32,
    pub cache_written: u32,
    /// With the reasoning.
    pub output: u32,
    /// The server gave no whole count.
    pub is_estimate: bool,
}

/// In millionths of the currency, for a million tokens.
#[derive(Clone, Copy)]
pub(crate) struct Prices {
    input: i64,
    cached: i64,
    cache_write: i64,
    output: i64,
}

impl Prices {
    pub(crate) fn of(model: &ModelRow) -> Self {
        let input = model.input_price.unwrap_or(0);
        Self {
            input,
            cached: model.cached_input_price.unwrap_or(input),
            cache_write: model.cache_write_price.unwrap_or(input),
            output: model.output_price.unwrap_or(0),
        }
    }

    fn cost(self, used: Used) -> i64 {
        let fresh = used.input.saturating_sub(used.cached).saturating_sub(used.cache_written);
        let parts = [
            (fresh, self.input),
            (used.cached, self.cached),
            (used.cache_written, self.cache_write),
            (used.output, self.output),
        ];
        let costs = parts.map(|(tokens, price)| price.saturating_mul(tokens.into()));
        costs.into_iter().fold(0, i64::saturating_add) / 1000
    }
}

/// Counts one of Byline's own calls to a model, for the turn or the run `id`.
pub(crate) fn meter(
    op: &Writing,
    permit: &WritePermit,
    id: ResourceId,
    whose: (PrincipalId, PrincipalId, ThreadId),
    prices: Prices,
    used: Used,
) -> Result<()> {
    let so_far =
        op.tx.get(id)?.unwrap_or(WorkUsageRow { id, input_tokens: 0, output_tokens: 0, cost: 0 });
    op.with(permit).put(&WorkUsageRow {
        id,
        input_tokens: so_far.input_tokens + i64::from(used.input),
        output_tokens: so_far.output_tokens + i64::from(used.output),
        cost: so_far.cost.saturating_add(prices.cost(used)),
    })?;
    add(op, permit, whose, |day| {
        if used.is_estimate {
            day.estimated_input += i64::from(used.input);
            day.estimated_output += i64::from(used.output);
        } else {
            day.input_tokens += i64::from(used.input);
            day.output_tokens += i64::from(used.output);
            day.cached_tokens += i64::from(used.cached);
            day.cache_write_tokens += i64::from(used.cache_written);
        }
        day.cost = day.cost.saturating_add(prices.cost(used));
    })
}

/// Adds to today's row for an agent, a principal and a thread.
pub(crate) fn add(
    op: &Writing,
    permit: &WritePermit,
    (agent_id, principal_id, thread_id): (PrincipalId, PrincipalId, ThreadId),
    count: impl FnOnce(&mut UsageRow),
) -> Result<()> {
    let day = op.now().floor(DAY);
    let mut row =
        op.tx.first(UsageRow::at(day, agent_id, principal_id, thread_id))?.unwrap_or(UsageRow {
            day,
            agent_id,
            principal_id,
            thread_id,
            input_tokens: 0,
            output_tokens: 0,
            cached_tokens: 0,
            cache_write_tokens: 0,
            reported_input: 0,
            reported_output: 0,
            estimated_input: 0,
            estimated_output: 0,
            cost: 0,
        });
    count(&mut row);
    Ok(op.with(permit).put(&row)?)
}
