"""Whether one member's heavy work holds up another, in a company's workspace."""

import time
from dataclasses import dataclass
from functools import partial
from statistics import median

import parts
import report
from company import changes, folders, size
from company.folders import Original
from report import AtMost
from settings import Settings
from stalls import bystander, documents, log, returning_tabs, searches, webhooks
from stalls.bystander import Waits
from stalls.work import Piece

WORST_WAIT = AtMost(100)
PEAK_MIB = AtMost(512)
# What the work leaves for later, such as a checkpoint, still falls within the round.
AFTERMATH_SECONDS = 0.5

PIECES: dict[str, Piece] = {
    # This shows how much of a worst case the machine alone accounts for.
    "nothing": lambda _, settings: partial(time.sleep, settings.seconds),
    "hidden-search": searches.hidden_word,
    "recent-search": searches.recent_since,
    "previews": log.previews,
    "replacements": documents.replacements,
    "schema": documents.nested_schema,
    "mentions": log.mentions,
    "edit": documents.one_word_edit,
    "redaction": log.redaction,
    "reindex": log.reindex,
    "blame": documents.blame,
    "render": documents.render,
    "delivery": webhooks.large_push,
    "tabs-after-private": partial(returning_tabs.after, changes.private_thread),
    "tabs-after-resolve": partial(returning_tabs.after, changes.resolved_thread),
    "tabs-after-reject": partial(returning_tabs.after, changes.rejected_proposal),
}


@dataclass(frozen=True)
class Round:
    appends: Waits
    reads: Waits
    work_seconds: float
    catch_up_seconds: float
    peak_mib: float


def run(settings: Settings) -> None:
    with folders.original(size.full(settings), settings) as original:

        def measure(name: str, piece: Piece) -> None:
            _report(name, [_round(piece, original, settings) for _ in range(settings.rounds)])

        parts.measure(PIECES, measure, settings)


def _round(piece: Piece, original: Original, settings: Settings) -> Round:
    """Each has a fresh copy and a fresh server, whose peak includes setting the work up."""
    with original.serve_a_copy(settings) as company:
        work = piece(company, settings)
        company.workspace.catch_up()
        client = company.client(company.landmarks.bystander)
        with bystander.at_work(client, quiet_seconds=settings.seconds / 4) as (appends, reads):
            start = time.monotonic()
            work()
            seconds = time.monotonic() - start
            catching_up = company.workspace.catch_up_to_now()
            time.sleep(AFTERMATH_SECONDS)
            waits = appends.waits(), reads.waits()
        return Round(*waits, seconds, catching_up, company.workspace.peak_mib())


def _report(name: str, rounds: list[Round]) -> None:
    work = report.number(median(each.work_seconds for each in rounds))
    catching_up = report.number(median(each.catch_up_seconds for each in rounds))
    peak = max(each.peak_mib for each in rounds)
    memory = f"peak {report.number(peak)} MiB; {PEAK_MIB.judge(peak, ' MiB')}"
    print(f"  {name}: took {work} s, and the workers {catching_up} s more; {memory}")
    _report_waits("append", [each.appends for each in rounds])
    _report_waits("read", [each.reads for each in rounds])


def _report_waits(request: str, rounds: list[Waits]) -> None:
    """The verdict is on the worst of all the rounds."""
    waits = max(rounds, key=lambda each: each.ratio)
    times = f"{report.number(waits.worst)} ms, quiet {report.number(waits.quiet_median)} ms"
    typical = median(each.ratio for each in rounds)
    ratios = f"{waits.ratio:,.0f}x ({typical:,.0f}x in the median round)"
    verdict = WORST_WAIT.judge(waits.ratio, "x")
    print(f"    worst {request:<6} {times}: {ratios}; {verdict}", flush=True)
