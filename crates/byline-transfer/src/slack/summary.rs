//! What a Slack import did, or would do.

use std::fmt;

use serde::Serialize;

use crate::left_out::LeftOut;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub(super) dry_run: bool,
    pub(super) conversations: usize,
    pub(super) private: usize,
    pub(super) new_threads: usize,
    /// Those that this import adds. The counts that follow are of these.
    pub(super) messages: usize,
    pub(super) replies: usize,
    pub(super) replies_without_root: usize,
    pub(super) edited: usize,
    pub(super) reactions: usize,
    pub(super) cut_short: usize,
    pub(super) files: usize,
    pub(super) already_imported: usize,
    pub(super) left_out: LeftOut,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.dry_run {
            true => "Nothing was written. Without --dry-run, this would import:",
            false => "Imported:",
        })?;
        write!(f, "\n{:>9}  new threads", self.new_threads)?;
        write!(f, "\n{:>9}  new messages", self.messages)?;
        let details = [
            (self.replies, "of them replies, in side threads"),
            (self.replies_without_root, "of them replies to a message that is not there"),
            (self.edited, "of them edited, in their latest words"),
            (self.cut_short, "of them cut short at 1 MiB"),
            (self.reactions, "reactions"),
            (self.files, "files, named but not fetched"),
        ];
        for (count, words) in details.into_iter().filter(|(count, _)| *count > 0) {
            write!(f, "\n{count:>9}  {words}")?;
        }
        write!(f, "\nThe export holds:")?;
        write!(f, "\n{:>9}  conversations", self.conversations)?;
        if self.private > 0 {
            write!(f, "\n{:>9}  of them private, and open only to you", self.private)?;
        }
        if self.already_imported > 0 {
            write!(f, "\n{:>9}  messages that were imported before", self.already_imported)?;
        }
        self.left_out.fmt(f)
    }
}
