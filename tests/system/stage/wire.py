"""The frames of an answer, in OpenAI's chat format and in Anthropic's."""

import json
import secrets
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from stage.request import Json
from stage.script import Answer, Call, Cut, Gate, Usage

Frame = Json | str | bytes | Gate | Cut


def chunk(finish_reason: str | None = None, **delta: object) -> Json:
    """One frame of the chat format."""
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def openai(answer: Answer) -> Iterator[Frame]:
    yield chunk(role="assistant", content="")
    yield from chat_parts(answer, call_in_pieces)
    yield chunk(finish_reason(answer))
    if answer.usage:
        yield {"choices": [], "usage": chat_usage(answer.usage)}
    yield "[DONE]"


def chat_parts(answer: Answer, send: Callable[[int, Call], Iterable[Json]]) -> Iterator[Frame]:
    """`send` gives the entries of `tool_calls` that make up a call, one for each frame."""
    indexes = count()
    for part in answer.parts:
        if isinstance(part, str):
            yield chunk(content=part)
        elif isinstance(part, Call):
            yield from (chunk(tool_calls=[entry]) for entry in send(next(indexes), part))
        else:
            yield part
    if answer.declined:
        yield from (chunk(refusal=piece) for piece in halves(answer.declined))


def call_in_pieces(index: int, call: Call) -> Iterator[Json]:
    yield whole_call(call) | {"index": index, "function": {"name": call.tool, "arguments": ""}}
    for piece in halves(arguments(call)):
        yield {"index": index, "function": {"arguments": piece}}


def whole_call(call: Call) -> Json:
    function = {"name": call.tool, "arguments": arguments(call)}
    return {"id": new_id("call"), "type": "function", "function": function}


def finish_reason(answer: Answer) -> str:
    if answer.finish:
        return {"length": "length", "filter": "content_filter"}[answer.finish]
    return "tool_calls" if answer.has_calls else "stop"


def chat_usage(usage: Usage) -> Json:
    cache = {"cached_tokens": usage.cached, "cache_write_tokens": usage.written}
    return {
        "prompt_tokens": usage.input,
        "prompt_tokens_details": cache,
        "completion_tokens": usage.output,
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.input + usage.output,
    }


def anthropic(answer: Answer, thinking: Iterable[Frame] = ()) -> Iterator[Frame]:
    """`thinking` is the frames of block 0."""
    message: Json = {"id": new_id("msg"), "type": "message", "role": "assistant", "content": []}
    closing = {}
    if usage := answer.usage:
        message["usage"] = {
            "input_tokens": usage.input - usage.cached - usage.written,
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": usage.written,
            "output_tokens": 1,
        }
        closing = {"usage": {"output_tokens": usage.output}}
    yield {"type": "message_start", "message": message}
    yield {"type": "ping"}
    yield from thinking
    for index, part in enumerate(answer.parts, start=1 if thinking else 0):
        if isinstance(part, str):
            yield from block(index, {"type": "text", "text": ""}, "text_delta", "text", [part])
        elif isinstance(part, Call):
            start = {"type": "tool_use", "id": new_id("toolu"), "name": part.tool, "input": {}}
            pieces = halves(arguments(part))
            yield from block(index, start, "input_json_delta", "partial_json", pieces)
        else:
            yield part
    yield {"type": "message_delta", "delta": stop(answer)} | closing
    yield {"type": "message_stop"}


def block(
    index: int, start: Json, delta_type: str, field: str, pieces: list[str]
) -> Iterator[Frame]:
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for piece in pieces:
        delta = {"type": delta_type, field: piece}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def stop(answer: Answer) -> Json:
    if answer.declined or answer.finish == "filter":
        details = {"type": "refusal", "category": None, "explanation": answer.declined}
        return {"stop_reason": "refusal", "stop_details": details}
    if answer.finish:
        return {"stop_reason": "max_tokens"}
    return {"stop_reason": "tool_use" if answer.has_calls else "end_turn"}


def arguments(call: Call) -> str:
    return json.dumps(call.arguments) if call.raw is None else call.raw


def halves(text: str) -> list[str]:
    """In two pieces, since servers send a few characters at a time."""
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


def encode(frame: Json | str | bytes) -> bytes:
    """One server-sent event. Where a frame has a type, that also names the event."""
    if isinstance(frame, bytes):
        return frame
    if isinstance(frame, str):
        return f"data: {frame}\n\n".encode()
    name = f"event: {frame['type']}\n" if "type" in frame else ""
    return f"{name}data: {json.dumps(frame, ensure_ascii=False)}\n\n".encode()
