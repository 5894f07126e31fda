import secrets
import sys

import pytest

from stage.script import Answer, Call, Gate, Refusal
from stage.thread import Thread


@pytest.fixture
def value():
    return f"pw-{secrets.token_hex(10)}"


@pytest.fixture
def secret(ada, value):
    ada.post("secrets", name="TOKEN", value=value, shared=True)
    return value


@pytest.mark.both_databases
def test_a_secret_is_write_only_and_encrypted(node, ada, grace, value):
    assert grace.cli("secret", "set", "TOKEN", stdin=f"{value}\n").returncode == 0

    assert [secret["name"] for secret in grace.list("secrets")] == ["TOKEN"]
    assert ada.list("secrets") == []
    assert value not in grace.cli("secret", "list", "--json").stdout
    assert node.site.holds("TOKEN")
    assert not node.site.holds(value)

    assert grace.cli("secret", "remove", "TOKEN").returncode == 0
    assert grace.list("secrets") == []


def test_a_member_manages_only_their_own_secrets(ada, grace, secret):
    [shared] = grace.list("secrets")
    own = grace.post("secrets", name="TOKEN", value="grace's own")

    change = {"name": "TOKEN", "value": "another value", "shared": True}
    assert grace.send("POST", "secrets", change).status_code == 403
    assert grace.send("DELETE", f"secrets/{shared['id']}").status_code == 403
    assert ada.send("DELETE", f"secrets/{own['id']}").status_code == 404


def test_a_pasted_secret_is_not_stored(node, ada, thread, secret):
    assert thread.say(f"use {secret}")["payload"]["text"] == "use [secret]"
    assert ada.get(f"artifacts/{ada.document(secret)}")["content"] == "[secret]"
    assert not node.site.holds(secret)


NAMES = {
    "thread title": lambda ada, text: ada.send("POST", "threads", {"title": text}),
    "document name": lambda ada, text: ada.send(
        "POST", "artifacts", {"kind": "doc", "name": text, "content": "x"}
    ),
    "run title": lambda ada, text: ada.send(
        "POST", "runs", {"kind": "local", "parentThreadId": Thread.create(ada).id, "title": text}
    ),
    "key in data": lambda ada, text: ada.send(
        "POST", "artifacts", {"kind": "data", "name": "data", "content": {text: 1}}
    ),
}


@pytest.mark.parametrize("place", NAMES)
def test_a_secret_used_as_a_name_is_not_stored(node, ada, secret, place):
    assert NAMES[place](ada, secret).is_success
    assert not node.site.holds(secret)


@pytest.mark.both_databases
@pytest.mark.both_formats
def test_what_was_stored_before_a_secret_was_set_reaches_no_model(ada, scribe, model, value):
    thread, document = Thread.create(ada, f"About {value}"), ada.document(f"It is {value}.")
    ada.patch(f"bots/{scribe}", instructions=f"Use {value}.")
    thread.say(f"It is {value}, and the key is {model.key}.")
    ada.post("secrets", name="TOKEN", value=value)
    reads = [Call("read_artifact", artifactId=document), Call("read_thread", threadId=thread.id)]
    model.script(Answer(*reads, Call("search", query="it is"), Call("list_threads")))

    assert thread.ask("@scribe what is it?").status == "completed"

    assert model.requests[1].results[0]["content"] == "It is [secret]."
    for request in model.requests:
        assert value not in request.text
        assert model.key not in request.text


@pytest.mark.both_databases
def test_a_search_excerpt_shows_no_part_of_a_secret(ada, thread, scribe, model, value):
    other = Thread.create(ada, "Other")
    for distance in range(0, 300, 15):
        other.say(f"needle {'x' * distance} {value} {'y ' * 200}")
    ada.post("secrets", name="TOKEN", value=value)
    model.script(Call("search", query="needle"))

    thread.ask("@scribe look")

    assert len(model.requests[1].results[0]["items"]) == 20
    assert value[:5] not in model.requests[1].text


@pytest.mark.both_formats
def test_a_secret_that_a_model_splits_is_in_no_draft_or_entry(node, thread, scribe, model, secret):
    within, after = Gate(), Gate()
    model.script(Answer(f"It is {secret[:9]}", within, f"{secret[9:]}.", after))

    with thread.follow(drafts="true") as events:
        asking = thread.say("@scribe what is it?")
        drafts = (data["text"] for name, data in events if name == "draft")
        assert next(drafts) == "It is "
        within.open()
        assert next(drafts) == "[secret]."
        after.open()

    thread.settlement(asking)
    assert thread.said_by(scribe) == ["It is [secret]."]
    assert not node.site.holds(secret)


@pytest.mark.parametrize(
    "reply",
    [
        lambda text: Call("create_artifact", kind="doc", name=text, content=text),
        lambda text: Call("search", raw=f'{{"query": "{text}'),
        lambda text: Call("search", **{text: "as a field's name"}),
        lambda text: Call(text),
        lambda text: Answer(text, Call("list_threads")),
        lambda text: Refusal(400, f"cannot read {text}"),
        lambda text: Refusal(400, f"{'.' * 280}{text}"),
    ],
    ids=["argument", "broken", "field", "tool", "aside", "error", "error that is cut"],
)
def test_a_secret_from_a_model_is_not_stored_or_sent_back(
    node, thread, scribe, model, secret, reply
):
    model.script(reply(secret))

    thread.ask("@scribe go")

    assert not node.site.holds(secret[:16])
    assert secret not in model.requests[-1].text


def test_an_outside_bots_reply_and_reason_are_masked(node, workspace, thread, secret):
    scout = workspace.outside_bot("scout")
    for verb, body in [("reply", {"text": secret}), ("decline", {"reason": secret})]:
        thread.say("@scout go")
        [request] = scout.list("requests", wait=20)
        scout.post(f"requests/{request['id']}/{verb}", **body)

    assert thread.said_by(scout.id) == ["[secret]"]
    assert not node.site.holds(secret)


def test_a_secret_that_a_run_prints_is_in_no_entry_or_request(
    node, ada, thread, scribe, model, secret
):
    echo = [sys.executable, "-c", "print('It is', input())"]
    assert ada.cli("run", "--thread", thread.id, "--", *echo, stdin=secret).returncode == 0

    thread.ask("@scribe what did it say?")

    assert model.requests[0].lines[0]["childRun"]["itsOwnWords"].strip() == "It is [secret]"
    assert not node.site.holds(secret)


def test_a_secret_that_a_run_splits_across_writes_cannot_be_pieced_together(ada, thread, secret):
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    runner, child = ada.with_token(run["token"]), Thread(ada, run["threadId"])

    for text in [f"It is {secret[:9]}", f"{secret[9:]}.\n"]:
        runner.post(f"{child.path}/entries", type="pi.output", stream="stdout", text=text)

    output = "".join(entry["payload"]["text"] for entry in child.entries("pi.output"))
    assert output.startswith("It is ")
    assert secret not in output


@pytest.mark.own_server
def test_the_database_alone_does_not_open_a_models_key(node, thread, scribe, model):
    node.stop()
    (node.site.data / "secret.key").unlink()
    with pytest.raises(RuntimeError, match=r"secret\.key is missing"):
        node.start()
    node.site.admin("forget-secrets")
    node.start()

    thread.ask("@scribe go")

    assert not thread.member.list("models")[0]["hasKey"]
    assert model.key not in str(model.requests)
