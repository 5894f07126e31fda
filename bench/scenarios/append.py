"""Synced appends, against a Durable Streams server that checks no caller."""

import model
import report
import servers
import wrk
from report import AtLeast
from rounds import in_turns
from settings import BenchError, Settings


def one_thread(settings: Settings) -> None:
    _compare(settings, threads=1, connections=64, target=AtLeast(0.5))


def many_threads(settings: Settings) -> None:
    _compare(settings, threads=settings.size(1000, quick=10), connections=64, target=AtLeast(0.5))


def one_connection(settings: Settings) -> None:
    _compare(settings, threads=1, connections=1, target=AtLeast(0.7))


def _compare(settings: Settings, *, threads: int, connections: int, target: AtLeast) -> None:
    print(f"  threads: {threads:,}; connections: {connections}; {settings.seconds} s a round")
    with servers.installation(settings) as installed:
        with (
            installed.serve() as workspace,
            model.furnished(workspace, settings),
            servers.peer(settings) as peer,
        ):
            our_streams = [workspace.new_thread().stream for _ in range(threads)]
            their_streams = [peer.stream(f"thread-{number}") for number in range(threads)]
            before = installed.verified_entries()
            ours, theirs = in_turns(
                settings,
                lambda: wrk.append_and_catch_up(workspace, our_streams, connections, settings),
                lambda: wrk.append(their_streams, connections, settings),
            )
        stored = installed.verified_entries() - before

    # Requests in flight when a round ends are stored but not counted, so there may be more.
    counted = sum(each.requests for each in ours)
    if stored < counted:
        raise BenchError(f"Byline acknowledged {counted:,} appends, but its log holds {stored:,}")
    print(f"  Byline's log verifies, with {stored:,} new entries for {counted:,} counted")
    report.compare(wrk.rates("Byline", ours), wrk.rates("peer", theirs), target)
    wrk.report_catch_up("catching up", ours)
