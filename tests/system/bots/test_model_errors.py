import pytest

from stage.model import APIS
from stage.script import Answer, Call, Cut, Frames, Gate, Refusal

pytestmark = pytest.mark.parametrize("api", APIS)

AT_ONCE = {"Retry-After": "0"}


@pytest.mark.parametrize(
    "fault",
    [
        Refusal(429, "slow down", AT_ONCE),
        Refusal(500),
        Answer("Half an ans", Cut()),
        Answer("Half an ans", Cut(cleanly=True)),
        Answer(Call("create_artifact", kind="doc", name="half", content="x"), Cut(cleanly=True)),
        Frames({"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}),
    ],
    ids=["429", "500", "dropped", "ended early", "ended after a call", "error frame"],
)
def test_a_passing_fault_is_tried_again(ada, thread, scribe, model, fault):
    model.script(fault, "Whole.")

    assert thread.ask("@scribe hello").status == "completed"

    assert thread.said_by(scribe) == ["Whole."]
    assert thread.entries("pi.") == []
    first, second = model.requests
    assert first.body == second.body


def test_a_server_that_asks_for_a_long_wait_is_not_called_again(thread, scribe, model):
    model.script(Refusal(429, "come back tomorrow", {"Retry-After": "86400"}))

    settlement = thread.ask("@scribe hello")

    assert settlement.status == "failed"
    assert "429: come back tomorrow" in settlement.reason
    assert len(model.requests) == 1


def test_a_fault_that_stays_fails_the_turn_by_name(thread, scribe, model):
    model.otherwise = Refusal(500, "the disk is full", AT_ONCE)

    settlement = thread.ask("@scribe hello")

    assert settlement.status == "failed"
    assert "500: the disk is full" in settlement.reason
    assert len(model.requests) == 4
    assert thread.said_by(scribe) == []


def test_a_stream_that_is_cut_on_the_last_try_posts_nothing(thread, scribe, model):
    model.script(*[Refusal(503, headers=AT_ONCE)] * 3, Answer("Half an ans", Cut()))

    settlement = thread.ask("@scribe hello")

    assert settlement.status == "failed"
    assert "cut midway" in settlement.reason
    assert thread.said_by(scribe) == []


def test_a_second_try_replaces_the_draft(thread, scribe, model):
    seen, shown = Gate(), ""
    model.script(Answer("False start", seen, Cut()), Answer("Afresh", Gate()))

    with thread.follow(drafts="true") as events:
        thread.say("@scribe hello")
        for draft in (data for name, data in events if name == "draft"):
            shown = draft["text"] if draft["reset"] else shown + draft["text"]
            seen.open()
            if "Afresh" in shown:
                break

    assert shown == "Afresh"


def test_a_refused_key_is_named_and_not_shown(workspace, thread, scribe, model):
    model.otherwise = Refusal(401, f"{model.key} is not a key")

    settlement = thread.ask("@scribe hello")

    assert settlement.status == "failed"
    assert "refused the key (401" in settlement.reason
    assert len(model.requests) == 1
    assert not workspace.node.site.holds(model.key)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (Call("search", raw='{"query": "unclosed'), "not valid JSON"),
        (Call("search", raw="[1, 2]"), "not an object"),
        (Call("search", words="launch"), "words"),
        (Call("make_tea"), "make_tea"),
    ],
    ids=["not json", "not an object", "wrong field", "no such tool"],
)
def test_a_bad_call_goes_back_to_the_model_with_the_reason(thread, scribe, model, call, reason):
    model.script(call, "Sorry.")

    assert thread.ask("@scribe look").status == "completed"

    [result] = model.requests[1].results
    assert reason in result["error"]
    assert thread.entries("pi.tool_result")[0]["payload"]["ok"] is False


def test_an_empty_answer_fails_visibly(thread, scribe, model):
    model.script(" \n")

    settlement = thread.ask("@scribe hello")

    assert (settlement.status, settlement.reason) == ("failed", "the model gave an empty answer")
