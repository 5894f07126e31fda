//! Binds the names in a rule to ids, so that nobody can break the rule, or catch its posts, by giving
//! something else one of those names.

use std::collections::{BTreeSet, HashMap};

use byline_access::ReadAction;
use byline_core::name;
use byline_core::rule::{self, Bindings, Named};
use byline_store::Query;
use byline_store::tables::{ArtifactRow, GrantRow, PrincipalRow, ThreadRow};
use byline_types::api::{Binding, NameKind, PrincipalKind, Role};
use byline_types::id::{PrincipalId, ResourceId};
use byline_types::invalid::Quoted;

use crate::documents::lookup;
use crate::kernel::{Error, Reading, Result};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    /// An admin installs the rule, or retries a step. What only they can see counts too, since the
    /// rule may be granted it next.
    Chosen,
    /// The same, for showing to the caller, and so among what they can see.
    Check,
    /// It is one of the operator's files.
    Configured,
    /// An earlier release stored the rule, and any thing may since have been given the name.
    Upgrade,
    /// The rule is in use, and nobody is looking.
    Unattended,
}

#[derive(Clone)]
struct Thing {
    id: ResourceId,
    name: String,
    made_by: Option<PrincipalId>,
    grants_on: Option<ResourceId>,
}

impl From<ThreadRow> for Thing {
    fn from(row: ThreadRow) -> Self {
        let (grants_on, made_by) = (row.grants_on(), Some(row.created_by));
        Self { id: row.id.into(), name: row.title, made_by, grants_on }
    }
}

impl From<ArtifactRow> for Thing {
    fn from(row: ArtifactRow) -> Self {
        let (grants_on, made_by) = (row.grants_on(), Some(row.created_by));
        Self { id: row.id.into(), name: row.name, made_by, grants_on }
    }
}

impl Thing {
    fn group(row: PrincipalRow) -> Option<Self> {
        let is_one = row.kind == PrincipalKind::Group && row.removed_at.is_none();
        is_one.then(|| Self { id: row.id.into(), name: row.name, made_by: None, grants_on: None })
    }

    fn find(op: &Reading, id: ResourceId) -> Result<Option<Self>> {
        Ok(match id {
            ResourceId::Thread(id) => op.tx.get::<ThreadRow>(id)?.map(Self::from),
            ResourceId::Artifact(id) => op.tx.get::<ArtifactRow>(id)?.map(Self::from),
            ResourceId::Principal(id) => op.tx.get(id)?.and_then(Self::group),
            _ => None,
        })
    }

    /// Oldest first, and none that is archived.
    fn called(op: &Reading, kind: NameKind, name: &str) -> Result<Vec<Self>> {
        let name = name.trim();
        Ok(match kind {
            NameKind::Thread => lookup::by_title(name, |title| {
                Ok(op
                    .tx
                    .picked(ThreadRow::titled(title), |row| (!row.archived).then(|| row.into()))?)
            })?,
            NameKind::Artifact => {
                op.tx.picked(ArtifactRow::called(name), |row| Some(row.into()))?
            }
            _ => Vec::from_iter(lookup::member(op, name)?.and_then(Self::group)),
        })
    }

    fn is_visible(&self, op: &Reading) -> Result<bool> {
        match self.id {
            ResourceId::Thread(id) => op.may(ReadAction::Open, id),
            ResourceId::Artifact(id) => op.may(ReadAction::ReadArtifacts, id),
            _ => Ok(true),
        }
    }

    fn is_open_to(&self, op: &Reading, rule: Option<PrincipalId>) -> Result<bool> {
        Ok(match (self.grants_on, rule) {
            (Some(on), Some(rule)) => op.tx.first(GrantRow::between(on, rule))?.is_some(),
            (private, _) => private.is_none(),
        })
    }

    /// Whether an admin made it, or the rule itself did.
    fn is_trusted(&self, op: &Reading, rule: Option<PrincipalId>) -> Result<bool> {
        let Some(maker) = self.made_by else { return Ok(false) };
        Ok(Some(maker) == rule || op.tx.require::<PrincipalRow>(maker)?.role >= Some(Role::Admin))
    }
}

fn those(things: Vec<Thing>, is_one: impl Fn(&Thing) -> Result<bool>) -> Result<Vec<Thing>> {
    things
        .into_iter()
        .filter_map(|thing| is_one(&thing).map(|is| is.then_some(thing)).transpose())
        .collect()
}

fn as_id(named: &str) -> Option<ResourceId> {
    named.trim().parse().ok()
}

