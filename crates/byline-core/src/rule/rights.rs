//! What an allowlist comes to: the actions of a rule's grant, and the same in plain words.

use byline_types::api::Right;

use super::{Allow, Definition, ThreadScope, Threads};

impl Allow {
    /// The grant that installing the rule writes.
    pub fn rights(&self) -> Vec<Right> {
        let holds = |right: &Right| match right {
            Right::CreateArtifact | Right::EditArtifact => !self.direct.is_empty(),
            Right::CreateThread => self.create_threads,
            Right::Record => self.turns,
            Right::StartRun => !self.environments.is_empty(),
            Right::SendHttp => !self.destinations.is_empty(),
            Right::UseConnector => !self.connectors.is_empty(),
            _ => true,
        };
        Right::ALL.iter().copied().filter(holds).collect()
    }
}

impl Threads {
    /// Whether a thread that the rule did not create is one of these. `ids` has its ancestors' too.
    pub fn include(&self, ids: &[String], set_it_off: bool) -> bool {
        match self {
            Self::Word(ThreadScope::Any) => true,
            Self::Word(ThreadScope::Chain) => set_it_off,
            Self::Listed(threads) => threads.iter().any(|one| ids.contains(one)),
        }
    }
}

impl Definition {
    /// Each sentence finishes "This rule may…".
    pub fn may(&self) -> Vec<String> {
        let Allow {
            direct,
            create_threads,
            turns,
            environments,
            destinations,
            connectors,
            threads,
        } = &self.allow;
        let quoted = |names: &[String]| {
            names.iter().map(|one| format!("{one:?}")).collect::<Vec<_>>().join(", ")
        };
        let listed = |names: &[String], what: &str| {
            (!names.is_empty()).then(|| format!("{what} {}", quoted(names)))
        };
        let places = match threads {
            Threads::Word(ThreadScope::Any) => "any thread that it can read".into(),
            Threads::Word(ThreadScope::Chain) => "the threads that set it off".into(),
            Threads::Listed(threads) if threads.is_empty() => "no existing thread".into(),
            Threads::Listed(threads) => format!("the threads {}", quoted(threads)),
        };
        let sentences = [
            Some("read every thread and artifact that is not private".into()),
            Some(format!("post in {places}")),
            Some("propose changes to artifacts, for a person to accept".into()),
            listed(direct, "create and edit artifacts with no review, of the kinds"),
            create_threads.then(|| "create threads, and post in those".into()),
            turns.then(|| "have hosted bots act for it, which spends tokens".into()),
            listed(environments, "run code in the environments"),
            listed(destinations, "send what it reads to the destinations"),
            listed(connectors, "send what it reads to the tools of the connectors"),
        ];
        sentences.into_iter().flatten().collect()
    }
}
