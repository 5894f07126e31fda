use byline_access::Refusal;
use byline_types::Timestamp;
use byline_types::api::{AuditQuery, Order};
use byline_types::entry::Via;
use byline_types::id::{PrincipalId, ResourceId, Seq};
use byline_types::time::HOUR;

use crate::sql::{Query, Record, Value, json_fields, query, record};
use crate::writer::{into, replacing};
use crate::{Result, Tx, WriteTx};

json_fields!(Via);

record! {
    /// A refusal, and its repeats within the same hour.
    RefusalRow in "refusals" {
        written_by []
        key { number: i64 }
        repeat_key: String,
        first_at: Timestamp,
        last_at: Timestamp,
        /// The log's head at the first of them, which places the row among the writes.
        after_seq: Seq,
        times: i64,
        author_id: PrincipalId,
        acting_for: Option<PrincipalId>,
        via: Via,
        action: String,
        resource_id: Option<ResourceId>,
        policy: String,
        reason: Option<String>,
    }
}

impl Tx<'_> {
    /// Among these are the first `limit` refusals that an audit query selects, past a place among
    /// the writes. Refusals' numbers are in the order of their places.
    pub fn audited_refusals(
        &self,
        query: &AuditQuery,
        order: Order,
        after: Option<(Seq, i64)>,
        limit: usize,
    ) -> Result<Vec<RefusalRow>> {
        let (past, from) = if order == Order::Oldest { (">", ">=") } else { ("<", "<=") };
        let mut rows = Query::every()
            .and("resource_id = ?", query.resource_id)
            .and("action = ?", query.action.clone())
            .and("last_at >= ?", query.since)
            .and("first_at < ?", query.until);
        if let Some((seq, number)) = after {
            let past = query!(&format!("(after_seq, number) {past} (?, ?)"), seq, number);
            let next = self.select_by::<RefusalRow>(&["after_seq", "number"], past, order, 1)?;
            let Some(next) = next.first() else { return Ok(Vec::new()) };
            rows = rows.and(&format!("number {from} ?"), Some(next.number));
        }
        let Some(id) = query.principal_id else { return self.select(rows, order, limit) };
        let mut found = self.select(rows.clone().and("author_id = ?", Some(id)), order, limit)?;
        let for_them = rows.and("acting_for = ?", Some(id)).and("author_id <> ?", Some(id));
        found.extend(self.select(for_them, order, limit)?);
        Ok(found)
    }
}

impl WriteTx<'_, '_> {
    /// Counts a refusal. It is the one write that needs no permit, as it records the lack of one.
    pub fn record_refusal(&self, refusal: &Refusal) -> Result<()> {
        let Refusal { stamp, action, resource, reason, .. } = refusal;
        let now = self.now();
        let repeat_key =
            serde_json::to_string(&(now.floor(HOUR), stamp, action, resource, reason))?;
        let row = match self.first::<RefusalRow>(query!("repeat_key = ?", repeat_key))? {
            Some(row) => RefusalRow { last_at: now, times: row.times + 1, ..row },
            None => RefusalRow {
                number: self.last(Query::<RefusalRow>::every())?.map_or(1, |row| row.number + 1),
                repeat_key,
                first_at: now,
                last_at: now,
                after_seq: self.head(),
                times: 1,
                author_id: stamp.author_id,
                acting_for: stamp.acting_for,
                via: stamp.via.clone(),
                action: action.to_string(),
                resource_id: *resource,
                policy: reason.policy.clone(),
                reason: Some(reason.text.clone()),
            },
        };
        let values = [vec![Value::Int(self.workspace().0)], row.values()].concat();
        let sql = [&*into::<RefusalRow>(), &replacing::<RefusalRow>()];
        self.change(|connection| connection.execute_rows(sql, [values].into_iter()))
    }
}
