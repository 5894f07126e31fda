//! Takes an agent's work to its thread: masked, in few entries, and no faster than they are stored.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use byline_core::mask::{Mask, MaskedStream};
use byline_types::entry::{EntryKind, Payload};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::time::Instant;

pub(super) const READ_BYTES: usize = 16 * 1024;
/// Entries that wait to be sent. When it is full, the agent waits.
const QUEUED_ENTRIES: usize = 64;
/// Entries gather for this long, so that a chatty command makes few commits.
const GATHER: Duration = Duration::from_millis(100);
/// How much of the end of an output is kept as its gist.
const TAIL_BYTES: usize = 16 * 1024;
/// The most of one field, such as a tool's result, that an entry holds.
const FIELD_BYTES: usize = 48 * 1024;
/// About what an entry takes besides its text.
const ENVELOPE_BYTES: usize = 256;

/// Where output is also shown, unmasked.
#[derive(Clone, Copy, PartialEq)]
pub enum Echo {
    Nowhere,
    Terminal,
    /// All on standard error, which leaves standard output for a result.
    Stderr,
}

#[derive(Clone)]
pub struct TranscriptWriter {
    entries: mpsc::Sender<Payload>,
    mask: Arc<Mask>,
    echo: Echo,
    /// What the agent says past this many bytes is not stored.
    room: usize,
    used: Arc<AtomicUsize>,
    /// The agent's latest message, if there was no room for it.
    final_message: Arc<Mutex<Option<Payload>>>,
    last_message: Arc<Mutex<Option<String>>>,
}

/// The other end of a [`TranscriptWriter`].
pub struct TranscriptQueue(mpsc::Receiver<Payload>);

impl TranscriptWriter {
    pub fn new(mask: Arc<Mask>, room: usize, echo: Echo) -> (Self, TranscriptQueue) {
        let (entries, queue) = mpsc::channel(QUEUED_ENTRIES);
        (
            Self {
                entries,
                mask,
                echo,
                room,
                used: Arc::default(),
                final_message: Arc::default(),
                last_message: Arc::default(),
            },
            TranscriptQueue(queue),
        )
    }

    /// Posts an entry of the runner's own, for which there is always room.
    pub async fn post(&self, entry: Payload) {
        // If nothing forwards any more, the run is being dropped.
        let _ = self.entries.send(self.cleaned(entry)).await;
    }

    /// Posts something that the agent said or did.
    pub(super) async fn record(&self, entry: Payload) {
        let entry = self.cleaned(entry);
        let texts = entry.fields.values().filter_map(Value::as_str);
        if self.has_room(texts.map(str::len).sum()).await {
            let _ = self.entries.send(entry).await;
        } else if entry.is(EntryKind::Assistant)
            && entry.text().is_some_and(|text| !text.is_empty())
        {
            *self.final_message.lock() = Some(entry);
        }
    }

    /// An agent's last message is its report, so it is posted even past the limit.
    pub(super) async fn flush_final_message(&self) {
        let final_message = self.final_message.lock().take();
        if let Some(message) = final_message {
            let _ = self.entries.send(message).await;
        }
    }

    /// Secrets are masked before anything is cut, since half of one would not be found.
    fn cleaned(&self, mut entry: Payload) -> Payload {
        for field in entry.fields.values_mut() {
            self.mask.apply_to_json(field);
            if let Value::String(text) = field {
                let end = text.floor_char_boundary(FIELD_BYTES);
                let mark = if end < text.len() { "…" } else { "" };
                *text = text[..end].replace('\0', "\u{fffd}") + mark;
            }
        }
        entry
    }

    async fn has_room(&self, bytes: usize) -> bool {
        let before = self.used.fetch_add(bytes + ENVELOPE_BYTES, Ordering::Relaxed);
        let fits = before + bytes + ENVELOPE_BYTES <= self.room;
        if before <= self.room && !fits && self.room > 0 {
            let notice = format!("\n[byline: output past {} MiB is not stored]\n", self.room >> 20);
            self.post(output("stderr", notice)).await;
        }
        fits
    }

