"""The gateway and the real `pi`, in front of each provider's stand-in."""

import base64
from contextlib import closing

import pytest

from providers.bills import FIRST, FOR_BOTH, SECOND, assert_billed
from stage.agents import PI
from stage.picture import png
from stage.providers import PROVIDERS
from stage.providers.gemini import PLACEHOLDER
from stage.providers.prompt import prompt, tokens
from stage.request import Request
from stage.sandbox import Run, curl, define
from stage.script import Answer, Call, Cut

pytestmark = pytest.mark.timeout(300)
with_pi = pytest.mark.parametrize("agent", [PI], ids=["pi"], indirect=True)

HELLO = {"role": "user", "content": "Hello?"}
CALL = {"id": "call_1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
TOOL = {"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}
STEP = [
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_1", "content": "Nothing."},
]


@pytest.fixture
def stand_in(ada, provider):
    with closing(PROVIDERS[provider]()) as stand_in:
        ada.post("models", name="coder", **stand_in.settings)
        yield stand_in


def ask(stand_in, messages=(HELLO,), **more):
    """A line of script that asks the model in its own format, and prints the status."""
    address, fields = {
        "openai": ("$OPENAI_BASE_URL/chat/completions", {"messages": messages}),
        "openai-responses": ("$OPENAI_BASE_URL/responses", {"input": messages}),
        "anthropic": ("$ANTHROPIC_BASE_URL/v1/messages", {"messages": messages, "max_tokens": 99}),
    }[stand_in.api]
    return curl(address, {"model": "any", "stream": True} | fields | more)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_the_gateway_charges_the_list_price(ada, thread, provider, stand_in):
    define(ada, model="coder")
    stand_in.script(Answer("One.", usage=FIRST), Answer("Two.", usage=SECOND))

    assert Run.start(thread, f"{ask(stand_in)}; {ask(stand_in)}").report() == "200\n200"

    assert stand_in.refused == []
    assert_billed(ada, FOR_BOTH[provider])


@pytest.mark.parametrize("provider", ["openai", "deepseek"])
def test_it_estimates_a_stream_that_breaks_while_the_model_thinks(ada, thread, stand_in):
    define(ada, model="coder")
    stand_in.thought = "On the other hand. " * 200
    stand_in.script(Answer(Cut()))

    Run.start(thread, f"{ask(stand_in)}; true").report()

    assert ada.get("usage")["estimated"]["outputTokens"] > 500


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_it_adds_the_models_effort(ada, thread, stand_in):
    define(ada, model="coder")
    ada.patch("models/coder", reasoningEffort="low")

    assert Run.start(thread, ask(stand_in)).report() == "200"

    assert stand_in.requests[0].effort == "low"


@pytest.mark.parametrize(
    ("provider", "filler"), [("deepseek", '"reasoning_content": ""'), ("gemini", PLACEHOLDER)]
)
def test_it_fills_in_thinking_that_an_agent_left_out(ada, thread, stand_in, filler):
    define(ada, model="coder")

    assert Run.start(thread, ask(stand_in, [HELLO, *STEP], tools=[TOOL])).report() == "200"

    assert filler in stand_in.requests[0].text


@pytest.mark.parametrize("provider", ["anthropic"])
def test_it_takes_out_thinking_that_is_bound_to_another_prefix(ada, thread, stand_in):
    define(ada, model="coder")
    signature = stand_in.sign(Request({}, {"messages": []}, ""))
    thinking = {"type": "thinking", "thinking": stand_in.thought, "signature": signature}
    answer = {"role": "assistant", "content": [thinking, {"type": "text", "text": "Hello."}]}

    assert Run.start(thread, ask(stand_in, [HELLO, answer, HELLO])).report() == "200"

    assert len(stand_in.refused) == 1
    assert stand_in.requests[0].texts("assistant") == ["Hello."]


@pytest.mark.parametrize("provider", ["openai"])
@pytest.mark.parametrize(
    ("api", "refused"),
    [
        ("openai-responses", {"include": ["reasoning.encrypted_content"]}),
        ("openai", {"max_tokens": 99}),
    ],
    ids=["include", "max_tokens"],
)
def test_it_mends_a_field_that_the_server_refuses(ada, thread, stand_in, api, refused):
    define(ada, model="coder")
    stand_in.api, stand_in.thought = api, None
    ada.patch("models/coder", api=api)

    assert Run.start(thread, ask(stand_in, **refused)).report() == "200"

    assert stand_in.requests[0].output_cap == refused.get("max_tokens")


@with_pi
@pytest.mark.parametrize("provider", ["anthropic"])
def test_pi_shows_an_image_to_a_model_that_takes_them(ada, thread, agent, stand_in):
    define(ada, "app", **agent.settings)
    drawing = f"echo {base64.b64encode(png('chart')).decode()} | base64 --decode >chart.png"
    stand_in.script(agent.shell(drawing), Call("read", path="chart.png"))

    assert Run.start(thread, "Look at the chart.", "app").report() == "Done."

    assert len(stand_in.requests[-1].images) == 1


@with_pi
@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "deepseek"])
def test_pi_works_through_more_than_a_small_window_holds(ada, thread, agent, stand_in):
    stand_in.window = 8000
    ada.patch("models/coder", contextTokens=stand_in.window)
    define(ada, "app", **agent.settings)
    steps = [agent.shell("yes One more sheep has jumped over the fence. | head -70")] * 9
    script = iter([*steps, "<think>Is it?</think>All is counted."])
    stand_in.otherwise = lambda request: next(script) if request.tools else "It has been counting."

    assert Run.start(thread, "Count.", "app").report() == "All is counted."

    # Thinking that `pi` keeps through a compaction has lost its prefix, which the gateway mends.
    assert [one for one in stand_in.refused if "different conversation" not in one.message] == []
    working = [request for request in stand_in.requests if request.tools]
    assert stand_in.opaque[0] in working[1].text
    assert "It has been counting." in working[-1].text
    for request in working:
        assert 1000 <= request.output_cap <= stand_in.window - tokens(prompt(request))
    assert not any(request.effort for request in stand_in.requests)
    assert ada.get("usage")["inputTokens"] == sum(count.input for count in stand_in.counts)


@with_pi
@pytest.mark.parametrize("provider", ["openai", "deepseek"])
def test_pis_run_fails_when_its_last_answer_is_cut(ada, thread, agent, stand_in):
    define(ada, "app", **agent.settings)
    stand_in.otherwise = Answer("I", finish="length")

    failure = Run.start(thread, "Report.", "app").failure()

    assert "cut" in failure["message"]
    assert stand_in.refused == []
