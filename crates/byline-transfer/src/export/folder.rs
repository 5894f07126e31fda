//! The folder that an export writes. No name that comes from the workspace can lead out of it.

use std::fmt::Display;
use std::fs::{DirBuilder, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use byline_types::Invalid;
use serde::Serialize;

const SLUG_BYTES: usize = 80;

pub struct Folder(PathBuf);

impl Folder {
    /// An empty folder holds no link to follow, and no earlier export to mix with.
    pub fn create(path: &Path) -> Result<Self, Invalid> {
        let name = path.display();
        let mut builder = DirBuilder::new();
        // An export holds private threads.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let listing = builder.recursive(true).create(path).and_then(|()| path.read_dir());
        match listing.map(|mut listing| listing.next()) {
            Ok(None) => Ok(Self(path.into())),
            Ok(Some(_)) => Err(Invalid::input(format!("{name} is not empty; give a new folder"))),
            Err(error) => Err(Invalid::input(format!("cannot make the folder {name}: {error}"))),
        }
    }

    pub fn subfolder(&self, name: &'static str) -> Result<Self, Invalid> {
        Self::create(&self.0.join(name))
    }

    pub fn file(&self, name: &str) -> Result<FileWriter> {
        let path = self.0.join(name);
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.write(true).create_new(true).open(&path);
        Ok(FileWriter { file: BufWriter::new(file.with_context(|| cannot_write(&path))?), path })
    }

    pub fn write_lines(&self, name: &str, items: &[impl Serialize]) -> Result<()> {
        let mut writer = self.file(name)?;
        items.iter().try_for_each(|item| writer.line(item))?;
        writer.finish()
    }
}

/// A file that is being written.
pub struct FileWriter {
    file: BufWriter<File>,
    path: PathBuf,
}

impl FileWriter {
    pub fn text(&mut self, text: &str) -> Result<()> {
        self.bytes(text.as_bytes())
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).with_context(|| cannot_write(&self.path))
    }

    pub fn line(&mut self, item: &impl Serialize) -> Result<()> {
        self.text(&(serde_json::to_string(item)? + "\n"))
    }

    pub fn finish(mut self) -> Result<()> {
        self.file.flush().with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// A file's name, without its extension: a title's letters and digits, then the id.
pub fn stem(title: &str, id: impl Display) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    match slug[..slug.floor_char_boundary(SLUG_BYTES)].trim_end_matches('-') {
        "" => id.to_string(),
        slug => format!("{slug}-{id}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_title_gives_one_short_and_plain_name() {
        let (long, cut) = ("語".repeat(200), "語".repeat(26) + "-id");
        let cases = [
            ("Launch plan", "Launch-plan-id"),
            ("../../etc/passwd", "etc-passwd-id"),
            ("C:\\con.txt", "C-con-txt-id"),
            ("-rf ~", "rf-id"),
            ("..", "id"),
            ("café \u{202e}fdp", "café-fdp-id"),
            (&long, &cut),
        ];
        for (title, expected) in cases {
            assert_eq!(stem(title, "id"), expected);
        }
    }
}
