"""A revocation holds on every node once it is acknowledged, whatever that node has cached."""

import pytest

from stage.script import Answer, Gate
from stage.thread import Thread

pytestmark = pytest.mark.postgres

CHAT = {"type": "chat", "text": "still here"}


@pytest.mark.parametrize("what", ["key", "grant", "membership"])
def test_a_node_that_slept_through_a_revocation_honours_it(ada, grace, other, what):
    thread = Thread.create(ada, private=True)
    grant_id = ada.grant(thread.id, grace)
    key = grace.post("keys", name="laptop")
    there = thread.by(grace.with_token(key["key"]).on(other))
    there.say("now the other node has decided that I may")
    revoker, path, refusal = {
        "key": (grace, f"keys/{key['id']}", 401),
        "grant": (ada, f"grants/{grant_id}", 404),
        "membership": (ada, f"members/{grace.id}", 401),
    }[what]

    with there.follow(offset="now") as events:
        other.pause()
        revoker.delete(path)
        thread.say("a secret")
        other.resume()

        assert there.member.send("POST", f"{thread.path}/entries", CHAT).status_code == refusal
        assert there.member.send("GET", f"{thread.path}/entries").status_code == refusal
        assert [data for name, data in events if name == "data"] == []


def test_a_turn_cannot_answer_once_another_node_has_revoked_its_key(
    node, ada, thread, scribe, model
):
    gate, key = Gate(), ada.post("keys", name="laptop")
    model.script(Answer("Done.", gate))
    asking = thread.by(ada.with_token(key["key"])).say("@scribe go")
    gate.wait_until_reached()

    ada.on(node.site.node()).delete(f"keys/{key['id']}")
    gate.open()

    assert thread.settlement(asking).status == "failed"
    assert thread.said_by(scribe) == []


def test_a_cancelled_runs_token_is_refused_everywhere(ada, thread, other):
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    child = Thread(ada.with_token(run["token"]).on(other), run["threadId"])
    child.say("working")

    ada.post(f"runs/{run['id']}/cancel")

    assert child.member.send("POST", f"{child.path}/entries", CHAT).status_code == 401
