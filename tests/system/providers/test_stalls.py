"""A server that is up, and gives no answer."""

import time

import pytest

from stage.script import Frames, Refusal


def for_ever(frame):
    while True:
        yield frame
        time.sleep(0.1)


@pytest.mark.parametrize(
    ("api", "frame"), [("openai", b": keep-alive\n\n"), ("anthropic", {"type": "ping"})]
)
def test_keeping_the_connection_alive_is_no_answer(ada, thread, scribe, model, frame):
    ada.patch("models/scripted", silenceSeconds=1)
    model.otherwise = Frames()
    model.otherwise.frames = for_ever(frame)

    assert "silent" in thread.ask("@scribe hello").reason


def test_a_wait_that_gemini_puts_in_the_body_counts(thread, scribe, model):
    error = {"code": 429, "message": "Quota exceeded.", "details": [{"retryDelay": "3600s"}]}
    model.script(Refusal(429, body=[{"error": error}]))

    assert "Quota exceeded" in thread.ask("@scribe hello").reason

    assert len(model.requests) == 1


def test_tokens_that_are_counted_with_a_failure_are_billed(ada, thread, scribe, model):
    choice = {"index": 0, "finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"}
    usage = {"prompt_tokens": 5000, "completion_tokens": 0, "total_tokens": 9000}
    model.script(Frames({"choices": [choice], "usage": usage}), "Done.")

    assert thread.ask("@scribe hello").status == "completed"

    used = ada.get("usage")
    assert (used["inputTokens"], used["outputTokens"]) == (5000 + 100, 4000 + 10)
