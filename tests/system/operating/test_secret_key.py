"""No server works with a key that does not open the secrets, since it could not mask them."""

import json

import pytest

from operating import sample
from stage.member import HTTP

OTHER_KEY = "ab" * 32


@pytest.fixture
def key(site):
    return site.data / "secret.key"


@pytest.fixture
def secret(ada):
    ada.post("secrets", name="TOKEN", value=sample.SECRET, shared=True)
    return sample.SECRET


def refusal_to_start(site):
    with pytest.raises(RuntimeError) as refused:
        site.node()
    return str(refused.value).splitlines()[-1]


@pytest.mark.both_databases
def test_a_missing_or_wrong_key_stops_the_server_until_the_right_one_is_back(
    site, node, thread, key, secret, tmp_path
):
    node.stop()
    right = key.read_text()
    key.unlink()

    missing = refusal_to_start(site)
    assert f"{key} is missing" in missing
    assert "byline admin forget-secrets" in missing
    for command in [["verify"], ["backup", tmp_path / "backup.db"], ["rotate-key"]]:
        site.run("admin", *command)
        assert list(site.data.glob("secret.key*")) == [], command

    key.write_text(OTHER_KEY)
    assert f"{key} does not open 1 of the secrets" in refusal_to_start(site)

    key.write_text(right)
    node.start()
    assert thread.say(secret)["payload"]["text"] == "[secret]"


def test_a_missing_key_is_made_again_while_nothing_is_sealed(node, thread, key):
    node.stop()
    key.unlink()

    node.start()

    assert key.exists()
    thread.say("Hello.")


@pytest.mark.both_databases
def test_forgetting_gives_up_each_kind_of_secret_and_nothing_else(
    site, node, workspace, ada, thread, model, receiver, key, secret
):
    workspace.add_model(model)
    ada.post("destinations", name="chat-ops", url=receiver.url, secret="an-ops-token")
    ada.post("rules", source=sample.HOOK)
    ada.post("rules/hook/secret", secret=sample.WEBHOOK_SECRET)
    ada.post("forwarding/hosts", hosts=[receiver.host])
    ada.post("forwarding", kind="ntfy", url=f"{receiver.url}/topic")
    node.stop()
    assert json.loads(site.admin("forget-secrets", "--json")) == {"forgotten": []}
    key.unlink()

    forgotten = json.loads(site.admin("forget-secrets", "--json"))["forgotten"]

    names = ["secret TOKEN", "model scripted", "rule hook", "destination chat-ops", "forwarding"]
    assert all(name in line for name, line in zip(names, forgotten, strict=True))
    node.start()
    assert (ada.list("secrets"), ada.list("destinations")) == ([], [])
    assert [len(ada.list(kind)) for kind in ["models", "rules"]] == [1, 1]
    assert ada.deliver("hook", sample.WEBHOOK_SECRET, {"number": 1}).is_client_error
    assert HTTP.post(ada.url("rules/hook/webhook"), json={"number": 1}).is_client_error
    facts = [item["fact"] for item in ada.list("audit", limit=1000) if item.get("fact")]
    assert [fact["count"] for fact in facts if "forgotten" in fact["type"]] == [5]
    ada.post("secrets", name="TOKEN", value=secret, shared=True)
    node.restart()
    assert thread.say(secret)["payload"]["text"] == "[secret]"
    assert site.heads()


def test_no_secret_is_forgotten_while_a_server_still_has_its_key(site, ada, key, secret):
    key.unlink()

    refused = site.run("admin", "forget-secrets")

    assert (refused.returncode, "stop it first" in refused.stderr) == (1, True), refused.stdout
    assert len(ada.list("secrets")) == 1


@pytest.mark.postgres
def test_a_second_node_does_not_start_without_the_first_ones_key(site, key, ada, thread, secret):
    second = site.beside("second")

    assert "secret.key is missing" in refusal_to_start(second)

    (second.data / "secret.key").write_text(key.read_text())
    assert thread.by(ada.on(second.node())).say(secret)["payload"]["text"] == "[secret]"


@pytest.fixture
def astray(site, ada):
    """The owner, on a node that made a key of its own while nothing was sealed."""
    return ada.on(site.beside("second").node())


@pytest.mark.postgres
def test_a_node_with_its_own_key_stores_no_secret_in_clear(site, astray, thread, secret):
    refused = astray.send("POST", f"{thread.path}/entries", {"type": "chat", "text": secret})

    assert (refused.status_code, refused.json().get("code")) == (409, "undecryptable")
    assert astray.send("POST", "threads", {"title": secret}).status_code == 409
    assert not site.holds(secret)


@pytest.mark.postgres
def test_a_node_with_its_own_key_seals_nothing_that_would_stop_the_others(
    node, astray, thread, secret
):
    body = {"name": "OTHER", "value": "the-value-of-another", "shared": True}

    assert astray.send("POST", "secrets", body).status_code == 409

    node.restart()
    thread.say("Hello.")


@pytest.mark.postgres
def test_a_node_with_its_own_key_is_not_ready(astray, thread, secret):
    assert astray.send("POST", f"{thread.path}/entries", {"type": "chat", "text": "Hi"}).is_error

    assert HTTP.get(f"{astray.node.url}/readyz").status_code == 503
