//! Group commit: the writes that are waiting share one transaction and one sync.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::checkpoint::Checkpoints;
use crate::job::Job;
use crate::recent::Recent;
use crate::sql::{Connection, Mode};
use crate::tx::Written;
use crate::{Clock, Peers, Result, Tx, WorkspaceKey};

/// Bounds how long the first write of a group waits for the last.
const LARGEST_GROUP: usize = 256;
/// Fewer writes than this are not worth a second sync.
const SMALLEST_SPLIT: usize = 16;

pub(crate) struct Write {
    pub workspace: WorkspaceKey,
    pub recent: Arc<Recent>,
    /// Its idempotency key, which is looked up together with the rest of its group's.
    pub key: Option<String>,
    pub job: Box<dyn Job>,
}

/// A thread that commits the writes of its share of the workspaces.
pub(crate) struct Committer {
    pub connection: Connection,
    /// `None` tells it to end.
    pub queue: flume::Receiver<Option<Write>>,
    pub peers: Option<Peers>,
    pub checkpoints: Option<Checkpoints>,
    pub clock: Clock,
    pub is_failing: Arc<AtomicBool>,
}

impl Committer {
    pub(crate) fn run(mut self) {
        let (mut is_open, mut last_size) = (true, 0);
        while is_open && let Ok(first) = self.queue.recv() {
            // If every busy caller were in one group, the processor would idle while that is synced.
            // With half of them, the others' requests are read and answered meanwhile.
            let waiting = 1 + self.queue.len();
            let half = (last_size + waiting).div_ceil(2).clamp(SMALLEST_SPLIT, LARGEST_GROUP);
            last_size = waiting.min(half);
            let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for write in [first].into_iter().chain(self.queue.try_iter()).take(last_size) {
                match write {
                    Some(write) => groups.entry(write.workspace).or_default().push(write),
                    None => is_open = false,
                }
            }
            // On PostgreSQL, waiting for one workspace's lock must not hold another's.
            if self.connection.is_postgres() {
                groups.into_values().for_each(|group| self.commit(vec![group]));
            } else if !groups.is_empty() {
                self.commit(groups.into_values().collect());
            }
        }
    }

    /// Each group is of one workspace.
    fn commit(&mut self, mut groups: Vec<Vec<Write>>) {
        let write_turn = self.checkpoints.as_ref().map(|checkpoints| checkpoints.write_turn.lock());
        let committed = self.connection.transaction(Mode::Write, |connection| {
            let each = groups.iter_mut().map(|group| run_group(connection, group, &self.clock));
            each.collect::<Result<Vec<_>>>()
        });
        drop(write_turn);
        // One that wrote nothing says nothing of whether writing works.
        if !committed.as_ref().is_ok_and(|all| all.iter().all(|one| one.before == one.after)) {
            self.is_failing.store(committed.is_err(), Ordering::Relaxed);
        }
        let outcome = committed.map(|all| {
            metrics::counter!("byline_commits_total").increment(1);
            for (written, group) in all.into_iter().zip(&groups) {
                self.publish(group[0].workspace, written);
            }
        });
        for write in groups.into_iter().flatten() {
            write.job.answer(outcome.clone());
        }
    }

    fn publish(&self, workspace: WorkspaceKey, written: Written) {
        metrics::counter!("byline_entries_total").increment(written.staged.len() as u64);
        if let Some(peers) = self.peers.as_ref().filter(|_| written.after.seq > written.before.seq)
        {
            peers.tell_head(workspace, written.after.seq);
        }
        if let Some(checkpoints) = &self.checkpoints {
            checkpoints.note_commit(written.has_erased);
        }
        written.publish();
    }
}

fn run_group(connection: &mut Connection, group: &mut [Write], clock: &Clock) -> Result<Written> {
    let place = (group[0].workspace, Arc::clone(&group[0].recent));
    let mut tx = Tx::enter(connection, place, Mode::Write, clock.now())?;
    tx.look_keys_up(group.iter_mut().filter_map(|write| write.key.take()).collect())?;
    for write in group {
        tx.set_now(clock.now());
        tx.step(|| write.job.run(&tx))?;
    }
    tx.finish()
}
