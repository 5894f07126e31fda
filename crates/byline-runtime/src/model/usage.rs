//! The token counts that a model's server reports.

use byline_types::entry::Tokens;

/// A prompt is never empty, so a count of zero for it means that the server does not count.
pub(super) fn reported_tokens(input: i64, output: i64) -> Option<Tokens> {
    Some(Tokens {
        input: input.try_into().ok().filter(|input| *input > 0)?,
        output: output.try_into().ok()?,
    })
}
