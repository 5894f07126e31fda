//! Asking the search index.

use std::ops::Range;

use byline_core::search::Term;
use byline_types::Timestamp;
use byline_types::id::{ResourceId, Seq};

use super::{LAST_SEQ, ROWID, grants_word, tag};
use crate::sql::{Field, Value};
use crate::{Result, Tx};

/// FTS5 reads every match of a prefix before it gives the first, but only the matches that it needs
/// of a word. So a prefix is replaced by its words, if they are no more than this.
const MOST_COMPLETIONS: usize = 48;

/// What to look for, in the database's own notation.
pub struct SearchFilter {
    /// For each term, how it is written among open words and among private ones, if it can be there.
    terms: Vec<[Option<String>; 2]>,
    /// The words of the grants of which a private match must have one. `None` lets any through.
    grants: Option<Vec<String>>,
}

impl SearchFilter {
    /// Leaves out the private matches whose grants are on none of these.
    pub fn keep_to(&mut self, granted: impl Iterator<Item = ResourceId>) {
        self.grants = Some(granted.map(grants_word).collect());
    }

    /// An expression for each term, given the notation for "and" and "or". `None` if none can match.
    fn expressions(&self, [and, or]: [&str; 2]) -> Option<Vec<String>> {
        let can_be = |class: usize| self.terms.iter().all(|term| term[class].is_some());
        let (is_open, is_private) = (can_be(0), can_be(1) && self.grants != Some(Vec::new()));
        let expression = |(index, [open, private]): (usize, &[Option<String>; 2])| {
            let private = private.clone().filter(|_| is_private).map(|words| match &self.grants {
                Some(grants) if index == 0 => format!("({words} {and} ({}))", grants.join(or)),
                _ => words,
            });
            let either: Vec<_> =
                open.clone().filter(|_| is_open).into_iter().chain(private).collect();
            format!("({})", either.join(or))
        };
        let can_match = !self.terms.is_empty() && (is_open || is_private);
        can_match.then(|| self.terms.iter().enumerate().map(expression).collect())
    }
}

impl Tx<'_> {
    pub fn search_filter(&self, terms: &[Term]) -> Result<SearchFilter> {
        let written = |term: &Term, is_private| {
            let word = tag(self.workspace(), is_private) + term.word();
            Ok::<_, crate::StoreError>(match (self.is_postgres(), term.is_prefix()) {
                (true, true) => Some(format!("'{word}':*")),
                (true, false) => Some(format!("'{word}'")),
                (false, true) => self.completions(&word)?,
                (false, false) => Some(format!("\"{word}\"")),
            })
        };
        let terms = terms.iter().map(|term| Ok([written(term, false)?, written(term, true)?]));
        Ok(SearchFilter { terms: terms.collect::<Result<_>>()?, grants: None })
    }

    fn completions(&self, prefix: &str) -> Result<Option<String>> {
        let (mut words, mut from) = (Vec::new(), prefix.to_owned());
        while words.len() <= MOST_COMPLETIONS {
            let sql = "SELECT term FROM search_words WHERE term >= ? LIMIT 1";
            let next = self.query(|connection| connection.rows(sql, &[from.to_value()]))?.pop();
            let next = next.map(|mut row| row.take::<String>()).transpose()?;
            let Some(word) = next.filter(|word| word.starts_with(prefix)) else {
                return Ok((!words.is_empty()).then(|| format!("({})", words.join(" OR "))));
            };
            words.push(format!("\"{word}\""));
            from = word + " ";
        }
        Ok(Some(format!("\"{prefix}\"*")))
    }

    /// The `seq`s within a range that match, newest first. Those that have dates of their own are
    /// left to [`Self::search_imports`].
    pub fn search(
        &self,
        filter: &SearchFilter,
        within: Range<Seq>,
        limit: usize,
    ) -> Result<Vec<Seq>> {
        let Some((matches, mut params)) = self.matches(filter, within) else {
            return Ok(Vec::new());
        };
        let (seq, order) = match self.is_postgres() {
            true => ("s.seq".into(), "s.seq"),
            false => (format!("search.rowid & {LAST_SEQ}"), "search.rowid"),
        };
        let sql = format!(
            "{matches} AND NOT EXISTS (SELECT 1 FROM search_dates d WHERE d.workspace = ? AND d.seq = {seq}) \
             ORDER BY {order} DESC LIMIT ?"
        );
        params.extend([self.workspace().0, limit as i64].map(Value::Int));
        self.rows(&sql, &params, |mut row| row.take())
    }

    /// The imported messages that match, from `since` on and before a date and `seq`, newest first.
    pub fn search_imports(
        &self,
        filter: &SearchFilter,
        since: Option<Timestamp>,
        (before_ts, before_seq): (Timestamp, Seq),
        limit: usize,
    ) -> Result<Vec<(Timestamp, Seq)>> {
        // Sorting reads every match, which a workspace pays for only as far as its imports reach.
        let last = "SELECT seq FROM search_dates WHERE workspace = ? ORDER BY seq DESC LIMIT 1";
        let Some(last) = self.rows(last, &[], |mut row| row.take::<Seq>())?.pop() else {
            return Ok(Vec::new());
        };
        // An import is never stored before its own date.
        let within = self.seqs_between(since, None)?.start..last + 1;
        let Some((matches, mut params)) = self.matches(filter, within) else {
            return Ok(Vec::new());
        };
        let sql = format!(
            "SELECT d.ts, d.seq FROM ({matches}) AS found CROSS JOIN search_dates d \
             WHERE d.workspace = ? AND d.seq = found.seq AND d.ts >= ? AND (d.ts, d.seq) < (?, ?) \
             ORDER BY d.ts DESC, d.seq DESC LIMIT ?"
        );
        let since = since.map_or(i64::MIN, Timestamp::millis);
        let bounds = [self.workspace().0, since, before_ts.millis(), before_seq, limit as i64];
        params.extend(bounds.map(Value::Int));
        self.rows(&sql, &params, |mut row| Ok((row.take()?, row.take()?)))
    }

    /// A query for the `seq` of each match within a range, and its parameters after the workspace.
    fn matches(
        &self,
        filter: &SearchFilter,
        within: Range<Seq>,
    ) -> Option<(String, Vec<Value<'static>>)> {
        let [start, end] = [within.start, within.end].map(|seq| Value::Int(seq.clamp(0, LAST_SEQ)));
        if within.is_empty() {
            return None;
        }
        if !self.is_postgres() {
            let all = filter.expressions(["AND", " OR "])?.join(" AND ");
            let sql = format!(
                "SELECT search.rowid & {LAST_SEQ} AS seq FROM search \
                 WHERE search.rowid >= {ROWID} AND search.rowid < {ROWID} AND search MATCH ?"
            );
            return Some((
                sql,
                vec![start, Value::Int(self.workspace().0), end, Value::Text(all.into())],
            ));
        }
        let terms = filter.expressions(["&", " | "])?;
        let matches = "words @@ CAST(CAST(? AS TEXT) AS TSQUERY)";
        let also = format!(
            " AND EXISTS (SELECT FROM search WHERE workspace = s.workspace AND seq = s.seq AND {matches})"
        );
        let sql = format!(
            "SELECT DISTINCT s.seq FROM search s WHERE workspace = ? AND seq >= ? AND seq < ? AND {matches}{}",
            also.repeat(terms.len() - 1)
        );
        let terms = terms.into_iter().map(|term| Value::Text(term.into()));
        Some((sql, [start, end].into_iter().chain(terms).collect()))
    }
}
