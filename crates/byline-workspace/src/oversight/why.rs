//! Why an entry happened: a walk back along the log, with the authority at each link, and each
//! message in the words that it had when it led to the next.

use byline_access::{AskedIn, ReadAction};
use byline_core::authority::{Authority, Reach};
use byline_store::tables::{PrincipalRow, RuleRow, RunRow, TurnRow};
use byline_types::WritePolicy;
use byline_types::api::{Cause, Nothing, Page, PrincipalKind, RunKind};
use byline_types::entry::{Entry, Fact, ViaKind};
use byline_types::id::{EntryId, PrincipalId, RunId, TurnId};

use crate::conversation::{entries, messages};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result, identity};

/// Depth limits a chain to far fewer links than this.
const LINKS: usize = 100;
const HIDDEN: Cause = Cause { hidden: true, entry: None, checked_as: None, authority: None };

pub fn why(op: &Reading, id: EntryId, _: Nothing) -> Result<Page<Cause>> {
    let (mut next, mut causes) = (Some(entries::visible(op, id)?), Vec::new());
    let mut effect = id;
    for _ in 0..LINKS {
        let Some(stored) = next else { break };
        let entry = messages::as_of(op.tx, stored.parse()?, effect.seq())?.entry;
        effect = entry.id;
        next = entry.cause_id.map(|id| op.tx.entry(id)).transpose()?.flatten();
        // A firing says only which rule, and what sort of trigger.
        let is_firing = matches!(entry.payload.as_fact(), Some(Fact::RuleFired { .. }));
        if op.sees(&stored)? || (is_firing && op.may(ReadAction::ListRules, WORKSPACE)?) {
            let (checked_as, words) = authority(op, &entry)?;
            causes.push(Cause {
                hidden: false,
                entry: Some(entry),
                checked_as,
                authority: Some(words),
            });
        } else if causes.last() != Some(&HIDDEN) {
            causes.push(HIDDEN);
        }
    }
    Ok(Page::whole(causes))
}

fn authority(op: &Reading, entry: &Entry) -> Result<(Option<PrincipalId>, String)> {
    let (via, principal) =
        (&entry.stamp.via, entry.stamp.acting_for.unwrap_or(entry.stamp.author_id));
    let row: PrincipalRow = op.tx.require(principal)?;
    let is_application =
        op.tx.get::<RuleRow>(principal)?.is_some_and(|rule| rule.granted.is_none());
    let rights = match row.kind {
        _ if is_application => {
            format!("the application's rights, within the allowlist of rule {}", row.name)
        }
        PrincipalKind::Rule => format!("the allowlist and the grant of rule {}", row.name),
        _ => format!("the rights of {}", row.name),
    };
    let is_system = entry.stamp.author_id == identity::system_agent(op.tx)?.id;
    let (turn, run) = (via.id.parse::<TurnId>().ok(), via.id.parse::<RunId>().ok());
    let words = match (via.kind, turn, run) {
        (ViaKind::Session, ..) => format!("Signed in, with {rights}"),
        (ViaKind::Key, ..) => narrowed(
            format!("An API key, with {rights}"),
            &identity::of_key(op.tx, op.tx.require(via.id.parse()?)?)?,
        ),
        (ViaKind::Run, _, Some(id)) => {
            let run: RunRow = op.tx.require(id)?;
            let place = if run.kind == RunKind::Sandbox { "A sandbox" } else { "A local run" };
            format!("{place}, with {rights}, in its own thread only")
        }
        (_, Some(id), _) => {
            let turn: TurnRow = op.tx.require(id)?;
            let words = narrowed(format!("A bot's turn, with {rights}"), &turn.authority);
            let audience = match identity::asked_in(op.tx, turn.thread_id)? {
                AskedIn::Open => {
                    "it reads nothing private, since its thread is open (turn_reads_what_its_thread_may)"
                }
                AskedIn::Private(_) => {
                    "it reads only what its whole thread may read (turn_reads_what_its_thread_may), \
                     and writes only where nobody else reads (turn_writes_within_its_thread)"
                }
            };
            format!("{words}; {audience}")
        }
        (ViaKind::Runtime, ..)
            if is_system && row.kind == PrincipalKind::Rule && via.id != "reconciler" =>
        {
            format!("A workflow's instruction, with {rights}")
        }
        _ if is_system && entry.stamp.acting_for.is_some() => {
            format!("Byline, reporting a run that had {rights}")
        }
        _ if is_system => "Byline itself, which lends its rights to nothing".into(),
        _ => format!("A rule, with {rights} and nobody else's"),
    };
    Ok(((!is_application).then_some(principal), words))
}

fn narrowed(words: String, authority: &Authority) -> String {
    let limits = [
        (authority.read_only, "read-only"),
        (authority.reach != Reach::Workspace, "in some threads only"),
        (authority.write_policy == WritePolicy::Propose, "its edits are proposals"),
        (authority.write_policy == WritePolicy::None, "it changes no artifact"),
        (
            authority.tools.as_ref().is_some_and(Vec::is_empty)
                && authority.outside_tools.is_empty(),
            "it has no tools",
        ),
    ];
    limits
        .iter()
        .filter(|(holds, _)| *holds)
        .fold(words, |words, (_, limit)| format!("{words}; {limit}"))
}
