"""Seeded text in made-up words, which gives a search index as much to do as real text."""

import json
import random
import string
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

CHAT_BYTES = 256
VOCABULARY = 5000


class Prose:
    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)
        # The most common word comes first.
        self.vocabulary = [self._word() for _ in range(VOCABULARY)]
        # As in a language, a word's frequency is the inverse of its rank.
        self._weights = list(accumulate(1 / rank for rank in range(1, VOCABULARY + 1)))

    def document(self, size: int) -> str:
        """Markdown: headings, paragraphs and lists."""
        sections, length = [], 0
        while length < size:
            sections.append(self._section())
            length += len(sections[-1])
        return "".join(sections)[: size - 1] + "\n"

    def edit(self, text: str) -> tuple[str, str]:
        """Picks a stretch that occurs once, and gives it with its middle reworded."""
        while True:
            start = self._random.randrange(len(text) - 60)
            old = text[start : start + 60]
            if text.find(old) == text.rfind(old):
                return old, f"{old[:20]}{self.phrase(3)}{old[40:]}"

    def phrase(self, words: int) -> str:
        return " ".join(self._random.choices(self.vocabulary, cum_weights=self._weights, k=words))

    def _section(self) -> str:
        paragraph = "".join(f"{self.phrase(14).capitalize()}.\n" for _ in range(6))
        items = "".join(f"- {self.phrase(6)}\n" for _ in range(3))
        return f"## {self.phrase(3).title()}\n\n{paragraph}\n{items}\n"

    def _word(self) -> str:
        return "".join(self._random.choices(string.ascii_lowercase, k=self._random.randint(2, 10)))


def chat(text: str) -> bytes:
    """A chat whose JSON is exactly `CHAT_BYTES` long."""
    room = CHAT_BYTES - len(json.dumps({"type": "chat", "text": ""}))
    return json.dumps({"type": "chat", "text": text[:room].ljust(room)}).encode()


def batch(payloads: Iterable[bytes]) -> bytes:
    return b"[%b]" % b",".join(payloads)


@cache
def chats() -> list[bytes]:
    """A thousand different chats, which is also the most that one batch holds."""
    prose = Prose(seed=0)
    return [chat(prose.phrase(80)) for _ in range(1000)]
