//! Redacting a text in an artifact. Later versions and proposals carry it along, so it goes from
//! all of them at once, and the rest of each stays as it was.

use std::collections::HashMap;
use std::sync::Arc;

use byline_access::{ReadAction, WriteAction};
use byline_core::artifact::{Delta, rebuild};
use byline_core::mask::Mask;
use byline_store::Query;
use byline_store::tables::{
    ArtifactRow, PrincipalRow, ProposalRow, ProposalTextRow, RevisionRow, RevisionTextRow, RuleRow,
    RuleVersionRow,
};
use byline_types::api::{Erasure, Format, TextRedaction, Version};
use byline_types::entry::Fact;
use byline_types::id::{ArtifactId, ProposalId};
use byline_types::{Invalid, limits};
use serde_json::Value;

use super::copies::{self, Traces};
use super::erasing::Erasing;
use crate::documents::revisions::{self, Base, Encoding};
use crate::documents::{kinds, proposals};
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

/// So many digests fit well within one entry.
const DIGESTS_IN_AN_ENTRY: usize = 1_000;

pub fn redact_artifact(op: &Writing, id: ArtifactId, redaction: TextRedaction) -> Result<Erasure> {
    let erasing = Erasing::begin(op, id, redaction.reason)?;
    erase(erasing, Some(op.find(id)?), ProposalRow::matching(None, Some(id)), &redaction.text)
}

pub fn redact_proposal(op: &Writing, id: ProposalId, redaction: TextRedaction) -> Result<Erasure> {
    op.authorize(WriteAction::Redact, id)?;
    let proposal: ProposalRow = op.find(id)?;
    match proposal.artifact_id {
        Some(artifact) => redact_artifact(op, artifact, redaction),
        None => {
            let erasing = Erasing::begin(op, id, redaction.reason)?;
            erase(erasing, None, Query::same_as(&proposal), &redaction.text)
        }
    }
}

fn erase(
    mut erasing: Erasing,
    artifact: Option<ArtifactRow>,
    proposals: Query<ProposalRow>,
    text: &str,
) -> Result<Erasure> {
    let (op, text) = (erasing.op, text.trim().replace("\r\n", "\n"));
    if !(SHORTEST_SECRET..=limits::REMARK_BYTES).contains(&text.len()) {
        return Err(Error::invalid("text must have 6 bytes to 16 KiB"));
    }
    let mask = Arc::new(Mask::redacting(vec![text.replace('\n', "\r\n"), text.clone()]));
    erasing.reason = erasing.reason.map(|reason| mask.apply(&reason));

    let proposals = op.tx.all(proposals)?;
    let kind = artifact.as_ref().map(|row| &row.kind).or(proposals.first().map(|row| &row.kind));
    if kind.is_some_and(|kind| kind == kinds::RULE) {
        erase_from_rules(&erasing, &mask)?;
    }

    let id = artifact.as_ref().map(|row| row.id);
    let latest = |op: &Reading, id: Option<ArtifactId>| {
        id.map(|id| revisions::find(op.tx, id, None)).transpose()
    };
    let (wanted, known) = (Arc::clone(&mask), proposals.clone());
    let rewriting = move |op: &Reading| {
        let proposed = known.iter().map(|row| Ok((row.id, rewrite_proposal(op, row, &wanted)?)));
        let versions = id.map(|id| rewrite(op, id, &wanted)).transpose()?.unwrap_or_default();
        Ok((latest(op, id)?, proposed.collect::<Result<HashMap<_, _>>>()?, versions))
    };
    let rewritten =
        op.prepared(Name::erasing("redaction").changing(id), rewriting, |(head, proposed, _)| {
            Ok(*head == latest(op, id)?
                && proposals.iter().all(|row| proposed.contains_key(&row.id)))
        })?;
    let (_, proposed, versions) = &*rewritten;
    artifact.iter().try_for_each(|artifact| versions.store(&erasing, artifact))?;

    let mut erasure = Erasure { versions: Vec::new(), proposal_ids: Vec::new() };
    erasure.versions.extend(versions.digests.iter().map(|(version, _)| *version));
    let mut written = versions.rows.first().map_or(op.now(), |(first, _)| first.ts);
    for mut row in proposals {
        let (mut is_changed, delta) = proposed[&row.id].clone();
        if let Some(Delta { pieces, text: body }) = delta {
            op.with(&erasing.permit).put(&ProposalTextRow { id: row.id, pieces, body })?;
        }
        for remark in row.rationale.iter_mut().chain(&mut row.reason) {
            is_changed |= copies::scrub(&mask, remark);
        }
        if is_changed {
            op.with(&erasing.permit).put(&row)?;
            written = written.min(row.created_at);
        }
        // What a held proposal says is not for the caller to find out.
        if is_changed && op.may(ReadAction::ReadArtifacts, row.id)? {
            erasing.record(None, row.id)?;
            erasure.proposal_ids.push(row.id);
        }
    }
    if erasure.versions.is_empty() && erasure.proposal_ids.is_empty() {
        let message = "no version and no proposal holds that text; copy it exactly as it stands";
        return Err(Invalid::new("text_not_found", message).into());
    }
    let traces = Traces::new(&[text], written);
    erasing.finish(Some(&traces)).map(|()| erasure)
}

