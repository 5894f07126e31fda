"""However a run ends, its processes are gone, its token is refused, and it is handed over once."""

import signal
import time

import pytest

from stage.sandbox import HOLD, Run, api_call, lingering, processes
from stage.thread import Thread
from stage.wait import eventually

pytestmark = pytest.mark.usefixtures("shell")
STUCK_AFTER = 4
impatient = pytest.mark.own_server(f"--stuck-after={STUCK_AFTER}")


class Lingering:
    """A run that is under way, with processes that ignore a polite request to stop."""

    def __init__(self, parent):
        script, self.word = lingering()
        self.run = Run.start(parent, script)
        self.as_run = parent.member.with_token(self.run.token())
        eventually(lambda: len(processes(self.word)) == 2)
        assert self.as_run.send("GET", "me").status_code == 200

    def wait_until_gone(self):
        eventually(lambda: not processes(self.word))

    def check_ended(self, status):
        assert self.run.end() == status
        self.wait_until_gone()
        assert self.as_run.send("GET", "me").status_code == 401
        check_handed_over_once(self.run)


def check_handed_over_once(run):
    status = run.end()
    (chat,) = run.handovers()
    ends = run.parent.entries("signal.thread.child_finished")
    (fact,) = [entry for entry in ends if entry["payload"]["runId"] == run.id]
    assert chat["seq"] == fact["seq"] + 1
    assert fact["payload"]["status"] == run.show()["status"] == status


def test_the_agents_exit_takes_its_other_processes_with_it(thread):
    work = Lingering(thread)

    work.run.release()

    work.check_ended("completed")


def test_a_command_that_fails_gives_its_code_and_its_last_complaint(thread):
    run = Run.start(thread, "echo 'Half done.'; echo 'No disk.' >&2; exit 7")

    failure = run.failure()
    assert (failure["class"], failure["exitCode"]) == ("exit", 7)
    assert failure["message"].endswith("No disk.")
    assert run.handovers()[0]["payload"]["text"] == "Half done."


def test_stop_ends_a_run_and_the_runs_under_it(ada, thread):
    parent = Lingering(thread)
    child = Lingering(parent.run.child)

    assert ada.cli("run", "cancel", parent.run.id).returncode == 0

    parent.check_ended("cancelled")
    child.check_ended("cancelled")


def test_a_run_that_the_agent_started_ends_with_it(thread):
    script, word = lingering()
    asked = {"kind": "sandbox", "title": "Nested", "parentThreadId": "OWN", "task": script}
    start = api_call("runs", asked).replace("OWN", """'"$BYLINE_THREAD"'""")
    parent = Run.start(thread, f"{start}; {HOLD}")
    child = Run.under(parent.child)
    child.wait_until_it_prints("held")

    parent.release()

    assert (parent.end(), child.end()) == ("completed", "cancelled")
    eventually(lambda: not processes(word))


def test_removing_its_principal_ends_a_run(ada, grace, thread):
    work = Lingering(thread.by(grace))
    work.run = Run.under(thread)

    ada.delete(f"members/{grace.id}")

    work.check_ended("cancelled")


@impatient
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_a_sandbox_dies_with_its_server(node, thread, how):
    work = Lingering(thread)

    node.stop(how)
    work.wait_until_gone()
    node.start()

    work.check_ended("failed")
    if how == signal.SIGKILL:
        assert work.run.payloads("signal.run.timed_out")
    else:
        assert work.run.failure()["message"] == "the server was stopped"


@pytest.mark.own_server("--max-runs=1", f"--stuck-after={STUCK_AFTER}")
def test_silence_and_a_wait_in_the_queue_end_no_run(thread):
    silent, waiting = Run.start(thread, HOLD), Run.start(thread, "echo 'At last.'")

    eventually(lambda: len(silent.payloads("signal.thread.pi_heartbeat")) > 3)
    silent.release()

    assert (silent.report(), waiting.report()) == ("held", "At last.")


@pytest.mark.both_databases
@pytest.mark.own_server("--max-runs=1")
def test_a_queued_run_outlasts_a_restart(node, thread):
    first, queued = Run.start(thread, HOLD), Run.start(thread, "echo 'At last.'")
    first.wait_until_it_prints("held")

    node.restart()

    assert queued.report() == "At last."


@pytest.mark.both_databases
@impatient
def test_a_race_between_the_runner_and_the_reconciler_makes_one_handover(node, thread):
    runs = [Run.start(thread, HOLD) for _ in range(4)]
    for run in runs:
        run.wait_until_it_prints("held")

    # The server wakes to agents that have finished and to leases that have expired, both at once.
    node.pause()
    for run in runs:
        (run.folder / "home/go").touch()
    time.sleep(STUCK_AFTER + 0.5)
    node.resume()

    assert {run.end() for run in runs} <= {"completed", "failed"}
    # A server that is stopped politely first lets each runner have its say.
    node.restart(signal.SIGTERM)
    for run in runs:
        check_handed_over_once(run)
        assert bool(run.payloads("signal.run.timed_out")) == (run.end() == "failed")


@impatient
@pytest.mark.postgres
def test_a_runner_that_comes_back_after_another_node_has_handed_over_adds_nothing(node, ada):
    thread = Thread.create(ada)
    work = Lingering(thread)
    other = node.site.node(*node.flags)

    node.pause()
    try:
        assert Run.under(thread.by(ada.on(other))).end() == "failed"
    finally:
        node.resume()

    work.wait_until_gone()
    node.restart(signal.SIGTERM)
    work.check_ended("failed")
