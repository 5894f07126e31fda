"""Prints figures beside their targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median


@dataclass(frozen=True)
class Series:
    """One figure, as each round measured it."""

    name: str
    unit: str
    values: Sequence[float]

    @property
    def median(self) -> float:
        return median(self.values)


@dataclass(frozen=True)
class AtLeast:
    bound: float

    def judge(self, figure: float, unit: str) -> str:
        return f"target at least {self.bound:g}{unit}: {_verdict(figure >= self.bound)}"


@dataclass(frozen=True)
class AtMost:
    bound: float

    def judge(self, figure: float, unit: str) -> str:
        return f"target at most {self.bound:g}{unit}: {_verdict(figure <= self.bound)}"


Target = AtLeast | AtMost


def show(series: Series, target: Target | None = None) -> None:
    spread = f"{number(min(series.values))} to {number(max(series.values))}"
    line = f"  {series.name:<34} median {number(series.median)} {series.unit}, spread {spread}"
    if target:
        line += f"; {target.judge(series.median, f' {series.unit}')}"
    print(line, flush=True)


def ratio(series: Series, base: Series, target: Target | None = None) -> None:
    """The ratio is of the medians."""
    times = series.median / base.median
    line = f"  ratio {times:.2f}x ({series.name} / {base.name})"
    if target:
        line += f"; {target.judge(times, 'x')}"
    print(line, flush=True)


def compare(series: Series, base: Series, target: Target | None) -> None:
    show(series)
    show(base)
    ratio(series, base, target)


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _verdict(met: bool) -> str:
    return "met" if met else "NOT met"
