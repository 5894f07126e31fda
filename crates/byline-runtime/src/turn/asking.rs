//! A turn's calls to models: each is checked, streamed, metered and, where that can help, repeated.

use std::time::Duration;

use byline_core::mask::{Mask, MaskedStream};
use byline_types::time::MINUTE;
use byline_types::{Backoff, Timestamp};
use byline_workspace::Clock;
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::turns::drafts::DraftWriter;
use byline_workspace::agents::turns::running::RunningTurn;
use tokio_util::sync::CancellationToken;

use super::halt::{Halt, Refusal};
use crate::model::{self, Answer, Cause, Fault, Meter, Prompt, window};

const ATTEMPTS: u32 = 4;
/// A server that asks for a longer wait than the longest is not waited for.
const BACKOFF: Backoff = Backoff { first: Duration::from_millis(500), factor: 2, longest: MINUTE };

pub(super) struct Asker<'a> {
    pub running: &'a RunningTurn,
    pub clock: Clock,
    pub cancel: CancellationToken,
    pub began: Timestamp,
    pub time: Duration,
    pub draft: DraftWriter,
}

/// Whether the thread's readers watch the answer being written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Showing {
    Live,
    Hidden,
}

impl Asker<'_> {
    /// Gives an answer whose text has its secrets masked.
    pub(super) async fn ask(
        &self,
        model: &Endpoint,
        prompt: &Prompt,
        mask: &Mask,
        showing: Showing,
    ) -> Result<Answer, Halt> {
        let mut attempt = 1;
        loop {
            self.running.check().await?;
            let fault = match self.attempt(model, prompt, mask, showing).await? {
                Ok(answer) => return Ok(Answer { text: mask.apply(&answer.text), ..answer }),
                Err(fault) => fault,
            };
            self.draft.restart();
            let wait = fault.retry_after.unwrap_or(BACKOFF.after(attempt));
            if fault.cause != Cause::Transient || attempt == ATTEMPTS || wait > BACKOFF.longest {
                let reason = format!("model {}: {}", model.name, fault.summary(mask));
                let (model, tokens) = (model.clone(), prompt.tokens());
                return Err(Halt::Refused(Refusal { model, fault, tokens, reason }.into()));
            }
            self.unless_halted(self.clock.sleep(wait)).await?;
            attempt += 1;
        }
    }

    async fn attempt(
        &self,
        model: &Endpoint,
        prompt: &Prompt,
        mask: &Mask,
        showing: Showing,
    ) -> Result<Result<Answer, Fault>, Halt> {
        let (mut shown, mut meter) = (MaskedStream::new(mask.clone()), Meter::default());
        let streaming = model::stream(model, prompt, &mut meter, |piece| {
            if showing == Showing::Live {
                self.draft.write(&shown.push(piece));
            }
        });
        let outcome = self.unless_halted(streaming).await;
        // A call that was refused outright costs nothing. One that was cut short or stopped does.
        let has_worked = meter.received > 0 || meter.counted_input().is_some();
        if has_worked || !matches!(&outcome, Ok(Err(fault)) if !fault.is_billed) {
            self.running.meter(model, meter.used(prompt.tokens())).await?;
        }
        let (served, outcome) = match outcome? {
            Ok(answer) => {
                let checking = window::check(model, prompt, &answer, &meter);
                let (served, fault) = self.unless_halted(checking).await?;
                (served, fault.map_or(Ok(answer), Err))
            }
            Err(fault @ Fault { cause: Cause::Overflow(None), .. }) => {
                let served = self.unless_halted(window::served(model)).await?;
                (served, Err(Fault { cause: Cause::Overflow(served), ..fault }))
            }
            Err(fault @ Fault { cause: Cause::Overflow(served), .. }) => (served, Err(fault)),
            Err(fault) => (None, Err(fault)),
        };
        if let Some(tokens) = served.filter(|_| served != model.served_tokens) {
            self.running.note_window(model.clone(), tokens).await?;
        }
        Ok(outcome)
    }

    /// Whether what is left of the turn's time had better go on an answer.
    pub(super) fn is_late(&self) -> bool {
        self.clock.now() + 2 * MINUTE > self.began + self.time
    }

    pub(super) async fn unless_halted<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        tokio::select! {
            done = work => Ok(done),
            () = self.cancel.cancelled() => Err(Halt::Cancelled),
            () = self.clock.sleep_until(self.began + self.time) => {
                Err(Halt::Failed(format!("it reached the cap of {} minutes", self.time.as_secs() / 60)))
            }
        }
    }
}
