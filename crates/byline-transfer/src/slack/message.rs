//! The records of a day's file, and the text that each message becomes.

use byline_core::emoji;
use byline_types::entry::ImportedReaction;
use byline_types::limits;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::json::{Text, Ts};
use super::layout::{self, Attachment, Block};
use super::markup::to_markdown;
use super::names::{self, Names, User};
use crate::left_out::Reason;

/// The `source` of each attribution.
pub const SOURCE: &str = "Slack";
/// Of those who gave one reaction.
const NAMED_REACTORS: usize = 10;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record<'a> {
    subtype: Text,
    ts: Text,
    thread_ts: Text,
    user: Text,
    user_profile: Option<User>,
    username: Text,
    bot_id: Text,
    bot_profile: Option<User>,
    text: Text,
    #[serde(borrow)]
    blocks: Option<&'a RawValue>,
    attachments: Option<Vec<Attachment<'a>>>,
    files: Option<Vec<File>>,
    reactions: Option<Vec<Reaction>>,
    edited: Option<Edited>,
    /// Older exports have one file to a message, and comments on files.
    file: Option<File>,
    comment: Option<Comment>,
    /// Exports have named the message that a record changes in each of these ways.
    message: Option<Box<Record<'a>>>,
    original: Option<Box<Record<'a>>>,
    original_ts: Text,
    deleted_ts: Text,
    /// On a huddle, which has no text.
    room: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    name: Text,
    title: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reaction {
    name: Text,
    count: Text,
    users: Option<Vec<Text>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Edited {
    ts: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Comment {
    user: Text,
}

/// What a record says.
pub enum Event {
    Posted(Message),
    /// The message as an edit left it.
    Edited(Message),
    Deleted(Ts),
    LeftOut(Reason),
}

pub struct Message {
    pub ts: Ts,
    /// When its words last changed.
    pub version: Ts,
    /// The message that it replies to.
    pub root: Option<Ts>,
    pub author: String,
    pub words: String,
    /// Its attachments and files.
    extras: String,
    pub reactions: Vec<ImportedReaction>,
    pub files: usize,
    pub is_edited: bool,
}

impl Message {
    pub fn text(&self) -> String {
        let mark = if self.is_edited { "(edited)" } else { "" };
        layout::join([&self.words, mark, &self.extras], "\n")
    }
}

impl Record<'_> {
    pub fn event(&self, names: &Names) -> Event {
        let event = Ts::parse(&self.ts).and_then(|ts| match &*self.subtype {
            "channel_join" | "channel_leave" | "group_join" | "group_leave" => {
                Some(Event::LeftOut(Reason::JoinOrLeave))
            }
            "message_deleted" => self.target().map(Event::Deleted),
            "message_changed" => self.edit(ts, names).map(Event::Edited),
            "message_replied" => Some(Event::LeftOut(Reason::EditRecord)),
            _ => Some(match self.convert(ts, names) {
                message if message.words.is_empty() && message.extras.is_empty() => {
                    Event::LeftOut(Reason::Empty)
                }
                message => Event::Posted(message),
            }),
        });
        event.unwrap_or(Event::LeftOut(Reason::NotAMessage))
    }

    fn target(&self) -> Option<Ts> {
        let nested = [&self.message, &self.original].into_iter().flatten().map(|record| &record.ts);
        nested.chain([&self.original_ts, &self.deleted_ts]).find_map(|ts| Ts::parse(ts))
    }

    fn edit(&self, at: Ts, names: &Names) -> Option<Message> {
        let mut message = self.message.as_deref().unwrap_or(self).convert(self.target()?, names);
        let original_root = self.original.as_ref().and_then(|record| record.root(message.ts));
        message.root = message.root.or(original_root);
        Some(Message { version: at, is_edited: true, ..message })
    }

    fn convert(&self, ts: Ts, names: &Names) -> Message {
        let edited_at = self.edited.as_ref().and_then(|edited| Ts::parse(&edited.ts));
        let files = self.files.iter().flatten().chain(&self.file);
        let file_lines: Vec<_> = files.map(File::line).collect();
        let quote = |attachment: &Attachment| {
            layout::prefixed("> ", &to_markdown(&attachment.markup(), names))
        };
        let attachments = layout::join(self.attachments.iter().flatten().map(quote), "\n\n");
        let extras = [attachments, file_lines.join("\n")];
        Message {
            ts,
            version: edited_at.unwrap_or(ts),
            root: self.root(ts),
            author: names::short(self.author(names)),
            words: to_markdown(self.markup().trim_end(), names),
            extras: layout::join(extras, "\n"),
            reactions: self.reactions(names),
            files: file_lines.len(),
            is_edited: self.edited.is_some(),
        }
    }

    fn root(&self, ts: Ts) -> Option<Ts> {
        Ts::parse(&self.thread_ts).filter(|root| *root != ts)
    }

    fn author<'a>(&'a self, names: &'a Names) -> &'a str {
        let id = self.user.filled().or(self.comment.as_ref().and_then(|c| c.user.filled()));
        let profile = |profile: &'a Option<User>| profile.as_ref().and_then(User::name);
        // An app may post each message under a name of its choosing.
        let chosen = self.username.filled().filter(|_| &*self.subtype == "bot_message");
        chosen
            .or(id.and_then(|id| names.get(id)))
            .or(profile(&self.user_profile))
            .or(profile(&self.bot_profile))
            .or(self.username.filled())
            .or(id)
            .or(self.bot_id.filled())
            .unwrap_or("unknown")
    }

    /// Beside an app's blocks, the text is only a summary for notifications.
    fn markup(&self) -> String {
        let blocks = layout::blocks(self.blocks);
        if self.text.filled().is_some() && blocks.iter().all(Block::is_rich_text) {
            return self.text.to_string();
        }
        match layout::flatten(&blocks, "\n") {
            laid_out if !laid_out.is_empty() => laid_out,
            _ if self.room.is_some() && self.text.is_empty() => "[huddle]".into(),
            _ => self.text.to_string(),
        }
    }

    fn reactions(&self, names: &Names) -> Vec<ImportedReaction> {
        let each = |Reaction { name, count, users }: &Reaction| {
            let users = users.as_deref().unwrap_or_default();
            let named = users.iter().take(NAMED_REACTORS).map(|id| names.get(id).unwrap_or(id));
            Some(ImportedReaction {
                emoji: emoji::reaction(&format!(":{}:", &**name)).ok()?,
                count: count.parse().unwrap_or(0).max(users.len()).max(1),
                names: named.map(names::short).collect(),
            })
        };
        self.reactions.iter().flatten().filter_map(each).take(limits::REACTIONS).collect()
    }
}

impl File {
    /// A file's address holds a token that opens it, so only its name is kept.
    fn line(&self) -> String {
        let name = self.name.filled().or(self.title.filled());
        format!("[file: {}]", name.unwrap_or("no longer in Slack"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn event(mut fields: Value) -> Event {
        let mut names = Names::default();
        names.insert("U1", "Ada");
        fields.as_object_mut().unwrap().entry("ts").or_insert("9.0".into());
        serde_json::from_str::<Record>(&fields.to_string()).unwrap().event(&names)
    }

    fn message(fields: Value) -> Message {
        let Event::Posted(message) = event(fields) else { panic!("it is not a message") };
        message
    }

    #[test]
    fn an_author_has_the_best_name_that_the_export_gives() {
        let cases = [
            (json!({"user": "U1", "username": "<@U1|ada>"}), "Ada"),
            (json!({"user": "U2", "user_profile": {"display_name": "", "real_name": "Bo"}}), "Bo"),
            (json!({"user": "U2"}), "U2"),
            (json!({"user": "USLACKBOT"}), "Slackbot"),
            (json!({"subtype": "bot_message", "user": "U1", "username": "de\nploy"}), "de ploy"),
            (json!({"bot_id": "B1", "bot_profile": {"name": "CI"}}), "CI"),
            (json!({"bot_id": "B1", "user": null}), "B1"),
            (json!({"subtype": "file_comment", "comment": {"user": "U1"}}), "Ada"),
            (json!({}), "unknown"),
        ];
        for (mut fields, author) in cases {
            fields["text"] = "hi".into();
            assert_eq!(message(fields).author, author);
        }
    }

    #[test]
    fn all_that_a_message_shows_is_in_its_text() {
        let section = json!({"type": "section", "text": {"type": "mrkdwn", "text": "*Up*"},
            "fields": [{"type": "mrkdwn", "text": "eu"}]});
        let typed = json!({"type": "rich_text", "elements": [{"type": "rich_text_section",
            "elements": [{"type": "text", "text": "a<b "}, {"type": "user", "user_id": "U1"}]}]});
        let cell = |text| json!({"type": "raw_text", "text": text});
        let table = json!({"type": "table", "rows": [[cell("a"), null, cell("c")]]});
        let card = json!({"title": "Build", "title_link": "https://ci.test/1", "fallback": "x",
            "fields": [{"title": "Failed", "value": 2}]});
        let cases = [
            (json!({"text": "a", "edited": {"ts": "10.0"}}), "a\n(edited)"),
            (json!({"text": "summary", "blocks": [section, {"type": "divider"}]}), "**Up**\neu"),
            (json!({"text": "as typed", "blocks": [typed]}), "as typed"),
            (json!({"blocks": [typed]}), "a<b @Ada"),
            (json!({"blocks": [table]}), "a |  | c"),
            (json!({"text": "kept", "blocks": [{"elements": 1}]}), "kept"),
            (json!({"attachments": [card]}), "> [Build](https://ci.test/1)\n> Failed: 2"),
            (json!({"text": null, "attachments": [{"fallback": "Down"}]}), "> Down"),
            (json!({"files": [{"name": "a.png", "url_private": "x"}]}), "[file: a.png]"),
            (json!({"files": [{"mode": "tombstone"}]}), "[file: no longer in Slack]"),
            (json!({"subtype": "huddle_thread", "room": {}}), "[huddle]"),
        ];
        for (fields, text) in cases {
            assert_eq!(message(fields).text(), text);
        }
    }

    #[test]
    fn a_reaction_comes_with_its_count_and_the_names_that_are_known() {
        let reactions = json!([{"name": "+1::skin-tone-2", "count": 3, "users": ["U1", "U2"]}, {"name": "our_own"}]);
        let expected = json!([{"emoji": "👍🏻", "count": 3, "names": ["Ada", "U2"]}, {"emoji": ":our_own:", "count": 1, "names": []}]);
        assert_eq!(
            json!(message(json!({"text": "a", "reactions": reactions})).reactions),
            expected
        );
    }

    #[test]
    fn each_form_of_edit_and_deletion_names_its_message() {
        let first = Ts::parse("1.0").unwrap();
        let forms = [
            json!({"text": "new", "original_ts": "1.0", "previous": {"text": "old"}}),
            json!({"text": "new", "original": {"ts": "1.0", "text": "old"}}),
            json!({"message": {"ts": "1.0", "text": "new"}}),
            json!({"text": "new", "deleted_ts": "1.0"}),
        ];
        for mut fields in forms {
            fields["subtype"] = "message_changed".into();
            let edit = event(fields.clone());
            assert!(matches!(edit, Event::Edited(m) if m.ts == first && m.words == "new"));
            fields["subtype"] = "message_deleted".into();
            assert!(matches!(event(fields), Event::Deleted(ts) if ts == first));
        }
    }

    #[test]
    fn a_record_that_is_left_out_has_a_reason() {
        let cases = [
            (json!({"subtype": "channel_join", "text": "joined"}), Reason::JoinOrLeave),
            (json!({"text": " "}), Reason::Empty),
            (json!({"text": "a", "ts": "yesterday"}), Reason::NotAMessage),
            (json!({"text": "a", "subtype": "message_changed"}), Reason::NotAMessage),
        ];
        for (fields, reason) in cases {
            assert!(matches!(event(fields), Event::LeftOut(why) if why == reason), "{reason:?}");
        }
    }
}