/// `rule` is `None` until it is installed.
pub(crate) fn bind(
    op: &Reading,
    (rule, mut bindings): (Option<PrincipalId>, Bindings),
    names: &[Named],
    occasion: Occasion,
) -> Result<Bindings> {
    let mut every_thread = None;
    for named in names.iter().filter(|named| as_id(&named.name).is_none()) {
        let Named { kind, name, .. } = named;
        if occasion == Occasion::Unattended && bindings.is_settled(*kind, name) {
            continue;
        }
        let mut called = Thing::called(op, *kind, name)?;
        // An allowlist may also name a child thread, and in any alphabet's other case.
        if called.is_empty() && named.is_in_the_allowlist() && occasion != Occasion::Unattended {
            let threads = match &mut every_thread {
                Some(threads) => threads,
                none => none.insert(threads_by_title(op)?),
            };
            called = threads.get(&name::fold(name)).cloned().unwrap_or_default();
        }
        let candidates = candidates(op, rule, &called, occasion)?;
        let bound = bindings.get(*kind, name).map(|id| Thing::find(op, id)).transpose()?.flatten();
        let chosen = match (bound, occasion) {
            (Some(bound), _) if called.iter().any(|one| one.id == bound.id) => {
                continue;
            }
            (Some(_), _) | (None, Occasion::Unattended) => {
                let trusted = those(candidates, |thing| thing.is_trusted(op, rule))?;
                let [only] = trusted.as_slice() else { continue };
                Some(only.id)
            }
            (None, _) => match candidates.as_slice() {
                [] => continue,
                [only] => Some(only.id),
                [oldest, ..] => Some(oldest.id).filter(|_| occasion == Occasion::Upgrade),
            },
        };
        bindings.set(*kind, name, chosen);
    }
    Ok(bindings)
}

/// Side threads are left out, since their titles are messages' words.
fn threads_by_title(op: &Reading) -> Result<HashMap<String, Vec<Thing>>> {
    let is_named = |row: &ThreadRow| !row.archived && row.root_entry_id.is_none();
    let mut threads = HashMap::<_, Vec<_>>::new();
    for thread in op.tx.picked(Query::every(), |row| is_named(&row).then(|| Thing::from(row)))? {
        threads.entry(name::fold(&thread.name)).or_default().push(thread);
    }
    Ok(threads)
}

fn candidates(
    op: &Reading,
    rule: Option<PrincipalId>,
    called: &[Thing],
    occasion: Occasion,
) -> Result<Vec<Thing>> {
    let seen = || those(called.into(), |thing| thing.is_visible(op));
    let all = if occasion == Occasion::Check { seen()? } else { called.into() };
    let readable = those(all, |thing| thing.is_open_to(op, rule))?;
    match occasion {
        Occasion::Chosen | Occasion::Check if readable.is_empty() => seen(),
        _ => Ok(readable),
    }
}

/// What the caller may see of what a name or an id stands for.
fn visible(op: &Reading, bindings: &Bindings, named: &Named) -> Result<Option<Thing>> {
    let id = as_id(&named.name).or(bindings.get(named.kind, &named.name));
    let thing = id.map(|id| Thing::find(op, id)).transpose()?.flatten();
    Ok(those(Vec::from_iter(thing), |thing| thing.is_visible(op))?.pop())
}

pub(crate) fn show(op: &Reading, names: &[Named], bindings: &Bindings) -> Result<Vec<Binding>> {
    let (mut shown, mut known) = (Vec::new(), BTreeSet::new());
    for named in names.iter().filter(|named| as_id(&named.name).is_none()) {
        let (id, current_name) =
            visible(op, bindings, named)?.map(|one| (one.id, one.name)).unzip();
        let Named { kind, name, is_made, .. } = named.clone();
        let needs_none = id.is_none() && (kind == NameKind::Group || is_made);
        if !needs_none && known.insert((kind, rule::spelling(kind, &name))) {
            shown.push(Binding { kind, name, id, current_name });
        }
    }
    Ok(shown)
}

/// Why a name stands for nothing, as far as the caller can see.
pub(crate) fn trouble(op: &Reading, bindings: &Bindings, named: &Named) -> Result<Option<String>> {
    if named.is_made || visible(op, bindings, named)?.is_some() {
        return Ok(None);
    }
    let (kind, name) = (named.kind, Quoted(&named.name));
    let seen = those(Thing::called(op, kind, &named.name)?, |thing| thing.is_visible(op))?;
    let ids: Vec<_> = seen.iter().take(5).map(|thing| thing.id.to_string()).collect();
    Ok(Some(match ids.len() {
        0 if kind == NameKind::Group => format!("no person or group here is called {name}"),
        0 => format!("no {kind} that you can read is called {name}"),
        1 => not_bound(kind, &named.name),
        _ => format!("more than one {kind} is called {name}; use an id: {}", ids.join(", ")),
    }))
}

pub(crate) fn not_bound(kind: NameKind, name: &str) -> String {
    format!(
        "the {kind} {} is not one that the rule was installed with; if it is the one meant, an \
         admin installs the rule again, or retries a failed run",
        Quoted(name)
    )
}

/// What a step means by a name. `op` is the rule. One that a template has made is looked up.
pub(crate) fn resolve(
    op: &Reading,
    bindings: &Bindings,
    (kind, name): (NameKind, &str),
    is_written_out: bool,
) -> Result<ResourceId> {
    if let Some(id) = bindings.get(kind, name) {
        return Ok(id);
    }
    let found = match kind {
        NameKind::Thread => lookup::thread(op, name)?.into(),
        _ => lookup::artifact(op, name)?.into(),
    };
    match is_written_out && as_id(name).is_none() {
        true => Err(Error::invalid(not_bound(kind, name))),
        false => Ok(found),
    }
}
