"""A rule and its runs, as one member sees them."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import httpx

from stage.member import HTTP, Member, signed
from stage.thread import Thread
from stage.wait import eventually

Table = dict[str, Any]

SECRET = "hunter2-hunter2-hunter2"
BY_HAND = {"manual": True}
WITH_VALUE = BY_HAND | {"inputs": ["value"]}
WEBHOOK = {"webhook": True}
ALWAYS = ["open", "read_artifacts", "propose_change", "post_message"]


def step(verb: str, /, **fields: Any) -> Table:
    """`if_` and `for_` stand for the fields whose names Python keeps."""
    return {"do": verb} | {name.rstrip("_"): value for name, value in fields.items()}


def notice(text: str = "Noted.", **more: Any) -> Table:
    return step("notice", text=text, **more)


def on_chat(condition: str | None = None, **more: Any) -> Table:
    return {"on": "chat"} | ({"if": condition} if condition else {}) | more


def saying(word: str, **more: Any) -> Table:
    return on_chat(f"entry.payload.text.contains('{word}')", **more)


def definition(when: Table, *steps: Table, name: str = "watcher", **allow: Any) -> Table:
    return {"name": name, "when": when, "allow": allow, "steps": list(steps)}


@dataclass(frozen=True)
class Run:
    member: Member
    id: str

    @property
    def path(self) -> str:
        return f"rule-runs/{self.id}"

    def show(self) -> Table:
        return self.member.get(self.path)

    def end(self) -> Table:
        return eventually(lambda: (run := self.show())["status"] != "running" and run)

    def outputs(self) -> list[Any]:
        """Waits for it to complete, and gives each step's output."""
        run = self.end()
        assert run["status"] == "completed", run["error"]
        return [record["output"] for record in run["steps"]]

    def failure(self) -> str:
        """Waits for it to fail, and gives the cause."""
        run = self.end()
        assert run["status"] == "failed", run
        return run["error"]

    def statuses(self) -> list[str]:
        """Waits for it to end, and gives each step's status."""
        return [record["status"] for record in self.end()["steps"]]

    def steer(self, how: str) -> "Run":
        self.member.post(f"{self.path}/{how}")
        return self

    def approval(self) -> Table:
        """Waits until it asks for one."""

        def pending() -> list[Table]:
            approvals = self.member.list("approvals", status="pending")
            return [approval for approval in approvals if approval["runId"] == self.id]

        [approval] = eventually(pending)
        return approval


@dataclass(frozen=True)
class Rule:
    member: Member
    name: str
    id: str
    secret: str | None = None

    @classmethod
    def install(cls, member: Member, /, **body: Any) -> "Rule":
        """The body is a definition, or has a rule's text as `source`."""
        rule = member.post("rules", **body)
        return cls(member, rule["name"], rule["principalId"], rule.get("webhookSecret"))

    @classmethod
    def named(cls, member: Member, name: str = "watcher") -> "Rule":
        """Waits for it, since a new workspace gets its configured rules after a moment."""
        eventually(lambda: member.send("GET", f"rules/{name}").is_success)
        return cls(member, name, member.get(f"rules/{name}")["principalId"])

    @property
    def path(self) -> str:
        return f"rules/{self.name}"

    def by(self, member: Member) -> "Rule":
        return replace(self, member=member)

    def show(self) -> Table:
        return self.member.get(self.path)

    def bound(self) -> dict[str, str | None]:
        """The id that each name in its text stands for."""
        return {binding["name"]: binding["id"] for binding in self.show()["bindings"]}

    def run(self, thread: Thread | None = None, **inputs: Any) -> Run:
        started = self.member.post(
            f"{self.path}/runs", threadId=thread and thread.id, inputs=inputs
        )
        return Run(self.member, started["id"])

    def runs(self) -> list[Table]:
        return self.member.list(f"{self.path}/runs", limit=1000)

    def firing(self, number: int = 1) -> Run:
        """Waits for one of its runs, counting from 1."""
        runs = eventually(lambda: self.runs()[number - 1 :])
        return Run(self.member, runs[0]["id"])

    def causes(self) -> list[str]:
        """The ids of the entries that have fired it."""
        return [run["entryId"] for run in self.runs()]

    def dropped(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for row in self.member.list(f"{self.path}/dropped"):
            counts[row["reason"]] += row["count"]
        return counts

    def deliver(self, body: Any, headers: dict[str, str] | None = None) -> httpx.Response:
        """Posts to its webhook as GitHub does, with no credential but the signature."""
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return self.receive(content, signed(self.secret, content) | (headers or {}))

    def receive(self, content: bytes, headers: dict[str, str]) -> httpx.Response:
        """Posts to its webhook with only the credentials that `headers` has."""
        url, usual = self.member.url(f"{self.path}/webhook"), {"Content-Type": "application/json"}
        return HTTP.post(url, content=content, headers=usual | headers)


def approve(member: Member, approval: Table, **verdict: Any) -> httpx.Response:
    return member.send("POST", f"approvals/{approval['id']}/approve", verdict)


def reject(member: Member, approval: Table, **verdict: Any) -> httpx.Response:
    return member.send("POST", f"approvals/{approval['id']}/reject", verdict)


def as_it_stands(member: Member, approval: Table) -> Table:
    return member.get(f"approvals/{approval['id']}")
