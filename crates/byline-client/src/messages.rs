//! From a stretch of the log to its messages as they now stand.

use std::collections::HashMap;

use byline_types::api::{self, Message, MessageIds};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::EntryId;
use byline_types::limits;

use crate::client::Client;
use crate::error::Error;

impl Client {
    /// The messages of the chats among some entries, with their edits and reactions.
    pub async fn messages_of(&self, entries: &[Entry]) -> Result<HashMap<EntryId, Message>, Error> {
        let chats = entries.iter().filter(|entry| entry.payload.is(EntryKind::Chat));
        let (ids, mut messages): (Vec<_>, _) =
            (chats.map(|entry| entry.id).collect(), HashMap::new());
        let mut rest = &ids[..];
        while !rest.is_empty() {
            let asked = &rest[..rest.len().min(limits::PAGE_MAX)];
            let page = self.call(api::FIND_MESSAGES, (), &MessageIds { ids: asked.into() }).await?;
            let last =
                page.next.and_then(|next| asked.iter().position(|id| id.to_string() == next));
            rest = &rest[last.map_or(asked.len(), |last| last + 1)..];
            messages.extend(page.items.into_iter().map(|message| (message.id, message)));
        }
        Ok(messages)
    }
}
