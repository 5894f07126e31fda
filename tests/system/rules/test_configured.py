"""The operator's rules, from `serve --rules DIR`."""

import subprocess

import pytest

from rules.installed import BY_HAND, Rule, definition, notice, on_chat
from stage.binary import BINARY, ENVIRONMENT, PATIENCE
from stage.thread import Thread
from stage.workspace import Workspace

pytestmark = pytest.mark.own_server

WATCHER = definition(on_chat(), notice())


def test_every_workspace_has_it_and_one_can_switch_it_off(node, ada, thread, configure):
    configure(WATCHER)
    here, elsewhere = Rule.named(ada), Rule.named(Workspace(node).ada)
    other_thread = Thread.create(elsewhere.member)

    ada.post(f"{here.path}/pause")
    node.restart()
    thread.say("Missed.")
    other_thread.say("Heard.")

    elsewhere.firing().outputs()
    [written] = other_thread.entries("chat")[1:]
    assert written["authorId"] == elsewhere.id != here.id
    assert "actingFor" not in written
    ada.post(f"{here.path}/resume")
    heard = thread.say("Heard.")
    here.firing()
    assert here.causes() == [heard["id"]]


def test_an_admin_cannot_change_it_or_give_it_anything_private(ada, configure):
    configure(WATCHER)
    rule, private = Rule.named(ada), Thread.create(ada, private=True)

    refusals = [
        ada.send("POST", "rules", WATCHER),
        ada.send("DELETE", rule.path),
        ada.send("DELETE", f"{rule.path}/grant"),
    ]
    grant = {"resourceId": private.id, "principalId": rule.id, "level": "viewer"}

    assert [refusal.json()["code"] for refusal in refusals] == ["configured"] * 3
    assert ada.send("POST", "grants", grant).status_code == 400


def test_it_follows_its_file_at_each_start(ada, thread, configure):
    configure(WATCHER)
    configure(WATCHER)
    first = Rule.named(ada)
    assert first.show()["version"] == 1

    configure(definition(BY_HAND, notice("Changed.")))
    first.run(thread).outputs()
    assert (first.show()["version"], thread.said_by(first.id)) == (2, ["Changed."])

    configure()
    assert ada.list("rules") == []
    configure(WATCHER)
    assert Rule.named(ada).id != first.id


def test_it_does_not_replace_a_stored_rule_of_its_name(node, install, configure):
    stored = install(BY_HAND, notice())

    configure(WATCHER)

    assert (stored.show()["origin"], stored.show()["trigger"]) == ("stored", "manual")
    assert "a configured rule is left out" in node.log.read_text()


def test_a_file_with_a_mistake_stops_the_start(tmp_path):
    (tmp_path / "broken.toml").write_text('name = "broken"\n[when]\non = chat\n')
    flags = ["--data", "data", "--listen", "127.0.0.1:0", "--rules", "."]

    served = subprocess.run(
        [BINARY, "serve", *flags],
        cwd=tmp_path,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )

    assert served.returncode == 2
    assert "broken.toml:3:6" in served.stderr
