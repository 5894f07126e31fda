//! What the nodes on one PostgreSQL database tell each other, through LISTEN and NOTIFY.
//!
//! All of it is hints, which may be lost. It has connections of its own, since a NOTIFY inside a
//! commit would take a lock that every workspace shares.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use byline_types::id::Seq;
use parking_lot::RwLock;

use crate::sql::Postgres;
use crate::{Result, WorkspaceKey};

/// Hints gather for this long, so that their cost does not grow with the rate of commits.
const GATHER: Duration = Duration::from_millis(5);
/// How soon the listener notices that the store has closed, and how often it tries to reconnect.
const PATIENCE: Duration = Duration::from_millis(100);
const BACKLOG: usize = 10_000;

enum Hint {
    Head(Seq),
    Note(String),
}

type NoteHandler = Box<dyn Fn(WorkspaceKey, &str) + Send + Sync>;
type Handlers = RwLock<Vec<NoteHandler>>;

#[derive(Clone)]
pub struct Peers {
    hints: flume::Sender<(WorkspaceKey, Hint)>,
    handlers: Arc<Handlers>,
}

impl Peers {
    /// Gives the work of two threads too, which end once every `Peers` is dropped.
    pub(crate) fn new(
        url: &str,
        on_head: impl Fn(WorkspaceKey, Seq) + Send + 'static,
    ) -> (Self, [Box<dyn FnOnce() + Send>; 2]) {
        let ((hints, queue), handlers) = (flume::bounded(BACKLOG), Arc::<Handlers>::default());
        let line = Line { url: url.into(), node: rand::random::<u64>().to_string(), queue };
        let (speaker, heard) = (line.clone(), Arc::clone(&handlers));
        let speak = move || speaker.keep_up(|postgres| speaker.speak(postgres));
        let listen = move || line.keep_up(|postgres| line.listen(postgres, &on_head, &heard));
        (Self { hints, handlers }, [Box::new(speak), Box::new(listen)])
    }

    pub(crate) fn tell_head(&self, workspace: WorkspaceKey, seq: Seq) {
        let _ = self.hints.try_send((workspace, Hint::Head(seq)));
    }

    /// Sends the other nodes one line of text, of under 7,900 bytes.
    pub fn tell(&self, workspace: WorkspaceKey, note: String) {
        let _ = self.hints.try_send((workspace, Hint::Note(note)));
    }

    /// Each handler hears every note, and passes over those that it cannot read.
    pub fn on_note(&self, hear: impl Fn(WorkspaceKey, &str) + Send + Sync + 'static) {
        self.handlers.write().push(Box::new(hear));
    }
}

#[derive(Clone)]
struct Line {
    url: String,
    node: String,
    queue: flume::Receiver<(WorkspaceKey, Hint)>,
}

impl Line {
    fn keep_up(&self, work: impl Fn(&mut Postgres) -> Result<()>) {
        while !self.queue.is_disconnected() {
            if Postgres::open(&self.url).and_then(|mut postgres| work(&mut postgres)).is_err() {
                std::thread::sleep(PATIENCE);
            }
        }
    }

    fn speak(&self, postgres: &mut Postgres) -> Result<()> {
        while let Ok(first) = self.queue.recv() {
            let (mut heads, mut lines) = (BTreeMap::new(), Vec::new());
            for (WorkspaceKey(workspace), hint) in [first].into_iter().chain(self.queue.drain()) {
                match hint {
                    Hint::Head(seq) => drop(
                        heads.insert(workspace, format!("{} {workspace} head {seq}", self.node)),
                    ),
                    Hint::Note(note) => {
                        lines.push(format!("{} {workspace} note {note}", self.node))
                    }
                }
            }
            lines.extend(heads.into_values());
            postgres.notify(&lines)?;
            std::thread::sleep(GATHER);
        }
        Ok(())
    }

    fn listen(
        &self,
        postgres: &mut Postgres,
        on_head: &impl Fn(WorkspaceKey, Seq),
        handlers: &Handlers,
    ) -> Result<()> {
        let hear = |line: &str| {
            let [node, workspace, kind, rest] =
                line.splitn(4, ' ').collect::<Vec<_>>().try_into().ok()?;
            let workspace = WorkspaceKey(workspace.parse().ok().filter(|_| node != self.node)?);
            match kind {
                "head" => on_head(workspace, rest.parse().ok()?),
                "note" => handlers.read().iter().for_each(|hear| hear(workspace, rest)),
                _ => {}
            }
            Some(())
        };
        postgres.listen()?;
        while !self.queue.is_disconnected() {
            postgres.next_notification(PATIENCE)?.as_deref().and_then(hear);
        }
        Ok(())
    }
}
