"""Streams as real servers send them, which is seldom as the format says."""

import json
import secrets

import pytest

from stage.model import APIS
from stage.responses import responses
from stage.script import Answer, Call, Frames, Gate
from stage.thread import Thread, follow
from stage.wire import anthropic, block, chunk, encode, openai

USAGE = {"prompt_tokens": 7, "completion_tokens": 3}


def piece(arguments, name=None, **place):
    function = {"arguments": arguments} | ({"name": name} if name else {})
    return chunk(tool_calls=[place | {"function": function}])


@pytest.mark.parametrize(
    "odd",
    [
        {"choices": []},
        {"choices": [], "usage": None},
        {"choices": [{"index": 0}]},
        {"choices": [{"index": 0, "delta": None}]},
        {"id": "no choices at all"},
        chunk(content=None, tool_calls=None),
        chunk(content="", tool_calls=[]),
        chunk(finish_reason=""),
        chunk(reasoning_content="Let me think."),
        chunk() | {"error": None},
    ],
    ids=json.dumps,
)
def test_a_frame_with_no_text_loses_none(thread, scribe, model, odd):
    ending = [chunk("stop"), "[DONE]"]
    model.script(Frames(odd, chunk(content="One, "), odd, chunk(content="two."), *ending))

    assert thread.ask("@scribe count").status == "completed"
    assert thread.said_by(scribe) == ["One, two."]
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "ending",
    [
        [chunk(content="two."), chunk("stop")],
        [chunk(content="two."), "[DONE]"],
        [chunk("stop", content="two."), "[DONE]"],
        [chunk("stop", content="two.") | {"usage": USAGE}],
        [chunk(content="two."), {"choices": [{"index": 0, "finish_reason": "stop"}]}],
    ],
    ids=["no done", "no reason", "text with reason", "all in one", "no delta"],
)
def test_each_way_to_end_a_stream_keeps_the_text(thread, scribe, model, ending):
    model.script(Frames(chunk(content="One, "), *ending))

    assert thread.ask("@scribe count").status == "completed"
    assert thread.said_by(scribe) == ["One, two."]


FRAMINGS = {
    "a byte at a time": lambda stream: [bytes([byte]) for byte in stream],
    "CRLF": lambda stream: [stream.replace(b"\n", b"\r\n")],
    "comments": lambda stream: [stream.replace(b"\n\n", b"\n\n: still working\n\n")],
    "no space": lambda stream: [stream.replace(b"data: ", b"data:")],
    "no last line end": lambda stream: [stream.rstrip()],
}


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("framing", FRAMINGS)
def test_any_framing_of_the_events_keeps_the_text(thread, scribe, model, framing):
    formats = {"openai": openai, "openai-responses": responses, "anthropic": anthropic}
    frames = formats[model.api](Answer("Één, ", "二 🎉"))
    model.script(Frames(*FRAMINGS[framing](b"".join(map(encode, frames)))))

    assert thread.ask("@scribe count").status == "completed"
    assert thread.said_by(scribe) == ["Één, 二 🎉"]


