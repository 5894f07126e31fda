"""What the providers' stand-ins have in common."""

import copy
import re
import secrets
from collections.abc import Iterable, Iterator
from typing import ClassVar

from stage.model import ScriptedModel
from stage.providers.prompt import prompt, shared_start, tokens
from stage.request import Json, Request
from stage.script import NOMINAL, Answer, Refusal, Reply, Usage
from stage.wire import Frame


class Provider(ScriptedModel):
    """Thinks before each answer, and counts its own tokens unless the script gives a count.

    A request that it refuses takes no step of the script, and is kept in `refused` alone.
    """

    provider: ClassVar[str]
    default_api = "openai"
    model: str
    window: int
    # In dollars for a million tokens, under the names of Byline's settings.
    prices: ClassVar[dict[str, float]]

    def __init__(self) -> None:
        # Without a thought, an answer has no opaque part.
        self.thought: str | None = "Let me weigh this."
        # For each answer: the part that has to come back, and what it was counted as.
        self.opaque: list[str] = []
        self.counts: list[Usage] = []
        self.refused: list[Refusal] = []
        self._prompts: list[str] = []
        super().__init__(self.default_api)

    @property
    def settings(self) -> Json:
        """Those with which to register it."""
        address = {"provider": self.provider, "baseUrl": self.url}
        return address | {"model": self.model, "apiKey": self.key} | self.prices

    def reply_to(self, request: Request) -> Reply:
        if refusal := next(self.objections(request), None):
            self.refused.append(refusal)
            return refusal
        return super().reply_to(request)

    def frames(self, request: Request, answer: Answer) -> Iterable[Frame]:
        if answer.usage is NOMINAL:
            answer = copy.copy(answer)
            answer.usage = self.count(request)
            self.counts.append(answer.usage)
        return self.stream(request, answer)

    def objections(self, request: Request) -> Iterator[Refusal]:
        """The first is the one that is sent."""
        raise NotImplementedError

    def stream(self, request: Request, answer: Answer) -> Iterator[Frame]:
        raise NotImplementedError

    def count(self, request: Request) -> Usage:
        """Whatever an earlier prompt began with is cached, unasked."""
        text = prompt(request)
        cached = max((tokens(shared_start(text, seen)) for seen in self._prompts), default=0)
        self._prompts.append(text)
        return Usage(tokens(text), NOMINAL.output, cached)

    def issue(self, beginning: str = "") -> str:
        """A new opaque part."""
        self.opaque.append(beginning + secrets.token_hex(12))
        return self.opaque[-1]

    def has_key(self, request: Request) -> bool:
        return request.headers.get("authorization") == f"Bearer {self.key}"


def unknown_fields(request: Request, known: str) -> list[str]:
    return sorted(request.body.keys() - known.split())


def faults_of_tools(request: Request) -> Iterator[str]:
    """What OpenAI and Anthropic both refuse. One such tool fails the whole request."""
    if len(request.tools) < len(request.body.get("tools", [])):
        yield "tools: Tool names must be unique."
    for name, schema in request.schemas.items():
        if not re.fullmatch("[a-zA-Z0-9_-]{1,64}", name):
            yield f"Invalid name '{name}': string does not match pattern '^[a-zA-Z0-9_-]{{1,64}}$'."
        if schema.get("type") != "object":
            yield f"Invalid schema for '{name}': schema must be of 'type: \"object\"'."
        if schema.keys() & {"oneOf", "allOf", "anyOf"}:
            yield f"The schema of '{name}' does not support oneOf, allOf, or anyOf at the top level"


def wants_usage(request: Request) -> bool:
    return bool(request.body.get("stream_options", {}).get("include_usage"))


def steps_of_this_turn(request: Request) -> list[Json]:
    """The assistant's messages since the user last spoke."""
    steps: list[Json] = []
    for message in request.messages:
        if message["role"] == "user":
            steps.clear()
        elif message["role"] == "assistant":
            steps.append(message)
    return steps


def unpaired_calls(request: Request) -> set[str]:
    """In the chat format: the ids of calls with no result, and of results with no call."""
    calls = {call["id"] for message in request.messages for call in message.get("tool_calls", [])}
    return calls ^ {m["tool_call_id"] for m in request.messages if m["role"] == "tool"}
