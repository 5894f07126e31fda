"""Idempotency keys, as Byline's pages and its client send them."""

import os
import time
from enum import StrEnum
from uuid import UUID

from wire import Endpoint


class Keys(StrEnum):
    """What a load's requests carry. post.lua knows these by their values."""

    NONE = "none"
    TIME_ORDERED = "v7"
    RANDOM = "v4"


def keyed(to: Endpoint) -> Endpoint:
    """The endpoint with a fresh key, which is good for one request."""
    return to.with_header("Idempotency-Key", _uuid7())


def _uuid7() -> str:
    octets = bytearray((time.time_ns() // 10**6).to_bytes(6) + os.urandom(10))
    octets[6] = 0x70 | (octets[6] & 0x0F)
    octets[8] = 0x80 | (octets[8] & 0x3F)
    return str(UUID(bytes=bytes(octets)))
