//! Joins a script or a stylesheet with all that it imports. One file is one request, and packs a
//! third smaller than its parts do.
//!
//! It reads only the forms that the pages' formatter and linter let through.

use std::collections::HashMap;

/// Gives a file's text, by its path among the pages' files.
pub(super) type Source<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) fn stylesheet(name: &str, source: Source) -> Option<String> {
    let mut joined = String::new();
    for line in code_lines(&source(name)?) {
        match line.starts_with("@import ") {
            true => joined += &stylesheet(&imported(name, line)?, source)?,
            false => joined.extend([line.trim_start(), "\n"]),
        }
    }
    Some(joined)
}

/// Each module becomes a function that gives its exports, called after those that it imports.
pub(super) fn script(name: &str, source: Source) -> Option<String> {
    let mut bundle = Bundle { source, numbers: HashMap::new(), text: String::new() };
    let exports = bundle.add(name)?;
    let last = if exports.is_empty() { "" } else { &format!("export const {{{exports}}} = $0;\n") };
    Some(bundle.text + last)
}

struct Bundle<'a> {
    source: Source<'a>,
    numbers: HashMap<String, usize>,
    text: String,
}

impl Bundle<'_> {
    /// Gives the names that the module exports.
    fn add(&mut self, name: &str) -> Option<String> {
        let (number, code) = (self.numbers.len(), (self.source)(name)?);
        self.numbers.insert(name.into(), number);
        let (mut lines, mut body, mut exports) = (code_lines(&code), String::new(), Vec::new());
        while let Some(line) = lines.next() {
            if let Some(start) = line.strip_prefix("import ") {
                let mut import = start.to_owned();
                while !import.ends_with(';') {
                    import += lines.next()?;
                }
                let (names, path) = (import.split_once(" from ")?.0, imported(name, &import)?);
                if !self.numbers.contains_key(&path) {
                    self.add(&path)?;
                }
                let names = names.trim_start_matches("* as ").replace(" as ", ": ");
                body += &format!("const {names} = ${};\n", self.numbers[&path]);
            } else if let Some(declaration) = line.strip_prefix("export ") {
                let mut words = declaration.trim_start_matches("async ").split([' ', '(']);
                exports.push(words.nth(1)?);
                body.extend([declaration, "\n"]);
            } else {
                body.extend([line, "\n"]);
            }
        }
        let exports = exports.join(", ");
        self.text += &format!("// {name}\nconst ${number} = (() => {{\n{body}");
        self.text += &format!("return {{{exports}}};\n}})();\n");
        Some(exports)
    }
}

/// The path of the file that a line of `importer` names in quotes.
fn imported(importer: &str, line: &str) -> Option<String> {
    let base = url::Url::parse("file:///").ok()?.join(importer).ok()?;
    Some(base.join(line.split('"').nth(1)?).ok()?.path()[1..].into())
}

/// Leaves out the lines that are only a comment. A browser test checks that nothing else is lost.
fn code_lines(code: &str) -> impl Iterator<Item = &str> {
    let mut in_block = false;
    code.lines().filter(move |line| {
        let text = line.trim();
        let is_block = in_block || text.starts_with("/*");
        let rest = text.split_once("*/").map(|(_, rest)| rest);
        in_block = is_block && rest.is_none();
        !if is_block { rest.is_none_or(str::is_empty) } else { text.starts_with("//") }
    })
}
