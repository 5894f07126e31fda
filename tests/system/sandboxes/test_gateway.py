"""The model gateway, as a script inside a sandbox calls it."""

import json

import pytest

from stage.sandbox import Run, api_call, curl, define
from stage.script import Answer, Frames, Gate, Refusal
from stage.wait import eventually

ADDRESSES = {
    "openai": "$OPENAI_BASE_URL/chat/completions",
    "anthropic": "$ANTHROPIC_BASE_URL/v1/messages",
}
QUESTION = {"model": "dear", "stream": True, "messages": [{"role": "user", "content": "Hello?"}]}


@pytest.fixture(autouse=True)
def environment(ada, coder):
    define(ada, model="coder")


def ask(api="openai", *flags):
    return curl(ADDRESSES[api], QUESTION, *flags)


def tokens(usage):
    return usage["inputTokens"], usage["outputTokens"]


@pytest.mark.both_formats
def test_it_adds_the_key_holds_to_the_model_and_meters_each_call(ada, grace, thread, coder, api):
    coder.script(Answer("One.", usage=(700, 30)), Answer("Two.", usage=(900, 50)))
    own_key = ("--header", "Authorization: Bearer mine", "--header", "X-Api-Key: mine")

    run = Run.start(thread.by(grace), f"{ask(api)}; {ask(api, *own_key)}; cat /tmp/answer")

    assert "Two." in run.report()
    for request in coder.requests:
        sent = [request.headers.get(name) for name in ("authorization", "x-api-key")]
        assert sent == ([f"Bearer {coder.key}", None] if api == "openai" else [None, coder.key])
        assert request.body["model"] == "tiny"
    assert tokens(grace.get("usage")) == (1600, 80)
    assert tokens(grace.get("usage")["reported"]) == (0, 0)


@pytest.mark.parametrize("api", ["anthropic"])
def test_anthropics_headers_and_token_counting_pass_and_counting_is_free(ada, thread, coder, api):
    counting = curl(f"{ADDRESSES[api]}/count_tokens", QUESTION)
    headers = ("--header", "anthropic-beta: new-thing", "--header", "Cookie: mine")

    run = Run.start(thread, f"{ask(api, *headers)}; {counting}; cat /tmp/answer")

    assert run.report() == '200\n200\n{"input_tokens": 7}'
    (request,) = coder.requests
    assert request.headers["anthropic-beta"] == "new-thing"
    assert "anthropic-version" in request.headers
    assert "cookie" not in request.headers
    assert tokens(ada.get("usage")) == (100, 10)


def test_it_offers_no_other_format_and_no_other_route(thread, coder):
    calls = [curl(f"$OPENAI_BASE_URL/{path}", QUESTION) for path in ("files", "messages")]

    run = Run.start(thread, "\n".join([*calls, "cat /tmp/answer"]))

    *statuses, refusal = run.report().split("\n")
    assert statuses == ["404", "404"]
    assert "has the openai format" in json.loads(refusal)["error"]["message"]
    assert coder.requests == []


def test_a_spent_budget_stops_the_next_call_and_fails_the_run_as_quota(ada, grace, thread, coder):
    assert ada.cli("budget", "set", "day", "--tokens", "200", "--for", "grace").returncode == 0

    run = Run.start(thread.by(grace), f"while {ask('openai', '--fail')}; do true; done; exit 1")

    failure = run.failure()
    assert failure["class"] == "quota"
    assert "the budget of grace for this day is used up" in failure["message"]
    assert run.output().split() == ["200", "200", "402"]
    assert len(coder.requests) == 2
    assert Run.start(thread, ask()).report() == "200"


def test_what_a_run_says_that_it_used_is_kept_apart(ada, thread):
    claim = {"type": "pi.assistant", "text": "Cheap.", "usage": {"input": 1, "output": 2}}

    Run.start(thread, f"{ask()}; {api_call('threads/$BYLINE_THREAD/entries', claim)}").report()

    assert tokens(ada.get("usage")) == (100, 10)
    assert tokens(ada.get("usage")["reported"]) == (1, 2)


def test_a_call_with_no_usage_is_estimated(ada, thread, coder):
    coder.script(Answer("Many words. " * 50, usage=None))

    Run.start(thread, ask()).report()

    assert all(count > 10 for count in tokens(ada.get("usage")["estimated"]))


@pytest.mark.both_formats
def test_a_call_streams_and_is_dropped_and_still_counted_when_its_run_is_stopped(
    ada, thread, coder, api
):
    rest = Gate()
    coder.script(Answer("Many words. " * 50, rest, "The end."))
    run = Run.start(
        thread, f"curl --silent --no-buffer --json '{json.dumps(QUESTION)}' {ADDRESSES[api]}"
    )
    run.wait_until_it_prints("Many words.")

    run.cancel()

    rest.wait_until_abandoned()
    eventually(lambda: tokens(ada.get("usage")["estimated"])[1] > 100)


def test_a_key_that_the_models_server_repeats_does_not_get_in(thread, coder):
    coder.script(Refusal(401, f"Wrong key: {coder.key}"), Frames(f"Your key is {coder.key}"))

    run = Run.start(thread, f"for _ in 1 2; do {ask()}; cat /tmp/answer >>~/answers; done")

    assert run.report().split() == ["401", "200"]
    answers = (run.folder / "home/answers").read_text()
    assert "Wrong key: [secret]" in answers
    assert "Your key is [secret]" in answers


@pytest.mark.parametrize(
    ("status", "expected"), [(401, "auth"), (429, "quota"), (503, "network"), (400, "exit")]
)
def test_a_failure_after_the_models_refusal_has_its_class(thread, coder, status, expected):
    coder.otherwise = Refusal(status)

    assert Run.start(thread, ask("openai", "--fail")).failure()["class"] == expected


def test_a_model_that_is_away_is_a_network_failure_and_costs_nothing(ada, thread, coder):
    coder.close()

    failure = Run.start(thread, ask("openai", "--fail")).failure()

    assert failure["class"] == "network"
    assert "cannot connect to model coder" in failure["message"]
    assert tokens(ada.get("usage")) == tokens(ada.get("usage")["estimated"]) == (0, 0)
