"""`byline rule preview` shows what would have fired, and writes nothing."""

import json
import time
from collections import Counter

import pytest

from rules.installed import BY_HAND, WITH_VALUE, definition, notice, on_chat, saying, step
from stage.thread import Thread
from stage.wait import eventually

ECHO = notice("Logged: {{ entry.payload.text }}")


@pytest.fixture
def preview(ada, saved):
    def run(rule, *flags):
        previewed = ada.cli("rule", "preview", saved(rule, "rule.json"), "--json", *flags)
        assert previewed.returncode == 0, previewed.stderr
        return json.loads(previewed.stdout)["items"]

    return run


@pytest.mark.both_databases
def test_it_replays_the_log_and_writes_nothing(ada, thread, saved):
    cause = thread.say("An outage.")
    thread.say("Lunch?")
    before = ada.list("audit")

    file = saved(definition(saying("outage"), ECHO), "rule.json")
    shown = ada.printed("rule", "preview", file, "--since", "7d")

    assert f"{cause['ts']} fires on {cause['id']}" in shown
    assert "Logged: An outage." in shown
    assert "Firings: 1. Dropped: 0." in shown
    assert ada.list("audit") == before


def test_it_starts_at_since(thread, preview):
    thread.say("Early.")
    time.sleep(0.01)
    late = thread.say("Late.")

    items = preview(definition(on_chat(), ECHO), "--since", late["ts"])

    assert [item["entryId"] for item in items] == [late["id"]]


@pytest.mark.both_databases
@pytest.mark.parametrize(
    "when",
    [
        on_chat(dedupe="{{ entry.payload.text }}"),
        on_chat(throttle={"max": 2, "per": "1h"}),
        saying("a", count=2, within="1h"),
        saying("a", then=[saying("b")], within="1h"),
        saying("a", unless=saying("z"), within="1ms", key="{{ entry.id }}"),
    ],
    ids=["dedupe", "throttle", "count", "sequence", "absence"],
)
def test_it_agrees_with_what_the_installed_rule_did(ada, thread, install, preview, when):
    rule = install(when, notice())
    private = Thread.create(ada, private=True)
    for text in "aabaab":
        thread.say(text)
        private.say(text)

    items = preview(definition(when, notice()))

    fired = [item["entryId"] for item in items if not item["dropped"]]
    dropped = Counter(item["dropped"] for item in items if item["dropped"])
    assert fired
    eventually(lambda: (rule.causes(), rule.dropped()) == (fired, dropped))


def test_it_shows_nothing_private_to_a_new_rule_or_from_an_admin(workspace, ada, install, preview):
    private, rule = Thread.create(ada, private=True), definition(on_chat(), ECHO)
    private.say("zeppelin")
    assert preview(rule) == []

    ada.grant(private.id, install(on_chat(), ECHO))

    assert len(preview(rule)) == 1
    admin = workspace.person("alan", "admin")
    assert admin.post("rule-drafts/preview", source=json.dumps(rule))["items"] == []


def test_a_payload_stands_for_a_delivery(preview, saved):
    when = {"webhook": True, "if": "webhook.headers['x-event'] == 'alert'"}
    rule = definition(when, notice("{{ webhook.body.host }}"), notice("{{ webhook.body.typo }}"))
    payload = ["--payload", saved({"host": "db1"}, "payload.json")]

    [item] = preview(rule, *payload, "--header", "X-Event=alert")

    filled, undefined = item["steps"]
    assert filled["text"] == "db1"
    assert "typo" in undefined["text"]["error"]
    assert preview(rule, *payload, "--header", "X-Event=ping") == []


def test_a_payload_stands_for_inputs(preview, saved):
    rule = definition(BY_HAND | {"inputs": ["version"]}, notice("v{{ inputs.version }}"))

    [item] = preview(rule, "--payload", saved({"version": "1.4"}, "inputs.json"))

    assert item["steps"] == [notice("v1.4")]


def test_a_scheduled_notice_with_no_thread_fires_and_fails(ada, saved):
    rule = definition({"schedule": "0 9 * * *"}, notice())

    previewed = ada.post("rule-drafts/preview", source=json.dumps(rule))
    shown = ada.printed("rule", "preview", saved(rule, "rule.json"))

    assert previewed["failing"] == previewed["fired"] == 7
    assert all(item["fails"] and "`thread`" in item["detail"] for item in previewed["items"])
    assert len(previewed["warnings"]) == 1
    assert shown.count("fires and fails: ") == 7


@pytest.mark.parametrize(
    ("doubtful", "cause"),
    [
        (step("create_thread", title="{{ inputs.value.id }}"), "id"),
        (
            step("http", destination="pager", path="issues/{{ inputs.value.id | default('..') }}"),
            "path",
        ),
    ],
    ids=["template", "path"],
)
def test_it_says_which_payload_would_fail_a_step(ada, pager, doubtful, cause):
    def previewed(failing, value):
        rule = definition(WITH_VALUE, failing, create_threads=True, destinations=["pager"])
        source = json.dumps(rule)
        [item] = ada.post("rule-drafts/preview", source=source, payload={"value": value})["items"]
        return item

    failing = previewed(doubtful, {})

    assert (failing["fails"], cause in failing["detail"]) == (True, True)
    assert previewed(doubtful, {"id": 7})["fails"] is False
    assert previewed(doubtful | {"on_error": "continue"}, {})["fails"] is False
    assert previewed(doubtful | {"if": "has(inputs.value.id)"}, {})["fails"] is False
    assert pager.posts.empty()


def test_what_waits_for_an_earlier_steps_output_is_no_failure(ada, thread, preview):
    ada.document("Notes.")
    thread.say("Go.")
    steps = step("read", id="got", artifact="notes"), notice("{{ steps.got.content }}")

    [item] = preview(definition(on_chat(), *steps))

    assert item["fails"] is False
