//! `byline profile`.

use std::path::PathBuf;

use anyhow::Result;
use byline_client::api::{self, ProfileChange};
use byline_types::Invalid;

use super::session::{Session, optional};

pub const EXAMPLES: &str = "\
Examples:
  byline profile --display-name 'Ada Lovelace' --picture ada.png
  byline profile --bot scribe --display-name ''";

#[derive(clap::Args)]
pub struct Options {
    /// A bot that you manage, in place of yourself
    #[arg(long)]
    bot: Option<String>,
    /// Shown beside the handle. An empty one removes it
    #[arg(long, value_name = "NAME")]
    display_name: Option<String>,
    /// A PNG, JPEG, GIF or WebP file of up to 256 KiB
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// Remove the picture
    #[arg(long, conflicts_with = "picture")]
    no_picture: bool,
}

pub async fn run(options: Options, session: &Session) -> Result<()> {
    let client = &session.client;
    let id = match optional(&options.bot, async |bot| session.member(bot).await).await? {
        Some(bot) => bot,
        None => client.get(api::ME, ()).await?.id,
    };
    if let Some(path) = options.picture {
        let unread = |error| Invalid::input(format!("cannot read {}: {error}", path.display()));
        client.set_picture(id, &std::fs::read(&path).map_err(unread)?).await?;
    }
    if options.no_picture {
        client.get(api::REMOVE_PICTURE, id).await?;
    }
    if let Some(display_name) = options.display_name {
        client.call(api::CHANGE_PROFILE, id, &ProfileChange { display_name }).await?;
    }
    let member = client.get(api::GET_MEMBER, id).await?;
    session.output.table(&[member], &["name", "displayName", "picture"], "")
}
