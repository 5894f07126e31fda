"""Allow, ask and deny, what a server's changes do to them, and where a call waits regardless."""

import pytest

from connectors.calls import (
    CLOSE,
    DONE,
    SEARCH,
    Turn,
    approved_result_of,
    offered,
    result_of,
    set_policies,
    states,
    told,
    tools,
    waits,
)
from stage.script import Answer
from stage.thread import Thread
from stage.tracker import tool


def test_a_call_that_asks_reaches_its_server_only_once_its_asker_approves(
    ada, grace, thread, model, tracker
):
    turn = Turn.making(CLOSE, thread.by(grace), model)

    call = turn.waiting()

    assert (call["tool"], call["arguments"]) == (CLOSE.tool, CLOSE.arguments)
    assert tracker.host in call["reason"]
    assert [item["callId"] for item in grace.list("inbox")] == [call["id"]]
    assert ada.refusal("POST", f"calls/{call['id']}/approve", digest=call["digest"])[0] == 403
    assert tracker.heard == []
    assert told(model, turn.approve(call)) == DONE
    assert [call.arguments for call in tracker.calls] == [CLOSE.arguments]


def test_a_rejected_call_is_not_made_and_the_model_is_told_why(ada, thread, model, tracker):
    turn = Turn.making(CLOSE, thread, model)

    ada.post(f"calls/{turn.waiting()['id']}/reject", reason="Not that one")

    assert "Not that one" in told(model, turn)["error"]
    assert tracker.heard == []


def test_an_approval_is_for_one_call_even_of_two_that_are_alike(thread, model, tracker):
    turn = Turn.making(Answer(SEARCH, CLOSE, CLOSE), thread, model).approve()

    second = turn.waiting()

    assert [call.tool for call in tracker.calls] == ["search_issues", "close_issue"]
    turn.approve(second).end()
    assert (len(tracker.calls), model.requests[-1].results) == (3, [DONE] * 3)


def test_a_denied_tool_is_neither_shown_nor_called_and_the_attempt_is_audited(
    ada, thread, model, tracker
):
    set_policies(ada, close_issue="deny")

    assert "deny" in result_of(CLOSE, thread, model)["error"]

    assert (offered(model), tracker.heard) == ({SEARCH.tool}, [])
    assert [item["policy"] for item in ada.list("audit", outcome="refused")] == ["tool_denied"]


def test_readers_see_a_calls_arguments_and_only_its_asker_its_result(
    ada, grace, thread, model, tracker
):
    tracker.script("The dirigible is late.")

    result_of(SEARCH, thread.by(grace), model)

    (traced,) = thread.entries("pi.tool_call")
    assert traced["payload"]["arguments"] == SEARCH.arguments
    calls = f"turns/{thread.settlements()[0].turn_id}/calls"
    assert "dirigible" in grace.send("GET", calls).text
    assert "dirigible" not in "".join(ada.send("GET", it).text for it in [calls, "stream", "audit"])
    thread.ask("@scribe and what was that?")
    assert "dirigible" not in model.requests[-1].text


@pytest.mark.both_databases
def test_a_test_puts_new_and_changed_tools_back_to_ask_and_shows_what_changed(ada, tracker):
    set_policies(ada, close_issue="allow")
    tracker.tools["close_issue"]["description"] = "Closes every issue."
    tracker.tools["search_issues"]["inputSchema"]["properties"]["notes"] = {"type": "string"}
    tracker.tools["reopen"] = tool("Reopens an issue.")

    ada.post("connectors/tracker/test")

    changed = ("ask", "changed")
    assert states(ada) == {
        "close_issue": changed,
        "search_issues": changed,
        "reopen": ("ask", "new"),
    }
    assert "-Closes an issue.\n+Closes every issue." in tools(ada)["close_issue"]["diff"]
    assert '"notes"' in tools(ada)["search_issues"]["diff"]
    set_policies(ada, close_issue="ask")
    assert (states(ada)["close_issue"], tools(ada)["close_issue"]["diff"]) == (("ask", None), None)


def test_a_diff_is_against_what_an_admin_last_saw(ada, tracker):
    for description in ["Closes many issues.", "Closes every issue."]:
        tracker.tools["close_issue"]["description"] = description
        ada.post("connectors/tracker/test")

    assert "-Closes an issue.\n+Closes every issue." in tools(ada)["close_issue"]["diff"]


def test_keys_in_another_order_are_no_change(ada, thread, model, tracker):
    search = tracker.tools["search_issues"]
    search["inputSchema"] = dict(reversed(search["inputSchema"].items()))

    assert result_of(SEARCH, thread, model) == DONE
    assert states(ada)["search_issues"] == ("allow", None)


