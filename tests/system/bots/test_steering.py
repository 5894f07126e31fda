"""What its asker writes to a working bot reaches the model before its next step."""

from contextlib import closing

import pytest

from connectors.calls import CLOSE, Turn
from stage.script import Answer, Call, Gate
from stage.thread import Thread
from stage.tracker import Tracker

LOOK = Call("list_artifacts")


def start(thread, model, *later_steps):
    """Starts a turn, and holds it in its first step until the gate is opened."""
    gate = Gate()
    model.script(Answer(gate, LOOK), *later_steps)
    thread.say("@scribe plan the launch")
    gate.wait_until_reached()
    return gate


def corrections(request):
    """The messages that the model is told to heed."""
    return [line["text"] for line in request.lines if "while you worked" in line.get("note", "")]


def answered_for(thread, bot):
    return [chat["actingFor"] for chat in thread.entries("chat") if chat["authorId"] == bot]


@pytest.fixture
def tracker(ada, scribe):
    with closing(Tracker()) as tracker:
        tracker.add_to(ada)
        ada.patch(f"bots/{scribe}", connectors=["tracker"])
        yield tracker


@pytest.mark.both_formats
@pytest.mark.both_databases
@pytest.mark.parametrize("text", ["make it Monday", "@scribe make it Monday"])
def test_a_correction_is_heard_at_the_next_step_and_gets_no_turn(
    workspace, thread, scribe, model, text
):
    gate = start(thread, model, LOOK)

    thread.say(text)
    gate.open()

    workspace.come_to_rest(thread)
    assert [corrections(request) for request in model.requests] == [[], [text], [text]]
    assert model.requests[-1].text.count("make it Monday") == 1
    assert thread.said_by(scribe) == ["Done."]


def test_a_question_too_long_for_a_correction_keeps_its_own_turn(workspace, thread, scribe, model):
    gate = start(thread, model)

    thread.say(f"@scribe and this one? {'at line 1, ' * 400}the last frame")
    gate.open()

    workspace.come_to_rest(thread)
    assert thread.said_by(scribe) == ["Done.", "Done."]
    assert "the last frame" in model.requests[-1].text


def test_many_corrections_are_all_heard_in_order(workspace, thread, scribe, model):
    gate = start(thread, model)
    texts = [f"and invite guest {number}" for number in range(6)]

    thread.say_together(*texts)
    gate.open()

    workspace.come_to_rest(thread)
    assert corrections(model.requests[-1]) == texts


def test_someone_elses_message_waits_as_their_own_turn(
    workspace, ada, grace, thread, scribe, model
):
    gate = start(thread, model)

    thread.by(grace).say_together("make it Monday", "@scribe make it Sunday")
    gate.open()

    workspace.come_to_rest(thread)
    _, adas, graces = model.requests
    assert "make it" not in adas.text
    assert "make it Sunday" in graces.text
    assert corrections(graces) == []
    assert answered_for(thread, scribe) == [ada.id, grace.id]


@pytest.mark.usefixtures("grace", "scribe")
def test_a_message_to_another_member_is_no_correction(workspace, thread, model):
    gate = start(thread, model)

    thread.say("@grace lunch?")
    gate.open()

    workspace.come_to_rest(thread)
    _, second = model.requests
    assert "lunch" not in second.text


def test_what_the_askers_run_writes_is_no_correction(workspace, ada, thread, scribe, model):
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    child = Thread(ada, run["threadId"])
    gate = start(child, model)

    child.by(ada.with_token(run["token"])).say("make it Monday")
    gate.open()

    workspace.come_to_rest(child)
    _, second = model.requests
    assert "Monday" not in second.text


def test_a_correction_that_is_deleted_in_time_is_not_heard(workspace, ada, thread, scribe, model):
    gate = start(thread, model)

    ada.delete(f"entries/{thread.say('make it Monday')['id']}")
    gate.open()

    workspace.come_to_rest(thread)
    _, second = model.requests
    assert "Monday" not in second.text
    assert thread.said_by(scribe) == ["Done."]


@pytest.mark.parametrize(
    ("text", "answers"),
    [("@scribe make it Monday", ["Friday.", "Done."]), ("thanks", ["Friday."])],
)
def test_a_message_during_the_last_step_gets_a_turn_if_it_names_the_bot(
    workspace, thread, scribe, model, text, answers
):
    gate = Gate()
    model.script(Answer(gate, "Friday."))
    thread.say("@scribe plan the launch")
    gate.wait_until_reached()

    thread.say(text)
    gate.open()

    workspace.come_to_rest(thread)
    assert thread.said_by(scribe) == answers
    assert corrections(model.requests[-1]) == []


@pytest.mark.parametrize("verdict", ["approve", "reject"])
def test_a_correction_while_a_call_waits_decides_nothing_and_is_heard_after_it(
    workspace, ada, thread, model, tracker, verdict
):
    turn = Turn.making(CLOSE, thread, model)
    call = turn.waiting()

    thread.say("yes, and then close eight")
    workspace.catch_up()
    assert (tracker.calls, len(model.requests)) == ([], 1)
    body = {"digest": call["digest"]} if verdict == "approve" else {}
    ada.post(f"calls/{call['id']}/{verdict}", **body)

    turn.end()
    assert corrections(model.requests[-1]) == ["yes, and then close eight"]
    assert len(tracker.calls) == (1 if verdict == "approve" else 0)


@pytest.mark.usefixtures("tracker")
def test_a_mention_while_a_call_waits_is_answered_once(thread, scribe, model):
    turn = Turn.making(CLOSE, thread, model)
    call = turn.waiting()

    assert thread.ask("@scribe what does that do?").status == "completed"
    turn.approve(call)

    assert thread.settlement(turn.asking).status == "completed"
    assert [corrections(request) for request in model.requests] == [[], [], []]
    assert len(thread.said_by(scribe)) == 2


@pytest.mark.own_server
@pytest.mark.both_databases
def test_a_correction_is_heard_once_across_restarts(node, workspace, thread, scribe, model):
    again, after = Gate(), Gate()
    start(thread, model, Answer(again, LOOK), Answer(after))
    thread.say("@scribe make it Monday")

    node.restart()
    again.wait_until_reached()
    again.open()
    after.wait_until_reached()
    node.restart()

    workspace.come_to_rest(thread)
    *_, heard, resumed = model.requests
    assert corrections(heard) == corrections(resumed) == ["@scribe make it Monday"]
    assert resumed.text.count("make it Monday") == 1
    assert thread.said_by(scribe) == ["Done."]
