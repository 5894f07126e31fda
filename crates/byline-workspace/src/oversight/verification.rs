//! Holds the tables that say who may do what, and who wrote what, against the log.

use std::collections::{BTreeMap, HashMap, HashSet};

use byline_core::artifact::rebuild;
use byline_core::rule;
use byline_store::tables::{
    ArtifactRow, CredentialRow, GrantRow, GroupPlaceRow, MessageRow, PrincipalRow, RevisionRow,
    RuleRow, RuleVersionRow, ThreadRow,
};
use byline_store::{ChainHead, Query, Scan, StoreError, Tx};
use byline_types::Timestamp;
use byline_types::api::{GrantLevel, KeyScope, PrincipalKind, Right, Role, Version};
use byline_types::entry::{Entry, EntryKind, Fact, Stamp, ViaKind};
use byline_types::id::{
    ArtifactId, CredentialId, PrincipalId, ProposalId, ResourceId, Seq, ThreadId,
};

use crate::automation::rules;
use crate::documents::revisions;
use crate::kernel::{Error, Result};

pub struct Verified {
    pub head: ChainHead,
    pub entries: i64,
    /// The revisions whose text the log has no digest of, which are those that 0.1.0 stored.
    pub texts_unchecked: usize,
    /// The members, credentials, threads, artifacts and proposals that a check passes over, because
    /// a fact that it needs has been redacted.
    pub records_redacted: usize,
}

/// The first thing that does not hold.
pub struct Fault {
    /// The entry at which the chain breaks, if it is the chain that does.
    pub seq: Option<Seq>,
    pub message: String,
}

#[derive(PartialEq)]
struct LoggedMember {
    name: String,
    kind: PrincipalKind,
    role: Option<Role>,
    keeper: Option<PrincipalId>,
    is_removed: bool,
    is_suspended: bool,
}

impl LoggedMember {
    fn new(
        name: String,
        kind: PrincipalKind,
        role: Option<Role>,
        keeper: Option<PrincipalId>,
    ) -> Self {
        Self { name, kind, role, keeper, is_removed: false, is_suspended: false }
    }
}

#[derive(PartialEq)]
struct LoggedGrant {
    level: GrantLevel,
    expires_at: Option<Timestamp>,
    suspended: bool,
}

