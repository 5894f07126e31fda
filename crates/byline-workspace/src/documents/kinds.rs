//! The kinds of artifact: the built-in ones, and JSON kinds that an admin defines with a schema.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::name;
use byline_store::tables::{ArtifactRow, KindRow, ProposalRow};
use byline_store::{Query, Tx};
use byline_types::Invalid;
use byline_types::api::{Format, Kind, KindChange, NewKind, Nothing, Page};
use byline_types::entry::Fact;
use byline_types::invalid::Quoted;

use crate::documents::schemas;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

pub(crate) const RULE: &str = "rule";
const BUILT_IN: [(&str, Format); 3] =
    [("data", Format::Json), ("doc", Format::Text), (RULE, Format::Text)];
const SCHEMA_BYTES: usize = 64 * 1024;

pub(crate) fn format_of(kind: &str) -> Format {
    BUILT_IN.iter().find(|(name, _)| *name == kind).map_or(Format::Json, |(_, format)| *format)
}

fn is_built_in(kind: &str) -> bool {
    BUILT_IN.iter().any(|(name, _)| *name == kind)
}

fn find(tx: &Tx, name: &str) -> Result<Option<KindRow>> {
    let unchanged = || {
        is_built_in(name).then(|| KindRow {
            name: name.into(),
            json_schema: None,
            proposals_only: false,
        })
    };
    Ok(if name::slug(name).is_ok() { tx.get(name.to_owned())?.or_else(unchanged) } else { None })
}

/// Checks that the kind exists, and that this text fits its schema.
pub(crate) fn check(tx: &Tx, kind: &str, text: &str) -> Result<()> {
    let unknown = || {
        Invalid::new(
            "unknown_kind",
            format!("there is no kind {}; use doc, data or one from /kinds", Quoted(kind)),
        )
    };
    let Some(schema) = find(tx, kind)?.ok_or_else(unknown)?.json_schema else { return Ok(()) };
    schemas::check(&schema, kind, &Format::Json.to_value(text.into())?)
}

pub fn create(op: &Writing, (): (), new: NewKind) -> Result<Kind> {
    let permit = op.authorize(WriteAction::ManageKinds, WORKSPACE)?;
    if find(op.tx, name::slug(&new.name)?)?.is_some() {
        return Err(Error::conflict(
            "name_taken",
            format!("there is already a kind called {}", new.name),
        ));
    }
    save(
        op,
        &permit,
        KindRow {
            name: new.name,
            json_schema: Some(new.schema),
            proposals_only: new.proposals_only,
        },
    )
}

pub fn change(op: &Writing, name: String, change: KindChange) -> Result<Kind> {
    let permit = op.authorize(WriteAction::ManageKinds, WORKSPACE)?;
    let row = find(op.tx, &name)?.ok_or(Error::NotFound)?;
    if change.schema.is_some() && is_built_in(&name) {
        return Err(Error::invalid("a built-in kind takes no schema; define a kind of your own"));
    }
    let proposals_only = change.proposals_only.unwrap_or(row.proposals_only);
    save(
        op,
        &permit,
        KindRow { name, json_schema: change.schema.or(row.json_schema), proposals_only },
    )
}

fn save(op: &Writing, permit: &WritePermit, row: KindRow) -> Result<Kind> {
    if let Some(schema) = &row.json_schema {
        if schema.to_string().len() > SCHEMA_BYTES {
            return Err(Invalid::too_large("a schema may be at most 64 KiB").into());
        }
        let (name, schema) = (Name::of(schema.to_string()), schema.clone());
        op.prepared(name, move |_| schemas::check_is_valid(&schema), |()| Ok(true))?;
    }
    op.with(permit).put(&row)?;
    op.log_at(
        permit,
        None,
        None,
        Fact::KindDefined { name: row.name.clone(), proposals_only: row.proposals_only },
    )?;
    Ok(show(row))
}

pub fn list(op: &Reading, (): (), _: Nothing) -> Result<Page<Kind>> {
    op.authorize(ReadAction::ListMembers, WORKSPACE)?;
    let mut rows = op.tx.all(Query::<KindRow>::every())?;
    rows.retain(|row| !is_built_in(&row.name));
    for (name, _) in BUILT_IN {
        rows.extend(find(op.tx, name)?);
    }
    rows.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(Page::whole(rows).map(show))
}

pub fn remove(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageKinds, WORKSPACE)?;
    let row = find(op.tx, &name)?.ok_or(Error::NotFound)?;
    let has_artifacts = op.tx.first(ArtifactRow::matching(Some(name.clone()), None))?.is_some();
    if is_built_in(&name)
        || has_artifacts
        || op.tx.first(ProposalRow::pending().of_kind(&name))?.is_some()
    {
        return Err(Error::conflict(
            "in_use",
            format!("{name} is built in, or has artifacts or proposals"),
        ));
    }
    op.with(&permit).delete(&row)?;
    op.log_at(&permit, None, None, Fact::KindRemoved { name }).map(drop)
}

fn show(row: KindRow) -> Kind {
    let KindRow { name, json_schema, proposals_only } = row;
    Kind {
        format: format_of(&name),
        built_in: is_built_in(&name),
        name,
        schema: json_schema,
        proposals_only,
    }
}
