//! Group commit: the writes that are waiting share one transaction and one sync.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::job::Job;
use crate::sql::{Connection, Mode};
use crate::{Clock, Peers, Tx, Wakeups, WorkspaceKey};

/// Bounds how long the first write of a group waits for the last.
const LARGEST_GROUP: usize = 256;

pub(crate) type Write = (WorkspaceKey, Box<dyn Job>);

/// A thread that commits the writes of its share of the workspaces.
pub(crate) struct Committer {
    pub connection: Connection,
    pub queue: flume::Receiver<Option<Write>>,
    pub peers: Option<Peers>,
    pub wakeups: Arc<Wakeups>,
    pub clock: Clock,
    pub is_failing: Arc<AtomicBool>,
}

impl Committer {
    pub(crate) fn run(mut self) {
        let mut is_open = true;
        while is_open && let Ok(first) = self.queue.recv() {
            let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for write in [first].into_iter().chain(self.queue.try_iter()).take(LARGEST_GROUP) {
                match write {
                    Some((workspace, job)) => groups.entry(workspace).or_default().push(job),
                    None => is_open = false,
                }
            }
            for (workspace, jobs) in groups {
                self.commit(workspace, jobs);
            }
        }
    }

    fn commit(&mut self, workspace: WorkspaceKey, mut jobs: Vec<Box<dyn Job>>) {
        let committed = self.connection.transaction(Mode::Write, |connection| {
            let mut tx = Tx::enter(connection, workspace, Mode::Write, &self.clock)?;
            let before = tx.state.get_mut().head;
            for job in &mut jobs {
                tx.step(self.clock.now(), |tx| job.run(tx))?;
            }
            Ok((before, tx.finish(before)?))
        });
        // One that wrote nothing says nothing of whether writing works.
        if !committed.as_ref().is_ok_and(|(before, (after, _))| before == after) {
            self.is_failing.store(committed.is_err(), Ordering::Relaxed);
        }
        let outcome = committed.map(|(before, (after, staged))| {
            metrics::counter!("byline_commits_total").increment(1);
            metrics::counter!("byline_entries_total").increment(staged.len() as u64);
            if let Some(peers) = self.peers.as_ref().filter(|_| after != before) {
                peers.tell_head(workspace, after.seq, after.access);
            }
            self.wakeups.committed(
                workspace,
                before,
                after,
                staged.into_iter().map(|row| row.entry),
            );
        });
        self.connection.drop_traces();
        for job in jobs {
            job.answer(outcome.clone());
        }
    }
}
