"""A fresh workspace, so that tests share a server and nothing else."""

import secrets
from functools import cached_property
from typing import Any

from stage.member import Member, accepted, cookie_of, from_browser
from stage.model import ScriptedModel
from stage.site import Node
from stage.thread import Thread, is_settlement

PASSWORD = "a long password"


class Workspace:
    """Its owner is `ada`."""

    def __init__(self, node: Node, slug: str | None = None) -> None:
        self.node = node
        slug = slug or f"w{secrets.token_hex(6)}"
        owner = node.site.found(slug, "ada")
        self.ada = Member(node, slug, owner["id"], owner["key"])

    def person(self, name: str, role: str = "member") -> Member:
        code = self.ada.post("invites", role=role)["code"]
        body = {"code": code, "name": name, "password": PASSWORD}
        joined = from_browser("POST", self.ada.url("join"), body)
        headers = {"Cookie": cookie_of(joined), "Origin": self.node.url}
        key = accepted(from_browser("POST", self.ada.url("keys"), {"name": "tests"}, **headers))
        return Member(self.node, self.ada.slug, joined.json()["id"], key["key"])

    def add_model(self, model: ScriptedModel, name: str = "scripted", **more: Any) -> None:
        settings = {"api": model.api, "baseUrl": model.url, "model": "tiny", "apiKey": model.key}
        self.ada.post("models", name=name, **settings | more)

    def hosted_bot(self, name: str, model: str = "scripted", **settings: Any) -> str:
        return self.ada.post("bots", name=name, model=model, **settings)["id"]

    def outside_bot(self, name: str, **settings: Any) -> Member:
        return self.ada.outside_bot(name, **settings)

    def catch_up(self) -> None:
        """Waits until the director has heard all that is stored, so that an absence is final.

        It reads the log in order, and a mention of a bot that may not post is skipped at once.
        """
        assert self._side_thread.ask("@marker").status == "skipped"

    def come_to_rest(self, thread: Thread) -> None:
        """Waits until no turn is open in a thread, and none is about to start."""
        while True:
            seen = thread.entries()
            self.catch_up()
            for turn in thread.turns():
                thread.wait_for(lambda entry, turn=turn: settles(entry, turn["id"]))
            if thread.entries() == seen:
                return

    @cached_property
    def _side_thread(self) -> Thread:
        self.outside_bot("marker", role="viewer")
        # A bot's message wakes no bot that it does not mention.
        return Thread.create(self.ada, "Markers").by(self.outside_bot("usher"))


def settles(entry: dict[str, Any], turn_id: str) -> bool:
    return is_settlement(entry) and entry["payload"]["turnId"] == turn_id
