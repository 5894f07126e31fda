"""Whether a company's workspace is slower to use than one a tenth its size."""

from collections.abc import Callable
from functools import partial
from statistics import median

import parts
import report
from company import folders, size
from company.changes import CHANGES, Change
from company.folders import Company, Original
from company.queries import QUERIES, Query
from report import AtMost
from rounds import in_turns, median_of
from settings import Settings

TARGET = AtMost(3)
TIMES_AT_REST = 5
NAME_WIDTH = 21
CELL_WIDTH = 20


def run(settings: Settings) -> None:
    full = size.full(settings)
    with (
        folders.original(full, settings) as large,
        folders.original(full.tenth(), settings) as small,
    ):
        print("  ms in the larger / in the smaller, at rest and just after someone else's change")
        _print_row("", ["at rest", *CHANGES], "")
        parts.measure(QUERIES, partial(_compare, (large, small), settings), settings)


def _compare(
    originals: tuple[Original, Original], settings: Settings, name: str, query: Query
) -> None:
    """Each query has fresh copies, or the changes would add up to much of the smaller company."""
    ways: list[Callable[[Company], float]] = [partial(_at_rest, query)]
    ways += [partial(_first_after, change, query) for change in CHANGES.values()]
    cells, ratios = [], []
    with originals[0].serve_a_copy(settings) as large, originals[1].serve_a_copy(settings) as small:
        for way in ways:
            rounds = in_turns(settings, partial(way, large), partial(way, small))
            in_large, in_small = map(median, rounds)
            ratios.append(in_large / in_small)
            cells.append(f"{report.number(in_large)}/{report.number(in_small)} {ratios[-1]:.1f}x")
    _print_row(name, cells, TARGET.judge(max(ratios), "x"))


def _at_rest(query: Query, company: Company) -> float:
    return median_of(TIMES_AT_REST, lambda: query(company))


def _first_after(change: Change, query: Query, company: Company) -> float:
    request = change(company)
    # This fills again whatever caches the setting up has emptied.
    query(company)
    request.call()
    # A search or an inbox would first wait for its worker, as long in either company.
    company.workspace.catch_up()
    return query(company)


def _print_row(name: str, cells: list[str], verdict: str) -> None:
    row = "".join(f"{cell} ".ljust(CELL_WIDTH) for cell in cells)
    print(f"  {name:<{NAME_WIDTH}}{row}{verdict}".rstrip(), flush=True)
