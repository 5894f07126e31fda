"""`reply_to`, and the address of the entry that set a rule off."""

from rules.installed import BY_HAND, WITH_VALUE, notice, on_chat, step
from stage.thread import Thread

REPLY = notice(reply_to="{{ inputs.value }}")


def test_a_notice_replies_to_its_cause_and_to_an_earlier_step(grace, thread, install):
    first = notice("One.", id="first", reply_to="{{ entry.id }}")
    rule = install(on_chat(), first, notice("Two.", reply_to="{{ steps.first.entryId }}"))

    thread.by(grace).say("Help.")

    rule.firing().outputs()
    cause, one, two = thread.messages()
    assert (one["replyTo"], two["replyTo"]) == (cause["id"], one["id"])


def test_a_message_that_is_a_reply_still_starts_its_turn(thread, scribe, install):
    ask = step("message", to="scribe", text="Look.", reply_to="{{ entry.id }}")
    rule = install(on_chat("author.kind == 'person'"), ask, turns=True)

    cause = thread.say("Help.")

    thread.wait_for(lambda entry: entry["payload"].get("text") == "Done.")
    [asked] = [one for one in thread.messages() if one["authorId"] == rule.id]
    assert asked["replyTo"] == cause["id"]


def test_an_empty_id_makes_it_no_reply(thread, install):
    install(WITH_VALUE, REPLY).run(thread, value="").outputs()

    [message] = thread.messages()
    assert "replyTo" not in message


def test_with_no_thread_of_its_own_it_goes_to_the_entrys(ada, thread, install):
    other = Thread.create(ada, "Other")
    question = other.say("Anyone?")

    install(WITH_VALUE, REPLY, threads="any").run(thread, value=question["id"]).outputs()

    assert (thread.said(), other.messages()[-1]["replyTo"]) == ([], question["id"])


def test_an_id_that_is_no_entry_of_its_thread_fails_the_step(ada, thread, install):
    other = Thread.create(ada, "Other")
    rule = install(WITH_VALUE, REPLY | {"thread": "Launch"}, threads="any")

    for value in ["nonsense", f"ent_{'0' * 32}", other.say("Anyone?")["id"]]:
        assert "repl" in rule.run(value=value).failure(), value

    assert (thread.said(), other.said()) == ([], ["Anyone?"])


def test_each_entry_of_a_pattern_has_its_address(thread, install):
    second = on_chat("first.url != entry.url")
    links = notice("{{ entries[0].url }} {{ entry.url }}")
    rule = install(on_chat(then=[second], within="1h"), links)

    messages = thread.say_together("One.", "Two.")

    rule.firing().outputs()
    assert thread.said_by(rule.id) == [" ".join(map(thread.link_to, messages))]


def test_a_reply_with_no_entry_and_no_thread_says_so(install):
    assert "give the step a `thread`" in install(BY_HAND, notice(reply_to="")).run().failure()
