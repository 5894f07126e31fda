//! Groups of people, for mentions, grants and reviewers.

use super::{Nothing, Page, Paging};
use crate::id::PrincipalId;

answer! {
    pub struct Group {
        /// A grant takes it as its `principalId`, and an artifact among its `reviewerIds`.
        pub id: PrincipalId,
        /// No member has the same, so `@name` mentions it.
        pub name: String,
        pub member_ids: Vec<PrincipalId>,
        /// Only they change who is in it. They need not be in it themselves.
        pub manager_ids: Vec<PrincipalId>,
    }
}

request! {
    #[derive(Default)]
    pub struct NewGroup {
        pub name: String,
        #[serde(default)]
        pub member_ids: Vec<PrincipalId>,
    }

    /// It names only what changes, so that it undoes nothing that another manager has just done.
    #[derive(Default)]
    pub struct GroupChange {
        #[serde(default)]
        pub add_member_ids: Vec<PrincipalId>,
        #[serde(default)]
        pub remove_member_ids: Vec<PrincipalId>,
        #[serde(default)]
        pub add_manager_ids: Vec<PrincipalId>,
        #[serde(default)]
        pub remove_manager_ids: Vec<PrincipalId>,
    }
}

routes! {
    /// Makes a group, which the caller manages.
    CREATE_GROUP: Post "/groups", ((), NewGroup) -> 201 Group;
    /// Lists the groups.
    LIST_GROUPS: Get "/groups", ((), Paging) -> 200 Page<Group>;
    /// Shows a group.
    GET_GROUP: Get "/groups/{id}", (PrincipalId, Nothing) -> 200 Group;
    /// Changes a group's members or managers. A new member can read all that the group is granted.
    CHANGE_GROUP: Patch "/groups/{id}", (PrincipalId, GroupChange) -> 200 Group;
    /// Makes an owner one of a group's managers, and says so in each private thread that it opens.
    TAKE_OVER_GROUP: Post "/groups/{id}/takeover", (PrincipalId, Nothing) -> 200 Group;
    /// Removes a group, and ends its grants.
    REMOVE_GROUP: Delete "/groups/{id}", (PrincipalId, Nothing) -> 204 ();
}
