//! `byline bot serve`: an outside bot whose answers come from a command on this machine.

use std::time::Duration;

use anyhow::{Result, bail};
use byline_client::api::{self, Bot, Decline, NewBot, NewKey, Reply, Request, RequestQuery};
use byline_client::{Client, ViaKind};
use byline_core::mask::Mask;
use byline_runtime::runner::{self, Pipes, Process};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::signal::unix::{SignalKind, signal};

use super::bot_prompt;
use super::session::{Session, everything, shown_once};

const ANSWER_BYTES: u64 = 128 * 1024;
/// How soon a stopped request is noticed. Each check also puts its deadline back.
const CHECK_EVERY: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Options {
    name: String,
    /// Answer every member. The command runs as you, so they can then steer it on your machine
    #[arg(long)]
    anyone: bool,
    /// How long the command may take for one answer
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    /// It gets the conversation on standard input, and what it prints is the answer
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

struct BotServer<'a> {
    options: &'a Options,
    bot: Bot,
    client: Client,
    token: String,
    mask: Mask,
}

pub async fn run(options: Options, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let bots = client.all(api::LIST_BOTS, (), &everything()).await?;
    let bot = match bots.into_iter().find(|bot| {
        byline_core::name::fold(&bot.member.name) == byline_core::name::fold(&options.name)
    }) {
        Some(bot) if bot.model.is_some() => {
            bail!("{} is a hosted bot, which Byline runs itself", options.name)
        }
        Some(bot) => bot,
        None => {
            client
                .call(
                    api::CREATE_BOT,
                    (),
                    &NewBot { name: options.name.clone(), ..NewBot::default() },
                )
                .await?
        }
    };
    // With the bot's own key there is none to make. Otherwise one is made for as long as this runs.
    let key = match client.get(api::ME, ()).await?.id == bot.member.id {
        true => None,
        false => Some(
            client
                .call(
                    api::CREATE_BOT_KEY,
                    bot.member.id,
                    &NewKey { name: "byline bot serve".into(), ..NewKey::default() },
                )
                .await?,
        ),
    };
    let token =
        key.as_ref().map_or(Ok(&*session.token), |key| shown_once(key.key.as_deref()))?.to_owned();
    let whom = if options.anyone { "any member" } else { "only its keeper" };
    output.show(
        &bot,
        format!("@{} is listening, and answers {whom}. Ctrl-C stops it.", bot.member.name),
    )?;

    let mask = Mask::new([token.clone(), session.token.clone()]);
    let server = BotServer {
        options: &options,
        bot,
        client: client.with_token(&token).with_patience(Duration::MAX),
        token,
        mask,
    };
    let outcome = tokio::select! {
        outcome = server.serve(session) => outcome,
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
    };
    if let (Some(key), Ok(())) = (key, &outcome) {
        client.get(api::REVOKE_KEY, key.id).await?;
    }
    outcome
}

impl BotServer<'_> {
    async fn serve(&self, session: &Session) -> Result<()> {
        let next = RequestQuery { wait: Some(30), limit: Some(1), after: None };
        loop {
            for request in self.client.call(api::LIST_REQUESTS, (), &next).await?.items {
                match self.handle(&request).await {
                    // It was stopped, or its thread was closed to the bot.
                    Err(error) if matches!(error.status(), Some(403 | 404 | 409)) => {
                        session.output.note(format!("{}: {error}", request.id));
                        tokio::time::sleep(CHECK_EVERY).await;
                    }
                    settled => session.output.note(format!("{}: {}", request.id, settled?)),
                }
            }
        }
    }

    /// Whether the keeper wrote it themselves. A bot or a run that acts for them can be misled.
    fn is_from_keeper(&self, stamp: &byline_client::Stamp) -> bool {
        Some(stamp.author_id) == self.bot.member.keeper_id
            && matches!(stamp.via.kind, ViaKind::Session | ViaKind::Key)
    }

    async fn handle(&self, request: &Request) -> Result<String, byline_client::Error> {
        let decline = async |reason: String, failed| {
            self.client
                .call(api::DECLINE_REQUEST, request.id, &Decline { reason: reason.clone(), failed })
                .await
                .map(|_| reason)
        };
        if !self.options.anyone && !self.is_from_keeper(&request.entry.stamp) {
            return decline("this bot answers only its keeper".into(), false).await;
        }
        if !self.options.anyone && request.is_scoped {
            let reason =
                "this bot runs with all of its keeper's rights, so it answers no scoped key";
            return decline(reason.into(), false).await;
        }
        let files = match tempfile::tempdir() {
            Ok(folder) => folder,
            Err(error) => {
                return decline(format!("it has no folder for files: {error}"), true).await;
            }
        };
        let prompt = bot_prompt::write(&self.client, &self.bot, request, files.path()).await?;
        let answer = tokio::select! {
            answer = self.ask(request, prompt) => answer,
            error = self.keep_open(request) => return Err(error),
            () = tokio::time::sleep(Duration::from_secs(self.options.timeout)) => Err(anyhow::anyhow!("its command timed out")),
        };
        match answer {
            Ok(text) => self
                .client
                .call(api::REPLY_TO_REQUEST, request.id, &Reply { text })
                .await
                .map(|_| "answered".into()),
            Err(error) => decline(self.mask.apply(&format!("{error:#}")), true).await,
        }
    }

    async fn ask(&self, request: &Request, prompt: String) -> Result<String> {
        let thread = request.thread_id.to_string();
        let environment = crate::local_run::environment(&self.client, &thread, &self.token);
        let (mut process, Pipes { stdin, stdout, stderr }) =
            Process::local(&self.options.command, &environment, true)?;
        runner::write_stdin(stdin, &prompt);
        let ending = async {
            let exit = process.wait().await;
            process.end().await;
            exit
        };
        let (exit, answer, complaint) =
            tokio::try_join!(ending, beginning_of(stdout), beginning_of(stderr))?;
        match (exit.success(), answer.trim()) {
            (true, "") => bail!("its command printed nothing"),
            (true, answer) => Ok(self.mask.apply(answer)),
            (false, _) => bail!(
                "its command ended with {exit}: {}",
                complaint.trim().lines().last().unwrap_or_default()
            ),
        }
    }

    async fn keep_open(&self, request: &Request) -> byline_client::Error {
        loop {
            tokio::time::sleep(CHECK_EVERY).await;
            if let Err(error) = self.client.get(api::EXTEND_REQUEST, request.id).await {
                return error;
            }
        }
    }
}

/// Reads all of an output, and keeps as much as an answer can hold.
async fn beginning_of(mut output: impl AsyncRead + Unpin) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    (&mut output).take(ANSWER_BYTES).read_to_end(&mut bytes).await?;
    let rest = tokio::io::copy(&mut output, &mut tokio::io::sink()).await?;
    Ok(String::from_utf8_lossy(&bytes).replace('\0', "")
        + if rest > 0 { "… [cut short]" } else { "" })
}
