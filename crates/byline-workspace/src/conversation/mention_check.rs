//! Tells a writer whom their mentions would not reach.

use byline_access::ReadAction;
use byline_core::authority::Authority;
use byline_store::tables::PrincipalRow;
use byline_types::api::{MentionCheck, MessageText};
use byline_types::id::ThreadId;
use byline_types::{Invalid, limits};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result};
use crate::people::names;

pub fn check(
    op: &Reading,
    thread: ThreadId,
    MessageText { text }: MessageText,
) -> Result<MentionCheck> {
    op.authorize(ReadAction::Open, thread)?;
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    if text.len() > limits::ENTRY_BYTES {
        return Err(Invalid::too_large("a message may be at most 1 MiB").into());
    }
    let mut unreached_ids = Vec::new();
    for id in names::mentioned(op, &text)?.members {
        // A hosted bot has no role, and hears any thread where it is mentioned.
        let reads_for_itself = op.tx.require::<PrincipalRow>(id)?.role.is_some();
        if reads_for_itself && !op.would_allow(&Authority::whole(id), ReadAction::Open, thread)? {
            unreached_ids.push(id);
        }
    }
    Ok(MentionCheck { unreached_ids })
}
