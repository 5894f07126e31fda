"""What is asked of a model: by its exact name, with nothing guessed, and so that it is cached."""

import pytest

from providers.long_thread import fill
from stage.model import APIS
from stage.script import Answer, Call, Usage

NAMES = ["qwen3-max", "mistral-medium", "ft:x:acme::A1", "o3-high", "claude-x-low", "a/b:8b"]


@pytest.mark.parametrize("api", APIS)
def test_a_name_is_sent_exactly_and_no_effort_is_read_into_it(ada, thread, scribe, model):
    for name in NAMES:
        ada.patch("models/scripted", model=name)
        assert thread.ask("@scribe hello").status == "completed"

    assert [request.body["model"] for request in model.requests] == NAMES
    assert not any(request.effort or "thinking" in request.body for request in model.requests)


CAP_NAMES = {"openai": "max_output_tokens"}


def test_an_effort_and_an_output_cap_are_sent_only_when_they_are_set(
    ada, thread, bot, provider, stand_in
):
    thread.ask("@scribe one")
    ada.patch("models/remote", reasoningEffort="xhigh", maxOutputTokens=777)
    thread.ask("@scribe two")

    assert stand_in.refused == []
    plain, chosen = stand_in.requests
    assert plain.effort is None
    assert (plain.output_cap is None) == (provider != "anthropic")
    assert (chosen.effort, chosen.body[CAP_NAMES.get(provider, "max_tokens")]) == ("xhigh", 777)


@pytest.mark.parametrize("provider", ["openai"])
def test_openai_is_asked_to_store_nothing_and_to_cache_by_one_key(thread, bot, stand_in):
    stand_in.script(Call("list_threads"))

    thread.ask("@scribe one")
    thread.ask("@scribe two")

    bodies = [request.body for request in stand_in.requests]
    assert len({body["prompt_cache_key"] for body in bodies}) == 1
    for body in bodies:
        assert body["store"] is False
        assert body["include"] == ["reasoning.encrypted_content"]
        # The newest models put `instructions` after the input, and never cache them.
        assert (body["input"][0]["role"], body.get("instructions")) == ("developer", None)
        assert {tool["strict"] for tool in body["tools"]} == {False}


# Twelve calls and their results are more blocks than one of Anthropic's marks looks back over.
@pytest.mark.parametrize(
    ("provider", "calls"),
    [("openai", 2), ("anthropic", 12), ("gemini", 2), ("deepseek", 2), ("openrouter", 2)],
)
def test_each_step_reads_all_of_the_one_before_from_the_cache(thread, bot, stand_in, calls):
    fill(thread, 3)
    look = Call("list_threads")
    stand_in.script(look, Answer(*[look] * calls), look, look)

    assert thread.ask("@scribe look").status == "completed"

    assert stand_in.refused == []
    counts = stand_in.counts
    assert [count.cached for count in counts[1:]] == [count.input for count in counts[:-1]]


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "deepseek", "openrouter"])
def test_the_next_askers_turn_reads_the_thread_from_the_cache(ada, grace, thread, bot, stand_in):
    ada.patch(f"bots/{bot}", artifactIds=[ada.document("We ship on Friday.\n")])
    fill(thread, 25)
    stand_in.script(Call("list_threads"))

    thread.ask("@scribe one")
    thread.by(grace).ask("@scribe two")

    first, _, second = stand_in.requests
    if first.lines[-1]["now"][:10] != second.lines[-1]["now"][:10]:
        pytest.skip("the date changed between the turns")
    assert stand_in.counts[2].cached > 0.95 * stand_in.counts[0].input


@pytest.mark.parametrize("provider", ["openrouter"])
def test_openrouter_is_asked_to_cache_only_for_claude(ada, thread, bot, stand_in):
    stand_in.model = "qwen/qwen3-max"
    ada.patch("models/remote", model=stand_in.model)

    assert thread.ask("@scribe hello").status == "completed"

    assert "cache_control" not in stand_in.requests[0].text


@pytest.mark.parametrize("provider", ["anthropic"])
def test_without_cache_prices_all_input_has_one_price(ada, thread, bot, stand_in):
    ada.patch("models/remote", clear=["cachedInputPrice", "cacheWritePrice"])
    stand_in.script(Answer("Done.", usage=Usage(10_000, 100, cached=6_000, written=3_000)))

    thread.ask("@scribe hello")

    assert ada.get("usage")["cost"] == pytest.approx((10_000 * 4 + 100 * 20) / 1e6)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "deepseek", "openrouter"])
def test_a_model_with_a_format_and_no_provider_still_works(ada, thread, bot, stand_in):
    ada.patch("models/remote", clear=["provider"])
    stand_in.script(Call("list_threads"))

    assert thread.ask("@scribe look").status == "completed"

    assert stand_in.refused == []
    assert stand_in.opaque[0] in stand_in.requests[1].text


@pytest.mark.parametrize("provider", ["ollama"])
def test_no_tool_has_a_schema_that_a_local_server_refuses_or_mangles(thread, bot, stand_in):
    """Ollama drops `$ref` and `oneOf`, and llama.cpp refuses `true` and may refuse no type."""
    thread.ask("@scribe hello")

    def schemas_in(schema):
        yield schema
        inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", [])]
        for one in [*inner, schema["items"]] if "items" in schema else inner:
            yield from schemas_in(one)

    for tool in stand_in.requests[0].body["tools"]:
        for schema in schemas_in(tool["function"]["parameters"]):
            assert schema.keys() & {"type", "anyOf"}, tool["function"]["name"]
            assert not schema.keys() & {"$ref", "oneOf"}, tool["function"]["name"]
