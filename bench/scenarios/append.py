"""Synced appends, against a Durable Streams server that checks no caller."""

import model
import report
import servers
import wrk
from idempotency import Keys
from report import AtLeast
from rounds import in_turns
from settings import BenchError, Settings
from wrk import Load


def one_thread(settings: Settings) -> None:
    _compare(settings, Load(), AtLeast(0.6))


def many_threads(settings: Settings) -> None:
    _compare(settings, Load(), AtLeast(0.5), threads=settings.size(1000, quick=10))


def one_connection(settings: Settings) -> None:
    _compare(settings, Load(connections=1), AtLeast(0.6))


def no_keys(settings: Settings) -> None:
    _compare(settings, Load(keys=Keys.NONE), AtLeast(0.7))


def random_keys(settings: Settings) -> None:
    _compare(settings, Load(keys=Keys.RANDOM), None)


def _compare(settings: Settings, load: Load, target: AtLeast | None, threads: int = 1) -> None:
    shape = f"threads: {threads:,}; connections: {load.connections}; keys: {load.keys}"
    print(f"  {shape}; {settings.seconds} s a round")
    with servers.installation(settings) as installed:
        with (
            installed.serve() as workspace,
            model.furnished(workspace, settings),
            servers.peer(settings) as peer,
        ):
            made = [workspace.new_thread() for _ in range(threads)]
            # Those who send no key are the Durable Streams clients, which post to the stream.
            our_streams = [it.stream if load.keys is Keys.NONE else it.entries for it in made]
            their_streams = [peer.stream(f"thread-{number}") for number in range(threads)]
            before = installed.verified_entries()
            ours, theirs = in_turns(
                settings,
                lambda: wrk.append_and_catch_up(workspace, our_streams, load, settings),
                lambda: wrk.append(their_streams, load, settings),
            )
        stored = installed.verified_entries() - before

    # Requests in flight when a round ends are stored but not counted, so there may be more.
    counted = sum(each.requests for each in ours)
    if stored < counted:
        raise BenchError(f"Byline acknowledged {counted:,} appends, but its log holds {stored:,}")
    print(f"  Byline's log verifies, with {stored:,} new entries for {counted:,} counted")
    report.compare(wrk.rates("Byline", ours), wrk.rates("peer", theirs), target)
    wrk.report_catch_up("catching up", ours)
