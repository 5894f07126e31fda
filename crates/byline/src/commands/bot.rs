//! `byline bot`.

use anyhow::Result;
use byline_client::WritePolicy;
use byline_client::api::{self, BotChange, BotTransfer, Removal, Trigger};

use super::session::{Session, everything};
use super::{bot_serve, key};
use crate::input::one_of;

pub const EXAMPLES: &str = "\
Examples:
  byline bot serve helper -- claude -p
  byline bot create editor --model local --instructions 'Keep the runbook current.'
  byline bot set editor --pin Runbook 'Team notes'
  byline bot create scribe
  byline bot key scribe --thread Launch
  byline bot transfer scribe --to grace";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Answer a bot's mentions with a command on this machine, making the bot if need be
    Serve(bot_serve::Options),
    /// Make a bot, and print its id: a hosted one with --model, and otherwise an outside one
    Create {
        name: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the bots
    List,
    /// Change a bot's settings
    Set {
        bot: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// Make a key for an outside bot that you keep, and print it once
    Key {
        bot: String,
        /// What the key is for
        #[arg(long, default_value = "byline bot key")]
        name: String,
        #[command(flatten)]
        limits: key::Limits,
    },
    /// Give an outside bot to a new keeper, ending its keys and grants
    Transfer {
        bot: String,
        #[arg(long, value_name = "MEMBER")]
        to: String,
    },
    /// Remove a bot
    Remove { bot: String },
}

#[derive(clap::Args)]
pub struct Settings {
    /// How it may change documents [default: propose]
    #[arg(long, value_parser = one_of(WritePolicy::ALL, WritePolicy::as_str))]
    write_policy: Option<WritePolicy>,
    /// The model that Byline runs it with
    #[arg(long)]
    model: Option<String>,
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// When it speaks, besides when it is mentioned [default: mention]
    #[arg(long, value_parser = one_of(Trigger::ALL, Trigger::as_str))]
    trigger: Option<Trigger>,
    /// Its trigger applies only here; repeat for more [default: everywhere]
    #[arg(long)]
    thread: Vec<String>,
    /// A cheaper model that decides whether an ambient bot speaks
    #[arg(long, value_name = "MODEL")]
    ambient_model: Option<String>,
    /// How long a thread must be quiet for an ambient bot [default: 10]
    #[arg(long, value_name = "SECONDS")]
    pause: Option<u32>,
    /// Its tools; give the flag alone for none [default: all]
    #[arg(long, value_name = "TOOL", num_args = 0.., value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// The connectors whose tools it has; give the flag alone for none [default: none]
    #[arg(long, value_name = "CONNECTOR", num_args = 0.., value_delimiter = ',')]
    connectors: Option<Vec<String>>,
    /// The documents that a hosted bot has in view; give the flag alone for none
    #[arg(long, value_name = "ARTIFACT", num_args = 0..)]
    pin: Option<Vec<String>>,
    /// How often a turn may ask the model, which must answer the last time [default: 16]
    #[arg(long, value_name = "N")]
    max_steps: Option<u32>,
}

impl Settings {
    async fn change(self, session: &Session) -> Result<BotChange> {
        let Self {
            write_policy,
            model,
            instructions,
            trigger,
            thread,
            ambient_model,
            pause,
            tools,
            connectors,
            pin,
            max_steps,
        } = self;
        let mut artifact_ids = Vec::new();
        for artifact in pin.iter().flatten() {
            artifact_ids.push(session.artifact(artifact).await?);
        }
        let thread_ids = session.threads(&thread).await?;
        Ok(BotChange {
            model,
            instructions,
            trigger,
            thread_ids,
            ambient_model,
            pause_seconds: pause,
            write_policy,
            tools,
            connectors,
            artifact_ids: pin.map(|_| artifact_ids),
            max_steps,
        })
    }
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::Serve(options) => bot_serve::run(options, session).await,
        Command::Create { name, settings } => {
            let bot = client
                .call(api::CREATE_BOT, (), &settings.change(session).await?.named(name))
                .await?;
            output.note(match (&bot.model, &bot.member.name) {
                (Some(_), name) => format!("Mention @{name} in any thread."),
                (None, name) => {
                    format!("It is an outside bot. Give it a key with `byline bot key {name}`.")
                }
            });
            output.show(&bot, bot.member.id)
        }
        Command::List => {
            let bots = client.all(api::LIST_BOTS, (), &everything()).await?;
            let none = "There are no bots yet. Make one with `byline bot create NAME`.";
            session
                .table(
                    &bots,
                    &["id", "name", "model", "keeperId", "trigger", "writePolicy", "connectors"],
                    none,
                )
                .await
        }
        Command::Set { bot, settings } => {
            let change = settings.change(session).await?;
            let bot = client.call(api::CHANGE_BOT, session.member(&bot).await?, &change).await?;
            output.show(&bot, format!("Changed {}.", bot.member.name))
        }
        Command::Key { bot, name, limits } => {
            let new = limits.key(name, session).await?;
            key::show_once(
                session,
                &client.call(api::CREATE_BOT_KEY, session.member(&bot).await?, &new).await?,
            )
        }
        Command::Transfer { bot, to } => {
            let transfer = BotTransfer { keeper_id: session.member(&to).await? };
            let bot =
                client.call(api::TRANSFER_BOT, session.member(&bot).await?, &transfer).await?;
            output.show(
                &bot,
                format!(
                    "{to} now keeps {}, and its old keys and grants have ended.",
                    bot.member.name
                ),
            )
        }
        Command::Remove { bot } => {
            let bot = client.get(api::GET_BOT, session.member(&bot).await?).await?.member;
            client.call(api::REMOVE_MEMBER, bot.id, &Removal::default()).await?;
            output.done(format!("Removed {}.", bot.name))
        }
    }
}
