//! Accepting a proposal, which for a rule also installs it.

use byline_core::rule;
use byline_store::tables::RuleRow;
use byline_types::api::{Acceptance, Installation, Proposal, RuleSource};
use byline_types::id::ProposalId;

use crate::automation::{rule_cache, rules};
use crate::documents::proposals;
use crate::kernel::{Error, Result, Writing};

pub fn accept(op: &Writing, id: ProposalId, mut acceptance: Acceptance) -> Result<Proposal> {
    let digest = acceptance.digest.take();
    proposals::accept(op, id, acceptance, |installs| install_as_seen(op, installs, digest))
}

/// Accepting a rule installs it, and only if it is to the byte what the person saw.
fn install_as_seen(op: &Writing, installs: Installation, digest: Option<String>) -> Result<()> {
    let Installation { source, rule_version, clashes, .. } = installs;
    if clashes {
        return Err(Error::conflict(
            "edited",
            format!(
                "the installed rule has been changed in the same place, and is now at version \
                 {rule_version}; accept with edits that keep what should stay"
            ),
        ));
    }
    let missing = || {
        Error::invalid("accepting a rule installs it, so give the digest of the text that you saw")
    };
    if !digest.ok_or_else(missing)?.eq_ignore_ascii_case(&rule::digest(&source)) {
        let message = "what would be installed is not the text that has this digest; read it again";
        return Err(Error::conflict("digest_mismatch", message));
    }
    let name = rule_cache::compile(&source)?.definition.name.clone();
    if rule_version > 0 && op.tx.first(RuleRow::named(&name))?.is_none() {
        return Err(rules::renamed());
    }
    rules::install(op, (), RuleSource { source })?;
    // A repeat is answered with the proposal, and not with what installing would have kept for one.
    op.replay.take();
    Ok(())
}
