//! What each step does. It calls the same operations as anyone, as the rule.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::Arc;

use byline_access::{Question, Resource, WriteAction};
use byline_core::authority::Authority;
use byline_core::batch::NewEntry;
use byline_core::rule::{
    self, ApprovalStep, Bindings, Compiled, Filled, Method, StepAction, StepVerb,
};
use byline_store::tables::{BotRow, RuleRunRow, SandboxJob, Tally};
use byline_types::api::{
    Artifact, Edit, Format, NameKind, NewArtifact, NewEdit, NewProposal, NewRun, NewThread,
    PrincipalKind, Role, RunKind, Tool, VersionQuery,
};
use byline_types::entry::{Chat, Entry, Fact, Payload};
use byline_types::id::{ArtifactId, EntryId, PrincipalId, ResourceId, ThreadId};
use byline_types::invalid::Quoted;
use byline_types::time::DAY;
use byline_types::{Timestamp, limits};
use serde_json::{Value, json};

use crate::agents::causation;
use crate::agents::sandboxes::{self, SandboxRequest};
use crate::agents::tools::artifacts::or_propose;
use crate::agents::turns::mentions;
use crate::automation::large_values::Output;
use crate::automation::requests::{self, HttpRequest, Request};
use crate::automation::{destinations, requesters};
use crate::conversation::approvals::{self, NewApproval};
use crate::conversation::{entries, threads};
use crate::documents::{artifacts, kinds, lookup, revisions, rule_names};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing, membership};

pub(crate) enum Effect {
    Done(Value),
    /// The same, for a step whose output may be large.
    Gave(Arc<Output>),
    Skipped,
    /// For something to end, or for a time, whichever is first.
    Waiting(Option<ResourceId>, Option<Timestamp>),
    Sending(Request),
    Failed(String),
    /// Nobody approved in time.
    Expired,
    /// A person said no, which is no fault.
    Rejected {
        by: String,
        comment: Option<String>,
    },
}

pub(crate) struct StepExecutor<'a, 't, 'c> {
    pub system: &'a Writing<'t, 'c>,
    /// The rule.
    pub op: &'a Writing<'t, 'c>,
    pub run: &'a RuleRunRow,
    pub rule: &'a Arc<Compiled>,
    pub filled: &'a Filled,
    pub bindings: &'a Bindings,
}

