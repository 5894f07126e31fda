//! From a rule that parses to one that can run.

use byline_types::api::Tool;
use byline_types::entry::Payload;
use serde_json::{Value, json};

use super::{Condition, Definition, LaterEntry, Schedule, Step, StepAction, When, template};
use crate::{connector, name};

const MOST_STEPS: usize = 100;
/// How the facts begin that only an auditor sees.
const AUDITED: &str = "budget. connector. destination. environment. guardrail. invite. key. kind. model. \
                       rule.fi rule.http rule.resumed secret. session. workspace.";
const MOST_SEQUELS: usize = 10;
/// For `count` and `throttle.max`, each of which is remembered.
const MOST_COUNTED: usize = 1_000;
const TEMPLATE_FIELDS: [&str; 15] = [
    "append", "artifact", "body", "command", "content", "edits", "key", "name", "patch", "ref",
    "task", "text", "thread", "title", "to",
];

pub(super) struct Fault {
    pub path: String,
    pub message: String,
}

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
}

struct Checker {
    variables: Vec<&'static str>,
    step_ids: Vec<String>,
    faults: Vec<Fault>,
}

impl Compiled {
    pub(super) fn new(mut definition: Definition) -> Result<Self, Vec<Fault>> {
        let when = &definition.when;
        let mut checker =
            Checker { variables: variables(when), step_ids: Vec::new(), faults: Vec::new() };
        match name::member(&definition.name) {
            Ok(name) => definition.name = name,
            Err(invalid) => checker.fault("name", invalid.message),
        }
        checker.trigger(when);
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
        let conditions = steps.map(|(index, step)| checker.step(&format!("steps.{index}"), step));
        let conditions = conditions.collect();
        match checker.faults.is_empty() {
            true => Ok(Self { definition, matchers, schedule, conditions }),
            false => Err(checker.faults),
        }
    }
}

fn variables(when: &When) -> Vec<&'static str> {
    let own: &[_] = match when {
        When { on: Some(_), .. } => &["entry", "author", "thread"],
        When { schedule: Some(_), .. } => &["schedule"],
        When { webhook: true, .. } => &["webhook"],
        _ => &["author", "thread"],
    };
    [own, &["inputs", "now"]].concat()
}

impl Checker {
    fn fault(&mut self, path: &str, message: impl Into<String>) {
        self.faults.push(Fault { path: path.into(), message: message.into() });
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
            "no entry has this kind; give chat, pi.NAME, or a fact such as signal.artifact.edited",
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
        let condition = Condition::new(source.as_deref()?, &self.variables);
        condition.map_err(|fault| self.fault(&format!("{path}.if"), fault)).ok()
    }

    fn step(&mut self, path: &str, step: &Step) -> Option<Condition> {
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
            _ => {}
        }
        let condition = self.condition(path, &step.condition);
        if let Some(id) = &step.id {
            let plain = id.starts_with(|c: char| c.is_ascii_alphabetic())
                && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let message = "an id is letters, digits and '_', and no two steps share one";
            self.require(plain && !self.step_ids.contains(id), &format!("{path}.id"), message);
            self.step_ids.push(id.clone());
        }
        condition
    }

    fn templates(&mut self, path: &str, value: &Value) {
        match value {
            Value::String(source) => match template::check(source) {
                Ok(read) => read.iter().for_each(|variable| self.variable(path, variable)),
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
            ["steps", id, ..] if !self.step_ids.iter().any(|known| known == id) => {
                self.fault(path, format!("no earlier step has the id {id}"));
            }
            _ => {}
        }
    }
}

/// The steps that the allowlist does not cover, each with the line to add.
pub(super) fn uncovered(definition: &Definition, is_outside: &dyn Fn(&str) -> bool) -> Vec<Fault> {
    let allow = &definition.allow;
    let listing = |field: &str, names: &[String], name: &String| {
        let all: Vec<_> = names.iter().chain([name]).map(|name| json!(name).to_string()).collect();
        (!names.contains(name)).then(|| format!("{field} = [{}]", all.join(", ")))
    };
    let line = |step: &Step| match &step.action {
        StepAction::Message { to, .. } | StepAction::Task { to, .. }
            if !allow.turns && !is_outside(to) =>
        {
            Some("turns = true".into())
        }
        StepAction::Message { .. } | StepAction::Task { .. }
            if let Some(line) = (step.action.outside_tools()).find_map(|tool| {
                listing("connectors", &allow.connectors, &connector::of_tool(tool).into())
            }) =>
        {
            Some(line)
        }
        StepAction::CreateThread { .. } if !allow.create_threads => {
            Some("create_threads = true".into())
        }
        StepAction::Http { destination, .. } => {
            listing("destinations", &allow.destinations, destination)
        }
        StepAction::Run { environment, .. } => {
            listing("environments", &allow.environments, environment)
        }
        StepAction::Sleep { .. } | StepAction::CreateThread { .. } => None,
        _ => {
            let named = step.thread.as_ref().filter(|thread| !thread.contains("{{"))?;
            match &allow.threads {
                super::Threads::Word(super::ThreadScope::Any) => None,
                super::Threads::Word(super::ThreadScope::Chain) if allow.create_threads => None,
                super::Threads::Word(super::ThreadScope::Chain) => listing("threads", &[], named),
                super::Threads::Listed(threads) => listing("threads", threads, named),
            }
        }
    };
    let fault = |(index, step): (usize, &Step)| {
        let message = format!(
            "the allowlist does not cover this {} step; add `{}` under [allow]",
            step.action.verb(),
            line(step)?
        );
        Some(Fault { path: format!("steps.{index}.do"), message })
    };
    definition.steps.iter().enumerate().filter_map(fault).collect()
}
