//! `byline import slack`.
//!
//! The days are read three times, one at a time: to check them all before anything is written,
//! to index a conversation, and to send it.

mod archive;
mod import_state;
mod json;
mod layout;
mod markup;
mod message;
mod names;
mod summary;
mod upload;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use byline_client::Client;
use byline_client::api::{self, NewThread};
use byline_client::id::{EntryId, ThreadId};
use indicatif::ProgressBar;

use self::archive::{Archive, Conversation};
use self::import_state::{ExportIndex, ImportState};
pub use self::summary::Summary;
use self::upload::Uploader;
use crate::progress;
use crate::server::{Server, everything};

pub async fn import(path: &Path, dry_run: bool, client: &Client) -> Result<Summary> {
    let mut summary = Summary { dry_run, ..Summary::default() };
    let (mut archive, conversations) = Archive::open(path, &mut summary.left_out)?;
    let server = Server::reach(client).await?;

    let days: Vec<_> = conversations.iter().flat_map(|conversation| &conversation.days).collect();
    progress::bar("Checking", days.len())
        .wrap_iter(days.iter())
        .try_for_each(|day| archive.check(day))?;

    let existing = ExistingThreads::list(&server).await?;
    let bar = progress::bar("Importing", days.len());
    let mut importer = Importer { server, archive, existing, bar, summary };
    for conversation in &conversations {
        let stopped = || format!("stopped in {:?} (a repeat resumes there)", conversation.title);
        importer.conversation(conversation).await.with_context(stopped)?;
    }
    Ok(importer.summary)
}

/// The threads that the caller had made before this import.
struct ExistingThreads {
    ids: HashSet<ThreadId>,
    by_title: HashMap<(String, bool), ThreadId>,
    /// Each thread's side threads, whoever made them, with their messages.
    side_threads: HashMap<ThreadId, Vec<(EntryId, ThreadId)>>,
}

impl ExistingThreads {
    async fn list(server: &Server) -> Result<Self> {
        let mut threads = server.client.all(api::LIST_THREADS, (), &everything()).await?;
        let mut side_threads: HashMap<_, Vec<_>> = HashMap::new();
        for thread in &threads {
            if let Some((parent, root)) = thread.parent_thread_id.zip(thread.root_entry_id) {
                side_threads.entry(parent).or_default().push((root, thread.id));
            }
        }
        threads
            .retain(|thread| thread.created_by == server.me && thread.parent_thread_id.is_none());
        let ids = threads.iter().map(|thread| thread.id).collect();
        let titled = threads.into_iter().map(|thread| ((thread.title, thread.private), thread.id));
        Ok(Self { ids, by_title: titled.collect(), side_threads })
    }

    /// Asking by key would create the thread, so a dry run goes by the title.
    fn find_by_title(&self, conversation: &Conversation) -> Option<ThreadId> {
        let find = |private| self.by_title.get(&(conversation.title.clone(), private)).copied();
        find(conversation.private).or_else(|| find(true))
    }
}

struct Importer {
    server: Server,
    archive: Archive,
    existing: ExistingThreads,
    bar: ProgressBar,
    summary: Summary,
}

impl Importer {
    async fn conversation(&mut self, conversation: &Conversation) -> Result<()> {
        let thread = match self.summary.dry_run {
            true => self.existing.find_by_title(conversation),
            false => Some(self.find_or_create(conversation).await?),
        };
        let is_new = thread.is_none_or(|id| !self.existing.ids.contains(&id));
        self.summary.conversations += 1;
        self.summary.private += usize::from(conversation.private);
        self.summary.new_threads += usize::from(is_new);

        let state = self.load_state(conversation, thread).await?;
        let target = thread.filter(|_| !self.summary.dry_run);
        let mut uploader = Uploader::new(&self.server.client, target, state, &mut self.summary);
        for day in &conversation.days {
            uploader.day(day, self.archive.events(day)?).await?;
            self.bar.inc(1);
        }
        uploader.flush().await
    }

    async fn find_or_create(&self, conversation: &Conversation) -> Result<ThreadId> {
        let Conversation { id, title, description, private, .. } = conversation;
        let keyed = async |key| {
            let (title, private, key) = (title.clone(), *private, Some(key));
            let description = Some(description.clone());
            let new = NewThread {
                title,
                description,
                private,
                key,
                imported: true,
                ..NewThread::default()
            };
            self.server.client.call(api::CREATE_THREAD, (), &new).await
        };
        let thread = keyed(format!("slack:{id}")).await?;
        // A channel that has turned private since an earlier import cannot go on in the open.
        if *private && !thread.private {
            return Ok(keyed(format!("slack:{id}:private")).await?.id);
        }
        Ok(thread.id)
    }

    async fn load_state(
        &mut self,
        conversation: &Conversation,
        thread: Option<ThreadId>,
    ) -> Result<ImportState> {
        let mut index = ExportIndex::default();
        for day in &conversation.days {
            self.archive.events(day)?.into_iter().for_each(|event| index.note(event));
        }
        let mut state = ImportState::new(index);
        let Some(thread) = thread else { return Ok(state) };
        for (root, side_thread) in self.existing.side_threads.remove(&thread).unwrap_or_default() {
            state.note_side_thread(root, side_thread);
        }
        self.observe(thread, &mut state).await?;
        for (side_thread, mut replies) in state.of_side_threads() {
            self.observe(side_thread, &mut replies).await?;
            state.take_in(replies);
        }
        Ok(state)
    }

    async fn observe(&self, thread: ThreadId, state: &mut ImportState) -> Result<()> {
        let mut entries = self.server.entries(thread);
        while let Some(page) = entries.next_page().await? {
            page.iter().for_each(|entry| state.observe(entry, self.server.me));
        }
        state.close_gaps();
        Ok(())
    }
}
