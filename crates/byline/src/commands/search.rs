//! `byline search`.

use anyhow::Result;
use byline_client::Timestamp;
use byline_client::api::{self, SearchQuery};

use super::session::Session;
use super::transcript::{local_time, quote};
use crate::input::past;
use crate::output::printable;

pub const EXAMPLES: &str = "\
Examples:
  byline search deploy friday
  byline search '\"roll back\"' from:grace in:Launch after:2026-11-30
  byline search outage --since 7d --json";

#[derive(clap::Args)]
pub struct Options {
    /// Words that must all occur. It takes '"a phrase"', from:NAME, in:TITLE, before:, after: and on:
    #[arg(required = true)]
    words: Vec<String>,
    /// Such as 7d or 2026-12-01
    #[arg(long, value_name = "WHEN", value_parser = past)]
    since: Option<Timestamp>,
    #[arg(long, value_name = "WHEN", value_parser = past)]
    until: Option<Timestamp>,
    /// Show the newest N, up to 1000
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub async fn run(Options { words, since, until, limit }: Options, session: &Session) -> Result<()> {
    let time_zone = jiff::tz::TimeZone::system().iana_name().map(String::from);
    let (q, limit) = (words.join(" "), Some(limit));
    let query = SearchQuery { q, since, until, time_zone, limit, ..SearchQuery::default() };
    let hits = session.client.call(api::SEARCH, (), &query).await?.items;
    if session.output.json || hits.is_empty() {
        return session.output.table(&hits, &[], "Nothing that you can read matches.");
    }
    for hit in hits {
        let (author, title) = (session.who(hit.author_id).await?.name, printable(&hit.title));
        session.output.line(format!(
            "{author} · {} · {} · {title}\n{}",
            local_time(hit.ts),
            hit.kind,
            quote(&hit.snippet)
        ))?;
    }
    Ok(())
}