struct LoggedRevision {
    stamp: Stamp,
    ts: Timestamp,
    proposal: Option<ProposalId>,
    /// Whether it was amended, and what it restored. 0.1.0 did not log these.
    marks: Option<(bool, Option<Version>, Vec<Version>)>,
    digest: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Check {
    Member,
    Credential,
    Rule,
    Grants,
    Revisions,
}

impl Check {
    fn that_needs(fact: EntryKind) -> Option<Self> {
        use EntryKind::*;
        match fact {
            MemberJoined | RoleChanged | BotTransferred | MemberRemoved | MemberSuspended
            | MemberReactivated | GroupChanged | GroupRemoved => Some(Self::Member),
            KeyCreated | KeyRevoked | SessionStarted | SessionEnded => Some(Self::Credential),
            RuleInstalled | RuleChanged => Some(Self::Rule),
            Granted | GrantSuspended | GrantRevoked => Some(Self::Grants),
            ProposalOpened | ArtifactCreated | ArtifactEdited => Some(Self::Revisions),
            _ => None,
        }
    }
}

/// What the log says that the tables hold.
#[derive(Default)]
struct Logged {
    members: HashMap<PrincipalId, LoggedMember>,
    /// The latest edit of each message that has one.
    edits: HashMap<Seq, Seq>,
    /// Each group's members, and its managers.
    groups: HashMap<PrincipalId, [Vec<PrincipalId>; 2]>,
    grants: HashMap<(ResourceId, PrincipalId), LoggedGrant>,
    /// Only what is private is ever granted.
    private: HashSet<ResourceId>,
    /// Each thread's parent, which is none for one that was created as such.
    parents: HashMap<ThreadId, Option<ThreadId>>,
    /// Each rule's version, the digest of its text, and what it holds.
    rules: HashMap<PrincipalId, (i64, String, Vec<Right>)>,
    /// Whose each key and session is, what it is limited to, and whether it has ended.
    credentials: HashMap<CredentialId, (PrincipalId, KeyScope, bool)>,
    revisions: BTreeMap<(ArtifactId, Version), LoggedRevision>,
    proposers: HashMap<ProposalId, Stamp>,
    /// What each erased fact was about, until a redaction says which fact it was. 0.1.0's do not.
    erased: HashMap<Seq, ResourceId>,
    /// The checks that lack a fact. `None` stands for all of a thing's.
    waived: HashSet<(ResourceId, Option<Check>)>,
}

pub(crate) fn verify(tx: &Tx, saved: &[ChainHead]) -> Result<Result<Verified, Fault>> {
    let head = match tx.verify_chain(saved)? {
        Ok(head) => head,
        Err(broken) => {
            return Ok(Err(Fault { seq: Some(broken.seq), message: broken.to_string() }));
        }
    };
    let (mut logged, mut entries) = (Logged::default(), 0);
    for stored in tx.entries(Scan::default()) {
        let stored = stored?;
        entries += 1;
        match stored.about {
            Some(about) if stored.kind() == EntryKind::Erased => {
                logged.erased.insert(stored.seq, about);
            }
            Some(about) => logged.take_in(about, stored.parse()?),
            None if stored.kind() == EntryKind::ChildStarted => {
                if let Some(Fact::ChildStarted { child_thread_id, .. }) =
                    stored.payload()?.as_fact()
                {
                    logged.parents.insert(child_thread_id, stored.thread);
                }
            }
            None => {}
        }
    }
    logged.waived.extend(logged.erased.values().map(|thing| (*thing, None)));
    let mut texts_unchecked = 0;
    let checks = require(tx.index_agrees()?, || "the index of entries".into())
        .and_then(|()| logged.check_members(tx))
        .and_then(|()| logged.check_groups(tx))
        .and_then(|()| logged.check_credentials(tx))
        .and_then(|()| logged.check_rules(tx))
        .and_then(|()| logged.check_threads(tx))
        .and_then(|()| logged.check_edits(tx))
        .and_then(|()| logged.check_grants(tx))
        .and_then(|()| logged.check_revisions(tx, &mut texts_unchecked));
    match checks {
        Err(Error::Store(StoreError::Corrupt(message))) => Ok(Err(Fault { seq: None, message })),
        checks => checks.map(|()| {
            let is_checked = |id: &ResourceId| {
                use ResourceId::{Artifact, Credential, Principal, Proposal, Thread};
                matches!(id, Principal(_) | Credential(_) | Thread(_) | Artifact(_) | Proposal(_))
            };
            let things = logged.waived.iter().map(|(id, _)| *id).filter(is_checked);
            let records_redacted = things.collect::<HashSet<_>>().len();
            Ok(Verified { head, entries, texts_unchecked, records_redacted })
        }),
    }
}

fn require(holds: bool, what: impl FnOnce() -> String) -> Result<()> {
    let differs = || StoreError::Corrupt(format!("{} is not as the log records it", what()));
    Ok(holds.then_some(()).ok_or_else(differs)?)
}

impl Logged {
    fn take_in(&mut self, about: ResourceId, entry: Entry) {
        let Some(fact) = entry.payload.as_fact() else { return };
        let (stamp, ts) = (entry.stamp.clone(), entry.ts);
        let member = match about {
            ResourceId::Principal(id) => self.members.get_mut(&id),
            _ => None,
        };
        match (fact, about, member) {
            (Fact::MemberJoined { name, kind, role, .. }, ResourceId::Principal(id), _) => {
                let keeper =
                    (kind == PrincipalKind::Bot && role.is_some()).then_some(stamp.author_id);
                self.members.insert(id, LoggedMember::new(name, kind, role, keeper));
            }
            (
                Fact::GroupChanged { name, member_ids, manager_ids },
                ResourceId::Principal(id),
                _,
            ) => {
                self.members.insert(id, LoggedMember::new(name, PrincipalKind::Group, None, None));
                self.groups.insert(id, [member_ids, manager_ids]);
            }
            (Fact::GroupRemoved, ResourceId::Principal(id), Some(group)) => {
                group.is_removed = true;
                self.groups.remove(&id);
            }
            (Fact::MessageEdited { .. }, ResourceId::Entry(id), _) => {
                self.edits.insert(id.seq(), entry.seq);
            }
            (Fact::MemberSuspended, _, Some(member)) => member.is_suspended = true,
            (Fact::MemberReactivated, _, Some(member)) => member.is_suspended = false,
            (Fact::SideThreadStarted { child_thread_id, .. }, ..) => {
                self.parents.insert(child_thread_id, entry.thread_id);
            }
            (Fact::RoleChanged { role }, _, Some(member)) => member.role = Some(role),
            (Fact::BotTransferred { keeper_id }, _, Some(member)) => {
                member.keeper = Some(keeper_id)
            }
            (Fact::MemberRemoved { .. }, _, Some(member)) => member.is_removed = true,
            (Fact::KeyCreated { holder_id, scope, .. }, ResourceId::Credential(id), _) => {
                self.credentials.insert(id, (holder_id, scope, false));
            }
            (Fact::SessionStarted, ResourceId::Credential(id), _) => {
                self.credentials.insert(id, (stamp.author_id, KeyScope::default(), false));
            }
            (Fact::KeyRevoked { .. } | Fact::SessionEnded, ResourceId::Credential(id), _) => {
                self.credentials.entry(id).and_modify(|(.., has_ended)| *has_ended = true);
            }
            (
                Fact::RuleInstalled { version, digest, actions, .. },
                ResourceId::Principal(id),
                _,
            ) => {
                self.rules.insert(id, (version, digest, actions));
            }
            (Fact::RuleChanged { actions, .. }, ResourceId::Principal(id), _) => {
                self.rules.entry(id).and_modify(|(.., held)| *held = actions);
            }
            (Fact::ThreadCreated { .. }, ResourceId::Thread(id), _) => {
                self.parents.insert(id, None);
            }
            (Fact::Granted { principal_id, level, expires_at }, ..) => {
                self.private.insert(about);
                let grant = LoggedGrant { level, expires_at, suspended: false };
                self.grants.insert((about, principal_id), grant);
            }
            (Fact::GrantSuspended { principal_id }, ..) => {
                self.grants.entry((about, principal_id)).and_modify(|grant| grant.suspended = true);
            }
            (Fact::GrantRevoked { principal_id }, ..) => {
                self.grants.remove(&(about, principal_id));
            }
            (Fact::ProposalOpened { proposal_id, .. }, ..) => {
                drop(self.proposers.insert(proposal_id, stamp))
            }
            (Fact::ArtifactCreated { artifact_id, proposal_id: proposal, digest, .. }, ..) => {
                let revision = LoggedRevision { stamp, ts, proposal, marks: None, digest };
                self.revisions.insert((artifact_id, 1), revision);
            }
            (
                Fact::ArtifactEdited {
                    artifact_id,
                    version,
                    proposal_id,
                    amended,
                    restored_from,
                    reverts,
                    digest,
                    ..
                },
                ..,
            ) => {
                let marks = digest.is_some().then_some((amended, restored_from, reverts));
                let revision = LoggedRevision { stamp, ts, proposal: proposal_id, marks, digest };
                self.revisions.insert((artifact_id, version), revision);
            }
            (Fact::ArtifactRedacted { digests, .. }, ResourceId::Artifact(id), _) => {
                for (version, digest) in digests {
                    self.revisions.entry((id, version)).and_modify(|one| one.digest = Some(digest));
                }
            }
            (Fact::Redacted { was: Some(was), .. }, ResourceId::Entry(id), _) => {
                match (self.erased.remove(&id.seq()), EntryKind::of(&was)) {
                    (Some(ResourceId::Thread(id)), EntryKind::ThreadCreated) => {
                        self.parents.insert(id, None);
                    }
                    (Some(thing), was) => {
                        self.waived.extend(Check::that_needs(was).map(|check| (thing, Some(check))))
                    }
                    (None, _) => {}
                }
            }
            _ => {}
        }
    }

