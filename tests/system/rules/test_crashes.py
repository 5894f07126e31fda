"""Every effect of a workflow happens once, whenever the server is killed."""

import random
import time
from collections import Counter

import pytest

from rules.held import Held
from rules.installed import notice, saying, step
from stage.script import Answer, Gate
from stage.thread import Thread
from stage.wait import eventually

pytestmark = [pytest.mark.own_server, pytest.mark.both_databases, pytest.mark.timeout(300)]

STEPS = [
    notice("Begun."),
    step("create_thread", id="made", title="Release"),
    step("create", id="log", kind="doc", name="log", content="a"),
    step("task", id="asked", to="scribe", text="Check it."),
    step("approval", text="Ship it?"),
    step("edit", artifact="{{ steps.log.artifactId }}", append="b"),
    step("create", kind="data", name="record", content={}),
    step("http", destination="pager"),
    step("sleep", for_="300ms"),
    step("message", to="scribe", text="Announce it."),
    notice("Ended: {{ steps.asked.text }}"),
]
ALLOW = {"create_threads": True, "turns": True, "direct": ["doc"], "destinations": ["pager"]}


def approve_pending(ada):
    for approval in ada.list("approvals", status="pending"):
        ada.post(f"approvals/{approval['id']}/approve")


def drive(ada, is_there):
    """Approves whatever is asked, until the workflow is far enough."""
    eventually(lambda: approve_pending(ada) or is_there())


def assert_each_effect_once(workspace, rule, threads, pager):
    ada, times = workspace.ada, len(threads)
    for number in range(times):
        run = rule.firing(number + 1)
        for reached in range(len(STEPS)):
            drive(ada, lambda run=run, reached=reached: len(run.show()["steps"]) > reached)
        run.outputs()
    assert len(rule.runs()) == times
    for thread in threads:
        workspace.come_to_rest(thread)
        assert Counter(thread.said()) == {
            **dict.fromkeys(["release", "Begun.", "Check it.", "Announce it.", "Ended: Done."], 1),
            "Done.": 2,
        }
        assert len(thread.entries("signal.approval.requested")) == 1
    assert [made["title"] for made in ada.list("threads")].count("Release") == times
    logs = [ada.get(f"artifacts/{made['id']}")["content"] for made in ada.list("artifacts")]
    assert logs == ["a\nb"] * times
    assert [proposal["name"] for proposal in ada.list("proposals")] == ["record"] * times
    assert len({post.headers["idempotency-key"] for post in pager.posts.queue}) == times
    workspace.node.site.admin("verify")


def test_killed_after_each_step(node, workspace, ada, thread, scribe, install, pager):
    # Steps follow each other too fast to aim a kill at, so the run is held between them.
    hold = step("approval", text="Go on?", thread="Holds")
    Thread.create(ada, "Holds")
    held = [one for work in STEPS for one in (hold, work)]
    rule = install(saying("release"), *held, threads="any", **ALLOW)

    thread.say("release")
    node.restart()
    run = rule.firing()
    for _ in range(len(STEPS) + 1):
        approval = run.approval()
        node.restart()
        ada.post(f"approvals/{approval['id']}/approve")
        node.restart()

    assert_each_effect_once(workspace, rule, [thread], pager)


def test_killed_inside_each_step_that_waits(
    node, workspace, ada, thread, scribe, model, install, pager
):
    turn, request = Gate(), Gate()
    model.script(Answer(turn))
    pager.script(Held(request))
    rule = install(saying("release"), *STEPS, **ALLOW)
    thread.say("release")

    turn.wait_until_reached()
    node.restart()
    rule.firing().approval()
    node.restart()
    approve_pending(ada)
    request.wait_until_reached()
    node.restart()
    drive(ada, lambda: len(rule.firing().show()["steps"]) > 8)
    node.restart()

    assert_each_effect_once(workspace, rule, [thread], pager)
    assert pager.posts.qsize() == 2


def test_killed_at_random_among_many_runs(node, workspace, ada, scribe, install, pager):
    rule, chance = install(saying("release"), *STEPS, **ALLOW), random.Random(5)
    threads = [Thread.create(ada) for _ in range(10)]

    # A turn that is cut short six times fails, so there are five kills.
    for pair in zip(threads[::2], threads[1::2], strict=True):
        approve_pending(ada)
        for thread in pair:
            thread.say("release")
        time.sleep(chance.uniform(0, 0.2))
        node.restart()

    assert_each_effect_once(workspace, rule, threads, pager)


@pytest.mark.postgres
def test_two_nodes_share_the_work_and_one_dies(node, workspace, ada, scribe, install, pager):
    other = node.site.node()
    rule = install(saying("release"), *STEPS, **ALLOW)
    threads = [Thread.create(ada) for _ in range(6)]
    for thread in threads:
        thread.by(ada.on(other)).say("release")

    drive(ada, pager.posts.qsize)
    other.kill()

    assert_each_effect_once(workspace, rule, threads, pager)


def test_an_approval_that_expires_while_the_server_is_down_says_so(node, ada, thread, install):
    rule = install(saying("release"), step("approval", text="Ship it?", deadline="3s"), notice())
    thread.say("release")
    [approval] = eventually(lambda: ada.list("approvals"))

    node.kill()
    time.sleep(3)
    node.start()

    refusal = ada.send("POST", f"approvals/{approval['id']}/approve", {})
    assert refusal.json()["code"] == "approval_expired"
    assert "expired" in rule.firing().failure()
    assert thread.said_by(rule.id) == []
