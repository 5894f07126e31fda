//! What a person types: times, choices, and text that should not be on the command line.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result};
use byline_core::moment;
use byline_types::{Invalid, Timestamp};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::{Span, ZonedDateTime};

/// A span from now, such as `30d`, or a date or time.
pub fn future(text: &str) -> Result<Timestamp, Invalid> {
    moment::parse(text, &ZonedDateTime::now(), |span| span)
}

/// A span back from now, such as `7d`, or a date or time.
pub fn past(text: &str) -> Result<Timestamp, Invalid> {
    moment::parse(text, &ZonedDateTime::now(), Span::negate)
}

/// A text file, or standard input for `-`, as it would be if saved with no byte order mark and
/// plain line ends.
pub fn read_file(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read = match path == Path::new("-") {
        true => io::stdin().read_to_end(&mut bytes),
        false => File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.map_err(|error| Invalid::input(format!("cannot read {}: {error}", path.display())))?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        _ => Err(Invalid::input(format!("{} is not UTF-8 text; save it as UTF-8", path.display()))
            .into()),
    }
}

/// Reads JSON that came from `source`.
pub fn parse_json(text: &str, source: &Path) -> Result<serde_json::Value, Invalid> {
    let named = |invalid: Invalid| {
        Invalid::input(invalid.message.replace("the body", &source.display().to_string()))
    };
    byline_types::json::parse(text.as_bytes()).map_err(named)
}

/// Parses one of an enum's words, and lists them in the help and the completions.
pub fn one_of<T>(all: &'static [T], word: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = Invalid> + Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(word)).try_map(|text| text.parse())
}

pub fn parse_pair(text: &str) -> Result<(String, String), Invalid> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| Invalid::input("write it as NAME=VALUE"))?;
    Ok((name.into(), value.into()))
}

/// Asks without showing what is typed, or else takes a line of standard input.
pub fn read_hidden(what: &str) -> Result<String> {
    if io::stdin().is_terminal() {
        Ok(rpassword::prompt_password(format!("{what}: "))?)
    } else {
        read_line(what)
    }
}

pub fn read_line(what: &str) -> Result<String> {
    if io::stdin().is_terminal() {
        eprint!("{what}: ");
    }
    let missing = || Invalid::input(format!("nothing came on standard input for: {what}"));
    Ok(io::stdin().lines().next().ok_or_else(missing)??)
}

/// The argument or, if it is absent or `-`, all of standard input.
pub fn text_or_stdin(text: Option<String>) -> Result<String> {
    match text {
        Some(text) if text != "-" => Ok(text),
        _ => io::read_to_string(io::stdin()).context("cannot read standard input"),
    }
}

/// Asks a question at the terminal, to which only a yes is a yes.
pub fn agrees(question: &str) -> Result<bool> {
    Ok(matches!(&*read_line(&format!("{question} [y/N]"))?.trim().to_lowercase(), "y" | "yes"))
}
