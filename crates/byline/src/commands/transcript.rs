//! Entries in a terminal. A byline starts at the margin and an entry's own text never does, so no
//! text can pass for one.

use anyhow::Result;
use byline_client::api::{Message, PrincipalKind};
use byline_client::{Entry, Timestamp, ViaKind};
use byline_types::entry::{EntryKind, Fact, Tier};
use serde_json::json;

use super::session::Session;
use crate::output::printable;

/// These say nothing that the entries around them do not.
const ROUTINE: [EntryKind; 4] = [
    EntryKind::Heartbeat,
    EntryKind::TurnQueued,
    EntryKind::DispatchStarted,
    EntryKind::DispatchCompleted,
];

/// Whether [`print`] prints it.
pub fn is_printed(session: &Session, Entry { payload, .. }: &Entry) -> bool {
    let is_a_pass =
        payload.is(EntryKind::DispatchSkipped) && payload.fields.contains_key("ambient");
    session.output.json || !(is_a_pass || ROUTINE.contains(&payload.entry_kind()))
}

/// Each message as it now stands, in place of the entries that amend it.
pub async fn print_standing(session: &Session, entries: &[Entry], with_ids: bool) -> Result<()> {
    let messages = session.client.messages_of(entries).await?;
    for entry in
        entries.iter().filter(|entry| is_printed(session, entry) && !entry.amends_a_message())
    {
        let message = messages.get(&entry.id);
        let mut parts = vec![byline(session, entry).await?];
        parts.extend(message.into_iter().flat_map(Message::notes).map(|note| printable(&note)));
        parts.extend(with_ids.then(|| entry.id.to_string()));
        let standing = message.map(|message| message.reword(entry));
        let text = body(standing.as_ref().unwrap_or(entry));
        session.output.line(format!("{}\n{}", parts.join(" · "), quote(&text)))?;
    }
    Ok(())
}

/// One JSON line for each entry, or each under its byline.
pub async fn print(session: &Session, entries: &[Entry]) -> Result<()> {
    for entry in entries {
        if session.output.json {
            session.output.line(json!(entry))?;
        } else if is_printed(session, entry) {
            session.output.line(format!(
                "{}\n{}",
                byline(session, entry).await?,
                quote(&body(entry))
            ))?;
        }
    }
    Ok(())
}

pub fn quote(text: &str) -> String {
    printable(text.trim_end()).lines().map(|line| format!("  │ {line}\n")).collect()
}

pub fn local_time(time: Timestamp) -> String {
    let instant = jiff::Timestamp::from_millisecond(time.millis()).unwrap_or_default();
    jiff::ZonedDateTime::new(instant, jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%d %H:%M")
        .to_string()
}

pub async fn byline(session: &Session, entry: &Entry) -> Result<String> {
    let author = session.who(entry.stamp.author_id).await?;
    let mut parts = vec![match author.kind {
        PrincipalKind::Person | PrincipalKind::System => author.name,
        kind => format!("{} ({kind})", author.name),
    }];
    if let Some(principal) = entry.stamp.acting_for {
        parts.push(format!("for {}", session.who(principal).await?.name));
    }
    let is_transcript = entry.payload.tier() == Ok(Tier::RunTranscript);
    match entry.stamp.via.kind {
        ViaKind::Run => parts.push("in a run".into()),
        ViaKind::Key | ViaKind::Session if is_transcript => {
            parts.push("transcript posted by hand".into())
        }
        _ => {}
    }
    match entry.payload.as_chat() {
        Some(chat) => {
            parts.extend(chat.attribution.map(|_| "imported".into()));
            parts.extend(chat.cut.map(|cut| cut.in_words().into()));
            if let Some(shared) = chat.shared {
                let bot = session.who(shared.bot_id).await?.name;
                parts.push(format!("shared an answer of {bot} (bot), in its own words"));
            }
            parts.extend(
                chat.handover.map(|handover| {
                    format!("report of a {} run, in its own words", handover.status)
                }),
            );
        }
        None => parts.push(entry.payload.kind.clone()),
    }
    parts.push(local_time(entry.ts));
    Ok(parts.join(" · "))
}

pub fn body(entry: &Entry) -> String {
    let payload = &entry.payload;
    match (payload.text(), payload.as_chat().and_then(|chat| chat.attribution)) {
        (Some(text), Some(original)) => format!("Said to be by {:?}:\n{text}", original.name),
        (Some(text), None)
            if let Some(Fact::ApprovalRequested { approval_id, texts, .. }) = payload.as_fact() =>
        {
            let texts = texts.iter().map(|(name, text)| format!("\n{name}: {text}"));
            format!("{text}{}\n[{approval_id}]", texts.collect::<String>())
        }
        (Some(text), None) => {
            let files = payload.as_chat().unwrap_or_default().attachments;
            files.iter().fold(text.into(), |text, id| format!("{text}\n[attached: {id}]"))
        }
        (None, _) if payload.is(EntryKind::Steered) => "The message has reached the agent.".into(),
        (None, _) if payload.is(EntryKind::AccountNeeded) => {
            let connector = payload.str("connector").unwrap_or_default();
            format!(
                "The asker has to connect their account: `byline connector connect {connector}`."
            )
        }
        (None, _) => {
            let fields = payload.fields.iter().filter(|(_, value)| !value.is_null());
            let show = |value: &serde_json::Value| {
                value.as_str().map_or_else(|| value.to_string(), str::to_owned)
            };
            fields.map(|(name, value)| format!("{name}: {}\n", show(value))).collect()
        }
    }
}
