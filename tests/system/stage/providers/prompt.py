"""A request as a model reads it: one run of pieces, which is counted, cached and signed."""

import json
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from stage.request import Json, Request, as_blocks, image_data

CHARACTERS_A_TOKEN = 4


class Piece(NamedTuple):
    text: str
    is_marked: bool


def pieces(request: Request) -> list[Piece]:
    """The tools, the system prompt and then each block. Cache marks are no part of their text."""
    found = [piece("tool", tool) for tool in request.body.get("tools", [])]
    found += [piece("system", block) for block in as_blocks(request.body.get("system"))]
    for message in request.messages:
        found += pieces_of(message)
    if "cache_control" in request.body:
        found[-1] = found[-1]._replace(is_marked=True)
    return found


def pieces_of(message: Json) -> list[Piece]:
    role = message.get("role", "item")
    found = [piece(role, block) for block in as_blocks(message.get("content"))]
    rest = {name: value for name, value in message.items() if name not in ("role", "content")}
    return [*found, piece(role, rest)] if rest else found


def piece(role: str, block: Json) -> Piece:
    content = {name: value for name, value in block.items() if name != "cache_control"}
    if data := image_data(block):
        content = {"image": hash(data)}
    text = json.dumps(content, sort_keys=True, ensure_ascii=False)
    return Piece(f"{role}{text}", "cache_control" in block)


def joined(run: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in run)


def prompt(request: Request) -> str:
    return joined(pieces(request))


def tokens(text: str) -> int:
    return len(text) // CHARACTERS_A_TOKEN


def shared_start(one: str, other: str) -> str:
    lengths = range(1, len(one) + 1)
    return one[: bisect_left(lengths, True, key=lambda length: one[:length] != other[:length])]
