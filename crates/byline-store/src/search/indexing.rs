//! Writing the search index.

use byline_access::writers;
use byline_core::hash_chain::Hash;
use byline_types::Timestamp;
use byline_types::id::{ResourceId, Seq};

use super::{LAST_SEQ, ROWID, grants_word, tag};
use crate::sql::{Field, Query, Value, record};
use crate::{Result, Tx, Writer};

/// At 4 bytes for each of a word's 48 characters, this many fit in one tsvector.
const WORDS_IN_A_PART: usize = 4_000;

/// An entry's words, as `byline_core::search::vocabulary` gives them.
pub struct Indexed {
    pub seq: Seq,
    pub words: String,
    /// What the grants that open it are on, if it is private.
    pub grants_on: Option<ResourceId>,
    /// An imported message's own date, which it is found in the order of.
    pub date: Option<Timestamp>,
}

record! {
    /// The entry under which a thread's title or an artifact's content is now indexed.
    ResourceRow in "search_resources" {
        written_by [IndexSearch]
        key { resource_id: ResourceId }
        seq: Seq,
    }
}

record! {
    DateRow in "search_dates" {
        written_by [IndexSearch]
        key { seq: Seq }
        ts: Timestamp,
    }
}

impl Tx<'_> {
    /// The last entry that is indexed. `None` if the index is of another log, as after a restore.
    pub fn indexed_through(&self) -> Result<Option<Seq>> {
        let sql = "SELECT seq, hash FROM search_positions WHERE workspace = ?";
        let position = self.rows(sql, &[], |mut row| Ok((row.take()?, row.take::<Hash>()?)))?.pop();
        let Some((seq, hash)) = position else { return Ok(Some(0)) };
        Ok((self.hash_at(seq)? == Some(hash.into())).then_some(seq))
    }
}

impl Writer<'_, '_> {
    pub fn index(&self, entries: &[Indexed]) -> Result<()> {
        self.check_may_index()?;
        let line = |entry: &Indexed, words: &mut dyn Iterator<Item = &str>| {
            let tag = tag(self.tx.workspace(), entry.grants_on.is_some());
            let mut line = entry.grants_on.map(grants_word).unwrap_or_default();
            words.for_each(|word| line.extend([" ", &tag, word]));
            line
        };
        let dates =
            entries.iter().filter_map(|entry| Some(DateRow { seq: entry.seq, ts: entry.date? }));
        self.put_all(&dates.collect::<Vec<_>>())?;
        if !self.tx.is_postgres() {
            let sql = format!("INSERT INTO search (rowid, words) VALUES ({ROWID}, ?)");
            return entries.iter().try_for_each(|entry| {
                let words = Value::Text(line(entry, &mut entry.words.split_whitespace()).into());
                self.tx.execute(&sql, &[entry.seq.to_value(), words]).map(drop)
            });
        }
        // A line for each row makes one round trip of them all. No word holds a separator.
        let mut lines = Vec::new();
        for entry in entries {
            let words: Vec<_> = entry.words.split_whitespace().collect();
            for (words, part) in words.chunks(WORDS_IN_A_PART).zip(0..) {
                let line = line(entry, &mut words.iter().copied());
                lines.push(format!("{},{part},{}", entry.seq, line.trim_start()));
            }
        }
        let sql = "INSERT INTO search (workspace, seq, part, words) \
                   SELECT ?, CAST(split_part(line, ',', 1) AS BIGINT), CAST(split_part(line, ',', 2) AS BIGINT), \
                     array_to_tsvector(string_to_array(split_part(line, ',', 3), ' ')) \
                   FROM unnest(string_to_array(?, ';')) AS line";
        self.tx.execute(sql, &[lines.join(";").to_value()]).map(drop)
    }

    /// Indexes a thread's title or an artifact's content, in place of what it was.
    pub fn index_anew(&self, resource_id: ResourceId, entry: Indexed) -> Result<()> {
        if let Some(old) = self.tx.get::<ResourceRow>(resource_id)? {
            self.unindex(old.seq)?;
        }
        self.put(&ResourceRow { resource_id, seq: entry.seq })?;
        self.index(&[entry])
    }

    pub fn unindex(&self, seq: Seq) -> Result<()> {
        self.delete_all(Query::<DateRow>::with("seq", seq))?;
        let sql = match self.tx.is_postgres() {
            true => "DELETE FROM search WHERE workspace = ? AND seq = ?".into(),
            false => format!("DELETE FROM search WHERE rowid = {ROWID}"),
        };
        self.tx.execute(&sql, &[seq.to_value()]).map(drop)
    }

    pub fn set_indexed_through(&self, seq: Seq) -> Result<()> {
        self.check_may_index()?;
        let sql = "INSERT INTO search_positions (workspace, seq, hash) \
                   SELECT workspace, seq, hash FROM entries WHERE workspace = ? AND seq = ? \
                   ON CONFLICT (workspace) DO UPDATE SET seq = excluded.seq, hash = excluded.hash";
        self.tx.execute(sql, &[seq.to_value()]).map(drop)
    }

    /// Leaves no trace of the words that have been taken out. FTS5 only marks a row as deleted, and
    /// keeps its words until their segment is rewritten.
    pub fn purge_index(&self) -> Result<()> {
        self.check_may_index()?;
        if self.tx.is_postgres() {
            return Ok(());
        }
        self.tx.has_purged.set(true);
        let sql = "INSERT INTO search (search) VALUES ('optimize')";
        self.tx.change(|connection| connection.execute(sql, &[])).map(drop)
    }

    pub fn clear_index(&self) -> Result<()> {
        self.delete_all(Query::<DateRow>::every())?;
        self.delete_all(Query::<ResourceRow>::every())?;
        self.tx.execute("DELETE FROM search_positions WHERE workspace = ?", &[])?;
        if self.tx.is_postgres() {
            return self.tx.execute("DELETE FROM search WHERE workspace = ?", &[]).map(drop);
        }
        let sql = format!("DELETE FROM search WHERE rowid BETWEEN (? << 48) AND {ROWID}");
        self.tx.execute(&sql, &[self.tx.workspace().to_value(), LAST_SEQ.to_value()])?;
        self.purge_index()
    }

    fn check_may_index(&self) -> Result<()> {
        self.check_writes("the search index", writers![IndexSearch])
    }
}
