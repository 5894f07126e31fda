//! From a rule that parses to one that can run.

use byline_types::api::Tool;
use byline_types::entry::Payload;
use serde_json::{Value, json};

use super::filling::TEMPLATE_FIELDS;
use super::shape::{Damage, Fault};
use super::{
    ApprovalStep, Condition, Definition, LaterEntry, Method, Named, Schedule, Step, StepAction,
    When, address, template_check, vocabulary,
};
use crate::{connector, name};

const MOST_STEPS: usize = 100;
/// How the facts begin that only an auditor sees.
const AUDITED: &str = "budget. connector. destination. environment. guardrail. invite. key. kind. model. \
                       rule.bound rule.fi rule.http rule.resumed rule.tool secret. session. workspace.";
const MOST_SEQUELS: usize = 10;
/// For `count` and `throttle.max`, each of which is remembered.
const MOST_COUNTED: usize = 1_000;
const MOST_APPROVALS: usize = 100;
const MOST_AMENDABLE: usize = 10;

/// One sort of entry that a rule listens for.
#[derive(Debug)]
pub struct Matcher {
    pub kind: String,
    pub condition: Option<Condition>,
}

#[derive(Debug)]
pub struct Compiled {
    pub definition: Definition,
    /// The first is `when` itself, whose kind is empty unless it has `on`. Its sequels follow.
    pub matchers: Vec<Matcher>,
    pub schedule: Option<Schedule>,
    /// One for each step.
    pub conditions: Vec<Option<Condition>>,
    /// Each name or id that is written out.
    pub names: Vec<Named>,
    pub(super) reads: Vec<Read>,
    /// What its conditions warn of.
    pub(super) doubts: Vec<Fault>,
    /// Empty in a rule that can be installed.
    pub(super) damage: Damage,
}

/// A variable that a condition or a template reads.
#[derive(Debug, PartialEq)]
pub(super) struct Read {
    /// `None` in the trigger.
    pub step: Option<usize>,
    pub path: String,
    /// As far as it is written out, such as `steps.a.text`.
    pub variable: String,
}

impl Read {
    /// Whether this is that variable, a part of it, or something that holds it.
    pub(super) fn may_be_of(&self, variable: &str) -> bool {
        self.variable.split('.').zip(variable.split('.')).all(|(own, other)| own == other)
    }
}

#[derive(Default)]
struct Checker {
    variables: Vec<&'static str>,
    step_ids: Vec<String>,
    step: Option<usize>,
    reads: Vec<Read>,
    doubts: Vec<Fault>,
    faults: Vec<Fault>,
}

impl Compiled {
    /// It can be run only if there are no faults.
    pub(super) fn new(mut definition: Definition, damage: Damage) -> (Self, Vec<Fault>) {
        let when = &definition.when;
        let mut checker = Checker { variables: vocabulary::variables(when), ..Checker::default() };
        match name::member(&definition.name) {
            Ok(name) => definition.name = name,
            Err(invalid) => checker.fault("name", invalid.message),
        }
        checker.trigger(when);
        if damage.is_in("when") {
            checker
                .faults
                .retain(|fault| !["when", "when.within", "when.time_zone"].contains(&&*fault.path));
        }
        let schedule = when.schedule.as_ref().and_then(|cron| {
            let schedule = Schedule::new(cron, when.time_zone.as_deref());
            schedule.map_err(|(field, fault)| checker.fault(&format!("when.{field}"), fault)).ok()
        });
        let matchers = checker.matchers(when);

        checker.variables.extend(["steps", "run"]);
        checker.variables.extend(when.is_pattern().then_some("entries"));
        let counted = (1..=MOST_STEPS).contains(&definition.steps.len());
        checker.require(counted, "steps", "a rule has 1 to 100 steps");
        let steps = definition.steps.iter().take(MOST_STEPS).enumerate();
        let conditions = steps.map(|(index, step)| checker.step(index, step));
        let conditions = conditions.collect();
        let Checker { reads, doubts, mut faults, .. } = checker;
        faults.retain(|fault| !damage.explains(fault));
        let names = definition.names();
        (Self { definition, matchers, schedule, conditions, names, reads, doubts, damage }, faults)
    }

    /// The names that one step depends on: its own, and the allowlist's.
    pub fn names_for(&self, step: usize) -> Vec<Named> {
        let own = format!("steps.{step}.");
        let is_its = |named: &&Named| named.path.starts_with(&own) || named.is_in_the_allowlist();
        self.names.iter().filter(is_its).cloned().collect()
    }

    /// Whether a step is as it was written. It is not if the rule has a mistake in its shape there.
    pub fn is_intact(&self, index: usize) -> bool {
        !self.damage.is_in(&format!("steps.{index}"))
    }

