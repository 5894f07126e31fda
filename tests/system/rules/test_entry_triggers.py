"""Which entries fire a rule, and which never do."""

import json

import pytest

from rules.installed import notice, on_chat, saying, step
from stage.member import HTTP, accepted
from stage.thread import Thread
from stage.wait import eventually


def test_a_matching_entry_fires_a_rule_that_writes_as_itself(grace, thread, install, catch_up):
    rule = install(saying("outage"), notice("{{ author.name }} in {{ thread.title }}"))

    thread.by(grace).say("All is well.")
    cause = thread.by(grace).say("We have an outage.")

    rule.firing().outputs()
    catch_up()
    assert rule.causes() == [cause["id"]]
    written = thread.entries("chat")[-1]
    assert written["payload"] == {"type": "chat", "text": "grace in Launch", "notice": True}
    assert (written["authorId"], written["causeId"]) == (rule.id, cause["id"])
    assert written["via"]["kind"] == "runtime"
    assert "actingFor" not in written


@pytest.mark.parametrize(
    ("condition", "hit", "miss"),
    [
        ("entry.payload.text.contains('café')", "un café", "un cafe"),
        ("entry.payload.text.contains('a/b \"c\"')", 'see a/b "c"', "see a/b c"),
        ("entry.payload.text.contains('Down')", "Down", "down"),
        ("entry.payload.text.lowerAscii() == 'down'", "DOWN", "DOWNS"),
        ("entry.payload.text.matches('(?i)^échec [0-9]+')", "ÉCHEC 12", "échec x"),
        ("entry.payload.text.contains('a\\nb')", "a\nb", "a\\nb"),
        ("!entry.payload.text.contains('fine')", "broken", "fine"),
        ("size(entry.payload.text) > 4 || entry.payload.text == 'x'", "longer", "tiny"),
    ],
)
def test_a_condition_reads_the_text_however_it_was_escaped(
    ada, thread, install, condition, hit, miss
):
    rule = install(on_chat(condition), notice())
    batch = json.dumps([{"type": "chat", "text": text} for text in [miss, hit]])
    headers = ada.headers | {"Content-Type": "application/json"}

    url = ada.url(f"{thread.path}/entries")
    stored = accepted(HTTP.post(url, headers=headers, content=batch.replace("/", "\\/")))

    rule.firing()
    assert rule.causes() == [stored["items"][1]["id"]]


def test_a_fact_fires_a_rule(ada, thread, install):
    text = "{{ entry.payload.name }} is at {{ entry.payload.version }}"
    when = {"on": "signal.artifact.edited"}
    rule = install(when, notice(text, thread="Launch"), threads=["Launch"])

    ada.post(f"artifacts/{ada.document('One.')}/edits", baseVersion=1, content="Two.")

    rule.firing().outputs()
    assert thread.said_by(rule.id) == ["notes is at 2"]


def test_a_new_thread_counts_as_having_set_a_rule_off(ada, install):
    rule = install({"on": "signal.thread.created"}, notice("Welcome to {{ thread.title }}."))

    thread = Thread.create(ada, "Plans")

    rule.firing().outputs()
    assert thread.said_by(rule.id) == ["Welcome to Plans."]


def test_what_came_before_the_install_fires_nothing(thread, install, catch_up):
    thread.say("Early.")
    rule = install(on_chat(), notice())

    catch_up()

    assert rule.runs() == []


def test_a_rule_fires_neither_on_its_writes_nor_on_those_made_for_it(
    thread, scribe, install, catch_up
):
    ask = step("message", to="scribe", text="Look.")
    rule = install(on_chat(), notice(), ask, ask | {"do": "task"}, turns=True)

    cause = thread.say("Go.")

    rule.firing().outputs()
    catch_up()
    assert thread.said_by(scribe) == ["Done.", "Done."]
    assert rule.causes() == [cause["id"]]


def test_two_rules_that_answer_each_other_stop_at_the_depth_limit(thread, install, catch_up):
    rules = [
        install(saying("ping"), notice("pong"), name="left"),
        install(saying("pong"), notice("ping"), name="right"),
    ]

    thread.say("ping")

    eventually(lambda: any(rule.dropped()["too_deep"] for rule in rules))
    catch_up()
    *rally, last = [chat["payload"] for chat in thread.entries("chat")]
    assert len(rally) == 1 + 8
    assert "depth limit" in last["text"]
    assert last["notice"]


def test_a_rule_on_the_end_of_its_own_turns_comes_to_an_end(thread, scribe, install):
    again = step("message", to="scribe", text="Again.")
    rule = install({"on": "signal.dispatch.completed"}, again, turns=True)

    thread.say("@scribe go")

    thread.wait_for(lambda entry: "depth limit" in entry["payload"].get("text", ""))
    assert 0 < len(rule.runs()) <= 8


def test_a_private_thread_fires_a_rule_only_while_it_is_granted(ada, install, catch_up):
    rule = install(on_chat(), notice())
    thread = Thread.create(ada, private=True)
    thread.say("Before.")
    catch_up()

    grant = ada.grant(thread.id, rule)
    during = thread.say("During.")
    rule.firing().outputs()
    ada.delete(f"grants/{grant}")
    thread.say("After.")

    catch_up()
    assert rule.causes() == [during["id"]]
    assert not rule.dropped()


def test_an_imported_message_fires_nothing(thread, install, catch_up):
    rule = install(on_chat(), notice())

    thread.say("Old.", attribution={"name": "Jo", "source": "slack", "ts": "2020-01-01T00:00:00Z"})

    catch_up()
    assert rule.runs() == []


def test_a_failing_condition_is_listed_and_later_entries_still_fire(thread, install):
    rule = install(on_chat("entry.payload.notice"), notice())

    faulty = thread.say("No such field.")
    fine = thread.say("It has the field.", notice=True)

    rule.firing()
    assert rule.causes() == [fine["id"]]
    [row] = rule.member.list(f"{rule.path}/dropped")
    assert (row["reason"], row["entryId"]) == ("fault", faulty["id"])
    assert "has()" in row["detail"]


def test_a_paused_rule_misses_what_happens_meanwhile(ada, thread, install):
    rule = install(on_chat(), notice())

    ada.printed("rule", "pause", "watcher")
    thread.say("Missed.")
    ada.printed("rule", "resume", "watcher")
    heard = thread.say("Heard.")

    rule.firing()
    assert rule.causes() == [heard["id"]]


def test_a_rule_for_entries_is_not_run_by_hand(ada, install):
    rule = install(on_chat(), notice())

    assert ada.send("POST", f"{rule.path}/runs", {}).status_code == 400
