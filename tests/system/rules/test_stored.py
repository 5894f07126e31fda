"""Installing, versions and removal."""

import json

import pytest

from rules.installed import ALWAYS, BY_HAND, SECRET, Rule, definition, notice, step
from stage.member import HTTP, accepted

TOML = """\
name = "watcher"  # A comment is kept.
when = { manual = true }
steps = [{ do = "notice", text = "Noted." }]
"""
JSON = json.dumps(definition(BY_HAND, notice()))


@pytest.mark.parametrize(
    ("media_type", "text"), [("application/toml", TOML), ("application/json", JSON)]
)
def test_a_rule_is_posted_as_it_is_written(ada, media_type, text):
    headers = ada.headers | {"Content-Type": media_type}

    installed = accepted(HTTP.post(ada.url("rules"), headers=headers, content=text))

    assert (installed["name"], installed["actions"]) == ("watcher", ALWAYS)
    assert ada.printed("rule", "show", "watcher", "--source").strip() == text.strip()
    [member] = [member for member in ada.list("members") if member["kind"] == "rule"]
    assert member["id"] == installed["principalId"]


def test_a_member_reads_rules_and_only_an_admin_changes_them(workspace, grace, install, saved):
    rule = install(BY_HAND, notice())
    changes = [
        ["install", saved(TOML)],
        ["grant", "watcher", "open"],
        *([verb, "watcher"] for verb in ["pause", "resume", "revoke", "remove"]),
    ]

    assert [grace.cli("rule", *change).returncode for change in changes] == [4] * len(changes)
    assert "watcher" in grace.printed("rule", "list")
    assert rule.show()["version"] == 1

    admin = workspace.person("alan", "admin")
    assert [admin.cli("rule", *change).returncode for change in changes] == [0] * len(changes)


def test_a_run_keeps_its_version_while_new_runs_get_the_next(ada, thread, install):
    first = install(BY_HAND, step("approval", text="Go on?"), notice("Old."))
    waiting = first.run(thread)
    approval = waiting.approval()

    second = install(BY_HAND, notice("New."))
    second.run(thread).outputs()
    ada.post(f"approvals/{approval['id']}/approve")

    waiting.outputs()
    assert first.id == second.id
    assert thread.said_by(first.id) == ["New.", "Old."]
    versions = ada.list(f"{first.path}/versions")
    assert [(one["version"], one["installedBy"]) for one in versions] == [(1, ada.id), (2, ada.id)]
    assert "Old." in versions[0]["source"]
    assert "ada" in ada.printed("rule", "versions", "watcher")


def test_a_narrower_version_binds_the_runs_of_an_older_one(ada, thread, install):
    steps = step("approval", text="Go on?"), step("create_thread", title="New")
    waiting = install(BY_HAND, *steps, create_threads=True).run(thread)
    approval = waiting.approval()

    install(BY_HAND, notice())
    ada.post(f"approvals/{approval['id']}/approve")

    assert "allowlist" in waiting.failure()


def test_a_new_rule_with_an_old_name_is_a_new_principal(ada, install):
    append = step("edit", artifact=(document := ada.document("a", private=True)), append="b")
    old = install(BY_HAND, append)
    ada.grant(document, old)
    old.run().outputs()

    ada.delete(old.path)
    assert ada.send("POST", "bots", {"name": "watcher"}).status_code == 409
    new = install(BY_HAND, append)

    assert new.id != old.id
    assert (new.show()["version"], new.runs()) == (1, [])
    new.run().failure()


@pytest.mark.parametrize("name", ["ada", "ADA", "system", "\N{CYRILLIC SMALL LETTER A}da"])
def test_a_rule_takes_nobodys_name(ada, name):
    refusal = ada.send("POST", "rules", definition(BY_HAND, notice(), name=name))

    assert refusal.status_code in (400, 409)
    assert ada.list("rules") == []


def test_a_step_beyond_the_allowlist_is_installed_with_a_warning_and_refused(ada, saved):
    file = saved(definition(BY_HAND, step("create_thread", title="New")), "rule.json")

    installed = ada.cli("rule", "install", file)

    assert installed.returncode == 0
    assert "add `create_threads = true` under [allow]" in installed.stdout
    assert "allowlist" in Rule.named(ada).run().failure()
    assert ada.list("threads") == []


def test_a_rule_that_holds_a_secrets_value_is_refused(ada):
    ada.post("secrets", name="TOKEN", value=SECRET, shared=True)

    refusal = ada.send("POST", "rules", definition(BY_HAND, notice(SECRET)))

    assert refusal.status_code == 400
    assert SECRET not in refusal.text
