//! Token usage, and caps on it.

use super::{Nothing, Page, Paging};
use crate::id::{BudgetId, PrincipalId, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    /// A calendar day or month, in UTC.
    pub enum Period {
        Day = "day",
        Month = "month",
    }
}

string_enum! {
    pub enum Grouping {
        Bot = "bot",
        Principal = "principal",
        Thread = "thread",
        Day = "day",
    }
}

string_enum! {
    pub enum Cap {
        Tokens = "tokens",
        Cost = "cost",
    }
}

answer! {
    #[derive(Default, Copy)]
    pub struct TokenCount {
        pub input_tokens: i64,
        pub output_tokens: i64,
    }

    #[derive(Default, Copy)]
    pub struct Spending {
        /// What model servers counted for Byline's own calls.
        #[serde(flatten)]
        pub metered: TokenCount,
        /// The part of `inputTokens` that servers read from their caches.
        #[serde(default)]
        pub cached_input_tokens: i64,
        /// The part that they wrote to them.
        #[serde(default)]
        pub cache_write_tokens: i64,
        /// Byline's guess for the calls that came with no count. Budgets include it.
        pub estimated: TokenCount,
        /// Of both of those, for the models that have prices.
        pub cost: f64,
        /// What runs said that they used. It counts for nothing.
        pub reported: TokenCount,
    }

    pub struct Usage {
        /// The totals of every page.
        #[serde(flatten)]
        pub total: Spending,
        pub items: Vec<UsageItem>,
        pub next: Option<String>,
    }

    /// With `groupBy`, only the field that it names is set.
    pub struct UsageItem {
        pub day: Option<Timestamp>,
        /// The bot, or a run's agent.
        pub agent_id: Option<PrincipalId>,
        pub principal_id: Option<PrincipalId>,
        /// Null also for threads that the caller may not see.
        pub thread_id: Option<ThreadId>,
        #[serde(flatten)]
        pub spending: Spending,
    }

    pub struct Budget {
        pub id: BudgetId,
        /// A bot, or whoever turns act for. Null for the whole workspace.
        pub principal_id: Option<PrincipalId>,
        pub period: Period,
        pub tokens: Option<i64>,
        pub cost: Option<f64>,
        pub used_tokens: i64,
        pub used_cost: f64,
    }
}

request! {
    #[derive(Default)]
    pub struct UsageQuery {
        /// From the UTC day that holds this time.
        pub since: Option<Timestamp>,
        pub until: Option<Timestamp>,
        pub group_by: Option<Grouping>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }

    /// A cap on tokens, on cost, or on both.
    pub struct NewBudget {
        pub principal_id: Option<PrincipalId>,
        pub period: Period,
        pub tokens: Option<i64>,
        pub cost: Option<f64>,
    }

    /// What is left out stays as it is.
    #[derive(Default)]
    pub struct BudgetChange {
        pub tokens: Option<i64>,
        pub cost: Option<f64>,
        /// The cap to lift. One has to stay.
        #[serde(default)]
        pub clear: Vec<Cap>,
    }
}

routes! {
    /// Sums token usage: everyone's for an admin, and otherwise the caller's own.
    GET_USAGE: Get "/usage", ((), UsageQuery) -> 200 Usage;
    /// Sets caps for a principal and a period. A cap that is left out stays as it is.
    SET_BUDGET: Post "/budgets", ((), NewBudget) -> 201 Budget;
    /// Changes or lifts one of a budget's caps.
    CHANGE_BUDGET: Patch "/budgets/{id}", (BudgetId, BudgetChange) -> 200 Budget;
    /// Lists the caps with what has been used: all for an admin, and otherwise those that bind the caller.
    LIST_BUDGETS: Get "/budgets", ((), Paging) -> 200 Page<Budget>;
    /// Removes a cap.
    REMOVE_BUDGET: Delete "/budgets/{id}", (BudgetId, Nothing) -> 204 ();
}
