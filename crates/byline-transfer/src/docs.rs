//! `byline import docs`.
//!
//! Each revision that an import makes is shown in one thread. That thread is how a repeat knows
//! which documents came from files, and which of their revisions did not.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use byline_client::api::{
    self, ArtifactInfo, ArtifactQuery, NewArtifact, NewEdit, NewThread, Version, VersionQuery,
};
use byline_client::id::{ArtifactId, ThreadId};
use byline_client::{Client, Error, Fact, Payload};
use byline_core::name;
use byline_types::{Invalid, limits};
use serde::Serialize;

use crate::files::{Files, Item};
use crate::left_out::{LeftOut, Reason};
use crate::progress;
use crate::server::Server;

const KIND: &str = "doc";
const THREAD_KEY: &str = "import:docs";
const THREAD_TITLE: &str = "Imported documents";
/// Joins a document's id and a version, in the notice that makes that version a base.
const MATCHES: &str = " matches its file at version ";
const EXTENSIONS: [&str; 2] = ["md", "markdown"];

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    created: Vec<String>,
    revised: Vec<String>,
    unchanged: usize,
    left_out: LeftOut,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { created, revised, unchanged, left_out } = self;
        for (verb, names) in [("Created", created), ("Revised", revised)] {
            names.iter().try_for_each(|name| writeln!(f, "{verb} {name}"))?;
        }
        let (created, revised) = (created.len(), revised.len());
        write!(f, "{created} created, {revised} revised, {unchanged} unchanged.{left_out}")
    }
}

pub async fn import(dir: &Path, client: &Client) -> Result<Summary> {
    if dir.is_file() {
        let message = format!("{} is a file; give the folder that holds it", dir.display());
        return Err(Invalid::input(message).into());
    }
    let mut summary = Summary::default();
    let (mut files, items) = Files::open(dir, &mut summary.left_out)?;
    let documents = by_name(items, &mut summary.left_out)?;
    if documents.is_empty() {
        let message = format!("{} holds no .md or .markdown files", dir.display());
        return Err(Invalid::input(message).into());
    }
    // Nothing is written unless every file can be read.
    documents.values().try_for_each(|item| read(&mut files, item).map(drop))?;

    let importer = DocumentImporter::load(Server::reach(client).await?).await?;
    let bar = progress::bar("Importing", documents.len());
    for (name, item) in documents {
        let stored = importer.store(&name, read(&mut files, &item)?).await;
        match stored.with_context(|| format!("cannot import {}", item.path))? {
            Outcome::Created => summary.created.push(name),
            Outcome::Revised => summary.revised.push(name),
            Outcome::Unchanged => summary.unchanged += 1,
            Outcome::LeftOut(reason) => summary.left_out.name(reason, item.path),
        }
        bar.inc(1);
    }
    Ok(summary)
}

/// The Markdown files, by the names of their documents.
fn by_name(items: Vec<Item>, left_out: &mut LeftOut) -> Result<BTreeMap<String, Item>, Invalid> {
    let mut documents = BTreeMap::<String, Item>::new();
    for item in items {
        let Some(stem) = markdown_stem(&item.path) else {
            left_out.name(Reason::NotMarkdown, item.path);
            continue;
        };
        let name = name::title("a document's name", stem).map_err(|e| e.at(&item.path))?;
        if let Some(other) = documents.get(&name) {
            let message = format!("{} and {} would be one document", other.path, item.path);
            return Err(Invalid::input(message + "; rename one of them"));
        }
        documents.insert(name, item);
    }
    Ok(documents)
}

fn markdown_stem(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)).then_some(stem)
}

