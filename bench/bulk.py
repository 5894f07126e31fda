"""Sends many requests quickly, to set a scenario up."""

import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice

from wire import Answer, Request

CONNECTIONS = 32


def send(requests: Iterable[Request], connections: int = CONNECTIONS) -> Iterator[Answer]:
    """Sends them in waves, whose writes can share a commit. Gives the answers in order."""
    waiting = iter(requests)
    wave = list(islice(waiting, connections))
    with ExitStack() as opened:
        sockets = [opened.enter_context(request.to.connect()) for request in wave]
        while wave:
            sent = [request.send(socket) for request, socket in zip(wave, sockets, strict=False)]
            wave = list(islice(waiting, connections))
            yield from (each.answer() for each in sent)


def write(requests: Iterable[Request]) -> None:
    for _ in send(requests):
        pass


def create(requests: Iterable[Request]) -> list[str]:
    """Gives the id of what each request made."""
    return [json.loads(answer.body)["id"] for answer in send(requests)]