    fn waives(&self, check: Check, id: impl Into<ResourceId>) -> bool {
        let id = id.into();
        self.waived.contains(&(id, Some(check))) || self.waived.contains(&(id, None))
    }

    fn check_members(&mut self, tx: &Tx) -> Result<()> {
        for row in tx.all(Query::<PrincipalRow>::every())? {
            let PrincipalRow { id, name, kind, role, keeper_id: keeper, .. } = row;
            let (is_removed, is_suspended) = (row.removed_at.is_some(), row.suspended_at.is_some());
            let stored = LoggedMember { name, kind, role, keeper, is_removed, is_suspended };
            let holds = match self.members.remove(&id) {
                Some(logged) => logged == stored,
                None => {
                    (kind, &*stored.name, role)
                        == (PrincipalKind::System, byline_core::name::SYSTEM, None)
                }
            };
            require(holds || self.waives(Check::Member, id), || {
                format!("the name or the role of {} ({id})", stored.name)
            })?;
        }
        self.members.keys().try_for_each(|id| require(false, || format!("the missing member {id}")))
    }

    fn check_groups(&self, tx: &Tx) -> Result<()> {
        let mut stored: HashMap<_, [Vec<_>; 2]> = HashMap::new();
        for place in tx.all(Query::<GroupPlaceRow>::every())? {
            let [members, managers] = stored.entry(place.group_id).or_default();
            members.extend(place.is_member.then_some(place.person_id));
            managers.extend(place.is_manager.then_some(place.person_id));
        }
        stored.keys().chain(self.groups.keys()).try_for_each(|id| {
            let [stored, logged] =
                [&stored, &self.groups].map(|all| all.get(id).cloned().unwrap_or_default());
            require(stored == logged || self.waives(Check::Member, *id), || {
                format!("who is in the group {id}")
            })
        })
    }

