"""A reaction or an edit sets a rule off, and tells it of the message."""

import json

from rules.installed import notice

ADDED, REMOVED = {"on": "signal.reaction.added"}, {"on": "signal.reaction.removed"}
EDITED = {"on": "signal.message.edited"}


def test_a_reaction_gives_who_reacted_and_the_message(ada, grace, thread, install):
    rule = install(
        ADDED,
        notice("{{ author.name }} {{ entry.payload.emoji }} {{ thread.title }} {{ entry.url }}"),
        notice("{{ message }}"),
    )
    message = thread.by(grace).say("Shipped.")

    ada.react(message, ":tada:")

    rule.firing().outputs()
    about_the_entry, about_the_message = thread.said_by(rule.id)
    assert about_the_entry == f"ada 🎉 Launch {thread.link_to(message)}"
    assert json.loads(about_the_message) == {
        "id": message["id"],
        "url": thread.link_to(message),
        "text": "Shipped.",
        "author": {"id": grace.id, "name": "grace", "kind": "person", "role": "member"},
    }


def test_a_condition_reads_the_emoji_and_the_message(ada, grace, thread, install, catch_up):
    condition = "entry.payload.emoji == '✅' && message.author.id != author.id"
    rule = install(ADDED | {"if": condition}, notice("{{ author.name }}"))
    message = thread.by(grace).say("Review this.")

    for member, emoji in [(grace, "✅"), (ada, "👀"), (ada, "✅"), (ada, "✅")]:
        member.react(message, emoji)

    rule.firing().outputs()
    catch_up()
    assert (thread.said_by(rule.id), len(rule.runs()), rule.dropped()) == (["ada"], 1, {})


def test_taking_a_reaction_back_is_a_trigger_of_its_own(ada, thread, install, catch_up):
    rule = install(REMOVED, notice("{{ entry.payload.emoji }} left {{ message.text }}"))
    message = thread.say("Shipped.")
    ada.react(message, "🎉")
    catch_up()
    assert rule.runs() == []

    ada.send("DELETE", f"entries/{message['id']}/reactions", emoji="🎉")

    rule.firing().outputs()
    assert thread.said_by(rule.id) == ["🎉 left Shipped."]


def test_an_edit_gives_the_new_words(grace, thread, install):
    told = notice("{{ author.name }}: {{ message.text }}", reply_to="{{ message.id }}")
    rule = install(EDITED | {"if": "entry.payload.text.contains('outage')"}, told)
    message = thread.by(grace).say("All is well.")

    grace.edit(message, "All is nearly well.")
    grace.edit(message, "An outage.")

    rule.firing().outputs()
    reply = thread.messages()[-1]
    assert (reply["text"], reply["replyTo"]) == ("grace: An outage.", message["id"])


def test_a_message_has_the_words_that_it_had_when_it_was_reacted_to(ada, grace, thread):
    message = thread.by(grace).say("Pay 1.")
    grace.edit(message, "Pay 10.")
    ada.react(message, "✅")
    grace.edit(message, "Pay 1000.")
    rule = {"name": "payer", "when": ADDED, "steps": [notice("{{ message.text }}")]}

    # A preview reads the reaction only after the last edit, as a rule that is behind would.
    [item] = ada.post("rule-drafts/preview", source=json.dumps(rule))["items"]

    assert item["steps"][0]["text"] == "Pay 10."


def test_a_reaction_to_the_rules_own_notice_fires_it(ada, thread, install):
    rule = install(ADDED, notice("{{ message.author.kind }}"))
    ada.react(thread.say("Shipped."), "👍")
    rule.firing().outputs()

    ada.react(thread.messages()[-1], "👍")

    rule.firing(2).outputs()
    assert thread.said_by(rule.id) == ["person", "rule"]


def test_a_reaction_in_a_side_thread_is_answered_there(ada, thread, install):
    rule = install(ADDED, notice(reply_to="{{ message.id }}"), threads=["Launch"])
    side = thread.beside(thread.say("Shipped."))

    ada.react(side.say("Or was it?"), "👀")

    rule.firing().outputs()
    assert (thread.said_by(rule.id), side.said_by(rule.id)) == ([], ["Noted."])
