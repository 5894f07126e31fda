import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stage.binary import PATIENCE, ROOT
from stage.thread import Thread

EXAMPLE = ROOT / "examples/outside_bot.py"


@pytest.fixture
def scout(workspace):
    return workspace.outside_bot("scout")


def ask(thread, bot):
    asking = thread.say("@scout hello")
    [request] = bot.list("requests", wait=20)
    return asking, request


@pytest.mark.both_databases
def test_one_reply_settles_a_request(thread, scout):
    asking, request = ask(thread, scout)
    assert (request["text"], request["entry"]) == ("@scout hello", asking)

    def reply(_):
        return scout.send("POST", f"requests/{request['id']}/reply", {"text": "Hi."}).status_code

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(reply, range(4))) == [201, 409, 409, 409]

    _, answer = thread.entries("chat")
    assert answer["payload"] == {"type": "chat", "text": "Hi.", "replyTo": asking["id"]}
    assert (answer["authorId"], answer["via"]["kind"]) == (scout.id, "key")
    assert "actingFor" not in answer
    assert [settlement.status for settlement in thread.settlements()] == ["completed"]
    assert scout.list("requests") == []


def test_nobody_else_sees_or_answers_a_request(workspace, ada, thread, scout):
    _, request = ask(thread, scout)

    for other in [ada, workspace.outside_bot("rival")]:
        assert other.list("requests") == []
        reply = other.send("POST", f"requests/{request['id']}/reply", {"text": "Hi."})
        assert reply.status_code == 404


@pytest.mark.parametrize(("failed", "status"), [(False, "skipped"), (True, "failed")])
def test_a_bot_declines_with_a_reason(thread, scout, failed, status):
    asking, request = ask(thread, scout)

    scout.post(f"requests/{request['id']}/decline", reason="not today", failed=failed)

    settlement = thread.settlement(asking)
    assert (settlement.status, settlement.reason) == (status, "not today")


def test_a_stopped_request_takes_no_reply(ada, thread, scout):
    asking, request = ask(thread, scout)

    ada.post(f"turns/{request['id']}/stop")

    assert thread.settlement(asking).status == "stopped"
    assert scout.send("POST", f"requests/{request['id']}/reply", {"text": "Hi."}).status_code == 409


@pytest.mark.own_server("--stuck-after", "3")
def test_silence_fails_a_request_after_its_deadline(thread, scout):
    asking, request = ask(thread, scout)
    extended = scout.post(f"requests/{request['id']}/extend")

    assert "did not reply in time" in thread.settlement(asking).reason

    [failure] = thread.entries("signal.dispatch.failed")
    assert request["expiresAt"] <= extended["expiresAt"] <= failure["ts"]
    assert scout.send("POST", f"requests/{request['id']}/reply", {"text": "Hi."}).status_code == 409


@pytest.mark.both_databases
def test_a_mention_in_a_private_thread_does_not_let_a_bot_in(ada, scout):
    thread = Thread.create(ada, private=True)

    assert thread.ask("@scout hello").status == "skipped"
    assert scout.list("requests") == []

    grant = ada.grant(thread.id, scout)
    ask(thread, scout)
    ada.delete(f"grants/{grant}")
    assert scout.list("requests") == []


@pytest.mark.own_server
def test_the_example_answers_across_a_restart(node, ada, thread, launch):
    bot_id = ada.cli("bot", "create", "counter").stdout.strip()
    key = ada.cli("bot", "key", "counter").stdout.strip()
    launch(ada.with_token(key), sys.executable, EXAMPLE)

    thread.ask("@counter one two")
    node.restart()
    thread.ask("@counter één")

    assert thread.said_by(bot_id) == ["I count 3 words.", "I count 2 words."]


def test_the_example_ends_on_a_wrong_key(ada, launch):
    assert launch(ada.with_token("byl_wrong"), sys.executable, EXAMPLE).wait(PATIENCE) == 1
