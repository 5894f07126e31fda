"""Reading a long thread from its start."""

import re
import time
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice

import bulk
import model
import prose
import report
import servers
import streams
import wire
from client import Client, Thread
from idempotency import keyed
from report import AtLeast, Series
from rounds import in_turns, median_of
from settings import BenchError, Settings
from wire import Endpoint, Request

READS_A_ROUND = 5
ROOM_FOR_AN_ENTRY = 1024
OTHER_THREADS = 20
ENTRIES_BETWEEN = 3
CHAT = re.compile(rb'"type": ?"chat"')


def run(settings: Settings) -> None:
    entries = settings.size(100_000, quick=5000)
    print(f"  {entries:,} entries, on one connection")
    with (
        servers.byline(settings) as workspace,
        model.furnished(workspace, settings),
        servers.peer(settings) as peer,
    ):
        our_stream, their_stream = workspace.new_thread().stream, peer.stream("thread")
        streams.fill(our_stream, entries)
        streams.fill(their_stream, entries)
        interleaved = workspace.new_thread()
        bulk.write(_interleaving(workspace, interleaved, entries))
        workspace.catch_up()
        buffer = memoryview(bytearray(entries * ROOM_FOR_AN_ENTRY))

        def read(stream: Endpoint) -> float:
            return median_of(READS_A_ROUND, lambda: _rate(stream, entries, buffer))

        sides = [partial(read, stream) for stream in (our_stream, interleaved.stream, their_stream)]
        ours, ours_interleaved, theirs = in_turns(settings, *sides)

    base = Series("peer", "MB/s", theirs)
    report.compare(Series("Byline", "MB/s", ours), base, AtLeast(0.4))
    scattered = Series("Byline, interleaved", "MB/s", ours_interleaved)
    report.show(scattered)
    report.ratio(scattered, base)


def _interleaving(client: Client, thread: Thread, entries: int) -> Iterator[Request]:
    """Each of the thread's entries is followed in the log by a few of another thread's."""
    others = cycle([client.new_thread() for _ in range(OTHER_THREADS)])
    chats = cycle(prose.chats())
    for _ in range(entries):
        yield Request("POST", keyed(thread.stream), next(chats))
        between = prose.batch(islice(chats, ENTRIES_BETWEEN))
        yield Request("POST", keyed(next(others).stream), between)


def _rate(stream: Endpoint, entries: int, buffer: memoryview) -> float:
    """The bytes go straight into one buffer, and are looked at only once the clock has stopped."""
    offset, filled, up_to_date = "-1", 0, False
    with stream.connect() as connection:
        start = time.perf_counter()
        while not up_to_date:
            connection.sendall(stream.at(f"?offset={offset}").request("GET"))
            with wire.response(connection, "GET") as answer:
                while count := answer.readinto(buffer[filled:]):
                    filled += count
                offset = answer.headers[streams.NEXT_OFFSET]
                up_to_date = "Stream-Up-To-Date" in answer.headers
        seconds = time.perf_counter() - start

    read = len(CHAT.findall(buffer[:filled]))
    if read != entries:
        raise BenchError(f"{stream.url} gave {read:,} entries of {entries:,}")
    return filled / 1e6 / seconds
