"""Reading a long thread from its start."""

import re
import time

import model
import report
import servers
import streams
import wire
from report import AtLeast, Series
from rounds import in_turns, median_of
from settings import BenchError, Settings
from wire import Endpoint

READS_A_ROUND = 5
ROOM_FOR_AN_ENTRY = 1024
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
        workspace.catch_up()
        buffer = memoryview(bytearray(entries * ROOM_FOR_AN_ENTRY))
        ours, theirs = in_turns(
            settings,
            lambda: median_of(READS_A_ROUND, lambda: _rate(our_stream, entries, buffer)),
            lambda: median_of(READS_A_ROUND, lambda: _rate(their_stream, entries, buffer)),
        )
    unit = "entries/s"
    report.compare(Series("Byline", unit, ours), Series("peer", unit, theirs), AtLeast(0.25))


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
    return entries / seconds
