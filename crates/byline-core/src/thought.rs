//! Takes off the thought that some models write in tags before their answer.

const TAGS: [(&str, &str); 3] =
    [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("<thought>", "</thought>")];

/// A chat template may open the tag in the prompt, and then only this is in the answer.
const LONE_CLOSING: &str = "</think>";

#[derive(Clone, Copy, Default)]
enum State {
    /// What has come so far could be the start of a tag.
    #[default]
    Undecided,
    /// Waiting for this closing tag.
    Thinking(&'static str),
    Answering,
}

/// Drops a leading thought from text that arrives in pieces.
#[derive(Default)]
pub struct ThoughtFilter {
    state: State,
    held: String,
}

impl ThoughtFilter {
    /// Takes a piece, and returns what is now known to be the answer.
    pub fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        loop {
            match self.state {
                State::Answering => return std::mem::take(&mut self.held),
                State::Thinking(closing) => {
                    let Some((_, rest)) = self.held.split_once(closing) else {
                        let kept = self.held.len().saturating_sub(closing.len());
                        self.held.drain(..self.held.floor_char_boundary(kept));
                        return String::new();
                    };
                    (self.held, self.state) = (rest.into(), State::Undecided);
                }
                State::Undecided => {
                    self.held = self.held.trim_start().into();
                    self.state = match TAGS.iter().find(|(tag, _)| self.held.starts_with(tag)) {
                        Some((_, closing)) => State::Thinking(closing),
                        None if TAGS.iter().any(|(tag, _)| tag.starts_with(&self.held)) => {
                            return String::new();
                        }
                        None => State::Answering,
                    };
                }
            }
        }
    }
}

/// A whole answer without its thought. One that ends inside its thought has no words.
pub fn without_thought(text: &str) -> &str {
    let text = text.trim_start();
    if TAGS.iter().any(|(tag, _)| text.starts_with(tag)) {
        return &text[text.len() - ThoughtFilter::default().push(text).len()..];
    }
    // An answer that speaks of the tag has it in code, in quotes or after a space.
    let is_a_thought = |before: &str| {
        !before.contains("<think>")
            && before.matches('`').count().is_multiple_of(2)
            && !before.ends_with([' ', '"', '\'', '('])
    };
    text.split_once(LONE_CLOSING)
        .filter(|(before, _)| is_a_thought(before))
        .map_or(text, |(_, after)| after.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_thought_goes_however_the_text_is_cut() {
        for (text, answer) in [
            ("<think>Ask @deployer? No.</think>All is well.", "All is well."),
            ("\n<think>\n\n</think>\n\nYES", "YES"),
            ("<thought>é</thought><thinking>b</thinking> Both.", "Both."),
            ("<think>It never ends", ""),
            ("<think>a</think>Use </think> to close.", "Use </think> to close."),
            ("Write <think>this</think> first.", "Write <think>this</think> first."),
            ("<thin> is no tag", "<thin> is no tag"),
        ] {
            assert_eq!(without_thought(text), answer);
            for (at, _) in text.char_indices() {
                let mut filter = ThoughtFilter::default();
                assert_eq!(filter.push(&text[..at]) + &filter.push(&text[at..]), answer);
            }
        }
    }

    #[test]
    fn a_closing_tag_alone_ends_a_thought_that_the_template_opened() {
        for text in ["Ask @deployer? No.\n</think>\n\nYES", "No.</think>YES", "</think>\nYES"] {
            assert_eq!(without_thought(text), "YES");
        }
        for text in ["So:\n```\n</think>\n```", "End with `</think>`.", "End with </think>."] {
            assert_eq!(without_thought(text), text);
        }
    }
}
