//! Sharing a bot's answer: a person's act, which carries the bot's words and none of its authority.

use byline_access::WriteAction;
use byline_store::tables::PrincipalRow;
use byline_types::api::{NewShare, PrincipalKind};
use byline_types::entry::{Chat, Entry, Payload, SharedAnswer};
use byline_types::id::EntryId;

use crate::conversation::{entries, messages};
use crate::kernel::{Error, Result, Writing};

pub fn share(op: &Writing, id: EntryId, NewShare { thread_id }: NewShare) -> Result<Entry> {
    let answer = messages::standing(op.tx, entries::visible(op, id)?.parse()?)?.entry;
    let only_answers = || Error::invalid("only a bot's answer can be shared, and this is not one");
    op.authorize(WriteAction::ShareAnswer, answer.thread_id.ok_or_else(only_answers)?)?;
    let permit = op.authorize(WriteAction::PostMessage, thread_id)?;

    let bot_id = answer.stamp.author_id;
    let is_by_a_bot = op.tx.require::<PrincipalRow>(bot_id)?.kind == PrincipalKind::Bot;
    let is_its_words =
        |chat: &Chat| is_by_a_bot && chat.attribution.is_none() && !chat.text.is_empty();
    let Chat { text, cut, .. } =
        answer.payload.as_chat().filter(is_its_words).ok_or_else(only_answers)?;
    let chat = Chat { text, cut, shared: Some(SharedAnswer { bot_id }), ..Chat::default() };
    let entry = entries::store(op, &permit, (thread_id, Some(id)), chat.into())?.parse()?;
    // A repeat is answered without the text, so that a redaction leaves no copy behind.
    op.repeat_as(&Entry { payload: Payload::new(&entry.payload.kind), ..entry.clone() })?;
    Ok(entry)
}
