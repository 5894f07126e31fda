"""A member who keeps appending and reading.

Each of the two has a process, so that neither the other nor the benchmark's own work delays it.
"""

import gc
import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection
from statistics import median

import prose
import streams
import wire
from client import Client
from idempotency import keyed
from settings import BenchError
from wire import Request

PAGE = 100
# Without a pause, the two loops would themselves keep two cores busy.
PAUSE_SECONDS = 0.005


@dataclass(frozen=True)
class Waits:
    """One kind of request, in milliseconds."""

    quiet_median: float
    worst: float

    @property
    def ratio(self) -> float:
        return self.worst / self.quiet_median


class Loop:
    def __init__(self, pipe: Connection) -> None:
        self._pipe = pipe
        self._quiet: list[float] = []

    def take(self) -> list[float]:
        """Waits for the request in flight, and gives each one's time since the last call."""
        self._pipe.send(None)
        taken: list[float] | str = self._pipe.recv()
        if isinstance(taken, str):
            raise BenchError(f"the bystander's request failed: {taken}")
        return taken

    def end_quiet(self) -> None:
        self._quiet = self.take()

    def waits(self) -> Waits:
        return Waits(median(self._quiet), max(self.take()))


@contextmanager
def at_work(client: Client, quiet_seconds: float) -> Iterator[tuple[Loop, Loop]]:
    """Gives the loop that appends and the one that reads, once each has had its quiet spell."""
    thread = client.new_thread()
    streams.fill(thread.entries, PAGE)
    append = Request("POST", thread.entries, prose.chats()[0])
    read = Request("GET", thread.entries.at(f"?order=newest&limit={PAGE}"))
    with _looping(append) as appends, _looping(read) as reads:
        appends.take()
        reads.take()
        time.sleep(quiet_seconds)
        appends.end_quiet()
        reads.end_quiet()
        yield appends, reads


@contextmanager
def _looping(request: Request) -> Iterator[Loop]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_repeat, args=(request, theirs))
    with ours:
        with theirs:
            process.start()
        try:
            yield Loop(ours)
        finally:
            process.kill()
            process.join()


def _repeat(request: Request, pipe: Connection) -> None:
    gc.disable()
    times = []
    try:
        with request.to.connect() as connection:
            while True:
                to = keyed(request.to) if request.method == "POST" else request.to
                times.append(
                    wire.exchange(connection, request.method, to, request.body).milliseconds
                )
                if pipe.poll(PAUSE_SECONDS):
                    pipe.recv()
                    pipe.send(times)
                    times = []
    except (BenchError, OSError) as error:
        pipe.recv()
        pipe.send(str(error))
