"""When turns run, and how they are stopped."""

import pytest

from stage.script import Answer, Call, Gate, Refusal
from stage.thread import Thread, kind
from stage.workspace import Workspace

QUEUED = "signal.turn.queued"


def statuses(*threads):
    return sorted(turn["status"] for thread in threads for turn in thread.turns())


@pytest.mark.both_databases
def test_two_people_who_ask_at_once_get_two_turns_in_order(
    workspace, ada, grace, thread, scribe, model
):
    gate = Gate()
    model.script(Answer(gate, "For Ada."), "For Grace.")
    thread.say("@scribe first")
    second = thread.by(grace).say("@scribe second")
    gate.wait_until_reached()
    workspace.catch_up()

    assert statuses(thread) == ["queued", "started"]
    gate.open()
    thread.settlement(second)

    answers = [(chat["payload"]["text"], chat["actingFor"]) for chat in thread.entries("chat")[2:]]
    assert answers == [("For Ada.", ada.id), ("For Grace.", grace.id)]
    assert "second" not in str(model.requests[0].lines)
    assert model.requests[1].texts("assistant") == ["For Ada."]
    assert model.requests[1].lines[-1]["text"] == "@scribe second"


@pytest.mark.own_server("--max-turns", "2")
def test_threads_run_in_parallel_up_to_the_limit(workspace, ada, scribe, model):
    gates, threads = [Gate(), Gate(), Gate()], [Thread.create(ada) for _ in range(3)]
    model.script(*(Answer(gate, "Done.") for gate in gates))
    asking = [thread.say("@scribe go") for thread in threads]
    gates[1].wait_until_reached()
    workspace.catch_up()

    assert statuses(*threads) == ["queued", "started", "started"]
    for gate in gates:
        gate.open()
    for thread, entry in zip(threads, asking, strict=True):
        assert thread.settlement(entry).status == "completed"


@pytest.mark.own_server("--max-turns", "1")
def test_workspaces_share_the_limit(node, thread, scribe, model):
    other, gate = Workspace(node), Gate()
    other.add_model(model)
    other.hosted_bot("scribe")
    elsewhere = Thread.create(other.ada)
    model.script(Answer(gate, "Done."))
    thread.say("@scribe go")
    gate.wait_until_reached()

    asking = elsewhere.say("@scribe go")
    other.catch_up()

    assert statuses(elsewhere) == ["queued"]
    waiting = elsewhere.wait_for(lambda entry: kind(entry) == QUEUED)["payload"]
    assert (waiting["entryId"], bool(waiting["reason"])) == (asking["id"], True)
    gate.open()
    assert elsewhere.settlement(asking).status == "completed"


@pytest.mark.both_formats
def test_any_participant_stops_a_turn_and_the_next_begins(workspace, grace, thread, scribe, model):
    gate = Gate()
    model.script(Answer("Half", gate, " and the rest"), "The next.")
    first, second = thread.say("@scribe one"), thread.say("@scribe two")
    gate.wait_until_reached()
    [turn] = [turn for turn in thread.turns() if turn["status"] == "started"]
    stop = f"turns/{turn['id']}/stop"

    assert workspace.person("vera", "viewer").send("POST", stop, {}).status_code == 403
    assert grace.post(stop)["status"] == "stopped"
    grace.post(stop)

    gate.wait_until_abandoned()
    assert thread.settlement(first).reason == "grace stopped it"
    assert thread.settlement(second).status == "completed"
    assert thread.said_by(scribe) == ["The next."]
    assert len(thread.settlements()) == 2


def test_stopping_a_thread_settles_the_waiting_turns_too(workspace, ada, thread, scribe, model):
    gate = Gate()
    model.script(Answer(gate))
    thread.say("@scribe one")
    thread.say("@scribe two")
    gate.wait_until_reached()
    workspace.catch_up()

    ada.post(f"{thread.path}/stop")

    gate.wait_until_abandoned()
    workspace.come_to_rest(thread)
    assert [settlement.status for settlement in thread.settlements()] == ["stopped", "stopped"]
    assert len(model.requests) == 1


def test_a_turn_that_waits_to_try_again_is_stopped(ada, thread, scribe, model):
    asked = Gate()

    def refuse(_):
        asked.reached.set()
        return Refusal(429, headers={"Retry-After": "59"})

    model.script(refuse)
    first = thread.say("@scribe one")
    asked.wait_until_reached()
    ada.post(f"{thread.path}/stop")

    assert thread.settlement(first).status == "stopped"
    assert thread.ask("@scribe two").status == "completed"
    assert len(model.requests) == 2


@pytest.mark.both_databases
def test_a_turn_that_must_wait_says_so_once_and_is_stopped_alone(ada, thread, scribe, model):
    gate = Gate()
    model.script(Answer(gate, "The first."), "The third.")
    thread.say("@scribe one")
    gate.wait_until_reached()
    second, third = thread.say_together("@scribe two", "@scribe three")
    thread.wait_for(lambda entry: entry["payload"].get("entryId") == third["id"])
    turns = {turn["entryId"]: turn["id"] for turn in thread.turns()}

    listed = ada.printed("thread", "turns", "Launch").splitlines()
    ada.printed("thread", "stop", "Launch", "--turn", turns[second["id"]])

    [row] = [row for row in listed if turns[second["id"]] in row]
    assert ("queued" in row, "scribe" in row) == (True, True)
    assert statuses(thread) == ["queued", "started"]
    gate.open()
    assert [thread.settlement(one).status for one in [second, third]] == ["stopped", "completed"]
    assert thread.said_by(scribe) == ["The first.", "The third."]
    facts = [entry["payload"] for entry in thread.entries(QUEUED)]
    assert [(fact["botId"], fact["entryId"], fact["turnId"]) for fact in facts] == [
        (scribe, one["id"], turns[one["id"]]) for one in [second, third]
    ]


def test_a_turn_that_begins_at_once_is_not_said_to_wait(workspace, thread, scribe, model):
    workspace.hosted_bot("editor")
    model.script("@editor go on")

    thread.ask("@scribe one")
    thread.settlement(thread.entries("chat")[1])
    thread.ask("@scribe two")

    assert thread.entries(QUEUED) == []


def test_too_many_calls_in_one_step_are_not_made(thread, scribe, model):
    model.script(Answer(*[Call("list_threads")] * 33))

    assert "more than 32 tool calls" in thread.ask("@scribe go").reason
    assert thread.entries("pi.") == []
