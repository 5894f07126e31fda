"""A bot's calls to the tracker, as their asker sees them."""

from dataclasses import dataclass
from typing import Any

from stage.member import Member
from stage.model import ScriptedModel
from stage.script import Answer, Call
from stage.thread import Entry, Thread, is_settlement, kind

CLOSE = Call("tracker__close_issue", issue="seven")
SEARCH = Call("tracker__search_issues", query="zeppelin")
DONE = {"content": "Done as asked."}


def set_policies(admin: Member, connector: str = "tracker", /, **policies: str) -> None:
    admin.patch(f"connectors/{connector}", policies=policies)


def tools(member: Member, connector: str = "tracker") -> dict[str, dict[str, Any]]:
    return {tool["name"]: tool for tool in member.get(f"connectors/{connector}")["tools"]}


def states(member: Member) -> dict[str, tuple[str, str | None]]:
    """Each tool's policy, and what its server has done to it."""
    return {name: (tool["policy"], tool["change"]) for name, tool in tools(member).items()}


def offered(model: ScriptedModel) -> set[str]:
    """The outside tools in the model's last request."""
    return {name for name in model.requests[-1].tools if "__" in name}


@dataclass
class Turn:
    thread: Thread
    asking: Entry
    seen_seq: int = 0

    @classmethod
    def making(cls, call: Call | Answer, thread: Thread, model: ScriptedModel) -> "Turn":
        model.script(call)
        return cls(thread, thread.say("@scribe go"))

    def waiting(self) -> dict[str, Any] | None:
        """Its next call that waits, or `None` if it ends first."""

        def stops(entry: Entry) -> bool:
            is_new = entry["seq"] > max(self.asking["seq"], self.seen_seq)
            return is_new and (kind(entry) == "signal.call.waiting" or is_settlement(entry))

        entry = self.thread.wait_for(stops)
        if is_settlement(entry):
            return None
        self.seen_seq = entry["seq"]
        return self.thread.member.get(f"calls/{entry['payload']['callId']}")

    def approve(self, call: dict[str, Any] | None = None, **more: Any) -> "Turn":
        call = call or self.waiting()
        assert call, "no call waited"
        self.thread.member.post(f"calls/{call['id']}/approve", digest=call["digest"], **more)
        return self

    def stop(self) -> None:
        self.thread.member.post(f"{self.thread.path}/stop")
        assert self.thread.settlement(self.asking).status == "stopped"

    def end(self) -> None:
        """Waits for its answer, which nothing more may hold up."""
        assert self.waiting() is None
        settlement = self.thread.settlement(self.asking)
        assert settlement.status == "completed", settlement.reason


def told(model: ScriptedModel, turn: Turn) -> Any:
    """What the model is told of the turn's last call."""
    turn.end()
    return model.requests[-1].results[-1]


def result_of(call: Call, thread: Thread, model: ScriptedModel) -> Any:
    """Of a call that must not wait."""
    return told(model, Turn.making(call, thread, model))


def approved_result_of(call: Call, thread: Thread, model: ScriptedModel, **more: Any) -> Any:
    """Of a call that must wait once."""
    return told(model, Turn.making(call, thread, model).approve(**more))


def waits(call: Call, thread: Thread, model: ScriptedModel) -> bool:
    turn = Turn.making(call, thread, model)
    if is_waiting := turn.waiting() is not None:
        turn.stop()
    return is_waiting
