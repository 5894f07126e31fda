//! `byline group`.

use anyhow::Result;
use byline_client::api::{self, Group, GroupChange, NewGroup};
use byline_client::id::PrincipalId;

use super::disclosure::Consent;
use super::session::{Session, everything, find};

pub const EXAMPLES: &str = "\
Examples:
  byline group create oncall grace linus
  byline grant add Incidents oncall editor
  byline group add oncall margaret
  byline group add oncall grace --manager";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the groups, with their members and managers
    List,
    /// Make a group that you manage, and print its id
    Create { name: String, members: Vec<String> },
    /// Add people, who can then read all that the group is granted
    Add {
        #[command(flatten)]
        people: People,
        #[command(flatten)]
        consent: Consent,
    },
    /// Take people out
    Remove(People),
    /// As an owner, make yourself a manager. It is announced wherever the group is granted
    TakeOver { group: String },
    /// Remove a group, and end its grants
    Delete { group: String },
}

#[derive(clap::Args)]
pub struct People {
    group: String,
    #[arg(required = true)]
    people: Vec<String>,
    /// As managers, who change who is in it
    #[arg(long)]
    manager: bool,
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let group = match command {
        Command::List => {
            let groups = client.all(api::LIST_GROUPS, (), &everything()).await?;
            if output.json || groups.is_empty() {
                return output.table(&groups, &[], "There are no groups yet.");
            }
            for group in groups {
                output.line(in_words(session, &group).await?)?;
            }
            return Ok(());
        }
        Command::Create { name, members } => {
            let new = NewGroup { name, member_ids: ids(session, &members).await? };
            let group = client.call(api::CREATE_GROUP, (), &new).await?;
            return output.show(&group, group.id);
        }
        Command::Add { people: People { group, people, manager }, consent } => {
            let (id, mut change) = (named(session, &group).await?, GroupChange::default());
            let list =
                if manager { &mut change.add_manager_ids } else { &mut change.add_member_ids };
            *list = ids(session, &people).await?;
            let who = people.join(", ");
            consent.ask(&format!("{who} will be able to read all that {group} is granted."))?;
            client.call(api::CHANGE_GROUP, id, &change).await?
        }
        Command::Remove(People { group, people, manager }) => {
            let (id, mut change) = (named(session, &group).await?, GroupChange::default());
            let list = if manager {
                &mut change.remove_manager_ids
            } else {
                &mut change.remove_member_ids
            };
            *list = ids(session, &people).await?;
            client.call(api::CHANGE_GROUP, id, &change).await?
        }
        Command::TakeOver { group } => {
            client.get(api::TAKE_OVER_GROUP, named(session, &group).await?).await?
        }
        Command::Delete { group } => {
            client.get(api::REMOVE_GROUP, named(session, &group).await?).await?;
            return output.done(format!("Removed {group}."));
        }
    };
    output.show(&group, in_words(session, &group).await?)
}

async fn named(session: &Session, given: &str) -> Result<PrincipalId> {
    find("group", given.trim_start_matches('@'), session.groups()).await
}

async fn ids(session: &Session, people: &[String]) -> Result<Vec<PrincipalId>> {
    let mut ids = Vec::new();
    for person in people {
        ids.push(session.member(person).await?);
    }
    Ok(ids)
}

pub async fn in_words(session: &Session, group: &Group) -> Result<String> {
    let (members, managers) =
        (session.names(&group.member_ids).await?, session.names(&group.manager_ids).await?);
    let or_nobody = |names: String| if names.is_empty() { "nobody".into() } else { names };
    Ok(format!("{}: {}; managed by {}", group.name, or_nobody(members), or_nobody(managers)))
}
