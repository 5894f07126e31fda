//! `byline admin`: the tools that move a deployment's data, or rewrite it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use byline_access::SystemAuthority;
use byline_store::{Database, StoreError};
use byline_types::Invalid;
use byline_workspace::Vault;
use byline_workspace::oversight::operator::Operator;
use serde_json::json;

use crate::config::{self, Config, Location};
use crate::data::DataFolder;
use crate::exit::{self, Exit};
use crate::input::read_file;
use crate::operator::{check_key, failure, open, verify};
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Copy the database to one new file, even while servers are running
    Backup {
        #[command(flatten)]
        location: Location,
        file: PathBuf,
    },
    /// Put a backup into an empty data folder or database, and verify it
    Restore {
        #[command(flatten)]
        location: Location,
        file: PathBuf,
        /// The secret.key that was kept with it
        #[arg(long, value_name = "FILE")]
        key: Option<PathBuf>,
    },
    /// Copy a stopped server's SQLite database into an empty PostgreSQL one, and verify it
    Migrate {
        #[command(flatten)]
        location: Location,
        /// The PostgreSQL database [default: --database]
        #[arg(long, value_name = "URL")]
        to: Option<String>,
    },
    /// Build the search index afresh
    Reindex {
        #[command(flatten)]
        location: Location,
    },
    /// Delete the secrets that secret.key does not open, after that key has been lost
    ForgetSecrets {
        #[command(flatten)]
        location: Location,
    },
    /// Encrypt every secret under a new key. Stop every server first
    RotateKey {
        #[command(flatten)]
        location: Location,
    },
}

pub async fn run(command: Command, authority: Arc<SystemAuthority>, output: Output) -> Result<()> {
    match command {
        Command::Backup { location, file } => {
            backup(&location.resolve()?, &file, &authority, output).await
        }
        Command::Restore { location, file, key } => {
            restore(&location.resolve()?, &file, key, &authority, output).await
        }
        Command::Migrate { location, to } => {
            let mut config = location.resolve()?;
            config.database = to.map(config::postgres).transpose()?.unwrap_or(config.database);
            ensure!(
                matches!(config.database, Database::Postgres(_)),
                Invalid::input("name the PostgreSQL database with --to")
            );
            let source = Config { database: config::sqlite(&config.data), ..config.clone() };
            source.check_exists()?;
            let _lock = DataFolder(&config.data).lock_exclusive()?;
            copy(&source.database, &config.database, &authority).await?;
            verify(&open(&config, &authority).await?, &[], output).await?;
            source.database.mark_moved(&authority)?;
            output.note("Moved. Serve with --database from now on, and keep secret.key. The SQLite file is marked as moved.");
            Ok(())
        }
        Command::Reindex { location } => {
            let config = location.resolve()?;
            config.check_exists()?;
            let (operator, mut rows) = (open(&config, &authority).await?, Vec::new());
            for (slug, _) in operator.workspaces.list().await? {
                rows.push(json!({"workspace": slug, "entries": operator.reindex(&slug).await?}));
            }
            output.table(&rows, &["workspace", "entries"], "There are no workspaces.")
        }
        Command::ForgetSecrets { location } => {
            forget_secrets(&location.resolve()?, &authority, output).await
        }
        Command::RotateKey { location } => {
            rotate_key(&location.resolve()?, &authority, output).await
        }
    }
}

async fn copy(from: &Database, to: &Database, authority: &Arc<SystemAuthority>) -> Result<u64> {
    let (from, to, authority) = (from.clone(), to.clone(), Arc::clone(authority));
    match tokio::task::spawn_blocking(move || from.copy_to(&to, &authority)).await? {
        Err(error @ StoreError::Occupied) => Err(Exit(exit::CONFLICT, error.to_string()))?,
        rows => Ok(rows?),
    }
}

/// Makes a database beside `file`, and gives it that name only once it is whole.
async fn copy_to_file(
    from: &Database,
    file: &Path,
    authority: &Arc<SystemAuthority>,
) -> Result<u64> {
    if file.try_exists()? {
        Err(Exit(exit::CONFLICT, format!("{} exists, and is never overwritten", file.display())))?;
    }
    let folder = std::path::absolute(file)?.with_file_name("");
    let staging = tempfile::tempdir_in(&folder)
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    let partial = staging.path().join("partial.db");
    let rows = copy(from, &Database::Sqlite(partial.clone()), authority).await?;
    tempfile::TempPath::try_from_path(partial)?.persist_noclobber(file)?;
    DataFolder(&folder).sync()?;
    Ok(rows)
}

