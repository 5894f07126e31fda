"""People who have joined a workspace, each signed in to a browser."""

import json
from dataclasses import dataclass

import bulk
import wire
from client import Client
from wire import Endpoint, Request

# The server hashes only a few passwords at once, so more connections would just wait.
JOINING_AT_ONCE = 4


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    cookie: str

    def at(self, workspace: Client) -> Client:
        return workspace.with_credential("Cookie", self.cookie)


def join(owner: Client, count: int, role: str = "member") -> list[Person]:
    invites = bulk.send(owner.posting("invites", {"role": role}) for _ in range(count))
    door = Endpoint(owner.api.url + "join", wire.JSON)
    forms = [
        {"code": json.loads(invite.body)["code"], "name": f"{role}-{n}", "password": "benchmark"}
        for n, invite in enumerate(invites)
    ]
    joins = (Request("POST", door, json.dumps(form).encode()) for form in forms)
    return [_person(joined) for joined in bulk.send(joins, JOINING_AT_ONCE)]


def _person(joined: wire.Answer) -> Person:
    member = json.loads(joined.body)
    cookies = [line.partition(";")[0] for line in joined.headers.get_all("Set-Cookie", [])]
    return Person(member["id"], member["name"], "; ".join(cookies))
