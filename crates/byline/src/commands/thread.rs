//! `byline thread`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use byline_client::api::{
    self, AudienceQuery, MarkChange, NewShare, NewThread, Notify, Order, OrderedPaging,
    RecentThread, RecentThreadQuery, ThreadChange,
};
use byline_client::id::{AttachmentId, EntryId, ThreadId, TurnId};
use byline_client::{Entry, Payload};
use byline_types::Invalid;
use serde_json::json;

use super::disclosure::{self, Consent};
use super::session::{Session, everything};
use super::{message, transcript};
use crate::input::{one_of, text_or_stdin};

pub const EXAMPLES: &str = "\
Examples:
  byline thread create Launch
  byline thread post Launch 'We ship on Friday.'
  git log -3 | byline thread post Launch
  byline thread read Launch --last 20
  byline thread follow Launch --json

A THREAD is an id or a title.";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the threads that you can read
    List {
        /// Include side threads, the threads of runs, and archived channels
        #[arg(long)]
        all: bool,
        /// Only those that you have joined or pinned, with what is unread
        #[arg(long, conflicts_with = "all")]
        joined: bool,
    },
    /// Create a channel, and print its id
    Create {
        title: String,
        /// What it is for
        #[arg(long)]
        description: Option<String>,
        /// Open it only to you and those you grant
        #[arg(long)]
        private: bool,
        /// Make what bots change from here into proposals
        #[arg(long)]
        suggest: bool,
    },
    /// Change a thread's settings
    Set {
        thread: String,
        #[arg(long)]
        title: Option<String>,
        /// Whether what bots change from here becomes a proposal
        #[arg(long)]
        suggest: Option<bool>,
        #[arg(long)]
        description: Option<String>,
        /// Whether nothing more can be posted
        #[arg(long)]
        archived: Option<bool>,
        /// Whether newcomers join it
        #[arg(long = "default")]
        is_default: Option<bool>,
    },
    /// Put a thread in your sidebar, and within reach of @here
    Join { thread: String },
    /// Take it out again. You can still read it
    Leave { thread: String },
    /// Post a message, and print its id
    Post {
        thread: String,
        /// The message [default: standard input]
        text: Option<String>,
        /// Wake no bot
        #[arg(long)]
        notice: bool,
        /// The entry that this answers
        #[arg(long, value_name = "ENTRY")]
        reply_to: Option<EntryId>,
        /// A file to attach, of up to 8 MiB
        #[arg(long, value_name = "FILE")]
        attach: Vec<PathBuf>,
    },
    /// Post a bot's answer in another thread, marked as the bot's words
    Share {
        /// The answer's id, which `thread read --json` prints
        entry: EntryId,
        thread: String,
        #[command(flatten)]
        consent: Consent,
    },
    /// Write an attached file to standard output
    Attachment { id: AttachmentId },
    /// Mark a thread as resolved, for everyone
    Resolve { thread: String },
    /// Mark a thread as no longer resolved
    Reopen { thread: String },
    /// Mark a thread as read, pinned or muted, for yourself
    Mark {
        thread: String,
        #[arg(long)]
        read: bool,
        #[arg(long)]
        pinned: Option<bool>,
        #[arg(long)]
        muted: Option<bool>,
        /// Which of its messages reach your inbox
        #[arg(long, value_parser = one_of(Notify::ALL, Notify::as_str))]
        notify: Option<Notify>,
        /// Make it unread again from this message on
        #[arg(long, value_name = "ENTRY", conflicts_with = "read")]
        unread_from: Option<EntryId>,
    },
    /// List the bots' turns that are at work or queued in a thread
    Turns { thread: String },
    /// Stop all that is at work in a thread and under it: bots' turns and runs
    Stop {
        thread: String,
        /// Only this turn, which `thread turns` lists
        #[arg(long, value_name = "ID")]
        turn: Option<TurnId>,
    },
    /// Print a thread
    Read {
        thread: String,
        /// Only the newest N entries
        #[arg(long, value_name = "N")]
        last: Option<usize>,
        /// Show each entry's id
        #[arg(long)]
        ids: bool,
    },
    /// Print a thread's newest entries, and then each new one as it comes
    Follow {
        thread: String,
        /// Begin with the newest N entries
        #[arg(long, value_name = "N", default_value_t = 20)]
        last: usize,
        /// Begin after the entry with this seq instead; 0 is the start
        #[arg(long, value_name = "SEQ")]
        after: Option<i64>,
    },
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::List { joined: true, .. } => {
            let query = RecentThreadQuery { joined: true, limit: Some(1000), ..Default::default() };
            let row = |RecentThread { thread, mark }| {
                let (unread, mentions) = mark.map(|mark| (mark.unread, mark.mentions)).unzip();
                json!({"id": thread.id, "title": thread.title, "unread": unread, "mentions": mentions})
            };
            let rows = client.call(api::LIST_RECENT_THREADS, (), &query).await?.map(row).items;
            output.table(
                &rows,
                &["id", "title", "unread", "mentions"],
                "You have joined no thread.",
            )
        }
        Command::List { all, .. } => {
            let mut threads = client.all(api::LIST_THREADS, (), &everything()).await?;
            threads.retain(|thread| all || (thread.parent_thread_id.is_none() && !thread.archived));
            let none = "There are no threads yet. Make one with `byline thread create TITLE`.";
            session
                .table(
                    &threads,
                    &["id", "title", "private", "resolved", "createdBy", "description"],
                    none,
                )
                .await
        }
        Command::Create { title, description, private, suggest } => {
            let thread = client
                .call(
                    api::CREATE_THREAD,
                    (),
                    &NewThread { title, description, private, suggest, ..NewThread::default() },
                )
                .await?;
            output.show(&thread, thread.id)
        }
        Command::Set { thread, title, suggest, description, archived, is_default } => {
            let change = ThreadChange { title, suggest, description, archived, is_default };
            let thread =
                client.call(api::CHANGE_THREAD, session.thread(&thread).await?, &change).await?;
            output.show(&thread, format!("Changed {}.", thread.title))
        }
        Command::Share { entry, thread, consent } => {
            let thread_id = session.thread(&thread).await?;
            let query = AudienceQuery { resource_id: thread_id.into() };
            let audience = client.call(api::GET_AUDIENCE, (), &query).await?;
            let readers = disclosure::in_words(session, &audience).await?;
            consent.ask(&format!("This answer will be read by {readers}."))?;
            let shared = client.call(api::SHARE_ANSWER, entry, &NewShare { thread_id }).await?;
            output.show(&shared, shared.id)
        }
        Command::Attachment { id } => {
            Ok(std::io::stdout().write_all(&client.attachment(id).await?)?)
        }
        Command::Resolve { thread } => output.show(
            &client.get(api::RESOLVE_THREAD, session.thread(&thread).await?).await?,
            "Resolved it.",
        ),
        Command::Reopen { thread } => output.show(
            &client.get(api::REOPEN_THREAD, session.thread(&thread).await?).await?,
            "Reopened it.",
        ),
        Command::Join { thread } => {
            mark(session, &thread, MarkChange { joined: Some(true), ..Default::default() }).await
        }
        Command::Leave { thread } => {
            mark(session, &thread, MarkChange { joined: Some(false), ..Default::default() }).await
        }
        Command::Mark { thread, read, pinned, muted, notify, unread_from } => {
            let (read_seq, unread_from) = (read.then_some(i64::MAX), unread_from.map(EntryId::seq));
            let change =
                MarkChange { read_seq, unread_from, pinned, muted, notify, ..Default::default() };
            mark(session, &thread, change).await
        }
        Command::Post { thread, text, notice, reply_to, attach } => {
            let thread = session.thread(&thread).await?;
            let text = text_or_stdin(text)?;
            let (mut chat, mut files) = (Payload::chat(&text), Vec::new());
            for path in attach {
                let content = std::fs::read(&path).map_err(|error| {
                    Invalid::input(format!("cannot read {}: {error}", path.display()))
                })?;
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                files.push(client.attach(thread, &name, &content).await?.id.to_string());
            }
            chat.fields.extend((!files.is_empty()).then(|| ("attachments".into(), files.into())));
            chat.fields.extend(notice.then(|| ("notice".into(), true.into())));
            chat.fields.extend(reply_to.map(|id| ("replyTo".into(), id.to_string().into())));
            let posted = client.append(thread, vec![chat]).await?;
            message::warn_of_unreached(session, thread, text).await;
            posted.iter().try_for_each(|entry| output.show(entry, entry.id))
        }
        Command::Turns { thread } => {
            let turns = client.get(api::LIST_TURNS, session.thread(&thread).await?).await?.items;
            let fields = ["id", "status", "botId", "principalId", "ambient"];
            session.table(&turns, &fields, "No bot is at work here.").await
        }
        Command::Stop { thread, turn: Some(id) } => {
            let open = client.get(api::LIST_TURNS, session.thread(&thread).await?).await?.items;
            if open.iter().all(|turn| turn.id != id) {
                Err(Invalid::input(format!("{id} is not an open turn in this thread")))?;
            }
            output.show(&client.get(api::STOP_TURN, id).await?, "Stopped the turn.")
        }
        Command::Stop { thread, turn: None } => {
            let stopped = client.get(api::STOP_TURNS, session.thread(&thread).await?).await?;
            output.show(
                &stopped,
                format!("Stopped {} turn(s), and any runs there.", stopped.items.len()),
            )
        }
        Command::Read { thread, last, ids } => {
            let thread = session.thread(&thread).await?;
            let entries = match last {
                Some(count) => newest(session, thread, count).await?,
                None => {
                    client
                        .all(
                            api::LIST_ENTRIES,
                            thread,
                            &OrderedPaging { limit: Some(1000), ..OrderedPaging::default() },
                        )
                        .await?
                }
            };
            if output.json {
                output.table(&entries, &[], "")
            } else {
                transcript::print_standing(session, &entries, ids).await
            }
        }
        Command::Follow { thread, last, after } => {
            follow(session, session.thread(&thread).await?, last, after).await
        }
    }
}

