"""Stop ends all that is at work in a thread and under it."""

from contextlib import closing

import pytest

from stage.repository import Repository
from stage.sandbox import HOLD, Run, define
from stage.script import Answer, Call, Gate

pytestmark = pytest.mark.needs("bwrap")

MEND = f"echo hello >greeting.txt; {HOLD}"


@pytest.fixture
def repository(ada, tmp_path):
    """The environment `shell` pushes to it."""
    with closing(Repository(tmp_path)) as repository:
        ada.post("secrets", name="GIT_LOGIN", value=f"deploy:{repository.password}", shared=True)
        define(ada, repository={"url": repository.url, "credential": "GIT_LOGIN", "push": True})
        yield repository


@pytest.mark.parametrize("stopped", ["the follow-up", "the run", "its thread", "the parent"])
def test_stop_ends_the_run_and_its_queued_follow_up_and_nothing_is_pushed(
    ada, thread, repository, stopped
):
    first = Run.start(thread, MEND)
    first.wait_until_it_prints("held")
    second = first.follow_up(ada, "echo bye >parting.txt")

    match stopped:
        case "the follow-up":
            second.cancel()
        case "the run":
            first.cancel()
        case "its thread":
            ada.printed("thread", "stop", first.child.id)
        case "the parent":
            ada.post(f"{thread.path}/stop")

    assert [run.show()["status"] for run in [first, second]] == ["cancelled", "cancelled"]
    assert (first.end(), second.end()) == ("cancelled", "cancelled")
    assert repository.branches() == ["main"]


def test_a_message_that_is_yet_to_be_heard_starts_nothing_after_a_stop(workspace, ada, thread):
    define(ada)
    run = Run.start(thread, HOLD)
    run.wait_until_it_prints("held")
    # The director reads the log in order, so it comes to the message after these.
    thread.say_together(*["@ada"] * 1000)
    run.child.say(HOLD, toAgent=True)

    ada.post(f"{run.child.path}/stop")

    workspace.catch_up()
    assert {one["status"] for one in ada.list("runs")} == {"cancelled"}


def test_stop_ends_a_turn_under_the_thread_and_leaves_a_run_beside_it(ada, thread, scribe, model):
    define(ada)
    stopped, beside = Run.start(thread, HOLD), Run.start(thread, HOLD)
    busy = Gate()
    model.script(Answer(busy, "Too late."))
    asking = stopped.child.say("@scribe how is it going?")
    busy.wait_until_reached()

    stopped.cancel()

    assert stopped.child.turns() == []
    assert stopped.child.settlement(asking).status == "stopped"
    beside.release()
    assert beside.end() == "completed"


def test_a_bot_whose_delegated_run_is_stopped_with_the_thread_does_not_start_again(
    workspace, ada, thread, scribe, model
):
    define(ada)
    ada.patch(f"bots/{scribe}", tools=["delegate_task"])
    model.script(Call("delegate_task", task=HOLD), "Started.", Call("delegate_task", task="true"))
    thread.ask("@scribe mend it")
    run = Run.under(thread)

    ada.printed("thread", "stop", thread.id)

    assert run.show()["status"] == "cancelled"
    run.end()
    workspace.come_to_rest(thread)
    assert [one["id"] for one in ada.list("runs")] == [run.id]
