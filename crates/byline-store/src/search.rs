//! The full-text index: FTS5 on SQLite, and GIN on PostgreSQL. It maps words to `seq`s.

use byline_access::writers;
use byline_core::search::Term;
use byline_types::Timestamp;
use byline_types::id::Seq;

use crate::sql::{Field, Value};
use crate::{Result, Tx, Writer};

/// The rowid of an entry in SQLite's index, from a workspace and a `seq`.
const ROWID: &str = "((? << 48) + ?)";
const LAST_SEQ: Seq = (1 << 48) - 1;
/// At 4 bytes for each of a word's 48 characters, this many fit in one tsvector.
const WORDS_IN_A_PART: usize = 5_000;

impl Writer<'_, '_> {
    /// Indexes entries' words, as `byline_core::search::vocabulary` gives them.
    pub fn index(&self, entries: &[(Seq, String)]) -> Result<()> {
        self.check_may_index()?;
        if !self.tx.is_postgres() {
            let sql = format!("INSERT INTO search (rowid, words) VALUES ({ROWID}, ?)");
            return entries.iter().try_for_each(|(seq, words)| {
                self.tx.execute(&sql, &[seq.to_value(), words.to_value()]).map(drop)
            });
        }
        // A line for each row makes one round trip of them all. No word holds a separator.
        let mut lines = Vec::new();
        for (seq, words) in entries {
            let words: Vec<_> = words.split_whitespace().collect();
            let parts = words.chunks(WORDS_IN_A_PART).zip(0..);
            lines.extend(parts.map(|(words, part)| format!("{seq},{part},{}", words.join(" "))));
        }
        let sql = "INSERT INTO search (workspace, seq, part, words) \
                   SELECT ?, CAST(split_part(line, ',', 1) AS BIGINT), CAST(split_part(line, ',', 2) AS BIGINT), \
                     array_to_tsvector(string_to_array(split_part(line, ',', 3), ' ')) \
                   FROM unnest(string_to_array(?, ';')) AS line";
        self.tx.execute(sql, &[lines.join(";").to_value()]).map(drop)
    }

    /// Notes imported messages' own dates, which they are found in the order of.
    pub fn index_dates(&self, dates: &[(Seq, Timestamp)]) -> Result<()> {
        self.check_may_index()?;
        if !self.tx.is_postgres() {
            let sql = "INSERT INTO search_dates (workspace, seq, ts) VALUES (?, ?, ?)";
            return dates.iter().try_for_each(|(seq, ts)| {
                self.tx.execute(sql, &[seq.to_value(), ts.to_value()]).map(drop)
            });
        }
        let lines: Vec<_> =
            dates.iter().map(|(seq, ts)| format!("{seq},{}", ts.millis())).collect();
        let sql = "INSERT INTO search_dates (workspace, seq, ts) \
                   SELECT ?, CAST(split_part(line, ',', 1) AS BIGINT), CAST(split_part(line, ',', 2) AS BIGINT) \
                   FROM unnest(string_to_array(?, ';')) AS line";
        self.tx.execute(sql, &[lines.join(";").to_value()]).map(drop)
    }

    /// FTS5 only marks a row as deleted, and keeps its words until their segment is rewritten.
    pub(crate) fn purge_index(&self) -> Result<()> {
        if self.tx.is_postgres() {
            return Ok(());
        }
        let sql = "INSERT INTO search (search) VALUES ('optimize')";
        self.tx.with_connection(|connection| connection.execute(sql, &[])).map(drop)
    }

    pub fn clear_index(&self) -> Result<()> {
        self.check_may_index()?;
        let sql = match self.tx.is_postgres() {
            true => "DELETE FROM search WHERE workspace = ?",
            false => "DELETE FROM search WHERE rowid >> 48 = ?",
        };
        self.tx.execute("DELETE FROM search_dates WHERE workspace = ?", &[])?;
        self.tx.execute(sql, &[]).and_then(|_| self.purge_index())
    }

    pub fn unindex(&self, seq: Seq) -> Result<()> {
        self.check_may_index()?;
        let sql = match self.tx.is_postgres() {
            true => "DELETE FROM search WHERE workspace = ? AND seq = ?".into(),
            false => format!("DELETE FROM search WHERE rowid = {ROWID}"),
        };
        self.tx.execute(&sql, &[seq.to_value()])?;
        let date = "DELETE FROM search_dates WHERE workspace = ? AND seq = ?";
        self.tx.execute(date, &[seq.to_value()]).map(drop)
    }

