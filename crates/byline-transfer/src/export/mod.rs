//! `byline export`.

mod folder;
mod markdown;

use std::collections::btree_map::Entry as Slot;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::Result;
use byline_client::api::{
    self, ArtifactInfo, ArtifactQuery, Member, Message, ProposalQuery, ResourceQuery, Revision,
    Thread, VersionQuery,
};
use byline_client::id::{AttachmentId, PrincipalId};
use byline_client::{Client, Entry, Error};
use byline_types::entry::EntryKind;
use byline_types::limits;
use serde::Serialize;
use serde_json::Value;

use self::folder::{Folder, stem};
use crate::left_out::{LeftOut, Reason};
use crate::progress;
use crate::server::{Server, everything};

/// What an export wrote.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    folder: String,
    workspace: String,
    threads: usize,
    entries: usize,
    attachments: usize,
    artifacts: usize,
    revisions: usize,
    proposals: usize,
    members: usize,
    left_out: LeftOut,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Exported to {}:", self.folder)?;
        let counts = [
            (self.threads, "threads"),
            (self.entries, "entries"),
            (self.attachments, "attached files"),
            (self.artifacts, "artifacts"),
            (self.revisions, "revisions"),
            (self.proposals, "proposals"),
            (self.members, "members"),
        ];
        for (count, noun) in counts {
            write!(f, "\n{count:>9}  {noun}")?;
        }
        self.left_out.fmt(f)
    }
}

#[derive(Serialize)]
struct FullRevision<'a> {
    #[serde(flatten)]
    revision: &'a Revision,
    content: &'a Value,
}

pub async fn write(dir: &Path, client: &Client) -> Result<Summary> {
    let server = Server::reach(client).await?;
    let folder = Folder::create(dir)?;
    let summary = Summary {
        folder: dir.display().to_string(),
        workspace: client.workspace().into(),
        ..Summary::default()
    };
    let mut exporter = Exporter {
        server: &server,
        folder,
        members: BTreeMap::new(),
        attached: BTreeSet::new(),
        summary,
    };
    exporter.threads().await?;
    exporter.attachments().await?;
    exporter.artifacts().await?;
    exporter.proposals().await?;
    exporter.members().await?;
    // It comes last, so that a folder without it is known to be unfinished.
    exporter.folder.write_lines("export.json", &[&exporter.summary])?;
    Ok(exporter.summary)
}

struct Exporter<'a> {
    server: &'a Server,
    folder: Folder,
    /// Everyone who has been named so far, including those who have left.
    members: BTreeMap<PrincipalId, Member>,
    /// The files that the messages so far show.
    attached: BTreeSet<AttachmentId>,
    summary: Summary,
}

