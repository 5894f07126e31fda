"""`byline connector`."""

import json
from dataclasses import replace

import pytest

from connectors.calls import CLOSE, Turn, result_of, states
from stage.binary import BINARY, PATIENCE
from stage.script import Cut


def test_a_connector_is_added_given_to_a_bot_and_removed(ada, scribe, server):
    add = ["connector", "add", "tracker", server.url, "--secret", "--timeout", "9"]

    added = ada.cli(*add, stdin=f"{server.secret}\n")

    assert "Added tracker, with 2 tools." in added.stdout
    assert "bot set BOT --connectors tracker" in added.stderr
    ada.printed("bot", "set", "scribe", "--connectors", "tracker")
    row = ada.printed("connector", "list").splitlines()[-1].split()
    assert {"tracker", f"http://{server.host}", "shared", "2", "scribe"} <= set(row)
    (listed,) = json.loads(ada.printed("connector", "list", "--json"))["items"]
    assert (listed["botIds"], listed["timeoutSeconds"]) == ([scribe], 9)
    ada.printed("bot", "set", "scribe", "--connectors")
    assert ada.get(f"bots/{scribe}")["connectors"] == []
    ada.printed("connector", "remove", "tracker")
    assert ada.list("connectors") == []


def test_tools_sets_policies_and_test_shows_what_has_changed(ada, tracker):
    ada.printed("connector", "tools", "tracker", "--allow", "close_issue", "--deny=search_issues")
    assert states(ada) == {"close_issue": ("allow", None), "search_issues": ("deny", None)}
    tracker.tools["close_issue"]["description"] = "Closes every issue.\x1b[2J"

    tested = ada.printed("connector", "test", "tracker")

    assert ["close_issue", "ask", "changed"] in [line.split()[:3] for line in tested.splitlines()]
    assert "-Closes an issue." in tested
    assert "\x1b" not in tested
    assert ada.printed("connector", "tools", "tracker") == tested


def test_set_replaces_a_secret_that_no_longer_works(ada, tracker):
    tracker.secret = "the next secret"
    failed = ada.cli("connector", "test", "tracker")
    assert (failed.returncode > 0, "refused the credential" in failed.stderr) == (True, True)

    ada.printed("connector", "set", "tracker", "--secret", stdin=tracker.secret)

    assert len(json.loads(ada.printed("connector", "test", "tracker", "--json"))["tools"]) == 2


def test_a_mistake_is_refused_in_words(ada, tracker):
    before = states(ada)
    for arguments, words in [
        ("tools tracker --allow close_issue --deny close_issue", "two policies"),
        ("tools tracker --allow reopen", "byline connector tools tracker"),
        ("tools trakcer", "byline connector list"),
        ("connect tracker", "nothing to connect"),
        (f"add other {tracker.url} --secret --personal", "cannot be used with"),
    ]:
        done = ada.cli("connector", *arguments.split())
        assert (done.returncode > 0, words in done.stderr) == (True, True), done.stderr

    assert states(ada) == before


@pytest.mark.parametrize("is_allowed", [True, False], ids=["allowed", "refused"])
def test_connect_waits_for_the_browser_and_says_how_it_went(
    grace, oauth, personal, launch, is_allowed
):
    address = grace.printed("connector", "connect", "tracker", "--detach").strip()
    command = launch(grace, "sh", "-c", 'exec "$0" connector connect tracker 2>&1', BINARY)
    assert "Open this address" in command.stdout.readline()
    assert command.stdout.readline().strip() == address
    if not is_allowed:
        for name, client in oauth.clients.items():
            oauth.clients[name] = replace(client, secret="one that Byline lacks")

    personal.connect(grace, "grace")

    assert (command.wait(PATIENCE) == 0) == is_allowed
    assert ("Connected your tracker" if is_allowed else "invalid_client") in command.stdout.read()


def test_disconnect_forgets_the_callers_tokens(ada, personal):
    ada.printed("connector", "disconnect", "tracker")

    assert "byline connector connect tracker" in ada.cli("connector", "test", "tracker").stderr


def test_a_transcript_shows_a_call_that_waited_and_got_no_answer(ada, thread, model, tracker):
    tracker.script(Cut())
    turn = Turn.making(CLOSE, thread, model)

    approved = ada.cli("call", "approve", turn.waiting()["id"])

    assert "seven" in approved.stderr
    turn.end()
    transcript = ada.printed("thread", "read", thread.id)
    assert CLOSE.tool in transcript
    assert "signal.call.unknown" in transcript


def test_a_transcript_tells_an_asker_how_to_connect(grace, thread, model, personal):
    result_of(CLOSE, thread.by(grace), model)

    assert "byline connector connect tracker" in grace.printed("thread", "read", thread.id)
