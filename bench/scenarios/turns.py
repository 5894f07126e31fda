"""How soon a mention reaches the model, and what many turns at once hold in memory."""

import time

import model
import prose
import report
import servers
import streams
import wire
from idempotency import keyed
from report import AtMost, Series
from rounds import in_turns, median_of
from settings import Settings
from wire import Endpoint
from workspace import BOT

MENTION = prose.chat(f"@{BOT} what is left to do?")

# Each mention finds the server at rest, and not still finishing the turn before.
PAUSE_SECONDS = 0.05


def mentions(settings: Settings) -> None:
    short = settings.size(10_000, quick=500)
    long, times = 10 * short, settings.size(20, quick=2)
    with model.serving() as stand_in, servers.byline(settings) as workspace:
        workspace.add_bot(stand_in.url)
        aside = workspace.new_thread().entries
        short_stream, long_stream = (workspace.new_thread().stream for _ in range(2))
        streams.fill(short_stream, short)
        streams.fill(long_stream, long)

        def mention_in(stream: Endpoint) -> float:
            workspace.catch_up()
            return median_of(times, lambda: to_the_model(stream, stand_in))

        append, in_new, in_short, in_long = in_turns(
            settings,
            lambda: streams.append_milliseconds(aside, 5 * times),
            lambda: mention_in(workspace.new_thread().stream),
            lambda: mention_in(short_stream),
            lambda: mention_in(long_stream),
        )

    appending = Series("one synced append", "ms", append)
    after_short = Series(f"mention after {short:,} entries", "ms", in_short)
    after_long = Series(f"mention after {long:,} entries", "ms", in_long)
    report.compare(Series("mention in a new thread", "ms", in_new), appending, AtMost(10))
    report.compare(after_long, after_short, AtMost(1.5))
    report.ratio(after_long, appending, AtMost(10))


def to_the_model(stream: Endpoint, stand_in: model.Model) -> float:
    """Milliseconds from a mention's acknowledgement to the first request that the model gets."""
    time.sleep(PAUSE_SECONDS)
    stand_in.forget_arrivals()
    acknowledged = wire.call("POST", keyed(stream), MENTION)
    arrived_ns = stand_in.next_arrival()
    streams.await_answer(stream, acknowledged.headers[streams.NEXT_OFFSET])
    return (arrived_ns - acknowledged.arrived_ns) / 1e6


def many_at_once(settings: Settings) -> None:
    turns, history = settings.size(200, quick=5), 100
    print(f"  each turn has a thread of its own, with {history} earlier messages")
    before, peak = [], []
    for _ in range(settings.rounds):
        with model.serving() as stand_in, servers.byline(settings) as workspace:
            workspace.add_bot(stand_in.url)
            threads = [workspace.new_thread().stream for _ in range(turns)]
            for stream in threads:
                streams.fill(stream, history)
            workspace.catch_up()
            before.append(workspace.resident_mib())
            _overlap(threads, stand_in)
            peak.append(workspace.peak_mib())

    at_rest = Series("before the mentions", "MiB", before)
    at_work = Series(f"peak with {turns} turns at once", "MiB", peak)
    report.show(at_rest)
    report.show(at_work, AtMost(200))
    report.ratio(at_work, at_rest)


def _overlap(threads: list[Endpoint], stand_in: model.Model) -> None:
    """No answer ends until every one has begun."""
    with stand_in.holding():
        acknowledged = [wire.call("POST", keyed(stream), MENTION) for stream in threads]
        for _ in threads:
            stand_in.next_arrival()
    for stream, answer in zip(threads, acknowledged, strict=True):
        streams.await_answer(stream, answer.headers[streams.NEXT_OFFSET])
