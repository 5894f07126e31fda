//! The shape of an export: lists of users and conversations, and for each conversation a folder
//! with a file for each day.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use byline_types::{Invalid, limits};
use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::json::{self, Text};
use super::markup;
use super::message::{Event, Record};
use super::names::{self, Names, User};
use crate::files::{self, Files, Item, MIB};
use crate::left_out::{LeftOut, Reason};

const DAY_BYTES: u64 = 64 * MIB;
const LIST_BYTES: u64 = 256 * MIB;
const ID_BYTES: usize = 64;
const USER_LISTS: [&str; 2] = ["org_users.json", "users.json"];

/// The private kinds come first, so that a folder that two lists claim is private.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ConversationKind {
    Direct,
    Private,
    Public,
}

impl ConversationKind {
    fn listed_in(file: &str) -> Option<Self> {
        match file {
            "dms.json" | "mpims.json" => Some(Self::Direct),
            "groups.json" => Some(Self::Private),
            "channels.json" => Some(Self::Public),
            _ => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    id: Text,
    name: Text,
    members: Option<Vec<Text>>,
    purpose: Option<Purpose>,
    topic: Option<Purpose>,
    /// Other tools' exports list every kind in `channels.json`, with these.
    is_private: Option<bool>,
    is_im: Option<bool>,
    is_mpim: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Purpose {
    value: Text,
}

impl Listing {
    fn description(&self, names: &Names) -> String {
        let given =
            [&self.purpose, &self.topic].into_iter().flatten().find_map(|one| one.value.filled());
        let text = markup::to_markdown(given.unwrap_or_default(), names);
        names::one_line(&text, limits::DESCRIPTION_CHARS)
    }

    fn kind(&self, listed_as: ConversationKind) -> ConversationKind {
        match [self.is_im, self.is_mpim, self.is_private].map(Option::unwrap_or_default) {
            [true, _, _] | [_, true, _] => ConversationKind::Direct,
            [_, _, true] => listed_as.min(ConversationKind::Private),
            _ => listed_as,
        }
    }

    fn title(&self, kind: ConversationKind, names: &Names) -> String {
        let members = self.members.iter().flatten();
        let members: BTreeSet<_> = members.map(|id| names.get(id).unwrap_or(id)).collect();
        let title = match kind {
            ConversationKind::Direct if !members.is_empty() => {
                format!("DM: {}", Vec::from_iter(members).join(", "))
            }
            _ => self.name.to_string(),
        };
        let title = names::one_line(&title, limits::TITLE_CHARS);
        if title.is_empty() { self.id.to_string() } else { title }
    }
}

pub struct Conversation {
    pub id: String,
    pub title: String,
    pub description: String,
    pub private: bool,
    /// Oldest first.
    pub days: Vec<Item>,
}

pub struct Archive {
    files: Files,
    names: Names,
}

impl Archive {
    pub fn open(path: &Path, left_out: &mut LeftOut) -> Result<(Self, Vec<Conversation>), Invalid> {
        let (files, items) = Files::open(path, left_out)?;
        let export_roots = export_roots(&items);
        if export_roots.is_empty() {
            return Err(Invalid::input(format!(
                "{} is not a Slack export in JSON: it has no channels.json",
                path.display()
            )));
        }

        let mut archive = Self { files, names: Names::default() };
        let (mut listings, mut folders) = (Vec::new(), BTreeMap::<String, Vec<Item>>::new());
        for item in items {
            let is_on_top = export_roots.contains(item.folder());
            if is_on_top && let Some(kind) = ConversationKind::listed_in(item.name()) {
                for listing in archive.listings(&item)? {
                    listings.push((listing.kind(kind), item.folder().to_owned(), listing));
                }
            } else if is_on_top && USER_LISTS.contains(&item.name()) {
                archive.learn_users(&item)?;
            } else if is_day(item.name()) {
                folders.entry(item.folder().into()).or_default().push(item);
            } else {
                left_out.name(Reason::OtherFile, item.path);
            }
        }

        listings.sort_by_key(|(kind, ..)| *kind);
        let conversations = archive.gather(listings, &mut folders);
        folders.into_keys().for_each(|folder| left_out.name(Reason::UnlistedFolder, folder));
        Ok((archive, conversations))
    }

    /// What a day's records say, in the order of the file.
    pub fn events(&mut self, day: &Item) -> Result<Vec<Event>, Invalid> {
        let text = self.files.read(day, DAY_BYTES)?;
        let records = json::records::<Record>(&day.path, &text)?;
        records.map(|record| Ok(record?.event(&self.names))).collect()
    }

    /// Fails as [`Self::events`] would, without converting anything.
    pub fn check(&mut self, day: &Item) -> Result<(), Invalid> {
        let text = self.files.read(day, DAY_BYTES)?;
        json::records::<Record>(&day.path, &text)?.try_for_each(|record| record.map(drop))
    }

    fn learn_users(&mut self, list: &Item) -> Result<(), Invalid> {
        let text = self.files.read(list, LIST_BYTES)?;
        for user in json::records::<User>(&list.path, &text)? {
            let user = user?;
            if let Some(name) = user.name() {
                self.names.insert(&user.id, name);
            }
        }
        Ok(())
    }

    fn listings(&mut self, list: &Item) -> Result<Vec<Listing>, Invalid> {
        let text = self.files.read(list, LIST_BYTES)?;
        let is_id = |id: &str| {
            (1..=ID_BYTES).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic())
        };
        let checked = |(listing, number): (Result<Listing, Invalid>, usize)| match listing? {
            listing if is_id(&listing.id) => Ok(listing),
            _ => Err(Invalid::input(format!("{}, record {number}: it has no Slack id", list.path))),
        };
        json::records(&list.path, &text)?.zip(1..).map(checked).collect()
    }

    /// Gives each listed conversation its days, taking them out of `folders`.
    fn gather(
        &mut self,
        listings: Vec<(ConversationKind, String, Listing)>,
        folders: &mut BTreeMap<String, Vec<Item>>,
    ) -> Vec<Conversation> {
        let mut by_id = BTreeMap::new();
        for (kind, top, listing) in listings {
            let conversation = by_id.entry(listing.id.to_string()).or_insert(Conversation {
                id: listing.id.to_string(),
                title: listing.title(kind, &self.names),
                description: listing.description(&self.names),
                private: kind != ConversationKind::Public,
                days: Vec::new(),
            });
            // A private channel's name is not spelled out where Slack itself would hide it.
            if !conversation.private {
                self.names.insert(&conversation.id, &conversation.title);
            }
            for name in [&listing.name, &listing.id].into_iter().filter_map(Text::filled) {
                let folder: String = format!("{top}/{name}").nfc().collect();
                let days = folders.remove(folder.trim_start_matches('/'));
                conversation.days.extend(days.into_iter().flatten());
            }
            conversation.days.sort_by(|a, b| a.name().cmp(b.name()));
        }
        by_id.into_values().collect()
    }
}

/// The folders that hold an export's lists: the outermost that has any, however it is wrapped,
/// and each workspace of an Enterprise Grid organization below that.
fn export_roots(items: &[Item]) -> BTreeSet<String> {
    let lists = || items.iter().filter(|item| ConversationKind::listed_in(item.name()).is_some());
    let depth = |item: &Item| item.path.matches('/').count();
    let outermost = lists().map(depth).min();
    let is_workspace = |item: &Item| files::split(files::split(item.folder()).0).1 == "teams";
    let export_roots = lists().filter(|item| Some(depth(item)) == outermost || is_workspace(item));
    export_roots.map(|item| item.folder().to_owned()).collect()
}

fn is_day(name: &str) -> bool {
    name.strip_suffix(".json").is_some_and(|date| date.parse::<jiff::civil::Date>().is_ok())
}
