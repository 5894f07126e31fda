//! Redacting a text in an artifact. Later versions and proposals carry it along, so it goes from
//! all of them at once, and the rest of each stays as it was.

use byline_access::{ReadAction, WriteAction};
use byline_core::artifact::{Delta, rebuild};
use byline_core::mask::Mask;
use byline_store::Query;
use byline_store::tables::{
    ArtifactRow, IndexedRow, PrincipalRow, ProposalRow, ProposalTextRow, RevisionRow, RuleRow,
    RuleVersionRow,
};
use byline_types::api::{Erasure, Format, TextRedaction, Version};
use byline_types::entry::Fact;
use byline_types::id::{ArtifactId, ProposalId};
use byline_types::{Invalid, limits};
use serde_json::Value;

use super::copies::{self, Traces};
use super::erasing::Erasing;
use crate::documents::revisions::{self, Base};
use crate::documents::{kinds, proposals};
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::{Error, Result, Writing};

/// So many digests fit well within one entry.
const DIGESTS_IN_AN_ENTRY: usize = 1_000;

pub fn redact_artifact(op: &Writing, id: ArtifactId, redaction: TextRedaction) -> Result<Erasure> {
    let erasing = Erasing::begin(op, id, redaction.reason)?;
    let proposals = op.tx.all(ProposalRow::matching(None, Some(id)))?;
    erase(erasing, Some(op.find(id)?), proposals, &redaction.text)
}

pub fn redact_proposal(op: &Writing, id: ProposalId, redaction: TextRedaction) -> Result<Erasure> {
    op.authorize(WriteAction::Redact, id)?;
    let proposal: ProposalRow = op.find(id)?;
    match proposal.artifact_id {
        Some(artifact) => redact_artifact(op, artifact, redaction),
        None => {
            erase(Erasing::begin(op, id, redaction.reason)?, None, vec![proposal], &redaction.text)
        }
    }
}

fn erase(
    mut erasing: Erasing,
    artifact: Option<ArtifactRow>,
    proposals: Vec<ProposalRow>,
    text: &str,
) -> Result<Erasure> {
    let (op, text) = (erasing.op, text.trim().replace("\r\n", "\n"));
    if !(SHORTEST_SECRET..=limits::REMARK_BYTES).contains(&text.len()) {
        return Err(Error::invalid("text must have 6 bytes to 16 KiB"));
    }
    let mask = Mask::redacting(vec![text.replace('\n', "\r\n"), text.clone()]);
    erasing.reason = erasing.reason.map(|reason| mask.apply(&reason));

    let kind = artifact.as_ref().map(|row| &row.kind).or(proposals.first().map(|row| &row.kind));
    if kind.is_some_and(|kind| kind == kinds::RULE) {
        erase_from_rules(&erasing, &mask)?;
    }

    // A proposal is stored against its base, so it is read before that changes.
    let mut proposed = Vec::new();
    for row in proposals {
        let (mut base, mut content) = proposals::texts(op.tx, &row)?;
        let is_changed = scrub(&mask, &row.kind, &mut content)?;
        let is_rebased = scrub(&mask, &row.kind, &mut base)?;
        let delta = (is_changed || is_rebased)
            .then(|| Delta::between(&base, &content, revisions::deadline()));
        proposed.push((row, is_changed, delta));
    }
    let versions = artifact.as_ref().map(|row| rewrite(&erasing, row, &mask)).transpose()?;
    let mut erasure = Erasure { versions: Vec::new(), proposal_ids: Vec::new() };
    let mut written = op.now();
    for revision in versions.unwrap_or_default() {
        erasure.versions.push(revision.version);
        written = written.min(revision.ts);
    }
    for (mut row, mut is_changed, delta) in proposed {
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
    let traces = Traces::new(&[text], None, written);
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

/// Stores each version again from the first that holds the text, and gives those that did.
fn rewrite(erasing: &Erasing, artifact: &ArtifactRow, mask: &Mask) -> Result<Vec<RevisionRow>> {
    let Erasing { op, permit, reason } = erasing;
    let (mut stored, mut before) = (String::new(), None::<Base>);
    let (mut changed, mut digests) = (Vec::new(), Vec::<(Version, String)>::new());
    let last = revisions::find(op.tx, artifact.id, None)?;
    revisions::each_delta(op.tx, &last, |revision, delta| {
        stored = rebuild(&stored, &[delta]).ok_or_else(revisions::damaged)?;
        let (mut revision, mut text) = (revision.clone(), stored.clone());
        if scrub(mask, &artifact.kind, &mut text)? {
            let salt = rand::random();
            (revision.redacted, revision.salt) = (true, Some(salt));
            digests.push((revision.version, revisions::digest(&salt, &text)));
            changed.push(revision.clone());
        }
        if !changed.is_empty() {
            let (encoded, row) = revisions::encode(before.as_ref(), revision, &text);
            op.with(permit).put(&encoded)?;
            op.with(permit).put(&row)?;
            revision = encoded;
        }
        before = Some(Base { revision, text });
        Ok(())
    })?;
    for digests in digests.chunks(DIGESTS_IN_AN_ENTRY) {
        let (name, reason) = (artifact.name.clone(), reason.clone());
        op.log(
            permit,
            artifact.id,
            Fact::ArtifactRedacted { name, reason, digests: digests.into() },
        )?;
    }
    if let Some(indexed) =
        op.tx.get::<IndexedRow>(artifact.id.into())?.filter(|_| !changed.is_empty())
    {
        op.with(permit).unindex(indexed.seq)?;
    }
    Ok(changed)
}
