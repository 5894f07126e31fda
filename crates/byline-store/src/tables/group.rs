use byline_types::id::PrincipalId;

use crate::sql::{Query, query, record};

record! {
    /// A person's place in a group. The group itself is a principal.
    GroupPlaceRow in "group_places" {
        written_by [CreateGroup, ManageGroup, TakeOver; MemberRemoved]
        belongs_to [group_id]
        key { group_id: PrincipalId, person_id: PrincipalId }
        is_member: bool,
        is_manager: bool,
    }
}

impl GroupPlaceRow {
    pub fn in_group(group: PrincipalId) -> Query<Self> {
        query!("group_id = ?", group)
    }

    pub fn of(person: PrincipalId) -> Query<Self> {
        Query::with("person_id", person)
    }
}
