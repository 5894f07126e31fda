//! The files in a folder or a zip. A zip is read in place, so no name in it reaches the disk.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use byline_types::Invalid;
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;
use zip::ZipArchive;

use crate::left_out::{LeftOut, Reason};

pub const MIB: u64 = 1024 * 1024;
const ZIP_BYTES: u64 = 8 * 1024 * MIB;
const ZIP_INDEX_BYTES: u64 = 128 * MIB;
const MOST_FILES: usize = 500_000;
/// Slack's JSON shrinks to about a tenth. Only a bomb is both this dense and this large.
const BOMB_RATIO: u128 = 200;
const BOMB_BYTES: u64 = 256 * MIB;

/// One file.
pub struct Item {
    /// Its path below the top, with `/` between the parts and accents composed.
    pub path: String,
    size: u64,
    place: Place,
}

enum Place {
    Disk(PathBuf),
    Zip(usize),
}

impl Item {
    pub fn folder(&self) -> &str {
        split(&self.path).0
    }

    pub fn name(&self) -> &str {
        split(&self.path).1
    }
}

/// A path's folder and its last part.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Reads the items that it listed.
pub struct Files {
    zip: Option<ZipArchive<LimitedReader>>,
}

impl Files {
    /// Lists the files in a folder or a zip, in order of path.
    pub fn open(path: &Path, left_out: &mut LeftOut) -> Result<(Self, Vec<Item>), Invalid> {
        let metadata = path.metadata().map_err(|error| unreadable(path.display(), error))?;
        let (zip, mut items) = if metadata.is_dir() {
            (None, list_folder(path, left_out)?)
        } else {
            let zip = open_zip(path, metadata.len())?;
            let items = list_zip(path, &zip, left_out)?;
            (Some(zip), items)
        };
        items.sort_by(|a, b| a.path.cmp(&b.path));
        Ok((Self { zip }, items))
    }

    /// A file's text, without any byte order mark.
    pub fn read(&mut self, item: &Item, most_bytes: u64) -> Result<String, Invalid> {
        let Item { path, size, place } = item;
        if *size > most_bytes {
            let limit = most_bytes / MIB;
            let message = format!("{path} is {size} bytes, and the limit is {limit} MiB");
            return Err(Invalid::too_large(message));
        }
        let bytes = self.bytes(place, *size).map_err(|error| unreadable(path, error))?;
        if bytes.len() as u64 > *size {
            return Err(unreadable(path, "it is larger than it is listed to be"));
        }
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(text.into_owned()),
            _ => Err(Invalid::input(format!("{path} is not UTF-8 text; save it as UTF-8"))),
        }
    }

    /// Reads one byte past the listed size, which shows whether that size is true.
    fn bytes(&mut self, place: &Place, size: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match (place, &mut self.zip) {
            (Place::Disk(path), _) => File::open(path)?.take(size + 1).read_to_end(&mut bytes)?,
            (Place::Zip(index), Some(zip)) => {
                zip.by_index(*index)?.take(size + 1).read_to_end(&mut bytes)?
            }
            (Place::Zip(_), None) => return Err(io::ErrorKind::NotFound.into()),
        };
        Ok(bytes)
    }
}

fn unreadable(what: impl Display, why: impl Display) -> Invalid {
    Invalid::input(format!("cannot read {what}: {why}"))
}

fn too_many(path: &Path) -> Invalid {
    Invalid::too_large(format!("{} holds more than the limit of 500,000 files", path.display()))
}

/// Hidden files, and what macOS and Windows leave in folders.
fn is_junk(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "__MACOSX" | "Thumbs.db" | "desktop.ini")
}

/// macOS decomposes the accents in names, and some Windows tools zip with backslashes.
fn normal_path(path: &str) -> String {
    let parts = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    parts.collect::<Vec<_>>().join("/").nfc().collect()
}

fn list_folder(top: &Path, left_out: &mut LeftOut) -> Result<Vec<Item>, Invalid> {
    let walk = WalkDir::new(top)
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_junk(&entry.file_name().to_string_lossy()));
    let mut items = Vec::new();
    for entry in walk {
        let entry = entry.map_err(|error| unreadable(top.display(), error))?;
        if entry.depth() == 0 || entry.file_type().is_dir() {
            continue;
        }
        let path = normal_path(&entry.relative_path().to_string_lossy());
        // A link could bring in a file from outside the folder that the user chose.
        if !entry.file_type().is_file() {
            left_out.name(Reason::Link, path);
            continue;
        }
        if items.len() == MOST_FILES {
            return Err(too_many(top));
        }
        let size = entry.metadata().map_err(|error| unreadable(&path, error))?.len();
        items.push(Item { path, size, place: Place::Disk(entry.into_path()) });
    }
    Ok(items)
}

fn open_zip(path: &Path, size: u64) -> Result<ZipArchive<LimitedReader>, Invalid> {
    let name = path.display();
    if size > ZIP_BYTES {
        return Err(Invalid::too_large(format!("{name} is over the limit of 8 GiB for a zip")));
    }
    let file = File::open(path).map_err(|error| unreadable(&name, error))?;
    let allowance = Arc::new(AtomicU64::new(ZIP_INDEX_BYTES));
    let opened =
        ZipArchive::new(LimitedReader { file: BufReader::new(file), left: allowance.clone() });
    if allowance.swap(u64::MAX, Ordering::Relaxed) == 0 {
        let message = format!("{name} has a list of files that is over the limit of 128 MiB");
        return Err(Invalid::too_large(message));
    }
    opened.map_err(|error| Invalid::input(format!("{name} is not a whole zip file: {error}")))
}

fn list_zip(
    path: &Path,
    zip: &ZipArchive<LimitedReader>,
    left_out: &mut LeftOut,
) -> Result<Vec<Item>, Invalid> {
    if zip.len() > MOST_FILES {
        return Err(too_many(path));
    }
    let (mut items, mut unpacked) = (Vec::new(), 0);
    for index in 0..zip.len() {
        let entry = zip.by_index_data(index).map_err(|error| unreadable(path.display(), error))?;
        unpacked += u128::from(entry.size());
        // Slack writes names in UTF-8, without setting the flag that says so.
        let name = match str::from_utf8(entry.name_raw()) {
            Ok(name) => normal_path(name),
            Err(_) => normal_path(&entry.name().unwrap_or_default()),
        };
        if entry.is_symlink() {
            left_out.name(Reason::Link, name);
        } else if !entry.is_dir() && !name.split('/').any(is_junk) {
            items.push(Item { path: name, size: entry.size(), place: Place::Zip(index) });
        }
    }
    // The index begins where the packed files end.
    let packed = u128::from(zip.central_directory_start());
    if unpacked > u128::from(BOMB_BYTES).max(BOMB_RATIO * packed) {
        return Err(Invalid::too_large(format!(
            "{} unpacks to over the limit of {BOMB_RATIO} times its size, as a zip bomb does",
            path.display()
        )));
    }
    Ok(items)
}

/// A file that gives only so many bytes. Opening a zip loads its whole index, before the files in
/// it can be counted.
struct LimitedReader {
    file: BufReader<File>,
    left: Arc<AtomicU64>,
}

impl Read for LimitedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&mut self.file).take(self.left.load(Ordering::Relaxed)).read(buffer)?;
        self.left.fetch_sub(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl Seek for LimitedReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.file.stream_position()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_the_same_whichever_system_wrote_it() {
        for path in ["caf\u{e9}/a.json", "cafe\u{301}/a.json", "./café//a.json", "café\\a.json"] {
            assert_eq!(normal_path(path), "caf\u{e9}/a.json", "{path}");
        }
    }
}
