//! The user's commands. Each is a client of the API like any other.

mod access;
mod activity;
mod approval;
mod artifact;
mod audit;
mod bot;
mod bot_prompt;
mod bot_serve;
mod call;
mod conflicts;
mod connector;
mod content;
mod destination;
mod disclosure;
mod dm;
mod environment;
mod feedback;
mod grant;
mod group;
mod guardrail;
mod holdings;
mod inbox;
mod invite;
mod key;
mod kind;
mod login;
mod mcp;
mod member;
mod message;
mod model;
mod profile;
mod proposal;
mod redact;
mod rule;
mod rule_files;
mod rule_install;
mod run;
mod saved_login;
mod search;
mod secret;
mod session;
mod stale_file;
mod thread;
mod transcript;
mod usage;
mod why;

use anyhow::Result;

use self::session::Session;
use crate::output::Output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Sign in, and save a key for the other commands
    #[command(after_help = login::EXAMPLES)]
    Login(login::Options),
    /// Revoke and forget the key that `login` made
    #[command(after_help = "Example:\n  byline logout --revoke")]
    Logout {
        /// Revoke it even if keys, invites or runs that it made end with it
        #[arg(long)]
        revoke: bool,
        #[command(flatten)]
        consent: disclosure::Consent,
    },
    /// Say who the commands write as
    #[command(after_help = "Example:\n  byline whoami --json")]
    Whoami,
    /// Create, read and post in threads
    #[command(subcommand, after_help = thread::EXAMPLES)]
    Thread(thread::Command),
    /// Edit, delete, react to and reply to a message
    #[command(subcommand, after_help = message::EXAMPLES)]
    Message(message::Command),
    /// Open your direct thread with people or a bot, and post in it
    #[command(after_help = dm::EXAMPLES)]
    Dm(dm::Options),
    /// List what waits for you, or forward it
    #[command(after_help = inbox::EXAMPLES)]
    Inbox(inbox::Options),
    /// Show the chain of causes behind an entry, with the authority at each link
    #[command(after_help = why::EXAMPLES)]
    Why { id: byline_client::id::EntryId },
    /// List what bots and runs have done for you, or undo a turn
    #[command(after_help = activity::EXAMPLES)]
    Activity(activity::Options),
    /// Create, read and edit documents and data
    #[command(subcommand, after_help = artifact::EXAMPLES)]
    Artifact(artifact::Command),
    /// Review proposed changes
    #[command(subcommand, after_help = proposal::EXAMPLES)]
    Proposal(proposal::Command),
    /// Define kinds of artifact
    #[command(subcommand, after_help = kind::EXAMPLES)]
    Kind(kind::Command),
    /// Rate a message or a revision, or list its feedback
    #[command(after_help = feedback::EXAMPLES)]
    Feedback(feedback::Options),
    /// Search messages, thread titles and artifacts
    #[command(after_help = search::EXAMPLES)]
    Search(search::Options),
    /// Forbid things, with Cedar policies
    #[command(subcommand, after_help = guardrail::EXAMPLES)]
    Guardrail(guardrail::Command),
    /// Ask who may do what, and why
    #[command(subcommand, after_help = access::EXAMPLES)]
    Access(access::Command),
    /// List or export writes and refusals, or redact an entry
    #[command(after_help = audit::EXAMPLES)]
    Audit(audit::Options),
    /// Serve MCP on standard input and output
    #[command(after_help = mcp::EXAMPLES)]
    Mcp,
    /// Invite people
    #[command(after_help = invite::EXAMPLES)]
    Invite(invite::Options),
    /// List members, change their roles, and suspend or remove them
    #[command(subcommand, after_help = member::EXAMPLES)]
    Member(member::Command),
    /// Keep groups of people, for mentions, grants and reviewers
    #[command(subcommand, after_help = group::EXAMPLES)]
    Group(group::Command),
    /// Set your display name and picture
    #[command(after_help = profile::EXAMPLES)]
    Profile(profile::Options),
    /// Make and revoke API keys
    #[command(subcommand, after_help = key::EXAMPLES)]
    Key(key::Command),
    /// Make and manage bots
    #[command(subcommand, after_help = bot::EXAMPLES)]
    Bot(bot::Command),
    /// Add and test the models that hosted bots use
    #[command(subcommand, after_help = model::EXAMPLES)]
    Model(model::Command),
    /// Give bots and rules the tools of remote MCP servers, and connect your own account to one
    #[command(subcommand, after_help = connector::EXAMPLES)]
    Connector(connector::Command),
    /// Keep secrets, which are masked wherever they appear
    #[command(subcommand, after_help = secret::EXAMPLES)]
    Secret(secret::Command),
    /// Show the tokens that bots have used, and their cost
    #[command(after_help = usage::EXAMPLES)]
    Usage(usage::Options),
    /// Cap what bots may use in a day or a month
    #[command(subcommand, after_help = usage::BUDGET_EXAMPLES)]
    Budget(usage::BudgetCommand),
    /// Open private things to others
    #[command(subcommand, after_help = grant::EXAMPLES)]
    Grant(grant::Command),
    /// Write, install and watch rules and workflows
    #[command(subcommand, after_help = rule::EXAMPLES)]
    Rule(rule::Command),
    /// Decide the steps of workflows that wait for a person
    #[command(subcommand, after_help = approval::EXAMPLES)]
    Approval(approval::Command),
    /// Decide the calls of bots that wait for a person
    #[command(subcommand, after_help = call::EXAMPLES)]
    Call(call::Command),
    /// Name the addresses that rules may send requests to
    #[command(subcommand, after_help = destination::EXAMPLES)]
    Destination(destination::Command),
    /// Define the sandboxes that coding agents work in
    #[command(subcommand, after_help = environment::EXAMPLES)]
    Environment(environment::Command),
    /// Bring in a Slack export, or a folder of Markdown
    #[command(subcommand, after_help = byline_transfer::IMPORT_EXAMPLES)]
    Import(byline_transfer::Import),
    /// Write all that you may read to a folder
    #[command(after_help = byline_transfer::EXPORT_EXAMPLES)]
    Export(byline_transfer::Export),
    /// Run a command here, or a task in a sandbox, as a run under a thread
    #[command(after_help = run::EXAMPLES)]
    Run(run::Options),
}

