use std::fmt;

use crate::id::Seq;

/// A place in a stream: just after the entry with this `seq`. Padded, so that it sorts as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Offset(pub Seq);

impl Offset {
    pub const DIGITS: usize = 16;
}

impl fmt::Display for Offset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0digits$}", self.0, digits = Self::DIGITS)
    }
}
