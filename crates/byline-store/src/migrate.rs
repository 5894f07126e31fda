//! Brings a database up to this build's format, and refuses one that is ahead of it.

use std::path::Path;

use crate::sql::{Connection, Mode, Value};
use crate::{Database, Result, StoreError};

/// A database's format is the number of these that it has had. Never edit a released one.
const MIGRATIONS: &[Migration] = &[
    Migration::Shared(include_str!("../migrations/001_spine.sql")),
    Migration::Shared(include_str!("../migrations/002_documents.sql")),
    Migration::Apart {
        sqlite: include_str!("../migrations/003_search.sqlite.sql"),
        postgres: include_str!("../migrations/003_search.postgres.sql"),
    },
    Migration::Shared(include_str!("../migrations/004_bots.sql")),
    Migration::Shared(include_str!("../migrations/005_rules.sql")),
    Migration::Shared(include_str!("../migrations/006_sandboxes.sql")),
    Migration::Shared(include_str!("../migrations/007_inbox.sql")),
    Migration::Shared(include_str!("../migrations/008_audiences.sql")),
    Migration::Shared(include_str!("../migrations/009_safe_defaults.sql")),
    Migration::Shared(include_str!("../migrations/010_models.sql")),
    Migration::Shared(include_str!("../migrations/011_indexes.sql")),
    Migration::Apart { sqlite: "", postgres: POSTGRES_SEARCH },
    Migration::Shared(include_str!("../migrations/013_conversation.sql")),
    Migration::Apart { sqlite: "", postgres: POSTGRES_REINDEX },
    Migration::Shared(include_str!("../migrations/015_connectors.sql")),
    Migration::Shared(include_str!("../migrations/016_activity.sql")),
    Migration::Shared(include_str!("../migrations/017_follow_ups.sql")),
    Migration::Shared(include_str!("../migrations/018_rule_steps.sql")),
];

const POSTGRES_SEARCH: &str = concat!(
    include_str!("../migrations/003_search.postgres.sql"),
    include_str!("../migrations/search.sql")
);
/// For when words are spelled otherwise. The indexer fills it again.
const POSTGRES_REINDEX: &str = "TRUNCATE search, search_positions, search_resources, search_dates";
/// It goes in a file of its own, whose `user_version` then becomes [`SEARCH_FORMAT`].
const SQLITE_SEARCH: &str = concat!(
    "DROP TABLE IF EXISTS search_words; DROP TABLE IF EXISTS search; DROP TABLE IF EXISTS search_dates;",
    "DROP TABLE IF EXISTS search_positions; DROP TABLE IF EXISTS search_resources;",
    include_str!("../migrations/search.sqlite.sql"),
    include_str!("../migrations/search.sql")
);
const SEARCH_FORMAT: i64 = 2;

