"""The frames of an answer in OpenAI's Responses format."""

from collections.abc import Iterator, Sequence

from stage.request import Json
from stage.script import Answer, Call, Cut, Gate, Usage
from stage.wire import Frame, arguments, halves, new_id

Piece = str | Gate | Cut

INCOMPLETE = {"length": "max_output_tokens", "filter": "content_filter"}


def responses(answer: Answer, reasoning: Json | None = None) -> Iterator[Frame]:
    """`reasoning` is an item to begin with."""
    response: Json = {"id": new_id("resp"), "object": "response", "status": "in_progress"}
    output: list[Json] = []
    yield {"type": "response.created", "response": response | {"output": []}}
    if reasoning:
        summaries = [part["text"] for part in reasoning["summary"]]
        opening: Json = {"summary": [], "encrypted_content": None}
        yield from item(output, reasoning, opening, "reasoning_summary_text", summaries)
    speech: list[Piece] = []
    for part in answer.parts:
        if isinstance(part, Call):
            yield from say(output, answer, speech)
            speech = []
            call, pieces = function_call(answer, part), halves(arguments(part))
            yield from item(output, call, {"arguments": ""}, "function_call_arguments", pieces)
        else:
            speech.append(part)
    yield from say(output, answer, speech)
    if answer.declined:
        said = message(answer, {"type": "refusal", "refusal": answer.declined})
        yield from item(output, said, {"content": []}, "refusal", halves(answer.declined))

    response |= {"output": output, "status": status(answer)}
    if answer.finish:
        response["incomplete_details"] = {"reason": INCOMPLETE[answer.finish]}
    if answer.usage:
        response["usage"] = count(answer.usage)
    yield {"type": f"response.{status(answer)}", "response": response}


def say(output: list[Json], answer: Answer, speech: list[Piece]) -> Iterator[Frame]:
    """All the text between two calls is one message."""
    if text := "".join(piece for piece in speech if isinstance(piece, str)):
        said = message(answer, {"type": "output_text", "text": text, "annotations": []})
        yield from item(output, said, {"content": []}, "output_text", speech)
    else:
        yield from (piece for piece in speech if not isinstance(piece, str))


def item(
    output: list[Json], whole: Json, opening: Json, delta_type: str, pieces: Sequence[Piece]
) -> Iterator[Frame]:
    """Streams one item, and adds it to `output`. `opening` is how it differs at its start."""
    place = {"output_index": len(output)}
    yield {"type": "response.output_item.added", "item": whole | opening} | place
    for piece in pieces:
        delta = {"item_id": whole["id"], "content_index": 0, "delta": piece}
        event = {"type": f"response.{delta_type}.delta"} | delta | place
        yield event if isinstance(piece, str) else piece
    yield {"type": "response.output_item.done", "item": whole} | place
    output.append(whole)


def message(answer: Answer, content: Json) -> Json:
    return {
        "type": "message",
        "id": new_id("msg"),
        "role": "assistant",
        "status": status(answer),
        "phase": "commentary" if answer.has_calls else "final_answer",
        "content": [content],
    }


def function_call(answer: Answer, call: Call) -> Json:
    return {
        "type": "function_call",
        "id": new_id("fc"),
        "call_id": new_id("call"),
        "name": call.tool,
        "arguments": arguments(call),
        "status": status(answer),
    }


def status(answer: Answer) -> str:
    return "incomplete" if answer.finish else "completed"


def count(usage: Usage) -> Json:
    cache = {"cached_tokens": usage.cached, "cache_write_tokens": usage.written}
    return {
        "input_tokens": usage.input,
        "input_tokens_details": cache,
        "output_tokens": usage.output,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        "total_tokens": usage.input + usage.output,
    }
