"""Defining an environment: its mounts, its set-up, and trying it."""

import os
import time

import pytest

from stage.sandbox import Run, define
from stage.wait import eventually

SHELL = {"name": "shell", "agent": {"protocol": "command", "command": ["sh"]}}


@pytest.mark.both_databases
def test_an_environment_is_added_tried_listed_and_removed(ada, grace):
    assert grace.send("POST", "environments", SHELL).status_code == 403
    assert (
        ada.cli("environment", "add", "shell", "--variable", "WHO=you", "--", "sh").returncode == 0
    )

    tried = grace.cli("environment", "test", "shell")
    assert tried.returncode == 0, tried.stderr
    assert "ready" in tried.stdout
    assert ada.list("runs") == []
    failed = grace.cli("environment", "test", "shell", "--task", 'echo "not $WHO" >&2; exit 3')
    assert failed.returncode == 1
    assert "exit code 3: not you" in failed.stderr

    assert "shell" in grace.cli("environment", "list").stdout
    assert ada.cli("environment", "remove", "shell").returncode == 0
    assert ada.list("environments") == []


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"agent": {"protocol": "command", "command": []}}, "must name a program"),
        ({"model": "absent"}, "byline model add"),
        ({"limits": {"seconds": 0}}, "limits must be within"),
        ({"mounts": ["/work/tools"]}, "mount a link to it"),
        ({"allowedHosts": ["*"]}, "is not a host"),
        ({"variables": {"BYLINE_TOKEN": "mine"}}, "reserved"),
        ({"repository": {"url": "file:///srv/app.git"}}, "repository.url"),
        ({"repository": {"url": "https://ada:hunter2@git.invalid/app"}}, "repository.url"),
        ({"repository": {"url": "https://git.invalid/app", "ref": "--help"}}, "a branch or a tag"),
        (
            {
                "repository": {"url": "https://git.invalid/app", "credential": "GIT"},
                "secrets": ["GIT"],
            },
            "stays outside the sandbox",
        ),
    ],
)
def test_a_mistake_in_the_settings_is_named(ada, settings, complaint):
    refused = ada.send("POST", "environments", SHELL | settings)

    assert refused.status_code == 400
    assert complaint in refused.json()["detail"]


def test_a_mount_is_read_only_and_its_programs_are_on_the_path(ada, thread, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/greet").write_text("#!/bin/sh\necho hello\n")
    (tmp_path / "bin/greet").chmod(0o755)
    define(ada, mounts=[str(tmp_path)])

    run = Run.start(thread, f"greet; touch {tmp_path}/new || echo refused")

    assert run.report().split() == ["hello", "refused"]
    assert not (tmp_path / "new").exists()


@pytest.mark.own_server("--allow-mount=shown")
def test_a_mount_must_be_and_lead_under_what_the_operator_allows(node, ada, thread):
    shown, hidden = node.site.folder / "shown", node.site.folder / "shown-not"
    shown.mkdir()
    hidden.mkdir()
    (shown / "link").symlink_to(hidden)

    for path in [hidden, shown / "../shown-not"]:
        refused = ada.send("POST", "environments", SHELL | {"mounts": [str(path)]})
        assert refused.status_code == 400
        assert "--allow-mount" in refused.json()["detail"]

    define(ada, mounts=[str(shown / "link")])
    failure = Run.start(thread, "true").failure()
    assert failure["class"] == "setup"
    assert "--allow-mount" in failure["message"]


def test_the_set_up_runs_once_for_each_commit_and_each_edit(ada, grace, thread, repository, origin):
    repository.commit(".gitignore", "built\n")
    setup = "cat /proc/sys/kernel/random/uuid | tee built >/tools/built"
    define(ada, repository=origin, setup=setup)

    def build(member):
        spoil = "echo spoilt >built; echo spoilt >/tools/built; true"
        report = Run.start(thread.by(member), f"cat built /tools/built; {spoil}").report()
        in_work, in_tools = report.split()
        assert in_work == in_tools != "spoilt"
        return in_work

    first = build(ada)
    assert build(grace) == first
    repository.commit("news.txt", "More.\n")
    second = build(ada)
    define(ada, repository=origin, setup=f"true; {setup}")
    assert len({first, second, build(ada)}) == 3


def test_a_set_up_that_fails_starts_no_agent_and_is_not_cached(ada, thread, tmp_path):
    setup = f"[ -e {tmp_path}/mended ] || {{ echo 'No compiler.' >&2; exit 2; }}"
    define(ada, mounts=[str(tmp_path)], setup=setup)

    run = Run.start(thread, "echo started")

    failure = run.failure()
    assert failure["class"] == "setup"
    assert failure["message"].endswith("exit code 2: No compiler.")
    assert "started" not in run.output()
    (tmp_path / "mended").touch()
    assert Run.start(thread, "echo started").report() == "started"


@pytest.mark.own_server
def test_a_work_folder_is_removed_after_a_week(node, ada, shell, thread):
    old, recent = (Run.start(thread, "mkdir -p a/b; chmod 500 a; echo made") for _ in range(2))
    assert old.report() == recent.report()
    long_ago = time.time() - 8 * 24 * 3600
    os.utime(old.folder, (long_ago, long_ago))

    node.restart()

    eventually(lambda: not old.folder.exists())
    assert recent.folder.exists()
    assert old.follow_up(ada, "ls; echo empty").report() == "empty"
    assert "starts afresh" in old.output()