async fn mark(session: &Session, thread: &str, change: MarkChange) -> Result<()> {
    let mark =
        session.client.call(api::CHANGE_MARK, session.thread(thread).await?, &change).await?;
    session.output.table(
        &[mark],
        &["pinned", "muted", "unread", "mentions", "joined", "notify"],
        "",
    )
}

/// Up to `count` of a thread's newest entries that are printed, oldest first.
async fn newest(session: &Session, thread: ThreadId, count: usize) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut query = OrderedPaging { order: Some(Order::Newest), ..OrderedPaging::default() };
    while entries.len() < count {
        query.limit = Some((count - entries.len()).clamp(20, 1000));
        let page = session.client.call(api::LIST_ENTRIES, thread, &query).await?;
        let counts = |entry: &Entry| session.output.json || !entry.amends_a_message();
        let printed = page.items.into_iter().filter(|entry| transcript::is_printed(session, entry));
        entries.extend(printed.filter(counts));
        let Some(next) = page.next else { break };
        query.after = Some(next);
    }
    entries.truncate(count);
    entries.reverse();
    Ok(entries)
}

async fn follow(
    session: &Session,
    thread: ThreadId,
    last: usize,
    after: Option<i64>,
) -> Result<()> {
    let recent = newest(session, thread, last.max(1)).await?;
    if after.is_none() && last > 0 {
        match session.output.json {
            true => transcript::print(session, &recent).await?,
            false => transcript::print_standing(session, &recent, false).await?,
        }
    }
    let after = after.or(recent.last().map(|entry| entry.seq)).unwrap_or(0);
    let mut follower = session.client.clone().with_patience(Duration::MAX).follow(thread, after);
    loop {
        transcript::print(session, &follower.next().await?).await?;
    }
}
