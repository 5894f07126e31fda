"""Anthropic's own server."""

import re
from collections.abc import Iterator
from dataclasses import replace

from stage import wire
from stage.providers.base import faults_of_tools, unknown_fields
from stage.providers.claude import UNBOUND, Claude
from stage.providers.prompt import prompt, tokens
from stage.request import Json, Request, as_blocks
from stage.script import Answer, Refusal

FIELDS = (
    "model max_tokens messages system stream tools tool_choice thinking output_config metadata "
    "cache_control stop_sequences"
)
ERROR_TYPES = {401: "authentication_error", 404: "not_found_error"}
BINDING_BETA = "thinking-binding-controls-2026-08-01"
MOST_OUTPUT = 128_000
PROPERTY_KEY = "[a-zA-Z0-9_.-]{1,64}"


class Anthropic(Claude):
    provider = "anthropic"
    default_api = "anthropic"
    paths = ("/v1/messages",)
    model = "claude-opus-5-5"

    def has_key(self, request: Request) -> bool:
        headers = request.headers
        return headers.get("x-api-key") == self.key and "anthropic-version" in headers

    def look_up(self, request: Request) -> Json | Refusal:
        if request.path == f"/v1/models/{self.model}" and self.has_key(request):
            limits = {"max_input_tokens": self.window, "max_tokens": MOST_OUTPUT}
            return {"type": "model", "id": self.model} | limits
        return super().look_up(request)

    def error_body(self, refusal: Refusal) -> object:
        kind = ERROR_TYPES.get(refusal.status, "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": refusal.message}}

    def stream(self, request: Request, answer: Answer) -> Iterator[wire.Frame]:
        if not self.thought:
            return wire.anthropic(answer)
        start = {"type": "thinking", "thinking": "", "signature": ""}
        *thinking, end = wire.block(
            0, start, "thinking_delta", "thinking", wire.halves(self.thought)
        )
        signature = {"type": "signature_delta", "signature": self.sign(request)}
        signing = {"type": "content_block_delta", "index": 0, "delta": signature}
        return wire.anthropic(answer, [*thinking, signing, end])

    def thinking_in(self, request: Request) -> Iterator[tuple[int, str, str]]:
        for index, message in enumerate(request.messages):
            for block in of_type(message, "thinking"):
                yield index, block["thinking"], block.get("signature", "")

    def without_thinking(self, request: Request) -> Request:
        messages = [
            message | {"content": [block for block in blocks if block["type"] != "thinking"]}
            for message in request.messages
            if (blocks := as_blocks(message["content"]))
        ]
        return replace(request, body=request.body | {"messages": messages})

    def objections(self, request: Request) -> Iterator[Refusal]:
        if not self.has_key(request):
            yield Refusal(401, "invalid x-api-key")
        if request.body["model"] != self.model:
            yield Refusal(404, f"model: {request.body['model']}")
        for fault in [*faults_of_fields(request), *faults_of_messages(request)]:
            yield Refusal(400, fault)
        binding = request.body.get("thinking", {}).get("block_binding", {})
        for fault in self.faults_of_thinking(request):
            if fault != UNBOUND or binding.get("prefix_mismatch_behavior") != "drop_block":
                yield Refusal(400, fault)
        if (size := tokens(prompt(request))) > self.window:
            yield Refusal(400, f"prompt is too long: {size} tokens > {self.window} maximum")


def faults_of_fields(request: Request) -> Iterator[str]:
    body, thinking = request.body, request.body.get("thinking", {})
    for field in unknown_fields(request, FIELDS):
        yield f"{field}: Extra inputs are not permitted"
    if "max_tokens" not in body:
        yield "max_tokens: Field required"
    elif body["max_tokens"] > MOST_OUTPUT:
        yield f"max_tokens: {body['max_tokens']} > {MOST_OUTPUT}, which is the maximum allowed"
    if thinking.get("type") in ("enabled", "disabled"):
        yield f'"thinking.type.{thinking["type"]}" is not supported for this model.'
    if "block_binding" in thinking and BINDING_BETA not in request.headers.get(
        "anthropic-beta", ""
    ):
        yield "thinking.block_binding: Extra inputs are not permitted"
    if body.get("tool_choice") not in (None, {"type": "auto"}, {"type": "none"}):
        yield 'tool_choice: type "tool" and "any" are not supported for this model.'
    yield from faults_of_tools(request)
    for schema in request.schemas.values():
        if not all(re.fullmatch(PROPERTY_KEY, key) for key in schema.get("properties", {})):
            yield f"input_schema.properties: Property keys should match pattern '^{PROPERTY_KEY}$'"
    if (marks := request.text.count('"cache_control": ')) > 4:
        yield f"A maximum of 4 blocks with cache_control may be provided. Found {marks}."


def faults_of_messages(request: Request) -> Iterator[str]:
    spoken = [message for message in request.messages if message["role"] != "system"]
    if spoken[-1]["role"] != "user":
        yield "This model does not support assistant message prefill."
    if not all(message["content"] for message in spoken):
        yield "messages: all messages must have non-empty content"
    if not all(text.strip() for text in request.texts("user") + request.texts("assistant")):
        yield "messages: text content blocks must contain non-whitespace text"
    for message, following in zip([{}, *spoken], [*spoken, {}], strict=True):
        if any("cache_control" in block for block in of_type(message, "thinking")):
            yield "thinking.cache_control: Extra inputs are not permitted"
        calls = {block["id"] for block in of_type(message, "tool_use")}
        results = {block["tool_use_id"] for block in of_type(following, "tool_result")}
        if not all(re.fullmatch("[a-zA-Z0-9_-]+", call) for call in calls):
            yield "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
        if calls - results:
            yield "`tool_use` ids were found without `tool_result` blocks immediately after"
        if results - calls:
            yield "unexpected `tool_use_id` found in `tool_result` blocks"


def of_type(message: Json, kind: str) -> list[Json]:
    return [block for block in as_blocks(message.get("content")) if block["type"] == kind]