pub async fn run(command: Command, output: Output) -> Result<()> {
    let session = || Session::open(output);
    match command {
        Command::Login(options) => login::login(options, output).await,
        Command::Logout { revoke, consent } => login::logout(revoke, consent, output).await,
        Command::Artifact(command) => artifact::run(command, &session()?).await,
        Command::Proposal(command) => proposal::run(command, &session()?).await,
        Command::Kind(command) => kind::run(command, &session()?).await,
        Command::Feedback(options) => feedback::run(options, &session()?).await,
        Command::Search(options) => search::run(options, &session()?).await,
        Command::Guardrail(command) => guardrail::run(command, &session()?).await,
        Command::Access(command) => access::run(command, &session()?).await,
        Command::Audit(options) => audit::run(options, &session()?).await,
        Command::Model(command) => model::run(command, &session()?).await,
        Command::Connector(command) => connector::run(command, &session()?).await,
        Command::Secret(command) => secret::run(command, &session()?).await,
        Command::Usage(options) => usage::run(options, &session()?).await,
        Command::Budget(command) => usage::budget(command, &session()?).await,
        Command::Mcp => mcp::run(session()?).await,
        Command::Whoami => login::whoami(&session()?).await,
        Command::Thread(command) => thread::run(command, &session()?).await,
        Command::Message(command) => message::run(command, &session()?).await,
        Command::Group(command) => group::run(command, &session()?).await,
        Command::Profile(options) => profile::run(options, &session()?).await,
        Command::Dm(options) => dm::run(options, &session()?).await,
        Command::Call(command) => call::run(command, &session()?).await,
        Command::Invite(options) => invite::run(options, &session()?).await,
        Command::Member(command) => member::run(command, &session()?).await,
        Command::Key(command) => key::run(command, &session()?).await,
        Command::Bot(command) => bot::run(command, &session()?).await,
        Command::Grant(command) => grant::run(command, &session()?).await,
        Command::Inbox(options) => inbox::run(options, &session()?).await,
        Command::Why { id } => why::run(id, &session()?).await,
        Command::Activity(options) => activity::run(options, &session()?).await,
        Command::Rule(command) => rule::run(command, output).await,
        Command::Approval(command) => approval::run(command, &session()?).await,
        Command::Destination(command) => destination::run(command, &session()?).await,
        Command::Environment(command) => environment::run(command, &session()?).await,
        Command::Import(command) => {
            let summary = byline_transfer::import(command, &session()?.client).await?;
            output.show(&summary, &summary)
        }
        Command::Export(options) => {
            let summary = byline_transfer::export(options, &session()?.client).await?;
            output.show(&summary, &summary)
        }
        Command::Run(options) => run::run(options, &session()?).await,
    }
}
