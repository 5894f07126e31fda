"""From a write being sent to its reaching each of many live readers."""

import re
import select
import socket
import time
from collections.abc import Callable
from contextlib import ExitStack
from itertools import cycle, islice
from statistics import quantiles

import model
import people
import prose
import report
import servers
import streams
import tabs
import wire
from client import Client, Thread
from idempotency import keyed
from report import AtMost, Series
from rounds import in_turns
from settings import BenchError, Settings
from wire import Endpoint

WRITES_A_SECOND = 50
QUIET_SECONDS = 1
MARK = re.compile(rb"write-(\d{6})")
MARK_BYTES = len("write-000000")


class Audience:
    """Keeps what each reader receives, unparsed, so that listening takes little of the machine."""

    def __init__(self, readers: list[socket.socket], poll: select.epoll) -> None:
        self.received: list[list[tuple[bytes, int]]] = [[] for _ in readers]
        self._poll = poll
        self._by_descriptor = {}
        for reader, pieces in zip(readers, self.received, strict=True):
            reader.setblocking(False)
            poll.register(reader, select.EPOLLIN)
            self._by_descriptor[reader.fileno()] = (reader, pieces)

    def listen(self, seconds: float) -> bool:
        """Takes what has come, waiting for at most this long. Says whether anything had."""
        ready = self._poll.poll(max(seconds, 0))
        for descriptor, _ in ready:
            reader, pieces = self._by_descriptor[descriptor]
            pieces.append(wire.receive(reader, 16384))
            if not pieces[-1][0]:
                raise BenchError("the server closed a reader's connection")
        return bool(ready)


def workspace_stream(settings: Settings) -> None:
    def of_many_members(owner: Client, _: Thread) -> list[Endpoint]:
        members = people.join(owner, settings.size(100, quick=3))
        print(f"  the readers are the tabs of {len(members)} members")
        return [tabs.workspace_stream(member.at(owner)) for member in members]

    _compare(settings, of_many_members)


def thread_stream(settings: Settings) -> None:
    _compare(settings, lambda _, thread: [streams.live(thread.stream)])


def _compare(settings: Settings, followed: Callable[[Client, Thread], list[Endpoint]]) -> None:
    """Byline's readers are shared evenly among the live streams that `followed` gives."""
    readers = settings.size(1000, quick=10)
    print(f"  {readers:,} SSE readers, {WRITES_A_SECOND} writes a second for {settings.seconds} s")
    with (
        servers.byline(settings) as workspace,
        model.furnished(workspace, settings),
        servers.peer(settings) as peer,
    ):
        thread, their_stream = workspace.new_thread(), peer.stream("thread")
        our_readers = list(islice(cycle(followed(workspace, thread)), readers))
        their_readers = [streams.live(their_stream)] * readers
        workspace.catch_up()
        catch_ups = []

        def our_round() -> list[float]:
            percentiles = _round(thread.entries, our_readers, settings)
            catch_ups.append(workspace.catch_up())
            return percentiles

        ours, theirs = in_turns(
            settings, our_round, lambda: _round(their_stream, their_readers, settings)
        )

    report.show(_percentile("Byline", ours, 50))
    report.show(_percentile("peer", theirs, 50))
    report.compare(_percentile("Byline", ours, 99), _percentile("peer", theirs, 99), AtMost(1.5))
    # A round ends with a quiet spell, in which the workers may or may not have been busy.
    catching_up = Series("catching up, at most", "s", [QUIET_SECONDS + each for each in catch_ups])
    report.show(catching_up, AtMost(settings.seconds))


def _percentile(name: str, rounds: list[list[float]], rank: int) -> Series:
    return Series(f"{name} p{rank}", "ms", [percentiles[rank - 1] for percentiles in rounds])


def _round(to: Endpoint, readers: list[Endpoint], settings: Settings) -> list[float]:
    """Gives the percentiles of every write's delay to every reader."""
    with streams.readers(readers) as connections, select.epoll() as poll:
        audience = Audience(connections, poll)
        sent = _write(to, WRITES_A_SECOND * settings.seconds, audience)
    return quantiles(
        (each for pieces in audience.received for each in _delays(pieces, sent)), n=100
    )


def _write(to: Endpoint, count: int, audience: Audience) -> list[int]:
    """Each write has a connection of its own, so that a slow answer cannot hold back the next."""
    sent = []
    with ExitStack() as opened:
        writers = [opened.enter_context(to.connect()) for _ in range(count)]
        start = time.monotonic()
        for number, writer in enumerate(writers):
            request = keyed(to).request("POST", prose.chat(f"write-{number:06}"))
            while (wait := start + number / WRITES_A_SECOND - time.monotonic()) > 0:
                audience.listen(wait)
            sent.append(time.time_ns())
            writer.sendall(request)
        while audience.listen(QUIET_SECONDS):
            pass
        for writer in writers:
            wire.response(writer, "POST").close()
    return sent


def _delays(pieces: list[tuple[bytes, int]], sent: list[int]) -> list[float]:
    """One reader's delays, in milliseconds. It must have had each write exactly once."""
    arrivals, tail = [], b""
    for data, arrived_ns in pieces:
        arrivals += [(int(number), arrived_ns) for number in MARK.findall(tail + data)]
        tail = (tail + data)[1 - MARK_BYTES :]
    if sorted(number for number, _ in arrivals) != list(range(len(sent))):
        raise BenchError(f"a reader got {len(arrivals)} deliveries of {len(sent)} writes")
    return [(arrived_ns - sent[number]) / 1e6 for number, arrived_ns in arrivals]
