"""Ollama, which answers a prompt that is too long from whatever fits, and does not say so."""

from collections.abc import Iterator
from typing import ClassVar

from stage import wire
from stage.providers.base import Provider, wants_usage
from stage.providers.prompt import joined, pieces_of, prompt, tokens
from stage.request import Json, Request
from stage.script import NOMINAL, Answer, Call, Gate, Refusal, Reply, Usage

GUESS = "I see no question, so here is a guess."
TRAINED_WINDOW = 262_144
NO_VISION = "Multimodal data provided, but model does not support multimodal requests."


class Ollama(Provider):
    """Its `window` is 4,096 on a machine with little video memory."""

    provider = "ollama"
    paths = ("/v1/chat/completions",)
    model = "qwen3"
    window = 32_768
    prices: ClassVar = {"inputPrice": 0, "outputPrice": 0}

    def __init__(self) -> None:
        self.capabilities = {"completion", "tools", "thinking"}
        self.stays_loaded = True
        self.modelfile_sets_window = False
        # These are answered with `GUESS`, and take no step of the script.
        self.truncated: list[Request] = []
        super().__init__()

    def look_up(self, request: Request) -> Json | Refusal:
        name = f"{self.model}:latest"
        match request.path:
            case "/v1/models":
                return {"object": "list", "data": [{"id": name, "owned_by": "library"}]}
            case "/api/ps":
                other = {"name": "qwen3:0.6b", "model": "qwen3:0.6b", "context_length": 2048}
                own = {"name": name, "model": name, "context_length": self.window}
                is_loaded = self.stays_loaded and (self.requests or self.truncated)
                return {"models": [other, own] if is_loaded else [other]}
            case "/api/show" if request.body.get("model") in (self.model, name):
                num_ctx = f"num_ctx      {self.window}\n" if self.modelfile_sets_window else ""
                return {
                    "parameters": f"{num_ctx}top_k        20",
                    "model_info": {"qwen3.context_length": TRAINED_WINDOW},
                    "capabilities": sorted(self.capabilities),
                }
        return super().look_up(request)

    def error_body(self, refusal: Refusal) -> object:
        kind = "not_found_error" if refusal.status == 404 else "invalid_request_error"
        return {"error": {"message": refusal.message, "type": kind, "param": None, "code": None}}

    def reply_to(self, request: Request) -> Reply:
        if tokens(prompt(request)) <= self.window or any(self.objections(request)):
            return super().reply_to(request)
        self.truncated.append(request)
        return GUESS

    def count(self, request: Request) -> Usage:
        """Whole messages go, oldest first. If that is not enough, half of the window is kept."""
        size = tokens(prompt(request))
        for message in request.messages[:-1]:
            if size > self.window and message["role"] != "system":
                size -= tokens(joined(pieces_of(message)))
        return Usage(size if size <= self.window else self.window // 2 + 2, NOMINAL.output)

    def stream(self, request: Request, answer: Answer) -> Iterator[wire.Frame]:
        def send(index: int, call: Call) -> list[Json]:
            return [wire.whole_call(call) | {"index": index}]

        # It sends nothing, not even headers, while it loads the model and reads the prompt.
        frames: list[wire.Frame] = [part for part in answer.parts[:1] if isinstance(part, Gate)]
        if self.thought:
            thought = wire.halves(self.issue(self.thought))
            frames += [wire.chunk(content="", reasoning=piece) for piece in thought]
        frames += [*wire.chat_parts(answer, send), wire.chunk(wire.finish_reason(answer))]
        if (usage := answer.usage) and wants_usage(request):
            counts = {"prompt_tokens": usage.input, "completion_tokens": usage.output}
            total = {"total_tokens": usage.input + usage.output}
            frames.append({"choices": [], "usage": counts | total})
        for frame in frames:
            yield frame | {"system_fingerprint": "fp_ollama"} if isinstance(frame, dict) else frame
        yield "[DONE]"

    def objections(self, request: Request) -> Iterator[Refusal]:
        if request.body["model"] not in (self.model, f"{self.model}:latest"):
            yield Refusal(404, f"model '{request.body['model']}' not found")
        if request.tools and "tools" not in self.capabilities:
            name = f"registry.ollama.ai/library/{self.model}:latest"
            yield Refusal(400, f"{name} does not support tools")
        if request.images and "vision" not in self.capabilities:
            yield Refusal(400, NO_VISION)
        if any(m.get("content") is None and not m.get("tool_calls") for m in request.messages):
            yield Refusal(400, "invalid message content type: <nil>")
