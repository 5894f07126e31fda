"""A window that is smaller than Byline assumes."""

import pytest

from providers.long_thread import fill, is_summary, sum_up_or_answer
from stage.providers.openai import OVERFLOW
from stage.script import Frames, Refusal

QUESTION = "@scribe where are we?"


def shown(member, name="remote"):
    [model] = [model for model in member.list("models") if model["name"] == name]
    return model


def names(window, reason):
    return str(window) in reason.replace(",", "")


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "deepseek", "openrouter", "ollama"])
def test_a_test_learns_the_window_that_is_served(ada, stand_in):
    stand_in.window = 123_456
    assert (shown(ada)["servedTokens"], shown(ada)["contextTokens"]) == (None, 32_000)

    ada.post("models/remote/test")

    assert (shown(ada)["servedTokens"], shown(ada)["contextTokens"]) == (123_456, 123_456)


def listing(**fields):
    other = {"id": "tiny-2", "context_length": 99_000}
    return {"/v1/models": {"data": [other, {"id": "tiny"} | fields]}}


@pytest.mark.parametrize(
    ("pages", "served"),
    [
        (listing(max_model_len=20_000), 20_000),
        (listing(max_context_length=20_000), 20_000),
        (listing(meta={"n_ctx": 20_000, "n_ctx_train": 131_072}), 20_000),
        ({"/props": {"default_generation_settings": {"n_ctx": 20_000}}}, 20_000),
        (listing(meta={"n_ctx_train": 131_072}), None),
        (listing(context_length=None), None),
        (listing(context_length=0), None),
        ({"/v1/models": {"data": "none"}}, None),
    ],
    ids=["vLLM", "Mistral", "llama.cpp", "props", "trained", "null", "zero", "nonsense"],
)
def test_other_servers_tell_it_in_their_own_ways(workspace, ada, model, pages, served):
    workspace.add_model(model)
    model.pages = pages

    assert ada.post("models/scripted/test")["ok"]

    assert shown(ada, "scripted")["servedTokens"] == served


@pytest.mark.parametrize("provider", ["ollama"])
@pytest.mark.parametrize(("in_modelfile", "served"), [(True, 8192), (False, None)])
def test_an_unloaded_model_has_its_modelfiles_window_and_not_its_trained_one(
    ada, stand_in, in_modelfile, served
):
    stand_in.window, stand_in.stays_loaded = 8192, False
    stand_in.modelfile_sets_window = in_modelfile

    ada.post("models/remote/test")

    assert shown(ada)["servedTokens"] == served


@pytest.mark.parametrize("provider", ["deepseek"])
def test_the_smaller_of_the_owners_and_the_servers_holds(ada, stand_in):
    stand_in.window = 50_000
    ada.post("models/remote/test")

    assert ada.patch("models/remote", contextTokens=60_000)["contextTokens"] == 50_000
    assert ada.patch("models/remote", contextTokens=40_000)["contextTokens"] == 40_000
    assert ada.patch("models/remote", clear=["contextTokens"])["contextTokens"] == 50_000
    assert ada.patch("models/remote", model="deepseek-flash")["servedTokens"] is None


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "deepseek", "openrouter"])
def test_an_overflow_teaches_the_window_and_the_turn_goes_on(ada, thread, bot, stand_in):
    stand_in.window, stand_in.otherwise = 8000, sum_up_or_answer
    fill(thread, 30)

    settlement = thread.ask(QUESTION)

    assert settlement.status == "completed", settlement.reason
    assert names(8000, settlement.reason)
    assert stand_in.requests[-1].lines[-1]["text"] == QUESTION
    assert shown(ada)["servedTokens"] == 8000
    assert thread.ask(QUESTION).status == "completed"
    assert len(stand_in.refused) == 1


@pytest.mark.parametrize("provider", ["openai"])
def test_an_overflow_that_names_no_window_shrinks_the_prompt_until_it_fits(thread, bot, stand_in):
    stand_in.window, stand_in.otherwise = 8000, sum_up_or_answer
    fill(thread, 30)

    assert thread.ask(QUESTION).status == "completed"

    assert stand_in.refused
    assert stand_in.requests[-1].lines[-1]["text"] == QUESTION


VLLM = (
    "This model's maximum context length is 8000 tokens. However, your prompt contains at least "
    "8001 input tokens, which exceeds this limit even without any output tokens."
)
LLAMA = "request (9900 tokens) exceeds the available context size (8000 tokens), try increasing it"
MISTRAL = {"object": "error", "message": "Prompt 9900 > 8000 maximum context length"}
OPENAI = "Input tokens exceed the configured limit of 8000 tokens. Your messages resulted in 9900."
LM_STUDIO = "Message too long: 9900 tokens exceeds the 8000-token context window."
IN_A_STREAM = {"type": "error", "error": {"code": "context_length_exceeded", "message": OVERFLOW}}


