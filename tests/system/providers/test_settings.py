"""Naming a provider, and the other settings. A model with a real address is never called."""

import pytest

REAL = {
    "openai": ("openai-responses", "https://api.openai.com/v1"),
    "anthropic": ("anthropic", "https://api.anthropic.com/v1"),
    "gemini": ("openai", "https://generativelanguage.googleapis.com/v1beta/openai"),
    "deepseek": ("openai", "https://api.deepseek.com"),
    "openrouter": ("openai", "https://openrouter.ai/api/v1"),
    "ollama": ("openai", "http://127.0.0.1:11434/v1"),
}
NUMBERS = ["maxOutputTokens", "silenceSeconds"]
PRICES = ["inputPrice", "outputPrice", "cachedInputPrice", "cacheWritePrice"]


def save(member, verb, name, *flags):
    member.printed("model", verb, name, "--no-test", *flags, stdin="sk-unused\n")
    [model] = [model for model in member.list("models") if model["name"] == name]
    return model


def where(model):
    return model["api"], model["baseUrl"].rstrip("/")


def test_the_providers_are_listed_for_the_form(ada):
    listed = ada.list("providers")

    assert {one["name"]: where(one) for one in listed} == REAL
    assert [one["name"] for one in listed if not one["needsKey"]] == ["ollama"]


def test_a_providers_name_and_its_address_each_fill_in_the_rest(ada, provider):
    named = save(ada, "add", "named", "--model", "m", "--key", "--provider", provider)
    addressed = save(ada, "add", "addressed", "--model", "m", "--base-url", REAL[provider][1])

    for model in [named, addressed]:
        assert (model["provider"], where(model)) == (provider, REAL[provider])
        assert model["images"] is (provider in ("openai", "anthropic", "gemini"))
    assert (named["chosen"], addressed["chosen"]) == (["provider"], [])


def test_what_the_owner_gives_goes_before_what_the_provider_fills_in(ada, model):
    saved = save(ada, "add", "m", "--model", "m", "--provider", "openai", "--api", "openai")
    assert where(saved) == ("openai", REAL["openai"][1])

    assert where(save(ada, "set", "m", "--provider", "anthropic")) == REAL["anthropic"]

    moved = save(ada, "set", "m", "--base-url", model.url)
    assert (moved["provider"], where(moved)) == ("anthropic", ("anthropic", model.url))
    assert save(ada, "set", "m", "--clear", "provider")["provider"] is None


def test_a_key_does_not_follow_a_new_provider_to_its_address(workspace, ada, model):
    workspace.add_model(model)

    done = ada.cli("model", "set", "scripted", "--provider", "deepseek", "--no-test")

    assert done.returncode != 0
    assert "never sent to a new host" in done.stderr


@pytest.mark.both_databases
def test_each_setting_is_set_and_cleared_from_the_command_line(workspace, ada, model):
    workspace.add_model(model)
    [plain] = ada.list("models")
    flags = (
        "--max-output-tokens 900 --silence 45 --reasoning-effort low --images true "
        "--context-tokens 9000 --input-price 1 --output-price 2 --cached-input-price 0.5 "
        "--cache-write-price 4"
    )

    saved = save(ada, "set", "scripted", *flags.split())

    assert [saved[name] for name in NUMBERS + PRICES] == [900, 45, 1, 2, 0.5, 4]
    assert (saved["reasoningEffort"], saved["images"]) == ("low", True)
    assert sorted(saved["chosen"]) == ["contextTokens", "images"]
    names = ",".join([*NUMBERS, "reasoningEffort", "images", "contextTokens"])
    assert save(ada, "set", "scripted", "--no-prices", "--clear", names) == plain


def test_a_setting_that_makes_no_sense_is_refused_by_name(workspace, ada, model):
    workspace.add_model(model)
    wrong = [
        ("maxOutputTokens", 15),
        ("maxOutputTokens", 1_000_001),
        ("silenceSeconds", 0),
        ("silenceSeconds", 601),
        ("cachedInputPrice", -1),
        ("cacheWritePrice", -1),
        ("reasoningEffort", "very high"),
        ("provider", "acme"),
    ]

    for name, value in wrong:
        refused = ada.send("PATCH", "models/scripted", {name: value})
        assert refused.is_client_error, (name, value)
        assert ("price" if name in PRICES else name) in refused.text

    nowhere = ada.cli("model", "add", "lost", "--model", "m", "--no-test")
    assert nowhere.returncode != 0
    assert "provider" in nowhere.stderr