enum Migration {
    Shared(&'static str),
    /// Only for text search, which the two databases do in their own ways.
    Apart {
        sqlite: &'static str,
        postgres: &'static str,
    },
}

/// Written afresh after any migration, so that it covers every index.
const SQLITE_STATISTICS: &str = include_str!("../migrations/statistics.sqlite.sql");

/// Makes nodes that start together migrate one after the other.
const POSTGRES_LOCK: &str = "SELECT pg_advisory_xact_lock(hashtext('byline migrations'))";

pub(crate) fn migrate(connection: &mut Connection) -> Result<()> {
    if connection.transaction(Mode::Read, pending)?.is_empty() {
        return Ok(());
    }
    if !connection.is_postgres() {
        connection.script("PRAGMA journal_mode = WAL")?;
    }
    connection.transaction(Mode::Write, |connection| {
        if connection.is_postgres() {
            connection.script(POSTGRES_LOCK)?;
        }
        for migration in pending(connection)? {
            let sql = match (migration, connection.is_postgres()) {
                (Migration::Shared(sql) | Migration::Apart { postgres: sql, .. }, true) => {
                    for_postgres(sql)
                }
                (Migration::Shared(sql) | Migration::Apart { sqlite: sql, .. }, false) => {
                    (*sql).into()
                }
            };
            connection.script(&sql)?;
        }
        if !connection.is_postgres() {
            connection.script(SQLITE_STATISTICS)?;
        }
        connection.script("CREATE TABLE IF NOT EXISTS byline_format (format BIGINT NOT NULL)")?;
        let format = Value::Int(MIGRATIONS.len() as i64);
        connection.execute("INSERT INTO byline_format (format) VALUES (?)", &[format]).map(drop)
    })
}

/// Gives SQLite's search index empty tables, unless it has those of this format.
pub(crate) fn make_search_file(path: &Path) -> Result<()> {
    let is_made = |connection: &mut Connection| -> Result<bool> {
        let mut rows = connection.rows("PRAGMA user_version", &[])?;
        Ok(rows.swap_remove(0).take::<i64>()? == SEARCH_FORMAT)
    };
    let making = || {
        let mut connection = Connection::open(&Database::Sqlite(path.into()))?;
        if is_made(&mut connection)? {
            return Ok(());
        }
        connection.script("PRAGMA journal_mode = WAL")?;
        connection.transaction(Mode::Write, |connection| match is_made(connection)? {
            true => Ok(()),
            false => {
                connection.script(&format!("{SQLITE_SEARCH} PRAGMA user_version = {SEARCH_FORMAT}"))
            }
        })
    };
    making().map_err(|cause| StoreError::SearchFile { path: path.into(), cause: cause.into() })
}

pub(crate) fn is_current(connection: &mut Connection) -> Result<bool> {
    Ok(pending(connection)?.is_empty())
}

pub(crate) fn is_blank(connection: &mut Connection) -> Result<bool> {
    Ok(pending(connection)?.len() == MIGRATIONS.len())
}

fn pending(connection: &mut Connection) -> Result<&'static [Migration]> {
    let moved = "SELECT 'found' FROM sqlite_schema WHERE name = 'byline_moved'";
    if !connection.is_postgres() && !connection.rows(moved, &[])?.is_empty() {
        return Err(StoreError::Moved);
    }
    let probe = match connection.is_postgres() {
        true => "SELECT 'found' WHERE to_regclass('byline_format') IS NOT NULL",
        false => "SELECT 'found' FROM sqlite_schema WHERE name = 'byline_format'",
    };
    if connection.rows(probe, &[])?.is_empty() {
        return Ok(MIGRATIONS);
    }
    let mut rows = connection.rows("SELECT MAX(format) FROM byline_format", &[])?;
    let found: i64 = rows.swap_remove(0).take()?;
    let rest = usize::try_from(found).ok().and_then(|done| MIGRATIONS.get(done..));
    rest.ok_or(StoreError::Newer { found, known: MIGRATIONS.len() as i64 })
}

/// Text compares by bytes on both databases, so that both sort alike.
fn for_postgres(migration: &str) -> String {
    migration
        .replace(" BLOB", " BYTEA")
        .replace(" TEXT", " TEXT COLLATE \"C\"")
        .replace(" WITHOUT ROWID", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sqlite_uses_the_index_that_a_query_was_written_for() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("byline.db");
        migrate(&mut Connection::open(&Database::Sqlite(path.clone())).unwrap()).unwrap();
        let sqlite = rusqlite::Connection::open(path).unwrap();

        for (table, rest, index) in [
            (
                "entries",
                "resource_id = 'r' AND seq BETWEEN 1 AND 9 ORDER BY seq",
                "entries_by_resource",
            ),
            ("refusals", "action = 'a' AND number <= 9 ORDER BY number DESC", "refusals_by_action"),
            ("replays", "written IS NOT NULL AND written > 0 AND written >= 9", "replays_written"),
            ("rule_runs", "written > 0 AND written >= 9", "rule_runs_written"),
            ("rule_runs", "rule_id = 'r' AND status = 'failed' ORDER BY id", "rule_runs_failed"),
            ("threads", "lower(title) = 't' AND ancestors = '[]' ORDER BY id", "threads_by_title"),
            ("artifacts", "lower(name) = 'n' AND archived = 0 ORDER BY id", "artifacts_by_name"),
            ("runs", "parent_thread_id = 't' ORDER BY id", "runs_by_parent"),
            ("grants", "principal_id = 'p' ORDER BY id", "grants_by_principal"),
            ("runs", "handover_seq IS NULL ORDER BY id", "runs_unsettled"),
            ("turns", "due_at IS NOT NULL ORDER BY id", "turns_unsettled"),
            ("rule_runs", "waiting_on = 'w' ORDER BY id", "rule_runs_waiting"),
            ("turns", "waiting_on = 'w' ORDER BY id", "turns_waiting"),
            ("turns", "due_at IS NOT NULL AND waiting_on IS NULL ORDER BY id", "turns_in_line"),
            ("turns", "waiting_on IS NOT NULL ORDER BY due_at", "turns_by_expiry"),
            ("turns", "asker_id = 'p' ORDER BY id DESC", "turns_by_asker"),
            ("calls", "always = 1 AND thread_id = 't' ORDER BY id", "calls_always"),
        ] {
            let sql =
                format!("EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE workspace = 1 AND {rest}");
            let plan: String = sqlite.query_row(&sql, [], |row| row.get("detail")).unwrap();
            assert!(plan.contains(index), "{table}: {plan}");
        }
    }
}
