//! Writes the index of the log's newest entries to the database.

use byline_types::id::Seq;

use super::unfiled::{Index, TimeSpan, Unfiled};
use crate::sql::{Connection, Field, Value, json_fields};
use crate::{Result, WorkspaceKey};

/// These two bound what a start-up reads, and how long filing holds up a commit.
const MOST_ENTRIES: Seq = 8_192;
const MOST_TERMS: usize = 1_500;
/// So many fit in a row that needs no page of its own.
const SEQS_IN_A_ROW: usize = 100;

json_fields!(Vec<Seq>);

pub(crate) fn is_due(unfiled: &Unfiled, head: Seq) -> bool {
    head - unfiled.filed >= MOST_ENTRIES || unfiled.term_count() >= MOST_TERMS
}

pub(crate) fn file(
    connection: &mut Connection,
    workspace: WorkspaceKey,
    index: &Index,
) -> Result<()> {
    let workspace = Value::Int(workspace.0);

    let mut postings: Vec<_> =
        index.postings.iter().map(|(term, seqs)| (term.to_string(), seqs)).collect();
    postings.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    let rows = postings.iter().flat_map(|(term, seqs)| {
        seqs.chunks(SEQS_IN_A_ROW).map(|seqs| {
            let list = seqs.to_vec().to_value().into_owned();
            [workspace.clone(), term.to_value(), seqs[0].to_value(), list]
        })
    });
    connection.send_rows(["INSERT INTO postings (workspace, term, first_seq, seqs)", ""], rows)?;

    let into = "INSERT INTO time_spans (workspace, first_seq, last_seq, earliest, latest)";
    let rows = index.spans.iter().map(|TimeSpan { first_seq, last_seq, earliest, latest }| {
        let [first, last] = [first_seq, last_seq].map(Field::to_value);
        [workspace.clone(), first, last, earliest.to_value(), latest.to_value()]
    });
    connection.send_rows([into, ""], rows)?;

    let mut activity: Vec<_> = index.activity.iter().collect();
    activity.sort_unstable();
    let rows =
        activity.into_iter().map(|(id, seq)| [workspace.clone(), id.to_value(), seq.to_value()]);
    let upsert = [
        "INSERT INTO thread_activity (workspace, thread_id, seq)",
        "ON CONFLICT (workspace, thread_id) DO UPDATE SET seq = excluded.seq",
    ];
    connection.send_rows(upsert, rows)
}
