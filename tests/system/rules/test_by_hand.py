"""Running a rule by hand."""

import pytest

from rules.installed import BY_HAND, notice
from stage.thread import Thread

VERSION = BY_HAND | {"inputs": ["version"]}


def test_a_member_sets_it_off_and_it_acts_as_itself(grace, thread, install):
    rule = install(VERSION, notice("{{ author.name }} ships {{ inputs.version }}"))

    ran = grace.cli("rule", "run", "watcher", "--thread", "Launch", "--input", "version=1.0=rc")

    assert ran.returncode == 0, ran.stderr
    rule.firing().outputs()
    [chat] = thread.entries("chat")
    assert (chat["authorId"], chat["payload"]["text"]) == (rule.id, "grace ships 1.0=rc")
    assert "actingFor" not in chat


@pytest.mark.parametrize("inputs", [{}, {"verison": "1"}, {"version": "1", "more": "2"}])
def test_it_takes_exactly_its_inputs(ada, install, inputs):
    rule = install(VERSION, notice())

    refusal = ada.send("POST", f"{rule.path}/runs", {"inputs": inputs})

    assert refusal.status_code == 400
    assert "version" in refusal.json()["detail"]


def test_its_condition_can_say_who_may_run_it(grace, thread, install):
    rule = install(BY_HAND | {"if": "author.role == 'owner'"}, notice())

    assert grace.send("POST", f"{rule.path}/runs", {}).json()["code"] == "condition_false"
    rule.run(thread).outputs()

    assert len(rule.runs()) == 1


def test_neither_a_viewer_nor_a_narrowed_key_runs_it(workspace, ada, thread, install):
    rule = install(BY_HAND, notice())
    viewer = workspace.person("vera", "viewer")

    for caller in [viewer, ada.scoped(readOnly=True), ada.scoped(threadIds=[thread.id])]:
        assert caller.send("POST", f"{rule.path}/runs", {"threadId": thread.id}).status_code == 403


def test_it_borrows_no_access_from_whoever_runs_it(ada, install):
    rule = install(BY_HAND, notice("{{ thread.title }}", thread="Launch"), threads=["Launch"])
    open_thread, private = Thread.create(ada), Thread.create(ada, "Layoffs", private=True)

    started = ada.send("POST", f"{rule.path}/runs", {"threadId": private.id})

    assert started.status_code in (400, 403)
    assert rule.runs() == open_thread.entries("chat") == []


def test_nobody_points_it_at_a_thread_that_is_hidden_from_them(ada, grace, install):
    rule = install(BY_HAND, notice())
    private = Thread.create(ada, private=True)
    ada.grant(private.id, rule)

    assert grace.send("POST", f"{rule.path}/runs", {"threadId": private.id}).status_code == 404


def test_a_member_follows_their_own_run_and_no_other(grace, thread, install):
    rule = install(BY_HAND, notice())

    rule.by(grace).run(thread).outputs()

    assert grace.send("GET", rule.run(thread).path).status_code == 403
    assert grace.send("GET", f"{rule.path}/runs").status_code == 403


def test_an_outside_bot_follows_the_run_that_it_started(workspace, thread, install):
    run = install(BY_HAND, notice()).by(workspace.outside_bot("builder")).run(thread)

    assert run.outputs() == [{"entryId": thread.entries("chat")[0]["id"]}]
