"""A default bot, with each provider."""

import pytest

from providers.bills import FIRST, FOR_BOTH, FOR_THE_FIRST, SECOND, assert_billed
from stage.providers.prompt import prompt
from stage.script import Answer, Call, Cut, Gate


def test_a_two_step_turn_sends_the_thinking_back_and_costs_the_list_price(
    ada, thread, bot, provider, stand_in
):
    calls = [Call("read_artifact", artifactId=ada.document("On Friday.")), Call("list_threads")]
    stand_in.script(
        Answer("Looking.", *calls, usage=FIRST), Answer("We ship ", "then.", usage=SECOND)
    )

    settlement = thread.ask("@scribe when do we ship?")

    assert stand_in.refused == []
    assert settlement.status == "completed", settlement.reason
    assert thread.said_by(bot) == ["We ship then."]
    first, second = stand_in.requests
    document, threads = second.results
    assert (document["content"], threads["items"][0]["title"]) == ("On Friday.", "Launch")
    assert second.texts("assistant") == ["Looking."]
    assert stand_in.opaque[0] in second.text
    assert prompt(second).startswith(prompt(first))
    assert_billed(ada, FOR_BOTH[provider])

    shown = str([thread.entries(), ada.list(f"turns/{settlement.turn_id}/calls")])
    assert not any(hidden in shown for hidden in [stand_in.thought, *stand_in.opaque])


def test_a_cut_answer_is_marked_and_costs_the_list_price(ada, thread, bot, provider, stand_in):
    stand_in.script(Answer("Run it on every host except", finish="length", usage=FIRST))

    assert thread.ask("@scribe where do I run it?").status == "completed"

    answer = thread.entries("chat")[-1]["payload"]
    assert (answer["text"], answer.get("cut")) == ("Run it on every host except", "length")
    assert_billed(ada, FOR_THE_FIRST[provider])


@pytest.mark.own_server
@pytest.mark.both_databases
def test_after_a_crash_between_steps_the_prompt_is_as_it_was(
    node, ada, grace, thread, bot, provider, stand_in
):
    memory, gate = ada.document("We ship on Monday.\n", "Memory"), Gate()
    ada.patch(f"bots/{bot}", artifactIds=[memory])
    stand_in.script(
        Answer(Call("create_artifact", kind="doc", name="minutes", content="x"), usage=FIRST),
        Answer(gate),
        Answer("Taken.", usage=SECOND),
    )
    asking = thread.say("@scribe take minutes")
    gate.wait_until_reached()
    thread.by(grace).say("One more thing.")
    ada.post(
        "tools/edit_artifact",
        artifactId=memory,
        baseVersion=1,
        edits=[{"old": "Monday", "new": "Friday"}],
    )

    node.restart()

    settlement = thread.settlement(asking)
    assert stand_in.refused == []
    assert settlement.status == "completed", settlement.reason
    assert thread.said_by(bot) == ["Taken."]
    assert [proposal["name"] for proposal in ada.list("proposals")] == ["minutes"]
    _, before, after = stand_in.requests
    assert after.body == before.body
    assert stand_in.opaque[0] in after.text
    assert_billed(ada, FOR_BOTH[provider])

    assert thread.ask("@scribe and now?").status == "completed"
    assert "We ship on Friday." in stand_in.requests[-1].text
    assert "One more thing." in stand_in.requests[-1].text
    assert stand_in.refused == []


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "openrouter"])
def test_an_answer_that_a_filter_cuts_is_marked_so(thread, bot, stand_in):
    stand_in.script(Answer("Mix the", finish="filter"))

    thread.ask("@scribe how?")

    answer = thread.entries("chat")[-1]["payload"]
    assert (answer["text"], answer.get("cut")) == ("Mix the", "filter")


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openrouter"])
def test_a_refusal_keeps_its_words(thread, bot, stand_in):
    stand_in.script(Answer(declined="I cannot help with that."))

    thread.ask("@scribe how?")

    assert thread.said_by(bot) == ["I cannot help with that."]
    assert len(stand_in.requests) == 1


@pytest.mark.parametrize("provider", ["openai", "anthropic", "deepseek"])
def test_a_cut_call_is_neither_made_nor_asked_for_again(ada, thread, bot, stand_in):
    call = Call("create_artifact", raw='{"kind": "doc", "name": "plan", "content": "First, ')
    stand_in.otherwise = Answer(call, finish="length")

    settlement = thread.ask("@scribe write the plan")

    assert (settlement.status, len(stand_in.requests)) == ("failed", 1)
    assert "output" in settlement.reason
    assert ada.list("proposals") == thread.entries("pi.tool_result") == []


def test_an_answer_that_is_cut_while_it_thinks_fails_and_is_paid_for(
    ada, thread, bot, provider, stand_in
):
    stand_in.otherwise = Answer(finish="length", usage=FIRST)

    settlement = thread.ask("@scribe think hard")

    assert (settlement.status, len(stand_in.requests)) == ("failed", 1)
    assert "output" in settlement.reason
    assert_billed(ada, FOR_THE_FIRST[provider])


@pytest.mark.parametrize("provider", ["openai", "anthropic", "deepseek"])
def test_a_stream_that_breaks_while_it_thinks_is_estimated(ada, thread, bot, stand_in):
    stand_in.thought = "On the other hand. " * 200
    stand_in.script(Answer(Cut()))

    assert thread.ask("@scribe think hard").status == "completed"

    assert ada.get("usage")["estimated"]["outputTokens"] > 500
    assert stand_in.requests[1].body == stand_in.requests[0].body


def test_the_last_step_forbids_tools_and_rewrites_nothing(ada, thread, bot, stand_in):
    ada.patch(f"bots/{bot}", maxSteps=3)
    stand_in.script(Call("list_threads"), Call("list_threads"), "This much I know.")

    assert thread.ask("@scribe look").status == "completed"

    assert stand_in.refused == []
    assert [request.may_call_tools for request in stand_in.requests] == [True, True, False]
    _, before, last = stand_in.requests
    assert prompt(last).startswith(prompt(before))
    assert "answer now" in last.lines[-1]["note"].lower()
    assert all(part in last.text for part in stand_in.opaque[:2])


def test_a_model_that_calls_a_tool_even_then_is_asked_with_none(ada, thread, bot, stand_in):
    ada.patch(f"bots/{bot}", maxSteps=2)
    stand_in.otherwise = lambda request: Call("list_threads") if request.tools else "This much."

    assert thread.ask("@scribe look").status == "completed"

    assert stand_in.refused == []
    assert thread.said_by(bot) == ["This much."]
    last = stand_in.requests[-1]
    assert thread.id in str(last.lines + last.results)


@pytest.mark.parametrize("provider", ["anthropic", "ollama"])
def test_a_silent_model_fails_the_turn_and_frees_the_thread(ada, thread, bot, stand_in):
    """Claude falls silent in the middle of its stream, and Ollama before its headers."""
    ada.patch("models/remote", silenceSeconds=1)
    stand_in.otherwise = Answer(Gate(), "Too late.")

    settlement = thread.ask("@scribe hello")

    assert settlement.status == "failed"
    assert "silent" in settlement.reason
    assert len(stand_in.requests) <= 1
    assert thread.turns() == []


@pytest.mark.own_server("--stuck-after=1")
@pytest.mark.parametrize("provider", ["deepseek"])
def test_silence_has_a_limit_with_no_setting_too(thread, bot, stand_in):
    stand_in.otherwise = Answer(Gate(), "Too late.")

    assert "silent" in thread.ask("@scribe hello").reason
