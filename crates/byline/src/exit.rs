//! How a command ends: a message, and a code that a script can act on.

use std::fmt;
use std::io::ErrorKind;
use std::process::ExitCode;

use byline_client::Error as ClientError;
use byline_types::Invalid;
use byline_workspace::Error as OperationError;
use serde_json::json;

use crate::output::printable;

pub const FAILED: u8 = 1;
pub const BAD_INPUT: u8 = 2;
pub const NOT_SIGNED_IN: u8 = 3;
pub const REFUSED: u8 = 4;
pub const NOT_FOUND: u8 = 5;
pub const CONFLICT: u8 = 6;
pub const UNAVAILABLE: u8 = 7;

/// A failure that knows its exit code.
#[derive(Debug)]
pub struct Exit(pub u8, pub String);

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.1)
    }
}

impl std::error::Error for Exit {}

pub fn report(error: &anyhow::Error, json: bool) -> ExitCode {
    // Whoever was reading the output has seen enough, as with `| head`.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::SUCCESS;
    }
    let message = match error.downcast_ref() {
        Some(ClientError::Unreachable { .. }) => {
            format!("{error}: {}; is it running?", error.root_cause())
        }
        _ => format!("{error:#}"),
    };
    match error.downcast_ref() {
        Some(ClientError::Problem(problem)) if json => eprintln!("{}", json!(problem)),
        _ if json => eprintln!("{}", json!({"code": word(code(error)), "detail": message})),
        _ => eprintln!("byline: {}", printable(&message)),
    }
    code(error).into()
}

/// The code of a problem that the command found itself, like the server's for the same fault.
fn word(code: u8) -> &'static str {
    match code {
        BAD_INPUT => "invalid_input",
        NOT_SIGNED_IN => "unauthenticated",
        NOT_FOUND => "not_found",
        CONFLICT => "conflict",
        UNAVAILABLE => "unavailable",
        _ => "failed",
    }
}

fn code(error: &anyhow::Error) -> u8 {
    if let Some(Exit(code, _)) = error.downcast_ref() {
        return *code;
    }
    if let Some(error) = error.downcast_ref::<ClientError>() {
        return match error.status() {
            _ if error.is_passing() => UNAVAILABLE,
            _ if matches!(error, ClientError::Unexpected { .. }) => FAILED,
            Some(400 | 413) | None => BAD_INPUT,
            Some(401) => NOT_SIGNED_IN,
            Some(403) => REFUSED,
            Some(404) => NOT_FOUND,
            Some(409) => CONFLICT,
            Some(_) => FAILED,
        };
    }
    match error.downcast_ref() {
        Some(OperationError::Invalid(_)) => BAD_INPUT,
        Some(OperationError::Conflict { .. }) => CONFLICT,
        _ if error.is::<Invalid>() => BAD_INPUT,
        _ => FAILED,
    }
}
