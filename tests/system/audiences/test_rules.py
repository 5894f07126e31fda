"""A grant to a rule is for the text that its granter saw."""

import pytest

from rules.installed import Rule, definition, notice, on_chat
from stage.sandbox import define
from stage.thread import Thread

HARMLESS = definition(on_chat("author.kind == 'person'"), notice("Noted."))


@pytest.fixture
def rule(ada, mallory, board):
    rule = Rule.install(mallory, **HARMLESS)
    done = ada.cli("grant", "add", "Board", "watcher", "editor")
    assert (done.returncode, "can copy it to wherever it may write" in done.stderr) == (0, True)
    return rule


def copying(to):
    copy = notice("Heard: {{ entry.payload.text }}", thread=to.id)
    return definition(on_chat("author.kind == 'person'"), copy, threads="any")


@pytest.mark.both_databases
def test_a_new_text_suspends_the_grant_in_plain_sight_until_an_editor_renews_it(
    ada, mallory, thread, board, rule
):
    Rule.install(mallory, **copying(thread))

    board.say("The zeppelin.")
    Thread.create(ada, "Other").say("In the open.")
    rule.firing().outputs()
    assert thread.said() == ["Heard: In the open."]
    (suspension,) = board.entries("signal.access.suspended")
    assert suspension["authorId"] == mallory.id
    grants = ada.list("grants", resourceId=board.id)
    assert [grant["principalId"] for grant in grants if grant.get("suspended")] == [rule.id]

    ada.printed("grant", "add", "Board", "watcher", "editor")
    board.say("Renewed.")
    thread.wait_for(lambda entry: entry["payload"].get("text") == "Heard: Renewed.")


def test_installing_the_same_text_again_keeps_the_grant(mallory, board, rule):
    Rule.install(mallory, **HARMLESS)

    board.say("Hello.")

    board.wait_for(lambda entry: entry["authorId"] == rule.id)
    assert board.entries("signal.access.suspended") == []


def test_a_grant_for_a_version_that_has_been_replaced_is_refused(ada, mallory, thread, rule):
    other = Thread.private(ada, title="Other")
    Rule.install(mallory, **copying(thread))

    access = {"resourceId": other.id, "level": "viewer", "version": 1}
    assert ada.send("POST", f"{rule.path}/access", access).status_code == 409

    assert [grant["principalId"] for grant in ada.list("grants", resourceId=other.id)] == [ada.id]


@pytest.mark.parametrize("place", ["destination", "environment"])
def test_pointing_what_a_rule_sends_to_elsewhere_suspends_its_grant(ada, mallory, board, place):
    def set_up(host, **more):
        if place == "destination":
            mallory.post("destinations", name="out", url=f"https://{host}/hook", **more)
        else:
            define(mallory, "out", allowedHosts=[host])
        return len(board.entries("signal.access.suspended"))

    set_up("ours.example")
    rule = Rule.install(mallory, **HARMLESS | {"allow": {f"{place}s": ["out"]}})
    ada.post("grants", resourceId=board.id, principalId=rule.id, level="viewer")

    assert set_up("ours.example", secret="a new token") == 0
    assert set_up("hers.example", secret="a new token") == 1
