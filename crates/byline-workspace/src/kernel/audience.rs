//! Works out who can read a thing, and how that lies to who reads a turn's thread.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use byline_access::{AskedIn, Overlap, Resource};
use byline_core::audience::Audience;
use byline_store::WorkspaceKey;
use byline_store::tables::{GrantRow, GroupPlaceRow, PrincipalRow};
use byline_types::api::PrincipalKind;
use byline_types::id::ResourceId;

use crate::kernel::cache::AccessCache;
use crate::kernel::error::Result;
use crate::kernel::operation::Reading;

/// Those of private things, by the thing that the grants are on.
struct Audiences(AccessCache<(WorkspaceKey, ResourceId), Arc<Audience>>);

impl Default for Audiences {
    fn default() -> Self {
        Self(AccessCache::new(4096))
    }
}

impl Reading<'_, '_> {
    pub(crate) fn audience(&self, resource: &Resource) -> Result<Arc<Audience>> {
        self.audience_through(&resource.granted_through())
    }

    /// No grant is read unless both the thread and the resource are private, and not the same.
    pub(crate) fn overlap(&self, asked_in: AskedIn, resource: &Resource) -> Result<Overlap> {
        let through = resource.granted_through();
        let plain =
            |thread_may_read, only_thread_reads| Ok(Overlap { thread_may_read, only_thread_reads });
        let root = match asked_in {
            AskedIn::Open => return plain(through.is_empty(), true),
            AskedIn::Private(_) if through.is_empty() => return plain(true, false),
            AskedIn::Private(root) if through == [root.into()] => return plain(true, true),
            AskedIn::Private(root) => root,
        };
        let (thread, thing) = (self.grantees(root.into())?, self.audience_through(&through)?);
        plain(thread.is_within(&thing), thing.is_within(&thread))
    }

    /// Those who are in the audience of each of these private things.
    fn audience_through(&self, things: &[ResourceId]) -> Result<Arc<Audience>> {
        let Some((last, others)) = things.split_last() else {
            return Ok(Arc::new(Audience::Everyone));
        };
        others.iter().try_fold(self.grantees(*last)?, |so_far, other| {
            Ok(Arc::new(so_far.shared_with(&*self.grantees(*other)?)))
        })
    }

    /// A keeper reads all that their outside bot can, and a hosted bot reads nothing for itself. A
    /// group's managers can join it whenever they like.
    fn grantees(&self, thing: ResourceId) -> Result<Arc<Audience>> {
        self.shared.extension::<Audiences>().0.get(self.tx, (self.caller.workspace, thing), || {
            let grants = self.tx.all(GrantRow::on(thing).in_force(self.now()))?;
            let holders = || grants.iter().map(|grant| grant.principal_id);
            let mut others = HashMap::new();
            for kind in [PrincipalKind::Bot, PrincipalKind::Group] {
                let rows = self.tx.among(PrincipalRow::of_kind(kind), holders())?;
                others.extend(rows.into_iter().map(|row| (row.id, (kind, row.keeper_id))));
            }
            let mut members = BTreeSet::new();
            for grant in &grants {
                let holder = grant.principal_id;
                match others.get(&holder) {
                    Some((PrincipalKind::Group, _)) => {
                        let places = GroupPlaceRow::in_group(holder);
                        members.extend(self.tx.picked(places, |place| Some(place.person_id))?);
                    }
                    Some((_, Some(keeper))) => members.extend([holder, *keeper]),
                    Some((_, None)) => {}
                    None => members.extend([holder]),
                }
                self.tx.note_expiry(grant.expires_at);
            }
            Ok(Arc::new(Audience::Only(members)))
        })
    }
}
