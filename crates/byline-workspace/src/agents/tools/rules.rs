//! The tool that drafts a rule. It only ever proposes: a person installs.

use byline_types::api::NewProposal;
use byline_types::id::{ProposalId, ThreadId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agents::tools::artifacts::proposed;
use crate::documents::kinds::RULE;
use crate::documents::{proposals, rule_review};
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

/// Proposes an automation rule, which an admin may then install. It is TOML: `name`; a `[when]` table
/// with one of `on = "chat"` (and `if`, a CEL condition over entry.payload.text, author.name and
/// thread.id), `on = "signal.reaction.added"` (entry.payload.emoji, message.text), `schedule =
/// "0 9 * * MON"` (and `time_zone`), `webhook = true` or `manual = true` (and `inputs`); an optional
/// `[allow]` table (`turns`, `create_threads`, `direct`, `threads`, `destinations`, `environments`,
/// `connectors`); and `[[steps]]`, each with `do`: notice (text, reply_to), message or task (to, text),
/// create_thread (title, key), read (artifact), create (kind, name, content), edit (artifact, append),
/// http (destination, method, path, body), tool (tool, arguments), sleep (for), approval (text,
/// approvers, role, quorum, not_requester) or run (environment, task). A step may have `id`, `if`,
/// `thread` and `on_error = "continue"`. Texts are templates, as in "{{ entry.payload.text }}" or
/// "{{ steps.ID.content }}". Mistakes are reported back to you.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct DraftRule {
    /// The rule, as TOML.
    #[serde(alias = "content", alias = "rule", alias = "toml", alias = "text")]
    source: String,
    /// Why, for whoever reviews it.
    rationale: Option<String>,
    /// A pending proposal of yours that this replaces.
    supersedes: Option<ProposalId>,
    /// The thread to show it in.
    thread_id: Option<ThreadId>,
}

pub(super) fn draft(
    op: &Writing,
    DraftRule { source, rationale, supersedes, thread_id }: DraftRule,
) -> Result<Value> {
    // A title that is not found at once is looked for among all threads.
    let text = source.clone();
    let reviewing = move |op: &Reading| rule_review::review(op, &text);
    let review = op.prepared(Name::of("review"), reviewing, |_| Ok(true))?;
    if !review.mistakes.is_empty() {
        let all = review.mistakes.iter().chain(&review.warnings).map(ToString::to_string);
        let all = all.collect::<Vec<_>>().join("; ");
        return Err(Error::invalid(format!("the rule has a mistake: {all}")));
    }
    let (kind, content) = (Some(RULE.into()), Some(source.into()));
    let new = NewProposal {
        kind,
        name: review.name.clone(),
        content,
        rationale,
        supersedes,
        thread_id,
        ..NewProposal::default()
    };
    let proposal = proposals::create(op, (), new)?;
    let mut result = proposed(&proposal, "Nothing is installed until an admin accepts it.");
    result["itMay"] = json!(review.may);
    result["warnings"] = review.warnings.iter().map(ToString::to_string).collect();
    Ok(result)
}
