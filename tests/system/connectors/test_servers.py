"""Servers of each kind, and ones that are dead, slow, oversized or malformed."""

import pytest

from connectors.calls import DONE, SEARCH, Turn, result_of, set_policies, told
from stage.script import Answer, Call, Cut, Refusal
from stage.thread import Thread
from stage.tracker import EVENTS, WITH_DISCOVER, Raw, RpcError, tool
from stage.wait import eventually

KINDS = {
    "json": {"page_size": 1},
    "events and sessions": {"streams": True, "keeps_sessions": True, "page_size": 1},
    "oldest": {"version": "2025-03-26", "keeps_sessions": True},
    "newest": {"version": WITH_DISCOVER, "page_size": 1},
    "newest with events": {"version": WITH_DISCOVER, "streams": True},
}


def servers(*names):
    options = [KINDS[name] for name in names]
    return pytest.mark.parametrize("server", options, ids=names, indirect=True)


def unknown_calls(thread):
    return thread.entries("signal.call.unknown")


@servers(*KINDS)
def test_each_kind_of_server_is_listed_and_called(ada, thread, model, tracker):
    assert result_of(SEARCH, thread, model) == DONE

    assert len(ada.get("connectors/tracker")["tools"]) == 2
    assert [call.arguments for call in tracker.calls] == [SEARCH.arguments]
    eventually(lambda: not tracker.sessions)


@servers("newest")
def test_the_newest_server_gets_the_headers_that_its_schema_asks_for(ada, thread, model, tracker):
    tracker.tools["größe"] = tool("Measures.", "region")
    tracker.tools["größe"]["inputSchema"]["properties"]["region"]["x-mcp-header"] = "Region"
    listed = {one["name"]: one for one in ada.post("connectors/tracker/test")["tools"]}
    set_policies(ada, größe="allow")

    assert result_of(Call(listed["größe"]["fullName"], region="Zürich"), thread, model) == DONE


def test_each_kind_of_content_comes_to_the_model_as_text(thread, model, tracker):
    def content(*blocks, **more):
        tracker.script({"content": blocks} | more)
        return result_of(SEARCH, thread, model)["content"]

    caption, data = {"type": "text", "text": "Found."}, {"open": 2}
    link = {"type": "resource_link", "name": "Seven", "uri": "issue://7"}
    embedded = {"type": "resource", "resource": {"uri": "issue://7", "text": "It leaks."}}
    image = {"type": "image", "mimeType": "image/png", "data": "AAAA"}

    assert content(link, embedded, image).splitlines() == [
        "Seven: issue://7",
        "It leaks.",
        "[an image or a sound, which is left out]",
    ]
    assert content(caption, structuredContent=data) == 'Found.\n{"open":2}'
    assert content({"type": "text", "text": '{"open": 2}'}, structuredContent=data) == '{"open": 2}'
    assert content() == ""


@pytest.mark.both_databases
def test_a_result_with_control_characters_is_kept(thread, model, tracker):
    tracker.script("a\0b\x1b[2J\u2028")

    assert result_of(SEARCH, thread, model) == {"content": "a\0b\x1b[2J\u2028"}


def test_a_refusal_is_a_failure_whose_outcome_is_known(thread, model, tracker):
    assert result_of(Call(SEARCH.tool), thread, model) == {
        "error": "Invalid arguments: query is required"
    }
    for reply, words in [
        (RpcError(-32602, "No such project"), "No such project"),
        (Refusal(429, "Slow down"), "429"),
        (Refusal(403, "Not yours"), "403"),
    ]:
        tracker.script(reply)
        result = result_of(SEARCH, thread, model)
        assert ([*result], words in result["error"]) == (["error"], True), result

    assert [entry["payload"]["ok"] for entry in thread.entries("pi.tool_result")] == [False] * 4
    assert (len(tracker.calls), unknown_calls(thread)) == (3, [])


def test_arguments_that_are_no_object_are_not_sent(thread, model, tracker):
    assert "not valid JSON" in result_of(Call(SEARCH.tool, raw="[1"), thread, model)["error"]
    assert "not a tool" in result_of(Call("tracker__reopen"), thread, model)["error"]
    assert tracker.heard == []


