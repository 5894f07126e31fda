"""DeepSeek, with a model that reads no images and does not say so."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from stage import wire
from stage.providers.base import Provider, steps_of_this_turn, unpaired_calls
from stage.providers.prompt import prompt, tokens
from stage.request import Json, Request, image_data
from stage.script import Answer, Refusal, Reply, Usage

UNSUPPORTED_IMAGE = {"type": "text", "text": "[Unsupported Image]"}


class DeepSeek(Provider):
    provider = "deepseek"
    root = ""
    paths = ("/chat/completions", "/v1/chat/completions")
    model = "deepseek-v4-pro"
    window = 1_048_576
    # At peak hours.
    prices: ClassVar = {"inputPrice": 1.32, "cachedInputPrice": 0.044, "outputPrice": 3.96}

    def look_up(self, request: Request) -> Json | Refusal:
        if request.path == "/models" and self.has_key(request):
            other = {"id": "deepseek-flash", "context_window": 1_048_576}
            return {"data": [other, {"id": self.model, "context_window": self.window}]}
        return super().look_up(request)

    def error_body(self, refusal: Refusal) -> object:
        kind = "invalid_request_error"
        return {"error": {"message": refusal.message, "type": kind, "param": None, "code": kind}}

    def reply_to(self, request: Request) -> Reply:
        messages = [without_images(message) for message in request.messages]
        return super().reply_to(replace(request, body=request.body | {"messages": messages}))

    def stream(self, request: Request, answer: Answer) -> Iterator[wire.Frame]:
        yield b": keep-alive\n\n"
        if self.thought:
            for piece in ["", *wire.halves(self.issue(self.thought))]:
                yield wire.chunk(content=None, reasoning_content=piece)
        yield from wire.chat_parts(answer, wire.call_in_pieces)
        last = wire.chunk(wire.finish_reason(answer), content="", reasoning_content=None)
        yield last | {"usage": answer.usage and count(answer.usage)}
        yield "[DONE]"

    def objections(self, request: Request) -> Iterator[Refusal]:
        if not self.has_key(request):
            yield Refusal(401, "Authentication Fails, Your api key is invalid")
        for fault in self._faults(request):
            yield Refusal(400, fault)

    def _faults(self, request: Request) -> Iterator[str]:
        if request.body["model"] != self.model:
            yield "Model Not Exist"
        if any(message["role"] == "developer" for message in request.messages):
            yield "messages[0].role: unknown variant `developer`"
        if request.body.get("tool_choice", "auto") not in ("auto", "none"):
            yield "Thinking mode does not support this tool_choice"
        if unpaired_calls(request):
            yield "An assistant message with 'tool_calls' must be followed by tool messages."
        steps = steps_of_this_turn(request) if request.tools else []
        if any(step.get("reasoning_content") is None for step in steps):
            yield "The `reasoning_content` in the thinking mode must be passed back to the API."
        size, cap = tokens(prompt(request)), request.body.get("max_tokens", 0)
        if size + cap > self.window:
            yield (
                f"This model's maximum context length is {self.window} tokens. However, you "
                f"requested {size + cap} tokens ({size} in the messages, {cap} in the "
                "completion). Please reduce the length of the messages or completion."
            )


def without_images(message: Json) -> Json:
    if not isinstance(parts := message.get("content"), list):
        return message
    return message | {"content": [UNSUPPORTED_IMAGE if image_data(p) else p for p in parts]}


def count(usage: Usage) -> Json:
    return wire.chat_usage(usage) | {
        "prompt_tokens_details": {"cached_tokens": usage.cached},
        "prompt_cache_hit_tokens": usage.cached,
        "prompt_cache_miss_tokens": usage.input - usage.cached,
    }
