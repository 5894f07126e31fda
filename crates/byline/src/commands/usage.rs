//! `byline usage` and `byline budget`.

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{self, Grouping, NewBudget, Period, UsageQuery};
use byline_client::id::BudgetId;
use serde_json::json;

use super::session::{Session, everything, optional};
use crate::input::{one_of, past};

pub const EXAMPLES: &str = "\
Examples:
  byline usage
  byline usage --by principal --since 30d

ESTIMATED is for calls whose server gave no count. REPORTED is what runs said that they used.";

pub const BUDGET_EXAMPLES: &str = "\
Examples:
  byline budget set month --cost 200
  byline budget set day --tokens 500000 --for scribe
  byline budget list";

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value = "bot", value_parser = one_of(Grouping::ALL, Grouping::as_str))]
    by: Grouping,
    /// Such as 7d or 2026-12-01
    #[arg(long, value_name = "WHEN", value_parser = past)]
    since: Option<Timestamp>,
    #[arg(long, value_name = "WHEN", value_parser = past)]
    until: Option<Timestamp>,
}

pub async fn run(Options { by, since, until }: Options, session: &Session) -> Result<()> {
    let mut query = UsageQuery { since, until, group_by: Some(by), after: None, limit: Some(1000) };
    let mut usage = session.client.call(api::GET_USAGE, (), &query).await?;
    while let Some(next) = usage.next.take() {
        query.after = Some(next);
        let page = session.client.call(api::GET_USAGE, (), &query).await?;
        usage.items.extend(page.items);
        usage.next = page.next;
    }
    if session.output.json {
        return session.output.line(json!(usage));
    }
    let row = |item: &api::UsageItem| {
        let mut row = json!(item);
        for (field, count) in
            [("estimated", item.spending.estimated), ("reported", item.spending.reported)]
        {
            row[field] =
                json!(Some(count.input_tokens + count.output_tokens).filter(|sum| *sum > 0));
        }
        row
    };
    let fields = [
        "day",
        "agentId",
        "principalId",
        "threadId",
        "inputTokens",
        "cachedInputTokens",
        "outputTokens",
        "estimated",
        "cost",
        "reported",
    ];
    session
        .table(&usage.items.iter().map(row).collect::<Vec<_>>(), &fields, "Nothing has been used.")
        .await
}

#[derive(clap::Subcommand)]
pub enum BudgetCommand {
    /// Set a cap for each UTC day or month. One that you leave out stays as it is
    Set {
        #[arg(value_parser = one_of(Period::ALL, Period::as_str))]
        period: Period,
        /// A bot, or a member whom bots act for [default: the whole workspace]
        #[arg(long = "for", value_name = "MEMBER")]
        member: Option<String>,
        #[arg(long, value_name = "N", required_unless_present = "cost")]
        tokens: Option<i64>,
        /// In the currency of the models' prices
        #[arg(long)]
        cost: Option<f64>,
    },
    /// List the caps, with what has been used
    List,
    /// Remove a budget, or one of its two caps
    Remove {
        id: BudgetId,
        /// Lift only this cap
        #[arg(long, value_name = "CAP", value_parser = one_of(api::Cap::ALL, api::Cap::as_str))]
        only: Option<api::Cap>,
    },
}

pub async fn budget(command: BudgetCommand, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        BudgetCommand::Set { period, member, tokens, cost } => {
            let principal_id =
                optional(&member, async |member| session.member(member).await).await?;
            output.show(
                &client
                    .call(api::SET_BUDGET, (), &NewBudget { principal_id, period, tokens, cost })
                    .await?,
                "Set the cap.",
            )
        }
        BudgetCommand::List => {
            let fields =
                ["id", "principalId", "period", "usedTokens", "tokens", "usedCost", "cost"];
            session
                .table(
                    &client.all(api::LIST_BUDGETS, (), &everything()).await?,
                    &fields,
                    "There are no caps.",
                )
                .await
        }
        BudgetCommand::Remove { id, only: Some(cap) } => {
            let change = api::BudgetChange { clear: vec![cap], ..api::BudgetChange::default() };
            output.show(&client.call(api::CHANGE_BUDGET, id, &change).await?, "Lifted the cap.")
        }
        BudgetCommand::Remove { id, only: None } => {
            client.get(api::REMOVE_BUDGET, id).await?;
            output.done("Removed the cap.")
        }
    }
}
