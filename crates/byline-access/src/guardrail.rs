//! Guardrails: an owner's own `forbid` policies, added to the built-in ones.

use byline_types::api::{PrincipalKind, Role};
use byline_types::entry::ViaKind;
use cedar_policy::{Effect, PolicyId, PolicySet, ValidationMode, Validator};
use miette::Diagnostic;

use crate::action::Action;
use crate::cedar::Policies;
use crate::subject::Subject;
use crate::verdict::PolicyError;

/// Cedar's parser recurses without a limit of its own, so these bound how deep it can go.
const LONGEST: usize = 4096;
const DEEPEST: usize = 24;

/// Guardrails never hold back Byline's own work, anyone's signing out, or an owner's way to remove one.
/// They bind a hosted bot in its turn, where the principal is whoever asked, and not in its being asked.
pub(crate) fn binds(subject: &Subject, action: Action) -> bool {
    use Action::{Enter, IssueKey, ListGuardrails, ListMembers, RemoveGuardrail, SignIn, SignOut};
    let (principal, via) = (subject.principal(), subject.stamp().via.kind);
    let way_out = matches!(action, Enter | SignIn | ListGuardrails | RemoveGuardrail)
        // The pages name everyone, and so cannot start without the members.
        || (matches!(action, IssueKey | ListMembers) && via == ViaKind::Session);
    let is_owner =
        principal.role == Some(Role::Owner) && matches!(via, ViaKind::Session | ViaKind::Key);
    !(principal.kind == PrincipalKind::System
        || (principal.kind == PrincipalKind::Rule && matches!(action, Action::Fire))
        || matches!(action, Action::Hear | SignOut)
        || via == ViaKind::Handover
        || (is_owner && way_out))
}

pub(crate) fn add(policies: &mut Policies, name: &str, text: &str) -> Result<(), PolicyError> {
    let wrong = |message: &str| PolicyError(message.into());
    if text.len() > LONGEST || nesting(text) > DEEPEST {
        return Err(wrong(
            "a guardrail may be 4096 bytes long, with 24 open brackets and `if`s at a time",
        ));
    }
    let parsed: PolicySet = text.parse().map_err(|errors| explained(text, &errors))?;
    let all_forbid = parsed.policies().all(|policy| policy.effect() == Effect::Forbid);
    if !all_forbid || parsed.num_of_policies() == 0 || parsed.num_of_templates() > 0 {
        return Err(wrong(
            "a guardrail is one or more `forbid` policies, with no `permit` and no template",
        ));
    }
    // At level 1 a policy reads only the entities that the gate supplies, so it cannot fail for
    // want of one, as `resource.creator.name` would.
    let validation = Validator::new(policies.schema.clone()).validate_with_level(
        &parsed,
        ValidationMode::Strict,
        1,
    );
    if let Some(error) = validation.validation_errors().next() {
        return Err(explained(text, error));
    }
    for (policy, number) in parsed.policies().zip(1..) {
        let suffix = if number == 1 { String::new() } else { format!("#{number}") };
        let id = PolicyId::new(format!("guardrail:{name}{suffix}"));
        policies.add(policy.new_id(id)).map_err(|error| wrong(&error.to_string()))?;
    }
    Ok(())
}

/// An upper bound: it counts every opening that is not plainly closed, in strings and comments too.
fn nesting(text: &str) -> usize {
    let (mut depth, mut deepest) = (0usize, 0);
    let (mut in_string, mut in_comment, mut previous) = (false, false, ' ');
    for c in text.chars() {
        match c {
            _ if in_string && previous == '\\' => {
                previous = ' ';
                continue;
            }
            '\n' | '\r' => in_comment = false,
            '"' if !in_comment => in_string = !in_string,
            '/' if previous == '/' && !in_string => in_comment = true,
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if !in_string && !in_comment => depth = depth.saturating_sub(1),
            _ => {}
        }
        (previous, deepest) = (c, deepest.max(depth));
    }
    deepest + text.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| *word == "if").count()
}

fn explained(text: &str, error: &dyn Diagnostic) -> PolicyError {
    let label = error.labels().and_then(|mut labels| labels.next());
    let before = label.as_ref().and_then(|label| text.get(..label.offset()));
    let place = before.map(|before| format!("line {}: ", before.matches('\n').count() + 1));
    let help = error
        .help()
        .map(|help| help.to_string())
        .or(label.and_then(|label| label.label().map(String::from)));
    let help = help.map(|help| format!(" ({help})"));
    PolicyError(format!("{}{error}{}", place.unwrap_or_default(), help.unwrap_or_default()))
}