    /// Whether a step's condition or templates may read a variable, such as `steps.a`.
    pub fn step_reads(&self, index: usize, variable: &str) -> bool {
        self.reads.iter().any(|read| read.step == Some(index) && read.may_be_of(variable))
    }
}

fn is_plain(id: &str) -> bool {
    id.starts_with(|c: char| c.is_ascii_alphabetic())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl Checker {
    fn fault(&mut self, path: &str, message: impl Into<String>) {
        let fault = Fault { path: path.into(), message: message.into() };
        if !self.faults.contains(&fault) {
            self.faults.push(fault);
        }
    }

    fn require(&mut self, holds: bool, path: &str, message: &str) {
        if !holds {
            self.fault(path, message);
        }
    }

    fn one_of(&mut self, given: &[bool], path: &str, names: &str) {
        let count = given.iter().filter(|given| **given).count();
        self.require(count == 1, path, &format!("give one of {names}"));
    }

    fn trigger(&mut self, when: &When) {
        let sources = [when.on.is_some(), when.schedule.is_some(), when.webhook, when.manual];
        self.one_of(&sources, "when", "on, schedule, webhook = true and manual = true");
        if when.is_pattern() {
            let patterns = [when.count.is_some(), !when.then.is_empty(), when.unless.is_some()];
            self.one_of(&patterns, "when", "count, then and unless");
            self.require(
                when.on.is_some(),
                "when",
                "a pattern is made of entries, so it needs `on`",
            );
        }
        let message = "count, then and unless each need `within`, and nothing else takes it";
        self.require(when.is_pattern() == when.within.is_some(), "when.within", message);
        self.require(
            when.then.len() <= MOST_SEQUELS,
            "when.then",
            "a sequence has up to 10 sequels",
        );
        let is_zoned = when.time_zone.is_none() || when.schedule.is_some();
        self.require(is_zoned, "when.time_zone", "a time zone goes with a schedule");
        for (path, count) in
            [("when.count", when.count), ("when.throttle.max", Some(when.throttle().max))]
        {
            let fits = count.is_none_or(|count| (1..=MOST_COUNTED).contains(&count));
            self.require(fits, path, "this must be from 1 to 1000");
        }
        self.templates("when.key", &json!(when.key));
        self.templates("when.dedupe", &json!(when.dedupe));
    }

    fn matchers(&mut self, when: &When) -> Vec<Matcher> {
        let first = self.matcher("when", when.on.as_deref(), &when.condition);
        let then =
            when.then.iter().enumerate().map(|(index, one)| (format!("when.then.{index}"), one));
        let sequels = then
            .take(MOST_SEQUELS)
            .chain(when.unless.iter().map(|one| ("when.unless".into(), one)));
        self.variables.push("first");
        let later = sequels
            .map(|(path, LaterEntry { on, condition })| self.matcher(&path, Some(on), condition));
        let matchers = [first].into_iter().chain(later).collect();
        self.variables.pop();
        matchers
    }

    fn matcher(&mut self, path: &str, kind: Option<&str>, condition: &Option<String>) -> Matcher {
        self.require(
            kind.is_none_or(Payload::is_kind),
            &format!("{path}.on"),
            "no entry has this kind; give chat, pi.NAME, or a fact such as signal.reaction.added, \
             signal.message.edited or signal.artifact.edited",
        );
        let fact = kind.and_then(|kind| kind.strip_prefix("signal.")).unwrap_or_default();
        self.require(
            !AUDITED.split(' ').any(|start| fact.starts_with(start)),
            &format!("{path}.on"),
            "a rule cannot see this kind of fact, which is only in the audit log",
        );
        Matcher {
            kind: kind.unwrap_or_default().into(),
            condition: self.condition(path, condition),
        }
    }

    fn condition(&mut self, path: &str, source: &Option<String>) -> Option<Condition> {
        let (condition, path) = (Condition::new(source.as_deref()?), format!("{path}.if"));
        let condition = condition.map_err(|fault| self.fault(&path, fault)).ok()?;
        condition.reads.iter().for_each(|variable| self.variable(&path, variable));
        let doubt = |message: &String| Fault { path: path.clone(), message: message.clone() };
        self.doubts.extend(condition.warnings.iter().map(doubt));
        Some(condition)
    }

    fn step(&mut self, index: usize, step: &Step) -> Option<Condition> {
        let path = &format!("steps.{index}");
        self.step = Some(index);
        let fields = json!(step);
        for field in TEMPLATE_FIELDS {
            self.templates(&format!("{path}.{field}"), &fields[field]);
        }
        match &step.action {
            StepAction::Message { to, tools, .. } | StepAction::Task { to, tools, .. } => {
                let is_name = name::member(to.trim_start_matches('@')).is_ok();
                self.require(is_name, &format!("{path}.to"), "write out the name of one bot");
                let own = tools.iter().flatten().filter(|tool| !connector::is_full_name(tool));
                for invalid in own.filter_map(|tool| tool.parse::<Tool>().err()) {
                    self.fault(&format!("{path}.tools"), invalid.message);
                }
            }
            StepAction::Edit { append, content, edits, patch, .. } => {
                let given = [append.is_some(), content.is_some(), edits.is_some(), patch.is_some()];
                self.one_of(&given, path, "append, content, edits and patch");
            }
            StepAction::Run { task, command, .. } => {
                self.one_of(&[task.is_some(), command.is_some()], path, "task and command");
            }
            StepAction::Http { method, path: below, query, body, .. } => {
                let has_room = *method != Some(Method::Get) || body.is_none();
                self.require(has_room, &format!("{path}.body"), "a GET has no body; use `query`");
                let is_flat = query.values().all(|one| !one.is_array() && !one.is_object());
                let message = "each field of a query is a text, a number, true or false";
                self.require(is_flat, &format!("{path}.query"), message);
                self.address(&format!("{path}.path"), below.as_deref().unwrap_or_default());
            }
            StepAction::Tool { tool, .. } => {
                let message = "write out the tool's full name, as in tracker__create_issue";
                self.require(connector::is_full_name(tool), &format!("{path}.tool"), message);
            }
            StepAction::Approval(approval) => self.approval(path, approval),
            _ => {}
        }
        let condition = self.condition(path, &step.condition);
        if let Some(id) = &step.id {
            let message = "an id is letters, digits and '_', and no two steps share one";
            self.require(
                is_plain(id) && !self.step_ids.contains(id),
                &format!("{path}.id"),
                message,
            );
            self.step_ids.push(id.clone());
        }
        condition
    }

    fn address(&mut self, path: &str, below: &str) {
        let written = template_check::written(below);
        let segments = written.split('?').next().unwrap_or_default();
        let is_relative = !segments.contains("://") && !written.contains('#');
        let message =
            "give only what comes below the destination's address, as in issues/1, and no #";
        self.require(is_relative, path, message);
        if let Err(fault) = segments.split('/').try_for_each(address::check_segment) {
            self.fault(path, fault);
        }
    }

    fn approval(&mut self, path: &str, ApprovalStep { quorum, amend, .. }: &ApprovalStep) {
        let fits = quorum.is_none_or(|quorum| (1..=MOST_APPROVALS).contains(&quorum));
        self.require(fits, &format!("{path}.quorum"), "this must be from 1 to 100");
        let fits = amend.len() <= MOST_AMENDABLE && amend.keys().all(|name| is_plain(name));
        let message = "give up to 10 texts, each named with letters, digits and '_'";
        self.require(fits, &format!("{path}.amend"), message);
    }

    fn templates(&mut self, path: &str, value: &Value) {
        match value {
            Value::String(source) => match template_check::check(source) {
                Ok(read) => {
                    read.iter().for_each(|variable| self.variable(path, variable));
                    for variable in template_check::paths_near_slices(source) {
                        let root = variable.split('.').next().unwrap_or_default();
                        let is_variable = root != variable || self.variables.contains(&root);
                        if is_variable && !read.contains(&variable) {
                            self.note_read(path, &variable);
                        }
                    }
                }
                Err(fault) => self.fault(path, fault),
            },
            Value::Array(items) => items.iter().for_each(|item| self.templates(path, item)),
            Value::Object(fields) => fields.values().for_each(|field| self.templates(path, field)),
            _ => {}
        }
    }

    fn variable(&mut self, path: &str, variable: &str) {
        match variable.split('.').collect::<Vec<_>>().as_slice() {
            [root, ..] if !self.variables.contains(root) => {
                let known = self.variables.join(", ");
                self.fault(path, format!("there is no variable {root} here, only {known}"));
            }
            // A condition can test for a step that is not there, so there it is only warned of.
            ["steps", id, ..]
                if !path.ends_with(".if") && !self.step_ids.iter().any(|known| known == id) =>
            {
                self.fault(path, format!("no earlier step has the id {id}"));
            }
            _ => self.note_read(path, variable),
        }
    }

    fn note_read(&mut self, path: &str, variable: &str) {
        let read = Read { step: self.step, path: path.into(), variable: variable.into() };
        self.reads.extend((self.reads.last() != Some(&read)).then_some(read));
    }
}
