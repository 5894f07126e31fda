//! Slack's markup, as Markdown.
//!
//! The text is read once. Each look ahead stops at the next mark of its own sort, so no stretch is
//! searched twice for one thing, and the work is linear whatever the text.

use std::borrow::Cow;

use byline_core::emoji;

use super::names::Names;

const FENCE: &str = "```";
const MARKS: [char; 7] = ['`', '<', ':', '#', '*', '~', '\n'];

pub fn to_markdown(text: &str, names: &Names) -> String {
    let mut reader = Reader::new(text, names);
    reader.read();
    reader.pieces.concat()
}

/// Writes plain text as Slack's markup does.
pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn unescape(text: &str) -> Cow<'_, str> {
    match text.contains('&') {
        true => text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").into(),
        false => text.into(),
    }
}

struct Reader<'a> {
    text: &'a str,
    at: usize,
    names: &'a Names,
    pieces: Vec<Cow<'a, str>>,
    /// The pieces that hold a `*` and a `~` that this line has yet to close.
    open: [Option<usize>; 2],
    /// How many bytes have been searched, which is the measure of the work done.
    searched: usize,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, names: &'a Names) -> Self {
        Self { text, at: 0, names, pieces: Vec::new(), open: [None; 2], searched: 0 }
    }

    fn read(&mut self) {
        while self.at < self.text.len() {
            let (plain, _) = self.ahead(0, |rest| rest.find(MARKS));
            if !plain.is_empty() {
                self.emit(unescape(plain), plain.len());
            }
            let rest = &self.text[self.at..];
            let converted = match rest.bytes().next() {
                None => return,
                Some(b'`') if rest.starts_with(FENCE) => self.code_block(),
                Some(b'`') => self.code_span(),
                Some(b'<') => self.reference(),
                Some(b':') => self.emoji(),
                Some(b'#') => self.hash(),
                Some(b'*') => self.emphasis(0, "**"),
                Some(b'~') => self.emphasis(1, "~~"),
                Some(_) => {
                    self.open = [None; 2];
                    None
                }
            };
            if converted.is_none() {
                self.emit(&rest[..1], 1);
            }
        }
    }

    /// Skips a mark, and splits what follows where `find` says, or else at its end.
    fn ahead(&mut self, skip: usize, find: impl Fn(&str) -> Option<usize>) -> (&'a str, &'a str) {
        let rest = &self.text[self.at + skip..];
        let length = find(rest).unwrap_or(rest.len());
        self.searched += length + 1;
        rest.split_at(length)
    }

    fn emit(&mut self, piece: impl Into<Cow<'a, str>>, consumed: usize) {
        self.pieces.push(piece.into());
        self.at += consumed;
    }

    fn before(&self) -> Option<char> {
        self.text[..self.at].chars().next_back()
    }

    /// Markdown's fences need lines of their own, and Slack's do not.
    fn code_block(&mut self) -> Option<()> {
        let (code, rest) = self.ahead(FENCE.len(), |rest| rest.find(FENCE));
        let after = rest.strip_prefix(FENCE)?.chars().next();
        let gap = |next_to: Option<char>| if next_to.is_none_or(|c| c == '\n') { "" } else { "\n" };
        let (lead, trail) = (gap(self.before()), gap(after));
        let lines = self.literal(code.trim_matches('\n'));
        self.emit(format!("{lead}{FENCE}\n{lines}\n{FENCE}{trail}"), code.len() + 2 * FENCE.len());
        self.open = [None; 2];
        Some(())
    }

    fn code_span(&mut self) -> Option<()> {
        let (code, rest) = self.ahead(1, |rest| rest.find(['`', '\n']));
        rest.strip_prefix('`')?;
        self.emit(format!("`{}`", self.literal(code)), code.len() + 2);
        Some(())
    }

    /// Code as it was typed. Slack makes links of addresses even there.
    fn literal(&self, code: &str) -> String {
        let mut parts = code.split('<');
        let mut typed = unescape(parts.next().unwrap_or_default()).into_owned();
        for part in parts {
            match part.split_once('>') {
                Some((inner, rest)) => {
                    let Reference { target, label } = Reference::of(inner);
                    typed += &self.mention(&target, label.as_deref()).or(label).unwrap_or(target);
                    typed += &unescape(rest);
                }
                None => typed.extend(["<", &unescape(part)]),
            }
        }
        typed
    }

    /// A mention or a link, in angle brackets.
    fn reference(&mut self) -> Option<()> {
        let (inner, rest) = self.ahead(1, |rest| rest.find(['<', '>', '\n']));
        rest.strip_prefix('>')?;
        let Reference { target, label } = Reference::of(inner);
        let shown = self.mention(&target, label.as_deref()).or_else(|| link(&target, label))?;
        self.emit(shown, inner.len() + 2);
        Some(())
    }

    fn mention(&self, target: &str, label: Option<&str>) -> Option<String> {
        let (sigil, id) = target.split_at_checked(1)?;
        match sigil {
            "@" | "#" => {
                let name = self.names.get(id).or(label).unwrap_or(id);
                Some(format!("{sigil}{}", name.trim_start_matches(sigil)))
            }
            "!" if id.starts_with("date^") => Some(label.unwrap_or(id).into()),
            "!" => {
                let group = label.unwrap_or(id.trim_start_matches("subteam^"));
                Some(format!("@{}", group.trim_start_matches('@')))
            }
            _ => None,
        }
    }

    fn emoji(&mut self) -> Option<()> {
        let before = self.pieces.last().and_then(|piece| piece.chars().next_back());
        let (emoji, length) = emoji::at_start(before, &self.text[self.at..])?;
        self.emit(emoji, length);
        Some(())
    }

    /// Slack has no headings. A message is not taken for one when a small letter follows.
    fn hash(&mut self) -> Option<()> {
        let rest = &self.text[self.at + 1..];
        let is_count =
            rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
        let is_heading = rest.starts_with([' ', '#']) && self.before().is_none_or(|c| c == '\n');
        (is_heading && !is_count).then(|| self.emit("\\#", 1))
    }

    /// Doubles a pair of marks that hug some words on one line.
    fn emphasis(&mut self, sort: usize, doubled: &'static str) -> Option<()> {
        let (before, after) = (self.before(), self.text[self.at + 1..].chars().next());
        let is_inside = |c: char| !c.is_whitespace() && !doubled.contains(c);
        let is_outside = |c: char| !c.is_alphanumeric() && !doubled.contains(c);
        if before.is_some_and(is_inside)
            && after.is_none_or(is_outside)
            && let Some(opening) = self.open[sort].take()
        {
            self.pieces[opening] = doubled.into();
            self.emit(doubled, 1);
            return Some(());
        }
        if before.is_none_or(is_outside) && after.is_some_and(is_inside) {
            self.open[sort] = Some(self.pieces.len());
        }
        None
    }
}