@pytest.mark.parametrize("api", ["anthropic"])
def test_thinking_and_unknown_events_are_passed_over(thread, scribe, model):
    opening, *rest = anthropic(Answer("Two."))
    thinking = block(7, {"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", ["Hm."])
    model.script(Frames(opening, *thinking, {"type": "from_the_future"}, *rest))

    assert thread.ask("@scribe count").status == "completed"
    assert thread.said_by(scribe) == ["Two."]


BUSY = {"code": "server_error", "message": "busy"}


@pytest.mark.parametrize(
    ("api", "frames"),
    [
        ("openai", [chunk(content="Half"), chunk("error", content="") | {"error": BUSY}, "[DONE]"]),
        ("openai", [chunk(content="Half"), chunk("insufficient_system_resource"), "[DONE]"]),
        ("openai-responses", [{"type": "error"} | BUSY]),
        ("openai-responses", [{"type": "response.failed", "response": {"error": BUSY}}]),
    ],
    ids=["OpenRouter", "DeepSeek", "flat error", "failed response"],
)
def test_a_failure_inside_a_stream_is_no_answer(thread, scribe, model, frames):
    model.script(Frames(*frames), "Whole.")

    assert thread.ask("@scribe hello").status == "completed"
    assert thread.said_by(scribe) == ["Whole."]


def test_mistrals_content_in_parts_gives_its_text_and_not_its_thinking(thread, scribe, model):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    parts = [thinking, {"type": "text", "text": "One, "}]
    model.script(Frames(chunk(content=parts), chunk("stop", content="two."), "[DONE]"))

    assert thread.ask("@scribe count").status == "completed"
    assert thread.said_by(scribe) == ["One, two."]


FIRST, SECOND = '{"query": "first"}', '{"query": "second"}'
TWO_CALLS = {
    "no index": [
        piece(FIRST[:5], "search", id="a"),
        piece(FIRST[5:]),
        piece(SECOND[:5], "search", id="b"),
        piece(SECOND[5:]),
    ],
    "repeated index": [
        piece(FIRST[:5], "search", id="a", index=0),
        piece(FIRST[5:], index=0),
        piece(SECOND[:5], "search", id="b", index=0),
        piece(SECOND[5:], index=0),
    ],
    "no index and no id": [piece(FIRST, "search"), piece(SECOND, "search")],
    "repeated index and id": [
        piece(FIRST, "search", id="a", index=0),
        piece(SECOND, "search", id="a", index=0),
    ],
    "interleaved": [
        piece(FIRST[:5], "search", id="a", index=0),
        piece(SECOND[:5], "search", id="b", index=1),
        piece(FIRST[5:], index=0),
        piece(SECOND[5:], index=1),
    ],
    "counted from one": [
        piece(FIRST, "search", id="a", index=1),
        piece(SECOND, "search", id="b", index=2),
    ],
    "name and id in every piece": [
        piece(FIRST[:5], "search", id="a", index=0),
        piece(FIRST[5:], "search", id="a", index=0),
        piece(SECOND, "search", id="b", index=1),
    ],
}


@pytest.mark.parametrize("shape", TWO_CALLS)
def test_every_tool_call_arrives(ada, thread, scribe, model, shape):
    model.script(Frames(*TWO_CALLS[shape], chunk("tool_calls"), "[DONE]"))

    settlement = thread.ask("@scribe look twice")

    assert settlement.status == "completed"
    calls = ada.list(f"turns/{settlement.turn_id}/calls")
    assert [call["arguments"] for call in calls] == [{"query": "first"}, {"query": "second"}]
    assert len({call["id"] for call in calls}) == 2
    assert ["items" in result for result in model.requests[1].results] == [True, True]


@pytest.mark.both_formats
def test_text_and_several_calls_arrive_in_one_answer(ada, thread, scribe, model):
    calls = [Call("list_threads", raw=""), Call("read_thread", threadId=thread.id)]
    model.script(Answer("Looking.", *calls))

    assert thread.ask("@scribe look").status == "completed"

    threads, messages = model.requests[1].results
    assert threads["items"][0]["title"] == messages["title"] == "Launch"
    assert model.requests[1].texts("assistant") == ["Looking."]
    kinds = [entry["payload"]["type"] for entry in thread.entries("pi.")]
    assert kinds == ["pi.assistant", *["pi.tool_call"] * 2, *["pi.tool_result"] * 2]


@pytest.mark.parametrize("api", APIS)
def test_missing_usage_is_estimated_and_not_zero(ada, thread, scribe, model):
    model.script(Answer("No count comes with this.", usage=None))

    assert thread.ask("@scribe hello").status == "completed"

    usage = ada.get("usage")
    assert (usage["inputTokens"], usage["outputTokens"]) == (0, 0)
    assert min(usage["estimated"].values()) > 0


def next_draft(events):
    return next(data for name, data in events if name == "draft")


@pytest.mark.parametrize("api", APIS)
def test_readers_watch_a_draft_that_is_not_stored(workspace, ada, grace, thread, scribe, model):
    first, second, word = Gate(), Gate(), secrets.token_hex(8)
    model.script(Answer("A thought: ", first, word, second))

    with thread.by(grace).follow(drafts="true") as events:
        asking = thread.say("@scribe think")
        beginning = next_draft(events)
        stored = thread.entries()
        first.open()
        more = next_draft(events)

    assert (beginning["text"], beginning["reset"]) == ("A thought: ", True)
    assert (beginning["botId"], beginning["actingFor"]) == (scribe, ada.id)
    assert (more["text"], more["reset"]) == (word, False)
    with thread.follow(drafts="true") as events:
        assert next_draft(events)["text"] == f"A thought: {word}"
    assert thread.entries() == stored
    assert not workspace.node.site.holds(word)

    second.open()
    assert thread.settlement(asking).status == "completed"
    assert len(thread.entries()) == len(stored) + 2


def test_a_reader_gets_no_drafts_unless_it_asks(thread, scribe, model):
    gate, names = Gate(), set()
    model.script(Answer("Half", gate))

    with thread.follow() as plain, thread.follow(drafts="true") as events:
        thread.say("@scribe think")
        next_draft(events)
        gate.open()
        for name, data in plain:
            names.add(name)
            if "signal.dispatch.completed" in json.dumps(data):
                break

    assert names == {"data", "control"}


def test_a_draft_in_a_private_thread_reaches_no_outsider(ada, grace, thread, scribe, model):
    private = Thread.create(ada, private=True)
    model.script(Answer("Private", Gate()), Answer("Public", Gate()))

    with follow(grace, "stream", drafts="true") as outside, private.follow(drafts="true") as inside:
        private.say("@scribe think")
        assert next_draft(inside)["text"] == "Private"
        thread.say("@scribe think")
        assert next_draft(outside)["text"] == "Public"
