//! The queue of inbox items that are to leave Byline: to an address, or to a browser.

use std::collections::HashSet;
use std::time::Duration;

use byline_access::{WriteAction, WritePermit};
use byline_store::Query;
use byline_store::tables::{ForwardQueueRow, PushDeviceRow};
use byline_types::id::{PrincipalId, Seq};
use byline_types::time::HOUR;
use byline_types::{Backoff, Timestamp};

use crate::automation::requests::{REQUEST_TIME, Response};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::oversight::inbox::forwarding::{self, Forward};
use crate::oversight::inbox::push::{self, Push};

const AT_ONCE: usize = 16;
const ATTEMPTS: i64 = 5;
const BACKOFF: Backoff = Backoff { first: Duration::from_secs(2), factor: 4, longest: HOUR };
/// What is read on a screen within this time makes no other device ring.
const READING_TIME: Duration = Duration::from_secs(3);

/// A request that is made outside any transaction.
#[derive(Clone)]
pub struct Outgoing {
    pub request: Request,
    queued: ForwardQueueRow,
}

#[derive(Clone)]
pub enum Request {
    Forward(Box<Forward>),
    Push(Push),
}

/// Where each person's inbox goes: to a device or, where that is empty, to their address.
pub(super) fn outlets(op: &Reading) -> Result<Vec<(PrincipalId, String)>> {
    let addresses = forwarding::people(op)?.into_iter().map(|person| (person, String::new()));
    Ok(addresses.chain(push::devices(op)?).collect())
}

pub(super) fn queue(
    op: &Writing,
    permit: &WritePermit,
    seq: Seq,
    people: &HashSet<PrincipalId>,
) -> Result<()> {
    let queued = |(person_id, device): (PrincipalId, String)| {
        let due_at = if device.is_empty() { op.now() } else { op.now() + READING_TIME };
        ForwardQueueRow { person_id, seq, device, attempts: 0, due_at }
    };
    let outlets = outlets(op)?.into_iter().filter(|(person, _)| people.contains(person));
    Ok(op.with(permit).put_all(&outlets.map(queued).collect::<Vec<_>>())?)
}

/// Takes the requests that are due, for as long as sending one may take, and says when more will be.
pub fn take_due(op: &Writing) -> Result<(Vec<Outgoing>, Option<Timestamp>)> {
    let permit = op.authorize(WriteAction::SendForwards, WORKSPACE)?;
    let (mut requests, mut next) = (Vec::new(), None);
    for mut row in op.tx.next_forwards(AT_ONCE + 1)? {
        if row.due_at <= op.now() && requests.len() == AT_ONCE {
            return Ok((requests, Some(op.now() + Duration::from_millis(100))));
        }
        if row.due_at <= op.now() {
            match op.attempt(|| compose(op, &row))? {
                Ok(Some(request)) if row.attempts < ATTEMPTS => {
                    requests.push(Outgoing { request, queued: row.clone() });
                }
                // It may be the database's fault, and so it counts as one attempt.
                Err(Error::Store(_)) if row.attempts < ATTEMPTS => {}
                dropped => {
                    if let Some(error) = dropped.err().filter(|_| row.device.is_empty()) {
                        forwarding::note(op, &permit, row.person_id, Some(error.to_string()))?;
                    }
                    op.with(&permit).delete(&row)?;
                    next = Some(op.now());
                    continue;
                }
            }
            (row.attempts, row.due_at) = (row.attempts + 1, op.now() + 2 * REQUEST_TIME);
            op.with(&permit).put(&row)?;
        }
        next = Timestamp::earliest(next, Some(row.due_at.max(op.now() + BACKOFF.first / 2)));
    }
    Ok((requests, next))
}

fn compose(op: &Reading, row: &ForwardQueueRow) -> Result<Option<Request>> {
    Ok(match row.device.is_empty() {
        true => forwarding::compose(op, row)?.map(|forward| Request::Forward(forward.into())),
        false => push::compose(op, row)?.map(Request::Push),
    })
}

pub fn take_response(op: &Writing, sent: &Outgoing, response: Response) -> Result<()> {
    let permit = op.authorize(WriteAction::SendForwards, WORKSPACE)?;
    let Some(row) = op.tx.first(Query::same_as(&sent.queued))? else { return Ok(()) };
    match &response {
        Response::Transient(_, wait) => {
            let due_at = op.now() + wait.unwrap_or(BACKOFF.after(row.attempts as u32));
            op.with(&permit).put(&ForwardQueueRow { due_at, ..row })?
        }
        _ => op.with(&permit).delete(&row)?,
    }
    match (&sent.request, response) {
        (Request::Forward(forward), response) => {
            forwarding::note_response(op, &permit, forward, response)
        }
        // The subscription has ended. Its browser makes a new one when it is next used.
        (Request::Push(_), Response::Refused(_)) => {
            let device = op.tx.get::<PushDeviceRow>(sent.queued.device.clone())?;
            device.map_or(Ok(()), |device| push::forget(op, &permit, &device))
        }
        (Request::Push(_), _) => Ok(()),
    }
}
