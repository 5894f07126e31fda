//! A data folder and a database for one test.

use std::time::Duration;

use byline::config::Config;
use byline_store::Database;
use tempfile::TempDir;

pub struct Place {
    pub folder: TempDir,
    /// On PostgreSQL, an address that leads to a schema of this test's own.
    pub postgres: Option<String>,
    schema: String,
}

impl Place {
    pub fn new() -> Self {
        let schema = format!("test_{:x}", rand::random::<u64>());
        let postgres = std::env::var("BYLINE_TEST_DATABASE").ok();
        let postgres = postgres.map(|url| format!("{url}?options=-csearch_path%3D{schema}"));
        let place = Self { folder: TempDir::new().unwrap(), postgres, schema };
        if place.postgres.is_some() {
            place.sql(&format!("CREATE SCHEMA {}", place.schema));
        }
        place
    }

    pub fn config(&self) -> Config {
        let data = self.folder.path().join("data");
        Config {
            trusted_proxies: Vec::new(),
            database: self
                .postgres
                .clone()
                .map_or(Database::Sqlite(data.join("byline.db")), Database::Postgres),
            data,
            listen: "127.0.0.1:0".into(),
            public_url: None,
            rate_limit: 0,
            max_turns: 256,
            max_runs: 4,
            max_connections: 20_000,
            max_keys: 1_000,
            max_files_mib: 20_480,
            rules: Vec::new(),
            mount_roots: Vec::new(),
            program: env!("CARGO_BIN_EXE_byline").into(),
            sso: None,
            stuck_after: Duration::from_secs(60),
        }
    }

    /// Runs a statement behind Byline's back, and returns the first column of its rows as text.
    pub fn sql(&self, sql: &str) -> Vec<String> {
        let run = || match self.config().database {
            Database::Sqlite(path) => {
                let connection = rusqlite::Connection::open(path).unwrap();
                let mut statement = connection.prepare(sql).unwrap();
                statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
            }
            Database::Postgres(url) => {
                let rows = postgres::Client::connect(&url, postgres::NoTls)
                    .unwrap()
                    .query(sql, &[])
                    .unwrap();
                rows.iter().map(|row| row.get(0)).collect()
            }
        };
        // The PostgreSQL client starts a runtime, which it cannot do inside the test's.
        std::thread::scope(|scope| scope.spawn(run).join().unwrap())
    }

    /// Whether the database holds this text anywhere, in any table.
    pub fn holds(&self, needle: &str) -> bool {
        if self.postgres.is_none() {
            // Another process reads the files: closing one here would drop SQLite's locks on it.
            let mut grep = std::process::Command::new("grep");
            return grep
                .args(["-rqF", "--", needle])
                .arg(self.config().data)
                .status()
                .unwrap()
                .success();
        }
        let tables =
            self.sql("SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()");
        let rows = |table: &String| self.sql(&format!("SELECT t::text FROM {table} t"));
        tables
            .iter()
            .flat_map(rows)
            .any(|row| row.contains(needle) || row.contains(&hex::encode(needle)))
    }
}
