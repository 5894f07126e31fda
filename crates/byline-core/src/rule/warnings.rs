//! What is sure or likely to go wrong in a rule that can be installed all the same.

use byline_types::api::NameKind;
use serde_json::json;

use super::binding::spelling;
use super::check::Compiled;
use super::shape::Fault;
use super::{OnError, Step, StepAction, ThreadScope, Threads, template, vocabulary};
use crate::connector;

pub const NO_THREAD: &str =
    "no thread set this rule off; give the step a `thread`, or create one first";

impl Compiled {
    pub(super) fn warning_faults(&self, is_outside: &dyn Fn(&str) -> bool) -> Vec<Fault> {
        let (when, steps) = (&self.definition.when, &self.definition.steps);
        let has_trigger =
            when.on.is_some() || when.schedule.is_some() || when.webhook || when.manual;
        let mut faults = self.doubts.clone();
        for read in &self.reads {
            let earlier = &steps[..read.step.unwrap_or(0)];
            let mut parts = read.variable.split('.');
            let is_unsure = match parts.next() {
                Some("steps") => {
                    let id = parts.next();
                    let place = earlier.iter().position(|step| step.id.as_deref() == id);
                    place.is_some_and(|index| !self.is_intact(index))
                }
                Some("inputs") => self.damage.is_in("when"),
                _ => !has_trigger,
            };
            let message = vocabulary::lacks(when, earlier, &read.variable).filter(|_| !is_unsure);
            faults.extend(message.map(|message| Fault { path: read.path.clone(), message }));
        }
        for (index, step) in steps.iter().enumerate().filter(|(index, _)| self.is_intact(*index)) {
            let mut warn = |field: &str, message: String| {
                faults.push(Fault { path: format!("steps.{index}.{field}"), message })
            };
            if let Some(line) =
                self.uncovered(step, is_outside).filter(|_| !self.damage.is_in("allow"))
            {
                let verb = step.action.verb();
                let message = format!(
                    "the allowlist does not cover this {verb} step; add `{line}` under [allow]"
                );
                warn("do", message);
            }
            if has_trigger
                && !vocabulary::has_a_thread(when)
                && self.needs_the_triggers_thread(index)
            {
                warn("do", NO_THREAD.into());
            }
            if let StepAction::Approval(asked) = &step.action
                && !asked.approvers.iter().all(|name| template::is_literal(name))
            {
                warn(
                    "approvers",
                    "write the approvers out, or name a group; no value can choose them".into(),
                );
            }
            if matches!(step.action, StepAction::Approval(_))
                && step.on_error == Some(OnError::Continue)
                && !self.is_tested(step)
            {
                let message = "if nobody approves in time, every later step goes on unapproved; \
                               give this step an id, and test has(steps.ID.error) in their `if`";
                warn("on_error", message.into());
            }
        }
        faults
    }

    /// Whether a step has nowhere to post, unless what set the rule off is in a thread.
    pub fn needs_the_triggers_thread(&self, index: usize) -> bool {
        let steps = &self.definition.steps;
        let may_make_one = |(index, step): (usize, &Step)| {
            matches!(step.action, StepAction::CreateThread { .. })
                || self.damage.is_in(&format!("steps.{index}.do"))
        };
        steps[index].action.needs_a_thread()
            && steps[index].thread.is_none()
            && steps[index].action.reply_to().is_none()
            && !steps[..index].iter().enumerate().any(may_make_one)
    }

    /// Whether some step's condition reads this one's output.
    fn is_tested(&self, step: &Step) -> bool {
        let mut tests = self.reads.iter().filter(|read| read.path.ends_with(".if"));
        step.id.as_ref().is_some_and(|id| tests.any(|read| read.may_be_of(&format!("steps.{id}"))))
    }

    /// The line that the allowlist needs for a step.
    fn uncovered(&self, step: &Step, is_outside: &dyn Fn(&str) -> bool) -> Option<String> {
        let allow = &self.definition.allow;
        let listing = |field: &str, names: &[String], name: &String| {
            let all: Vec<_> =
                names.iter().chain([name]).map(|name| json!(name).to_string()).collect();
            (!names.contains(name)).then(|| format!("{field} = [{}]", all.join(", ")))
        };
        let connectors = (step.action.outside_tools()).find_map(|tool| {
            listing("connectors", &allow.connectors, &connector::of_tool(tool).into())
        });
        match &step.action {
            StepAction::Message { to, .. } | StepAction::Task { to, .. }
                if !allow.turns && !is_outside(to) =>
            {
                Some("turns = true".into())
            }
            _ if connectors.is_some() => connectors,
            StepAction::CreateThread { .. } if !allow.create_threads => {
                Some("create_threads = true".into())
            }
            StepAction::Http { destination, .. } => {
                listing("destinations", &allow.destinations, destination)
            }
            StepAction::Run { environment, .. } if !allow.environments.contains(environment) => {
                listing("environments", &allow.environments, environment)
            }
            action if action.takes_a_thread() => {
                let named = step.thread.as_ref().filter(|thread| template::is_literal(thread))?;
                let spelled = |name: &str| spelling(NameKind::Thread, name);
                let is_named = |name: &str| spelled(name) == spelled(named);
                let may_be_its_own = |step: &Step| {
                    matches!(&step.action, StepAction::CreateThread { title, .. }
                        if is_named(title) || !template::is_literal(title))
                };
                match &allow.threads {
                    _ if self.definition.steps.iter().any(may_be_its_own) => None,
                    Threads::Word(ThreadScope::Any) => None,
                    Threads::Word(ThreadScope::Chain) => listing("threads", &[], named),
                    Threads::Listed(threads) if threads.iter().any(|one| is_named(one)) => None,
                    Threads::Listed(threads) => listing("threads", threads, named),
                }
            }
            _ => None,
        }
    }
}