    fn check_may_index(&self) -> Result<()> {
        self.check_writes("the search index", writers![IndexSearch; Redacted])
    }
}

impl Tx<'_> {
    /// The `seq`s below `before` whose words match every term, newest first. Those that have dates
    /// of their own are left to [`Self::search_imports`].
    pub fn search(&self, terms: &[Term], before: Seq, limit: usize) -> Result<Vec<Seq>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let (matches, mut params) = self.matches(terms, before);
        let (seq, order) = match self.is_postgres() {
            true => ("s.seq".into(), "s.seq"),
            false => (format!("search.rowid & {LAST_SEQ}"), "search.rowid"),
        };
        let sql = format!(
            "{matches} AND NOT EXISTS (SELECT 1 FROM search_dates d WHERE d.workspace = ? AND d.seq = {seq}) \
             ORDER BY {order} DESC LIMIT ?"
        );
        let workspace = self.workspace();
        params.extend([workspace.to_value(), Value::Int(limit as i64)]);
        self.rows(&sql, &params, |mut row| row.take())
    }

    /// The imported messages that match, from `since` on and before a date and `seq`, newest first.
    pub fn search_imports(
        &self,
        terms: &[Term],
        since: Option<Timestamp>,
        (before_ts, before_seq): (Timestamp, Seq),
        limit: usize,
    ) -> Result<Vec<(Timestamp, Seq)>> {
        // Sorting reads every match, which a workspace pays for only as far as its imports reach.
        let last = "SELECT seq FROM search_dates WHERE workspace = ? ORDER BY seq DESC LIMIT 1";
        let last = self.rows(last, &[], |mut row| row.take::<Seq>())?.pop();
        let Some(last) = last.filter(|_| !terms.is_empty()) else { return Ok(Vec::new()) };
        let (matches, mut params) = self.matches(terms, last + 1);
        let sql = format!(
            "SELECT d.ts, d.seq FROM ({matches}) AS found CROSS JOIN search_dates d \
             WHERE d.workspace = ? AND d.seq = found.seq AND d.ts >= ? AND (d.ts, d.seq) < (?, ?) \
             ORDER BY d.ts DESC, d.seq DESC LIMIT ?"
        );
        let workspace = self.workspace();
        let since = since.map_or(i64::MIN, Timestamp::millis);
        params.push(workspace.to_value());
        params.extend([since, before_ts.millis(), before_seq, limit as i64].map(Value::Int));
        self.rows(&sql, &params, |mut row| Ok((row.take()?, row.take()?)))
    }

    /// A query for the `seq` of each match below `before`, and its parameters after the workspace.
    fn matches(&self, terms: &[Term], before: Seq) -> (String, Vec<Value<'static>>) {
        let mut params = vec![Value::Int(before.clamp(0, LAST_SEQ))];
        let sql = if self.is_postgres() {
            let pattern = |term: &Term| {
                format!("'{}'{}", term.word(), if term.is_prefix() { ":*" } else { "" })
            };
            params.extend(terms.iter().map(|term| Value::Text(pattern(term).into())));
            let matches = "words @@ CAST(CAST(? AS TEXT) AS TSQUERY)";
            let also = format!(
                " AND EXISTS (SELECT FROM search WHERE workspace = s.workspace AND seq = s.seq AND {matches})"
            );
            format!(
                "SELECT DISTINCT s.seq FROM search s WHERE workspace = ? AND seq < ? AND {matches}{}",
                also.repeat(terms.len() - 1)
            )
        } else {
            let pattern = |term: &Term| {
                format!("\"{}\"{}", term.word(), if term.is_prefix() { "*" } else { "" })
            };
            let all = terms.iter().map(pattern).collect::<Vec<_>>().join(" AND ");
            let workspace = self.workspace().to_value().into_owned();
            params.extend([workspace, Value::Int(0), Value::Text(all.into())]);
            format!(
                "SELECT search.rowid & {LAST_SEQ} AS seq FROM search \
                 WHERE search.rowid < {ROWID} AND search.rowid > {ROWID} AND search MATCH ?"
            )
        };
        (sql, params)
    }
}