@servers("events and sessions")
def test_a_call_is_not_sent_again_when_its_session_has_ended(thread, model, tracker):
    tracker.script(Refusal(404, "Session not found"))

    assert "ended the session" in result_of(SEARCH, thread, model)["error"]
    assert len(tracker.calls) == 1


def test_a_dead_server_fails_its_own_call_alone(ada, thread, scribe, model, tracker, new_tracker):
    new_tracker().add_to(ada, "other")
    set_policies(ada, "other", search_issues="allow")
    ada.patch(f"bots/{scribe}", connectors=["tracker", "other"])
    tracker.script(Cut(), Cut(), method="initialize")
    calls = Answer(SEARCH, Call("other__search_issues", query="x"), Call("list_threads"))

    Turn.making(calls, thread, model).end()

    dead, other, own = model.requests[-1].results
    assert ("was not made" in dead["error"], other, len(own["items"])) == (True, DONE, 1)
    assert unknown_calls(thread) == []
    assert "tracker" in ada.refusal("POST", "connectors/tracker/test")[1]
    assert result_of(SEARCH, thread, model) == DONE


BROKEN = {
    "dropped": Cut(),
    "ended early": Cut(cleanly=True),
    "a gateway's error": Refusal(504, "Gateway timeout"),
    "not JSON": Raw(b'{"jsonrpc": "2.0", '),
    "a page": Raw(b"<html>Sign in</html>", "text/html"),
    "events that are not JSON": Raw(b"data: {{{\n\n", EVENTS),
    "no result of a tool": {"content": "Done."},
    "too large": "x" * 5 * 2**20,
}


@servers("json", "events and sessions")
def test_a_broken_answer_leaves_the_outcome_unknown_without_a_wait_or_a_repeat(
    ada, thread, model, tracker
):
    # A call that waited for its time limit would outlast the test.
    ada.patch("connectors/tracker", timeoutSeconds=300)
    tracker.script(*BROKEN.values())

    Turn.making(Answer(*[SEARCH] * len(BROKEN)), thread, model).end()

    results = dict(zip(BROKEN, model.requests[-1].results, strict=True))
    assert {name: it for name, it in results.items() if it.get("outcome") != "unknown"} == {}
    assert tracker.streams or "4 MiB" in results["too large"]["error"]
    assert len(tracker.calls) == len(unknown_calls(thread)) == len(BROKEN)
    assert result_of(SEARCH, thread, model) == DONE


@servers("json", "events and sessions")
def test_a_slow_call_is_hung_up_on_at_its_time_limit(ada, thread, model, tracker):
    ada.patch("connectors/tracker", timeoutSeconds=2)
    gate = tracker.hold()

    result = result_of(SEARCH, thread, model)

    assert ("within 2 s" in result["error"], result["outcome"]) == (True, "unknown")
    assert "unknown_call" in [item["kind"] for item in ada.list("inbox")]
    gate.wait_until_abandoned()


def test_an_answer_to_another_request_is_not_taken_for_the_calls(ada, thread, model, tracker):
    ada.patch("connectors/tracker", timeoutSeconds=2)
    tracker.script(Raw(b'{"jsonrpc": "2.0", "id": "other", "result": {"content": []}}'))

    assert result_of(SEARCH, thread, model)["outcome"] == "unknown"


def test_a_server_that_is_slow_to_greet_is_sent_no_call(ada, thread, model, tracker):
    ada.patch("connectors/tracker", timeoutSeconds=1)
    gate = tracker.hold("initialize")

    result = result_of(SEARCH, thread, model)

    assert ("was not made" in result["error"], "outcome" in result) == (True, False)
    gate.wait_until_abandoned()
    assert tracker.calls == []


def test_a_call_under_way_holds_up_no_write_and_no_other_turn(ada, thread, model, tracker):
    gate = tracker.hold()
    turn = Turn.making(SEARCH, thread, model)
    gate.wait_until_reached()

    ada.patch("connectors/tracker", timeoutSeconds=100)
    assert result_of(SEARCH, Thread.create(ada, "Other"), model) == DONE

    gate.open()
    assert told(model, turn) == DONE


def test_a_long_result_is_cut_to_the_models_room_and_says_so(thread, model, tracker):
    tracker.script("ü\n" * 2**18)

    result = result_of(SEARCH, thread, model)

    assert 1000 < len(result["content"]) < 2**17
    assert "did not fit" in result["cut"]
