use byline_types::Timestamp;
use byline_types::api::Period;
use byline_types::id::{BudgetId, PrincipalId, ResourceId, ThreadId};

use crate::sql::{Query, record, text_fields};
use crate::{Result, Tx};

text_fields!(Period);

record! {
    UsageRow in "usage" {
        written_by [MeterUsage, Record]
        belongs_to [thread_id]
        key { day: Timestamp, agent_id: PrincipalId, principal_id: PrincipalId, thread_id: ThreadId }
        input_tokens: i64,
        output_tokens: i64,
        /// These two are parts of `input_tokens`.
        cached_tokens: i64,
        cache_write_tokens: i64,
        reported_input: i64,
        reported_output: i64,
        estimated_input: i64,
        estimated_output: i64,
        /// Billionths of the currency.
        cost: i64,
    }
}

impl UsageRow {
    pub fn between(since: Option<Timestamp>, until: Option<Timestamp>) -> Query<Self> {
        Query::every().and("day >= ?", since).and("day < ?", until)
    }
}

impl Query<UsageRow> {
    pub fn for_principal(self, principal: Option<PrincipalId>) -> Self {
        self.and("principal_id = ?", principal)
    }
}

record! {
    /// What one turn or run has used at its model, counted or estimated.
    WorkUsageRow in "work_usage" {
        written_by [MeterUsage]
        key { id: ResourceId }
        input_tokens: i64,
        output_tokens: i64,
        /// Billionths of the currency.
        cost: i64,
    }
}

record! {
    BudgetRow in "budgets" {
        written_by [ManageBudgets]
        key { id: BudgetId }
        /// `None` for the whole workspace.
        principal_id: Option<PrincipalId>,
        period: Period,
        tokens: Option<i64>,
        /// Billionths of the currency.
        cost: Option<i64>,
    }
}

impl Tx<'_> {
    /// The tokens and the cost that count against a budget: by a bot, or for a principal.
    pub fn spent(&self, since: Timestamp, by: Option<PrincipalId>) -> Result<(i64, i64)> {
        let Query { condition, params, .. } =
            UsageRow::between(Some(since), None).and("? IN (agent_id, principal_id)", by);
        let sql = format!(
            "SELECT CAST(COALESCE(SUM(input_tokens + output_tokens + estimated_input + estimated_output), 0) AS BIGINT), \
                    CAST(COALESCE(SUM(cost), 0) AS BIGINT) \
             FROM usage WHERE workspace = ? AND {condition}"
        );
        Ok(self
            .rows(&sql, &params, |mut row| Ok((row.take()?, row.take()?)))?
            .pop()
            .unwrap_or_default())
    }
}
