"""What Claude does whoever serves it: it signs its thinking, and caches only what is marked."""

from collections.abc import Iterator
from typing import ClassVar

from stage.providers.base import Provider
from stage.providers.prompt import Piece, joined, pieces, tokens
from stage.request import Request
from stage.script import NOMINAL, Usage

LOOK_BACK = 20
INVALID = "messages.1.content.0: Invalid `signature` in `thinking` block."
UNBOUND = (
    f"{INVALID} The block is bound to a different conversation. Remove the block, or set "
    '`thinking.block_binding.prefix_mismatch_behavior` to "drop_block".'
)
MODIFIED = (
    "messages.1.content.0: `thinking` or `redacted_thinking` blocks in the latest assistant "
    "message cannot be modified. These blocks must remain as they were in the original response."
)


class Claude(Provider):
    window = 1_000_000
    prices: ClassVar = {
        "inputPrice": 4,
        "cachedInputPrice": 0.20,
        "cacheWritePrice": 5,
        "outputPrice": 20,
    }

    def __init__(self) -> None:
        # By signature: the thought, and all that came before it.
        self._signed: dict[str, tuple[str | None, str]] = {}
        self._cache: set[str] = set()
        super().__init__()

    def thinking_in(self, request: Request) -> Iterator[tuple[int, str, str]]:
        """The index of the message, the text and the signature of each thought that is sent."""
        raise NotImplementedError

    def without_thinking(self, request: Request) -> Request:
        raise NotImplementedError

    def sign(self, request: Request) -> str:
        signature = self.issue()
        self._signed[signature] = self.thought, self._before(request, len(request.messages))
        return signature

    def faults_of_thinking(self, request: Request) -> Iterator[str]:
        for index, text, signature in self.thinking_in(request):
            if signature not in self._signed:
                yield INVALID
            elif text != self._signed[signature][0]:
                yield MODIFIED
            elif self._before(request, index) != self._signed[signature][1]:
                yield UNBOUND

    def count(self, request: Request) -> Usage:
        """A mark writes at its own place, and finds what was written a little before it."""
        run = pieces(request)
        marks = [end for end, piece in enumerate(run, start=1) if piece.is_marked]
        cached = max((self._found(run[:mark]) for mark in marks), default=0)
        self._cache.update(joined(run[:mark]) for mark in marks)
        written = tokens(joined(run[: max(marks, default=0)])) - cached
        return Usage(tokens(joined(run)), NOMINAL.output, cached, written)

    def _found(self, run: list[Piece]) -> int:
        starts = (joined(run[:end]) for end in range(len(run), 0, -1)[:LOOK_BACK])
        return next((tokens(start) for start in starts if start in self._cache), 0)

    def _before(self, request: Request, index: int) -> str:
        body = request.body | {"messages": request.messages[:index]}
        return joined(pieces(self.without_thinking(Request({}, body, request.path))))
