//! What each step does. It calls the same operations as anyone, as the rule.

use byline_access::{Question, Resource, WriteAction};
use byline_core::authority::Authority;
use byline_core::batch::NewEntry;
use byline_core::rule::{self, Scope, Step, StepAction, StepVerb, TimeSpan};
use byline_store::tables::{BotRow, PrincipalRow, RuleRunRow, SandboxJob};
use byline_types::api::{
    Edit, Format, NewArtifact, NewEdit, NewProposal, NewRun, NewThread, PrincipalKind, Protocol,
    Role, RunKind, Tool,
};
use byline_types::entry::{Chat, Fact, Payload};
use byline_types::id::{PrincipalId, ResourceId, ThreadId};
use byline_types::invalid::Quoted;
use byline_types::time::DAY;
use byline_types::{Timestamp, limits};
use serde_json::{Value, json};

use crate::agents::sandboxes::{self, SandboxRequest};
use crate::agents::tools::artifacts::or_propose;
use crate::agents::turns::mentions;
use crate::agents::{causation, environments};
use crate::automation::destinations;
use crate::conversation::approvals::{self, NewApproval};
use crate::conversation::{entries, threads};
use crate::documents::{artifacts, kinds, lookup, revisions};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::HttpTarget;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];

pub(crate) enum Effect {
    Done(Value),
    Skipped,
    /// For something to end, or for a time, whichever is first.
    Waiting(Option<ResourceId>, Option<Timestamp>),
    Sending(HttpTarget, Option<Value>),
    Failed(String),
    /// A person said no, which is no fault.
    Declined(String),
}

pub(crate) struct StepExecutor<'a, 't, 'c> {
    pub system: &'a Writing<'t, 'c>,
    /// The rule.
    pub op: &'a Writing<'t, 'c>,
    pub run: &'a RuleRunRow,
    pub step: &'a Step,
    pub scope: &'a Scope,
}

