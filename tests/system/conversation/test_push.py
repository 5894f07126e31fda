"""Web Push, against a push service on loopback that checks what a real one does."""

import base64
import json
import os
import time

import http_ece
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from stage.script import Refusal
from stage.thread import Thread
from stage.wait import eventually


def encoded(raw):
    return base64.urlsafe_b64encode(raw).decode().rstrip("=")


class Browser:
    def __init__(self, member, service, path="/device"):
        self.key, self.auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        self.service, self.sender = service, member.post("push/key")["publicKey"]
        public = self.key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        self.subscription = {
            "endpoint": service.url + path,
            "p256dh": encoded(public),
            "auth": encoded(self.auth),
        }

    def take(self):
        post = self.service.take()
        token, key = (part.partition("=")[2] for part in post.headers["authorization"].split(", "))
        assert post.headers["authorization"].startswith("vapid t=")
        assert (key, post.headers["content-encoding"]) == (self.sender, "aes128gcm")
        point = base64.urlsafe_b64decode(key + "=")
        sender = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
        claims = jwt.decode(token, sender, algorithms=["ES256"], audience=self.service.url)
        assert claims["exp"] < time.time() + 24 * 3600
        assert int(post.headers["ttl"]) > 0
        assert len(post.body) <= 4096
        return json.loads(http_ece.decrypt(post.body, private_key=self.key, auth_secret=self.auth))


@pytest.fixture
def browser(ada, grace, receiver):
    ada.post("forwarding/hosts", hosts=[receiver.host])
    browser = Browser(grace, receiver)
    browser.id = grace.post("push/devices", **browser.subscription)["id"]
    return browser


@pytest.mark.both_databases
def test_an_item_arrives_encrypted_and_signed_unless_it_was_read_at_once(
    node, ada, grace, thread, browser
):
    assert grace.post("push/devices", **browser.subscription)["id"] == browser.id
    thread.by(grace).mark(readSeq=thread.say("@grace seen")["seq"])
    board = Thread.private(ada, grace)

    posted = board.say("@grace " + "🎉" * 5000)

    assert browser.take() == {
        "title": "ada (person) mentioned you in “Board”",
        "body": "@grace " + "🎉" * 193,
        "path": f"/w/{ada.slug}/threads/{board.id}/{posted['id']}",
        "tag": posted["id"],
    }
    assert not node.site.holds(browser.subscription["auth"])


def test_a_busy_service_is_tried_again_and_an_ended_subscription_is_forgotten(
    grace, thread, browser, receiver
):
    receiver.script(Refusal(429, "later", {"Retry-After": "1"}), Refusal(410, "gone"))

    thread.say("@grace")

    assert browser.take() == browser.take()
    eventually(lambda: grace.list("push/devices") == [])


def test_a_browser_is_told_nothing_once_its_credential_has_ended(grace, thread, browser, receiver):
    key = grace.post("keys", name="other")
    other = Browser(grace, receiver, "/other")
    grace.with_token(key["key"]).post("push/devices", **other.subscription)

    grace.delete(f"keys/{key['id']}")
    thread.say_together("@grace one", "@grace two")

    assert {browser.take()["body"] for _ in range(2)} == {"@grace one", "@grace two"}
    assert [device["id"] for device in grace.list("push/devices")] == [browser.id]
    assert receiver.posts.empty()


def test_only_a_browsers_service_or_an_allowed_host_is_sent_to(grace, receiver):
    subscription = Browser(grace, receiver).subscription

    assert "no admin has allowed" in grace.refusal("POST", "push/devices", **subscription)[1]
    assert grace.refusal("POST", "push/devices", **subscription | {"auth": "short"})[0] == 400
    assert grace.list("push/devices") == []
