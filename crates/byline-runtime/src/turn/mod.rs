//! One turn of a hosted bot: ask the model, make its tool calls, and go round until it answers.

mod asking;
mod exchange;
mod halt;
mod outside;
mod prompt;

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use byline_core::{connector, window};
use byline_types::api::TurnStatus;
use byline_types::entry::Cut;
use byline_types::time::MINUTE;
use byline_workspace::Clock;
use byline_workspace::agents::models::{Endpoint, SMALLEST_WINDOW};
use byline_workspace::agents::turns::context::{ImageReach, Restraints, Step, TurnContext};
use byline_workspace::agents::turns::outside::OutsideCall;
use byline_workspace::agents::turns::results::{CallPlace, Called};
use byline_workspace::agents::turns::running::RunningTurn;
use tokio_util::sync::CancellationToken;

use self::asking::{Asker, Showing};
use self::exchange::{Exchange, Images, mask_step};
use self::halt::{Halt, Refusal};
use crate::model::{Answer, Cause, Image, Prompt};

const CALLS_IN_A_STEP: usize = 32;
/// A turn has this long for each so many steps that its bot allows.
const TIME: (Duration, usize) = (MINUTE.saturating_mul(10), 16);
/// How often a turn makes another prompt after its model's server would not take one.
const NEW_PROMPTS: usize = 4;

struct Turn<'a> {
    running: &'a RunningTurn,
    asker: Asker<'a>,
    restraints: Restraints,
    images: Images,
    has_unasked_images: bool,
    is_judged: bool,
    /// The server has refused the steps so far as its model's own.
    retells_steps: bool,
    /// What it did without, for the record of its answer.
    setback: Option<String>,
}

pub(crate) async fn take(running: RunningTurn, clock: Clock, cancel: CancellationToken) {
    let taking = async {
        let ((mut context, draft), began) = (running.load().await?, clock.now());
        let mut turn = Turn {
            running: &running,
            asker: Asker { running: &running, clock, cancel, began, time: TIME.0, draft },
            restraints: Restraints::default(),
            images: Images::new(),
            has_unasked_images: false,
            is_judged: false,
            retells_steps: false,
            setback: None,
        };
        let mut refused = None;
        for _ in 0..NEW_PROMPTS {
            match turn.run(context).await {
                // A prompt that has come out the same will not shrink.
                Err(Halt::Refused(refusal))
                    if refused != Some(refusal.tokens) && turn.adapt(&refusal) =>
                {
                    refused = Some(refusal.tokens)
                }
                ended => return ended,
            }
            context = running.reload(turn.restraints).await?;
        }
        turn.run(context).await
    };
    let settled = match taking.await {
        Ok(()) | Err(Halt::Cancelled | Halt::Waiting) => Ok(()),
        Err(Halt::Skipped(reason)) => running.give_up(TurnStatus::Skipped, reason).await,
        Err(Halt::Failed(reason)) => running.give_up(TurnStatus::Failed, reason).await,
        Err(Halt::Refused(refusal)) => running.give_up(TurnStatus::Failed, refusal.reason).await,
        Err(Halt::Interrupted(error)) => Err(error),
    };
    if let Err(error) = settled {
        tracing::error!(%error, "a turn was interrupted, and will be resumed");
    }
}

