"""What a scripted model is told to do with one request."""

import threading
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from stage.binary import PATIENCE


class Call:
    """A tool call. `raw` is sent in place of the arguments' JSON."""

    def __init__(self, tool: str, /, raw: str | None = None, **arguments: Any) -> None:
        self.tool = tool
        self.raw = raw
        self.arguments = arguments


class Gate:
    """Holds a response at this point until the test opens it, or the caller hangs up."""

    def __init__(self) -> None:
        self.reached = threading.Event()
        self.opened = threading.Event()
        self.abandoned = threading.Event()

    def wait_until_reached(self) -> None:
        assert self.reached.wait(PATIENCE), "no request came"

    def wait_until_abandoned(self) -> None:
        assert self.abandoned.wait(PATIENCE), "the caller did not hang up"

    def open(self) -> None:
        self.opened.set()


class Cut:
    """Ends a response at this point: by dropping the connection, or `cleanly` as HTTP goes."""

    def __init__(self, cleanly: bool = False) -> None:
        self.cleanly = cleanly


class Usage(NamedTuple):
    """`input` includes what was `cached` and `written`, and `output` includes `reasoning`."""

    input: int
    output: int
    cached: int = 0
    written: int = 0
    reasoning: int = 0


# A provider's stand-in puts its own count in the place of this one.
NOMINAL = Usage(100, 10)


class Answer:
    """A stream in the format that was asked for. Each string is one piece of text.

    `finish` is what cuts it short, and `declined` the words of a model that will not answer.
    """

    def __init__(
        self,
        *parts: str | Call | Gate | Cut,
        usage: Usage | tuple[int, int] | None = NOMINAL,
        finish: Literal["length", "filter"] | None = None,
        declined: str | None = None,
    ) -> None:
        self.parts = parts
        self.usage = usage if usage is None or isinstance(usage, Usage) else Usage(*usage)
        self.finish = finish
        self.declined = declined

    @property
    def has_calls(self) -> bool:
        return any(isinstance(part, Call) for part in self.parts)


class Frames:
    """A stream of exactly these frames: an event for a dict or a string, and bytes as they are."""

    def __init__(self, *frames: dict[str, Any] | str | bytes | Gate | Cut) -> None:
        self.frames = frames


@dataclass
class Refusal:
    """An HTTP error. `details` stand beside its message, and `body` in place of the whole."""

    status: int
    message: str = "no"
    headers: dict[str, str] = field(default_factory=dict)
    details: dict[str, Any] = field(default_factory=dict)
    body: Any = None


# A string or a call alone stands for an answer that holds only that.
Reply = Answer | Frames | Refusal | str | Call