impl StepExecutor<'_, '_, '_> {
    pub(crate) fn perform(&self) -> Result<Effect> {
        match &self.step.action {
            StepAction::Notice { text } => {
                let notice =
                    Chat { text: self.fill("text", text)?, notice: true, ..Chat::default() };
                Ok(Effect::Done(json!({"entryId": self.post(self.op, notice)?.id})))
            }
            StepAction::Message { to, text, tools } => self
                .address(self.op, to, text, tools)
                .map(|(entry, _)| Effect::Done(json!({"entryId": entry}))),
            StepAction::Task { to, text, tools } => {
                let voice = self.system.caller.instructing(self.run.id, self.run.cause_id)?;
                let (_, turn) = self.address(&self.system.as_caller(voice)?, to, text, tools)?;
                // The turn may have been skipped already, so it is looked at once straight away.
                Ok(Effect::Waiting(Some(turn), Some(self.op.now())))
            }
            StepAction::CreateThread { title, key } => self.create_thread(title, key),
            StepAction::Create { kind, name, content } => self.create(kind, name, content),
            StepAction::Edit { artifact, append, .. } => self.edit(artifact, append),
            StepAction::Http { destination, body } => self.send(destination, body),
            StepAction::Sleep { span } => Ok(Effect::Waiting(None, Some(self.op.now() + span.0))),
            StepAction::Approval { text, approvers, role, deadline } => {
                self.ask(text, approvers, *role, *deadline)
            }
            StepAction::Run { environment, task, command, title, reference } => {
                self.launch(environment, task, command, title, reference)
            }
        }
    }

    fn fill(&self, field: &str, template: &str) -> Result<String> {
        rule::render(template, self.scope)
            .map_err(|fault| Error::invalid(format!("{field}: {fault}")))
    }

    fn fill_json(&self, field: &str, value: &Value) -> Result<Value> {
        rule::render_json(value, self.scope)
            .map_err(|fault| Error::invalid(format!("{field}: {fault}")))
    }

    /// Text from elsewhere may be long or have line breaks, which a title may not.
    fn fill_title(&self, field: &str, template: &str) -> Result<String> {
        let text = self.op.own_mask()?.apply(&self.fill(field, template)?);
        Ok(text.trim().replace(char::is_control, " ").chars().take(limits::TITLE_CHARS).collect())
    }

    fn thread_if_any(&self) -> Result<Option<ThreadId>> {
        let Some(template) = &self.step.thread else {
            let made =
                self.run.steps.iter().rev().filter(|step| StepVerb::CreateThread.is_of(step));
            let mut made = made.filter_map(|step| step.output["threadId"].as_str()?.parse().ok());
            return Ok(self.run.firing.thread.or_else(|| made.next()));
        };
        lookup::thread(self.op, &self.fill("thread", template)?).map(Some)
    }

    fn thread(&self) -> Result<ThreadId> {
        self.thread_if_any()?.ok_or_else(|| {
            Error::invalid(
                "no thread set this rule off; give the step a `thread`, or create one first",
            )
        })
    }

    /// The thread to show a change in, where the rule has one that it may post in.
    fn origin(&self) -> Result<Option<ThreadId>> {
        Ok(match self.thread_if_any()? {
            Some(id)
                if self.step.thread.is_some() || self.op.may(WriteAction::PostMessage, id)? =>
            {
                Some(id)
            }
            _ => None,
        })
    }

    fn member(&self, name: &str, kind: PrincipalKind) -> Result<PrincipalId> {
        let row = self.op.tx.first(PrincipalRow::named(name.trim_start_matches('@')))?;
        let row = row.filter(|row| row.kind == kind && row.removed_at.is_none());
        Ok(row
            .ok_or_else(|| Error::invalid(format!("no {kind} here is called {}", Quoted(name))))?
            .id)
    }

    fn post(&self, voice: &Writing, chat: Chat) -> Result<byline_types::entry::Entry> {
        let thread = self.thread()?;
        let permit = voice.authorize(WriteAction::PostMessage, thread)?;
        NewEntry::checked(&Payload::chat(chat.text.as_str()))?;
        Ok(entries::store(voice, &permit, (thread, voice.caller.cause), chat.into())?.parse()?)
    }

    /// The turn is made here and not by the director, so no name in the text wakes anyone.
    fn address(
        &self,
        voice: &Writing,
        to: &str,
        text: &str,
        tools: &Option<Vec<String>>,
    ) -> Result<(ResourceId, ResourceId)> {
        let bot: BotRow = self.op.tx.require(self.member(to, PrincipalKind::Bot)?)?;
        let entry = self.post(
            voice,
            Chat { text: self.fill("text", text)?, to: Some(bot.id), ..Chat::default() },
        )?;
        let is_given = |tool: &Tool| match tools {
            Some(named) => named.iter().any(|name| name == tool.as_str()),
            None => !tool.uses_a_sandbox(),
        };
        let tools = Some(Tool::ALL.iter().copied().filter(is_given).collect());
        let outside_tools = self.step.action.outside_tools().cloned().collect();
        let link = (
            Authority { tools, outside_tools, ..causation::deeper(self.run.authority.clone()) },
            self.run.root_id,
        );
        let permit = self.system.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
        let turn =
            mentions::ask(self.system, &permit, &bot, false, (self.thread()?, &entry), link)?;
        Ok((entry.id.into(), turn.into()))
    }

    fn create_thread(&self, title: &str, key: &Option<String>) -> Result<Effect> {
        let key = key
            .as_ref()
            .map(|key| self.fill("key", key))
            .transpose()?
            .map(|key| rule::digest(&key));
        let known = key.as_ref().map(|key| threads::keyed(self.op, key)).transpose()?.flatten();
        let new =
            NewThread { title: self.fill_title("title", title)?, key, ..NewThread::default() };
        let id = threads::create(self.op, (), new)?.id;
        Ok(Effect::Done(json!({"id": id, "threadId": id, "created": known.is_none()})))
    }

    fn create(&self, kind: &str, name: &str, content: &Value) -> Result<Effect> {
        let (name, content) = (self.fill_title("name", name)?, self.fill_json("content", content)?);
        let (kind, thread_id) = (kind.to_owned(), self.origin()?);
        let proposal = NewProposal {
            kind: Some(kind.clone()),
            name: Some(name.clone()),
            content: Some(content.clone()),
            thread_id,
            ..NewProposal::default()
        };
        let direct = artifacts::create(
            self.op,
            (),
            NewArtifact { kind, name, content, thread_id, ..NewArtifact::default() },
        );
        or_propose(self.op, direct, proposal).map(Effect::Done)
    }

    fn edit(&self, artifact: &str, append: &Option<String>) -> Result<Effect> {
        let id = lookup::artifact(self.op, &self.fill("artifact", artifact)?)?;
        let (kind, head) =
            (artifacts::readable(self.op, id)?.kind, revisions::find(self.op.tx, id, None)?);
        let Edit { content, edits, patch } = match append {
            Some(_) if kinds::format_of(&kind) == Format::Json => {
                return Err(Error::invalid("append is for text; use patch on JSON"));
            }
            Some(more) => {
                let (more, version) = (self.fill("append", more)?, head.version);
                let reading = move |op: &Reading| Ok(revisions::base(op.tx, id, version)?.text);
                let name = Name::of("text").at(version).changing(Some(id));
                let mut text = String::clone(&*self.op.prepared(name, reading, |_| Ok(true))?);
                // Run together, the two would be one line, and that the rule's.
                if !(text.is_empty() || text.ends_with('\n') || more.starts_with(['\r', '\n'])) {
                    text.push('\n');
                }
                text.push_str(&more);
                Edit { content: Some(text.into()), ..Edit::default() }
            }
            None => {
                let fields = json!(self.step.action);
                let given = ["content", "edits", "patch"]
                    .into_iter()
                    .filter(|field| !fields[field].is_null());
                let filled = given
                    .map(|field| Ok((field.to_owned(), self.fill_json(field, &fields[field])?)));
                serde_json::from_value(filled.collect::<Result<Value>>()?)?
            }
        };
        let (base_version, thread_id) = (head.version, self.origin()?);
        let direct = NewEdit {
            base_version,
            thread_id,
            content: content.clone(),
            edits: edits.clone(),
            patch: patch.clone(),
            imported: false,
        };
        let (artifact_id, base_version) = (Some(id), Some(base_version));
        let proposal = NewProposal {
            artifact_id,
            base_version,
            thread_id,
            content,
            edits,
            patch,
            ..NewProposal::default()
        };
        or_propose(self.op, artifacts::edit(self.op, id, direct), proposal).map(Effect::Done)
    }

    fn send(&self, destination: &str, body: &Option<Value>) -> Result<Effect> {
        let question = Question::new(WriteAction::SendHttp, &Resource::Workspace);
        let permit = self.op.ask(Question { named: Some(destination), ..question })?;
        let target = destinations::target(self.op, destination)?;
        let body =
            body.as_ref().map(|body| self.op.masked(self.fill_json("body", body)?)).transpose()?;
        self.op.log(&permit, self.run.id, Fact::HttpSent { destination: destination.into() })?;
        Ok(Effect::Sending(target, body))
    }

    fn ask(
        &self,
        text: &str,
        names: &[String],
        role: Option<Role>,
        deadline: Option<TimeSpan>,
    ) -> Result<Effect> {
        let people = names.iter().map(|name| self.member(name, PrincipalKind::Person));
        let approvers = people.collect::<Result<_>>()?;
        let role = role.or(names.is_empty().then_some(Role::Admin));
        let expires_at = self.op.now() + deadline.map_or(7 * DAY, |span| span.0);
        let text = self.op.remark("text", Some(self.fill("text", text)?))?.unwrap_or_default();
        let (waiter_id, thread_id) = (self.run.id.into(), self.thread()?);
        let permit = self.op.authorize(WriteAction::PostMessage, thread_id)?;
        let new = NewApproval { waiter_id, thread_id, approvers, role, expires_at };
        let asking = |approval_id| Fact::ApprovalRequested { approval_id, text, expires_at };
        let id = approvals::request(self.op, &permit, new, asking)?;
        Ok(Effect::Waiting(Some(id.into()), Some(expires_at)))
    }

    fn launch(
        &self,
        environment: &str,
        task: &Option<String>,
        command: &Option<String>,
        title: &Option<String>,
        reference: &Option<String>,
    ) -> Result<Effect> {
        let title = title.as_ref().map(|title| self.fill_title("title", title)).transpose()?;
        let new = NewRun {
            kind: RunKind::Sandbox,
            environment: Some(environment.into()),
            reference: reference.as_ref().map(|name| self.fill("ref", name)).transpose()?,
            ..NewRun::local(
                self.thread()?,
                title.unwrap_or_else(|| self.op.principal().name.clone()),
            )
        };
        // A shell that is the agent would read a task as a script.
        let agent = environments::find(self.op, environment)?
            .map(|row| row.settings.agent)
            .unwrap_or_default();
        let program = agent.command.first().and_then(|path| path.rsplit('/').next());
        let reads_a_script = agent.protocol == Protocol::Command
            && program.is_some_and(|program| SHELLS.contains(&program))
            && agent.command.iter().skip(1).all(|word| word.starts_with('-'));
        let job = match (command, task) {
            (None, Some(task)) if !reads_a_script => SandboxJob::Task(self.fill("task", task)?),
            (script, task) => {
                let script = rule::render_script(
                    script.as_ref().or(task.as_ref()).map_or("", String::as_str),
                    self.scope,
                );
                SandboxJob::Script(
                    script.map_err(|fault| Error::invalid(format!("command: {fault}")))?,
                )
            }
        };
        let tools = Some(Tool::ALL.iter().copied().filter(|tool| !tool.uses_a_sandbox()).collect());
        let authority = Authority { tools, ..self.run.authority.clone() };
        let request =
            SandboxRequest { root: Some(self.run.root_id), ..SandboxRequest::new(job, authority) };
        let run = sandboxes::request(self.op, new, request)?;
        Ok(Effect::Waiting(Some(run.id.into()), None))
    }
}
