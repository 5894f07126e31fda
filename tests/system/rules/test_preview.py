"""`byline rule preview` shows what would have fired, and writes nothing."""

import json
import time
from collections import Counter

import pytest

from rules.installed import BY_HAND, definition, notice, on_chat, saying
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
