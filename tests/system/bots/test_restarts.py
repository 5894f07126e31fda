"""Exactly one reply, and no write twice, whenever the server dies."""

import signal

import pytest

from stage.script import Answer, Call, Gate
from stage.thread import Thread

pytestmark = [pytest.mark.own_server, pytest.mark.both_databases]


def assert_answered_once(workspace, thread, bot):
    workspace.come_to_rest(thread)
    assert thread.said_by(bot) == ["Done."]
    assert len(thread.entries("signal.dispatch.started")) == 1
    assert [settlement.status for settlement in thread.settlements()] == ["completed"]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_ended_twice_just_before_the_reply(node, workspace, thread, scribe, model, how):
    gates = [Gate(), Gate()]
    model.script(*(Answer("Nearly.", gate) for gate in gates))
    thread.say("@scribe go")

    for gate in gates:
        gate.wait_until_reached()
        node.restart(how)

    assert_answered_once(workspace, thread, scribe)


def test_killed_twice_just_after_the_reply(node, workspace, thread, scribe, model):
    thread.say("@scribe go")
    thread.wait_for(lambda entry: entry["authorId"] == scribe)

    node.restart()
    node.restart()

    assert_answered_once(workspace, thread, scribe)
    assert len(model.requests) == 1


def test_killed_as_soon_as_mentions_are_stored(node, workspace, ada, scribe):
    threads = [Thread.create(ada) for _ in range(10)]
    for thread in threads:
        thread.say("@scribe go")

    node.restart()

    for thread in threads:
        assert_answered_once(workspace, thread, scribe)
    node.site.admin("verify")


@pytest.mark.both_formats
def test_a_resumed_turn_repeats_no_write(node, workspace, ada, thread, scribe, model):
    gate = Gate()
    model.script(Call("create_artifact", kind="doc", name="minutes", content="x"), Answer(gate))
    thread.say("@scribe take minutes")
    gate.wait_until_reached()

    node.restart()

    assert_answered_once(workspace, thread, scribe)
    assert len(ada.list("proposals")) == len(thread.entries("pi.tool_result")) == 1
    _, before, after = model.requests
    assert after.text.replace(after.lines[-1]["now"], before.lines[-1]["now"]) == before.text
    assert after.results[0]["outcome"] == "proposed"


def test_killed_among_a_steps_calls_it_makes_each_once(node, workspace, ada, thread, scribe, model):
    names = [f"page {number}" for number in range(30)]
    calls = [Call("create_artifact", kind="doc", name=name, content="x") for name in names]
    model.script(Answer(*calls))

    with thread.follow() as events:
        thread.say("@scribe write a book")
        next(data for _, data in events if "pi.tool_result" in str(data))
        node.restart()

    assert_answered_once(workspace, thread, scribe)
    assert [proposal["name"] for proposal in ada.list("proposals")] == names


def test_an_outside_bots_request_outlives_a_restart(node, workspace, thread):
    scout = workspace.outside_bot("scout")
    thread.say("@scout go")
    [request] = scout.list("requests", wait=20)

    node.restart()

    assert [again["id"] for again in scout.list("requests")] == [request["id"]]
    scout.post(f"requests/{request['id']}/reply", text="Done.")
    assert_answered_once(workspace, thread, scout.id)


def test_a_turn_that_is_cut_short_six_times_fails(node, thread, scribe, model):
    gates = [Gate() for _ in range(6)]
    model.script(*(Answer(gate) for gate in gates))
    asking = thread.say("@scribe go")

    for gate in gates:
        gate.wait_until_reached()
        node.restart(signal.SIGTERM)

    assert "too many times" in thread.settlement(asking).reason
