//! Markdown as HTML, for the pages.

use std::collections::HashMap;

use byline_access::ReadAction;
use byline_core::{emoji, markdown, name};
use byline_store::tables::ArtifactRow;
use byline_types::api::{Emoji, Nothing, Page, TextStyle, Texts};
use byline_types::id::ArtifactId;
use byline_types::{Invalid, limits};

use crate::documents::artifacts;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result};
use crate::people::names::Names;

struct Targets<'o, 't, 'c> {
    op: &'o Reading<'t, 'c>,
    /// `None` for a caller who may not know who is here.
    names: Option<Names<'o, 't, 'c>>,
    /// The name of the document that is being shown, up to its last `/`.
    folder: String,
    documents: Option<Documents>,
}

/// Documents' folded names and ids, by the last part of their names.
type Documents = HashMap<String, Vec<(String, ArtifactId)>>;

impl markdown::Targets for Targets<'_, '_, '_> {
    type Error = Error;

    fn has_name(&mut self, name: &str) -> Result<bool> {
        Ok(self.names.as_mut().map(|names| names.find(name)).transpose()?.flatten().is_some())
    }

    fn page_of(&mut self, link: &str) -> Result<Option<String>> {
        let Some(link) = markdown::DocumentLink::parse(link) else { return Ok(None) };
        let op = self.op;
        let documents = match &mut self.documents {
            Some(known) => known,
            None => self.documents.insert(documents(op)?),
        };
        let namesakes = documents.get(link.last_part()).map_or(&[][..], Vec::as_slice);
        let mut ranked: Vec<_> = namesakes
            .iter()
            .filter_map(|(name, id)| Some((link.distance_to(&self.folder, name)?, *id)))
            .collect();
        ranked.sort_unstable();
        for (_, id) in ranked {
            if op.may(ReadAction::ReadArtifacts, id)? {
                return Ok(Some(format!(
                    "/w/{}/documents/{id}{}",
                    op.caller.slug,
                    link.fragment()
                )));
            }
        }
        Ok(None)
    }
}

fn documents(op: &Reading) -> Result<Documents> {
    let rows = ArtifactRow::matching(None, Some(false)).open_to(op.grantee());
    let mut documents = Documents::new();
    for (name, id) in
        op.tx.picked(rows, |row| Some((markdown::document_name(&row.name), row.id)))?
    {
        let last = name.rsplit('/').next().unwrap_or_default();
        documents.entry(last.into()).or_default().push((name, id));
    }
    Ok(documents)
}

pub fn render(
    op: &Reading,
    (): (),
    Texts { texts, style, artifact_id }: Texts,
) -> Result<Page<String>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let bytes: usize = texts.iter().map(String::len).sum();
    if texts.len() > limits::PAGE_MAX || bytes > limits::ARTIFACT_BYTES {
        return Err(Invalid::too_large("send at most 1000 texts, of 8 MiB in all").into());
    }
    op.tx.make_room(bytes)?;
    let shown = artifact_id.map(|id| artifacts::readable(op, id)).transpose()?;
    let folder = shown.and_then(|row| Some(name::fold(row.name.rsplit_once('/')?.0)));
    let names = op.may(ReadAction::ListMembers, WORKSPACE)?.then(|| Names::new(op));
    let mut targets = Targets { op, names, folder: folder.unwrap_or_default(), documents: None };
    let render = |text: &String| {
        op.tx.budget().check()?;
        markdown::to_html(text, style.unwrap_or(TextStyle::Document), &mut targets)
    };
    texts.iter().map(render).collect::<Result<_>>().map(Page::whole)
}

pub fn emoji(op: &Reading, (): (), _: Nothing) -> Result<Page<Emoji>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let show = |(emoji, names): (&str, Vec<&str>)| Emoji {
        emoji: emoji.into(),
        names: names.into_iter().map(String::from).collect(),
    };
    Ok(Page::whole(emoji::all().map(show).collect()))
}
