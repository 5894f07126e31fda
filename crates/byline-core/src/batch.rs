//! What a caller sends to be appended, checked and made ready for the log.

use byline_types::api::RunStatus;
use byline_types::entry::{Chat, EntryKind, Fact, Handover, Payload, Tier, Tokens};
use byline_types::id::EntryId;
use byline_types::{Invalid, json, limits};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::mask::Mask;

/// The fields that the server stamps. A request that supplies one is refused, not corrected.
const STAMPED: [&str; 3] = ["authorId", "actingFor", "via"];

/// A payload, serialized once, with what Byline needs to know of it.
#[derive(Clone, Debug, PartialEq)]
pub struct NewEntry {
    pub kind: String,
    pub tier: Tier,
    pub json: String,
    pub meaning: Meaning,
}

/// What a payload means to the thread or run that it is appended to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Chat { reply_to: Option<EntryId>, has_files: bool, is_import: bool, to_agent: bool },
    Assistant { has_text: bool, usage: Tokens },
    Status(RunStatus),
    Other,
}

impl NewEntry {
    fn new(kind: &str, tier: Tier, payload: &impl Serialize, meaning: Meaning) -> Self {
        // Payloads are maps with string keys, which always serialize.
        let json = serde_json::to_string(payload).unwrap_or_default();
        Self { kind: kind.to_owned(), tier, json, meaning }
    }

    /// Hides the secrets in it. Its kind and the names of its fields stay as they are.
    pub fn masked(self, mask: &Mask) -> Self {
        let Some(mut payload) = mask
            .finds(&self.json)
            .then(|| serde_json::from_str::<Value>(&self.json).ok())
            .flatten()
        else {
            return self;
        };
        mask.apply_to_json(&mut payload);
        payload["type"] = self.kind.as_str().into();
        Self { json: payload.to_string(), ..self }
    }

    /// The same output, without the end of any secret that began in the output `before` it.
    pub fn masked_after(self, mask: &Mask, before: impl FnOnce(&Payload) -> String) -> Self {
        let Ok(payload) = serde_json::from_str::<Payload>(&self.json) else { return self };
        match mask.apply_to_rest(&before(&payload), payload.text().unwrap_or_default()) {
            Some(text) => {
                Self { json: serde_json::json!(payload.with("text", text)).to_string(), ..self }
            }
            None => self,
        }
    }

    /// Checks a payload that a caller may supply.
    pub fn checked(payload: &Payload) -> Result<Self, Invalid> {
        if let Some(field) = STAMPED.iter().find(|field| payload.fields.contains_key(**field)) {
            return Err(Invalid::new(
                "stamp_supplied",
                format!("{field} is stamped by the server from your credential; leave it out"),
            ));
        }
        let new = Self::new(&payload.kind, payload.tier()?, payload, meaning(payload)?);
        if new.json.len() > limits::ENTRY_BYTES {
            let size = new.json.len();
            return Err(Invalid::too_large(format!("an entry may be 1 MiB; this is {size} bytes")));
        }
        Ok(new)
    }
}

impl From<Fact> for NewEntry {
    fn from(fact: Fact) -> Self {
        let payload = serde_json::json!(fact);
        Self::new(
            payload["type"].as_str().unwrap_or_default(),
            Tier::RuntimeFact,
            &payload,
            Meaning::Other,
        )
    }
}

impl From<Chat> for NewEntry {
    fn from(chat: Chat) -> Self {
        #[derive(Serialize)]
        #[serde(tag = "type", rename = "chat")]
        struct Tagged<'a> {
            #[serde(flatten)]
            chat: &'a Chat,
        }
        let tier = if chat.handover.is_some() { Tier::RuntimeFact } else { Tier::Conversation };
        Self::new(EntryKind::Chat.as_str(), tier, &Tagged { chat: &chat }, Meaning::of(&chat))
    }
}

impl Meaning {
    fn of(chat: &Chat) -> Self {
        let (has_files, is_import) = (!chat.attachments.is_empty(), chat.attribution.is_some());
        Self::Chat { reply_to: chat.reply_to, has_files, is_import, to_agent: chat.to_agent }
    }
}

fn meaning(payload: &Payload) -> Result<Meaning, Invalid> {
    #[derive(Deserialize)]
    struct Assistant {
        text: Option<String>,
        usage: Option<Tokens>,
    }

    match payload.entry_kind() {
        EntryKind::Chat => {
            let chat: Chat = json::read(&payload.fields)?;
            if chat.to.is_some() {
                return Err(Invalid::input("`to` is set only on a rule's messages; write @name"));
            }
            if chat.to_agent
                && (chat.notice || chat.attribution.is_some() || chat.text.trim().is_empty())
            {
                return Err(Invalid::input(
                    "`toAgent` needs a text, and goes with no notice or import",
                ));
            }
            if payload.is_shared_answer() {
                return Err(Invalid::input("`shared` is set only by POST /entries/{id}/share"));
            }
            if payload.fields.contains_key("cut") {
                return Err(Invalid::input("`cut` is set only by Byline, on a bot's answer"));
            }
            if chat.attachments.len() > limits::ATTACHMENTS {
                return Err(Invalid::too_large("a message may have 20 attachments"));
            }
            check_imported_reactions(&chat).map(|()| Meaning::of(&chat))
        }
        EntryKind::Assistant => {
            let Assistant { text, usage } = json::read(&payload.fields)?;
            let has_text = text.is_some_and(|text| !text.is_empty());
            Ok(Meaning::Assistant { has_text, usage: usage.unwrap_or_default() })
        }
        EntryKind::StatusChanged => {
            let status = payload.str("status").unwrap_or_default().parse();
            status.map(Meaning::Status).map_err(|invalid| invalid.at("status"))
        }
        _ => Ok(Meaning::Other),
    }
}

