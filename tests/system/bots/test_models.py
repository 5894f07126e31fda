"""Setting a model up."""

import socket

import pytest

from stage.script import Answer, Refusal


def add(ada, model, url=None):
    flags = ["--api", model.api, "--base-url", url or model.url, "--model", "tiny", "--key"]
    return ada.cli("model", "add", "local", *flags, stdin=f"{model.key}\n")


@pytest.mark.both_formats
def test_a_model_is_added_and_its_key_is_never_shown(workspace, ada, thread, model):
    added = add(ada, model)

    assert added.returncode == 0, added.stderr
    assert any(model.key in value for value in model.requests[0].headers.values())
    listed = ada.cli("model", "list", "--json").stdout
    assert "tiny" in listed
    assert model.key not in added.stdout + added.stderr + listed
    assert not workspace.node.site.holds(model.key)

    assert ada.cli("bot", "create", "editor", "--model", "local").returncode == 0
    assert thread.ask("@editor hello").status == "completed"


@pytest.mark.both_formats
@pytest.mark.parametrize(
    ("refusal", "part"),
    [
        (Refusal(401, "invalid key"), "key"),
        (Refusal(404, "model 'tiny' not found"), "model"),
        (Refusal(500), "server"),
    ],
    ids=["key", "model", "server"],
)
def test_add_and_test_name_the_fault(ada, model, refusal, part):
    model.otherwise = refusal

    for outcome in [add(ada, model), ada.cli("model", "test", "local")]:
        assert outcome.returncode != 0
        assert f"the {part} is at fault" in outcome.stderr


@pytest.mark.both_formats
def test_a_wrong_path_is_the_fault_of_the_address(ada, model):
    added = add(ada, model, model.url.removesuffix("/v1"))

    assert "the address is at fault" in added.stderr
    assert "/v1" in added.stderr
    assert ada.cli("model", "set", "local", "--base-url", model.url).returncode == 0


@pytest.mark.both_formats
def test_a_closed_port_is_the_fault_of_the_address(ada, model):
    # Bound and not listening, so that no other program can be there.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        added = add(ada, model, f"http://127.0.0.1:{closed.getsockname()[1]}/v1")

    assert "the address is at fault: nothing answers" in added.stderr


def test_a_model_that_counts_no_tokens_is_pointed_out(ada, model):
    model.otherwise = Answer("OK", usage=None)

    assert "estimated" in add(ada, model).stderr


def test_a_key_follows_no_redirect_and_no_new_address(workspace, ada, model):
    workspace.add_model(model)
    model.script(Refusal(307, headers={"Location": f"{model.url}/chat/completions"}))

    assert ada.post("models/scripted/test")["fault"] == "address"
    assert len(model.requests) == 1
    moved = ada.send("PATCH", "models/scripted", {"baseUrl": workspace.node.url})
    assert moved.status_code == 400
    assert "never sent to a new host" in moved.text


def test_with_no_model_byline_says_how_to_add_one(ada):
    created, listed = ada.cli("bot", "create", "scribe", "--model", "any"), ada.cli("model", "list")

    assert created.returncode != 0
    assert "byline model add" in created.stderr
    assert "byline model add" in listed.stdout + listed.stderr


@pytest.mark.both_databases
def test_a_model_is_removed_only_once_no_bot_uses_it(ada, scribe):
    assert ada.send("DELETE", "models/scripted").status_code == 409
    ada.delete(f"members/{scribe}")
    ada.delete("models/scripted")
    assert ada.list("models") == []


def test_owners_manage_models_and_admins_hosted_bots(workspace, grace, scribe):
    admin, bot = workspace.person("alan", "admin"), {"name": "editor", "model": "scripted"}

    assert admin.send("PATCH", "models/scripted", {"model": "other"}).status_code == 403
    assert admin.send("POST", "models/scripted/test", {}).status_code == 403
    assert grace.send("POST", "bots", bot).status_code == 403
    assert admin.send("POST", "bots", bot).status_code == 201
    assert not workspace.ada.send("POST", f"bots/{scribe}/keys", {"name": "k"}).is_success
