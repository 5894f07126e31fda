//! The Durable Streams ways of ordering one writer's appends.

use byline_access::WritePermit;
use byline_core::stream::{ProducerMark, ProducerVerdict};
use byline_store::tables::{ProducerRow, StreamSeqRow};
use byline_types::entry::ViaKind;
use byline_types::id::ThreadId;

use crate::kernel::{Error, Result, Writing};

/// What an append says about its place among its writer's others.
#[derive(Clone, Debug, Default)]
pub struct Sequencing {
    pub producer: Option<(String, ProducerMark)>,
    pub stream_seq: Option<String>,
}

/// Judges an append, and records it if it is accepted.
pub(crate) fn advance(
    op: &Writing,
    permit: &WritePermit,
    thread_id: ThreadId,
    sequencing: &Sequencing,
) -> Result<ProducerVerdict> {
    // State is kept for each author, so that nobody can fence or pre-empt another's appends. A run
    // has its own, or its starter could silence it by hand.
    let writer = || match permit.stamp() {
        stamp if stamp.via.kind == ViaKind::Run => stamp.via.id.clone(),
        stamp => stamp.author_id.to_string(),
    };
    if let Some((label, mark)) = &sequencing.producer {
        let last = op.tx.first(ProducerRow::at(thread_id, writer(), label.clone()))?;
        let verdict =
            mark.judge(last.map(|last| ProducerMark { epoch: last.epoch, seq: last.seq }));
        if verdict != ProducerVerdict::Accept {
            return Ok(verdict);
        }
        let ProducerMark { epoch, seq } = *mark;
        op.with(permit).put(&ProducerRow {
            thread_id,
            writer: writer(),
            label: label.clone(),
            epoch,
            seq,
        })?;
    }
    if let Some(latest) = sequencing.stream_seq.clone() {
        if let Some(last) = op.tx.first(StreamSeqRow::at(thread_id, writer()))?
            && latest <= last.latest
        {
            let message = format!("Stream-Seq must sort after your last one, {:?}", last.latest);
            return Err(Error::conflict("stream_seq_regressed", message));
        }
        op.with(permit).put(&StreamSeqRow { thread_id, writer: writer(), latest })?;
    }
    Ok(ProducerVerdict::Accept)
}
