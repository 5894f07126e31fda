//! The full-text index: FTS5 on SQLite, and GIN on PostgreSQL. It maps words to `seq`s.

use byline_access::writers;
use byline_core::search::Term;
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
        self.tx.execute(sql, &[]).and_then(|_| self.purge_index())
    }

    pub fn unindex(&self, seq: Seq) -> Result<()> {
        self.check_may_index()?;
        let sql = match self.tx.is_postgres() {
            true => "DELETE FROM search WHERE workspace = ? AND seq = ?".into(),
            false => format!("DELETE FROM search WHERE rowid = {ROWID}"),
        };
        self.tx.execute(&sql, &[seq.to_value()]).map(drop)
    }

    fn check_may_index(&self) -> Result<()> {
        self.check_writes("the search index", writers![IndexSearch; Redacted])
    }
}

impl Tx<'_> {
    /// The `seq`s below `before` whose words match every term, newest first.
    pub fn search(&self, terms: &[Term], before: Option<Seq>, limit: usize) -> Result<Vec<Seq>> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let (workspace, before) = (self.workspace(), before.unwrap_or(LAST_SEQ).clamp(0, LAST_SEQ));
        let mut params = vec![before.to_value()];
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
                "SELECT DISTINCT seq FROM search s WHERE workspace = ? AND seq < ? AND {matches}{} \
                 ORDER BY seq DESC LIMIT ?",
                also.repeat(terms.len() - 1)
            )
        } else {
            let pattern = |term: &Term| {
                format!("\"{}\"{}", term.word(), if term.is_prefix() { "*" } else { "" })
            };
            let all = terms.iter().map(pattern).collect::<Vec<_>>().join(" AND ");
            params.extend([workspace.to_value(), Value::Int(0), Value::Text(all.into())]);
            format!(
                "SELECT rowid & {LAST_SEQ} FROM search WHERE rowid < {ROWID} AND rowid > {ROWID} \
                 AND search MATCH ? ORDER BY rowid DESC LIMIT ?"
            )
        };
        params.push(Value::Int(limit as i64));
        self.rows(&sql, &params, |mut row| row.take())
    }
}
