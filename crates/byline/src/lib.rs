//! The `byline` binary: the server, the operator's tools and the user's commands.
//!
//! This library is internal, and exists so that tests can start a server in their own process.

mod admin;
mod commands;
pub mod config;
mod data;
mod doctor;
mod exit;
mod input;
mod local_run;
mod maintenance;
mod operator;
mod output;
pub mod serve;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use byline_access::SystemAuthority;
use byline_runtime::sandbox::init;
use clap::{CommandFactory, Parser, Subcommand};

use crate::output::Output;

/// A workspace for people, bots and agents, where nobody can write as anyone else.
#[derive(Parser)]
#[command(name = "byline", version, after_help = AFTER_HELP, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, for programs
    #[arg(long, global = true)]
    json: bool,
}

const AFTER_HELP: &str = "\
Examples:
  byline serve
  byline login --name ada
  byline thread create Launch
  byline thread post Launch 'We ship on Friday.'
  byline run --thread Launch -- cargo test

The user's commands take BYLINE_URL, BYLINE_TOKEN and BYLINE_WORKSPACE, or what `login` saved.

Exit codes: 0 done, 1 failed, 2 bad input, 3 not signed in, 4 refused, 5 not found, 6 conflict,
7 server unreachable or busy. `run` exits with its command's code.";

#[derive(Subcommand)]
enum Command {
    /// Run the server
    #[command(after_help = "Examples:\n  byline serve\n  byline serve --listen 0.0.0.0:7420 \
        --public-url https://byline.example.com --database postgres://byline@db/byline")]
    Serve(config::ServeOptions),
    /// The operator's tools, which open the database directly
    #[command(subcommand, after_help = admin::EXAMPLES)]
    Admin(admin::Command),
    /// Check the database, the sandbox and each model
    #[command(after_help = "Example:\n  byline doctor --data /var/lib/byline")]
    Doctor(config::Location),
    #[command(flatten)]
    User(commands::Command),
    /// Print shell completions
    #[command(
        after_help = "Example:\n  byline completions bash > ~/.local/share/bash-completion/completions/byline"
    )]
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    if let [_, flag, rest @ ..] = std::env::args_os().collect::<Vec<_>>().as_slice()
        && flag == init::FLAG
    {
        return init::main(rest).into();
    }
    let Cli { command, json } = Cli::try_parse().unwrap_or_else(|error| {
        if error.kind() == clap::error::ErrorKind::ValueValidation {
            eprint!("{}", byline_types::invalid::in_plain_words(&error.to_string()));
            std::process::exit(error.exit_code());
        }
        error.exit()
    });
    let outcome = tokio::runtime::Runtime::new().map_err(anyhow::Error::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(command, Output { json }));
        // A read of the terminal may still be waiting, and would otherwise hold up the exit.
        runtime.shutdown_background();
        outcome
    });
    outcome.map_or_else(|error| exit::report(&error, json), |()| ExitCode::SUCCESS)
}

async fn run(command: Command, output: Output) -> anyhow::Result<()> {
    let authority = || {
        SystemAuthority::take().map(Arc::new).context("the system's authority was already taken")
    };
    match command {
        Command::Serve(options) => serve::until_signalled(options.resolve()?, authority()?).await,
        Command::Admin(command) => admin::run(command, authority()?, output).await,
        Command::Doctor(location) => doctor::run(location.resolve()?, authority()?, output).await,
        Command::User(command) => commands::run(command, output).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "byline", &mut script);
            output.line(String::from_utf8_lossy(&script))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_in_its_help() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(
                help.contains(&format!("byline {}", command.get_name())),
                "{}",
                command.get_name()
            );
        }
    }
}
