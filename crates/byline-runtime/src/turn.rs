//! One turn of a hosted bot: ask the model, make its tool calls, and go round until it answers.

use std::time::Duration;

use byline_core::mask::MaskedStream;
use byline_types::Backoff;
use byline_types::api::TurnStatus;
use byline_types::time::MINUTE;
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::turns::context::{BYTES_PER_TOKEN, Step, TurnContext};
use byline_workspace::agents::turns::drafts::DraftWriter;
use byline_workspace::agents::turns::running::{CallPlace, Called, RunningTurn};
use byline_workspace::{Clock, Error};
use tokio_util::sync::CancellationToken;

use crate::model::{self, Answer, Fault, Prompt};
use crate::prompt;

const STEPS: usize = 16;
const CALLS_IN_A_STEP: usize = 32;
const TIME: Duration = MINUTE.saturating_mul(10);
const ATTEMPTS: u32 = 4;
/// A server that asks for a longer wait than the longest is not waited for.
const BACKOFF: Backoff = Backoff { first: Duration::from_millis(500), factor: 2, longest: MINUTE };

/// How a turn ends without an answer.
enum Halt {
    Skipped(String),
    Failed(String),
    /// It was stopped, or another node has it.
    Cancelled,
    /// One of its calls waits for a person.
    Waiting,
    /// The database failed. The turn resumes when its lease runs out.
    Interrupted(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Store(_) => Self::Interrupted(error),
            Error::Hidden(_) => Self::Failed("whoever asked may no longer read this thread".into()),
            error => Self::Failed(error.to_string()),
        }
    }
}

struct Turn<'a> {
    running: &'a RunningTurn,
    clock: Clock,
    cancel: CancellationToken,
    deadline: byline_types::Timestamp,
    context: TurnContext,
    draft: DraftWriter,
}

pub(crate) async fn take(running: RunningTurn, clock: Clock, cancel: CancellationToken) {
    let taking = async {
        let (context, draft) = running.load().await?;
        Turn { running: &running, deadline: clock.now() + TIME, clock, cancel, context, draft }
            .run()
            .await
    };
    let settled = match taking.await {
        Ok(()) | Err(Halt::Cancelled | Halt::Waiting) => Ok(()),
        Err(Halt::Skipped(reason)) => running.give_up(TurnStatus::Skipped, reason).await,
        Err(Halt::Failed(reason)) => running.give_up(TurnStatus::Failed, reason).await,
        Err(Halt::Interrupted(error)) => Err(error),
    };
    if let Err(error) = settled {
        tracing::error!(%error, "a turn was interrupted, and will be resumed");
    }
}

