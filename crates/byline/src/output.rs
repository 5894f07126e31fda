//! Printing, for people or for programs. Results go to standard output, and remarks to standard error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::path::Path;

use anyhow::Result;
use byline_client::api::Mistake;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

/// Other people's text, with nothing left in it that moves the cursor or turns the line around.
pub fn printable(text: &str) -> String {
    let is_unprintable =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace("\r\n", "\n").replace(|c| is_unprintable(c) && c != '\n' && c != '\t', "\u{fffd}")
}

/// One line for each, as compilers write them and editors read them.
pub fn format_mistakes(file: &Path, mistakes: &[Mistake]) -> String {
    let line = |mistake: &Mistake| match mistake.line.zip(mistake.column) {
        Some((line, column)) => format!("{}:{line}:{column}: {}", file.display(), mistake.message),
        None => format!("{}: {mistake}", file.display()),
    };
    mistakes.iter().map(line).collect::<Vec<_>>().join("\n")
}

impl Output {
    pub fn line(self, text: impl Display) -> Result<()> {
        Ok(writeln!(std::io::stdout(), "{text}")?)
    }

    /// A remark for a person, which a script that captures the result does not get.
    pub fn note(self, text: impl Display) {
        if !self.json {
            eprintln!("{}", printable(&text.to_string()));
        }
    }

    pub fn show(self, value: &impl Serialize, plain: impl Display) -> Result<()> {
        if self.json { self.line(json!(value)) } else { self.line(printable(&plain.to_string())) }
    }

    /// Prints a document or a diff: exactly if it is going to a file or a pipe, and made safe for a terminal.
    pub fn document(self, value: &impl Serialize, text: &str) -> Result<()> {
        let mut stdout = std::io::stdout();
        match (self.json, stdout.is_terminal()) {
            (true, _) => self.line(json!(value)),
            (false, true) => self.line(printable(text.trim_end())),
            (false, false) => Ok(stdout.write_all(text.as_bytes())?),
        }
    }

    /// For a command that has no result but its success.
    pub fn done(self, text: impl Display) -> Result<()> {
        self.show(&json!({}), text)
    }

    /// Prints these fields of each item, leaving out any column that is empty throughout.
    pub fn table(self, items: &[impl Serialize], fields: &[&str], if_empty: &str) -> Result<()> {
        if self.json {
            return self.line(json!({"items": items}));
        }
        if items.is_empty() {
            self.note(if_empty);
            return Ok(());
        }
        let items: Vec<Value> = items.iter().map(|item| json!(item)).collect();
        let mut lines = vec![String::new(); items.len() + 1];
        for field in fields {
            let cells: Vec<_> = items.iter().map(|item| cell(item, field)).collect();
            let Some(widest @ 1..) = cells.iter().map(|cell| cell.chars().count()).max() else {
                continue;
            };
            let heading = heading(field);
            let width = widest.max(heading.len()) + 2;
            for (line, cell) in lines.iter_mut().zip([heading].into_iter().chain(cells)) {
                line.push_str(&format!("{cell:width$}"));
            }
        }
        lines.iter().try_for_each(|line| self.line(line.trim_end()))
    }
}

/// A field may be a path, such as `scope.readOnly`.
fn cell(item: &Value, field: &str) -> String {
    fn plain(value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::Bool(flag) => if *flag { "yes" } else { "no" }.into(),
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
            other => other.to_string(),
        }
    }
    let text = printable(&plain(field.split('.').fold(item, |value, part| &value[part])));
    text.replace(['\n', '\t'], " ").chars().take(200).collect()
}

/// `scope.readOnly` is headed `READ ONLY`.
fn heading(field: &str) -> String {
    let name = field.rsplit('.').next().unwrap_or(field).chars();
    name.flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c.to_ascii_uppercase()]))
        .collect()
}
