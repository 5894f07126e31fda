"""Takes measurements in turns, so that a busy spell on the machine falls on every side."""

from collections.abc import Callable
from statistics import median
from typing import TypeVar

from settings import Settings

Figure = TypeVar("Figure")


def in_turns(settings: Settings, *sides: Callable[[], Figure]) -> list[list[Figure]]:
    """Gives a list for each side, with a figure for each round."""
    rounds = [[side() for side in sides] for _ in range(settings.rounds)]
    return [list(figures) for figures in zip(*rounds, strict=True)]


def median_of(times: int, measure: Callable[[], float]) -> float:
    """Makes one round's figure out of something too short to measure once."""
    return median(measure() for _ in range(times))
