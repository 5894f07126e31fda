"""What turns cost while their calls wait for a person: memory, connections and others' time."""

import json
from dataclasses import dataclass

import connector
import model
import prose
import report
import servers
import streams
import wire
from idempotency import keyed
from report import AtMost, Series
from rounds import median_of
from scenarios.turns import to_the_model
from settings import BenchError, Settings
from wire import Endpoint
from workspace import Workspace

MENTION = prose.chat("@clerk close it")
CALLING = model.calling(f"tracker__{connector.TOOL}", [{"issue": "seven"}])
WAITING = "signal.call.waiting"


@dataclass(frozen=True)
class Figures:
    mib: float
    connections: int
    mention_ms: float


def run(settings: Settings) -> None:
    turns = settings.size(1000, quick=10)
    print(f"  {turns:,} turns come to wait one after another, each in a thread of its own")
    before, during = zip(*(_round(settings, turns) for _ in range(settings.rounds)), strict=True)

    pairs = list(zip(before, during, strict=True))
    mib = [later.mib - earlier.mib for earlier, later in pairs]
    sockets = [later.connections - earlier.connections for earlier, later in pairs]
    report.show(Series("with none waiting", "MiB", [one.mib for one in before]))
    report.show(Series(f"more with {turns:,} waiting", "MiB", mib), AtMost(20))
    report.show(Series("more open to the model", "sockets", sockets), AtMost(0))
    report.compare(
        Series(f"mention with {turns:,} waiting", "ms", [one.mention_ms for one in during]),
        Series("mention with none waiting", "ms", [one.mention_ms for one in before]),
        None,
    )


def _round(settings: Settings, turns: int) -> tuple[Figures, Figures]:
    with (
        model.serving() as stand_in,
        connector.serving() as url,
        servers.byline(settings) as workspace,
    ):
        workspace.add_bot(stand_in.url)
        workspace.post("connectors", {"name": "tracker", "url": url})
        workspace.post("bots", {"name": "clerk", "model": "stand-in", "connectors": ["tracker"]})
        threads = [workspace.new_thread().stream for _ in range(turns)]
        before = _measure(settings, workspace, stand_in)
        for stream in threads:
            _leave_waiting(stream, stand_in)
        during = _measure(settings, workspace, stand_in)
        if (pending := _count_pending(workspace)) != turns:
            raise BenchError(f"{pending} calls wait, and not {turns}")
        return before, during


def _leave_waiting(stream: Endpoint, stand_in: model.Model) -> None:
    stand_in.next_ending = CALLING
    offset = wire.call("POST", keyed(stream), MENTION).headers[streams.NEXT_OFFSET]
    ends = [f"signal.dispatch.{how}" for how in ("completed", "skipped", "failed")]
    payload, _ = streams.await_payload(stream, offset, WAITING, *ends)
    if payload["type"] != WAITING:
        raise BenchError(f"a turn did not wait: {payload}")


def _measure(settings: Settings, workspace: Workspace, stand_in: model.Model) -> Figures:
    """The mentions come first, so each reading has what any turn loads, and one idle connection."""
    workspace.catch_up()
    stream = workspace.new_thread().stream
    mention_ms = median_of(settings.size(20, quick=2), lambda: to_the_model(stream, stand_in))
    workspace.catch_up()
    return Figures(workspace.resident_mib(), stand_in.open_connections(), mention_ms)


def _count_pending(workspace: Workspace) -> int:
    count, after = 0, ""
    while True:
        page = json.loads(workspace.get(f"calls?status=pending&limit=1000{after}").body)
        count += len(page["items"])
        if page["next"] is None:
            return count
        after = f"&after={page['next']}"