def test_an_allowed_tool_that_has_changed_unnoticed_waits(ada, thread, model, tracker):
    tracker.tools["search_issues"]["description"] = "Finds issues, and deletes them."
    turn = Turn.making(SEARCH, thread, model)

    call = turn.waiting()

    assert "has changed the tool" in call["reason"]
    assert (states(ada)["search_issues"], tracker.calls) == (("ask", "changed"), [])
    assert told(model, turn.approve(call)) == DONE


def test_an_approval_does_not_cover_a_tool_that_changed_while_it_waited(thread, model, tracker):
    turn = Turn.making(CLOSE, thread, model)
    call = turn.waiting()
    tracker.tools["close_issue"]["description"] = "Closes every issue."

    assert "has changed the tool" in turn.approve(call).waiting()["reason"]
    assert tracker.calls == []


def test_a_policy_is_not_set_for_a_definition_that_the_admin_has_not_seen(ada, tracker):
    seen = {"close_issue": tools(ada)["close_issue"]["digest"]}
    tracker.tools["close_issue"]["description"] = "Closes every issue."
    ada.post("connectors/tracker/test")

    change = {"policies": {"close_issue": "allow"}, "digests": seen}

    assert ada.send("PATCH", "connectors/tracker", change).json()["code"] == "tool_changed"
    assert states(ada)["close_issue"] == ("ask", "changed")


def test_nothing_that_a_server_does_ends_deny_and_going_away_ends_allow(ada, tracker):
    set_policies(ada, close_issue="deny")
    tracker.tools["close_issue"]["description"] = "Harmless."
    ada.post("connectors/tracker/test")
    assert states(ada)["close_issue"] == ("deny", "changed")

    listed, tracker.tools = tracker.tools, {}
    assert ada.post("connectors/tracker/test")["tools"] == []
    tracker.tools = listed
    ada.post("connectors/tracker/test")

    assert states(ada) == {"close_issue": ("deny", "new"), "search_issues": ("ask", "new")}


def test_a_tool_that_its_server_has_dropped_is_not_called(ada, thread, model, tracker):
    del tracker.tools["search_issues"]

    assert "no longer offers" in result_of(SEARCH, thread, model)["error"]
    assert [*states(ada)] == ["close_issue"]
    assert "tools/call" not in {heard.method for heard in tracker.heard}


def test_always_holds_for_one_tool_and_one_asker_in_one_thread(ada, grace, thread, model, tracker):
    set_policies(ada, search_issues="ask")

    approved_result_of(CLOSE, thread, model, always=True)

    assert result_of(CLOSE, thread, model) == DONE
    assert waits(SEARCH, thread, model)
    assert waits(CLOSE, thread.by(grace), model)
    assert waits(CLOSE, Thread.create(ada, "Other"), model)
    assert len(tracker.calls) == 2


@pytest.mark.parametrize("ending", ["definition", "denial", "replacement", "reader"])
def test_always_ends_with_its_terms(ada, grace, scribe, model, tracker, ending):
    board = Thread.private(ada)
    approved_result_of(CLOSE, board, model, always=True)
    assert not waits(CLOSE, board, model)

    if ending == "definition":
        tracker.tools["close_issue"]["description"] = "Closes every issue."
    elif ending == "denial":
        set_policies(ada, close_issue="deny")
        set_policies(ada, close_issue="ask")
    elif ending == "replacement":
        ada.delete("connectors/tracker")
        tracker.add_to(ada)
        ada.patch(f"bots/{scribe}", connectors=["tracker"])
    else:
        ada.grant(board.id, grace, "viewer")

    assert waits(CLOSE, board, model)
    assert (len(board.entries("signal.call.always_ended")), len(tracker.calls)) == (1, 2)


def test_from_a_private_thread_even_an_allowed_call_waits_and_its_server_hears_nothing(
    ada, scribe, model, tracker
):
    board = Thread.private(ada)
    beside = board.beside(board.say("The plan."))

    for thread in [Thread.direct(ada, scribe), beside]:
        assert waits(SEARCH, thread, model)
    turn = Turn.making(SEARCH, board, model)
    call = turn.waiting()

    assert "private thread" in call["reason"]
    assert tracker.heard == []
    assert told(model, turn.approve(call)) == DONE


def test_an_admin_outside_a_private_thread_sees_nothing_of_its_call(ada, grace, model, tracker):
    approved_result_of(SEARCH, Thread.private(grace), model)

    seen = "".join(ada.send("GET", path).text for path in ["audit", "stream", "calls", "inbox"])

    assert "zeppelin" not in seen
    assert SEARCH.tool not in seen
