//! The folders that sandboxes work in, under the data folder, and removing old ones.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use byline_types::time::{DAY, HOUR};
use tokio::process::Command;

/// A follow-up after this long starts from a fresh clone.
const KEPT: Duration = DAY.saturating_mul(7);
const SUBFOLDERS: [&str; 2] = ["runs", "setups"];

pub(super) fn runs(data: &Path) -> std::io::Result<PathBuf> {
    subfolder(data, SUBFOLDERS[0])
}

pub(super) fn of_run(data: &Path, run: byline_types::id::RunId) -> std::io::Result<PathBuf> {
    Ok(runs(data)?.join(run.to_string()))
}

pub(super) fn setups(data: &Path) -> std::io::Result<PathBuf> {
    subfolder(data, SUBFOLDERS[1])
}

fn subfolder(data: &Path, name: &str) -> std::io::Result<PathBuf> {
    let subfolder = std::path::absolute(data)?.join(name);
    std::os::unix::fs::DirBuilderExt::mode(std::fs::DirBuilder::new().recursive(true), 0o700)
        .create(&subfolder)?;
    Ok(subfolder)
}

/// Marks a folder as in use, which keeps it for longer.
pub(super) fn touch(folder: &Path) -> std::io::Result<()> {
    std::fs::File::open(folder)?.set_modified(SystemTime::now())
}

/// Copies links as links, so that what an agent left cannot lead the copy elsewhere.
pub(super) async fn copy(from: &Path, to: &Path) -> Result<()> {
    let copied = Command::new("cp")
        .args(["-a", "--reflink=auto"])
        .args([from, to])
        .kill_on_drop(true)
        .output()
        .await?;
    ensure!(
        copied.status.success(),
        "cannot copy the set-up's result: {}",
        String::from_utf8_lossy(&copied.stderr).trim()
    );
    Ok(())
}

/// Tools such as Go's leave folders that even their owner may not write to.
pub(super) async fn remove(folder: &Path) -> std::io::Result<()> {
    if !folder.try_exists()? || tokio::fs::remove_dir_all(folder).await.is_ok() {
        return Ok(());
    }
    Command::new("chmod").args(["-R", "u+rwX"]).arg(folder).output().await?;
    tokio::fs::remove_dir_all(folder).await
}

/// The bytes of disk that folders take. Files come and go meanwhile, so what cannot be read is none.
pub(super) fn size(mut folders: Vec<PathBuf>) -> u64 {
    let mut bytes = 0;
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let Ok(metadata) = entry.metadata() else { continue };
            let names = if metadata.is_dir() { 1 } else { metadata.nlink().max(1) };
            bytes += metadata.blocks() * 512 / names;
            folders.extend(metadata.is_dir().then(|| entry.path()));
        }
    }
    bytes
}

pub(super) fn is_setup(folder: &Path) -> bool {
    folder.parent().is_some_and(|parent| parent.ends_with(SUBFOLDERS[1]))
}

/// Every work folder and set-up, with when it was last used, oldest first.
pub(super) fn by_age(data: &Path) -> Vec<(SystemTime, PathBuf)> {
    let subfolders = SUBFOLDERS.iter().flat_map(|name| std::path::absolute(data.join(name)));
    let folders = subfolders.flat_map(std::fs::read_dir).flatten().flatten();
    let dated = folders.filter_map(|one| Some((one.metadata().ok()?.modified().ok()?, one.path())));
    let mut dated: Vec<_> = dated.collect();
    dated.sort();
    dated
}

pub(crate) async fn sweep(data: PathBuf) {
    loop {
        for (used, folder) in by_age(&data) {
            if used.elapsed().is_ok_and(|age| age > KEPT)
                && let Err(error) = remove(&folder).await
            {
                tracing::warn!(%error, folder = %folder.display(), "an old work folder cannot be removed");
            }
        }
        tokio::time::sleep(HOUR).await;
    }
}
