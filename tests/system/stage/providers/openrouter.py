"""OpenRouter, in front of Claude."""

import json
from collections.abc import Iterator
from dataclasses import replace

from stage import wire
from stage.providers.base import unpaired_calls
from stage.providers.claude import Claude
from stage.providers.prompt import prompt, tokens
from stage.request import Json, Request
from stage.script import Answer, Refusal

NO_COMPRESSION = {"id": "context-compression", "enabled": False}
LARGEST_COMPRESSED_WINDOW = 8192
DETAIL = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}


class OpenRouter(Claude):
    provider = "openrouter"
    root = "/api/v1"
    paths = (f"{root}/chat/completions",)
    model = "anthropic/claude-opus-5.5"

    def look_up(self, request: Request) -> Json | Refusal:
        if request.path == f"{self.root}/models":
            other = {"id": f"{self.model}:batch", "context_length": 200_000}
            return {"data": [other, {"id": self.model, "context_length": self.window}]}
        return super().look_up(request)

    def error_body(self, refusal: Refusal) -> object:
        return {"error": {"code": refusal.status, "message": refusal.message} | refusal.details}

    def stream(self, request: Request, answer: Answer) -> Iterator[wire.Frame]:
        yield b": OPENROUTER PROCESSING\n\n"
        if self.thought:
            for piece in wire.halves(self.thought):
                details = [DETAIL | {"text": piece}]
                yield wire.chunk(content="", reasoning=piece, reasoning_details=details)
            yield wire.chunk(reasoning_details=[DETAIL | {"signature": self.sign(request)}])
        yield from wire.chat_parts(answer, wire.call_in_pieces)
        yield wire.chunk(wire.finish_reason(answer), content="")
        if answer.usage:
            yield wire.chunk(content="") | {"usage": wire.chat_usage(answer.usage)}
        yield "[DONE]"

    def thinking_in(self, request: Request) -> Iterator[tuple[int, str, str]]:
        for index, message in enumerate(request.messages):
            for detail in message.get("reasoning_details", []):
                yield index, detail.get("text", ""), detail.get("signature", "")

    def without_thinking(self, request: Request) -> Request:
        messages = [
            {name: value for name, value in message.items() if not name.startswith("reasoning")}
            for message in request.messages
        ]
        return replace(request, body=request.body | {"messages": messages})

    def objections(self, request: Request) -> Iterator[Refusal]:
        if not self.has_key(request):
            yield Refusal(401, "No auth credentials found")
        if request.body["model"] != self.model:
            yield Refusal(400, f"{request.body['model']} is not a valid model ID")
        if (size := tokens(prompt(request))) > self.window and not self._compresses(request):
            message = (
                f"This endpoint's maximum context length is {self.window} tokens. However, you "
                f"requested about {size} tokens ({size} of text input). Please reduce the length "
                "of either one, or use the context-compression plugin."
            )
            yield Refusal(400, message)
        if unpaired_calls(request):
            yield upstream("`tool_use` ids were found without `tool_result` blocks")
        yield from map(upstream, self.faults_of_thinking(request))

    def _compresses(self, request: Request) -> bool:
        """Whether it would cut the middle out of a long prompt, in place of refusing it."""
        is_off = NO_COMPRESSION in request.body.get("plugins", [])
        return self.window <= LARGEST_COMPRESSED_WINDOW and not is_off


def upstream(message: str) -> Refusal:
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    metadata = {"raw": json.dumps(error), "provider_name": "Anthropic"}
    return Refusal(400, "Provider returned error", details={"metadata": metadata})
