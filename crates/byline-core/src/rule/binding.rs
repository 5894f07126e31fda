//! The names that a rule writes out, and the ids that they stand for.

use std::collections::BTreeMap;

use byline_types::api::NameKind;
use byline_types::id::ResourceId;
use serde::{Deserialize, Serialize};

use super::{Allow, Definition, StepAction, Threads, template};
use crate::name;

/// A name, at its place in a rule.
#[derive(Clone, Debug)]
pub struct Named {
    pub kind: NameKind,
    pub name: String,
    pub path: String,
    /// An earlier step makes a thing of this name.
    pub is_made: bool,
}

/// A name with no id is one that several things had when the rule was installed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bindings(BTreeMap<NameKind, BTreeMap<String, Option<ResourceId>>>);

/// What two spellings of one name have in common.
pub fn spelling(kind: NameKind, name: &str) -> String {
    match kind {
        NameKind::Group => name::fold(name.trim().trim_start_matches('@')),
        _ => name.trim().to_lowercase(),
    }
}

impl Bindings {
    fn entry(&self, kind: NameKind, name: &str) -> Option<Option<ResourceId>> {
        self.0.get(&kind)?.get(&spelling(kind, name)).copied()
    }

    pub fn get(&self, kind: NameKind, name: &str) -> Option<ResourceId> {
        self.entry(kind, name).flatten()
    }

    /// Whether only an admin can change what it stands for.
    pub fn is_settled(&self, kind: NameKind, name: &str) -> bool {
        self.entry(kind, name).is_some()
    }

    /// Whether a name that was bound in `before` stands for something else here.
    pub fn has_moved(&self, before: &Self) -> bool {
        before.0.iter().any(|(kind, names)| {
            names.iter().any(|(name, id)| id.is_some() && self.get(*kind, name) != *id)
        })
    }

    pub fn set(&mut self, kind: NameKind, name: &str, id: Option<ResourceId>) {
        self.0.entry(kind).or_default().insert(spelling(kind, name), id);
    }

    /// Without those that only other versions of the rule write out.
    pub fn of(&self, names: &[Named]) -> Self {
        let mut own = Self::default();
        names
            .iter()
            .for_each(|Named { kind, name, .. }| own.set(*kind, name, self.get(*kind, name)));
        own
    }
}

impl Allow {
    /// The same, with ids for the titles that are bound. The gate goes by ids alone.
    pub fn bound_by(mut self, bindings: &Bindings) -> Self {
        if let Threads::Listed(threads) = &mut self.threads {
            for thread in threads {
                if let Some(id) = bindings.get(NameKind::Thread, thread) {
                    *thread = id.to_string();
                }
            }
        }
        self
    }
}

impl StepAction {
    /// The name that this gives to what it makes, as it is written.
    pub fn makes(&self) -> Option<(NameKind, &str)> {
        match self {
            Self::CreateThread { title, .. } => Some((NameKind::Thread, title)),
            Self::Create { name, .. } => Some((NameKind::Artifact, name)),
            _ => None,
        }
    }
}

impl Named {
    pub fn is_in_the_allowlist(&self) -> bool {
        self.path.starts_with("allow.")
    }
}

impl Definition {
    /// An approver is listed as a group, which it may be.
    pub(super) fn names(&self) -> Vec<Named> {
        let (mut names, mut made) = (Vec::new(), Vec::new());
        for (index, step) in self.steps.iter().enumerate() {
            let mut add = |kind, name: &String, field: &str| {
                let is_made = made.contains(&(kind, spelling(kind, name)));
                let named = Named {
                    kind,
                    name: name.clone(),
                    path: format!("steps.{index}.{field}"),
                    is_made,
                };
                names.extend(template::is_literal(name).then_some(named));
            };
            if let Some(thread) = step.thread.as_ref().filter(|_| step.action.takes_a_thread()) {
                add(NameKind::Thread, thread, "thread");
            }
            match &step.action {
                StepAction::Edit { artifact, .. } | StepAction::Read { artifact } => {
                    add(NameKind::Artifact, artifact, "artifact")
                }
                StepAction::Approval(approval) => {
                    for (place, name) in approval.approvers.iter().enumerate() {
                        add(NameKind::Group, name, &format!("approvers.{place}"));
                    }
                }
                _ => {}
            }
            made.extend(step.action.makes().map(|(kind, name)| (kind, spelling(kind, name))));
        }
        if let Threads::Listed(threads) = &self.allow.threads {
            let kind = NameKind::Thread;
            names.extend(threads.iter().enumerate().map(|(place, name)| Named {
                kind,
                name: name.clone(),
                path: format!("allow.threads.{place}"),
                is_made: made.contains(&(kind, spelling(kind, name))),
            }));
        }
        names
    }
}
