//! The data folder: its privacy, its encryption key, and whether a server is using it.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use byline_workspace::Vault;

pub const CONFIG_FILE: &str = "byline.toml";

#[derive(Clone, Copy)]
pub struct DataFolder<'a>(pub &'a Path);

impl DataFolder<'_> {
    /// A folder that already holds other files keeps its mode. Byline's own files are private anyway.
    pub fn make(self) -> Result<()> {
        let making = || {
            DirBuilder::new().recursive(true).mode(0o700).create(self.0)?;
            if fs::read_dir(self.0)?.flatten().all(|entry| entry.file_name() == CONFIG_FILE) {
                fs::set_permissions(self.0, Permissions::from_mode(0o700))?;
            }
            std::io::Result::Ok(())
        };
        making().with_context(|| format!("cannot use {} as the data folder", self.0.display()))
    }

    pub fn key_path(self) -> PathBuf {
        self.0.join("secret.key")
    }

    /// It exists only while a rotation is under way, or after one was interrupted.
    pub fn next_key_path(self) -> PathBuf {
        self.0.join("secret.key.new")
    }

    /// Reads a key. If there is none yet, `key` is written there first, whole or not at all.
    pub fn vault(self, path: &Path, key: &str) -> Result<Vault> {
        if !path.try_exists()? {
            let mut file = tempfile::NamedTempFile::new_in(self.0)?;
            writeln!(file, "{}", key.trim())?;
            file.as_file().sync_all()?;
            // If another process has made one meanwhile, that one is read below.
            let _ = file.persist_noclobber(path);
            self.sync()?;
        }
        Self::read_key(path)?.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn read_key(path: &Path) -> Result<Option<Vault>> {
        if !path.try_exists()? {
            return Ok(None);
        }
        let key =
            fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
        let vault = Vault::from_hex(&key);
        vault
            .map(Some)
            .with_context(|| format!("{} must hold 64 hexadecimal digits", path.display()))
    }

    pub fn sync(self) -> std::io::Result<()> {
        File::open(self.0)?.sync_all()
    }

    /// A server holds this for as long as it runs.
    pub fn lock_shared(self) -> Result<File> {
        let folder = File::open(self.0)?;
        ensure!(
            folder.try_lock_shared().is_ok(),
            "`byline admin` is working on {}; wait for it",
            self.0.display()
        );
        ensure!(
            !self.next_key_path().exists(),
            "a rotation of the key was interrupted; run `byline admin rotate-key` again"
        );
        Ok(folder)
    }

    /// Keeps servers out for as long as it is held.
    pub fn lock_exclusive(self) -> Result<File> {
        let folder =
            File::open(self.0).with_context(|| format!("cannot open {}", self.0.display()))?;
        ensure!(
            folder.try_lock().is_ok(),
            "a server is running on {}; stop it first",
            self.0.display()
        );
        Ok(folder)
    }
}
