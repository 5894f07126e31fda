"""A workspace's API, as one credential calls it."""

import json
from dataclasses import dataclass
from typing import Any

import wire
from idempotency import keyed
from wire import Answer, Endpoint, Request


@dataclass(frozen=True)
class Thread:
    id: str
    stream: Endpoint
    # Where the composer and byline-client append.
    entries: Endpoint


class Client:
    def __init__(self, api: Endpoint) -> None:
        self.api = api

    def get(self, path: str) -> Answer:
        return wire.call("GET", self.api.at(path))

    def post(self, path: str, body: object) -> Any:
        return json.loads(self.posting(path, body).call().body)

    def posting(self, path: str, body: object) -> Request:
        """A POST that is ready to be sent. Bytes are taken to be JSON already."""
        encoded = body if isinstance(body, bytes) else json.dumps(body).encode()
        return Request("POST", keyed(self.api.at(path)), encoded)

    def patch(self, path: str, body: object) -> None:
        wire.call("PATCH", self.api.at(path), json.dumps(body).encode())

    def new_thread(self) -> Thread:
        return self.thread(self.post("threads", {"title": "Benchmark"})["id"])

    def thread(self, thread_id: str) -> Thread:
        thread = self.api.at(f"threads/{thread_id}/")
        return Thread(thread_id, thread.at("stream"), thread.at("entries"))

    def with_credential(self, header: str, value: str) -> "Client":
        return Client(Endpoint(self.api.url, {**wire.JSON, header: value}))
