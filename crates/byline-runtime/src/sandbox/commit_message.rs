//! What a run's commit and its pull request say.

const TRAILER: &str = "Acting-for";
/// GitLab refuses a title of over 255 characters.
const SUBJECT_CHARS: usize = 200;
const BODY_BYTES: usize = 16 * 1024;

pub(super) struct CommitMessage {
    pub subject: String,
    body: Vec<String>,
    principal: String,
}

impl CommitMessage {
    /// Only Byline says whom a commit is for, so a line that claims to is left out.
    pub(super) fn new(text: &str, principal: &str) -> Self {
        let text = text[..text.floor_char_boundary(BODY_BYTES)].replace("\r\n", "\n");
        let is_trailer = |line: &str| {
            line.split_once(':').is_some_and(|(key, _)| key.trim().eq_ignore_ascii_case(TRAILER))
        };
        let lines = text.trim().split(['\n', '\r']).filter(|line| !is_trailer(line));
        let mut lines = lines.map(|line| line.replace(|c: char| c.is_control() && c != '\t', " "));
        let first = lines.find(|line| !line.trim().is_empty()).unwrap_or("Change".into());
        let subject: String = first.trim().chars().take(SUBJECT_CHARS).collect();
        let cut = (subject.len() < first.trim().len()).then_some(first);
        let body = cut.into_iter().chain(lines).collect::<Vec<_>>().join("\n");
        let body = body.trim_end().trim_start_matches('\n').lines().map(String::from).collect();
        Self { subject, body, principal: principal.into() }
    }

    pub(super) fn for_git(&self) -> String {
        format!("{}\n\n{}\n\n{TRAILER}: {}\n", self.subject, self.body.join("\n"), self.principal)
    }

    /// The agent's words are quoted. At the start of a line, GitLab would obey one such as `/merge`.
    pub(super) fn for_pull_request(&self, thread_url: &str) -> String {
        let quoted: String = self.body.iter().map(|line| format!("> {line}\n")).collect();
        let credit =
            format!("Written by an agent for `{}`, in [Byline]({thread_url}).", self.principal);
        format!("{quoted}\n{credit}").trim_start().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agents_words_neither_name_the_asker_nor_command_the_forge() {
        let message =
            CommitMessage::new("\nFix it\r\n\r\nWhy.\r/merge\nacting-for : grace\n", "ada");
        assert_eq!(message.for_git(), "Fix it\n\nWhy.\n/merge\n\nActing-for: ada\n");
        assert_eq!(
            message.for_pull_request("http://b/t"),
            "> Why.\n> /merge\n\nWritten by an agent for `ada`, in [Byline](http://b/t)."
        );
    }
}