/// Says whether the content held the text. JSON stays JSON, so a number that held it becomes a string.
fn scrub(mask: &Mask, kind: &str, content: &mut String) -> Result<bool> {
    fn quote_numbers(mask: &Mask, value: &mut Value) {
        match value {
            Value::Number(number) if mask.finds(&number.to_string()) => {
                *value = number.to_string().into()
            }
            Value::Array(items) => items.iter_mut().for_each(|item| quote_numbers(mask, item)),
            Value::Object(fields) => {
                fields.values_mut().for_each(|field| quote_numbers(mask, field))
            }
            _ => {}
        }
    }
    if kinds::format_of(kind) != Format::Json || !mask.finds(content) {
        return Ok(copies::scrub(mask, content));
    }
    let mut value = Format::Json.to_value(content.clone())?;
    quote_numbers(mask, &mut value);
    mask.apply_to_json(&mut value);
    let before = std::mem::replace(content, Format::Json.display(&value));
    if before == *content {
        return Err(Error::invalid("in JSON, the text has to lie within one string or number"));
    }
    Ok(true)
}

/// A drafted rule lives on in the versions that were installed from it. The one in force has to be
/// replaced first, since erasing would change what it does.
fn erase_from_rules(Erasing { op, permit, .. }: &Erasing, mask: &Mask) -> Result<()> {
    let scrubbed = op
        .tx
        .changed(Query::every(), |row: &mut RuleVersionRow| copies::scrub(mask, &mut row.source))?;
    for row in scrubbed {
        if let Some(rule) =
            op.tx.get::<RuleRow>(row.rule_id)?.filter(|rule| rule.version == row.version)
        {
            let message = format!(
                "the installed rule {} holds that text; install a version without it, or remove the \
                 rule, and then redact again",
                op.tx.require::<PrincipalRow>(rule.id)?.name
            );
            return Err(Error::conflict("in_use", message));
        }
        op.with(permit).put(&row)?;
    }
    Ok(())
}

/// Whether a proposal's content held the text, and its new delta if that or its base did.
fn rewrite_proposal(op: &Reading, row: &ProposalRow, mask: &Mask) -> Result<(bool, Option<Delta>)> {
    let (mut base, mut content) = proposals::texts(op.tx, row)?;
    let is_changed = scrub(mask, &row.kind, &mut content)?;
    let is_rebased = scrub(mask, &row.kind, &mut base)?;
    let delta =
        (is_changed || is_rebased).then(|| Delta::between(&base, &content, revisions::deadline()));
    Ok((is_changed, delta))
}

/// Each version from the first that held the text, as it is to be stored.
#[derive(Default)]
struct Rewritten {
    rows: Vec<(RevisionRow, RevisionTextRow)>,
    /// The new digests of those that held it.
    digests: Vec<(Version, String)>,
}

fn rewrite(op: &Reading, artifact: ArtifactId, mask: &Mask) -> Result<Rewritten> {
    let (kind, mut rewritten) =
        (op.tx.require::<ArtifactRow>(artifact)?.kind, Rewritten::default());
    let (mut stored, mut before) = (String::new(), None::<Base>);
    revisions::each_delta(op.tx, &revisions::find(op.tx, artifact, None)?, |revision, delta| {
        stored = rebuild(&stored, &[delta]).ok_or_else(revisions::damaged)?;
        let (mut revision, mut text) = (revision.clone(), stored.clone());
        if scrub(mask, &kind, &mut text)? {
            let salt = rand::random();
            (revision.redacted, revision.salt) = (true, Some(salt));
            rewritten.digests.push((revision.version, revisions::digest(&salt, &text)));
        }
        if !rewritten.digests.is_empty() {
            let rows = Encoding::after(before.as_ref(), &text).rows(revision);
            revision = rows.0.clone();
            rewritten.rows.push(rows);
        }
        before = Some(Base { revision, text });
        Ok(())
    })?;
    Ok(rewritten)
}

impl Rewritten {
    fn store(
        &self,
        Erasing { op, permit, reason, .. }: &Erasing,
        artifact: &ArtifactRow,
    ) -> Result<()> {
        for (revision, text) in &self.rows {
            op.with(permit).put(revision)?;
            op.with(permit).put(text)?;
        }
        for digests in self.digests.chunks(DIGESTS_IN_AN_ENTRY) {
            let (name, reason) = (artifact.name.clone(), reason.clone());
            op.log(
                permit,
                artifact.id,
                Fact::ArtifactRedacted { name, reason, digests: digests.into() },
            )?;
        }
        Ok(())
    }
}
