//! Tells whether a cached value still holds, from the rows that it was worked out from.
//!
//! The rows that the gate's decisions rest on are spread over parts, by their ids. Writing a row
//! gives its part a new version, and reading one notes its part among a value's [`Grounds`].

use std::sync::Arc;

use byline_types::Timestamp;

use crate::sql::{Connection, Field, Record, Value};
use crate::{Result, WorkspaceKey};

/// Each table that cached values rest on, the column that picks a row's part, and how many parts
/// there are to pick from. A table has one more, for the queries that may read any of its rows.
const GOVERNING: [(&str, &str, usize); 17] = [
    ("threads", "id", 256),
    ("grants", "resource_id", 256),
    ("artifacts", "id", 128),
    ("proposals", "id", 128),
    ("principals", "id", 256),
    ("group_places", "person_id", 64),
    ("credentials", "id", 256),
    ("runs", "id", 64),
    ("bots", "id", 64),
    ("rules", "id", 16),
    ("kinds", "name", 8),
    ("guardrails", "id", 1),
    // Their secrets are masked, and masks are cached as decisions are.
    ("secrets", "id", 1),
    ("models", "id", 1),
    ("destinations", "id", 1),
    ("connectors", "id", 1),
    ("connections", "person_id", 32),
];

pub(crate) type Part = u16;

/// Changed by a redaction. Everything rests on it.
pub(crate) const ERASURES: Part = 0;

fn part_count() -> usize {
    1 + GOVERNING.iter().map(|(_, _, parts)| parts + 1).sum::<usize>()
}

/// One table's parts.
#[derive(Clone, Copy)]
pub(crate) struct TableParts {
    pub column: &'static str,
    any_row: usize,
    count: usize,
}

impl TableParts {
    pub(crate) fn of<R: Record>() -> Option<Self> {
        let mut any_row = 1;
        GOVERNING.iter().find_map(|&(table, column, count)| {
            let found = (table == R::TABLE).then_some(Self { column, any_row, count });
            any_row += count + 1;
            found
        })
    }

    /// The part of the rows that have `id` in the column or, with `None`, that of any row.
    pub(crate) fn part(self, id: Option<&Value<'_>>) -> Part {
        let Some(Value::Text(id)) = id else { return self.any_row as Part };
        // Every process has to come to the same number.
        let mixed = id.bytes().fold(0u32, |all, byte| all.wrapping_mul(33) ^ u32::from(byte));
        (self.any_row + 1 + mixed as usize % self.count) as Part
    }

    pub(crate) fn changed_by<R: Record>(self, record: &R) -> [Part; 2] {
        let id = R::COLUMNS.iter().zip(record.values()).find(|(name, _)| **name == self.column);
        [self.part(None), self.part(id.as_ref().map(|(_, id)| id))]
    }

    pub(crate) fn all(self) -> impl Iterator<Item = Part> {
        (self.any_row..=self.any_row + self.count).map(|part| part as Part)
    }
}

/// Names a state of all that the gate's decisions rest on.
///
/// It is random, not counted, so that a change that was rolled back never shares one with a later
/// change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AccessVersion(pub(crate) i64);

/// For each part, the version that last changed it.
#[derive(Clone, Debug)]
pub struct AccessState {
    version: AccessVersion,
    parts: Vec<i64>,
}

/// The parts that a value was worked out from, and a digest of their versions at the time.
#[derive(Clone, Debug)]
pub struct Grounds {
    pub(crate) parts: Arc<[Part]>,
    digest: i64,
    /// The first expiry that it rests on.
    pub until: Option<Timestamp>,
}

impl AccessState {
    /// A state in which nothing that was worked out under another version holds.
    pub(crate) fn unrelated(version: AccessVersion) -> Self {
        Self { version, parts: vec![version.0; part_count()] }
    }

    pub fn version(&self) -> AccessVersion {
        self.version
    }

    pub fn holds(&self, grounds: &Grounds, now: Timestamp) -> bool {
        self.digest(&grounds.parts) == grounds.digest
            && grounds.until.is_none_or(|until| now < until)
    }

    /// Changes with each redaction.
    pub fn erasures(&self) -> i64 {
        self.parts[usize::from(ERASURES)]
    }

    pub(crate) fn grounds(&self, mut parts: Vec<Part>, until: Option<Timestamp>) -> Grounds {
        parts.push(ERASURES);
        parts.sort_unstable();
        parts.dedup();
        Grounds { digest: self.digest(&parts), parts: parts.into(), until }
    }

    pub(crate) fn change(&mut self, parts: impl IntoIterator<Item = Part>) {
        self.version = AccessVersion(rand::random());
        parts.into_iter().for_each(|part| self.parts[usize::from(part)] = self.version.0);
    }

    fn digest(&self, parts: &[Part]) -> i64 {
        const ODD: i64 = 0x5851_f42d_4c95_7f2d;
        let versions = parts.iter().map(|part| self.parts[usize::from(*part)]);
        versions.fold(0, |all: i64, version| all.wrapping_mul(ODD).wrapping_add(version))
    }

    pub(crate) fn load(
        connection: &mut Connection,
        workspace: WorkspaceKey,
        version: AccessVersion,
    ) -> Result<Self> {
        let sql = "SELECT parts FROM access_parts WHERE workspace = ? AND access_version = ?";
        let row = connection.rows(sql, &[workspace.to_value(), version.0.to_value()])?.pop();
        let bytes: Vec<u8> = row.map(|mut row| row.take()).transpose()?.unwrap_or_default();
        let parts: Vec<_> = bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect();
        Ok(match parts.len() == part_count() {
            true => Self { version, parts },
            false => Self::unrelated(version),
        })
    }

    pub(crate) fn save(&self, connection: &mut Connection, workspace: WorkspaceKey) -> Result<()> {
        let sql = "INSERT INTO access_parts (workspace, access_version, parts) VALUES (?, ?, ?) \
                   ON CONFLICT (workspace) \
                   DO UPDATE SET access_version = excluded.access_version, parts = excluded.parts";
        let bytes: Vec<u8> = self.parts.iter().flat_map(|part| part.to_le_bytes()).collect();
        connection.send(sql, &[workspace.to_value(), self.version.0.to_value(), bytes.to_value()])
    }
}

#[cfg(test)]
mod tests {
    use byline_types::id::ThreadId;

    use super::*;
    use crate::tables::{GuardrailRow, MarkRow, ThreadRow};

    #[test]
    fn a_change_voids_only_what_rests_on_its_part() {
        let threads = TableParts::of::<ThreadRow>().unwrap();
        let part = |id: u128| threads.part(Some(&ThreadId::from(id).to_value()));
        let guardrails = TableParts::of::<GuardrailRow>().unwrap().part(None);
        let mut state = AccessState::unrelated(AccessVersion(0));
        let [one, other, any] =
            [vec![part(1), guardrails], vec![part(2)], vec![threads.part(None)]]
                .map(|parts| state.grounds(parts, None));
        let holding = |state: &AccessState| {
            [&one, &other, &any].map(|each| state.holds(each, Timestamp::EPOCH))
        };

        state.change([part(2), threads.part(None)]);
        assert_eq!(holding(&state), [true, false, false]);
        state.change([ERASURES]);
        assert_eq!(holding(&state), [false; 3]);
        assert!(TableParts::of::<MarkRow>().is_none());
    }
}
