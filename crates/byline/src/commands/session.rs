//! The signed-in client, and finding things by the names that people use for them.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Context, Result};
use byline_client::Client;
use byline_client::api::{self, ArtifactQuery, Member, Paging};
use byline_client::id::{ArtifactId, PrincipalId, ResourceId, ThreadId};
use byline_core::name;
use tokio::sync::Mutex;

use super::saved_login::SavedLogin;
use crate::exit::{self, Exit};
use crate::output::Output;

pub const DEFAULT_URL: &str = "http://127.0.0.1:7420";

pub struct Session {
    pub client: Client,
    /// For masking it in what a run prints.
    pub token: String,
    pub output: Output,
    members: Mutex<HashMap<PrincipalId, Member>>,
}

impl Session {
    pub fn open(output: Output) -> Result<Self> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let url = variable("BYLINE_URL");
        // A saved key is never sent to another server than the one that issued it.
        let saved = SavedLogin::load()?
            .filter(|saved| url.as_ref().is_none_or(|url| url.trim_end_matches('/') == saved.url));
        let (saved_url, workspace, token) = match saved {
            Some(saved) => (saved.url, saved.workspace, Some(saved.token)),
            None => (DEFAULT_URL.into(), "main".into(), None),
        };
        let signed_out =
            || Exit(exit::NOT_SIGNED_IN, "run `byline login`, or set BYLINE_TOKEN".into());
        let token = variable("BYLINE_TOKEN").or(token).ok_or_else(signed_out)?;
        let workspace = variable("BYLINE_WORKSPACE").unwrap_or(workspace);
        Self::new(&url.unwrap_or(saved_url), &workspace, token, output)
    }

    pub fn new(url: &str, workspace: &str, token: String, output: Output) -> Result<Self> {
        let client = Client::new(url, workspace, &token)?;
        Ok(Self { client, token, output, members: Mutex::default() })
    }

    /// A thread, by its id or its title.
    pub async fn thread(&self, given: &str) -> Result<ThreadId> {
        find("thread", given, self.titled_threads()).await
    }

    /// A side thread's title is anyone's words, so it goes only by its id.
    async fn titled_threads(&self) -> Result<Vec<(String, ThreadId)>> {
        let mut threads = self.client.all(api::LIST_THREADS, (), &everything()).await?;
        threads.retain(|thread| thread.root_entry_id.is_none());
        Ok(threads.into_iter().map(|thread| (thread.title, thread.id)).collect())
    }

    pub async fn threads(&self, given: &[String]) -> Result<Option<Vec<ThreadId>>> {
        let mut threads = Vec::new();
        for thread in given {
            threads.push(self.thread(thread).await?);
        }
        Ok((!threads.is_empty()).then_some(threads))
    }

    /// A member, by their id or their name.
    pub async fn member(&self, given: &str) -> Result<PrincipalId> {
        find("member", given.trim_start_matches('@'), self.members()).await
    }

    /// A member or a group.
    pub async fn grantee(&self, given: &str) -> Result<PrincipalId> {
        let both = async { Ok([self.members().await?, self.groups().await?].concat()) };
        find("member or group", given.trim_start_matches('@'), both).await
    }

    async fn members(&self) -> Result<Vec<(String, PrincipalId)>> {
        let members = self.client.all(api::LIST_MEMBERS, (), &everything()).await?;
        Ok(members.into_iter().map(|member| (member.name, member.id)).collect())
    }

    pub async fn groups(&self) -> Result<Vec<(String, PrincipalId)>> {
        let groups = self.client.all(api::LIST_GROUPS, (), &everything()).await?;
        Ok(groups.into_iter().map(|group| (group.name, group.id)).collect())
    }

    /// With commas between them.
    pub async fn names(&self, ids: &[PrincipalId]) -> Result<String> {
        let mut names = Vec::new();
        for id in ids {
            names.push(self.who(*id).await?.name);
        }
        Ok(names.join(", "))
    }

    async fn artifacts(&self) -> Result<Vec<(String, ArtifactId)>> {
        let mut named = Vec::new();
        for archived in [false, true] {
            let query = ArtifactQuery {
                archived: Some(archived),
                limit: Some(1000),
                ..ArtifactQuery::default()
            };
            named.extend(
                self.client
                    .all(api::LIST_ARTIFACTS, (), &query)
                    .await?
                    .into_iter()
                    .map(|info| (info.name, info.id)),
            );
        }
        Ok(named)
    }

    /// An artifact, by its id or its name.
    pub async fn artifact(&self, given: &str) -> Result<ArtifactId> {
        find("artifact", given, self.artifacts()).await
    }

    /// Anything by its id, or a thread or an artifact by its name.
    pub async fn resource(&self, given: &str) -> Result<ResourceId> {
        find("thread or artifact", given, async {
            let threads =
                self.titled_threads().await?.into_iter().map(|(title, id)| (title, id.into()));
            Ok(threads
                .chain(self.artifacts().await?.into_iter().map(|(name, id)| (name, id.into())))
                .collect())
        })
        .await
    }

    pub async fn who(&self, id: PrincipalId) -> Result<Member> {
        let mut members = self.members.lock().await;
        if let Some(known) = members.get(&id) {
            return Ok(known.clone());
        }
        let member = self.client.get(api::GET_MEMBER, id).await?;
        members.insert(id, member.clone());
        Ok(member)
    }

    /// Prints a table in which members' ids are shown by name. JSON keeps the ids.
    pub async fn table(
        &self,
        items: &[impl serde::Serialize],
        fields: &[&str],
        if_empty: &str,
    ) -> Result<()> {
        let mut rows: Vec<_> = items.iter().map(|item| serde_json::json!(item)).collect();
        let shown = fields.iter().map(|field| {
            field.strip_suffix("Id").filter(|_| MEMBER_FIELDS.contains(field)).unwrap_or(field)
        });
        let shown: Vec<_> = shown.collect();
        for row in rows.iter_mut().filter(|_| !self.output.json) {
            for (field, label) in
                fields.iter().zip(&shown).filter(|(field, _)| MEMBER_FIELDS.contains(field))
            {
                if let Some(id) = row[field].as_str().and_then(|id| id.parse().ok()) {
                    row[label] = self.who(id).await?.name.into();
                }
            }
        }
        self.output.table(&rows, &shown, if_empty)
    }
}

