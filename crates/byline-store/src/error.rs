use std::path::PathBuf;
use std::sync::Arc;

pub type Result<T, E = StoreError> = std::result::Result<T, E>;

/// A failure of the database. It is `Clone`, since one failed commit fails many writes.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("SQLite: {0}")]
    Sqlite(Arc<rusqlite::Error>),
    #[error("PostgreSQL: {0}")]
    Postgres(String),
    #[error("{0}")]
    Io(Arc<std::io::Error>),
    #[error(
        "this database is from a newer Byline (format {found}; this build reads up to {known}) \
         and was left untouched; upgrade Byline"
    )]
    Newer { found: i64, known: i64 },
    #[error("the database holds something unreadable: {0}")]
    Corrupt(String),
    #[error("{0}")]
    Refused(&'static str),
    #[error(
        "this SQLite file was moved to PostgreSQL by `byline admin migrate`, and is out of date; \
         name that database with --database, BYLINE_DATABASE or byline.toml"
    )]
    Moved,
    #[error("the target already holds a workspace, and is never overwritten")]
    Occupied,
    #[error(transparent)]
    Unpermitted(#[from] byline_access::PermitMismatch),
    #[error(
        "the search index, {}, cannot be opened ({cause}); if it is damaged, delete it, and it will be rebuilt",
        path.display()
    )]
    SearchFile { path: PathBuf, cause: Box<StoreError> },
    #[error("the database work was abandoned")]
    Abandoned,
    #[error("the read took longer than it may, or its caller has gone")]
    OutOfTime,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::OperationInterrupted) => Self::OutOfTime,
            _ => Self::Sqlite(Arc::new(error)),
        }
    }
}

impl From<tokio_postgres::Error> for StoreError {
    /// Leaves out the server's `DETAIL`, which can quote the values of a row.
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Postgres(match (error.as_db_error(), std::error::Error::source(&error)) {
            (Some(db), _) => db.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self::Io(Arc::new(error))
    }
}

impl From<serde_json::Error> for StoreError {
    fn from(error: serde_json::Error) -> Self {
        Self::Corrupt(error.to_string())
    }
}
