"""What Byline adds to starting a sandbox, and what an agent's output costs it in memory."""

import json
import subprocess
import time

import binaries
import report
import servers
import streams
import wire
from report import AtMost, Series
from rounds import in_turns, median_of
from settings import BenchError, Settings
from workspace import Workspace

MIB = 1024 * 1024
BARE = ["--unshare-all", "--die-with-parent", "--ro-bind", "/", "/"]
BARE += ["--proc", "/proc", "--dev", "/dev", "true"]


def trivial_run(settings: Settings) -> None:
    bwrap, times = binaries.tool("bwrap", package="bubblewrap"), settings.size(20, quick=2)
    with servers.byline(settings) as workspace:
        _add_environment(workspace, ["true"])
        runs, bare = in_turns(
            settings,
            lambda: median_of(times, lambda: _to_the_handover(workspace)),
            lambda: median_of(times, lambda: _milliseconds([bwrap, *BARE])),
        )
    report.compare(
        Series("request to handover", "ms", runs), Series("bare bwrap", "ms", bare), AtMost(15)
    )


def much_output(settings: Settings) -> None:
    """Flat means that printing sixteen times as much takes hardly more memory."""
    much = settings.size(1024, quick=16)
    little = much // 16
    for_none, for_little, for_much = in_turns(
        settings,
        lambda: _peak_mib(0, settings),
        lambda: _peak_mib(little, settings),
        lambda: _peak_mib(much, settings),
    )
    report.show(Series("peak, printing nothing", "MiB", for_none))
    report.compare(
        Series(f"peak, printing {much:,} MiB", "MiB", for_much),
        Series(f"peak, printing {little:,} MiB", "MiB", for_little),
        AtMost(1.25),
    )


def _peak_mib(printed_mib: int, settings: Settings) -> float:
    script = f"yes 'Compiling one more file of a very large project' | head -c {printed_mib * MIB}"
    with servers.byline(settings) as workspace:
        _add_environment(workspace, ["sh", "-c", script])
        _to_the_handover(workspace)
        return workspace.peak_mib()


def _add_environment(workspace: Workspace, command: list[str]) -> None:
    agent = {"protocol": "command", "command": command}
    workspace.post("environments", {"name": "bench", "agent": agent})


def _to_the_handover(workspace: Workspace) -> float:
    """Milliseconds from asking for a run until a reader of the parent thread has its handover."""
    parent = workspace.new_thread()
    offset = streams.end_of(parent.stream)
    run = {
        "kind": "sandbox",
        "parentThreadId": parent.id,
        "title": "Benchmark",
        "environment": "bench",
        "task": "Go.",
    }
    asked = wire.call("POST", workspace.api.at("runs"), json.dumps(run).encode())
    ending, ended_ns = streams.await_payload(parent.stream, offset, "signal.thread.child_finished")
    if ending["status"] != "completed":
        raise BenchError(f"a run did not complete: {ending}")
    return (ended_ns - asked.sent_ns) / 1e6


def _milliseconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return 1000 * (time.perf_counter() - start)