async fn backup(
    config: &Config,
    file: &Path,
    authority: &Arc<SystemAuthority>,
    output: Output,
) -> Result<()> {
    config.check_exists()?;
    let (rows, key) = (
        copy_to_file(&config.database, file, authority).await?,
        DataFolder(&config.data).key_path(),
    );
    let text = format!(
        "Backed up to {}.\nKeep {} too, apart from it: without that key, secrets and model keys do not open.\n\
         Your byline.toml and rule files are not in it either.",
        file.display(),
        key.display()
    );
    output.show(&json!({"file": file, "rows": rows, "alsoKeep": [key]}), text)
}

async fn restore(
    config: &Config,
    file: &Path,
    key: Option<PathBuf>,
    authority: &Arc<SystemAuthority>,
    output: Output,
) -> Result<()> {
    let (folder, key) = (DataFolder(&config.data), key.as_deref().map(read_file).transpose()?);
    ensure!(
        key.as_deref().is_none_or(|key| Vault::from_hex(key).is_some()),
        Invalid::input("--key must hold 64 hexadecimal digits")
    );
    folder.make()?;
    let kept = std::fs::read_to_string(folder.key_path()).ok();
    if key.as_ref().zip(kept.as_ref()).is_some_and(|(given, kept)| given.trim() != kept.trim()) {
        Err(Exit(
            exit::CONFLICT,
            format!("{} holds another key, and is never overwritten", folder.key_path().display()),
        ))?;
    }

    // A backup from an earlier release is upgraded in a copy, so that the file itself stays as it is.
    let staging = tempfile::tempdir_in(&config.data)?;
    let source = staging.path().join("backup.db");
    let copying =
        || std::io::copy(&mut std::fs::File::open(file)?, &mut std::fs::File::create(&source)?);
    copying().with_context(|| format!("cannot read {}", file.display()))?;
    let source = Database::Sqlite(source);
    source.upgrade(authority).with_context(|| format!("{} cannot be restored", file.display()))?;
    let staged = Config { data: staging.path().into(), database: source.clone(), ..config.clone() };
    check_and_mark(open(&staged, authority).await?)
        .await
        .with_context(|| format!("{} is damaged, and was not restored", file.display()))?;
    match &config.database {
        Database::Sqlite(path) => copy_to_file(&source, path, authority).await?,
        database => copy(&source, database, authority).await?,
    };
    if let Some(key) = &key {
        folder.vault(&folder.key_path(), key)?;
    }
    let operator = open(config, authority).await?;
    if let Err(error) = check_key(&operator, config).await {
        output.note(format!("The server will not start yet: {error}."));
    }
    verify(&operator, &[], output).await
}

async fn check_and_mark(operator: Operator) -> Result<()> {
    for (slug, _) in operator.workspaces.list().await? {
        operator.verify(&slug, Vec::new()).await?.map_err(|fault| failure(&slug, &fault))?;
        operator.mark_restored(&slug).await?;
    }
    Ok(operator.workspaces.close().await?)
}

async fn forget_secrets(
    config: &Config,
    authority: &Arc<SystemAuthority>,
    output: Output,
) -> Result<()> {
    config.check_exists()?;
    let folder = DataFolder(&config.data);
    ensure!(
        !folder.next_key_path().exists(),
        "a rotation of the key was interrupted; `byline admin rotate-key` finishes it, and loses nothing"
    );
    let _lock = folder.lock_exclusive()?;
    let lost = open(config, authority).await?.forget_unopened().await?;
    folder.vault(&folder.key_path(), &Vault::generate_key())?;
    let text = match lost.is_empty() {
        true => "The key opens every secret, so nothing was deleted.".into(),
        false => format!("Deleted these, which have to be set again:\n  {}", lost.join("\n  ")),
    };
    output.show(&json!({"forgotten": lost}), text)
}

/// The new key is on disk before anything is sealed with it, and the old one until nothing is.
async fn rotate_key(
    config: &Config,
    authority: &Arc<SystemAuthority>,
    output: Output,
) -> Result<()> {
    config.check_exists()?;
    let folder = DataFolder(&config.data);
    let (_lock, operator) = (folder.lock_exclusive()?, open(config, authority).await?);
    ensure!(folder.key_path().exists(), "{} is missing", folder.key_path().display());
    let new = folder.vault(&folder.next_key_path(), &Vault::generate_key())?;
    let lost = operator.reseal(new).await?.len();
    std::fs::rename(folder.next_key_path(), folder.key_path())?;
    folder.sync()?;
    if lost > 0 {
        output.note(format!(
            "The old key did not open {lost} of the secrets. Give those up with `byline admin forget-secrets`."
        ));
    }
    let text = format!(
        "Rotated {}. Copy it to every node. Earlier backups still need the old key.",
        folder.key_path().display()
    );
    output.show(&json!({"key": folder.key_path(), "unopened": lost}), text)
}
