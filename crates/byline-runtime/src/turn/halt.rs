//! How a turn's work ends without an answer.

use byline_workspace::Error;
use byline_workspace::agents::models::Endpoint;

use crate::model::Fault;

pub(super) enum Halt {
    Skipped(String),
    Failed(String),
    /// A call to a model failed. Another prompt may yet work.
    Refused(Box<Refusal>),
    /// It was stopped, or another node has it.
    Cancelled,
    /// One of its calls waits for a person.
    Waiting,
    /// The database failed. The turn resumes when its lease runs out.
    Interrupted(Error),
}

pub(super) struct Refusal {
    pub model: Endpoint,
    pub fault: Fault,
    /// About how large the prompt was.
    pub tokens: u32,
    /// What the thread is told, if nothing helps.
    pub reason: String,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Store(_) => Self::Interrupted(error),
            Error::Hidden(_) => Self::Failed("whoever asked may no longer read this thread".into()),
            error => Self::Failed(error.to_string()),
        }
    }
}
