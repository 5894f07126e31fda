//! `byline why`.

use anyhow::Result;
use byline_client::api;
use byline_client::id::EntryId;

use super::session::Session;
use super::transcript;

pub const EXAMPLES: &str = "\
Example:
  byline why ent_…

`byline thread read --json` gives each entry's id.";

pub async fn run(id: EntryId, session: &Session) -> Result<()> {
    let causes = session.client.get(api::WHY, id).await?;
    let mut links = Vec::new();
    for cause in &causes.items {
        links.push(match cause.entry.as_ref().zip(cause.authority.as_ref()) {
            Some((entry, authority)) => {
                let (byline, text) = (
                    transcript::byline(session, entry).await?,
                    transcript::quote(&transcript::body(entry)),
                );
                format!("{byline}\n{text}  Authority: {authority}")
            }
            None => "something that you may not see".into(),
        });
    }
    session.output.show(&causes, links.join("\n\nbecause of\n\n"))
}
