"""Whether a log that is ten times as long makes anything slower."""

import time

import model
import report
import servers
import streams
import wire
from report import AtMost, Series
from rounds import in_turns, median_of
from settings import Settings


def run(settings: Settings) -> None:
    short = settings.size(100_000, quick=500)
    long = 10 * short
    with servers.installation(settings) as large, servers.installation(settings) as small:
        long_thread, short_thread = _fill(large, long, settings), _fill(small, short, settings)
        at_long, at_short = in_turns(
            settings,
            lambda: _round(large, long_thread, settings),
            lambda: _round(small, short_thread, settings),
        )
    for work in at_long[0]:
        report.compare(
            Series(f"{work} at {long:,}", "ms", [each[work] for each in at_long]),
            Series(f"{work} at {short:,}", "ms", [each[work] for each in at_short]),
            AtMost(1.25),
        )


def _fill(installed: servers.Installation, entries: int, settings: Settings) -> str:
    with installed.serve() as workspace, model.furnished(workspace, settings):
        thread = workspace.new_thread()
        streams.fill(thread.stream, entries)
        print(f"  wrote {entries:,} entries; catching up took {workspace.catch_up():.1f} s")
        return thread.id


def _round(installed: servers.Installation, thread_id: str, settings: Settings) -> dict[str, float]:
    """Starts the server afresh. Start-up lasts until it has answered a read of the thread."""
    times = settings.size(200, quick=5)
    start_ns = time.time_ns()
    with installed.serve() as workspace:
        newest = workspace.api.at(f"threads/{thread_id}/entries?order=newest")
        start_up = (wire.call("GET", newest).arrived_ns - start_ns) / 1e6
        workspace.catch_up()
        with newest.connect() as connection:
            page = median_of(times, lambda: wire.exchange(connection, "GET", newest).milliseconds)
        append = streams.append_milliseconds(workspace.thread(thread_id).entries, times)
        workspace.catch_up()
    return {"append": append, "newest page": page, "start-up": start_up}
