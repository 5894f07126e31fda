//! Deletes what is kept only for a time, a little in each commit.

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{DropRow, ReplayRow, TroubleRow};
use byline_store::{Query, Record};
use byline_types::Timestamp;
use byline_types::api::Order;
use byline_types::time::DAY;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Result, Workspaces};

const IN_A_COMMIT: usize = 200;

/// Forgets the outcomes that have been kept for their day, rules' old drops, and what was set aside
/// and has since been settled in another way.
pub async fn prune(workspaces: &Workspaces, system: &Caller) -> Result<()> {
    delete(workspaces, system, ReplayRow::expired).await?;
    delete(workspaces, system, |now| DropRow::before(now - 30 * DAY)).await?;
    delete(workspaces, system, |now| TroubleRow::due_before(now - 7 * DAY)).await
}

async fn delete<R: Record + Clone + Send + 'static>(
    workspaces: &Workspaces,
    system: &Caller,
    outdated: fn(Timestamp) -> Query<R>,
) -> Result<()> {
    let mut last: Option<R> = None;
    loop {
        let finding = workspaces.read(system, move |op| {
            op.authorize(ReadAction::FindWork, WORKSPACE)?;
            Ok(op.tx.select(outdated(op.now()).past(last.as_ref()), Order::Oldest, IN_A_COMMIT)?)
        });
        let rows = finding.await?;
        last = rows.last().cloned();
        if rows.is_empty() {
            return Ok(());
        }
        let deleting = workspaces.write(system, move |op| {
            let permit = op.authorize(WriteAction::Prune, WORKSPACE)?;
            for row in &rows {
                op.with(&permit).delete_all(outdated(op.now()).also(Query::same_as(row)))?;
            }
            Ok(())
        });
        deleting.await?;
    }
}