impl Turn<'_> {
    /// Goes on from what is stored.
    async fn run(&mut self, mut context: TurnContext) -> Result<(), Halt> {
        self.asker.time = TIME.0 * context.max_steps.div_ceil(TIME.1) as u32;
        self.has_unasked_images = context.conversation.has_unasked_images;
        self.judge(&context).await?;
        let mut exchange = match Exchange::resume(&context) {
            Some(exchange) => exchange,
            None => self.summarize(&mut context).await.map(|()| Exchange::open(&context))?,
        };
        if std::mem::take(&mut self.retells_steps) {
            exchange.retell_all();
        }
        loop {
            self.make_calls(&mut exchange).await?;
            if let Some(last) = exchange.steps.len().checked_sub(1) {
                exchange.corrections[last].extend(self.running.hear(last).await?);
            }
            let Answer { text, calls, opaque, cut, .. } = self.ask(&context, &mut exchange).await?;
            let failed = |reason| Err(Halt::Failed(reason));
            match (calls.len(), text.trim(), cut) {
                (0, "", None) => return failed("the model gave an empty answer".into()),
                (0, "", Some(cut)) => return failed(was_cut(&context.model, "reasoning", cut)),
                (0, text, cut) => return self.answer(text, cut).await,
                (_, _, Some(cut)) => return failed(was_cut(&context.model, "tool call", cut)),
                (..=CALLS_IN_A_STEP, ..) => {}
                _ => {
                    return failed(format!(
                        "the model made more than {CALLS_IN_A_STEP} tool calls at once"
                    ));
                }
            }
            let mut step = Step { said: text, calls, opaque };
            mask_step(&context.mask, &mut step);
            let number = exchange.steps.len();
            let made: usize = exchange.steps.iter().map(|step| step.calls.len()).sum();
            let opening = exchange.add(step.clone()).map(|opening| (opening, context.head));
            self.running.begin_step(number, made + 1, step, opening).await?;
            self.asker.draft.restart();
        }
    }

    /// Makes the next prompt one that the server may take, and says whether there is such a one.
    fn adapt(&mut self, Refusal { model, fault, tokens, reason }: &Refusal) -> bool {
        match fault.cause {
            Cause::Overflow(Some(window)) | Cause::Truncation(window)
                if window < model.context_tokens =>
            {
                self.restraints.window = Some(window.max(SMALLEST_WINDOW))
            }
            // The window is unknown, or the text takes more tokens than was reckoned.
            Cause::Overflow(_) | Cause::Truncation(_) if model.context_tokens > SMALLEST_WINDOW => {
                let smaller = model.context_tokens.min(*tokens) / 3 * 2;
                let has_shrunk =
                    self.restraints.window.replace(smaller.max(SMALLEST_WINDOW)).is_some();
                if has_shrunk {
                    self.show_fewer_images();
                }
            }
            Cause::Images => self.show_fewer_images(),
            Cause::Steps => self.retells_steps = true,
            _ => return false,
        }
        tracing::warn!(reason, "a turn tries another prompt");
        self.setback = Some(reason.clone());
        true
    }

    /// Someone else's image, which the server may be refusing, does not cost the asker theirs.
    fn show_fewer_images(&mut self) {
        self.restraints.images = match self.restraints.images {
            ImageReach::Recent if self.has_unasked_images => ImageReach::Asked,
            _ => ImageReach::None,
        };
    }

    /// Skips a turn that nobody asked for, unless its judge says that the bot can help.
    async fn judge(&mut self, context: &TurnContext) -> Result<(), Halt> {
        let Some(judge) = context.judge.as_ref().filter(|_| !self.is_judged) else { return Ok(()) };
        let prompt = prompt::judging(context, judge.context_tokens);
        let verdict = self.asker.ask(judge, &prompt, &context.mask, Showing::Hidden).await?.text;
        self.is_judged = true;
        match verdict
            .trim_start_matches(|c: char| !c.is_alphabetic())
            .to_lowercase()
            .starts_with("yes")
        {
            true => Ok(()),
            false => Err(Halt::Skipped("it had nothing to add".into())),
        }
    }

    /// Folds the messages that no longer fit into the thread's summary.
    async fn summarize(&self, context: &mut TurnContext) -> Result<(), Halt> {
        let Some(overflow) = context.conversation.overflow.take() else { return Ok(()) };
        let prompt = prompt::summarizing(context, &overflow);
        let answer =
            self.asker.ask(&context.model, &prompt, &context.mask, Showing::Hidden).await?;
        let mut summary = window::beginning(answer.text.trim(), overflow.summary_room).to_owned();
        // It would stand for those messages for good.
        if summary.is_empty() || answer.is_refusal || answer.cut == Some(Cut::Filter) {
            return Ok(());
        }
        if answer.cut.is_some() || summary.len() < answer.text.trim().len() {
            summary += window::CUT_SHORT;
        }
        if !overflow.is_personal {
            self.running.keep_summary(summary.clone(), &overflow, context.head).await?;
        }
        context.conversation.summary = Some(summary);
        Ok(())
    }

    /// Makes each call that has no result yet. After a crash, those are the ones that were not made.
    async fn make_calls(&self, exchange: &mut Exchange) -> Result<(), Halt> {
        let steps = exchange.steps.iter().enumerate();
        let places = steps
            .flat_map(|(step, stored)| (0..stored.calls.len()).map(move |index| (step, index)));
        for ((step, index), number) in places.zip(1..).collect::<Vec<_>>() {
            let call = &exchange.steps[step].calls[index];
            if call.result.is_none() {
                let place = CallPlace { step, index, number, room: exchange.room_for_result() };
                let calling = async {
                    match call.arguments.as_object().filter(|_| connector::is_full_name(&call.tool))
                    {
                        Some(arguments) => {
                            let (full_name, arguments) = (call.tool.clone(), arguments.clone());
                            let call = OutsideCall { place, full_name, arguments };
                            Box::pin(outside::call(self.running, call)).await
                        }
                        None => self.running.call(place, call).await,
                    }
                };
                let Called::Result(result) = self.asker.unless_halted(calling).await?? else {
                    return Err(Halt::Waiting);
                };
                exchange.steps[step].calls[index].result = Some(result);
            }
        }
        Ok(())
    }

    /// Asks for the next step. At the last one, the model must answer with what it has.
    async fn ask(
        &mut self,
        context: &TurnContext,
        exchange: &mut Exchange,
    ) -> Result<Answer, Halt> {
        exchange.make_room();
        for id in exchange.images() {
            if !self.images.contains_key(&id) {
                let image = self.running.image(id).await?.map(|(media_type, body)| {
                    Arc::new(Image { media_type, base64: BASE64_STANDARD.encode(body) })
                });
                self.images.insert(id, image);
            }
        }
        let TurnContext { model, mask, max_steps, .. } = context;
        let is_last = exchange.steps.len() + 1 >= *max_steps || self.asker.is_late();
        let prompt = exchange.prompt(&self.images, is_last);
        let answer = self.asker.ask(model, &prompt, mask, Showing::Live).await?;
        if !is_last || answer.calls.is_empty() {
            return Ok(answer);
        }
        // Ollama, for one, cannot be told to call none of the tools that it is shown.
        self.asker.draft.restart();
        exchange.retell_all();
        let prompt = Prompt { tools: Vec::new(), ..exchange.prompt(&self.images, true) };
        let answer = self.asker.ask(model, &prompt, mask, Showing::Live).await?;
        match answer.calls.is_empty() {
            true => Ok(answer),
            false => Err(Halt::Failed(format!(
                "it reached the cap of {max_steps} steps without answering"
            ))),
        }
    }

    async fn answer(&self, text: &str, cut: Option<Cut>) -> Result<(), Halt> {
        let mut reason = String::from("it answered");
        reason.extend(cut.map(|cut| format!(", but was {}", cut.in_words())));
        reason.extend(
            self.setback
                .as_ref()
                .map(|setback| format!(", on a new prompt after this from {setback}")),
        );
        Ok(self.running.answer(text.into(), cut, reason).await?)
    }
}

/// The same request would be cut again, so the reason says what to change.
fn was_cut(model: &Endpoint, what: &str, cut: Cut) -> String {
    let name = &model.name;
    match cut {
        Cut::Length => format!(
            "model {name}: its {what} was {}; ask for less, or raise the cap with \
             `byline model set {name} --max-output-tokens N`",
            cut.in_words()
        ),
        _ => format!("model {name}: it refused, or was {}", cut.in_words()),
    }
}
