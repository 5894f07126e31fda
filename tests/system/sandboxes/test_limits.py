"""Each limit is set low, and the script that meets it would end by itself soon after."""

import json

import pytest

from stage.sandbox import HOLD, Run, define, lingering, processes
from stage.wait import eventually


def test_time(ada, thread):
    define(ada, limits={"seconds": 2})
    script, word = lingering()

    failure = Run.start(thread, script).failure()

    assert failure["class"] == "timeout"
    assert "limit of 2 seconds" in failure["message"]
    eventually(lambda: not processes(word))


def hoard(mib):
    """The command holds all of its input, and then waits at a pipe that nobody reads."""
    return f"head -c {mib}M /dev/zero | tail -c {mib}M"


def test_memory_of_one_process(ada, thread):
    define(ada, limits={"memoryMib": 64})

    assert Run.start(thread, f"{hoard(16)} | wc -c").report() == str(16 << 20)
    assert Run.start(thread, f"{hoard(128)} >/dev/null").failure()["class"] == "exit"


def test_memory_of_all_processes_together(ada, thread):
    define(ada, limits={"memoryMib": 64})

    run = Run.start(thread, f"for _ in 1 2 3 4; do {hoard(24)} | sleep 25 & done; wait")

    assert "over its limit of 64 MiB of memory" in run.failure()["message"]


def test_temporary_files_get_half_of_the_memory_limit(ada, thread):
    define(ada, limits={"memoryMib": 16})

    run = Run.start(thread, "head -c 12M /dev/zero >/tmp/big; wc -c </tmp/big")

    assert run.report() == str(8 << 20)


def test_processes(ada, thread):
    define(ada, limits={"processes": 16})

    run = Run.start(thread, "for _ in $(seq 20); do sleep 25 & done; wait")

    assert "over its limit of 16 processes" in run.failure()["message"]


def test_output_past_its_limit_is_dropped_and_the_report_still_arrives(ada, thread):
    define(ada, limits={"outputMib": 1})

    run = Run.start(thread, "seq 500000; echo 'The end.'")

    assert run.report().endswith("500000\nThe end.")
    assert 0.5 < len(run.output()) / 2**20 < 1.01
    assert run.output().count("output past 1 MiB is not stored") == 1


def test_an_agents_last_message_also_arrives_past_the_output_limit(ada, thread):
    def says(text):
        message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
        return json.dumps({"type": "message_end", "message": message})

    chatter = f"yes '{says('Still at it. ' * 500)}' | head -200"
    ending = f"""echo '{says("The end.")}'; echo '{{"type": "agent_settled"}}'"""
    accepting = """read prompt; echo '{"type": "response", "success": true}'"""
    agent = {"protocol": "pi", "command": ["sh", "-c", f"{accepting}; {chatter}; {ending}"]}
    define(ada, agent=agent, limits={"outputMib": 1})

    run = Run.start(thread, "Talk.")

    assert run.report() == "The end."
    assert len(run.payloads("pi.assistant")) < 200


@pytest.mark.own_server("--max-runs=1")
def test_runs_past_the_limit_queue_in_order_and_can_be_stopped_there(shell, thread):
    first, second, third, fourth = (Run.start(thread, HOLD) for _ in range(4))
    first.wait_until_it_prints("held")
    assert [run.show()["status"] for run in (second, third, fourth)] == ["queued"] * 3

    second.cancel()
    assert second.end() == "cancelled"
    first.release()

    third.wait_until_it_prints("held")
    assert fourth.show()["status"] == "queued"
    third.release()
    fourth.release()
    assert [run.end() for run in (first, third, fourth)] == ["completed"] * 3
    assert not second.folder.exists()