/// A file's text with plain line ends, so that saving it on another system changes nothing.
fn read(files: &mut Files, item: &Item) -> Result<String, Invalid> {
    let text = files.read(item, limits::ARTIFACT_BYTES as u64)?;
    if text.contains('\0') {
        let message = format!("{} holds a NUL, so it is not text; save it as UTF-8", item.path);
        return Err(Invalid::input(message));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

enum Outcome {
    Created,
    Revised,
    Unchanged,
    LeftOut(Reason),
}

/// The workspace's documents, as the import finds them.
struct DocumentImporter {
    server: Server,
    thread: ThreadId,
    /// Those that the caller has imported, by the name that each had at first.
    imported: HashMap<String, ArtifactId>,
    /// The latest version of each that is known to be just what its file said. Merging from there
    /// keeps every edit that was made in Byline.
    bases: HashMap<ArtifactId, Version>,
    /// Those that are not archived.
    current: HashMap<ArtifactId, ArtifactInfo>,
    names: HashSet<String>,
}

impl DocumentImporter {
    async fn load(server: Server) -> Result<Self> {
        let (title, key) = (THREAD_TITLE.into(), Some(THREAD_KEY.into()));
        let new = NewThread { title, key, imported: true, ..NewThread::default() };
        let thread = server.client.call(api::CREATE_THREAD, (), &new).await?.id;

        let (mut imported, mut bases) = (HashMap::new(), HashMap::new());
        let mut entries = server.entries(thread);
        while let Some(page) = entries.next_page().await? {
            for entry in page.iter().filter(|entry| entry.stamp.author_id == server.me) {
                match entry.payload.as_fact() {
                    Some(Fact::ArtifactCreated { artifact_id, name, .. }) => {
                        imported.insert(name, artifact_id);
                        bases.insert(artifact_id, 1);
                    }
                    Some(Fact::ArtifactEdited { artifact_id, version, .. })
                        if bases.get(&artifact_id) == Some(&(version - 1)) =>
                    {
                        bases.insert(artifact_id, version);
                    }
                    _ => bases.extend(entry.payload.text().and_then(read_match)),
                }
            }
        }

        let (kind, limit) = (Some(KIND.into()), Some(limits::PAGE_MAX));
        let query = ArtifactQuery { kind, limit, ..ArtifactQuery::default() };
        let listed = server.client.all(api::LIST_ARTIFACTS, (), &query).await?;
        let names = listed.iter().map(|info| info.name.clone()).collect();
        let current = listed.into_iter().map(|info| (info.id, info)).collect();
        Ok(Self { server, thread, imported, bases, current, names })
    }

    async fn store(&self, name: &str, text: String) -> Result<Outcome, Error> {
        match self.imported.get(name).map(|id| self.current.get(id)) {
            Some(Some(document)) => self.revise(document, text).await,
            Some(None) => Ok(Outcome::LeftOut(Reason::Archived)),
            None if self.names.contains(name) => Ok(Outcome::LeftOut(Reason::NameTaken)),
            None => self.create(name, text).await,
        }
    }

    async fn create(&self, name: &str, text: String) -> Result<Outcome, Error> {
        let new = NewArtifact {
            kind: KIND.into(),
            name: name.into(),
            content: text.into(),
            thread_id: Some(self.thread),
            imported: true,
            ..NewArtifact::default()
        };
        self.server.client.call(api::CREATE_ARTIFACT, (), &new).await?;
        Ok(Outcome::Created)
    }

    /// The server merges the edit, and makes no revision of one that changes nothing.
    async fn revise(&self, document: &ArtifactInfo, text: String) -> Result<Outcome, Error> {
        let base_version = self.bases.get(&document.id).copied().unwrap_or(1);
        if base_version != document.version && self.note_match(document, &text).await? {
            return Ok(Outcome::Unchanged);
        }
        let edit = NewEdit {
            base_version,
            content: Some(text.into()),
            thread_id: Some(self.thread),
            imported: true,
            ..NewEdit::default()
        };
        match self.server.client.call(api::EDIT_ARTIFACT, document.id, &edit).await {
            Ok(now) if now.version == document.version => Ok(Outcome::Unchanged),
            Ok(_) => Ok(Outcome::Revised),
            Err(Error::Problem(problem)) if problem.code == "edit_conflict" => {
                Ok(Outcome::LeftOut(Reason::Conflict))
            }
            Err(error) => Err(error),
        }
    }

    /// Once an edited document and its file agree again, later merges start from there.
    async fn note_match(&self, document: &ArtifactInfo, text: &str) -> Result<bool, Error> {
        let (client, id) = (&self.server.client, document.id);
        let latest = client.call(api::GET_ARTIFACT, id, &VersionQuery::default()).await?;
        if latest.content != text {
            return Ok(false);
        }
        let notice = Payload::chat(format!("{id}{MATCHES}{}", latest.info.version));
        client.append(self.thread, vec![notice.with("notice", true)]).await?;
        Ok(true)
    }
}

fn read_match(notice: &str) -> Option<(ArtifactId, Version)> {
    let (id, version) = notice.split_once(MATCHES)?;
    Some((id.parse().ok()?, version.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_document_is_named_for_its_path_without_the_extension() {
        let cases = [
            ("a.md", Some("a")),
            ("guides/v1.2.MD", Some("guides/v1.2")),
            ("a.markdown", Some("a")),
            ("a.md/b", None),
            ("a.md.txt", None),
            ("md", None),
        ];
        for (path, name) in cases {
            assert_eq!(markdown_stem(path), name, "{path}");
        }
    }
}
