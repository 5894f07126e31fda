"""The frames of an answer, in OpenAI's streaming format and in Anthropic's."""

import json
import secrets
from collections.abc import Iterator
from typing import Any

from stage.script import Answer, Call, Cut, Gate

Frame = dict[str, Any] | str | bytes | Gate | Cut


def chunk(finish_reason: str | None = None, **delta: Any) -> dict[str, Any]:
    """One OpenAI-style frame."""
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def openai(answer: Answer) -> Iterator[Frame]:
    calls = 0
    yield chunk(role="assistant", content="")
    for part in answer.parts:
        if isinstance(part, str):
            yield chunk(content=part)
        elif isinstance(part, Call):
            opening = {"index": calls, "id": call_id(), "type": "function"}
            yield chunk(tool_calls=[opening | {"function": {"name": part.tool, "arguments": ""}}])
            for piece in arguments(part):
                yield chunk(tool_calls=[{"index": calls, "function": {"arguments": piece}}])
            calls += 1
        else:
            yield part
    yield chunk("tool_calls" if calls else "stop")
    if answer.usage:
        yield {"choices": [], "usage": count(answer, "prompt_tokens", "completion_tokens")}
    yield "[DONE]"


def anthropic(answer: Answer) -> Iterator[Frame]:
    usage = count(answer, "input_tokens", "output_tokens")
    message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
    opening = {"usage": usage | {"output_tokens": 1}} if usage else {}
    yield {"type": "message_start", "message": message | opening}
    yield {"type": "ping"}
    for index, part in enumerate(answer.parts):
        if isinstance(part, str):
            yield from block(index, {"type": "text", "text": ""}, "text_delta", "text", [part])
        elif isinstance(part, Call):
            start = {"type": "tool_use", "id": call_id(), "name": part.tool, "input": {}}
            yield from block(index, start, "input_json_delta", "partial_json", arguments(part))
        else:
            yield part
    has_calls = any(isinstance(part, Call) for part in answer.parts)
    delta = {"stop_reason": "tool_use" if has_calls else "end_turn"}
    closing = {"usage": {"output_tokens": usage["output_tokens"]}} if usage else {}
    yield {"type": "message_delta", "delta": delta} | closing
    yield {"type": "message_stop"}


def block(
    index: int, start: dict[str, Any], delta_type: str, field: str, pieces: list[str]
) -> Iterator[Frame]:
    yield {"type": "content_block_start", "index": index, "content_block": start}
    for piece in pieces:
        delta = {"type": delta_type, field: piece}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def arguments(call: Call) -> list[str]:
    """In two pieces, since servers send them a few characters at a time."""
    text = json.dumps(call.arguments) if call.raw is None else call.raw
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def count(answer: Answer, *names: str) -> dict[str, int]:
    return dict(zip(names, answer.usage, strict=True)) if answer.usage else {}


def call_id() -> str:
    return f"call_{secrets.token_hex(6)}"


def encode(frame: dict[str, Any] | str | bytes) -> bytes:
    """One server-sent event. Anthropic's frames have a type, which also names the event."""
    if isinstance(frame, bytes):
        return frame
    if isinstance(frame, str):
        return f"data: {frame}\n\n".encode()
    name = f"event: {frame['type']}\n" if "type" in frame else ""
    return f"{name}data: {json.dumps(frame, ensure_ascii=False)}\n\n".encode()
