"""How much a company's workspace holds."""

from dataclasses import dataclass

from settings import Settings


@dataclass(frozen=True)
class Size:
    members: int
    threads: int
    documents: int
    proposals: int
    messages: int

    def tenth(self) -> "Size":
        return Size(**{name: count // 10 for name, count in vars(self).items()})

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in vars(self).items())


def full(settings: Settings) -> Size:
    if settings.quick:
        return Size(members=100, threads=200, documents=100, proposals=200, messages=10_000)
    return Size(members=500, threads=5000, documents=2000, proposals=1000, messages=300_000)
