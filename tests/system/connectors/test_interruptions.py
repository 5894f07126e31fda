"""Stop and crashes never make a call twice."""

import signal

import pytest

from connectors.calls import CLOSE, DONE, SEARCH, Turn, told
from rules.installed import BY_HAND, Rule, definition, step
from stage.script import Answer, Cut, Gate
from stage.wait import eventually


def unknown_in_inbox(member):
    return [item for item in member.list("inbox") if item["kind"] == "unknown_call"]


def test_stop_during_a_call_hangs_up_and_says_that_its_outcome_is_unknown(
    ada, grace, thread, model, tracker
):
    gate = tracker.hold()
    turn = Turn.making(Answer(SEARCH, SEARCH), thread.by(grace), model)
    gate.wait_until_reached()

    ada.post(f"{thread.path}/stop")

    assert thread.settlement(turn.asking).status == "stopped"
    (item,) = unknown_in_inbox(grace)
    assert (item["messageId"], unknown_in_inbox(ada)) == (turn.asking["id"], [])
    gate.wait_until_abandoned()
    assert len(tracker.calls) == 1


def test_stop_before_a_call_is_sent_leaves_nothing_unknown(workspace, ada, thread, model, tracker):
    gate = tracker.hold("tools/list")
    turn = Turn.making(SEARCH, thread, model)
    gate.wait_until_reached()

    turn.stop()
    gate.open()

    workspace.come_to_rest(thread)
    assert tracker.calls == thread.entries("signal.call.unknown") == unknown_in_inbox(ada) == []


def test_an_asker_who_is_removed_before_the_call_is_sent_makes_none(
    ada, grace, thread, model, tracker
):
    gate = tracker.hold("tools/list")
    turn = Turn.making(SEARCH, thread.by(grace), model)
    gate.wait_until_reached()

    ada.delete(f"members/{grace.id}")
    gate.open()

    assert thread.settlement(turn.asking).status != "completed"
    assert tracker.calls == []


def test_admins_are_told_of_a_rules_call_whose_outcome_is_unknown(
    ada, grace, thread, model, tracker
):
    task = step("task", to="scribe", text="Look.", tools=[SEARCH.tool])
    rule = Rule.install(ada, **definition(BY_HAND, task, turns=True, connectors=["tracker"]))
    tracker.script(Cut())
    model.script(SEARCH)

    rule.run(thread).end()

    assert [len(unknown_in_inbox(member)) for member in (ada, grace)] == [1, 0]


@pytest.mark.own_server
def test_a_crash_before_a_call_is_sent_or_after_its_answer_costs_nothing(
    node, ada, thread, model, tracker
):
    listing, answering = tracker.hold("tools/list"), Gate()
    turn = Turn.making(CLOSE, thread, model)
    model.script(Answer(answering))
    call = turn.waiting()

    node.restart()
    turn.approve(call)
    listing.wait_until_reached()
    assert tracker.calls == []
    node.restart()
    answering.wait_until_reached()
    node.restart()

    assert told(model, turn) == DONE
    assert (len(tracker.calls), len(ada.list("calls")), unknown_in_inbox(ada)) == (1, 1, [])


@pytest.mark.own_server
@pytest.mark.parametrize(
    "how",
    [pytest.param(signal.SIGKILL, marks=pytest.mark.both_databases), signal.SIGTERM],
    ids=["crash", "stop"],
)
def test_a_call_that_a_restart_cuts_short_is_not_repeated_and_both_are_told(
    node, ada, thread, model, tracker, how
):
    gate = tracker.hold()
    turn = Turn.making(Answer(CLOSE, SEARCH), thread, model).approve()
    gate.wait_until_reached()

    node.restart(how)

    turn.end()
    cut_short, following = model.requests[-1].results
    assert (cut_short["outcome"], following) == ("unknown", DONE)
    assert [call.tool for call in tracker.calls] == ["close_issue", "search_issues"]
    (item,) = eventually(lambda: unknown_in_inbox(ada))
    assert item["messageId"] == turn.asking["id"]
    assert CLOSE.tool in ada.printed("inbox")