const MEMBER_FIELDS: &[&str] = &[
    "acceptedBy",
    "actingFor",
    "agentId",
    "authorId",
    "botId",
    "createdBy",
    "grantedBy",
    "holderId",
    "installedBy",
    "keeperId",
    "principalId",
];

/// A secret is left out of the answer to a repeated request.
pub fn shown_once(secret: Option<&str>) -> Result<&str> {
    secret.context("it was made, but its secret was lost with a dropped connection; revoke it and make another")
}

pub fn everything() -> Paging {
    Paging { after: None, limit: Some(1000) }
}

/// Looks up what an optional argument names.
pub async fn optional<T>(
    given: &Option<String>,
    look_up: impl AsyncFnOnce(&str) -> Result<T>,
) -> Result<Option<T>> {
    match given {
        Some(given) => look_up(given).await.map(Some),
        None => Ok(None),
    }
}

/// Takes `given` as an id if it is one, and otherwise looks for the one thing of that name.
pub async fn find<Id: FromStr + Display + Copy>(
    noun: &str,
    given: &str,
    named: impl Future<Output = Result<Vec<(String, Id)>>>,
) -> Result<Id> {
    if let Ok(id) = given.parse() {
        return Ok(id);
    }
    let wanted = name::fold(given);
    let found: Vec<_> =
        named.await?.into_iter().filter(|(name, _)| name::fold(name) == wanted).collect();
    match found.as_slice() {
        [(_, id)] => Ok(*id),
        [] => {
            Err(Exit(exit::NOT_FOUND, format!("no {noun} that you can see is called {given:?}"))
                .into())
        }
        several => {
            let ids: Vec<_> = several.iter().map(|(_, id)| id.to_string()).collect();
            Err(Exit(
                exit::BAD_INPUT,
                format!("more than one {noun} is called {given:?}; use an id: {}", ids.join(", ")),
            )
            .into())
        }
    }
}
