"""Runs a scenario that has named parts, of which `--only` can choose some."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from settings import BenchError, Settings

Part = TypeVar("Part")


def measure(
    parts: Mapping[str, Part], one: Callable[[str, Part], None], settings: Settings
) -> None:
    """A part that fails does not keep the later ones from being measured."""
    failed = []
    for name, part in parts.items():
        if settings.only and name not in settings.only:
            continue
        try:
            one(name, part)
        except (BenchError, OSError) as error:
            print(f"  {name}: error: {error}", flush=True)
            failed.append(name)
    if failed:
        raise BenchError(f"there are no figures for {', '.join(failed)}")
