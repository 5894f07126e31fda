//! Markdown as HTML, for the pages.

use byline_access::ReadAction;
use byline_core::markdown;
use byline_types::api::{Page, Texts};
use byline_types::{Invalid, limits};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result};

pub fn render(op: &Reading, (): (), Texts { texts }: Texts) -> Result<Page<String>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let bytes: usize = texts.iter().map(String::len).sum();
    if texts.len() > limits::PAGE_MAX || bytes > limits::ARTIFACT_BYTES {
        return Err(Invalid::too_large("send at most 1000 texts, of 8 MiB in all").into());
    }
    op.tx.make_room(bytes)?;
    let render = |text: &String| Ok(op.tx.budget().check().map(|()| markdown::to_html(text))?);
    texts.iter().map(render).collect::<Result<_>>().map(Page::whole)
}
