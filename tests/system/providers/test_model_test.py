"""`model test` tries what a bot will need, and says what the model lacks."""

import pytest

from stage.script import Answer, Call


def capable(request):
    if request.images:
        return "Yellow on the left, green on the right."
    if request.result_texts:
        return f"It gave {request.result_texts[0]}."
    return Call("get_code") if request.tools else "I see no picture."


@pytest.fixture
def stand_in(stand_in):
    stand_in.otherwise = capable
    return stand_in


def test_it_makes_a_round_trip_with_a_tool_and_shows_an_image(ada, provider, stand_in):
    # One of these drops an image in silence, and the other refuses it.
    is_blind = provider in ("deepseek", "ollama")

    outcome = ada.post("models/remote/test")

    assert (outcome["ok"], outcome["lacks"]) == (True, ["images"] * is_blind), outcome
    assert len(stand_in.refused) == (provider == "ollama")
    asked, answered = stand_in.requests[:2]
    assert asked.tools == {"get_code"}
    assert stand_in.opaque[0] in answered.text
    assert ada.list("models")[0]["images"] is not is_blind


@pytest.mark.parametrize("provider", ["anthropic"])
def test_the_owners_word_on_images_holds(ada, stand_in):
    ada.patch("models/remote", images=False)

    assert ada.post("models/remote/test")["ok"]

    assert len(stand_in.requests) == 2
    assert ada.list("models")[0]["images"] is False


@pytest.mark.parametrize("provider", ["ollama"])
def test_a_poor_model_passes_with_all_that_it_lacks_named(ada, stand_in):
    stand_in.window, stand_in.otherwise = 4096, Answer("Hello.", usage=None)

    done = ada.cli("model", "test", "remote")

    assert done.returncode == 0, done.stderr
    lacks = ada.list("models")[0]["lastTest"]["lacks"]
    assert sorted(lacks) == ["images", "tools", "usage", "window"]
    for words in ["tool", "image", "estimated", "4096", "OLLAMA_CONTEXT_LENGTH"]:
        assert words in (done.stdout + done.stderr).replace(",", "")


@pytest.mark.parametrize("provider", ["ollama"])
def test_a_server_that_refuses_tools_fails_it(ada, stand_in):
    stand_in.capabilities = {"completion"}

    outcome = ada.post("models/remote/test")

    assert (outcome["ok"], outcome["fault"]) == (False, "model")
    assert "does not support tools" in outcome["detail"]


@pytest.mark.parametrize("provider", ["openai"])
def test_a_model_on_openais_chat_address_is_told_to_switch(ada, stand_in):
    ada.patch("models/remote", api="openai")

    told = ada.cli("model", "test", "remote")

    assert told.returncode != 0
    assert "--api openai-responses" in told.stderr
    assert ada.list("models")[0]["lastTest"]["fault"] == "api"
    ada.printed("model", "set", "remote", "--api", "openai-responses")


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "deepseek", "openrouter"])
def test_a_wrong_key_and_a_wrong_name_are_told_apart(ada, stand_in):
    ada.patch("models/remote", apiKey="sk-mistyped")
    assert ada.post("models/remote/test")["fault"] == "key"

    ada.patch("models/remote", apiKey=stand_in.key, model="mistyped")
    assert ada.post("models/remote/test")["fault"] == "model"