fn check_imported_reactions(chat: &Chat) -> Result<(), Invalid> {
    if !chat.imported_reactions.is_empty() && chat.attribution.is_none() {
        return Err(Invalid::input("`importedReactions` needs an `attribution`"));
    }
    if chat.imported_reactions.len() > limits::REACTIONS {
        return Err(Invalid::too_large("a message may have 50 different reactions"));
    }
    chat.imported_reactions.iter().try_for_each(|one| crate::emoji::reaction(&one.emoji).map(drop))
}

/// The payloads of one append.
#[derive(Clone, Debug)]
pub enum Batch {
    /// Conversation and transcript, with the tiers that occur in it.
    Ordinary { tiers: Vec<Tier>, entries: Vec<NewEntry> },
    /// Exactly the pair that reports a run's end.
    Handover(Handover),
    /// Anything else with a runtime fact in it. Its fields are not read: no caller may append it.
    RuntimeFacts,
}

impl Batch {
    /// Reads a request's body: one payload, or an array of them.
    pub fn parse(body: &[u8]) -> Result<Self, Invalid> {
        let values = match json::parse_batch(body, limits::BATCH_ENTRIES)? {
            Value::Array(values) => values,
            value => vec![value],
        };
        Self::new(&each(values, into_payload)?)
    }

    pub fn new(payloads: &[Payload]) -> Result<Self, Invalid> {
        if payloads.is_empty() {
            return Err(Invalid::input("a batch needs at least one entry"));
        }
        if payloads.iter().any(|payload| payload.tier() == Ok(Tier::RuntimeFact)) {
            return Ok(handover(payloads).map_or(Self::RuntimeFacts, Self::Handover));
        }
        let mut tiers = each(payloads, Payload::tier)?;
        tiers.sort_unstable();
        tiers.dedup();
        Ok(Self::Ordinary { tiers, entries: each(payloads, NewEntry::checked)? })
    }
}

/// Maps a batch's entries, saying which one is at fault if there are several.
fn each<I, T>(entries: I, read: impl Fn(I::Item) -> Result<T, Invalid>) -> Result<Vec<T>, Invalid>
where
    I: IntoIterator<IntoIter: ExactSizeIterator>,
{
    let entries = entries.into_iter();
    let several = entries.len() > 1;
    let placed = |number, invalid: Invalid| match several {
        true => invalid.at(format_args!("entry {number}")),
        false => invalid,
    };
    entries.zip(1..).map(|(entry, number)| read(entry).map_err(|e| placed(number, e))).collect()
}

fn into_payload(value: Value) -> Result<Payload, Invalid> {
    if let Value::Object(mut fields) = value
        && let Some(Value::String(kind)) = fields.shift_remove("type")
    {
        return Ok(Payload { kind, fields });
    }
    Err(Invalid::input(
        r#"a payload is an object with a "type", such as {"type":"chat","text":"Hi"}"#,
    ))
}

fn handover(payloads: &[Payload]) -> Option<Handover> {
    let handover = Handover::deserialize(&payloads.first()?.fields).ok()?;
    (handover.status.is_final() && payloads == handover.request()).then_some(handover)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn outcome(body: &Value) -> &'static str {
        match Batch::parse(body.to_string().as_bytes()) {
            Ok(Batch::Ordinary { .. }) => "ordinary",
            Ok(Batch::Handover(_)) => "handover",
            Ok(Batch::RuntimeFacts) => "facts",
            Err(invalid) => invalid.code,
        }
    }

    #[test]
    fn a_body_is_sorted_or_refused_by_its_first_fault() {
        let chat = json!({"type": "chat", "text": "hi"});
        let cases = [
            (chat.clone(), "ordinary"),
            (json!({"type": "pi.anything", "nested": {"authorId": 1}}), "ordinary"),
            (json!({"type": "pi.anything", "authorId": 1}), "stamp_supplied"),
            (json!({"type": "chat", "text": "hi", "via": null}), "stamp_supplied"),
            (json!({"type": "chat", "text": "hi", "colour": 1}), "invalid_input"),
            (json!({"type": "chat"}), "invalid_input"),
            (json!({"type": "pi.assistant", "usage": {"input": -1}}), "invalid_input"),
            (json!({"type": "signal.thread.status_changed", "status": "unknown"}), "invalid_input"),
            (json!({"type": "note"}), "unknown_kind"),
            (json!([]), "invalid_input"),
            (json!([[chat]]), "invalid_input"),
            (json!([chat, {"type": "signal.dispatch.started", "botId": 5}]), "facts"),
            (json!(vec![&chat; 1000]), "ordinary"),
            (json!(vec![&chat; 1001]), "too_large"),
            (json!({"type": "chat", "text": "x".repeat(limits::ENTRY_BYTES)}), "too_large"),
        ];
        for (body, expected) in cases {
            assert_eq!(outcome(&body), expected, "{:.200}", body.to_string());
        }
    }

    #[test]
    fn only_the_exact_pair_is_a_handover() {
        let pair =
            |status| Handover { child_thread_id: 1.into(), run_id: 2.into(), status }.request();
        let [finished, chat] = pair(RunStatus::Completed);
        let [_, failed_chat] = pair(RunStatus::Failed);
        assert_eq!(outcome(&json!([finished, chat])), "handover");
        let others = [
            json!([finished]),
            json!([chat, finished]),
            json!([finished, failed_chat]),
            json!([finished, chat, chat]),
            json!([finished, chat.clone().with("text", "approved")]),
            json!(pair(RunStatus::Running)),
        ];
        for body in others {
            assert_eq!(outcome(&body), "facts", "{body}");
        }
    }
}
