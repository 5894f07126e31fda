"""A reply for the receiver's script that waits at a gate, which keeps a request in flight."""

from dataclasses import dataclass, field

from stage.binary import PATIENCE
from stage.script import Gate


@dataclass(frozen=True)
class Held:
    gate: Gate
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)

    @property
    def message(self) -> str:
        self.gate.reached.set()
        self.gate.opened.wait(PATIENCE)
        return "late"
