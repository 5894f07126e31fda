"""Puts streams under a load of appends with wrk."""

import json
import random
import subprocess
import tempfile
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path

import binaries
import prose
import report
from idempotency import Keys
from report import Series
from settings import BenchError, Settings
from wire import Endpoint
from workspace import Workspace

SCRIPT = Path(__file__).with_name("post.lua")


@dataclass(frozen=True)
class Load:
    connections: int = 64
    keys: Keys = Keys.TIME_ORDERED


@dataclass(frozen=True)
class Round:
    requests: int
    seconds: float
    catch_up_seconds: float = 0


def append(streams: list[Endpoint], load: Load, settings: Settings) -> Round:
    """Appends to the streams in turn. Any refusal, socket error or timeout fails the round."""
    with tempfile.NamedTemporaryFile() as requests:
        for stream, chat in zip(cycle(streams), prose.chats()):
            requests.write(stream.request("POST", chat) + b"\0")
        requests.flush()
        flags = ["-t1", f"-c{load.connections}", f"-d{settings.seconds}s", "--script", str(SCRIPT)]
        # With the same seed, a round would repeat the random keys of the one before.
        for_script = [requests.name, load.keys, str(random.getrandbits(48))]
        command = [binaries.tool("wrk", package="wrk"), *flags, streams[0].url, "--", *for_script]
        summary = json.loads(subprocess.check_output(command).splitlines()[-1])

    errors = [f"{count} {kind}" for kind, count in summary["errors"].items() if count]
    if errors:
        raise BenchError(f"the round on {streams[0].url} had errors: {', '.join(errors)}")
    if summary["requests"] == 0:
        raise BenchError(f"{streams[0].url} answered no request")
    return Round(summary["requests"], summary["microseconds"] / 1e6)


def append_and_catch_up(
    workspace: Workspace, streams: list[Endpoint], load: Load, settings: Settings
) -> Round:
    """Starts and ends with idle workers, so that their backlog falls on no other round."""
    workspace.catch_up()
    return replace(append(streams, load, settings), catch_up_seconds=workspace.catch_up())


def rates(name: str, rounds: list[Round]) -> Series:
    return Series(name, "appends/s", [each.requests / each.seconds for each in rounds])


def report_catch_up(name: str, rounds: list[Round]) -> None:
    """A rate that leaves more work behind than the round was long could not be kept up."""
    report.show(Series(name, "s", [each.catch_up_seconds for each in rounds]))
    late = sum(each.catch_up_seconds > each.seconds for each in rounds)
    if late:
        print(
            f"  the ratio does NOT count: {late} of {len(rounds)} rounds did not catch up in time"
        )
    else:
        print("  every round counts: the workers caught up within its length")
