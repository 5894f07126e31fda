"""Gemini, at its OpenAI-compatible address."""

from collections.abc import Iterator
from typing import ClassVar

from stage import wire
from stage.providers.base import (
    Provider,
    steps_of_this_turn,
    unknown_fields,
    unpaired_calls,
    wants_usage,
)
from stage.providers.prompt import prompt, tokens
from stage.request import Json, Request
from stage.script import Answer, Call, Refusal, Usage

FIELDS = (
    "model messages stream stream_options tools tool_choice max_tokens max_completion_tokens "
    "reasoning_effort temperature top_p extra_body"
)
PLACEHOLDER = "skip_thought_signature_validator"
FINISH_REASONS = {None: "stop", "length": "length", "filter": "content_filter: PROHIBITED_CONTENT"}


class Gemini(Provider):
    provider = "gemini"
    root = "/v1beta/openai"
    paths = (f"{root}/chat/completions",)
    model = "gemini-3.8-flash"
    window = 1_048_576
    prices: ClassVar = {"inputPrice": 0.75, "cachedInputPrice": 0.075, "outputPrice": 3.75}

    def look_up(self, request: Request) -> Json | Refusal:
        if request.path == f"{self.root}/models":
            return {"object": "list", "data": [{"id": f"models/{self.model}", "object": "model"}]}
        if request.path != f"/v1beta/models/{self.model}":
            return super().look_up(request)
        if request.headers.get("x-goog-api-key") != self.key:
            return Refusal(403, "Method doesn't allow unregistered callers.")
        return {"name": f"models/{self.model}", "inputTokenLimit": self.window}

    def error_body(self, refusal: Refusal) -> object:
        status = "NOT_FOUND" if refusal.status == 404 else "INVALID_ARGUMENT"
        return [{"error": {"code": refusal.status, "message": refusal.message, "status": status}}]

    def stream(self, request: Request, answer: Answer) -> Iterator[wire.Frame]:
        """Calls come whole and with no index. The first is signed, or else the last frame."""
        signed = {}
        if self.thought:
            signed = {"extra_content": {"google": {"thought_signature": self.issue()}}}

        def send(index: int, call: Call) -> list[Json]:
            return [wire.whole_call(call) | (signed if index == 0 else {})]

        last = wire.chunk(FINISH_REASONS[answer.finish], **({} if answer.has_calls else signed))
        usage = {"usage": count(answer.usage)} if answer.usage and wants_usage(request) else {}
        for frame in [*wire.chat_parts(answer, send), last]:
            yield frame | usage if isinstance(frame, dict) else frame
        yield "[DONE]"

    def objections(self, request: Request) -> Iterator[Refusal]:
        if not self.has_key(request):
            yield Refusal(400, "API key not valid. Please pass a valid API key.")
        if request.body["model"] != self.model:
            yield Refusal(
                404, f"models/{request.body['model']} is not found for API version v1main"
            )
        for fault in self._faults(request):
            yield Refusal(400, fault)

    def _faults(self, request: Request) -> Iterator[str]:
        for field in unknown_fields(request, FIELDS):
            yield f'Invalid JSON payload received. Unknown name "{field}": Cannot find field.'
        if {"max_tokens", "max_completion_tokens"} <= request.body.keys():
            yield "max_tokens and max_completion_tokens cannot both be set"
        if unpaired_calls(request):
            yield "The number of function response parts must equal that of function call parts."
        for call in (m["tool_calls"][0] for m in steps_of_this_turn(request) if "tool_calls" in m):
            signature = call.get("extra_content", {}).get("google", {}).get("thought_signature")
            if not signature:
                yield (
                    "Function call is missing a thought_signature in functionCall parts. "
                    "This is required for tools to work correctly."
                )
            elif signature not in [*self.opaque, PLACEHOLDER]:
                yield "Corrupted thought signature."
        if tokens(prompt(request)) > self.window:
            limit = f"the maximum number of tokens allowed {self.window}"
            yield f"The input token count exceeds {limit}."


def count(usage: Usage) -> Json:
    """Reasoning shows in the total alone."""
    return {
        "prompt_tokens": usage.input,
        "prompt_tokens_details": {"cached_tokens": usage.cached},
        "completion_tokens": usage.output - usage.reasoning,
        "total_tokens": usage.input + usage.output,
    }
