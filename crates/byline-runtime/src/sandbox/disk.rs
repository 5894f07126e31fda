//! Keeps each run within its disk limit, and all of them out of the room that the database needs.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use byline_types::id::RunId;
use parking_lot::Mutex;

use super::folders;

const MIB: u64 = 1 << 20;
/// The reserve is a tenth of the disk, up to this.
const LARGEST_RESERVE: u64 = 1024 * MIB;
const LOOK_EVERY: Duration = Duration::from_millis(50);
/// Walking a run's folders is costly, so it is done this seldom while it cannot be over its limit.
const MEASURE_EVERY: Duration = Duration::from_secs(10);
const FREEING_TRIES: usize = 60;

/// The disk that the data folder is on.
pub struct Disk {
    data: PathBuf,
    runs: Mutex<HashMap<RunId, Usage>>,
    /// Held while an idle folder goes. A file's name goes before its room comes back, so whoever
    /// looked meanwhile would find the disk full and nothing left to remove.
    clearing: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Usage {
    folders: Vec<PathBuf>,
    bytes: u64,
    /// Its files are being removed.
    is_leaving: bool,
}

struct Room {
    free: u64,
    reserve: u64,
}

impl Disk {
    pub fn new(data: &Path) -> Self {
        Self { data: data.into(), runs: Mutex::default(), clearing: Arc::default() }
    }

    fn room(&self) -> io::Result<Room> {
        let disk = rustix::fs::statvfs(&self.data)?;
        let reserve = LARGEST_RESERVE.min(disk.f_blocks * disk.f_frsize / 10);
        Ok(Room { free: disk.f_bavail * disk.f_frsize, reserve })
    }

    /// While the disk is nearly full, removes the folders that no run is using, oldest first.
    pub async fn make_room(&self) -> io::Result<()> {
        let mut clearing = Arc::clone(&self.clearing).lock_owned().await;
        let is_short = || self.room().map(|room| room.free < 2 * room.reserve);
        if !is_short()? {
            return Ok(());
        }
        for (_, folder) in folders::by_age(&self.data) {
            let is_used = self.runs.lock().values().any(|run| run.folders.contains(&folder));
            let is_shared = self.runs.lock().len() > 1 && folders::is_setup(&folder);
            if !is_used && !is_shared && is_short()? {
                tracing::warn!(folder = %folder.display(), "the disk is nearly full, so a work folder goes");
                // In a task, which keeps the lock if the caller's run ends first.
                let removal = async move { folders::remove(&folder).await.map(|()| clearing) };
                clearing = tokio::spawn(removal).await??;
            }
        }
        Ok(())
    }

    pub(super) fn footprint(&self, run: RunId, limit_mib: u32) -> Footprint<'_> {
        self.runs.lock().insert(run, Usage::default());
        Footprint { disk: self, run, limit: u64::from(limit_mib) * MIB }
    }
}

/// The folders that one run writes to.
pub(super) struct Footprint<'d> {
    disk: &'d Disk,
    run: RunId,
    limit: u64,
}

impl Drop for Footprint<'_> {
    fn drop(&mut self) {
        self.disk.runs.lock().remove(&self.run);
    }
}

impl Footprint<'_> {
    pub(super) fn add(&self, folder: &Path) {
        self.with(|own| {
            if !own.folders.iter().any(|known| known == folder) {
                own.folders.push(folder.into());
            }
        });
    }

    fn with<T>(&self, work: impl FnOnce(&mut Usage) -> T) -> T {
        work(self.disk.runs.lock().entry(self.run).or_default())
    }

    async fn measure(&self) -> io::Result<u64> {
        let folders = self.with(|own| own.folders.clone());
        let bytes = tokio::task::spawn_blocking(|| folders::size(folders)).await?;
        self.with(|own| own.bytes = bytes);
        Ok(bytes)
    }

    /// Why the run may not begin, if it may not.
    pub(super) async fn admit(&self) -> io::Result<Option<String>> {
        self.disk.make_room().await?;
        let Room { free, reserve } = self.disk.room()?;
        Ok((free < reserve).then(|| {
            format!("the server's disk has {} MiB free, which is kept for the database", free / MIB)
        }))
    }

    /// Why the run has to end, if it has. When the reserve is reached, the largest run does.
    pub(super) async fn excess(&self) -> io::Result<Option<String>> {
        let bytes = self.measure().await?;
        if bytes > self.limit {
            return Ok(Some(format!(
                "the run went over its limit of {} MiB of disk",
                self.limit / MIB
            )));
        }
        self.disk.make_room().await?;
        let Room { free, reserve } = self.disk.room()?;
        if free >= reserve {
            return Ok(None);
        }
        let others: Vec<_> = (self.disk.runs.lock().iter())
            .filter(|(run, _)| **run != self.run)
            .map(|(_, usage)| usage.folders.clone())
            .collect();
        let sizing = tokio::task::spawn_blocking(|| others.into_iter().map(folders::size).max());
        // Another run may have given its room back meanwhile, or be doing so.
        let is_largest = sizing.await? <= Some(bytes)
            && !self.disk.runs.lock().values().any(|run| run.is_leaving)
            && self.disk.room()?.free < reserve;
        Ok(is_largest.then(|| {
            format!(
                "the run took {} MiB, and left too little of the server's disk for the database",
                bytes / MIB
            )
        }))
    }

    /// Returns once the run has to end.
    pub(super) async fn watch(&self) -> io::Result<String> {
        let (mut measured, mut free_then) = (Instant::now(), self.disk.room()?.free);
        loop {
            tokio::time::sleep(LOOK_EVERY).await;
            let Room { free, reserve } = self.disk.room()?;
            let most = self.with(|own| own.bytes) + free_then.saturating_sub(free);
            if free < reserve || most > self.limit || measured.elapsed() > MEASURE_EVERY {
                if let Some(cause) = self.excess().await? {
                    return Ok(cause);
                }
                (measured, free_then) = (Instant::now(), free);
            }
        }
    }

    /// Removes all that the run wrote. Its processes may take a moment to die, and until then they
    /// write, and hold on to the room of the files that they have open.
    pub(super) async fn free(&self) {
        self.with(|own| own.is_leaving = true);
        for _ in 0..FREEING_TRIES {
            let mut is_done = true;
            for folder in self.with(|own| own.folders.clone()) {
                is_done &= folders::remove(&folder).await.is_ok();
            }
            if is_done && self.disk.room().is_ok_and(|room| room.free >= room.reserve) {
                return;
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }
}