    /// Mirrors an output until it ends, and gives the end of it, masked.
    pub(super) async fn copy(&self, stream: &str, mut source: impl AsyncRead + Unpin) -> String {
        let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        let mut masked = MaskedStream::new(self.mask.as_ref().clone());
        let (mut bytes, mut tail, mut is_cut) = (vec![0; READ_BYTES], String::new(), false);
        loop {
            let count = source.read(&mut bytes).await.unwrap_or(0);
            self.show(stream, &bytes[..count]).await;
            let mut text = String::with_capacity(3 * (count + 4));
            let _ = decoder.decode_to_string(&bytes[..count], &mut text, count == 0);
            let mut text = masked.push(&text);
            if count == 0 {
                text += &masked.finish();
            }
            tail.push_str(&text);
            let excess = tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES));
            is_cut |= excess > 0;
            tail.drain(..excess);
            if !text.is_empty() && self.has_room(text.len()).await {
                let _ = self.entries.send(output(stream, text.replace('\0', "\u{fffd}"))).await;
            }
            if count == 0 {
                return format!(
                    "{}{}",
                    if is_cut { "…" } else { "" },
                    tail.replace('\0', "\u{fffd}")
                );
            }
        }
    }

    /// The run goes on even if nobody is reading the terminal's copy any more.
    pub(super) async fn show(&self, stream: &str, bytes: &[u8]) {
        let mut echo: Box<dyn tokio::io::AsyncWrite + Send + Unpin> = match (self.echo, stream) {
            (Echo::Nowhere, _) => return,
            (Echo::Terminal, "stdout") => Box::new(tokio::io::stdout()),
            _ => Box::new(tokio::io::stderr()),
        };
        let _ = echo.write_all(bytes).await;
        let _ = echo.flush().await;
    }

    /// Unmasked.
    pub(crate) fn last_message(&self) -> Option<String> {
        self.last_message.lock().clone()
    }

    /// Posts one of an agent's messages.
    pub(super) async fn record_message(&self, message: Payload) {
        if let Some(text) = message.text().filter(|text| !text.is_empty()) {
            self.show("stdout", format!("{text}\n").as_bytes()).await;
            *self.last_message.lock() = Some(text.into());
        }
        self.record(message).await;
    }
}

pub(super) fn output(stream: &str, text: String) -> Payload {
    Payload::of(EntryKind::Output).with("stream", stream).with("text", text)
}

impl TranscriptQueue {
    /// Stores entries until every writer is dropped, and a heartbeat whenever none has come for a while.
    pub async fn forward<E, F: Future<Output = Result<(), E>>>(
        mut self,
        heartbeat: Duration,
        store: impl Fn(Vec<Payload>) -> F,
    ) -> Result<(), E> {
        let mut gather_until = Instant::now();
        loop {
            let mut entries = Vec::new();
            match tokio::time::timeout(heartbeat, self.0.recv_many(&mut entries, QUEUED_ENTRIES))
                .await
            {
                Ok(0) => return Ok(()),
                Ok(_) => {}
                Err(_) => entries.push(Payload::of(EntryKind::Heartbeat)),
            }
            while let room @ 1.. = QUEUED_ENTRIES - entries.len() {
                let more =
                    tokio::time::timeout_at(gather_until, self.0.recv_many(&mut entries, room));
                if matches!(more.await, Ok(0) | Err(_)) {
                    break;
                }
            }
            store(joined(entries)).await?;
            gather_until = Instant::now() + GATHER;
        }
    }
}

/// Joins neighbouring pieces of one output.
fn joined(mut entries: Vec<Payload>) -> Vec<Payload> {
    entries.dedup_by(|next, last| {
        let continues = last.is(EntryKind::Output) && next.str("stream") == last.str("stream");
        match last.fields.get_mut("text") {
            Some(Value::String(so_far)) if continues && so_far.len() < READ_BYTES => {
                so_far.push_str(next.text().unwrap_or_default());
                true
            }
            _ => false,
        }
    });
    entries
}
