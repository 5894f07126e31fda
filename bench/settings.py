"""What a scenario is given, and how it fails."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


class BenchError(Exception):
    """The figures would not be worth printing."""


@dataclass(frozen=True)
class Settings:
    rounds: int
    seconds: int
    rules: int
    quick: bool
    byline: Path | None
    peer: Path | None
    before: Path | None
    keep: Path | None
    only: list[str]

    def size(self, full: int, *, quick: int) -> int:
        return quick if self.quick else full
