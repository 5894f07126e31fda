"""A message to an agent that is at work. The real agents' part is in `test_real_agents`."""

import signal
from pathlib import Path

import pytest

from stage.sandbox import Run, define
from stage.wait import eventually

SCRIPTED = (Path(__file__).parent / "scripted_acp.py").read_text()


@pytest.fixture
def working(ada, thread):
    """Its agent has no way to take a message but to be interrupted."""
    define(ada, agent={"protocol": "acp", "command": ["python3", "-c", SCRIPTED]})
    run = Run.start(thread, "wait")
    run.wait_until_it_prints("held")
    return run


@pytest.mark.both_databases
def test_the_askers_message_reaches_it_and_anyone_elses_waits(ada, grace, working):
    theirs = working.follow_up(grace, "refusal")
    assert (working.show()["status"], theirs.show()["status"]) == ("running", "queued")

    working.steer("end_turn")

    assert working.report() == "Half done."
    assert "refusal" in theirs.failure()["message"]
    assert len(ada.list("runs")) == 2


def test_the_transcript_says_that_it_arrived(ada, working):
    assert ada.cli("run", "send", working.id, "end_turn").returncode == 0

    working.report()
    assert "reached the agent" in ada.cli("thread", "read", working.child.id).stdout


@pytest.mark.own_server("--stuck-after=2")
def test_a_message_for_a_run_that_has_died_becomes_a_run(node, ada, working):
    node.stop(signal.SIGKILL)
    node.start()

    assert working.follow_up(ada, "end_turn").report() == "Half done."
    assert working.end() == "failed"


@pytest.mark.parametrize("how", ["delete", "redact"])
def test_taking_a_message_back_ends_the_run_that_has_it_and_keeps_the_task(ada, working, how):
    working.steer("wait for the word quince-and-medlar")
    (sent,) = working.child.entries("chat")

    if how == "delete":
        ada.delete(f"entries/{sent['id']}")
    else:
        ada.post(f"entries/{sent['id']}/redact")

    assert working.end() == "cancelled"
    eventually(lambda: not working.folder.exists())
    assert working.payloads("signal.thread.coding_session_started")[0]["task"] == "wait"
