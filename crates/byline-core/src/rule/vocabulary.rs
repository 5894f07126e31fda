//! Which variables a trigger has, and which fields they and the steps' outputs have.

use std::sync::LazyLock;

use byline_types::entry::{Chat, EntryKind};

use super::{Step, StepVerb, When};

const AUTHOR: &str = "id name kind role";
const ENTRY: &str = "id seq ts url threadId resourceId authorId via actingFor causeId payload";

pub(super) fn variables(when: &When) -> Vec<&'static str> {
    let own: &[_] = match when {
        When { on: Some(_), .. } if when.kinds().any(is_about_a_message) => {
            &["entry", "author", "thread", "message"]
        }
        When { on: Some(_), .. } => &["entry", "author", "thread"],
        When { schedule: Some(_), .. } => &["schedule"],
        When { webhook: true, .. } => &["webhook"],
        When { manual: true, .. } => &["author", "thread"],
        _ => &["entry", "author", "thread", "message", "schedule", "webhook"],
    };
    [own, &["inputs", "now"]].concat()
}

pub fn is_about_a_message(kind: EntryKind) -> bool {
    matches!(kind, EntryKind::ReactionAdded | EntryKind::ReactionRemoved | EntryKind::MessageEdited)
}

/// Whether what sets it off can be in a thread, or be about one.
pub(super) fn has_a_thread(when: &When) -> bool {
    let is_elsewhere = |kind: EntryKind| {
        let starts =
            ["signal.member.", "signal.group.changed", "signal.group.removed", "signal.rule."];
        starts.iter().any(|start| kind.as_str().starts_with(start))
    };
    when.manual || !when.kinds().all(is_elsewhere)
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

/// The fields of what is at `path`, where they are known.
fn fields(when: &When, steps: &[Step], path: &[&str]) -> Option<Vec<String>> {
    Some(match path {
        ["author"] | ["message", "author"] => words(AUTHOR),
        ["thread"] => words("id title private parentId"),
        ["message"] => words("id url text author"),
        ["entry" | "first"] => words(ENTRY),
        ["entry" | "first", "payload"] => {
            let all = when.kinds().map(payload_fields).collect::<Option<Vec<_>>>()?;
            Some([words("type"), all.concat()].concat()).filter(|_| !all.is_empty())?
        }
        ["schedule"] => words("due last"),
        ["webhook"] => words("headers body"),
        ["run"] => words("id"),
        ["inputs"] => when.inputs.clone(),
        ["steps"] => steps.iter().filter_map(|step| step.id.clone()).collect(),
        ["steps", id, rest @ ..] => {
            let step = steps.iter().find(|step| step.id.as_deref() == Some(id))?;
            match (rest, &step.action) {
                ([], action) => words(&format!("{} error", outputs(action.verb()))),
                (["texts"], super::StepAction::Approval(asked)) => {
                    asked.amend.keys().cloned().collect()
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn outputs(verb: StepVerb) -> &'static str {
    match verb {
        StepVerb::Notice | StepVerb::Message => "entryId",
        StepVerb::Task => "text",
        StepVerb::CreateThread => "threadId id created",
        StepVerb::Create | StepVerb::Edit => "outcome artifactId version proposalId note held",
        StepVerb::Read => "content version artifactId",
        StepVerb::Http => "status body cut",
        StepVerb::Tool => "text data",
        StepVerb::Sleep => "",
        StepVerb::Approval => "by approvers comment texts",
        StepVerb::Run => "text runId threadId branch pullRequest",
    }
}

fn payload_fields(kind: EntryKind) -> Option<Vec<String>> {
    static OF_A_CHAT: LazyLock<Option<Vec<String>>> = LazyLock::new(|| {
        let schema = schemars::schema_for!(Chat);
        Some(schema.get("properties")?.as_object()?.keys().cloned().collect())
    });
    if kind == EntryKind::Chat { OF_A_CHAT.clone() } else { kind.fields() }
}

/// What is wrong with reading `variable`, such as `author.nmae`, after these steps.
pub(super) fn lacks(when: &When, earlier: &[Step], variable: &str) -> Option<String> {
    let path: Vec<_> = variable.split('.').collect();
    if ![variables(when), vec!["steps", "run", "entries", "first"]].concat().contains(&path[0]) {
        return Some(format!("there is no variable {} here", path[0]));
    }
    if path[0] == "thread" && !has_a_thread(when) {
        return Some("no thread sets this rule off, so there is no variable thread".into());
    }
    (1..path.len()).find_map(|depth| {
        let (holder, field) = (&path[..depth], path[depth]);
        let known =
            fields(when, earlier, holder).filter(|known| !known.iter().any(|one| one == field))?;
        let holder = holder.join(".");
        Some(match (holder.as_str(), known.as_slice()) {
            ("steps", _) => format!("no earlier step has the id {field}"),
            ("inputs", _) => format!("there is no input {field}; list it in `inputs` under [when]"),
            (_, []) => format!("{holder} has no {field}"),
            _ => format!("{holder} has no {field}, only {}", known.join(", ")),
        })
    })
}
