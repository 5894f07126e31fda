//! What a command leaves out, and why.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

const MOST_NAMED: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    JoinOrLeave,
    EditRecord,
    Deleted,
    Duplicate,
    Empty,
    NotAMessage,
    Redacted,
    UnlistedFolder,
    OtherFile,
    Link,
    NotMarkdown,
    NameTaken,
    Archived,
    Conflict,
    Unreadable,
}

impl Reason {
    fn words(self) -> &'static str {
        match self {
            Self::JoinOrLeave => "notices that someone joined or left",
            Self::EditRecord => "records of edits and deletions, whose outcome is what is imported",
            Self::Deleted => "messages that were deleted in Slack",
            Self::Duplicate => "second copies of a message",
            Self::Empty => "messages with nothing in them",
            Self::NotAMessage => "records with no valid ts",
            Self::Redacted => "messages whose place holds a redacted entry",
            Self::UnlistedFolder => "folders with the name of no listed channel or conversation",
            Self::OtherFile => "files that are not days of a conversation",
            Self::Link => "symbolic links and special files",
            Self::NotMarkdown => "files that are not Markdown",
            Self::NameTaken => "files named like a document that you did not import",
            Self::Archived => "files whose document is archived",
            Self::Conflict => "files that clash with edits made in Byline",
            Self::Unreadable => "things that this key may not read",
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct LeftOut(BTreeMap<Reason, Tally>);

#[derive(Debug, Default, Serialize)]
struct Tally {
    count: usize,
    /// The first few, where it helps to know which.
    named: Vec<String>,
}

impl LeftOut {
    pub fn count(&mut self, reason: Reason) {
        self.0.entry(reason).or_default().count += 1;
    }

    pub fn name(&mut self, reason: Reason, what: impl fmt::Display) {
        let tally = self.0.entry(reason).or_default();
        tally.count += 1;
        if tally.named.len() < MOST_NAMED {
            tally.named.push(what.to_string().replace(char::is_control, "\u{fffd}"));
        }
    }
}

/// Lines to follow a summary's last one.
impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.is_empty() {
            write!(f, "\nLeft out:")?;
        }
        for (reason, Tally { count, named }) in &self.0 {
            write!(f, "\n{count:>9}  {}", reason.words())?;
            for name in named {
                write!(f, "\n{:13}{name}", "")?;
            }
            if (1..*count).contains(&named.len()) {
                write!(f, "\n{:13}and {} more", "", count - named.len())?;
            }
        }
        Ok(())
    }
}