struct Reference {
    target: String,
    label: Option<String>,
}

impl Reference {
    fn of(inner: &str) -> Self {
        let (target, label) = inner.split_once('|').unwrap_or((inner, ""));
        let label = (!label.is_empty()).then(|| unescape(label).into_owned());
        Self { target: unescape(target).into_owned(), label }
    }
}

fn link(target: &str, label: Option<String>) -> Option<String> {
    let (_, address) = target.split_once(':')?;
    Some(match label {
        None => target.into(),
        // Slack made this link from what was typed.
        Some(label) if label == target || label == address.trim_start_matches('/') => label,
        Some(label) => {
            let label = label.replace('[', "\\[").replace(']', "\\]");
            let target = target.replace('(', "%28").replace(')', "%29").replace(' ', "%20");
            format!("[{label}]({target})")
        }
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn names() -> Names {
        let mut names = Names::default();
        names.insert("U1", "Ada L");
        names.insert("C1", "général");
        names
    }

    #[test]
    fn markup_becomes_markdown() {
        let cases = [
            ("*bold* _it_ ~gone~", "**bold** _it_ ~~gone~~"),
            ("*_both_*, (~*x*~)", "**_both_**, (~~**x**~~)"),
            ("2*3*4, a * b * c, **md**, ~/a ~/b", "2*3*4, a * b * c, **md**, ~/a ~/b"),
            ("*one\ntwo*", "*one\ntwo*"),
            ("*a `b*` c*", "**a `b*` c**"),
            ("&gt; a &amp;amp; &lt;@U1&gt;", "> a &amp; <@U1>"),
            ("<@U1> <@U1|old> <@U2|bo> <@U3>", "@Ada L @Ada L @bo @U3"),
            ("<#C1|> <#C2|ops> <#C3>", "#général #ops #C3"),
            ("<!here|here> <!channel> <!subteam^S1|@ops>", "@here @channel @ops"),
            ("<!date^1700000000^{date}|14 Nov>", "14 Nov"),
            ("<https://a.test/?a=1&amp;b=*c*>", "https://a.test/?a=1&b=*c*"),
            ("<https://a.test/(1)|the [docs]>", "[the \\[docs\\]](https://a.test/%281%29)"),
            ("<http://a.test|a.test> <mailto:a@b.test|a@b.test>", "a.test a@b.test"),
            ("a < b > c <é> <>", "a < b > c <é> <>"),
            ("`*a* :tada: &lt;b&gt;`", "`*a* :tada: <b>`"),
            ("run ```curl <http://a.test|a.test>``` now", "run \n```\ncurl a.test\n```\n now"),
            ("```\n*a*\n```\nb", "```\n*a*\n```\nb"),
            ("``` open *a*", "``` open **a**"),
            (":tada: :+1::skin-tone-3: :our_own:", "🎉 👍🏼 :our_own:"),
            ("10:100:1", "10:100:1"),
            (":face_palm: :flag-de:", "🤦 🇩🇪"),
            ("# of seats\n# Plan #1\n## x", "# of seats\n\\# Plan #1\n\\## x"),
        ];
        for (markup, markdown) in cases {
            assert_eq!(to_markdown(markup, &names()), markdown, "{markup:?}");
        }
    }

    fn fragment() -> impl Strategy<Value = String> {
        let marks = "(```|&lt;|&amp;|<@U1>|<!date\\^|:tada:|http:|[`<>|@#!:*~_&\n a1é🎉])";
        prop_oneof![9 => marks, 1 => any::<char>().prop_map(String::from)]
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 400,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        /// Repeating a few marks is what makes a careless reader quadratic.
        #[test]
        fn any_text_is_converted_with_linear_work(
            fragments in prop::collection::vec(fragment(), 1..10),
            times in 1..300_usize,
        ) {
            let (text, names) = (fragments.concat().repeat(times), names());
            let mut reader = Reader::new(&text, &names);
            reader.read();
            prop_assert!(reader.searched <= 6 * text.len());
            prop_assert!(reader.pieces.concat().len() <= 4 * text.len());
        }

        #[test]
        fn escaped_text_without_marks_comes_back_unchanged(text in "(&lt;|[<>&@|a \n]){0,30}") {
            prop_assert_eq!(to_markdown(&escape(&text), &names()), text);
        }
    }
}