impl StepExecutor<'_, '_, '_> {
    pub(crate) fn perform(&self) -> Result<Effect> {
        match &self.filled.step.action {
            StepAction::Notice { text, .. } => {
                let notice = Chat { text: text.clone(), notice: true, ..Chat::default() };
                Ok(Effect::Done(json!({"entryId": self.post(self.op, notice)?.id})))
            }
            StepAction::Message { to, text, tools, .. } => self
                .address(self.op, to, text, tools)
                .map(|(entry, _)| Effect::Done(json!({"entryId": entry}))),
            StepAction::Task { to, text, tools } => {
                let voice = self.system.caller.instructing(self.run.id, self.run.cause_id)?;
                let (_, turn) = self.address(&self.system.as_caller(voice)?, to, text, tools)?;
                // The turn may have been skipped already, so it is looked at once straight away.
                Ok(Effect::Waiting(Some(turn), Some(self.op.now())))
            }
            StepAction::CreateThread { title, key } => self.create_thread(title, key),
            StepAction::Read { artifact } => self.read(self.artifact(artifact)?),
            StepAction::Create { kind, name, content } => self.create(kind, name, content),
            StepAction::Edit { artifact, append, content, edits, patch } => {
                let edit =
                    Edit { content: content.clone(), edits: edits.clone(), patch: patch.clone() };
                self.edit(self.artifact(artifact)?, append, edit)
            }
            StepAction::Http { destination, method, body, .. } => {
                self.send(destination, method.unwrap_or_default(), body)
            }
            StepAction::Tool { tool, arguments } => {
                let arguments = serde_json::from_value(self.op.masked(arguments.clone().into())?)?;
                let (_, call) = requests::authorize_tool(self.op, tool, arguments)?;
                Ok(Effect::Sending(Request::Tool(call.into())))
            }
            StepAction::Sleep { span } => Ok(Effect::Waiting(None, Some(self.op.now() + span.0))),
            StepAction::Approval(asked) => self.ask(asked),
            StepAction::Run { environment, task, title, reference, .. } => {
                self.launch(environment, task, title, reference)
            }
        }
    }

    /// Text from elsewhere may be long or have line breaks, which a title may not.
    fn as_title(&self, text: &str) -> Result<String> {
        let text = self.op.own_mask()?.apply(text);
        Ok(text.trim().replace(char::is_control, " ").chars().take(limits::TITLE_CHARS).collect())
    }

    /// What this run has made under a name that is written out, or else what the name is bound to.
    fn resolve<Id: FromStr>(&self, kind: NameKind, name: &str, is_written_out: bool) -> Result<Id> {
        let is_it = |(made, title): (NameKind, &str)| {
            made == kind && rule::spelling(kind, title) == rule::spelling(kind, name)
        };
        let earlier = self.run.steps.iter().zip(&self.rule.definition.steps).rev();
        let made = earlier.filter(|(_, step)| step.action.makes().is_some_and(is_it));
        let mut made = made.filter_map(|(record, _)| record.output[format!("{kind}Id")].as_str());
        let id = match made.next() {
            Some(id) => id.to_owned(),
            None => rule_names::resolve(self.op, self.bindings, (kind, name), is_written_out)?
                .to_string(),
        };
        id.parse().map_err(|_| Error::NotFound)
    }

    fn artifact(&self, name: &str) -> Result<ArtifactId> {
        let is_written_out = matches!(&self.rule.definition.steps[self.run.steps.len()].action,
            StepAction::Read { artifact } | StepAction::Edit { artifact, .. } if rule::is_literal(artifact));
        self.resolve(NameKind::Artifact, name, is_written_out)
    }

    fn replied_to(&self) -> Result<Option<EntryId>> {
        let given = self.filled.step.action.reply_to().map(str::trim).filter(|id| !id.is_empty());
        let wrong = |id| Error::invalid(format!("reply_to: {} is not a message's id", Quoted(id)));
        given.map(|id| id.parse().map_err(|_| wrong(id))).transpose()
    }

    fn thread_if_any(&self) -> Result<Option<ThreadId>> {
        if let Some(name) = &self.filled.step.thread {
            let written = self.rule.definition.steps[self.run.steps.len()].thread.as_deref();
            return self
                .resolve(NameKind::Thread, name, written.is_some_and(rule::is_literal))
                .map(Some);
        }
        if let Some(id) = self.replied_to()? {
            return Ok(entries::visible(self.op, id)?.thread);
        }
        let made = self.run.steps.iter().rev().filter(|step| StepVerb::CreateThread.is_of(step));
        let mut made = made.filter_map(|step| step.output["threadId"].as_str()?.parse().ok());
        Ok(self.run.firing.thread.or_else(|| made.next()))
    }

    fn thread(&self) -> Result<ThreadId> {
        self.thread_if_any()?.ok_or_else(|| Error::invalid(rule::NO_THREAD))
    }

    /// The thread to show a change in, where the rule has one that it may post in.
    fn origin(&self) -> Result<Option<ThreadId>> {
        Ok(match self.thread_if_any()? {
            Some(id)
                if self.filled.step.thread.is_some()
                    || self.op.may(WriteAction::PostMessage, id)? =>
            {
                Some(id)
            }
            _ => None,
        })
    }

    fn member(&self, name: &str, kind: PrincipalKind) -> Result<PrincipalId> {
        let row = lookup::member(self.op, name)?.filter(|row| row.kind == kind);
        Ok(row
            .ok_or_else(|| Error::invalid(format!("no {kind} here is called {}", Quoted(name))))?
            .id)
    }

    fn post(&self, voice: &Writing, chat: Chat) -> Result<Entry> {
        let (thread, chat) = (self.thread()?, Chat { reply_to: self.replied_to()?, ..chat });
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
        let entry =
            self.post(voice, Chat { text: text.into(), to: Some(bot.id), ..Chat::default() })?;
        let is_given = |tool: &Tool| match tools {
            Some(named) => named.iter().any(|name| name == tool.as_str()),
            None => !tool.uses_a_sandbox(),
        };
        let tools = Some(Tool::ALL.iter().copied().filter(is_given).collect());
        let outside_tools = self.filled.step.action.outside_tools().cloned().collect();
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
        let key = key.as_deref().map(rule::digest);
        let known = key.as_ref().map(|key| threads::keyed(self.op, key)).transpose()?.flatten();
        let new = NewThread { title: self.as_title(title)?, key, ..NewThread::default() };
        let id = threads::create(self.op, (), new)?.id;
        Ok(Effect::Done(json!({"id": id, "threadId": id, "created": known.is_none()})))
    }

    fn create(&self, kind: &str, name: &str, content: &Value) -> Result<Effect> {
        let (name, content) = (self.as_title(name)?, content.clone());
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

    fn read(&self, id: ArtifactId) -> Result<Effect> {
        artifacts::readable(self.op, id)?;
        let (rule, index) = (Arc::clone(self.rule), self.run.steps.len());
        let reading = move |op: &Reading| {
            let Artifact { info, content } = artifacts::get(op, id, VersionQuery::default())?;
            let mut output = json!({"version": info.version, "artifactId": id});
            output["content"] = content;
            op.work_mask(op.principal().id)?.apply_to_json(&mut output);
            Ok(Output::new(&rule, index, output))
        };
        // Any version that was the latest during the step will do.
        let name = Name::of(format!("content of {id}"));
        Ok(Effect::Gave(self.op.prepared(name, reading, |_| Ok(true))?))
    }

    fn edit(&self, id: ArtifactId, append: &Option<String>, given: Edit) -> Result<Effect> {
        let (kind, head) =
            (artifacts::readable(self.op, id)?.kind, revisions::find(self.op.tx, id, None)?);
        let Edit { content, edits, patch } = match append {
            Some(_) if kinds::format_of(&kind) == Format::Json => {
                return Err(Error::invalid("append is for text; use patch on JSON"));
            }
            Some(more) => {
                let version = head.version;
                let reading = move |op: &Reading| Ok(revisions::base(op.tx, id, version)?.text);
                let name = Name::of("text").at(version).changing(Some(id));
                let mut text = String::clone(&*self.op.prepared(name, reading, |_| Ok(true))?);
                // Run together, the two would be one line, and that the rule's.
                if !(text.is_empty() || text.ends_with('\n') || more.starts_with(['\r', '\n'])) {
                    text.push('\n');
                }
                text.push_str(more);
                Edit { content: Some(text.into()), ..Edit::default() }
            }
            None => given,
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

    fn send(&self, destination: &str, method: Method, body: &Option<Value>) -> Result<Effect> {
        let question = Question::new(WriteAction::SendHttp, &Resource::Workspace);
        let permit = self.op.ask(Question { named: Some(destination), ..question })?;
        let target = destinations::target(self.op, destination)?;
        let request = HttpRequest {
            url: requests::address(&target, &self.filled.below)?,
            target,
            method,
            body: body.clone().map(|body| self.op.masked(body)).transpose()?,
            idempotency_key: format!("{}-{}", self.run.id, self.run.steps.len() + 1),
        };
        self.op.log(&permit, self.run.id, Fact::HttpSent { destination: destination.into() })?;
        Ok(Effect::Sending(Request::Http(request)))
    }

    fn approver(&self, name: &str) -> Result<PrincipalId> {
        match self.bindings.get(NameKind::Group, name) {
            Some(ResourceId::Principal(group)) => Ok(group),
            _ if self.member(name, PrincipalKind::Group).is_ok() => {
                Err(Error::invalid(rule_names::not_bound(NameKind::Group, name)))
            }
            _ => self.member(name, PrincipalKind::Person),
        }
    }

    fn ask(&self, asked: &ApprovalStep) -> Result<Effect> {
        let approvers = asked.approvers.iter().map(|name| self.approver(name));
        let approvers: Vec<_> = approvers.collect::<Result<_>>()?;
        let role = asked.role.or(approvers.is_empty().then_some(Role::Admin));
        let expires_at = self.op.now() + asked.deadline.map_or(7 * DAY, |span| span.0);
        let checked = |field: &str, text: &String| {
            self.op.remark(field, Some(text.clone())).map(Option::unwrap_or_default)
        };
        let text = checked("text", &asked.text)?;
        let texts = asked.amend.iter().map(|(name, text)| Ok((name.clone(), checked(name, text)?)));
        let texts = texts.collect::<Result<BTreeMap<_, _>>>()?;
        let excluded =
            asked.not_requester.then(|| requesters::all(self.op, self.run)).transpose()?;
        let (quorum, excluded) = (asked.quorum.unwrap_or(1), excluded.unwrap_or_default());
        // Admins stand in for those who go, and not for people whom the rule never named.
        let needed = membership::expanded(self.op.tx, approvers.clone())?.len().clamp(1, quorum);
        let tally = Tally { quorum, needed, excluded, ..Tally::default() };

        let (waiter_id, thread_id) = (self.run.id.into(), self.thread()?);
        let permit = self.op.authorize(WriteAction::PostMessage, thread_id)?;
        let new = NewApproval { waiter_id, thread_id, approvers, role, expires_at, tally };
        let asking = |approval_id| Fact::ApprovalRequested { approval_id, text, expires_at, texts };
        let id = approvals::request(self.op, &permit, new, asking)?;
        Ok(Effect::Waiting(Some(id.into()), Some(expires_at)))
    }

    fn launch(
        &self,
        environment: &str,
        task: &Option<String>,
        title: &Option<String>,
        reference: &Option<String>,
    ) -> Result<Effect> {
        let title = title.as_ref().map(|title| self.as_title(title)).transpose()?;
        let new = NewRun {
            kind: RunKind::Sandbox,
            environment: Some(environment.into()),
            reference: reference.clone(),
            ..NewRun::local(
                self.thread()?,
                title.unwrap_or_else(|| self.op.principal().name.clone()),
            )
        };
        let job = match &self.filled.script {
            Some(script) => SandboxJob::Script(script.clone()),
            None => SandboxJob::Task(task.clone().unwrap_or_default()),
        };
        let tools = Some(Tool::ALL.iter().copied().filter(|tool| !tool.uses_a_sandbox()).collect());
        let authority = Authority { tools, ..self.run.authority.clone() };
        let request =
            SandboxRequest { root: Some(self.run.root_id), ..SandboxRequest::new(job, authority) };
        let run = sandboxes::request(self.op, new, request)?;
        Ok(Effect::Waiting(Some(run.id.into()), None))
    }
}