@pytest.mark.parametrize(
    ("api", "overflow", "served"),
    [
        ("openai", Refusal(400, VLLM), 8000),
        ("openai", Refusal(400, LLAMA, details={"n_prompt_tokens": 9900, "n_ctx": 8000}), 8000),
        ("openai", Refusal(400, body=MISTRAL), 8000),
        ("openai", Refusal(400, OPENAI, details={"code": "context_length_exceeded"}), 8000),
        ("openai", Frames({"error": {"message": LM_STUDIO}}), 8000),
        ("openai-responses", Frames(IN_A_STREAM), None),
    ],
    ids=["vLLM", "llama.cpp", "Mistral", "OpenAI's chat", "LM Studio", "OpenAI's stream"],
)
def test_other_servers_overflow_in_their_own_words(ada, thread, scribe, model, overflow, served):
    fill(thread, 30)
    model.script(overflow)
    model.otherwise = sum_up_or_answer

    assert thread.ask(QUESTION).status == "completed"

    assert len(model.requests[-1].text) < 0.9 * len(model.requests[0].text)
    assert served in (None, shown(ada, "scripted")["servedTokens"])


@pytest.mark.parametrize("provider", ["anthropic", "openai", "ollama"])
def test_a_window_that_nothing_fits_in_fails_the_turn_by_name(ada, thread, bot, stand_in):
    stand_in.window = 1024
    ada.patch(f"bots/{bot}", instructions="Be thorough. " * 400)

    settlement = thread.ask(QUESTION)

    assert settlement.status == "failed"
    assert "window" in settlement.reason
    assert thread.said_by(bot) == []
    assert len(stand_in.refused) <= 4


@pytest.mark.parametrize("provider", ["ollama"])
@pytest.mark.parametrize("cleared", [[], ["provider"]], ids=["named", "by its fingerprint"])
def test_ollamas_silent_truncation_is_noticed_and_mended(ada, thread, bot, stand_in, cleared):
    ada.patch("models/remote", clear=cleared)
    stand_in.window, stand_in.otherwise = 4096, sum_up_or_answer
    fill(thread, 12)

    settlement = thread.ask(QUESTION)

    assert thread.said_by(bot) == ["Done."], settlement.reason
    assert names(4096, settlement.reason)
    assert stand_in.requests[-1].lines[-1]["text"] == QUESTION
    assert shown(ada)["contextTokens"] == 4096
    assert thread.ask(QUESTION).status == "completed"
    assert len(stand_in.truncated) == 1


@pytest.mark.parametrize("provider", ["ollama"])
def test_with_no_word_of_the_window_the_count_gives_a_truncation_away(thread, bot, stand_in):
    stand_in.window, stand_in.stays_loaded, stand_in.otherwise = 8192, False, sum_up_or_answer
    fill(thread, 30)

    settlement = thread.ask(QUESTION)

    assert stand_in.truncated
    assert thread.said_by(bot) == ["Done."], settlement.reason
    assert "window" in settlement.reason


@pytest.mark.parametrize("provider", ["ollama"])
def test_a_summary_of_a_truncated_prompt_is_not_kept(ada, thread, bot, stand_in):
    stand_in.window, stand_in.otherwise = 8192, sum_up_or_answer
    fill(thread, 120)

    assert thread.ask(QUESTION).status == "completed"

    assert is_summary(stand_in.truncated[0])
    assert stand_in.requests[-1].lines[0] == {"summaryOfEarlier": "They made points."}


@pytest.mark.parametrize("provider", ["ollama"])
def test_a_prompt_that_fits_is_asked_once(ada, thread, bot, stand_in):
    stand_in.window = 8192

    assert thread.ask(QUESTION).status == "completed"

    assert (len(stand_in.requests), stand_in.truncated) == (1, [])
    assert shown(ada)["servedTokens"] == 8192


@pytest.mark.parametrize("provider", ["ollama"])
def test_a_prompt_that_is_reckoned_too_large_and_fits_is_answered(ada, thread, bot, stand_in):
    stand_in.window = 4096
    ada.post("models/remote/test")
    ada.patch(f"bots/{bot}", instructions="Be thorough. " * 480)

    assert thread.ask(QUESTION).status == "completed"

    assert stand_in.truncated == []
