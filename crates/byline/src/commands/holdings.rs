//! Says what removing or demoting a member, or revoking a key, does to what rests on them.

use anyhow::Result;
use byline_types::api::{Holdings, Succession};

use super::session::Session;

/// A line for each effect. `heir` is who takes what can be handed on.
pub async fn effects(
    session: &Session,
    holdings: &Holdings,
    heir: Option<&str>,
) -> Result<Vec<String>> {
    let Holdings {
        keys,
        invites,
        runs,
        bots,
        grants,
        proposals,
        reviews,
        secrets,
        connections,
        turns,
        reviews_not_handed_on,
        reviews_for_admins,
        last_editor_of,
        approvals,
        rules,
        approver_in,
        groups,
    } = holdings;
    let fate = heir.map_or("removed".into(), |heir| format!("handed to {heir}"));
    let mut lines = Vec::new();
    lines.extend(keys.iter().map(|key| format!("key {:?} ({}): revoked", key.name, key.id)));
    lines.extend(invites.iter().map(|invite| format!("invite {}: revoked", invite.id)));
    lines.extend(runs.iter().map(|run| format!("run {}: cancelled", run.id)));
    lines.extend(bots.iter().map(|bot| format!("bot {}: {fate}", bot.name)));
    for artifact in reviews {
        let mut fate = match heir.filter(|_| reviews_not_handed_on.contains(artifact)) {
            Some(heir) => format!("not handed to {heir}, who cannot edit it"),
            None => fate.clone(),
        };
        if reviews_for_admins.contains(artifact) {
            fate += "; the admins who can edit it review it";
        }
        lines.push(format!("place as a reviewer of {artifact}: {fate}"));
    }
    for group in groups {
        lines.push(format!("place in the group {}: ended", session.who(*group).await?.name));
    }
    lines.extend(proposals.iter().map(|proposal| format!("proposal {proposal}: withdrawn")));
    lines.extend(turns.iter().map(|turn| format!("turn {turn}: stopped")));
    lines.extend(secrets.iter().map(|secret| format!("secret {secret}: erased")));
    lines.extend(connections.iter().map(|name| format!("tokens for the connector {name}: erased")));
    for grant in grants {
        lines.push(format!("{} grant on {}: revoked", grant.level, grant.resource_id));
    }
    for &Succession { resource_id, has_heir, heir_id } in last_editor_of {
        let fate = match heir_id {
            Some(id) => format!("{} becomes its editor", session.who(id).await?.name),
            None if has_heir => "its longest-standing reader becomes its editor".into(),
            None => {
                format!("nobody is left; an owner can run `byline grant take-over {resource_id}`")
            }
        };
        lines.push(format!("last editor of {resource_id}: {fate}"));
    }
    lines.extend(
        approvals
            .iter()
            .map(|id| format!("approval {id}: the admins who can edit its thread decide it")),
    );
    lines.extend(
        rules.iter().map(|name| format!("rule {name}: the admins are told of its failures")),
    );
    lines
        .extend(approver_in.iter().map(|name| format!("rule {name}: name another approver in it")));
    Ok(lines)
}

/// A heading with its effects below it.
pub fn under(heading: String, effects: Vec<String>) -> String {
    [vec![heading], effects].concat().join("\n  ")
}
