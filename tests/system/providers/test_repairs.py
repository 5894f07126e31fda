"""A request that a server refuses for one named part is mended, and sent again."""

import pytest

from stage.providers.claude import UNBOUND
from stage.providers.gemini import PLACEHOLDER
from stage.providers.openrouter import upstream
from stage.script import Call, Refusal

EXTRA = {"type": "extra_forbidden", "loc": ["body", "stream_options"], "msg": "Extra inputs"}


@pytest.mark.parametrize("provider", ["openai"])
def test_a_model_that_does_not_reason_is_not_asked_for_its_reasoning(thread, bot, stand_in):
    stand_in.thought = None
    stand_in.script(Call("list_threads"))

    assert thread.ask("@scribe look").status == "completed"

    assert {refusal.details["param"] for refusal in stand_in.refused} == {"include"}


@pytest.mark.parametrize(
    "refusal",
    [
        Refusal(400, "Unrecognized request argument supplied: stream_options"),
        Refusal(422, body={"object": "error", "message": {"detail": [EXTRA]}}),
    ],
    ids=["400", "Mistral's 422"],
)
def test_stream_options_are_left_out(thread, scribe, model, refusal):
    model.otherwise = lambda request: refusal if "stream_options" in request.body else "Done."

    assert thread.ask("@scribe hello").status == "completed"

    refused, mended = model.requests
    assert mended.body | {"stream_options": {"include_usage": True}} == refused.body


@pytest.mark.parametrize("provider", ["openai"])
@pytest.mark.parametrize(("cleared", "refusals"), [([], 0), (["provider"], 1)])
def test_the_output_cap_gets_the_name_that_the_server_wants(
    ada, thread, bot, stand_in, cleared, refusals
):
    ada.patch("models/remote", api="openai", maxOutputTokens=500, clear=cleared)
    ada.patch(f"bots/{bot}", tools=[])

    assert thread.ask("@scribe hello").status == "completed"

    assert stand_in.requests[0].body["max_completion_tokens"] == 500
    assert len(stand_in.refused) == refusals


@pytest.mark.parametrize(
    ("provider", "filler"), [("deepseek", '"reasoning_content": ""'), ("gemini", PLACEHOLDER)]
)
def test_a_step_that_came_with_no_thinking_gets_a_filler(thread, bot, stand_in, filler):
    stand_in.thought = None
    stand_in.script(Call("list_threads"), Call("list_threads"))

    assert thread.ask("@scribe look").status == "completed"

    assert stand_in.requests[-1].text.count(filler) == 2


@pytest.mark.parametrize(
    ("provider", "refusal"),
    [("anthropic", Refusal(400, UNBOUND)), ("openrouter", upstream(UNBOUND))],
    ids=["anthropic", "openrouter"],
)
def test_thinking_that_is_refused_is_left_out(thread, bot, stand_in, refusal):
    def refuse_the_first_thought(request):
        if stand_in.opaque[0] in request.text:
            return refusal
        return Call("list_threads") if len(request.results) < 2 else "Done."

    stand_in.script(Call("list_threads"))
    stand_in.otherwise = refuse_the_first_thought

    assert thread.ask("@scribe look").status == "completed"

    assert len(stand_in.requests[-1].results) == 2


def test_a_repair_that_does_not_help_is_tried_once(thread, scribe, model):
    model.otherwise = Refusal(400, "Unrecognized request argument supplied: stream_options")

    settlement = thread.ask("@scribe hello")

    assert (settlement.status, len(model.requests)) == ("failed", 2)
    assert "stream_options" in settlement.reason


@pytest.mark.parametrize("provider", ["openai"])
def test_tools_on_openais_chat_address_fail_the_turn_with_the_remedy(ada, thread, bot, stand_in):
    ada.patch("models/remote", api="openai")

    settlement = thread.ask("@scribe hello")

    assert (settlement.status, len(stand_in.refused)) == ("failed", 1)
    assert "--api openai-responses" in settlement.reason


def test_a_server_that_takes_no_user_after_a_result_is_told_the_steps(ada, thread, scribe, model):
    """Mistral refuses that order, which the last step's note has."""

    def reply(request):
        if [message["role"] for message in request.messages[-2:]] == ["tool", "user"]:
            return Refusal(400, "Unexpected role 'user' after role 'tool'")
        return Call("list_threads") if request.may_call_tools else "This much."

    ada.patch(f"bots/{scribe}", maxSteps=2)
    model.otherwise = reply

    thread.ask("@scribe look")

    assert thread.said_by(scribe) == ["This much."]
    assert thread.id in str(model.requests[-1].lines)
