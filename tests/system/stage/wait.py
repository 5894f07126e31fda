"""Waiting for what sends no event."""

import time
from collections.abc import Callable
from typing import TypeVar

from stage.binary import PATIENCE

T = TypeVar("T")


def eventually(look: Callable[[], T], pause: float = 0.05) -> T:
    """Looks until it finds something true, and gives that."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came to hold"
        time.sleep(pause)
    return found
