//! `byline feedback`.

use anyhow::Result;
use byline_client::api::{self, NewFeedback, Rating, ResourceQuery, Version};

use super::session::Session;
use crate::input::one_of;

pub const EXAMPLES: &str = "\
Examples:
  byline feedback ent_… down 'That was last year'
  byline feedback Runbook up --version 3
  byline feedback Runbook";

#[derive(clap::Args)]
pub struct Options {
    /// A message's id, or an artifact's id or name
    on: String,
    /// Leave it out to list the feedback so far
    #[arg(value_parser = one_of(Rating::ALL, Rating::as_str))]
    rating: Option<Rating>,
    comment: Option<String>,
    /// The artifact's revision [default: the latest]
    #[arg(long, requires = "rating")]
    version: Option<Version>,
    /// Take back your feedback on it
    #[arg(long, conflicts_with = "rating")]
    withdraw: bool,
}

pub async fn run(
    Options { on, rating, comment, version, withdraw }: Options,
    session: &Session,
) -> Result<()> {
    let Session { client, output, .. } = session;
    let resource_id = session.resource(&on).await?;
    if let Some(rating) = rating {
        return output.show(
            &client
                .call(
                    api::GIVE_FEEDBACK,
                    (),
                    &NewFeedback { resource_id, version, rating, comment },
                )
                .await?,
            "Recorded it.",
        );
    }
    let feedback = client
        .all(api::LIST_FEEDBACK, (), &ResourceQuery { resource_id, after: None, limit: None })
        .await?;
    if withdraw {
        let me = client.get(api::ME, ()).await?.id;
        for given in feedback.iter().filter(|given| given.author_id == me) {
            client.get(api::WITHDRAW_FEEDBACK, given.id).await?;
        }
        return output.done("None of your feedback stands on it now.");
    }
    session
        .table(
            &feedback,
            &["ts", "authorId", "version", "rating", "comment"],
            "There is no feedback on it.",
        )
        .await
}
