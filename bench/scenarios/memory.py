"""The server's memory when idle, and for each reader that is waiting."""

import model
import report
import servers
import streams
from report import AtMost, Series
from settings import Settings


def run(settings: Settings) -> None:
    readers = settings.size(10_000, quick=100)
    idle, loaded, each = [], [], []
    for _ in range(settings.rounds):
        with servers.byline(settings) as workspace, model.furnished(workspace, settings):
            stream = workspace.new_thread().stream
            streams.fill(stream, 100)
            workspace.catch_up()
            idle.append(workspace.resident_mib())
            with streams.readers([streams.live(stream)] * readers):
                loaded.append(workspace.resident_mib())
        each.append((loaded[-1] - idle[-1]) * 1024 / readers)

    report.show(Series("idle", "MiB", idle), AtMost(50))
    report.show(Series(f"with {readers:,} SSE readers", "MiB", loaded))
    report.show(Series("for each reader", "KiB", each), AtMost(32))
