"""Webhooks: signatures, repeats, and what a condition is given."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import urlencode

import pytest

from rules.installed import WEBHOOK, notice
from stage.member import HTTP


def test_a_signed_delivery_fires_it(node, thread, hook):
    answer = hook.deliver({"alert": "disk"})

    assert (answer.status_code, answer.json()["runId"]) == (202, hook.firing().id)
    hook.firing().outputs()
    assert thread.said_by(hook.id) == ['{"alert":"disk"}']
    assert hook.show()["webhookUrl"] == str(answer.request.url)
    assert "webhookSecret" not in hook.show()
    assert not node.site.holds(hook.secret)


def test_a_delivery_without_the_right_signature_is_refused(ada, hook):
    other_body = replace(hook, secret="another secret").deliver({}).request.headers
    url = ada.url(f"{hook.path}/webhook")
    good = hook.deliver({"a": 1}).request.headers["X-Hub-Signature-256"]

    refusals = [
        hook.deliver({}, {"X-Hub-Signature-256": signature})
        for signature in [other_body["X-Hub-Signature-256"], good, good[:21], "sha256=", "nonsense"]
    ]
    refusals += [HTTP.post(url, json={}), HTTP.post(url, json={}, headers=ada.headers)]
    refusals += [replace(hook, name="absent").deliver({})]

    assert {(refusal.status_code, refusal.json()["code"]) for refusal in refusals} == {
        (401, refusals[0].json()["code"])
    }
    assert len(hook.runs()) == 1


@pytest.mark.both_databases
def test_a_repeated_delivery_is_dropped_and_listed(hook):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: hook.deliver({}, {"X-GitHub-Delivery": "1"}), range(4)))
    another = hook.deliver({}, {"X-GitHub-Delivery": "2"})

    assert [answer.json()["dropped"] for answer in answers].count("repeated_delivery") == 3
    assert another.json()["runId"]
    assert len(hook.runs()) == 2
    assert hook.dropped() == {"repeated_delivery": 3}


def test_with_no_delivery_id_the_same_body_is_a_repeat(hook):
    dropped = [hook.deliver({"n": number}).json()["dropped"] for number in [1, 2, 1]]

    assert dropped == [None, None, "repeated_delivery"]


@pytest.mark.both_databases
@pytest.mark.own_server
def test_a_delivery_and_its_id_outlive_a_crash(node, thread, hook):
    hook.deliver({}, {"X-GitHub-Delivery": "1"})

    node.restart()

    assert hook.deliver({}, {"X-GitHub-Delivery": "1"}).json()["dropped"] == "repeated_delivery"
    hook.firing().outputs()
    assert thread.said_by(hook.id) == ["{}"]


def test_a_condition_reads_headers_and_body_but_no_credential(thread, install):
    condition = "webhook.headers['x-event'] == 'push' && webhook.body.size > 2"
    shown = notice("{{ webhook.headers | tojson }}", thread="Launch")
    rule = install(WEBHOOK | {"if": condition}, shown, threads=["Launch"])
    private = {"Authorization": "Basic abc", "Cookie": "a=b"}

    answers = [
        rule.deliver({"size": size}, {"X-Event": event} | private).json()
        for event, size in [("ping", 3), ("push", 2), ("push", 4)]
    ]

    assert [bool(answer["runId"]) for answer in answers] == [False, False, True]
    rule.firing().outputs()
    [headers] = map(json.loads, thread.said_by(rule.id))
    assert headers["x-event"] == "push"
    assert not {"authorization", "cookie", "x-hub-signature-256"} & set(headers)


@pytest.mark.parametrize(
    ("media_type", "body", "seen"),
    [
        ("application/x-www-form-urlencoded", urlencode({"payload": '{"a": "é"}'}), {"a": "é"}),
        ("text/plain", "disk is full", "disk is full"),
    ],
)
def test_a_body_may_be_a_form_or_text(thread, hook, media_type, body, seen):
    hook.deliver(body.encode(), {"Content-Type": media_type})

    hook.firing().outputs()
    assert [json.loads(text) for text in thread.said_by(hook.id)] == [seen]


@pytest.mark.both_databases
def test_what_no_text_can_hold_becomes_a_replacement_character(thread, hook):
    mark = "\N{REPLACEMENT CHARACTER}"
    cases = [
        (rb'{"k\u0000": "a\u0000b"}', "application/json", {f"k{mark}": f"a{mark}b"}),
        (b'["a\0b"]', "application/json", [f"a{mark}b"]),
        (rb'["\ud83d", "\udc00 \ud83c\udf89"]', "application/json", [mark, f"{mark} 🎉"]),
        (b'["caf\xe9"]', "application/json", [f"caf{mark}"]),
        (rb'["\\u0000"]', "application/json", [r"\u0000"]),
        (b"payload=%5B%22a%5Cu0000%22%5D", "application/x-www-form-urlencoded", [f"a{mark}"]),
        (b"a\0b\xff", "text/plain", f"a{mark}b{mark}"),
    ]

    for number, (body, media_type, _) in enumerate(cases, 1):
        assert hook.deliver(body, {"Content-Type": media_type}).status_code == 202, body
        hook.firing(number).outputs()

    assert [json.loads(text) for text in thread.said_by(hook.id)] == [seen for *_, seen in cases]


def test_a_broken_body_is_refused(hook):
    assert hook.deliver(b'{"a": ').status_code == 400
    assert hook.runs() == []


def test_the_secret_lasts_through_versions_until_it_is_replaced(ada, hook, install):
    assert install(WEBHOOK, notice()).secret is None
    assert hook.deliver(1).status_code == 202

    random = ada.printed("rule", "secret", "watcher").strip()
    assert hook.deliver(2).status_code == 401
    assert replace(hook, secret=random).deliver(2).status_code == 202

    ada.cli("rule", "secret", "watcher", "--set", stdin="one that the sender chose\n")
    assert replace(hook, secret="one that the sender chose").deliver(3).status_code == 202


def test_a_paused_rule_drops_a_delivery_that_can_then_be_sent_again(ada, hook):
    ada.post(f"{hook.path}/pause")
    assert hook.deliver({}).json() == {"runId": None, "dropped": "paused"}

    ada.post(f"{hook.path}/resume")
    assert hook.deliver({}).json()["runId"]
