"""Sandbox runs, as a test starts and watches them."""

import json
import secrets
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stage.member import Member
from stage.thread import Entry, Thread, kind

# A script that gets this far waits until its test calls `release`.
HOLD = "echo $BYLINE_TOKEN >~/token; echo held; until [ -e ~/go ]; do sleep 0.05; done"


def define(admin: Member, name: str = "shell", **settings: Any) -> None:
    """By default its agent is `sh`, so a task is a script."""
    shell = {"agent": {"protocol": "command", "command": ["sh"]}}
    admin.post("environments", name=name, **shell | settings)


@dataclass(frozen=True)
class Run:
    id: str
    parent: Thread
    child: Thread

    @classmethod
    def start(cls, parent: Thread, task: str, environment: str = "shell", **more: Any) -> "Run":
        asked = {"parentThreadId": parent.id, "environment": environment, "task": task} | more
        run = parent.member.post("runs", kind="sandbox", title="Work", **asked)
        return cls(run["id"], parent, Thread(parent.member, run["threadId"]))

    @classmethod
    def under(cls, parent: Thread, is_wanted: Callable[[Entry], bool] = bool) -> "Run":
        """Waits for a run that something else starts."""
        started = parent.wait_for(
            lambda entry: kind(entry) == "signal.thread.child_started" and is_wanted(entry)
        )["payload"]
        return cls(started["runId"], parent, Thread(parent.member, started["childThreadId"]))

    def follow_up(self, member: Member, text: str) -> "Run":
        asking = self.child.by(member).say(text, toAgent=True)
        return Run.under(self.parent, lambda entry: entry.get("causeId") == asking["id"])

    @property
    def folder(self) -> Path:
        return self.parent.member.node.site.data / "runs" / self.id

    @property
    def branch(self) -> str:
        """The thread's own, if this run is its first."""
        return f"byline/{self.id}"

    def steer(self, text: str) -> None:
        """Waits until the agent has been handed the message."""
        sent = self.child.say(text, toAgent=True)
        self.child.wait_for(lambda entry: entry["payload"].get("entryId") == sent["id"])

    def release(self) -> None:
        self.wait_until_it_prints("held")
        (self.folder / "home/go").touch()

    def token(self) -> str:
        """Waits until the script has come to `HOLD`."""
        self.wait_until_it_prints("held")
        return (self.folder / "home/token").read_text().strip()

    def show(self) -> dict[str, Any]:
        return self.parent.member.get(f"runs/{self.id}")

    def cancel(self) -> None:
        self.parent.member.post(f"runs/{self.id}/cancel")

    def wait_until_it_prints(self, text: str) -> None:
        self.child.wait_for(
            lambda entry: kind(entry) == "pi.output" and text in entry["payload"]["text"]
        )

    def end(self) -> str:
        """Gives the handover's status. Real agents are slow, so only pytest's time-out applies."""
        while not self.show()["handedOver"]:
            time.sleep(0.1)
        return self.handovers()[0]["payload"]["handover"]["status"]

    def report(self) -> str:
        """The text of the one handover, which must say `completed`."""
        assert self.end() == "completed", json.dumps(self.payloads(), indent=1)
        (handover,) = self.handovers()
        return handover["payload"]["text"]

    def failure(self) -> dict[str, Any]:
        assert self.end() == "failed", json.dumps(self.payloads(), indent=1)
        return self.payloads("signal.thread.pi_failed")[-1]

    def handovers(self) -> list[Entry]:
        return [entry for entry in self.parent.entries("chat") if self._is_handover(entry)]

    def output(self) -> str:
        return "".join(payload["text"] for payload in self.payloads("pi.output"))

    def payloads(self, prefix: str = "") -> list[dict[str, Any]]:
        return [entry["payload"] for entry in self.child.entries(prefix)]

    def _is_handover(self, entry: Entry) -> bool:
        return entry["payload"].get("handover", {}).get("runId") == self.id


def api_call(path: str, body: Any = None) -> str:
    """A line of script that calls the workspace as the run, and prints the answer's status."""
    return curl(f'"$BYLINE_URL/api/v1/workspaces/$BYLINE_WORKSPACE/{path}"', body)


def curl(address: str, body: Any = None, *flags: str) -> str:
    """A line of script that prints an answer's status, and leaves its body in /tmp/answer."""
    words = [
        "curl",
        "--silent",
        "--output",
        "/tmp/answer",
        "--write-out",
        "%{http_code}\\n",
        *flags,
    ]
    if body is not None:
        words += ["--json", json.dumps(body)]
    return f"{shlex.join(words)} {address}"


def lingering() -> tuple[str, str]:
    """A script whose processes scatter and stay, and a word that `processes` finds them by."""
    word = f"600.{secrets.randbelow(10**12)}"
    return f"trap '' TERM; setsid sleep {word} & (nohup sleep {word} &); {HOLD}", word


def processes(word: str) -> list[int]:
    """This machine's processes that have exactly this argument."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if word.encode() in (folder / "cmdline").read_bytes().split(b"\0"):
                found.append(int(folder.name))
    return found