impl Turn<'_> {
    async fn run(mut self) -> Result<(), Halt> {
        if let Some(judge) = self.context.judge.clone() {
            let verdict = self
                .ask(&judge, prompt::judging(&self.context, judge.context_tokens), false)
                .await?
                .text;
            if !verdict
                .trim_start_matches(|c: char| !c.is_alphabetic())
                .to_lowercase()
                .starts_with("yes")
            {
                return Err(Halt::Skipped("it had nothing to add".into()));
            }
        }
        self.summarize().await?;
        loop {
            self.make_calls().await?;
            if self.context.steps.len() >= STEPS {
                return Err(Halt::Failed(format!(
                    "it reached the cap of {STEPS} steps without answering"
                )));
            }
            let Answer { text, calls, .. } =
                self.ask(&self.context.model, prompt::answering(&self.context), true).await?;
            match (calls.len(), text.trim()) {
                (0, "") => return Err(Halt::Failed("the model gave an empty answer".into())),
                (0, text) => return Ok(self.running.answer(text.into()).await?),
                (..=CALLS_IN_A_STEP, _) => {}
                _ => {
                    return Err(Halt::Failed(format!(
                        "the model made more than {CALLS_IN_A_STEP} tool calls at once"
                    )));
                }
            }
            let (step, steps) = (Step { said: text, calls }, &mut self.context.steps);
            let made: usize = steps.iter().map(|step| step.calls.len()).sum();
            self.running.begin_step(steps.len(), made + 1, step.clone()).await?;
            self.draft.restart();
            steps.push(step);
        }
    }

    /// Folds the messages that no longer fit into the thread's summary.
    async fn summarize(&mut self) -> Result<(), Halt> {
        let Some(overflow) = self.context.overflow.take() else { return Ok(()) };
        let model = &self.context.model;
        let mut summary =
            self.ask(model, prompt::summarizing(&self.context, &overflow), false).await?.text;
        summary.truncate(
            summary.floor_char_boundary(model.context_tokens as usize * BYTES_PER_TOKEN / 8),
        );
        if !summary.trim().is_empty() {
            if !overflow.is_personal {
                let head = self.context.head;
                self.running.keep_summary(summary.clone(), overflow.through, head).await?;
            }
            self.context.summary = Some(summary);
        }
        Ok(())
    }

    /// Makes each call that has no result yet. After a crash, those are the ones that were not made.
    async fn make_calls(&mut self) -> Result<(), Halt> {
        let steps = self.context.steps.iter().enumerate();
        let places = steps
            .flat_map(|(step, stored)| (0..stored.calls.len()).map(move |index| (step, index)));
        for ((step, index), number) in places.zip(1..).collect::<Vec<_>>() {
            let call = &self.context.steps[step].calls[index];
            if call.result.is_none() {
                let calling = self.running.call(CallPlace { step, index, number }, call);
                let Called::Result(result) = self.unless_halted(calling).await?? else {
                    return Err(Halt::Waiting);
                };
                self.context.steps[step].calls[index].result = Some(result);
            }
        }
        Ok(())
    }

    /// Calls a model, again where that can help, and gives its answer with secrets masked.
    async fn ask(&self, model: &Endpoint, prompt: Prompt, live: bool) -> Result<Answer, Halt> {
        let mut attempt = 1;
        loop {
            self.running.check().await?;
            let fault = match self.attempt(model, &prompt, live).await? {
                Ok(answer) => return Ok(answer),
                Err(fault) => fault,
            };
            let wait = fault.retry_after.unwrap_or(BACKOFF.after(attempt));
            if !fault.is_transient || attempt == ATTEMPTS || wait > BACKOFF.longest {
                return Err(Halt::Failed(format!(
                    "model {}: {}",
                    model.name,
                    fault.summary(&self.context.mask)
                )));
            }
            self.draft.restart();
            self.unless_halted(self.clock.sleep(wait)).await?;
            attempt += 1;
        }
    }

    async fn attempt(
        &self,
        model: &Endpoint,
        prompt: &Prompt,
        live: bool,
    ) -> Result<Result<Answer, Fault>, Halt> {
        let mask = &self.context.mask;
        let (mut shown, mut received) = (MaskedStream::new(mask.as_ref().clone()), 0);
        let streaming = model::stream(model, prompt, |piece| {
            received += piece.len();
            if live {
                self.draft.write(&shown.push(piece));
            }
        });
        let outcome = self.unless_halted(streaming).await;
        // A call that was refused outright costs nothing. One that was cut short or stopped does.
        let used = match &outcome {
            Ok(Ok(answer)) => Some(answer.used(prompt)),
            Ok(Err(_)) if received == 0 => None,
            _ => Some(prompt.estimate(received)),
        };
        if let Some(used) = used {
            self.running.meter(model, used).await?;
        }
        Ok(outcome?.map(|mut answer| {
            answer.text = mask.apply(&answer.text);
            for call in &mut answer.calls {
                (call.id, call.tool) = (mask.apply(&call.id), mask.apply(&call.tool));
                mask.apply_to_json(&mut call.arguments);
            }
            answer
        }))
    }

    async fn unless_halted<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        tokio::select! {
            done = work => Ok(done),
            () = self.cancel.cancelled() => Err(Halt::Cancelled),
            () = self.clock.sleep_until(self.deadline) => Err(Halt::Failed("it reached the cap of 10 minutes".into())),
        }
    }
}
