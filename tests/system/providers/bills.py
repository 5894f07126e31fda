"""What the stand-ins charge for two requests, worked out from each price list."""

from typing import NamedTuple

import pytest

from stage.member import Member
from stage.script import Usage

FIRST = Usage(10_000, 400, written=9_000, reasoning=300)
SECOND = Usage(12_000, 600, cached=9_000, written=2_000, reasoning=500)


class Bill(NamedTuple):
    input: int
    cached: int
    written: int
    output: int
    millionths_of_a_dollar: float


# Gemini and DeepSeek neither count nor price a write, and Ollama tells nothing of its cache.
FOR_THE_FIRST = {
    "openai": Bill(10_000, 0, 9_000, 400, 1_000 * 2 + 9_000 * 2.50 + 400 * 10),
    "anthropic": Bill(10_000, 0, 9_000, 400, 1_000 * 4 + 9_000 * 5 + 400 * 20),
    "gemini": Bill(10_000, 0, 0, 400, 10_000 * 0.75 + 400 * 3.75),
    "deepseek": Bill(10_000, 0, 0, 400, 10_000 * 1.32 + 400 * 3.96),
    "openrouter": Bill(10_000, 0, 9_000, 400, 1_000 * 4 + 9_000 * 5 + 400 * 20),
    "ollama": Bill(10_000, 0, 0, 400, 0),
}
CLAUDE_FOR_BOTH = 2_000 * 4 + 9_000 * 0.20 + 11_000 * 5 + 1_000 * 20
FOR_BOTH = {
    "openai": Bill(
        22_000, 9_000, 11_000, 1_000, 2_000 * 2 + 9_000 * 0.10 + 11_000 * 2.50 + 1_000 * 10
    ),
    "anthropic": Bill(22_000, 9_000, 11_000, 1_000, CLAUDE_FOR_BOTH),
    "gemini": Bill(22_000, 9_000, 0, 1_000, 13_000 * 0.75 + 9_000 * 0.075 + 1_000 * 3.75),
    "deepseek": Bill(22_000, 9_000, 0, 1_000, 13_000 * 1.32 + 9_000 * 0.044 + 1_000 * 3.96),
    "openrouter": Bill(22_000, 9_000, 11_000, 1_000, CLAUDE_FOR_BOTH),
    "ollama": Bill(22_000, 0, 0, 1_000, 0),
}


def assert_billed(member: Member, expected: Bill) -> None:
    usage = member.get("usage")
    names = ["inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens"]
    billed = Bill(*(usage.get(name) for name in names), (usage["cost"] or 0) * 1e6)
    assert billed == pytest.approx(expected)
    assert not any(usage["estimated"].values())
