"""A sender that does not sign as GitHub does: a bearer secret, or Standard Webhooks."""

import json
import time

from rules.installed import WEBHOOK, notice
from rules.senders import bearer, standard_signed

BODY = b'{"test": 2432232314}'
# The secret of the example that the standard's libraries test against.
THEIRS = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"


def signed_now(secret, message_id="msg_1", body=BODY, off_by=0):
    return standard_signed(secret, body, message_id, time.time() + off_by)


def test_these_tests_sign_as_the_standard_does():
    headers = standard_signed(THEIRS, BODY, "msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330)

    assert headers["webhook-signature"] == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


def test_only_the_whole_secret_will_do_as_a_bearer_token(ada, hook):
    wrong = [bearer(token) for token in [hook.secret[:-1], f"{hook.secret}x", ada.token]]
    wrong += [{"Authorization": text} for text in ["Bearer", hook.secret, f"Basic {hook.secret}"]]

    assert [hook.receive(BODY, headers).status_code for headers in wrong] == [401] * len(wrong)
    assert hook.runs() == []
    for scheme in ["Bearer", "bearer"]:
        assert hook.receive(BODY, {"Authorization": f"{scheme} {hook.secret}"}).json()["runId"]


def test_a_bearer_delivery_is_a_repeat_only_by_its_key(hook):
    keyed = bearer(hook.secret) | {"Idempotency-Key": "one"}

    answers = [hook.receive(BODY, headers) for headers in [bearer(hook.secret)] * 2 + [keyed] * 2]

    assert [answer.json()["dropped"] for answer in answers] == [None] * 3 + ["repeated_delivery"]
    assert len(hook.runs()) == 3


def test_the_generated_secret_and_the_senders_own_both_sign(ada, hook):
    generated = hook.secret
    assert hook.receive(BODY, signed_now(generated)).json()["runId"]

    for number, secret in enumerate([THEIRS, THEIRS.removeprefix("whsec_")]):
        ada.printed("rule", "secret", "watcher", "--set", stdin=f"{secret}\n")
        assert hook.receive(BODY, signed_now(secret, f"theirs_{number}")).json()["runId"]

    assert hook.receive(BODY, signed_now(generated, "msg_2")).status_code == 401


def test_one_good_signature_among_several_is_enough(hook):
    old, new = signed_now(THEIRS), signed_now(hook.secret)
    several = f"v1a,AAAA {old['webhook-signature']} {new['webhook-signature']}"

    assert hook.receive(BODY, new | {"webhook-signature": several}).json()["runId"]


def test_a_signature_covers_the_id_the_time_and_the_body(hook):
    good = signed_now(hook.secret)
    wrong = {
        "id": good | {"webhook-id": "msg_2"},
        "time": good | {"webhook-timestamp": str(int(good["webhook-timestamp"]) + 1)},
        "body": signed_now(hook.secret, body=b"{}"),
        "secret": signed_now(THEIRS),
        "old": signed_now(hook.secret, off_by=-400),
        "early": signed_now(hook.secret, off_by=400),
        "far off": standard_signed(hook.secret, BODY, "msg_1", -(2**63)),
        "version": good | {"webhook-signature": good["webhook-signature"].replace("v1,", "v2,")},
        "empty": good | {"webhook-signature": "v1,"},
    }
    wrong |= {f"no {name}": {k: v for k, v in good.items() if k != name} for name in good}

    statuses = {why: hook.receive(BODY, headers).status_code for why, headers in wrong.items()}

    assert statuses == dict.fromkeys(wrong, 401)
    assert hook.receive(BODY, signed_now(hook.secret, off_by=-200)).json()["runId"]


def test_a_standard_delivery_is_a_repeat_by_its_signed_id_alone(hook):
    deliveries = [
        signed_now(hook.secret),
        signed_now(hook.secret, off_by=5),
        signed_now(hook.secret) | {"X-GitHub-Delivery": "new", "Idempotency-Key": "new"},
        signed_now(hook.secret, "msg_2"),
    ]

    dropped = [hook.receive(BODY, headers).json()["dropped"] for headers in deliveries]

    assert dropped == [None, "repeated_delivery", "repeated_delivery", None]


def test_a_rule_is_shown_neither_credential(node, thread, install):
    shown = notice("{{ webhook.headers }}", thread="Launch")
    rule = install(WEBHOOK, shown, threads=["Launch"])

    rule.receive(BODY, signed_now(rule.secret) | bearer(rule.secret))

    rule.firing().outputs()
    [headers] = map(json.loads, thread.said_by(rule.id))
    assert headers["webhook-id"] == "msg_1"
    assert not {"authorization", "webhook-signature"} & set(headers)
    assert not node.site.holds(rule.secret)