impl Exporter<'_> {
    /// A scoped key is refused some things, and access can end while an export runs.
    fn readable<T>(
        &mut self,
        what: impl fmt::Display,
        answer: Result<T, Error>,
    ) -> Result<Option<T>> {
        match answer {
            Err(error) if matches!(error.status(), Some(403 | 404)) => {
                self.summary.left_out.name(Reason::Unreadable, what);
                Ok(None)
            }
            answer => Ok(Some(answer?)),
        }
    }

    async fn load_members(&mut self, ids: &[Option<PrincipalId>]) -> Result<()> {
        for id in ids.iter().flatten() {
            if let Slot::Vacant(slot) = self.members.entry(*id) {
                slot.insert(self.server.client.get(api::GET_MEMBER, *id).await?);
            }
        }
        Ok(())
    }

    async fn threads(&mut self) -> Result<()> {
        let threads = self.server.client.all(api::LIST_THREADS, (), &everything()).await?;
        self.folder.write_lines("threads.jsonl", &threads)?;
        self.summary.threads = threads.len();
        let folder = self.folder.subfolder("threads")?;
        for thread in progress::bar("Threads", threads.len()).wrap_iter(threads.iter()) {
            self.thread(&folder, thread).await?;
        }
        Ok(())
    }

    async fn thread(&mut self, folder: &Folder, thread: &Thread) -> Result<()> {
        let stem = stem(&thread.title, thread.id);
        let mut lines = folder.file(&format!("{stem}.jsonl"))?;
        let mut prose = folder.file(&format!("{stem}.md"))?;
        prose.text(&markdown::title(thread))?;
        self.load_members(&[Some(thread.created_by)]).await?;

        let mut entries = self.server.entries(thread.id);
        while let Some(page) = self.readable(thread.id, entries.next_page().await)?.flatten() {
            self.summary.entries += page.len();
            let messages = self.server.client.messages_of(&page).await?;
            for entry in &page {
                lines.line(entry)?;
                self.attached
                    .extend(entry.payload.as_chat().into_iter().flat_map(|chat| chat.attachments));
                if !entry.payload.is(EntryKind::Heartbeat) && !entry.amends_a_message() {
                    prose.text(&self.render_entry(entry, messages.get(&entry.id)).await?)?;
                }
            }
        }
        lines.finish().and(prose.finish())
    }

    async fn attachments(&mut self) -> Result<()> {
        let (ids, client) = (std::mem::take(&mut self.attached), &self.server.client);
        let (mut lines, folder) =
            (self.folder.file("attachments.jsonl")?, self.folder.subfolder("attachments")?);
        for id in progress::bar("Files", ids.len()).wrap_iter(ids.into_iter()) {
            let fetching = async {
                Ok((client.get(api::GET_ATTACHMENT, id).await?, client.attachment(id).await?))
            };
            let Some((attachment, bytes)) = self.readable(id, fetching.await)? else { continue };
            let (name, extension) =
                attachment.name.rsplit_once('.').unwrap_or((&attachment.name, ""));
            let is_plain = (1..=8).contains(&extension.len())
                && extension.bytes().all(|b| b.is_ascii_alphanumeric());
            let mut file = folder.file(&format!(
                "{}.{}",
                stem(name, id),
                if is_plain { extension } else { "bin" }
            ))?;
            file.bytes(&bytes).and_then(|()| file.finish())?;
            lines.line(&attachment)?;
            self.summary.attachments += 1;
        }
        lines.finish()
    }

    async fn render_entry(&mut self, entry: &Entry, message: Option<&Message>) -> Result<String> {
        let (author, acting_for) = (entry.stamp.author_id, entry.stamp.acting_for);
        let quoted = entry.payload.as_chat().and_then(|chat| Some(chat.shared?.bot_id));
        self.load_members(&[Some(author), acting_for, quoted]).await?;
        let [acting_for, quoted] = [acting_for, quoted].map(|id| self.members.get(&id?));
        Ok(markdown::entry((entry, message), &self.members[&author], acting_for, quoted))
    }

    async fn artifacts(&mut self) -> Result<()> {
        let client = &self.server.client;
        let mut artifacts = Vec::new();
        for (archived, what) in [(false, "artifacts"), (true, "archived artifacts")] {
            let (archived, limit) = (Some(archived), Some(limits::PAGE_MAX));
            let query = ArtifactQuery { archived, limit, ..ArtifactQuery::default() };
            let listed = self.readable(what, client.all(api::LIST_ARTIFACTS, (), &query).await)?;
            artifacts.extend(listed.into_iter().flatten());
        }
        self.folder.write_lines("artifacts.jsonl", &artifacts)?;
        self.summary.artifacts = artifacts.len();
        if let Some(kinds) = self.readable("kinds", client.get(api::LIST_KINDS, ()).await)? {
            self.folder.write_lines("kinds.jsonl", &kinds.items)?;
        }

        let folder = self.folder.subfolder("artifacts")?;
        let mut feedback = self.folder.file("feedback.jsonl")?;
        for artifact in progress::bar("Artifacts", artifacts.len()).wrap_iter(artifacts.iter()) {
            self.artifact(&folder, artifact).await?;
            let query = ResourceQuery { resource_id: artifact.id.into(), after: None, limit: None };
            let given = client.all(api::LIST_FEEDBACK, (), &query).await;
            for item in self.readable(artifact.id, given)?.into_iter().flatten() {
                self.load_members(&[Some(item.author_id)]).await?;
                feedback.line(&item)?;
            }
        }
        feedback.finish()
    }

    async fn artifact(&mut self, folder: &Folder, artifact: &ArtifactInfo) -> Result<()> {
        let (client, id) = (&self.server.client, artifact.id);
        let listed = client.all(api::LIST_REVISIONS, id, &everything()).await;
        let Some(revisions) = self.readable(id, listed)? else { return Ok(()) };

        let stem = stem(&artifact.name, id);
        let mut history = folder.file(&format!("{stem}.jsonl"))?;
        let mut content = Value::Null;
        for revision in &revisions {
            let query = VersionQuery { version: Some(revision.version) };
            let answer = client.call(api::GET_ARTIFACT, id, &query).await;
            let Some(version) = self.readable(id, answer)? else { return history.finish() };
            content = version.content;
            history.line(&FullRevision { revision, content: &content })?;
            self.load_members(&[
                Some(revision.author_id),
                revision.acting_for,
                revision.accepted_by,
            ])
            .await?;
            self.summary.revisions += 1;
        }

        let (extension, text) = match content {
            Value::String(text) if artifact.kind == "doc" => ("md", text),
            content => ("json", format!("{content:#}\n")),
        };
        let mut latest = folder.file(&format!("{stem}.{extension}"))?;
        latest.text(&text)?;
        history.finish().and(latest.finish())
    }

    async fn proposals(&mut self) -> Result<()> {
        let client = &self.server.client;
        let query = ProposalQuery { limit: Some(limits::PAGE_MAX), ..ProposalQuery::default() };
        let listed = client.all(api::LIST_PROPOSALS, (), &query).await;
        let mut lines = self.folder.file("proposals.jsonl")?;
        for proposal in self.readable("proposals", listed)?.into_iter().flatten() {
            let detail = client.get(api::GET_PROPOSAL, proposal.id).await;
            if let Some(detail) = self.readable(proposal.id, detail)? {
                lines.line(&detail)?;
                self.load_members(&[
                    Some(proposal.author_id),
                    proposal.acting_for,
                    proposal.decided_by,
                ])
                .await?;
                self.summary.proposals += 1;
            }
        }
        lines.finish()
    }

    async fn members(&mut self) -> Result<()> {
        let listed = self.server.client.all(api::LIST_MEMBERS, (), &everything()).await;
        let present = self.readable("the list of members", listed)?.into_iter().flatten();
        self.members.extend(present.map(|member| (member.id, member)));
        self.summary.members = self.members.len();
        self.folder.write_lines("members.jsonl", &Vec::from_iter(self.members.values()))
    }
}
