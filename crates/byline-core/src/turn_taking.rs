//! Whose turn it is. It is decided from the stamp and never from what a message says about itself.

use byline_types::api::{PrincipalKind, Trigger};
use byline_types::id::PrincipalId;

/// A chat, as the director sees it.
#[derive(Clone, Debug)]
pub struct Message {
    pub author: PrincipalId,
    pub author_kind: PrincipalKind,
    /// Whether it came with a person's own cookie or key, and not from a run of theirs.
    pub in_person: bool,
    /// A notice, an import, a shared answer or a handover.
    pub quiet: bool,
    /// The members that it mentions, in order.
    pub addressed: Vec<PrincipalId>,
}

/// A bot, with the trigger that it has in the message's thread.
#[derive(Clone, Copy, Debug)]
pub struct Listener {
    pub id: PrincipalId,
    pub trigger: Trigger,
}

#[derive(Debug, Default, PartialEq)]
pub struct Responders {
    /// The bots that answer now, in order.
    pub asked: Vec<PrincipalId>,
    /// The bots that consider speaking, after a pause.
    pub ambient: Vec<PrincipalId>,
    /// The bots that follow the author in this thread from now on.
    pub following: Vec<PrincipalId>,
}

/// `following` is the bots that were following the author in this thread.
pub fn choose_responders(
    message: &Message,
    bots: &[Listener],
    following: &[PrincipalId],
) -> Responders {
    let mut responders = Responders { following: following.into(), ..Responders::default() };
    if message.quiet || !matches!(message.author_kind, PrincipalKind::Person | PrincipalKind::Bot) {
        return responders;
    }
    let others = || message.addressed.iter().filter(|id| **id != message.author);
    let mentioned: Vec<_> =
        others().filter_map(|id| bots.iter().find(|bot| bot.id == *id)).collect();
    responders.asked = mentioned.iter().map(|bot| bot.id).collect();
    if !message.in_person {
        return responders;
    }

    let to_nobody = others().next().is_none();
    if !to_nobody {
        responders.following = mentioned
            .iter()
            .filter(|bot| bot.trigger == Trigger::Follow)
            .map(|bot| bot.id)
            .collect();
    }
    let unasked = || bots.iter().filter(|bot| !message.addressed.contains(&bot.id));
    let answers = |bot: &&Listener| match bot.trigger {
        Trigger::Always => true,
        Trigger::Follow => responders.following.contains(&bot.id),
        _ => false,
    };
    responders.asked.extend(unasked().filter(answers).map(|bot| bot.id).collect::<Vec<_>>());
    if to_nobody && responders.asked.is_empty() {
        responders.ambient =
            unasked().filter(|bot| bot.trigger == Trigger::Ambient).map(|bot| bot.id).collect();
    }
    responders
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Bots are 1 and 2, the writing person is 7, and another person is 8.
    fn check(message: Message, triggers: [Trigger; 2], following: &[u128], expected: [&[u128]; 3]) {
        let ids = |ids: &[u128]| ids.iter().map(|id| PrincipalId::from(*id)).collect::<Vec<_>>();
        let bots = [
            Listener { id: 1.into(), trigger: triggers[0] },
            Listener { id: 2.into(), trigger: triggers[1] },
        ];
        let [asked, ambient, after] = expected.map(ids);
        assert_eq!(
            choose_responders(&message, &bots, &ids(following)),
            Responders { asked, ambient, following: after },
            "{message:?}"
        );
    }

    fn person(addressed: &[u128]) -> Message {
        let addressed = addressed.iter().map(|id| (*id).into()).collect();
        Message {
            author: 7.into(),
            author_kind: PrincipalKind::Person,
            in_person: true,
            quiet: false,
            addressed,
        }
    }

    #[test]
    fn each_trigger_answers_a_person_in_its_own_way() {
        use Trigger::*;
        check(person(&[2, 8, 1]), [Mention, Always], &[], [&[2, 1], &[], &[]]);
        check(person(&[]), [Mention, Always], &[], [&[2], &[], &[]]);
        check(person(&[1]), [Follow, Mention], &[], [&[1], &[], &[1]]);
        check(person(&[]), [Follow, Ambient], &[1], [&[1], &[], &[1]]);
        check(person(&[8]), [Follow, Ambient], &[1], [&[], &[], &[]]);
        check(person(&[2]), [Follow, Mention], &[1], [&[2], &[], &[]]);
        check(person(&[]), [Follow, Ambient], &[], [&[], &[2], &[]]);
    }

    #[test]
    fn a_bot_answers_another_only_on_a_mention_and_never_itself() {
        let bot = |addressed| Message {
            author: 1.into(),
            author_kind: PrincipalKind::Bot,
            in_person: false,
            ..person(addressed)
        };
        check(bot(&[1]), [Trigger::Always; 2], &[], [&[], &[], &[]]);
        check(bot(&[1, 2]), [Trigger::Follow; 2], &[], [&[2], &[], &[]]);
    }

    #[test]
    fn notices_imports_and_the_system_wake_nobody() {
        let system =
            Message { author_kind: PrincipalKind::System, in_person: false, ..person(&[1]) };
        for message in [Message { quiet: true, ..person(&[1]) }, system] {
            check(message, [Trigger::Always, Trigger::Follow], &[2], [&[], &[], &[2]]);
        }
    }
}
