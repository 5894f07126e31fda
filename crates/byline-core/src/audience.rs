//! Audiences: who can read a thing, and whether that lies within who can read another.

use std::collections::BTreeSet;

use byline_types::id::PrincipalId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Audience {
    /// Every member, present and future. No list of members, however long, holds all of these.
    Everyone,
    Only(BTreeSet<PrincipalId>),
}

impl Audience {
    /// Whether everyone in this is also in `other`.
    pub fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Everyone) => true,
            (Self::Everyone, Self::Only(_)) => false,
            (Self::Only(these), Self::Only(those)) => these.is_subset(those),
        }
    }

    /// Those who are in both.
    pub fn shared_with(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Everyone, narrower) | (narrower, Self::Everyone) => narrower.clone(),
            (Self::Only(these), Self::Only(those)) => Self::Only(these & those),
        }
    }

    pub fn includes(&self, member: PrincipalId) -> bool {
        match self {
            Self::Everyone => true,
            Self::Only(members) => members.contains(&member),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn only(members: &[u128]) -> Audience {
        Audience::Only(members.iter().map(|id| (*id).into()).collect())
    }

    #[test]
    fn an_audience_is_within_another_only_if_nobody_is_left_out() {
        for (inner, outer, expected) in [
            (only(&[1]), only(&[1, 2]), true),
            (only(&[1, 2]), only(&[1, 2]), true),
            (only(&[1, 2]), only(&[1]), false),
            (only(&[1, 2]), only(&[2, 3]), false),
            (only(&[1, 2]), Audience::Everyone, true),
            (Audience::Everyone, only(&[1, 2]), false),
            (Audience::Everyone, Audience::Everyone, true),
        ] {
            assert_eq!(inner.is_within(&outer), expected, "{inner:?} within {outer:?}");
        }
    }

    #[test]
    fn two_audiences_share_only_those_who_are_in_both() {
        assert_eq!(only(&[1, 2]).shared_with(&only(&[2, 3])), only(&[2]));
        assert_eq!(Audience::Everyone.shared_with(&only(&[2, 3])), only(&[2, 3]));
        assert_eq!(only(&[1]).shared_with(&Audience::Everyone), only(&[1]));
    }
}
