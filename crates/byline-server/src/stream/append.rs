//! Appending through the stream route. It differs from the entries route only in its headers.

use axum::http::{HeaderName, StatusCode};
use axum::response::IntoResponse;
use byline_core::batch::Batch;
use byline_core::stream::{ProducerMark, ProducerVerdict};
use byline_types::{Invalid, Offset, limits};
use byline_workspace::agents::append;
use byline_workspace::conversation::producers::Sequencing;

use super::protocol::{NEXT_OFFSET, unmanaged};
use crate::incoming::Incoming;
use crate::problem::{Answer, Failure};

const EPOCH: HeaderName = HeaderName::from_static("producer-epoch");
const SEQ: HeaderName = HeaderName::from_static("producer-seq");
const EXPECTED_SEQ: HeaderName = HeaderName::from_static("producer-expected-seq");
const RECEIVED_SEQ: HeaderName = HeaderName::from_static("producer-received-seq");

/// The protocol keeps its numbers within what JavaScript can count.
const LARGEST_NUMBER: i64 = (1 << 53) - 1;

pub(super) async fn post(mut incoming: Incoming) -> Answer {
    let (caller, thread) = (incoming.caller().await?, incoming.params()?);
    if incoming.header("stream-closed")?.is_some_and(|value| value.eq_ignore_ascii_case("true")) {
        return Err(unmanaged());
    }
    check_content_type(&incoming)?;
    let sequencing = sequencing(&incoming)?;
    let sent = sequencing.producer.as_ref().map(|(_, mark)| *mark);
    let (caller, batch) = incoming.body(caller, Batch::parse).await?;
    let receipt =
        append::append_once(&incoming.server.workspaces, &caller, thread, batch, sequencing)
            .await?;

    let offset = [(NEXT_OFFSET, Offset(receipt.last).to_string())];
    let Some(sent) = sent else { return Ok((StatusCode::NO_CONTENT, offset).into_response()) };
    let (status, mark) = match receipt.verdict {
        ProducerVerdict::Accept => (StatusCode::OK, sent),
        ProducerVerdict::Duplicate(mark) => (StatusCode::NO_CONTENT, mark),
        ProducerVerdict::Fenced { epoch } => {
            let detail = format!("this producer has moved on to epoch {epoch}");
            return Err(
                Failure::new(StatusCode::FORBIDDEN, "stale_epoch", detail).header(EPOCH, epoch)
            );
        }
        ProducerVerdict::Gap { expected } => {
            let detail = format!("Producer-Seq {expected} must come before {}", sent.seq);
            let gap = Failure::new(StatusCode::CONFLICT, "sequence_gap", detail);
            return Err(gap.header(EXPECTED_SEQ, expected).header(RECEIVED_SEQ, sent.seq));
        }
        ProducerVerdict::EpochMustStartAtZero => {
            return Err(Invalid::input("a new Producer-Epoch starts at Producer-Seq 0").into());
        }
    };
    Ok((status, offset, [(EPOCH, mark.epoch), (SEQ, mark.seq)], ()).into_response())
}

fn check_content_type(incoming: &Incoming) -> Answer<()> {
    let detail = "a thread's stream takes Content-Type: application/json";
    let given = incoming.header("content-type")?.ok_or_else(|| Invalid::input(detail))?;
    let essence = given.split(';').next().unwrap_or_default().trim();
    match essence.eq_ignore_ascii_case("application/json") {
        true => Ok(()),
        false => Err(Failure::new(StatusCode::CONFLICT, "content_type_mismatch", detail)),
    }
}

fn sequencing(incoming: &Incoming) -> Answer<Sequencing> {
    let label = |name: &str| match incoming.header(name)? {
        Some(value) if value.is_empty() || value.len() > limits::LABEL_BYTES => {
            Err(Failure::from(Invalid::input(format!("{name} must have 1 to 255 characters"))))
        }
        value => Ok(value.map(str::to_owned)),
    };
    let number = |name: &str| -> Answer<Option<i64>> {
        let Some(text) = incoming.header(name)? else { return Ok(None) };
        match text.parse() {
            Ok(number @ 0..=LARGEST_NUMBER) if !text.starts_with(['+', '-']) => Ok(Some(number)),
            _ => Err(Invalid::input(format!("{name} must be a whole number below 2^53")).into()),
        }
    };
    let producer = match (label("Producer-Id")?, number("Producer-Epoch")?, number("Producer-Seq")?)
    {
        (Some(id), Some(epoch), Some(seq)) => Some((id, ProducerMark { epoch, seq })),
        (None, None, None) => None,
        _ => {
            return Err(Invalid::input(
                "send all of Producer-Id, Producer-Epoch and Producer-Seq, or none",
            )
            .into());
        }
    };
    Ok(Sequencing { producer, stream_seq: label("Stream-Seq")? })
}