    fn check_credentials(&mut self, tx: &Tx) -> Result<()> {
        for row in tx.all(Query::<CredentialRow>::every())? {
            let CredentialRow { id, kind, principal_id, scope, revoked_at, .. } = row;
            let holds = match self.credentials.remove(&id) {
                Some(logged) => logged == (principal_id, scope, revoked_at.is_some()),
                None => matches!(kind, ViaKind::Run | ViaKind::Handover),
            };
            require(holds || self.waives(Check::Credential, id), || {
                format!("the credential {id}")
            })?;
        }
        Ok(())
    }

    fn check_rules(&mut self, tx: &Tx) -> Result<()> {
        for row in tx.all(Query::<RuleRow>::every())? {
            let source = tx
                .first(RuleVersionRow::at(row.id, row.version))?
                .map(|one| one.source)
                .unwrap_or_default();
            let stored = (row.version, rule::digest(&source), rules::held(&row));
            let holds =
                self.rules.remove(&row.id) == Some(stored) || self.waives(Check::Rule, row.id);
            require(holds, || {
                format!("the text or the grant of the rule {} ({})", row.folded_name, row.id)
            })?;
        }
        Ok(())
    }

    /// A thread follows the grants of its first ancestor.
    fn check_threads(&self, tx: &Tx) -> Result<()> {
        let threads = tx.all(Query::<ThreadRow>::every())?;
        let above: HashMap<_, _> = threads.iter().map(|row| (row.id, &row.ancestors[..])).collect();
        for ThreadRow { id, ancestors, .. } in &threads {
            let parent = ancestors.split_last();
            let holds =
                self.parents.get(id).is_none_or(|logged| *logged == ancestors.last().copied())
                    && parent.is_none_or(|(parent, rest)| above.get(parent) == Some(&rest));
            require(holds, || format!("the place of {id} among the threads"))?;
        }
        Ok(())
    }

