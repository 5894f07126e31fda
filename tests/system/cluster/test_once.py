"""Every node runs every worker, and each piece of work still happens once."""

import pytest

from stage import sandbox
from stage.thread import Thread
from stage.wait import eventually

pytestmark = pytest.mark.postgres


def test_each_entry_fires_a_rule_once(ada, thread, other, receiver):
    ada.post("destinations", name="pager", url=receiver.url)
    steps = [
        {"do": "notice", "text": "{{ entry.id }}"},
        {"do": "http", "destination": "pager", "body": "{{ entry.id }}"},
    ]
    allow = {"destinations": ["pager"]}
    rule = ada.post("rules", name="echo", when={"on": "chat"}, allow=allow, steps=steps)

    said = [thread.by(member).say("hello")["id"] for member in [ada, ada.on(other)] * 10]

    def statuses():
        return [run["status"] for run in ada.list("rules/echo/runs")]

    eventually(lambda: statuses() == ["completed"] * len(said))
    assert sorted(thread.said_by(rule["principalId"])) == sorted(said)
    assert sorted(post.text for post in receiver.posts.queue) == sorted(said)


def test_a_schedule_fires_once_each_time_and_outlives_the_node_that_took_it(
    node, ada, thread, other
):
    step = {"do": "notice", "thread": thread.id, "text": "{{ schedule.due }}"}
    when, allow = {"schedule": "* * * * * *"}, {"threads": [thread.id]}
    clock = ada.post("rules", name="clock", when=when, allow=allow, steps=[step])["principalId"]
    thread = thread.by(ada.on(other))
    eventually(lambda: len(thread.said_by(clock)) >= 4)

    node.kill()

    before = len(thread.said_by(clock))
    eventually(lambda: len(thread.said_by(clock)) >= before + 3)
    ticks = thread.said_by(clock)
    assert len(ticks) == len(set(ticks))


@pytest.mark.needs("bwrap")
def test_each_sandbox_run_is_launched_once(ada, other):
    sandbox.define(ada)
    parents = [Thread.create(member) for member in [ada, ada.on(other)] * 2]

    for run in [sandbox.Run.start(parent, "echo done") for parent in parents]:
        assert run.report().strip() == "done"
        assert len(run.payloads("signal.thread.coding_session_started")) == 1