    /// A message's row must not put other words under its author's name.
    fn check_edits(&self, tx: &Tx) -> Result<()> {
        let rows = tx.picked(Query::every(), |row: MessageRow| Some((row.seq, row.edit_seq?)))?;
        let rows: HashMap<_, _> = rows.into_iter().collect();
        rows.keys().chain(self.edits.keys()).try_for_each(|seq| {
            require(rows.get(seq) == self.edits.get(seq), || {
                format!("the latest edit of entry {seq}")
            })
        })
    }

    fn check_grants(&mut self, tx: &Tx) -> Result<()> {
        let named = |(thing, holder)| move || format!("the grant to {holder} on {thing}");
        for row in tx.all(Query::<GrantRow>::every())? {
            let GrantRow { resource_id, principal_id, level, expires_at, suspended, .. } = row;
            let logged = self.grants.remove(&(resource_id, principal_id));
            let holds = logged == Some(LoggedGrant { level, expires_at, suspended });
            require(
                holds || self.waives(Check::Grants, resource_id),
                named((resource_id, principal_id)),
            )?;
        }
        for key in self.grants.keys() {
            require(self.waives(Check::Grants, key.0), named(*key))?;
        }
        let threads = tx.all(Query::<ThreadRow>::every())?.into_iter();
        let artifacts = tx.all(Query::<ArtifactRow>::every())?.into_iter();
        let things = (threads.map(|row| (row.id.into(), row.root().into(), row.private)))
            .chain(artifacts.map(|row| (row.id.into(), row.id.into(), row.private)));
        for (id, root, is_private) in things {
            let id: ResourceId = id;
            require(is_private || !self.private.contains(&root), || {
                format!("the privacy of {id}")
            })?;
        }
        Ok(())
    }

    fn check_revisions(&mut self, tx: &Tx, unchecked: &mut usize) -> Result<()> {
        for ArtifactRow { id, .. } in tx.all(Query::<ArtifactRow>::every())? {
            let Some(last) = tx.last(RevisionRow::of(id, 0))? else { continue };
            let mut text = String::new();
            let checking = revisions::each_delta(tx, &last, |row, delta| {
                let of = |part: &'static str| {
                    move || format!("{part} of version {} of {id}", row.version)
                };
                // Blame follows the deltas, and a read begins at the last whole text.
                text = rebuild(&text, &[delta]).ok_or_else(revisions::damaged)?;
                require(text == revisions::text(tx, row)?, of("the text"))?;
                let Some(logged) = self.revisions.remove(&(id, row.version)) else {
                    return require(self.waives(Check::Revisions, id), of("the existence"));
                };
                require(self.is_by(row, &logged), of("the authorship"))?;
                let digest = row.salt.map(|salt| revisions::digest(&salt, &text));
                *unchecked += usize::from(digest.is_none());
                require(digest == logged.digest, of("the text"))
            });
            match checking {
                Err(Error::Store(StoreError::Corrupt(why))) if !why.contains(&id.to_string()) => {
                    require(false, || format!("the text of {id}"))?
                }
                checking => checking?,
            }
        }
        let mut missing = self.revisions.keys();
        missing.try_for_each(|(id, version)| {
            require(false, || format!("the missing version {version} of {id}"))
        })
    }

    fn is_by(&self, row: &RevisionRow, logged: &LoggedRevision) -> bool {
        let (writer, accepter) = match logged.proposal {
            Some(id) => (self.proposers.get(&id), Some(logged.stamp.author_id)),
            None => (Some(&logged.stamp), None),
        };
        writer.is_none_or(|stamp| {
            (stamp.author_id, stamp.acting_for) == (row.author_id, row.acting_for)
        }) && (accepter, logged.proposal, logged.ts) == (row.accepted_by, row.proposal_id, row.ts)
            && logged
                .marks
                .as_ref()
                .is_none_or(|marks| *marks == (row.amended, row.restored_from, row.reverts.clone()))
    }
}
